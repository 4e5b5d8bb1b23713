"""A part of `repeatable`: the output must not depend on what happens to lie in the memory of `torch.empty`."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.checks.gaps import ROUNDING, largest_difference
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import GraphOutputs

_ALLOCATING = (torch.empty, torch.empty_like, torch.empty_strided, Tensor.new_empty)
_MOST_NODES = 3
"""Among the graphs of up to so many nodes are some with an isolated one, whose row a model may never write."""


class _Filling(TorchFunctionMode):
    """Within the block, each empty tensor of floats holds this value."""

    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value
        self.has_filled = False

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        result = function(*args, **(kwargs or {}))
        if function in _ALLOCATING and result.is_floating_point() and result.numel():
            self.has_filled = True
            result.detach().fill_(self.value)
        return result


def reads_unwritten_memory(tester: ModelTester, usual_graph: Graph) -> Finding | None:
    """The small graphs are tried only if the model allocates such memory on the usual one."""
    model = tester.model.in_own_precision()
    for graph in [usual_graph, *tester.samples.small_graphs(_MOST_NODES)]:
        with suppress(ModelFailed):
            zeros = _Filling(0)
            expected = _outputs(model, graph, zeros)
            if not zeros.has_filled and graph is usual_graph:
                return None
            gap = largest_difference(model.outputs, expected, _outputs(model, graph, _Filling(1)))
            if gap.share > ROUNDING:
                sentence = f"its output on {describe(graph)} depends on memory that it never wrote, as of torch.empty"
                witness = Witness((graph,), sentence, "run it with zeros in place of empty tensors, and then with ones")
                return Finding(Result.FAILS, "numeric", gap.size, witness=witness)
    return None


def _outputs(model: Model, graph: Graph, filling: _Filling) -> GraphOutputs:
    tensors = model.inputs.for_floats([graph])
    with filling:
        return model.floats(tensors)[0]
