"""A part of `repeatable`: the output must not depend on what happens to lie in the memory of `torch.empty`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, describe_batch
from lgpe_cli.checks.gaps import ROUNDING, largest_in_batch
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model, are_finite
from lgpe_cli.models.outputs import GraphOutputs, not_finite_among
from lgpe_cli.models.weights import Weights, tensors_by_name
from lgpe_cli.residues.torch_internals import DispatchMode
from lgpe_cli.support.errors import InputError

_ALLOCATING = (torch.ops.aten.empty, torch.ops.aten.empty_like, torch.ops.aten.empty_strided, torch.ops.aten.new_empty)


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
    """Other graphs are tried only if the model allocates such memory on the usual one.

    A mask that multiplies it by 0 hides a 1, and a comparison hides NaN. So it is filled with each.
    """
    model = tester.model.in_own_precision()
    for graphs in tester.alone_and_together(usual_graph):
        with suppress(ModelFailed):
            zeros = _Filling(0)
            expected = _outputs(model, graphs, zeros)
            if not zeros.has_filled and graphs == (usual_graph,):
                return None
            for name, value in (("ones", 1), ("NaN", math.nan)):
                gap = largest_in_batch(model.outputs, expected, _outputs(model, graphs, _Filling(value)))
                if gap.share > ROUNDING:
                    cause = "depends on memory that it never wrote, as of torch.empty"
                    recipe = f"run it with zeros in place of empty tensors, and then with {name}"
                    witness = Witness(graphs, f"its output on {describe_batch(graphs)} {cause}", recipe)
                    return Finding(Result.FAILS, "numeric", gap.size, witness=witness)
    return None


def _outputs(model: Model, graphs: Sequence[Graph], filling: _Filling) -> list[GraphOutputs]:
    tensors = model.inputs.for_floats(graphs)
    with filling:
        return model.floats(tensors)
