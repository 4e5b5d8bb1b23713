"""A model gets no targets, splits, bookkeeping or text. One that would read them is refused.

Without them it would compute something else than it does for its user, and our answer would be about that.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors, plain_name
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.calls import MADE_FOR_EACH_BATCH, parameters_of, takes_whole_batch
from lgpe_cli.models.inputs import LINKS, FeatureSource, InputFormat
from lgpe_cli.models.model import Model
from lgpe_cli.models.weights import PERTURBATIONS
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_TRIED_GRAPHS = 2


def withheld_names(inputs: InputFormat, graphs: Sequence[Graph]) -> set[str]:
    """What the graphs have and the model does not get, if it gets their own tensors."""
    if inputs.source is not FeatureSource.OWN_TENSORS:
        return set()
    names = {plain_name(name) for graph in graphs if graph.tensors for name in graph.tensors.withheld}
    return names - {LINKS, *MADE_FOR_EACH_BATCH}


def withheld_refusal(label: str, names: Collection[str]) -> InputError:
    cause = f"{label} reads {', '.join(sorted(names))}, but a model gets no targets, splits, bookkeeping or text"
    way_out = (
        f"copy what it may see to a tensor of another name, and hand that over in {option('call')}, "
        "which can also leave out what only a loss needs"
    )
    return InputError(f"{cause}; {way_out}")


def require_none_named(inputs: InputFormat, module: nn.Module, graphs: Sequence[Graph]) -> None:
    """No parameter of `forward` is named after a withheld attribute, unless the user makes the call."""
    if inputs.spec.call or not inputs.spec.code:
        return
    required, optional = parameters_of(module)
    parameters = optional if takes_whole_batch(module) else required + optional
    if names := withheld_names(inputs, graphs) & {name.removesuffix("_dict") for name in parameters}:
        raise withheld_refusal(inputs.spec.label, names)


def require_none_read(model: Model, graphs: Sequence[Graph]) -> None:
    """A model that gets the whole batch, or a pre-transform, may look whether an attribute is there."""
    spec, names = model.spec, withheld_names(model.inputs, graphs)
    if not names or not spec.code or spec.call or not (spec.pre_transform or takes_whole_batch(model.module)):
        return
    having = [graph for graph in graphs if graph.tensors and graph.tensors.withheld]
    for graph in sorted(having, key=lambda graph: (graph.m == 0, graph.n))[:_TRIED_GRAPHS]:
        graph = model.inputs.with_links(model.inputs.with_tensors(graph), np.array([[0], [graph.n - 1]]))
        output_with = partial(_output, model, model.inputs.for_floats([graph])[0])
        usual = output_with(())
        if usual is None or output_with(names) == usual:
            continue
        if output_with(()) == usual:  # Otherwise it is not repeatable, which a check will say.
            raise withheld_refusal(spec.label, [name for name in names if output_with([name]) != usual] or names)


def _output(model: Model, tensors: Tensors, names: Collection[str]) -> list[bytes] | None:
    """What a new module gives the graph together with these withheld attributes. None if it fails."""
    stand_in = np.zeros(0)  # For text, or a sparse matrix: enough for a model to find that it is there.
    added = {name: stand_in if x is None else x for name, x in tensors.withheld.items() if plain_name(name) in names}
    fresh = model.fresh()
    fresh.perturb_weights(PERTURBATIONS[0])  # As it is built, a gate at 0 may hide what it reads.
    try:
        with fixed_seeds():
            (outputs,) = fresh.floats([replace(tensors, graph_attributes={**tensors.graph_attributes, **added})])
    except InputError:
        return None
    return [rows.tobytes() for rows in outputs]
