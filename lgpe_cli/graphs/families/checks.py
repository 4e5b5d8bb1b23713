"""Checks that a family makes on its parameters before it allocates."""

from lgpe_cli.graphs.graph import MAX_NODES, Graph
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.spelling import option

_BYTES_PER_EDGE = 100


def at_least(least: int, value: int, what: str) -> None:
    if value < least:
        raise InputError(f"{what} must be at least {least}, not {value}")


def require_size(family: str, nodes: int, edges: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"this {family} graph would have more than {MAX_NODES:,} nodes, which is the limit")
    require_memory(f"this {family} graph, with {edges:,} edges,", _BYTES_PER_EDGE * edges)


def require_plain(base: Graph, family: str) -> None:
    if base.directed:
        raise InputError(f"{family} needs an undirected base graph; {option(directed=False)} ignores direction")
    if base.labelled:
        raise InputError(f"{family} needs a base graph without labels; {option(ignore_labels=True)} drops them")
