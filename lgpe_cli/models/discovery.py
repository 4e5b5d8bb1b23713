"""Finding out by trial how a model is fed and called, and what the rows of its output stand for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models import batch as collation
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.blueprint import Blueprint, fixed_seeds
from lgpe_cli.models.calls import DENSE, Call, likely_calls, parameters_of
from lgpe_cli.models.inputs import LINKS, Form, Inputs, Origin, require_choice_of_features, tensors_of
from lgpe_cli.models.model import Model, Rows, level_of, tensors_in
from lgpe_cli.models.network import inner_shape
from lgpe_cli.models.runner import Runner
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.source import Built, stated_widths
from lgpe_cli.models.weights import current_values, weights
from lgpe_cli.support.errors import InputError, TooLarge

OUTPUT_WIDTH = 16
"""As in training on pairs."""

_TRIAL_GRAPHS = 4
_WIDTHS_TRIED = 3
_WAYS_OUT = "--like gives it other features, --model-arg other sizes, and --call another call"


@dataclass(frozen=True)
class Wanted:
    """What the question asks of the model."""

    out: int = OUTPUT_WIDTH
    links: bool = False
    dtype: torch.dtype = torch.float64
    device: str = "cpu"
    memory: float | None = None


@dataclass(frozen=True)
class Found:
    runner: Runner
    width: int
    """The channels of its output."""
    precision: torch.dtype
    """That of the weights that it came with."""
    is_factory: bool
    note: str
    """How it was built and called."""


def discover(inputs: Inputs, graphs: Sequence[Graph], wanted: Wanted) -> Found:
    """The first way that works, on small graphs or else on the user's own."""
    with fixed_seeds():
        candidates = _candidates(inputs, graphs, wanted)
        failures = []
        for on_own_graphs, (runner, built) in product((False, True), candidates):
            samples = Samples.of(runner.inputs, graphs)
            tried = samples.own_graphs(_TRIAL_GRAPHS) if on_own_graphs else samples.probes()
            try:
                return _tried(runner, built, runner.with_values(tried), sizes_needed=1 if on_own_graphs else 2)
            except (ModelFailed, TooLarge) as error:
                failures.append((error, runner, built, tried[0]))
    failure, runner, built, graph = failures[len(candidates)]  # That of the likeliest way, on the user's graph.
    if inputs.spec.code is None or isinstance(failure, TooLarge):
        raise failure
    passed = collation.describe(_attributes(runner, graph))
    raise ModelFailed(f"{failure}. It is {built.text}, and the graph had {passed}; {_WAYS_OUT}")


def _candidates(inputs: Inputs, graphs: Sequence[Graph], wanted: Wanted) -> list[tuple[Runner, Built]]:
    """Each way to feed and call the model that is worth a trial, the likeliest first."""
    has_x = "x" in tensors_of(Samples.of(inputs, graphs).own_graphs(1)[0]).nodes
    candidates: list[tuple[Runner, Built]] = []
    for width in [0] if has_x else [0, 1]:
        fed = replace(inputs, form=Form(width, encoding_in_x=inputs.spec.code is not None))
        try:
            candidates += _ways_to_call(fed, graphs, wanted)
        except ModelFailed:
            if not candidates and (has_x or width):
                raise
    return candidates


def _ways_to_call(inputs: Inputs, graphs: Sequence[Graph], wanted: Wanted) -> list[tuple[Runner, Built]]:
    spec = inputs.spec
    # The typical number of nodes only scales what weights multiply next, so one module serves graphs of all sizes.
    shape = replace(inner_shape(spec, inputs.features.shape(wanted.out)), nodes=1.0)
    blueprint = Blueprint(spec, shape, wanted.dtype, wanted.device)
    runner = Runner(Model(nn.Identity(), DENSE, Rows.GRAPH), inputs, blueprint, memory=wanted.memory)
    if spec.code is None:
        return [(runner, blueprint.build())]

    attributes = _sample_attributes(runner, graphs)
    x, edge_labels = (_channels(attributes, name) for name in ("x", "edge_attr"))
    blueprint = replace(blueprint, shape=replace(shape, x=x or 1, edge_labels=edge_labels))
    built = blueprint.build()
    if built.is_factory and inputs.origin is Origin.OWN and not spec.usage.says_how:
        require_choice_of_features(inputs, graphs)
        return _ways_to_call(replace(inputs, origin=Origin.LABELS), graphs, wanted)

    ways, refusal = [], None
    for form in _forms(inputs, built, shape.ape, wanted.links):
        try:
            calls = _calls(inputs, built.module, {*attributes, *([LINKS] if form.links else [])})
        except ModelFailed as error:
            refusal = error
            continue
        fed = replace(runner, inputs=replace(inputs, form=form), blueprint=blueprint)
        ways += [(replace(fed, model=replace(fed.model, call=call)), built) for call in calls]
    if not ways:
        raise ModelFailed(f"{spec.label} cannot be called: {refusal}; {_WAYS_OUT}")
    return ways


def _forms(inputs: Inputs, built: Built, encoding_width: int, wants_links: bool) -> Iterator[Form]:
    makes_x = inputs.origin is Origin.LABELS or inputs.form.width > 0
    widths = [inputs.form.width]
    if makes_x and not built.takes_width:
        stated = [width - encoding_width for width in stated_widths(built.module) if width > encoding_width]
        widths = [*stated[:_WIDTHS_TRIED], *widths]
    names_links = any(LINKS in names for names in parameters_of(built.module))
    with_links = (True, False) if wants_links or names_links else (False, True)
    for links, by_heads, width in product(with_links, (False, True), widths):
        yield Form(width, links, by_heads, encoding_in_x=makes_x or built.takes_width)


def _calls(inputs: Inputs, module: nn.Module, attributes: set[str]) -> list[Call]:
    spec = inputs.spec
    if spec.pre_transform and getattr(module, "batch_format", None) == "dense":
        raise InputError(f"{spec.label} asks for dense batches, and --pre-transform makes PyTorch Geometric's")
    geometric = inputs.origin is not Origin.LABELS or spec.pre_transform is not None
    return list(likely_calls(module, spec.usage.call, attributes, geometric))


def _sample_attributes(runner: Runner, graphs: Sequence[Graph]) -> dict[str, Any]:
    """What the model will get. A pre-transform shows its own on a small graph, if it runs on one."""
    samples = Samples.of(runner.inputs, graphs)
    if runner.inputs.origin is not Origin.OWN or runner.inputs.spec.pre_transform:
        try:
            return _attributes(runner, samples.probes()[1])
        except ModelFailed:
            pass
    return _attributes(runner, samples.own_graphs(1)[0])


def _attributes(runner: Runner, graph: Graph) -> dict[str, Any]:
    (tensors,) = runner.with_values([graph])
    with torch.no_grad(), runner.precision():
        fields = runner.prepared(tensors)
    return fields if isinstance(fields, dict) else fields.to_dict()


def _channels(attributes: dict[str, Any], name: str) -> int:
    if name not in attributes:
        return 0
    return attributes[name].shape[-1] if attributes[name].ndim > 1 else 1


def _tried(runner: Runner, built: Built, graphs: Sequence[Tensors], sizes_needed: int) -> Found:
    runner, results = _returned_shapes(runner, graphs, sizes_needed)
    ran = list(results)
    levels = [level_of(shapes, ran, runner.model.call.dense) for shapes in zip(*results.values(), strict=False)]
    if not levels or levels[0] is None:
        returned = f"the shapes {[own[0] for own in results.values()]}" if levels else "no tensor of floats"
        raise ModelFailed(f"{runner.label} returned {returned}, which is no row for each graph, node or link")
    level = levels[0]
    members = tuple(i for i, own in enumerate(levels) if own is level and (i == 0 or level is not Rows.OTHER))
    runner = replace(runner, model=replace(runner.model, level=level, members=members))
    if any(nn.parameter.is_lazy(x) for _, x in weights(built.module)):
        runner = replace(runner, blueprint=replace(runner.blueprint, state=runner.module.state_dict()))
    width = runner.floats(ran[-1:])[0].shape[1]
    runner = runner.fresh()

    model = runner.model
    note = f"{runner.label} is {built.text}, called {model.call.text}, with a row for each {level.value}"
    if len(members) < len(levels):
        note += f"; of the {len(levels)} tensors that it returns, only those like the first count (--call chooses)"
    if runner.inputs.form.by_heads:
        note += "; its arcs are sorted by their heads"
    return Found(replace(runner, start=current_values(runner.module)), width, built.precision, built.is_factory, note)


def _returned_shapes(
    runner: Runner, graphs: Sequence[Tensors], sizes_needed: int
) -> tuple[Runner, dict[Tensors, list[tuple[int, ...]]]]:
    """The shapes of all that the model returns on each of the first graphs that it takes, and the last module used.

    A module may keep what it computed for one graph, so each graph gets a new one.
    """
    results: dict[Tensors, list[tuple[int, ...]]] = {}
    failure = None
    fresh = None
    for graph in graphs:
        fresh = fresh or runner.fresh()
        try:
            with torch.no_grad(), runner.precision():
                results[graph] = [tuple(tensor.shape) for tensor in tensors_in(fresh.result([graph]))]
            runner, fresh = fresh, None
        except ModelFailed as error:
            failure = failure or error
        if len(results) == _TRIAL_GRAPHS:
            break
    if failure and len({graph.n for graph in results}) < sizes_needed:
        raise failure
    return runner, results
