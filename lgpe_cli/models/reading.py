"""Which attributes of its graphs a model reads, and the refusals that follow from that.

A model gets no targets, splits, bookkeeping or text. One that would read them is refused: without them it would compute
something else than it does for its user, and our answer would be about that.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role, Tensors, plain_name
from lgpe_cli.graphs.tied_attributes import flat_matrices
from lgpe_cli.models.batch import ModelFailed, as_torch_graph
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.calls import MADE_FOR_EACH_BATCH, parameters_of, takes_whole_batch
from lgpe_cli.models.inputs import LINKS, FeatureSource, InputFormat, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.samples import TRIAL_GRAPHS, Samples
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_TRIED_GRAPHS = 2


def reads(model: Model, samples: Samples, name: str) -> bool:
    """Whether the model fails, or gives other outputs, without this attribute."""
    for graph in samples.trial_graphs():
        if usual := _output_bits(model, graph):
            arcs = {key: rows for key, rows in graph.arcs.items() if key != name}
            return _output_bits(model, replace(graph.without([name]), arcs=arcs)) != usual
    return True


def _output_bits(model: Model, graph: Tensors) -> list[bytes] | None:
    """What a new module gives the graph; None if it fails. Random weights count too, since a gate may begin at 0."""
    fresh = model.fresh()
    outputs: list[np.ndarray] = []
    try:
        for perturbation in (AS_BUILT, PERTURBATIONS[0]):
            fresh.perturb_weights(perturbation)
            with fixed_seeds():
                outputs += fresh.floats([graph])[0]
    except InputError:
        return None
    return [rows.tobytes() for rows in outputs]


# Roles.


def require_roles(model: Model, samples: Samples) -> None:
    """An index with a row for each arc may number nodes or arcs, and only the user knows which."""
    if not model.spec.roles and model.inputs.source is not FeatureSource.OWN_TENSORS:
        return
    tensors = tensors_of(samples.own_graphs(1)[0])
    present = dict.fromkeys([*tensors.attributes, *added_by_pre_transform(model, samples)])
    if unknown := sorted(model.spec.roles.keys() - {*present, *map(plain_name, present)}):
        raise InputError(f"{option('roles')} names {unknown[0]}, and the graphs have {', '.join(present)}")
    for name in tensors.with_role(Role.NODE_INDEX).keys() & tensors.arcs.keys() - model.spec.roles.keys():
        if reads(model, samples, name):
            choices = " or ".join(option(roles={name: role.value}) for role in (Role.ARC_INDEX, Role.NODE_INDEX))
            raise InputError(f"{name} has a row for each arc, and may number arcs or nodes; pass {choices}")
    for name in flat_matrices([tensors_of(graph) for graph in samples.own_graphs(TRIAL_GRAPHS)]):
        if reads(model, samples, name):
            way_out = f"list its pairs in {name}_index"
            raise InputError(f"{name} has n² rows, and nothing says how to renumber them; {way_out}")


def added_by_pre_transform(model: Model, samples: Samples) -> list[str]:
    """The names of the attributes that it adds to a graph without types."""
    for graph in samples.trial_graphs() if model.spec.pre_transform and not model.inputs.template else ():
        with suppress(ModelFailed), model.precision():
            given = as_torch_graph(graph, model.dtype)
            return sorted(name for name in model.torch_graph(graph).keys() if name not in given)  # noqa: SIM118
    return []


# What is withheld.


def withheld_names(inputs: InputFormat, graphs: Sequence[Graph]) -> set[str]:
    """What the graphs have and the model does not get, if it gets their own tensors."""
    if inputs.source is not FeatureSource.OWN_TENSORS:
        return set()
    names = {plain_name(name) for graph in graphs if graph.tensors for name in graph.tensors.withheld}
    return names - {LINKS, *MADE_FOR_EACH_BATCH}


def withheld_refusal(label: str, names: Collection[str]) -> InputError:
    kinds = "targets, splits, bookkeeping, text, lists or complex numbers"
    cause = f"{label} reads {', '.join(sorted(names))}, but a model gets no {kinds}"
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
        (tensors,) = model.inputs.for_floats([graph])
        usual = _output_bits(model, tensors)
        if usual is None or _output_bits(model, with_withheld(tensors, names)) == usual:
            continue
        if _output_bits(model, tensors) == usual:  # Otherwise it is not repeatable, which a check will say.
            read = [name for name in names if _output_bits(model, with_withheld(tensors, [name])) != usual]
            raise withheld_refusal(spec.label, read or names)


def with_withheld(tensors: Tensors, names: Collection[str]) -> Tensors:
    """The graph with these of its withheld attributes handed over after all."""
    stand_in = np.zeros(0)  # For text, or a sparse matrix: enough for a model to find that it is there.
    added = {name: stand_in if x is None else x for name, x in tensors.withheld.items() if plain_name(name) in names}
    return replace(tensors, graph_attributes={**tensors.graph_attributes, **added})
