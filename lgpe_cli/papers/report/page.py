"""README.md and figures/ for a folder of results."""

from pathlib import Path

from lgpe_cli.output.pictures import image
from lgpe_cli.output.tables import Table, render
from lgpe_cli.papers.report import findings, questions, reproduction, sections, witnesses
from lgpe_cli.papers.report.content import Picture
from lgpe_cli.papers.report.results import NOT_RUN, Results
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic

_MARK = "<!-- Written by `lgpe report`, which replaces it. -->"
_OPENING = """# Results

Every figure here comes from a CSV file in this folder. The `.run.json` file beside each holds its command, seed and
package versions. A number after `?` counts pairs that ran out of time or memory and are undecided.

Where a published figure stands, ours comes from the same protocol, and the exact ceiling follows. A cell that is
"not begun" has a target in `learned.mk`."""
SECTIONS = (
    findings.findings,
    reproduction.line_graph_table,
    reproduction.brec_models,
    reproduction.gaps,
    reproduction.csl,
    reproduction.zinc,
    sections.exact_counts,
    sections.hierarchy,
    questions.patterns,
    questions.audits,
    sections.dimensions,
    witnesses.witnesses,
    sections.timing,
    sections.hunts,
    sections.claims,
    witnesses.other_trainings,
    sections.other_files,
)


def build(folder: Path, force: bool = False) -> list[Path]:
    """Write the page and its figures, and return their paths."""
    if not any(folder.rglob("*.csv")):
        raise InputError(f"{folder} holds no CSV files of results; `make reproduce` writes them")
    results = Results(folder)
    page = folder / "README.md"
    blocks = [_MARK, _OPENING]
    files = {}
    for section in SECTIONS:
        content = list(section(results))
        if content:
            blocks.append(f"## {section.__doc__}")
        for item in content:
            if isinstance(item, Picture):
                files[folder / "figures" / f"{item.name}.png"] = image(item.figure, "png")
                blocks.append(f"![{item.description}](figures/{item.name}.png)")
            elif isinstance(item, Table):
                blocks.append(render(item, "markdown").strip() if item.rows else f"{NOT_RUN.capitalize()}.")
            else:
                blocks.append(item)
    files[page] = "\n\n".join(blocks).encode() + b"\n"
    if not (force or (page.exists() and page.read_bytes().startswith(_MARK.encode()))):
        for path in filter(Path.exists, files):
            raise InputError(f"{path} exists and is not a report of lgpe's; move it away, or pass --force")
    for path, data in reversed(files.items()):
        with atomic(path) as stream:
            stream.write(data)
    return list(files)
