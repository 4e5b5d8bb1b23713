"""The choices that a user has in reading a graph, and the limit that every reader keeps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lgpe_cli.graphs.graph import MAX_NODES
from lgpe_cli.support.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """How to understand a file or an object. The defaults take it at its word and drop nothing."""

    format: str | None = None
    ignore_labels: bool = False
    node_label: str | Sequence[str] | None = None
    edge_label: str | Sequence[str] | None = None
    simplify: bool = False
    directed: bool | None = None
    columns: str | Sequence[str | int] | None = None
    header: bool | None = None
    text_encoding: str | None = None
    node_target: str | None = None
    target: str | Sequence[str] | None = None
    missing: str | float | Sequence[str | float] | None = None
    item_columns: str | int | Sequence[str | int] | None = None
    smiles_column: str | int | None = None
    skip_invalid: bool = False
    featuriser: str | Callable[[str], Any] | None = None
    for_models: bool = False
    """Whether only models will read the graphs. Tensors may then hold loops, repeated arcs and weights."""

    @property
    def target_keys(self) -> tuple[str, ...]:
        return _keys(self.target)

    @property
    def missing_texts(self) -> tuple[str, ...]:
        return _keys(self.missing)

    def label_keys(self, kind: str) -> tuple[str, ...]:
        """The attributes that were asked for as the labels of each `kind`, node or edge."""
        return _keys(self.node_label if kind == "node" else self.edge_label)

    def asks_for(self, kind: str, key: str) -> bool:
        return key.casefold() in map(str.casefold, self.label_keys(kind))


def _keys(given: str | float | Sequence[str | float] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(map(str, given))
    return (str(given),)


DEFAULTS = ReadOptions()


def require_nodes(n: int, where: str) -> None:
    if n > MAX_NODES:
        raise InputError(f"{where}: claims {n:,} nodes; the limit is {MAX_NODES:,}")
