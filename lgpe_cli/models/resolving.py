"""From a specification to a `Model` that runs: each of the `candidates` is tried in turn, until one works."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import tee
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role, Tensors, role_of
from lgpe_cli.models.batch import ModelFailed, attributes_by_name, describe_tensors
from lgpe_cli.models.building import fixed_seeds, precision_of
from lgpe_cli.models.candidates import CannotRun, Purpose, as_the_model_gets_it, candidates, ways_out
from lgpe_cli.models.eigenvectors import EIGENVALUES
from lgpe_cli.models.inputs import LINKS, InputFormat, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import RowKind, float_tensors
from lgpe_cli.models.reading import (
    added_by_pre_transform,
    reads,
    require_none_read,
    require_roles,
    withheld_names,
    withheld_refusal,
)
from lgpe_cli.models.row_kinds import UnreadableOutput, with_outputs
from lgpe_cli.models.samples import TRIAL_GRAPHS, Samples
from lgpe_cli.models.shared_state import SharedState
from lgpe_cli.models.typed import failure_about_types
from lgpe_cli.models.weights import (
    Weights,
    has_initialised_itself,
    loose_tensor_paths,
    makes_parameters_anew,
    tensors_by_name,
    weight_names,
    zero_padding_rows,
)
from lgpe_cli.support.errors import InputError, TooLarge
from lgpe_cli.support.spelling import option


def resolve(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Model:
    """A model that reads the eigenvectors of `lappe` as `ape` gets no copy of them in `x`. Any other does."""
    spec = inputs.spec
    if not (spec.code and spec.eigenvectors):
        return _first_that_works(replace(inputs, encoding_in_x=spec.code is not None), graphs, purpose)
    failures, without_ape = [], []
    for encoding_in_x in (False, True):
        try:
            model = _first_that_works(replace(inputs, encoding_in_x=encoding_in_x), graphs, purpose)
        except CannotRun as failure:
            failures.append(failure)
            continue
        if reads(model, Samples.of(model.inputs, graphs), "ape"):
            return model
        without_ape.append(model)
    if not without_ape:
        raise max(failures, key=lambda failure: failure.steps)
    if reads(without_ape[0], Samples.of(without_ape[0].inputs, graphs), EIGENVALUES):
        return without_ape[0]
    raise CannotRun(f"{spec.label} never reads {spec.pe}: neither as ape or eigenvalues, nor in its x", math.inf)


def _first_that_works(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Model:
    """On small graphs, or else on the user's own."""
    failures: list[tuple[int, Exception, Model, Graph]] = []
    unreadable = shared_state = None
    with fixed_seeds():
        for on_own_graphs, ways in zip((False, True), tee(candidates(inputs, graphs, purpose)), strict=True):
            for candidate in ways:
                shared_state = shared_state or SharedState.of(candidate.built.module)
                samples = Samples.of(candidate.inputs, graphs)
                # Only graphs of several sizes show what an output has rows for.
                has_probes = not on_own_graphs and len({probe.n for probe in samples.probes}) > 1
                tried = samples.probes if has_probes else samples.own_graphs(TRIAL_GRAPHS)
                counter = _StepCounter()
                try:
                    model = _tried(candidate, candidate.inputs.for_floats(tried), 1 if on_own_graphs else 2, counter)
                except UnreadableOutput as error:
                    unreadable = unreadable or CannotRun(f"{error}; {option('call')} can return other rows", math.inf)
                    continue
                except (ModelFailed, TooLarge) as error:
                    failures += [(counter.most_steps, error, candidate, tried[0])] if on_own_graphs else []
                    continue
                require_roles(model, samples)
                require_none_read(model, graphs)
                needs_one_size = on_own_graphs and len({graph.n for graph in graphs}) == 1
                inputs = replace(model.inputs, takes_only_users_graphs=needs_one_size)
                return replace(model, inputs=inputs, shared_state=shared_state)
            if unreadable:
                raise unreadable
    raise _explained(*max(failures, key=lambda failure: failure[0]))


def resolve_for_questions(inputs: InputFormat, graphs: Sequence[Graph], level: RowKind | None = None) -> Model:
    """The model in float64, beside the untouched one, and with all that is to be known of its weights."""
    model = resolve(inputs, graphs, Purpose(level=level))
    if model.spec.code is None:
        return model
    model = _keeping_eigenvectors(model, graphs)
    samples = Samples.of(model.inputs, graphs)
    with fixed_seeds():
        for dtype in dict.fromkeys([precision_of(model.built.module), torch.float64]):
            own = replace(model, dtype=dtype).fresh(with_gradients=True)
            for graph in samples.trial_graphs():
                with suppress(ModelFailed):
                    return _with_own_module(model, own, graph)
    return model


# The trial of one candidate.


class _StepCounter(TorchFunctionMode):
    """Counts PyTorch's functions in each block that it is entered for, to say how far a call got."""

    steps = most_steps = 0

    def __enter__(self) -> Any:
        self.steps = 0
        return super().__enter__()

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        result = function(*args, **(kwargs or {}))
        self.steps += isinstance(result, Tensor)
        self.most_steps = max(self.most_steps, self.steps)
        return result


def _tried(candidate: Model, graphs: Sequence[Tensors], sizes_needed: int, counter: _StepCounter) -> Model:
    """The candidate with a module, its outputs and its weights, if it runs on graphs of so many sizes."""
    results: dict[Tensors, Any] = {}
    failure: ModelFailed | None = None
    used = unused = None
    for graph in graphs:
        # A module may keep what it computed for one graph, so each graph gets one that has not run.
        unused = unused or candidate.fresh()
        try:
            arguments = unused.arguments_for([graph])
            with counter:
                results[graph] = unused.result(arguments)
            used, unused = unused, None
        except ModelFailed as error:
            failure = failure or error
        if len(results) == TRIAL_GRAPHS:
            break
    if used is None or (failure and len({graph.n for graph in results}) < sizes_needed):
        raise failure or ModelFailed("there is no graph to try it on")

    made_by_lazy_layers = tensors_by_name(used.module).keys() - tensors_by_name(candidate.built.module).keys()
    is_lazy = any(map(nn.parameter.is_lazy, (*candidate.built.module.parameters(), *candidate.built.module.buffers())))
    if is_lazy and made_by_lazy_layers and candidate.spec.trained:
        cause = f"{min(made_by_lazy_layers)} belongs to a lazy layer that has never run"
        raise InputError(f"{candidate.label} has no weights of its own yet: {cause}; load them, or train it")
    is_lazy = is_lazy or (not candidate.spec.trained and has_initialised_itself(candidate.built.module, used.module))
    model = replace(candidate, lazy_state=used.module.state_dict() if is_lazy else None).fresh()
    tensors = tensors_by_name(model.module)
    start = {name: tensors[name].detach().clone() for name in weight_names(candidate.built.module) if name in tensors}
    return with_outputs(replace(model, weights=Weights(start)), results)


def _explained(steps: int, error: Exception, model: Model, graph: Graph) -> Exception:
    if model.spec.code is None or isinstance(error, TooLarge):
        return error
    if isinstance(error.__cause__, ImportError):  # No other input would help.
        return CannotRun(str(error), math.inf)
    if cause := failure_about_types(model.built.module, model.label, model.inputs.template is not None, error):
        return CannotRun(cause, steps)
    withheld = withheld_names(model.inputs, [graph])
    if missed := [name for name in withheld if f"'{name}'" in str(error)]:
        return withheld_refusal(model.label, missed)
    if model.inputs.has_links and (of_links := _attributes_of_links(graph)):
        cause = f"{of_links[0]} has a row for each link, and lgpe lists links of its own"
        return CannotRun(f"{error}. {cause}; let {option('call')} give all links the same", steps)
    passed = describe_tensors(attributes_by_name(as_the_model_gets_it(model, graph)))
    passed += f", with {', '.join(sorted(withheld))} withheld" if withheld else ""
    way_out = ways_out()
    if model.device == "cpu" and "cuda" in str(error).lower():
        way_out = "lgpe runs it on the processor, so hide the GPU from its code with CUDA_VISIBLE_DEVICES=''"
    return CannotRun(f"{error}. It is {model.built.description}, and the graph had {passed}; {way_out}", steps)


def _attributes_of_links(graph: Graph) -> list[str]:
    """Such as the relation of each link that is asked about in a knowledge graph."""
    tensors = tensors_of(graph)
    links = tensors.withheld.get(LINKS)
    counts = () if links is None else links.shape[1:]
    return [name for name, x in tensors.graph_attributes.items() if counts and x.shape[:1] == counts and name != LINKS]


# What else is to be known of a model that runs.


def _keeping_eigenvectors(model: Model, graphs: Sequence[Graph]) -> Model:
    """So that the solver in a pre-transform makes its choices only once for each graph."""
    with fixed_seeds():
        added = added_by_pre_transform(model, Samples.of(model.inputs, graphs))
    names = tuple(name for name in added if role_of(name, False, model.spec.roles) is Role.EIGENVECTORS)
    return replace(model, inputs=replace(model.inputs, solved_by_pre_transform=names))


def _zero_rows(own: Model, graph: Tensors, outputs: Sequence[Tensor]) -> dict[str, int]:
    """The rows of padding that no gradient reaches, in evaluation or in training."""
    zero_rows = zero_padding_rows(own.module, outputs)
    if zero_rows:
        trained = own.fresh(with_gradients=True)
        with suppress(ModelFailed):
            results = [trained.result(trained.arguments_for([graph]), training) for training in (False, True)]
            return zero_padding_rows(trained.module, float_tensors(results))
    return zero_rows


def _with_own_module(model: Model, own: Model, graph: Tensors) -> Model:
    """`own` is the model in its own precision, with gradients. Two of its calls show what else they have in common."""
    first, second = (own.output_tensors(own.result(own.arguments_for([graph]))) for _ in range(2))
    zero_rows, loose = _zero_rows(own, graph, second), loose_tensor_paths(own.module, first, second)
    late = dict(own.module.named_parameters()).keys() - dict(model.built.module.named_parameters()).keys()
    weights = replace(
        model.weights,
        zero_rows=zero_rows,
        loose=loose,
        made_by_first_call=tuple(sorted(late)),
        some_are_made_anew=makes_parameters_anew(first, second),
    )
    for parameter in own.module.parameters():
        parameter.requires_grad = False
    built = replace(model.built, module=own.module)
    if own.dtype != precision_of(model.built.module):
        built = replace(built, description=f"{built.description} in float64, since it fails as it is built")
    return replace(model, built=built, own_dtype=own.dtype, weights=weights)
