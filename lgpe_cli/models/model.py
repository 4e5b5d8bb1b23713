"""A model as one value: a module, how it is called, and what the rows of its output stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.calls import Call
from lgpe_cli.models.inputs import LINKS


class Rows(Enum):
    """What the output has a row for."""

    GRAPH = "graph"
    NODE = "node"
    LINK = "link"
    OTHER = "item of its own"
    """Such as an arc, a cluster, or a node that a pre-transform made. Only the multiset of these rows counts."""

    def count(self, graph: Tensors) -> int:
        if self is Rows.LINK:
            return graph.indices[LINKS].shape[1]
        return graph.n if self is Rows.NODE else 1


@dataclass(frozen=True)
class Model:
    module: nn.Module
    call: Call
    level: Rows
    members: tuple[int, ...] = (0,)
    """Of the tensors that it returns, those that stand side by side in its output."""

    def output(self, result: Any) -> Tensor:
        """One tensor of floats, from what the module returned."""
        tensors = tensors_in(result)
        if len(tensors) <= max(self.members):
            raise ModelFailed(f"it returned {type(result).__name__}, where a tensor was expected")
        chosen = [tensors[i] for i in self.members]
        if len(chosen) == 1:
            return chosen[0] if chosen[0].is_floating_point() else chosen[0].to(torch.get_default_dtype())
        axes = 2 if self.call.dense and self.level is Rows.NODE else 1
        return torch.cat([tensor[..., None].flatten(axes) for tensor in chosen], -1)

    def rows(self, output: np.ndarray, graphs: Sequence[Tensors]) -> list[np.ndarray]:
        """Each graph's part of a batch's output, as (rows, channels). `Rows.OTHER` has one part for the whole batch."""
        if self.level is Rows.GRAPH and len(graphs) == 1:
            return [output.reshape(1, -1)]
        if self.level is Rows.OTHER:
            return [_as_rows(output)]
        counts = [self.level.count(graph) for graph in graphs]
        if self.call.dense and self.level is not Rows.GRAPH and output.shape[:2] == (len(graphs), max(1, *counts)):
            return [_as_rows(padded[:count]) for padded, count in zip(output, counts, strict=True)]
        if output.shape[:1] != (sum(counts),):
            raise ModelFailed(f"it returned no row for each {self.level.value}, of which the batch has {sum(counts)}")
        return np.split(_as_rows(output), np.cumsum(counts)[:-1])


def tensors_in(result: Any) -> list[Tensor]:
    """A tensor itself; or the floats in a tuple, a dictionary or a `Data`, of which only `x` is a result."""
    if isinstance(result, Tensor):
        return [result.to_dense()]
    if hasattr(result, "edge_index") and hasattr(result, "x"):
        return tensors_in(result.x)
    members = result.values() if isinstance(result, Mapping) else result if isinstance(result, list | tuple) else ()
    return [tensor for member in members for tensor in tensors_in(member) if tensor.is_floating_point()]


def level_of(shapes: Sequence[tuple[int, ...]], graphs: Sequence[Tensors], dense: bool) -> Rows | None:
    """What the rows stand for, given the shape of the output on each of some graphs, alone."""

    def has_a_row_for_each(level: Rows, axis: int) -> bool:
        fits = (shape[: axis + 1] == (1,) * axis + (level.count(g),) for shape, g in zip(shapes, graphs, strict=True))
        return all(fits) and len({shape[axis + 1 :] for shape in shapes}) == 1

    levels = [Rows.NODE, Rows.LINK] if LINKS in graphs[0].indices else [Rows.NODE]
    for level in levels:
        if has_a_row_for_each(level, 0) or (dense and has_a_row_for_each(level, 1)):
            return level
    if len(set(shapes)) == 1:
        return Rows.GRAPH
    return Rows.OTHER if len({shape[1:] for shape in shapes}) == 1 else None


def _as_rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), int(np.prod(array.shape[1:])))
