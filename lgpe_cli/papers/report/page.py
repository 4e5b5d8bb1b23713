"""README.md, the pages of long tables beside it, and figures/, for a folder of results."""

import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lgpe_cli.output.pictures import image
from lgpe_cli.output.tables import Table, render
from lgpe_cli.papers.report import findings, molecules, questions, reproduction, sections, timing, witnesses
from lgpe_cli.papers.report.content import Content, Picture
from lgpe_cli.papers.report.results import NO_RESULT, NOT_RUN, Results
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic
from lgpe_cli.support.spelling import option

Section = Callable[[Results], Content]
Block = str | Table | Picture


@dataclass(frozen=True)
class Listing:
    """A page of long tables. README.md links it with `summary`, and shows its figures."""

    file: str
    title: str
    summary: str
    sections: Sequence[Section]


_TERMINAL_WIDTH = 100
_MARK = "<!-- Written by `lgpe report`, which replaces it. -->"
_OPENING = """# Results

Every figure of ours comes from a CSV file in this folder. The `.run.json` file beside each holds its command, seed and
package versions. A number after `?` counts pairs that ran out of time or memory and are undecided.

Where a published figure stands, ours comes from the same protocol, and the exact ceiling follows. `make help` lists
the targets that make these tables, and `make row ROW=NAME` trains one row afresh."""
PAPER_TABLES: dict[str, Section] = {
    "wl": reproduction.line_graph_table,
    "timing": timing.timing,
    "csl": reproduction.csl,
    "brec": reproduction.brec_models,
    "zinc": molecules.zinc,
}
SECTIONS = (findings.findings, *PAPER_TABLES.values())
LISTINGS = (
    Listing(
        "tables-exact.md",
        "Exact counts",
        "every test on BREC and CSL, and the least k at which k-WL separates each pair",
        (sections.exact_counts, sections.csl_classes, sections.dimensions),
    ),
    Listing(
        "tables-theory.md",
        "Theory",
        "the order of the tests, the patterns that they count, the searches for witnesses, and the papers' errata",
        (sections.hierarchy, questions.patterns, sections.hunts, sections.claims),
    ),
    Listing(
        "tables-audits.md",
        "Audits",
        "each test's bound on real data, and with shuffled targets, round by round",
        (questions.audits,),
    ),
    Listing(
        "tables-trained.md",
        "Other trained models",
        "the published models with some settings changed, and our default networks, which reproduce no published "
        "result but show that a ceiling can be attained",
        (reproduction.gaps, witnesses.witnesses, witnesses.other_trainings),
    ),
    # Last, since it shows the files that no other section has read.
    Listing("tables-other.md", "Other files", "the results that have no table of their own", (sections.other_files,)),
)


def build(folder: Path, force: bool = False) -> list[Path]:
    """Write the pages and their figures, and return their paths."""
    if not any(folder.rglob("*.csv")):
        raise InputError(f"{folder} holds no CSV files of results; `make reproduce` writes them")
    pages = _pages(Results(folder))
    texts = {folder / name: _markdown(blocks) for name, blocks in pages.items()}
    pictures = {_file(picture): picture for blocks in pages.values() for picture in _pictures(blocks)}
    images = {folder / name: image(picture.figure, "png") for name, picture in pictures.items()}
    if not force:
        _refuse_to_overwrite(folder, texts, images)
    # README.md goes first: its mark lets the next run replace the figures, even if this one is cut short.
    files = texts | images
    for path, data in files.items():
        with atomic(path) as stream:
            stream.write(data)
    return list(files)


def for_terminal(folder: Path, names: Iterable[str], only_results: bool = False) -> str:
    """Some of the `PAPER_TABLES` as plain text. `only_results` leaves out the rows without a result of ours."""
    texts = []
    for block in _blocks([PAPER_TABLES[name] for name in names], Results(folder)):
        if isinstance(block, str):
            without_links = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", block)
            plain = without_links.removeprefix("## ").replace("**", "")
            texts.append(textwrap.fill(plain, _TERMINAL_WIDTH, break_on_hyphens=False))
        elif isinstance(block, Table):
            rows = [row for row in block.rows if not (only_results and NO_RESULT in row.values())]
            texts += [render(replace(block, rows=rows), "table").strip("\n")] if rows else []
    return "\n\n".join(texts)


def _pages(results: Results) -> dict[str, list[Block]]:
    front: list[Block] = [_OPENING, *_blocks(SECTIONS, results), "## The long tables"]
    pages = {"README.md": front}
    for listing in LISTINGS:
        if blocks := _blocks(listing.sections, results):
            pages[listing.file] = [f"# {listing.title}", "Part of the [results](README.md).", *blocks]
            front += [f"[{listing.title}]({listing.file}): {listing.summary}.", *_pictures(blocks)]
    return pages


def _blocks(wanted: Iterable[Section], results: Results) -> list[Block]:
    blocks: list[Block] = []
    for section in wanted:
        if content := list(section(results)):
            blocks += [f"## {section.__doc__}", *content]
    return blocks


def _pictures(blocks: Iterable[Block]) -> list[Picture]:
    return [block for block in blocks if isinstance(block, Picture)]


def _file(picture: Picture) -> str:
    return f"figures/{picture.name}.png"


def _markdown(blocks: Iterable[Block]) -> bytes:
    return "\n\n".join([_MARK, *map(_text, blocks)]).encode() + b"\n"


def _text(block: Block) -> str:
    if isinstance(block, Picture):
        return f"![{block.description}]({_file(block)})"
    if isinstance(block, Table):
        return render(block, "markdown").strip() if block.rows else f"{NOT_RUN.capitalize()}."
    return block


def _refuse_to_overwrite(folder: Path, pages: Iterable[Path], figures: Iterable[Path]) -> None:
    """A page is ours if it has the mark, and the figures are if README.md has it."""
    foreign = [page for page in pages if not _is_marked(page)]
    if not _is_marked(folder / "README.md"):
        foreign += figures
    for path in filter(Path.exists, foreign):
        raise InputError(f"{path} exists and is not a report of lgpe's; move it away, or pass {option(force=True)}")


def _is_marked(page: Path) -> bool:
    return page.is_file() and page.read_bytes().startswith(_MARK.encode())
