"""Encodings as files."""

import io
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lgpe_cli.encodings.encoding import Values
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.output.tables import Table, choose_format, csv_text, render
from lgpe_cli.support.errors import InputError, require_memory


def node_names(g: Graph) -> list[Any]:
    return list(range(g.n)) if g.names is None else g.names.tolist()


def format_for(given: str | None, out: Path | None) -> str:
    """The format that was asked for, or else the one that the extension names; CSV for a plain text file."""
    extension = out.suffix[1:] if out else ""
    if (name := (given or extension).lower()) in ("npz", "npy"):
        return name
    chosen = choose_format(given, out)
    return "csv" if given is None and chosen == "table" else chosen


def content(graphs: Collection, encoded: Sequence[Values], absolute: bool, format: str) -> bytes:
    if format == "npz":
        return _npz(graphs, encoded)
    if format == "npy":
        return _npy(encoded)
    require_memory(f"{format} (npz is smaller)", (120 if format == "csv" else 600) * sum(v.array.size for v in encoded))
    return _tidy(graphs, encoded, absolute, format)


def _tidy(graphs: Collection, encoded: Sequence[Values], absolute: bool, format: str) -> bytes:
    """A row for each graph, node or ordered pair of nodes, and channel."""
    columns = ("graph", *(("node",) if absolute else ("source", "target")), "channel", "value")

    def rows() -> Iterator[tuple[Any, ...]]:
        for i, (g, values) in enumerate(zip(graphs, encoded, strict=True)):
            places = product([i], *[node_names(g)] * (1 if absolute else 2), values.channels)
            yield from ((*place, value) for place, value in zip(places, values.array.ravel().tolist(), strict=True))

    if format == "csv":
        return csv_text(columns, rows()).encode()
    # JSON has no infinity.
    records = [dict(zip(columns, (*row[:-1], "inf" if row[-1] == np.inf else row[-1]), strict=True)) for row in rows()]
    return render(Table(records, columns=columns), format).encode()


def _npy(encoded: Sequence[Values]) -> bytes:
    if len(encoded) != 1:
        raise InputError(f"an .npy file holds one array, but there are {len(encoded)} graphs; write .npz")
    stream = io.BytesIO()
    np.save(stream, _without_objects(encoded[0].array))
    return stream.getvalue()


def _without_objects(array: np.ndarray) -> np.ndarray:
    """Fractions are saved as text, never as pickles."""
    return array.astype(str) if array.dtype == object else array


def _npz(graphs: Collection, encoded: Sequence[Values]) -> bytes:
    """The arrays `values_i`, `nodes_i` and `channels_i` for each graph i."""
    arrays: dict[str, Any] = {}
    for i, (g, values) in enumerate(zip(graphs, encoded, strict=True)):
        arrays[f"values_{i}"] = _without_objects(values.array)
        arrays[f"nodes_{i}"] = np.array([str(name) for name in node_names(g)], str)
        arrays[f"channels_{i}"] = np.array(values.channels, str)
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()
