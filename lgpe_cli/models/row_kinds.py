"""What the rows of each tensor that a model returns stand for, as its shapes on graphs of several sizes show."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.graphs.tensors import Role, Tensors
from lgpe_cli.graphs.typed import StoreKey, TypedTensors
from lgpe_cli.models.batch import ModelFailed, geometric_batch
from lgpe_cli.models.inputs import LINKS
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import Output, RowKind, TensorShape, entries_of_list, holds_values, returned_tensors
from lgpe_cli.models.typed import stores_of_rows, with_other_counts
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, WeightPerturbation

_ROUNDING = 1e-5

Returned = Mapping[str, Tensor]
"""The tensors that one call returned, by name."""


class UnreadableOutput(ModelFailed):
    """The model runs, and its output has no rows that we know. On graphs of one size it would seem to have some."""


def with_outputs(model: Model, results: Mapping[Tensors, Any]) -> Model:
    """The model with its `outputs` and `unread_outputs`, given its result on each of some graphs, alone."""
    returned: dict[Tensors, Returned] = {graph: returned_tensors(result) for graph, result in results.items()}
    largest = max(returned, key=lambda graph: graph.n)
    if isinstance(largest, TypedTensors):
        # Relations take a run each to tell apart, which only a tensor that is as long as one of them is worth.
        arc_counts = {(len(largest.members(relation)),) for relation in largest.relations}
        may_be_for_arcs = any(tensor.shape[:1] in arc_counts for tensor in returned[largest].values())
        for graph in with_other_counts(largest, for_each_relation=may_be_for_arcs):
            with suppress(ModelFailed):
                returned[graph] = _returned_on(model, [graph])
    if inputs := _inputs_in_a_returned_data(model, largest, results[largest]):
        returned = {
            graph: {name: x for name, x in own.items() if name not in inputs} for graph, own in returned.items()
        }
    outputs = [_as_padded_rows(model, output, returned) or output for output in _readable_outputs(model, returned)]
    if len(outputs) > 1 and any(output.row_kind is RowKind.GRAPH for output in outputs):
        outputs = _without_losses(model, outputs, returned)
    outputs = [_with_layout_in_a_batch(model, output, returned) for output in outputs]
    outputs = [replace(output, is_listed=_is_listed(model, output, returned)) for output in outputs]
    ever_returned = dict.fromkeys(name for result in returned.values() for name, x in result.items() if x.numel())
    unread = tuple(name for name in ever_returned if name not in [output.name for output in outputs])
    return replace(model, outputs=tuple(outputs), unread_outputs=unread)


def _returned_on(model: Model, batch: Sequence[Tensors], weights: WeightPerturbation = AS_BUILT) -> Returned:
    fresh = model.fresh()
    fresh.perturb_weights(weights)
    return returned_tensors(fresh.result(fresh.arguments_for(batch)))


def _inputs_in_a_returned_data(model: Model, graph: Tensors, result: Any) -> set[str]:
    """A model that returns a `Data` hands back its inputs too. Random weights show which they are."""
    in_data = returned_tensors(result).keys() - returned_tensors(result, opens_data=False).keys()
    if not in_data:
        return set()
    fresh = model.fresh()
    fresh.perturb_weights(PERTURBATIONS[0])
    given = returned_tensors(geometric_batch([fresh.torch_graph(graph)], model.spec.roles)).values()
    returned: Returned = {}
    with suppress(ModelFailed):
        returned = returned_tensors(fresh.result(fresh.arguments_for([graph])))
    inputs = {name for name in in_data & returned.keys() if any(_is_same(returned[name], x) for x in given)}
    with_values = [name for name, x in returned.items() if holds_values(name, x)]
    return inputs - set(with_values[:1]) if inputs.issuperset(with_values) else inputs


def _is_same(first: Tensor, second: Tensor) -> bool:
    return first.dtype == second.dtype and first.equal(second)


def _readable_outputs(model: Model, returned: Mapping[Tensors, Returned]) -> list[Output]:
    """The first tensor of values, and each further one that has a row for each graph, node, arc or link."""
    graphs, results = list(returned), list(returned.values())
    names = [name for name in results[0] if all(name in result for result in results)]
    shapes = {name: [tuple(result[name].shape) for result in results] for name in names}
    typed_graphs = [graph for graph in graphs if isinstance(graph, TypedTensors)]
    stores = stores_of_rows(shapes, typed_graphs) if typed_graphs else {}
    # The rows of a type that these graphs lack are empty here, but not on other graphs.
    names = [name for name in names if stores.get(name) or any(map(math.prod, shapes[name]))]
    names = [name for name in names if holds_values(name, results[0][name])]
    if not names:
        raise ModelFailed(f"{model.label} returned no tensor of floats")
    if typed_graphs:
        first, *further = (_typed_output(name, shapes[name], stores[name]) for name in names)
    else:
        keeps_arcs = model.spec.pre_transform is None
        first, *further = (_output_with_shapes(name, shapes[name], graphs, keeps_arcs) for name in names)
    if first is None:
        which = f"the shapes {shapes[names[0]]}"
        raise UnreadableOutput(
            f"{model.label} returned {which}, which is no row of one width for each graph, node or link"
        )
    return [first, *(output for output in further if output and output.row_kind is not RowKind.OTHER)]


def _as_padded_rows(model: Model, output: Output, returned: Mapping[Tensors, Returned]) -> Output | None:
    """Rows for nodes that are padded to a fixed size have one shape on all graphs, as a graph's own row has.

    So have sorted rows, but those stay when the nodes are renumbered.
    """
    if output.row_kind is not RowKind.GRAPH or not output.row_shape:
        return None
    for graph, result in returned.items():
        tensor = result[output.name]
        if isinstance(graph, TypedTensors) or tensor.ndim < 2 or len(tensor) > 1 or tensor.shape[1] < graph.n:
            return None
        padding = tensor[0, graph.n :]
        if not torch.allclose(padding, padding[:1].expand_as(padding), atol=_ROUNDING, equal_nan=True):
            return None
    with suppress(ModelFailed, KeyError):
        if any(_first_rows_move_along(model, output, graph) for graph in returned):
            return Output(output.name, RowKind.NODE, output.row_shape[1:], is_padded=True)
    return None


def _first_rows_move_along(model: Model, output: Output, graph: Tensors) -> bool:
    """Whether they differ, and follow the nodes to new numbers."""
    new_numbers = np.roll(np.arange(graph.n), 1)
    renumbered = graph.relabelled(new_numbers).with_sorted_arcs(model.inputs.sort_by_target)
    before, after = (
        _returned_on(model, [one], PERTURBATIONS[0])[output.name][0, : graph.n] for one in (graph, renumbered)
    )
    largest = max(before[before.isfinite()].abs().tolist(), default=0)
    are_close = partial(torch.allclose, rtol=_ROUNDING, atol=_ROUNDING * largest)
    return before.shape == after.shape and are_close(before, after[new_numbers]) and not are_close(before, after)


def _without_losses(model: Model, outputs: list[Output], returned: Mapping[Tensors, Returned]) -> list[Output]:
    """A loss has one shape whatever the batch. But so has the prediction of a model that takes one graph at a time.

    So a first tensor of that kind is kept, unless it is called a loss or another has a row for each graph.
    """
    graphs = list(returned)
    axes = _axes_of_the_graphs(model, graphs, returned[graphs[0]])
    outputs = [_stacked(output) if axes.get(output.name) == 1 else output for output in outputs]
    first = outputs[0]
    kept = [output for output in outputs if output.row_kind is not RowKind.GRAPH or output.name in axes]
    is_plainly_loss = "loss" in first.name or any(output.row_kind is RowKind.GRAPH for output in kept)
    if first in kept or (kept and is_plainly_loss):
        return kept
    # With positions it is an energy, before its forces. Otherwise it may yet be a loss, and the others lead.
    return [first, *kept] if graphs[0].with_role(Role.POSITION) else [*kept, first]


def _axes_of_the_graphs(model: Model, graphs: Sequence[Tensors], alone: Returned) -> dict[str, int]:
    """For each tensor that grows with the batch, the axis along which. If it takes no batch, all but scalars count."""
    batch = [*graphs, graphs[0]]
    try:
        together = _returned_on(model, batch)
    except ModelFailed:
        return {name: 0 for name, tensor in alone.items() if tensor.ndim}
    # A model that is not told where a graph ends can only pool over all that it gets.
    pooled = [name for name, tensor in alone.items() if tensor.ndim and "loss" not in name]
    axes = dict.fromkeys(() if model.call.shows_graphs else pooled, 0)
    for name in together.keys() & alone.keys():
        shape, shape_alone = together[name].shape, alone[name].shape
        if shape.numel() == len(batch) * shape_alone.numel() and len(batch) in shape[:2]:
            axes[name] = int(shape[1:2] == (len(batch),) and shape_alone[1:2] == (1,))
    return axes


def _with_layout_in_a_batch(model: Model, output: Output, returned: Mapping[Tensors, Returned]) -> Output:
    """Several rows for one graph may be stacked, or followed by those of the next. No other order can be shared out."""
    batch = [*returned, next(iter(returned))]
    alone = [returned[graph][output.name].detach() for graph in batch]
    if output.row_kind is not RowKind.GRAPH or output.is_stacked or alone[0].shape[:1] in ((), (1,)):
        return output
    try:
        together, one_after_another = _returned_on(model, batch)[output.name].detach(), torch.cat(alone)
    except (ModelFailed, KeyError):
        return output
    if together.shape != one_after_another.shape:
        return _stacked(output) if together.shape[:2] == (len(alone[0]), len(batch)) else output
    found, expected = (tensor.flatten().abs().double() for tensor in (together, one_after_another))
    has_same_values = torch.allclose(found.sort().values, expected.sort().values, atol=_ROUNDING)
    return replace(output, is_flattened=torch.allclose(found, expected, atol=_ROUNDING) or not has_same_values)


def _is_listed(model: Model, output: Output, returned: Mapping[Tensors, Returned]) -> bool:
    """Whether the output is a list with an entry for each graph of the batch."""
    graph, alone = next(iter(returned.items()))
    if len(entries_of_list(output.name, alone)) != 1:
        return False
    try:
        return len(entries_of_list(output.name, _returned_on(model, [graph, graph]))) == 2
    except ModelFailed:
        return False


def _stacked(output: Output) -> Output:
    """For rows of graphs that lie along the second axis, as when those of several heads are stacked."""
    if output.row_kind is not RowKind.GRAPH or output.row_shape[1:2] != (1,):
        return output
    return replace(output, row_shape=output.row_shape[:1] + output.row_shape[2:], is_stacked=True)


def _output_with_shapes(
    name: str, shapes: Sequence[TensorShape], graphs: Sequence[Tensors], keeps_arcs: bool
) -> Output | None:
    """What the rows of a tensor stand for, given its shape on each of some graphs, alone.

    `keeps_arcs` says that the model gets the arcs of these graphs, with no pre-transform in between.
    """
    row_kinds = [RowKind.NODE]
    if LINKS in graphs[0].graph_attributes:
        row_kinds.append(RowKind.LINK)
    if keeps_arcs and len({graph.arc_count for graph in graphs}) > 1:
        row_kinds.append(RowKind.ARC)
    for row_kind in row_kinds:
        for graph_axis in ((), (1,)):
            leading_axes = [(*graph_axis, row_kind.count(graph)) for graph in graphs]
            row_shapes = {shape[len(graph_axis) + 1 :] for shape in shapes}
            if len(row_shapes) == 1 and [shape[: len(graph_axis) + 1] for shape in shapes] == leading_axes:
                return Output(name, row_kind, row_shapes.pop(), is_padded=bool(graph_axis))
        stacked_shapes = {shape[:1] + shape[2:] for shape in shapes}
        counts = [(row_kind.count(graph),) for graph in graphs]
        if len(stacked_shapes) == 1 and len(set(counts)) > 1 and [shape[1:2] for shape in shapes] == counts:
            return Output(name, row_kind, stacked_shapes.pop(), is_stacked=True)
    return _output_of_other_rows(name, shapes)


def _typed_output(name: str, shapes: Sequence[TensorShape], stores: Sequence[StoreKey]) -> Output | None:
    """The same on typed graphs, given the types and relations for whose members the tensor may have a row each."""
    if not stores:
        return _output_of_other_rows(name, shapes)
    if len(stores) > 1 or len({shape[1:] for shape in shapes}) > 1:
        return None
    return Output(name, RowKind.NODE if isinstance(stores[0], str) else RowKind.ARC, shapes[0][1:], store=stores[0])


def _output_of_other_rows(name: str, shapes: Sequence[TensorShape]) -> Output | None:
    first = shapes[0]
    if len(set(shapes)) == 1:
        return Output(name, RowKind.GRAPH, first[1:] if first[:1] == (1,) else first)
    return Output(name, RowKind.OTHER, first[1:]) if len({shape[1:] for shape in shapes}) == 1 else None
