"""Nodes and edges that a file declares one by one, with identifiers and attributes, as GraphML and GML do."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import Attributes, columns, find_key, sort_out
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.support.errors import InputError, excerpt


@dataclass
class Records:
    source: str
    directed: bool = False
    numbers: dict[Hashable, int] = field(default_factory=dict)
    node_data: list[dict[str, Any]] = field(default_factory=list)
    edge_data: list[dict[str, Any]] = field(default_factory=list)
    ends: list[Hashable] = field(default_factory=list)
    arcs: list[bool] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    whole: dict[str, Any] = field(default_factory=dict)

    def add_node(self, name: Hashable, data: dict[str, Any], line: int) -> None:
        if name is None or name in self.numbers:
            cause = "a node has no id" if name is None else f"a second node has the id {excerpt(name)}"
            raise InputError(f"{self.source}, line {line}: {cause}")
        self.numbers[name] = len(self.numbers)
        self.node_data.append(data)

    def add_edge(self, tail: Hashable, head: Hashable, directed: bool, data: dict[str, Any], line: int) -> None:
        if tail is None or head is None:
            raise InputError(f"{self.source}, line {line}: an edge needs a source and a target")
        self.ends += tail, head
        self.arcs.append(directed)
        self.edge_data.append(data)
        self.lines.append(line)

    def listing(self) -> Listing:
        ends = np.fromiter((self.numbers.get(name, -1) for name in self.ends), np.int64, len(self.ends))
        if len(missing := np.flatnonzero(ends < 0)):
            name, line = excerpt(self.ends[missing[0]]), self.lines[missing[0] // 2]
            raise InputError(f"{self.source}, line {line}: an edge names the node {name}, which is not declared")
        nodes, edges = sort_out(columns(self.node_data), columns(self.edge_data), list(self.numbers))
        directed = any(self.arcs) if self.arcs else self.directed
        return Listing(
            self.source,
            len(self.numbers),
            ends.reshape(-1, 2),
            Direction.stated(directed),
            nodes,
            edges,
            _display_names(nodes) or list(self.numbers),
            self.lines,
            ~np.array(self.arcs) if directed and not all(self.arcs) else None,
            whole=self.whole,
        )


def _display_names(nodes: Attributes) -> list[Hashable] | None:
    """The names that the user sees in a drawing, if they tell all the nodes apart."""
    for key in filter(None, (find_key(word, nodes.aside) for word in ("label", "name"))):
        names = [name for name in nodes.columns[key] if isinstance(name, str | int) and name != ""]
        if len(set(names)) == len(nodes.columns[key]):
            return list(names)
    return None
