"""The commands that say what there is, and fetch it."""

from typing import Annotated

from typer import Argument, Option

from lgpe_cli.cli.options import NUMBERING, DataDir
from lgpe_cli.cli.running import Output
from lgpe_cli.support.errors import unknown


def download(
    name: Annotated[str, Argument(metavar="brec|csl|zinc")],
    source: Annotated[str | None, Option("--from", metavar="DIR_OR_URL", help="Take it from this copy.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Fetch and verify a data set. Other commands do this on first use."""
    from lgpe_cli.datasets import download, sources

    print(sources.download(name, download.data_folder(data_dir), source))


def list_all(
    output: Output,
    kind: Annotated[
        str | None, Argument(metavar="[KIND]", help="tests, encodings, transforms, models, families or formats.")
    ] = None,
) -> None:
    """The tests, encodings, transforms, models, families and file formats."""
    from lgpe_cli.encodings.catalogue import ENCODINGS
    from lgpe_cli.formats import FORMATS
    from lgpe_cli.graphs.families import FAMILIES
    from lgpe_cli.graphs.transforms import TRANSFORMS
    from lgpe_cli.models.catalogue import MODELS, SPE_FORMULA
    from lgpe_cli.output.tables import Table
    from lgpe_cli.wl.links.methods import LINK_METHODS
    from lgpe_cli.wl.methods import METHODS

    methods = (METHODS | LINK_METHODS).values()
    encodings = [("absolute" if e.absolute else "relative", name, e.formula) for name, e in ENCODINGS.items()]
    entries: dict[str, list[tuple[str, ...]]] = {
        "tests": [("test", m.name, m.about.formula, m.about.bounds, m.about.source) for m in methods],
        "encodings": [*encodings, ("learned", "spe", SPE_FORMULA)],
        "transforms": [("transform", name, transform.formula) for name, transform in TRANSFORMS.items()],
        "models": [("model", name, model.formula) for name, model in MODELS.items()],
        "families": [("family", family.usage, family.formula) for family in FAMILIES.values()],
        "formats": [("format", name, format.summary) for name, format in FORMATS.items()],
    }
    if kind is not None and kind not in entries:
        raise unknown("kind", kind, entries)
    chosen = entries[kind] if kind else [entry for own in entries.values() for entry in own]
    rows = [dict(zip(("kind", "name", "formula", "bounds", "source"), entry, strict=False)) for entry in chosen]
    # A terminal has no room for both the kind and the source.
    left_out = "kind" if kind else "source"
    for_people = [{key: value for key, value in row.items() if key != left_out} for row in rows]
    output.show(Table(rows, for_people, caption=f"{NUMBERING} Write name:k for a highest power other than 20."))
