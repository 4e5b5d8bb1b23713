"""A part of `repeatable`: the output must not depend on what happens to lie in the memory of `torch.empty`."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.checks.gaps import ROUNDING, largest_difference
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model, are_finite
from lgpe_cli.models.outputs import GraphOutputs, not_finite_among
from lgpe_cli.models.weights import Weights, tensors_by_name
from lgpe_cli.residues.torch_internals import DispatchMode
from lgpe_cli.support.errors import InputError

_ALLOCATING = (torch.ops.aten.empty, torch.ops.aten.empty_like, torch.ops.aten.empty_strided, torch.ops.aten.new_empty)
_MOST_NODES = 3
"""Among the graphs of up to so many nodes are some with an isolated one, whose row a model may never write."""


class _Filling(DispatchMode):
    """Within the block, each empty tensor of floats holds this value. `torch.Tensor(3, 4)` is one too."""

    def __init__(self, value: float) -> None:
        super().__init__()
        self.value = value
        self.has_filled = False

    def __torch_dispatch__(self, overload: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        result = overload(*args, **(kwargs or {}))
        is_empty = overload.overloadpacket in _ALLOCATING and result.layout == torch.strided
        if is_empty and result.is_floating_point() and result.numel():
            self.has_filled = True
            result.fill_(self.value)
        return result


def is_built_unwritten(tester: ModelTester) -> Finding | None:
    """A parameter that is made empty and never reset holds other values each time that the model is built."""
    graph = (tester.samples.probes or tester.examples)[0]
    as_it_is_built = replace(tester.model, dtype=tester.model.own_dtype, weights=Weights())

    def built_with(value: float) -> tuple[Model, bool]:
        with _Filling(value):
            model = as_it_is_built.fresh()
        return model, are_finite(model.floats(model.inputs.for_floats([graph]))[0])

    with suppress(ModelFailed, InputError):  # A constructor may raise on NaN that it would have overwritten.
        model, is_finite = built_with(math.nan)
        if not is_finite and built_with(0)[1]:
            unwritten = not_finite_among(tensors_by_name(model.module))
            cause = "its constructor never wrote, as of torch.empty; give it first values, as reset_parameters does"
            sentence = f"its output on {describe(graph)} depends on memory that {cause}"
            witness = Witness((graph,), sentence, "build it with NaN in place of empty tensors, and run it")
            return Finding(Result.FAILS, "numeric", where=", ".join(unwritten), witness=witness)
    return None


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
