"""The choices that a user has in reading a graph, and the limit that every reader keeps.

`lgpe --help` imports this file, so it imports nothing heavy at its top.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Names, Source, as_list, option_group, setting


@option_group
class Featurising:
    """How molecules become tensors, both in the data and in a model's example."""

    featuriser: Source | None = setting("From SMILES to tensors, such as torch_geometric.utils:from_smiles.", "SOURCE")


@option_group
class Understanding(Featurising):
    """How to understand graphs, whatever their format. Each field is a flag and a keyword wherever graphs are read."""

    ignore_labels: bool = setting("Leave node and edge labels out.", default=False)
    node_label: Names | None = setting("Label nodes by this attribute.", "KEY", repeatable=True)
    edge_label: Names | None = setting("Label edges by this attribute.", "KEY", repeatable=True)
    simplify: bool = setting("Drop self-loops, parallel edges and weights.", default=False)
    directed: bool | None = setting("Overrule the file on direction.")
    columns: str | Sequence[str | int] | None = setting("A table's two ends, by name or by position from 1.", "A,B")
    header: bool | None = setting("Whether a table's first row is one.")
    text_encoding: str | None = setting("Such as utf-16 or windows-1252. By default, utf-8.", "NAME")
    node_target: str | None = setting("The attribute to be predicted for each node; it is no label.", "KEY")
    target: Names | None = setting("The column to be predicted, of molecules or of items.", "KEY", repeatable=True)
    missing: str | float | Sequence[str | float] | None = setting(
        "A target that stands for a missing one, or none.", "TEXT", repeatable=True
    )
    smiles_column: str | int | None = setting("A table's column of SMILES, by name or by position from 1.", "KEY")
    skip_invalid: bool = setting("Drop the rows that hold no valid molecule.", default=False)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Understanding):
    """How to understand a file or an object. The defaults take it at its word and drop nothing."""

    format: str | None = setting("The file's format, if its name hides it.", "NAME")
    item_columns: str | int | Sequence[str | int] | None = None
    """An option only of the commands that take items."""
    split_column: str | None = None
    """The column of a table that says which rows are for training and which for testing."""
    for_models: bool = False
    """Whether only models will read the graphs. Tensors may then hold loops, repeated arcs and weights."""
    most_molecules: int | None = None
    """Where only the first few of a table are wanted. Each takes far longer to read than its line does."""
    spread: Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]] = map
    """Does as `map` does for the pieces of a long input, perhaps in several processes."""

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
    return tuple(map(str, as_list(given)))


DEFAULTS = ReadOptions()


def require_nodes(n: int, where: str) -> None:
    from lgpe_cli.graphs.graph import MAX_NODES

    if n > MAX_NODES:
        raise InputError(f"{where}: claims {n:,} nodes; the limit is {MAX_NODES:,}")
