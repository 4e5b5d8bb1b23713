"""Matrix Market. It is read by NumPy, since SciPy's reader allocates what the header claims and forgets the lines."""

import re

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.formats.text import Lines
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt

_BANNER = re.compile(r"%+matrixmarket\s+matrix\s+(coordinate|array)\s+(\S+)\s+(\S+)")


def read(data: bytes, source: str, options: ReadOptions) -> Collection:
    lines = Lines.of(data, source)
    layout, field, symmetric = _banner(lines)
    body = lines.keep(not text.lstrip().startswith("%") for text in lines.texts)
    if not body:
        raise lines.error(-1, "the file ends before the size of the matrix")
    n, columns, *entries = body[:1].table(3 if layout == "coordinate" else 2, np.int64)[0].tolist()
    require_nodes(max(n, columns), f"{source}, line {body.numbers[0]}")
    if n != columns or n < 0:
        raise body.error(0, f"an adjacency matrix is square, but this one is {n} × {columns}")
    count = entries[0] if entries else n * (n + 1) // 2 if symmetric else n * n
    body = body[1:]
    rows = body.table((2 if entries else 0) + (field != "pattern"))
    if len(rows) != count:
        raise lines.error(-1, f"the header promises {count:,} entries, but the file has {len(rows):,}")
    if entries:
        ends = body.nodes(rows[:, :2], n)
    else:
        ends = np.column_stack(np.triu_indices(n) if symmetric else np.divmod(np.arange(count), max(n, 1)))[:, ::-1]
    weights = np.ones(count, np.int64) if field == "pattern" else rows[:, -1]
    edges = np.flatnonzero(weights)
    listing = Listing(
        source,
        n,
        ends[edges],
        Direction.UNDIRECTED if symmetric else Direction.BY_SYMMETRY,
        edges=Attributes({"weight": weights[edges]}),
        names=np.arange(1, n + 1),
        lines=body.numbers[edges],
        notes=["the entries that are 0 are no edges"] if entries and len(edges) < count else [],
    )
    return collect([listing], options, source)


def _banner(lines: Lines) -> tuple[str, str, bool]:
    if not lines:
        raise InputError(f"{lines.source}, line 1: no %%MatrixMarket header")
    banner = _BANNER.fullmatch(lines.texts[0].strip().lower())
    if banner is None:
        raise lines.error(0, f"expected '%%MatrixMarket matrix coordinate …', found {excerpt(lines.texts[0])}")
    layout, field, symmetry = banner.groups()
    fields = ("real", "double", "integer", "unsigned-integer", *(["pattern"] if layout == "coordinate" else []))
    for word, valid in ((field, fields), (symmetry, ("general", "symmetric"))):
        if word not in valid:
            raise lines.error(0, f"{excerpt(word)} matrices are not supported, only: {', '.join(valid)}")
    return layout, field, symmetry == "symmetric"
