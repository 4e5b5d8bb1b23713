"""Running many graphs, several at a time where the model allows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.runner import NoExactRun
from lgpe_cli.support.errors import TooLarge

Output = TypeVar("Output")
Failure = ModelFailed | NoExactRun | TooLarge


@dataclass(frozen=True)
class Room:
    """The most that one batch holds. A larger one spares no more overhead, and falls out of the processor's cache."""

    nodes: int
    arcs: int
    node_pairs: int
    """With the padding, which a model may add to any batch."""

    def holds(self, graphs: int, largest: int, nodes: int, arcs: int) -> bool:
        return nodes <= self.nodes and arcs <= self.arcs and graphs * largest**2 <= self.node_pairs


ALONE = Room(0, -1, 0)
FOR_FLOATS = Room(1024, 4096, 2**15)
FOR_RESIDUES = Room(2048, 2**14, 2**17)
"""Larger, since each operator has more overhead, and a batch has few more distinct rows than one graph."""


def run_each(
    graphs: Sequence[Tensors], run: Callable[[Sequence[Tensors]], Sequence[Output]], room: Room
) -> list[Output | Failure]:
    """What `run` gives each graph, or why it fails. A batch that fails is halved, down to the graphs at fault."""
    results: dict[int, Output | Failure] = {}
    pending = list(batches(graphs, room))
    while pending:
        batch = pending.pop()
        try:
            results.update(zip(batch, run([graphs[i] for i in batch]), strict=True))
        except (ModelFailed, NoExactRun, TooLarge) as failure:
            if len(batch) == 1:
                results[batch[0]] = failure.with_traceback(None)  # A traceback would keep the run's arrays alive.
                failure.__cause__ = failure.__context__ = None
            else:
                pending += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return [results[i] for i in range(len(graphs))]


def batches(graphs: Sequence[Tensors], room: Room) -> Iterator[list[int]]:
    """Graphs of about one size go together. One without nodes goes alone, since a model may lose it in a batch."""
    batch: list[int] = []
    nodes = arcs = 0
    for i in sorted(range(len(graphs)), key=lambda i: graphs[i].n):
        n, m = graphs[i].n, graphs[i].edge_index.shape[1]
        if batch and not (nodes and room.holds(len(batch) + 1, n, nodes + n, arcs + m)):
            yield batch
            batch, nodes, arcs = [], 0, 0
        batch.append(i)
        nodes += n
        arcs += m
    if batch:
        yield batch
