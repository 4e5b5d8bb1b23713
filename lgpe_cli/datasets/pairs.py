"""Pairs of graphs, and ways to choose among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option


@dataclass(frozen=True)
class Pair:
    """`part` is empty for pairs that come in no parts."""

    id: int
    part: str
    a: Graph
    b: Graph

    def digest(self) -> str:
        return self.a.digest() + self.b.digest()


def consecutive(graphs: Collection, source: str, part: str = "", first: int = 0) -> list[Pair]:
    """Graphs 0 and 1, 2 and 3, … as pairs."""
    if len(graphs) % 2:
        where = f"{source}, line {graphs.last_line}" if graphs.last_line else source
        raise InputError(f"{where}: the last graph has no partner; pairs need an even number, not {len(graphs)}")
    return [Pair(first + i, part, graphs[2 * i], graphs[2 * i + 1]) for i in range(len(graphs) // 2)]


def select(pairs: list[Pair], parts: Sequence[str] = (), ids: str | None = None) -> list[Pair]:
    """The pairs that lie in one of `parts` and in a list of ids such as `0-59,380`."""
    valid, wanted = list(dict.fromkeys(pair.part for pair in pairs)), [part.lower() for part in parts]
    for part in wanted:
        if part not in valid:
            raise unknown("part", part, valid)
    spans = [_span(text, pairs) for text in ids.split(",")] if ids is not None else []
    chosen = [p for p in pairs if (not wanted or p.part in wanted) and (not spans or any(p.id in s for s in spans))]
    if not chosen:
        raise InputError(
            f"no pair lies both in {option('part')} and in {option('ids')}" if pairs else "there are no pairs"
        )
    return chosen


def _span(text: str, pairs: list[Pair]) -> range:
    match = re.fullmatch(r"\s*(\d{1,18})\s*(?:[-–]\s*(\d{1,18})\s*)?", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise InputError(f"{option('ids')} takes ids and ranges such as 0-59,380, not {text!r}")
    span = range(int(match[1]), int(match[2] or match[1]) + 1)
    if pairs and not pairs[0].id <= span[0] <= span[-1] <= pairs[-1].id:
        raise InputError(f"there is no pair {text.strip()}; the ids run from {pairs[0].id} to {pairs[-1].id}")
    return span
