"""The table of `lgpe list`."""

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.formats import FORMATS
from lgpe_cli.graphs.families import FAMILIES
from lgpe_cli.graphs.transforms import TRANSFORMS
from lgpe_cli.networks.catalogue import MODELS, SPE_FORMULA
from lgpe_cli.output.tables import Table
from lgpe_cli.support.errors import unknown
from lgpe_cli.wl.links.methods import LINK_METHODS
from lgpe_cli.wl.methods import METHODS


def listing(kind: str | None) -> Table:
    """The tests, encodings, transforms, models, families and file formats, or those of one kind."""
    methods = (METHODS | LINK_METHODS).values()
    encodings = [
        ("absolute" if encoding.absolute else "relative", name, encoding.formula)
        for name, encoding in ENCODINGS.items()
    ]
    entries: dict[str, list[tuple[str, ...]]] = {
        "tests": [
            ("test", method.name, method.about.formula, method.about.bounds, method.about.source) for method in methods
        ],
        "encodings": [*encodings, ("learned", "spe", SPE_FORMULA)],
        "transforms": [("transform", name, transform.formula) for name, transform in TRANSFORMS.items()],
        "models": [("model", name, model.formula) for name, model in MODELS.items()],
        "families": [("family", family.usage, family.formula) for family in FAMILIES.values()],
        "formats": [("format", name, format.summary) for name, format in FORMATS.items()],
    }
    if kind is not None and kind not in entries:
        raise unknown("kind", kind, entries)
    chosen = entries[kind] if kind else [entry for of_kind in entries.values() for entry in of_kind]
    rows = [dict(zip(("kind", "name", "formula", "bounds", "source"), entry, strict=False)) for entry in chosen]
    # A terminal has no room for both the kind and the source.
    left_out = "kind" if kind else "source"
    for_people = [{key: value for key, value in row.items() if key != left_out} for row in rows]
    return Table(rows, for_people, caption="Write name:k for a highest power other than 20.")
