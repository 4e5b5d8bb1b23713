"""How large a model's outputs are, so that the checks' tolerances fit them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lgpe_cli.checks.comparison import NUDGE
from lgpe_cli.checks.gaps import largest_difference
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ALONE
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.model import Model, are_finite, run_each
from lgpe_cli.models.outputs import GraphOutputs
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, nudged

_GRAPHS_MEASURED = 2
_LEAST_VARYING_SHARE = 1e-4
_TINY = 1e-3
_MARGIN = 10


def with_output_sizes(model: Model, graphs: Sequence[Graph]) -> Model:
    """The model with the `unit` and the `varying_share` of each output, from the first graph on which it works."""
    for graph in graphs[:_GRAPHS_MEASURED]:
        model.perturb_weights(AS_BUILT if model.spec.trained else PERTURBATIONS[0])
        random = _finite_outputs(model, graph)
        model.perturb_weights(AS_BUILT)
        built = _finite_outputs(model, graph)
        if random and built:
            return _with_varying_shares(_with_units(model, graph, built, random), built, random)
    return model


def _finite_outputs(model: Model, graph: Graph) -> GraphOutputs | None:
    with fixed_seeds():
        (outputs,) = run_each(model.inputs.for_floats([graph]), model.floats, ALONE)
    return outputs if isinstance(outputs, tuple) and are_finite(outputs) else None


def _with_units(model: Model, graph: Graph, built: GraphOutputs, random: GraphOutputs) -> Model:
    """An energy in joules is tiny. So is the rounding error of an output that should be 0, and that sets no unit.

    Such an error is larger in a lower precision, and another when the weights are nudged.
    """
    sizes = [max(map(_size, both)) for both in zip(built, random, strict=True)]
    if not any(0 < size < _TINY for size in sizes):
        return model
    own = model.in_own_precision()
    as_it_is = _finite_outputs(own, graph)
    with own.using_weights(nudged(own.weight_values(), NUDGE, np.random.default_rng(0))):
        after_nudge = _finite_outputs(own, graph)
    outputs = list(model.outputs)
    for i, (rows, again) in enumerate(zip(as_it_is or (), after_nudge or (), strict=False)):
        recurs = rows.shape == again.shape and _MARGIN * _size(rows - again) < _size(rows)
        if sizes[i] < _TINY and recurs and _size(rows) < _MARGIN * _size(built[i]):
            outputs[i] = replace(outputs[i], unit=sizes[i])
    return replace(model, outputs=tuple(outputs))


def _with_varying_shares(model: Model, built: GraphOutputs, random: GraphOutputs) -> Model:
    """A potential adds thousands of eV that no weight changes. Beside those, a fault would pass for rounding."""
    outputs = []
    for output, first, second in zip(model.outputs, built, random, strict=True):
        change = largest_difference((output,), (first,), (second,)).share
        outputs.append(replace(output, varying_share=float(np.clip(change or 1, _LEAST_VARYING_SHARE, 1))))
    return replace(model, outputs=tuple(outputs))


def _size(rows: np.ndarray) -> float:
    return float(np.abs(rows).max(initial=0))
