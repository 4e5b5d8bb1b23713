"""The ways to feed and call a model that are worth a trial.

Rules give the likeliest way. Where the manual leaves a choice to a trial, each other choice is tried by itself.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import plain_name
from lgpe_cli.models.batch import ModelFailed, TorchGraph, attributes_by_name, is_typed
from lgpe_cli.models.building import BuiltModule, build, inner_shape, stated_widths, with_metadata
from lgpe_cli.models.calls import DENSE, Call, likely_calls, parameters_of
from lgpe_cli.models.inputs import LINKS, FeatureSource, InputFormat, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import RowKind
from lgpe_cli.models.reading import require_none_named
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.typed import asks_for_typed_graphs, takes_typed_graphs, typed_calls
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

OUTPUT_WIDTH = 16
"""As in training on pairs."""

_WIDTHS_TRIED = 3


@dataclass(frozen=True)
class Purpose:
    """What the question asks of the model."""

    output_width: int = OUTPUT_WIDTH
    level: RowKind | None = RowKind.GRAPH
    """What is to be told apart. With None, as for a check, the model gets links if `forward` has a name for them."""
    dtype: torch.dtype = torch.float64
    device: str = "cpu"


class CannotRun(ModelFailed):
    """No way to call the model works. The text is about the way that got furthest."""

    def __init__(self, message: str, steps: float = -1) -> None:
        super().__init__(message)
        self.steps = steps
        """How many of PyTorch's functions that way got through."""


def candidates(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Iterator[Model]:
    """The likeliest first. None has a module that runs yet. Graphs without `x` are also tried with a constant one."""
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


def ways_out() -> str:
    """The end of a message about a model that cannot be called."""
    like, model_arg, call = map(option, ("like", "model_arg", "call"))
    return f"{like} gives it other features, {model_arg} other sizes, and {call} another call"


def as_the_model_gets_it(model: Model, graph: Graph) -> TorchGraph:
    (tensors,) = model.inputs.for_floats([graph])
    with model.precision():
        return model.torch_graph(tensors)


def _ways_to_call(inputs: InputFormat, graphs: Sequence[Graph], purpose: Purpose) -> Iterator[Model]:
    # The typical number of nodes only scales what weights multiply next, so one module serves graphs of all sizes.
    shape = replace(inner_shape(inputs.spec, inputs.features.shape(purpose.output_width)), nodes=1.0)
    nothing = nn.Identity()
    model = Model(inputs, DENSE, shape, BuiltModule(nothing, ""), nothing, purpose.dtype, purpose.device)
    if inputs.spec.code is None:
        yield replace(model, built=build(inputs.spec, shape))
        return

    sample = _sample_graph(model, graphs)
    attributes = attributes_by_name(sample)
    shape = replace(shape, x=_channels(attributes, "x") or 1, edge_labels=_channels(attributes, "edge_attr"))
    inputs = replace(inputs, spec=with_metadata(inputs.spec, sample))
    built = build(inputs.spec, shape)
    require_none_named(inputs, built.module, graphs)
    if built.is_factory and inputs.leaves_features_open:
        inputs.require_choice_of_features(graphs)
        yield from _ways_to_call(replace(inputs, source=FeatureSource.LABELS), graphs, purpose)
        return
    for variant in _input_formats(inputs, built, shape.ape, purpose.level):
        for call in _calls(variant, built.module, sample):
            yield replace(model, inputs=variant, call=call, shape=shape, built=built)


def _input_formats(inputs: InputFormat, built: BuiltModule, ape_width: int, level: RowKind | None) -> list[InputFormat]:
    """The likeliest format, and then that format with one choice changed."""
    if inputs.template:  # Typed graphs get no links and no encoding, and each type has a width of its own.
        return [inputs, replace(inputs, sort_by_target=True)]
    makes_x = inputs.source is FeatureSource.LABELS or inputs.x_width > 0
    widths = [inputs.x_width]
    if makes_x and not built.takes_input_width:
        copied = ape_width if inputs.encoding_in_x else 0
        stated = [width - copied for width in stated_widths(built.module) if width > copied]
        widths = [*stated[:_WIDTHS_TRIED], *widths]
    required, optional = parameters_of(built.module)
    has_links = level is RowKind.LINK or LINKS in required or (level is None and LINKS in optional)
    has_room_in_x = makes_x or built.takes_input_width or inputs.spec.eigenvectors is not None
    likeliest = replace(
        inputs, x_width=widths[0], has_links=has_links, encoding_in_x=inputs.encoding_in_x and has_room_in_x
    )
    return [
        likeliest,
        *(replace(likeliest, x_width=width) for width in widths[1:]),
        replace(likeliest, sort_by_target=True),
        *([] if LINKS in required else [replace(likeliest, has_links=not has_links)]),
    ]


def _calls(inputs: InputFormat, module: nn.Module, sample: TorchGraph) -> list[Call]:
    spec = inputs.spec
    if spec.pre_transform and getattr(module, "batch_format", None) == "dense":
        raise InputError(
            f"{spec.label} asks for dense batches, and {option('pre_transform')} makes PyTorch Geometric's"
        )
    if takes_typed_graphs(module) and not (inputs.template or spec.call):
        raise InputError(asks_for_typed_graphs(spec.label))
    prefers_geometric = inputs.source is not FeatureSource.LABELS or spec.pre_transform is not None
    attributes = {*attributes_by_name(sample), *([LINKS] if inputs.has_links else [])}
    try:
        if is_typed(sample) and not spec.call:
            return list(typed_calls(module, sample))
        return list(likely_calls(module, spec.call, attributes, prefers_geometric))
    except ModelFailed as error:
        raise CannotRun(f"{spec.label} cannot be called: {error}; {ways_out()}") from None


def _sample_graph(model: Model, graphs: Sequence[Graph]) -> TorchGraph:
    """What the model will get. A pre-transform shows its own on a small graph, if it runs on one."""
    samples = Samples.of(model.inputs, graphs)
    if model.inputs.source is not FeatureSource.OWN_TENSORS or model.spec.pre_transform:
        for probe in samples.probes[1:2]:
            with suppress(ModelFailed):
                return as_the_model_gets_it(model, probe)
    return as_the_model_gets_it(model, samples.own_graphs(1)[0])


def _channels(attributes: dict[str, Any], name: str) -> int:
    """The width of an attribute, or 0. If the types differ in it, -1, which asks PyTorch Geometric for a lazy layer."""
    widths = {x.shape[-1] if x.ndim > 1 else 1 for key, x in attributes.items() if plain_name(key) == name}
    return -1 if len(widths) > 1 else max(widths, default=0)
