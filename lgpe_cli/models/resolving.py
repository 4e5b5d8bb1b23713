"""From a specification to a `Model` that runs: how it is built, fed and called, and what it returns.

Rules give the likeliest way. Where the manual leaves a choice to a trial, each other choice is tried by itself.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import tee
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role, Tensors, plain_name, role_of
from lgpe_cli.graphs.typed import NO_LINKS, TypedTensors
from lgpe_cli.models.batch import (
    ModelFailed,
    TorchGraph,
    as_torch_graph,
    attributes_by_name,
    describe_tensors,
    geometric_batch,
    is_typed,
)
from lgpe_cli.models.building import (
    BuiltModule,
    build,
    fixed_seeds,
    inner_shape,
    precision_of,
    stated_widths,
    with_metadata,
)
from lgpe_cli.models.calls import DENSE, Call, likely_calls, parameters_of
from lgpe_cli.models.inputs import LINKS, FeatureSource, InputFormat, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import Output, RowKind, holds_values, output_with_shapes, returned_tensors, typed_output
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.typed import (
    asks_for_typed_graphs,
    takes_typed_graphs,
    typed_calls,
    types_of_rows,
    with_other_counts,
)
from lgpe_cli.models.weights import (
    AS_BUILT,
    PERTURBATIONS,
    Weights,
    loose_tensor_paths,
    tensors_by_name,
    weight_names,
    zero_padding_rows,
)
from lgpe_cli.models.withheld import require_none_named, require_none_read, withheld_names, withheld_refusal
from lgpe_cli.support.errors import InputError, TooLarge
from lgpe_cli.support.spelling import option

OUTPUT_WIDTH = 16
"""As in training on pairs."""

_TRIAL_GRAPHS = 4
_WIDTHS_TRIED = 3


@dataclass(frozen=True)
class Purpose:
    """What the question asks of the model."""

    output_width: int = OUTPUT_WIDTH
    is_about_links: bool | None = False
    """With None, as for a check, the model gets links if its `forward` has a name for them."""
    dtype: torch.dtype = torch.float64
    device: str = "cpu"


class CannotRun(ModelFailed):
    """No way to call the model works. The text is about the way that got furthest."""

    def __init__(self, message: str, steps: float = -1) -> None:
        super().__init__(message)
        self.steps = steps
        """How many of PyTorch's functions that way got through."""


class _UnreadableOutput(ModelFailed):
    """The model runs, and its output has no rows that we know. On graphs of one size it would seem to have some."""


def resolve(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Model:
    """A model that reads the eigenvectors of `lappe` as `ape` gets no copy of them in `x`. Any other does."""
    spec = inputs.spec
    if not (spec.code and spec.eigenvectors):
        return _first_that_works(replace(inputs, encoding_in_x=spec.code is not None), graphs, purpose)
    failures = []
    for encoding_in_x in (False, True):
        try:
            model = _first_that_works(replace(inputs, encoding_in_x=encoding_in_x), graphs, purpose)
        except CannotRun as failure:
            failures.append(failure)
            continue
        if _reads(model, Samples.of(model.inputs, graphs), "ape"):
            return model
    ignored = CannotRun(f"{spec.label} never reads {spec.pe}: it takes no ape, and its x has no room for it", math.inf)
    raise max(failures, key=lambda failure: failure.steps) if len(failures) == 2 else ignored


def _first_that_works(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Model:
    """On small graphs, or else on the user's own."""
    failures: list[tuple[int, Exception, Model, Graph]] = []
    unreadable = None
    with fixed_seeds():
        for on_own_graphs, candidates in zip((False, True), tee(_candidates(inputs, graphs, purpose)), strict=True):
            for candidate in candidates:
                samples = Samples.of(candidate.inputs, graphs)
                tried = samples.own_graphs(_TRIAL_GRAPHS) if on_own_graphs else samples.probes
                counter = _StepCounter()
                try:
                    model = _tried(candidate, candidate.inputs.for_floats(tried), 1 if on_own_graphs else 2, counter)
                except _UnreadableOutput as error:
                    unreadable = unreadable or CannotRun(f"{error}; {option('call')} can return other rows", math.inf)
                    continue
                except (ModelFailed, TooLarge) as error:
                    failures += [(counter.most_steps, error, candidate, tried[0])] if on_own_graphs else []
                    continue
                _require_roles(model, samples)
                require_none_read(model, graphs)
                return model
            if unreadable:
                raise unreadable
    raise _explained(*max(failures, key=lambda failure: failure[0]))


def resolve_for_questions(inputs: InputFormat, graphs: Sequence[Graph], is_about_links: bool | None = None) -> Model:
    """The model in float64, beside the untouched one, and with all that is to be known of its weights."""
    model = resolve(inputs, graphs, Purpose(is_about_links=is_about_links))
    if model.spec.code is None:
        return model
    if is_about_links:  # Rows for links come first, even after those for nodes from which the model made them.
        by_kind = sorted(model.outputs, key=lambda output: output.row_kind is not RowKind.LINK)
        model = replace(model, outputs=tuple(by_kind))
    model = _keeping_eigenvectors(model, graphs)
    samples = Samples.of(model.inputs, graphs)
    with fixed_seeds():
        for dtype in dict.fromkeys([precision_of(model.built.module), torch.float64]):
            own = replace(model, dtype=dtype).fresh(with_gradients=True)
            for graph in _trial_graphs(samples):
                with suppress(ModelFailed):
                    return _with_own_module(model, own, graph)
    return model


# The candidates.


def _candidates(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Iterator[Model]:
    """Each way to feed and call the model that is worth a trial, the likeliest first. None has a module yet."""
    has_x = tensors_of(Samples.of(inputs, graphs).own_graphs(1)[0]).has_x
    refusal, some_way_exists = None, False
    for x_width in [0] if has_x else [0, 1]:
        try:
            for candidate in _ways_to_call(replace(inputs, x_width=x_width), graphs, purpose):
                some_way_exists = True
                yield candidate
        except ModelFailed as error:
            refusal = error
    if refusal and not some_way_exists:
        raise refusal


def _ways_to_call(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Iterator[Model]:
    spec = inputs.spec
    # The typical number of nodes only scales what weights multiply next, so one module serves graphs of all sizes.
    shape = replace(inner_shape(spec, inputs.features.shape(purpose.output_width)), nodes=1.0)
    nothing = nn.Identity()
    model = Model(inputs, DENSE, shape, BuiltModule(nothing, ""), nothing, purpose.dtype, purpose.device)
    if spec.code is None:
        yield replace(model, built=build(spec, shape))
        return

    sample = _sample_graph(model, graphs)
    attributes = attributes_by_name(sample)
    shape = replace(shape, x=_channels(attributes, "x") or 1, edge_labels=_channels(attributes, "edge_attr"))
    if inputs.template and is_typed(sample):
        inputs = replace(inputs, spec=(spec := with_metadata(spec, sample.metadata())))
    built = build(spec, shape)
    require_none_named(inputs, built.module, graphs)
    if inputs.template is None and takes_typed_graphs(built.module) and not spec.call:
        raise InputError(asks_for_typed_graphs(spec.label))
    if inputs.template:
        for by_target in (False, True):
            for call in _calls(inputs, built.module, sample):
                yield replace(
                    model, inputs=replace(inputs, sort_by_target=by_target), call=call, shape=shape, built=built
                )
        return
    if built.is_factory and inputs.source is FeatureSource.OWN_TENSORS and not spec.says_which_features:
        inputs.require_choice_of_features(graphs)
        yield from _ways_to_call(replace(inputs, source=FeatureSource.LABELS), graphs, purpose)
        return
    for variant in _input_formats(inputs, built, shape.ape, purpose.is_about_links):
        if LINKS not in parameters_of(built.module)[0] or variant.has_links:
            for call in _calls(variant, built.module, sample):
                yield replace(model, inputs=variant, call=call, shape=shape, built=built)


def _input_formats(
    inputs: InputFormat, built: BuiltModule, ape_width: int, is_about_links: bool | None
) -> list[InputFormat]:
    """The likeliest format, and then that format with one choice changed."""
    makes_x = inputs.source is FeatureSource.LABELS or inputs.x_width > 0
    widths = [inputs.x_width]
    if makes_x and not built.takes_input_width:
        copied = ape_width if inputs.encoding_in_x else 0
        stated = [width - copied for width in stated_widths(built.module) if width > copied]
        widths = [*stated[:_WIDTHS_TRIED], *widths]
    required, optional = parameters_of(built.module)
    has_links = is_about_links or LINKS in required or (is_about_links is None and LINKS in optional)
    has_room_in_x = makes_x or built.takes_input_width or inputs.spec.eigenvectors is not None
    likeliest = replace(
        inputs, x_width=widths[0], has_links=has_links, encoding_in_x=inputs.encoding_in_x and has_room_in_x
    )
    other_widths = [replace(likeliest, x_width=width) for width in widths[1:]]
    return [
        likeliest,
        *other_widths,
        replace(likeliest, sort_by_target=True),
        replace(likeliest, has_links=not has_links),
    ]


def _calls(inputs: InputFormat, module: nn.Module, sample: TorchGraph) -> list[Call]:
    spec = inputs.spec
    if spec.pre_transform and getattr(module, "batch_format", None) == "dense":
        raise InputError(
            f"{spec.label} asks for dense batches, and {option('pre_transform')} makes PyTorch Geometric's"
        )
    prefers_geometric = inputs.source is not FeatureSource.LABELS or spec.pre_transform is not None
    attributes = {*attributes_by_name(sample), *([LINKS] if inputs.has_links else [])}
    try:
        if is_typed(sample) and not spec.call:
            return list(typed_calls(module, geometric_batch([sample], {})))
        return list(likely_calls(module, spec.call, attributes, prefers_geometric))
    except ModelFailed as error:
        raise CannotRun(f"{spec.label} cannot be called: {error}; {_ways_out()}") from None


def _sample_graph(model: Model, graphs: Sequence[Graph]) -> TorchGraph:
    """What the model will get. A pre-transform shows its own on a small graph, if it runs on one."""
    samples = Samples.of(model.inputs, graphs)
    if model.inputs.source is not FeatureSource.OWN_TENSORS or model.spec.pre_transform:
        for probe in samples.probes[1:2]:
            with suppress(ModelFailed):
                return _torch_graph(model, probe)
    return _torch_graph(model, samples.own_graphs(1)[0])


def _torch_graph(model: Model, graph: Graph) -> TorchGraph:
    (tensors,) = model.inputs.for_floats([graph])
    with model.precision():
        return model.torch_graph(tensors)


def _channels(attributes: dict[str, Any], name: str) -> int:
    """The width of an attribute, or 0. If the types differ in it, -1, which asks PyTorch Geometric for a lazy layer."""
    widths = {x.shape[-1] if x.ndim > 1 else 1 for key, x in attributes.items() if plain_name(key) == name}
    return -1 if len(widths) > 1 else max(widths, default=0)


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
    returned: dict[Tensors, dict[str, Tensor]] = {}
    failure: ModelFailed | None = None
    used = unused = None
    for graph in graphs:
        # A module may keep what it computed for one graph, so each graph gets one that has not run.
        unused = unused or candidate.fresh()
        try:
            arguments = unused.arguments_for([graph])
            with counter:
                returned[graph] = returned_tensors(unused.result(arguments))
            used, unused = unused, None
        except ModelFailed as error:
            failure = failure or error
        if len(returned) == _TRIAL_GRAPHS:
            break
    if used is None or (failure and len({graph.n for graph in returned}) < sizes_needed):
        raise failure or ModelFailed("there is no graph to try it on")
    largest = max(returned, key=lambda graph: graph.n)
    for graph in with_other_counts(largest) if isinstance(largest, TypedTensors) else ():
        with suppress(ModelFailed):
            fresh = candidate.fresh()
            returned[graph] = returned_tensors(fresh.result(fresh.arguments_for([graph])))

    is_lazy = any(map(nn.parameter.is_lazy, (*candidate.built.module.parameters(), *candidate.built.module.buffers())))
    model = replace(candidate, lazy_state=used.module.state_dict() if is_lazy else None).fresh()
    tensors = tensors_by_name(model.module)
    start = {name: tensors[name].detach().clone() for name in weight_names(candidate.built.module) if name in tensors}
    outputs, unread = _outputs(model, returned)
    return replace(model, outputs=outputs, unread_outputs=unread, weights=Weights(start))


def _outputs(model: Model, returned: dict[Tensors, dict[str, Tensor]]) -> tuple[tuple[Output, ...], tuple[str, ...]]:
    """The outputs that can be read, and the names of the rest, given what the model returns on each graph alone."""
    graphs, results = list(returned), list(returned.values())
    names = [name for name in results[0] if all(name in result for result in results)]
    shapes = {name: [tuple(result[name].shape) for result in results] for name in names}
    typed_graphs = [graph for graph in graphs if isinstance(graph, TypedTensors)]
    node_types = types_of_rows(shapes, typed_graphs) if typed_graphs else {}
    # The rows of a type that these graphs lack are empty here, but not on other graphs.
    names = [name for name in names if node_types.get(name) or any(map(math.prod, shapes[name]))]
    keeps_arcs = model.spec.pre_transform is None
    with_values = [name for name in names if holds_values(name, results[0][name])]
    if not with_values:
        raise ModelFailed(f"{model.label} returned no tensor of floats")
    if typed_graphs:
        first, *further = (typed_output(name, shapes[name], node_types[name]) for name in with_values)
    else:
        first, *further = (output_with_shapes(name, shapes[name], graphs, keeps_arcs) for name in with_values)
    if first is None:
        which = f"the shapes {shapes[with_values[0]]}"
        raise _UnreadableOutput(f"{model.label} returned {which}, which is no row for each graph, node or link")
    readable = [output for output in further if output and output.row_kind is not RowKind.OTHER]
    outputs = (first, *readable)
    if readable and any(output.row_kind is RowKind.GRAPH for output in outputs):
        with_rows = _with_row_for_each_graph(model, outputs, graphs, results[0])
        # One number for a whole batch is a loss. But a model that takes no batch may begin with its energy.
        first_is_loss = "loss" in first.name or any(output.row_kind is RowKind.GRAPH for output in with_rows)
        outputs = tuple(with_rows if with_rows and first_is_loss else dict.fromkeys([first, *with_rows]))
    ever_returned = dict.fromkeys(name for result in results for name, tensor in result.items() if tensor.numel())
    return outputs, tuple(name for name in ever_returned if name not in [output.name for output in outputs])


def _with_row_for_each_graph(
    model: Model, outputs: Sequence[Output], graphs: Sequence[Tensors], alone: dict[str, Tensor]
) -> list[Output]:
    """Less the outputs that have one shape whatever the batch, as a loss does. With no batch, less the scalars."""
    batch = [*graphs, graphs[0]]
    try:
        fresh = model.fresh()
        together = returned_tensors(fresh.result(fresh.arguments_for(batch)))
        grows = {name for name, x in together.items() if x.shape[:1] == (len(batch),) and name in alone}
        grows = {name for name in grows if together[name].numel() == len(batch) * alone[name].numel()}
    except ModelFailed:
        grows = {name for name, tensor in alone.items() if tensor.ndim}
    return [output for output in outputs if output.row_kind is not RowKind.GRAPH or output.name in grows]


def _explained(steps: int, error: Exception, model: Model, graph: Graph) -> Exception:
    if model.spec.code is None or isinstance(error, TooLarge):
        return error
    if isinstance(error.__cause__, ImportError):  # No other input would help.
        return CannotRun(str(error), math.inf)
    if model.inputs.template and "edge_label" in str(error):
        return InputError(NO_LINKS)
    if not model.inputs.template and any(map(takes_typed_graphs, model.built.module.modules())):
        return CannotRun(f"{asks_for_typed_graphs(model.label)}; on a plain graph, {error}", steps)
    withheld = withheld_names(model.inputs, [graph])
    if missed := [name for name in withheld if f"'{name}'" in str(error)]:
        return withheld_refusal(model.label, missed)
    passed = describe_tensors(attributes_by_name(_torch_graph(model, graph)))
    passed += f", with {', '.join(sorted(withheld))} withheld" if withheld else ""
    way_out = _ways_out()
    if model.device == "cpu" and "cuda" in str(error).lower():
        way_out = "lgpe runs it on the processor, so hide the GPU from its code with CUDA_VISIBLE_DEVICES=''"
    return CannotRun(f"{error}. It is {model.built.description}, and the graph had {passed}; {way_out}", steps)


def _ways_out() -> str:
    like, model_arg, call = map(option, ("like", "model_arg", "call"))
    return f"{like} gives it other features, {model_arg} other sizes, and {call} another call"


# What else is to be known of a model that runs.


def _trial_graphs(samples: Samples) -> Iterator[Tensors]:
    yield from samples.inputs.for_floats(samples.probes[:_TRIAL_GRAPHS])
    yield from samples.inputs.for_floats(samples.own_graphs(1))


def _require_roles(model: Model, samples: Samples) -> None:
    """An index with a row for each arc may number nodes or arcs, and only the user knows which."""
    if not model.spec.roles and model.inputs.source is not FeatureSource.OWN_TENSORS:
        return
    tensors = tensors_of(samples.own_graphs(1)[0])
    present = dict.fromkeys([*tensors.attributes, *_added_by_pre_transform(model, samples)])
    if unknown := sorted(model.spec.roles.keys() - {*present, *map(plain_name, present)}):
        raise InputError(f"{option('roles')} names {unknown[0]}, and the graphs have {', '.join(present)}")
    for name in tensors.with_role(Role.NODE_INDEX).keys() & tensors.arcs.keys() - model.spec.roles.keys():
        if _reads(model, samples, name):
            choices = " or ".join(option(roles={name: role.value}) for role in (Role.ARC_INDEX, Role.NODE_INDEX))
            raise InputError(f"{name} has a row for each arc, and may number arcs or nodes; pass {choices}")


def _reads(model: Model, samples: Samples, name: str) -> bool:
    """Whether the model fails, or gives other outputs, without this attribute of the nodes or arcs."""

    def outputs_on(graph: Tensors) -> bytes:
        """With the first weights and with random ones, since a gate may begin at 0."""
        fresh = model.fresh()
        outputs: list[np.ndarray] = []
        for perturbation in (AS_BUILT, PERTURBATIONS[0]):
            fresh.perturb_weights(perturbation)
            outputs += fresh.floats([graph])[0]
        return b"".join(rows.tobytes() for rows in outputs)

    for graph in _trial_graphs(samples):
        nodes, arcs = ({key: x for key, x in columns.items() if key != name} for columns in (graph.nodes, graph.arcs))
        try:
            before = outputs_on(graph)
        except InputError:
            continue
        try:
            return outputs_on(replace(graph, nodes=nodes, arcs=arcs)) != before
        except InputError:
            return True
    return True


def _added_by_pre_transform(model: Model, samples: Samples) -> list[str]:
    """The names of the attributes that it adds to a graph."""
    for graph in _trial_graphs(samples) if model.spec.pre_transform and not model.inputs.template else ():
        with suppress(ModelFailed), model.precision():
            given = as_torch_graph(graph, model.dtype)
            return sorted(name for name in model.torch_graph(graph).keys() if name not in given)  # noqa: SIM118
    return []


def _keeping_eigenvectors(model: Model, graphs: Sequence[Graph]) -> Model:
    """So that the solver in a pre-transform makes its choices only once for each graph."""
    with fixed_seeds():
        added = _added_by_pre_transform(model, Samples.of(model.inputs, graphs))
    names = tuple(name for name in added if role_of(name, False, model.spec.roles) is Role.EIGENVECTORS)
    return replace(model, inputs=replace(model.inputs, solved_by_pre_transform=names))


def _with_own_module(model: Model, own: Model, graph: Tensors) -> Model:
    """`own` is the model in its own precision, with gradients. Two of its calls show what else they have in common."""
    first, second = (own.output_tensors(own.result(own.arguments_for([graph]))) for _ in range(2))
    zero_rows, loose = zero_padding_rows(own.module, second), loose_tensor_paths(own.module, first, second)
    weights = replace(model.weights, zero_rows=zero_rows, loose=loose)
    for parameter in own.module.parameters():
        parameter.requires_grad = False
    built = replace(model.built, module=own.module)
    if own.dtype != precision_of(model.built.module):
        built = replace(built, description=f"{built.description} in float64, since it fails as it is built")
    return replace(model, built=built, own_dtype=own.dtype, weights=weights)
