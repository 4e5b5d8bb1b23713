"""What floating point clearly separates.

The untouched module runs first, in its own precision. Each row of its output then stands for an interval, and two items
are apart if their intervals do not meet. The radius is a multiple of how far the row moves in a repeat that changes
every rounding: in float64, with the nodes renumbered, the weights nudged, and real inputs moved by their rounding.
Renumbering alone would not do: on a regular graph it makes no noise, while rounding can make a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.ceiling.items import Items, RowsByGraph, in_first_numbering, split_items, stacked
from lgpe_cli.ceiling.required_checks import CheckedModel
from lgpe_cli.checks.comparison import NUDGE
from lgpe_cli.graphs.collection import recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.real_tensors import moved_by_rounding
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import FOR_FLOATS, BatchLimit, ModelFailed, batches_within
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Failure, Model, run_each
from lgpe_cli.models.outputs import GraphOutputs, RowKind, side_by_side
from lgpe_cli.models.weights import calibrating, nudged
from lgpe_cli.wl.duplicates import first_alike

_ONE_DIGIT, _TWO_DIGITS = 10, 100
_LEAST_ROUNDING_UNITS = 8
"""In the model's own precision, no interval is narrower than so many rounding units of its row."""
_MOST_CHANNELS = 32
_FEW_GRAPHS = 64
_FACTORS_OF_OWN_WEIGHTS = (2**-8, 1)
_WIDEST_RANGE_OF_CHANNELS = 100
_WIDE_GAP = 100
"""A gap is wide if it stays when the narrowest intervals grow by this factor."""

Units = np.ndarray | int


@dataclass(frozen=True)
class _Repeat:
    model: Model
    salt: int
    direction: int = 1
    """With one salt, 1 and -1 move each real input to either side, across any threshold near it. 0 moves none."""


@dataclass(frozen=True)
class FloatClasses:
    clear: np.ndarray
    """The classes, split by the gaps that stay in the repeats."""
    by_wide_gaps: np.ndarray
    """The classes, split by the wide gaps of the first run, whether they stay or not."""
    failures: dict[int, Failure]
    """The graphs on which the model fails. Each of their items is set apart."""


def split_by_floats(
    checked: CheckedModel, items: Items, classes: np.ndarray, rng: np.random.Generator, as_given: bool = False
) -> FloatClasses:
    """Split the classes where the present weights separate items.

    With `as_given`, the repeats keep the model's own precision, and the inputs as they are.
    """
    own = checked.model.in_own_precision()
    outputs, failures = outputs_and_failures(checked, items, items.still_together(classes))
    classes = items.set_apart(classes, list(failures))
    if not outputs:
        return FloatClasses(classes, classes, failures)
    units = _units_of_channels(outputs) if checked.model.spec.trained else 1
    outputs = {graph: rows / units for graph, rows in outputs.items()}
    rows = stacked(list(outputs.values()))
    ptr = np.cumsum([0, *map(len, outputs.values())])
    radii = _least_radii(checked, rows, ptr)
    rows = np.nan_to_num(rows, posinf=0, neginf=0)

    def split_with(radii: np.ndarray) -> np.ndarray:
        return items.refined(classes, outputs, apart(rows, radii, items.classes_of_rows(classes, outputs)))

    finer = split_with(radii)
    by_wide_gaps = split_with(_WIDE_GAP * radii) if len(split_items(classes, finer)) else classes
    first_row = dict(zip(outputs, ptr.tolist(), strict=False))
    salt, other_salt = rng.integers(2**63, size=2).tolist()
    # Rounding errors take few values, and so can recur by chance. A few graphs can afford more repeats than one.
    repeats = [_Repeat(checked.model, salt), _Repeat(own, salt, direction=-1), _Repeat(own, other_salt)]
    if as_given:
        repeats = [_Repeat(own, salt, direction=0) for _ in repeats]
    for repeat in repeats:
        promising = items.graphs_of(split_items(classes, finer))
        if not promising or (repeat is not repeats[0] and len(promising) > _FEW_GRAPHS):
            break
        compared = {graph: outputs[graph] for graph in promising}
        for graph, measured in _measured_radii(checked, repeat, items, compared, units, rng).items():
            part = slice(first_row[graph], first_row[graph] + len(outputs[graph]))
            radii[part] = np.maximum(radii[part], measured)
        finer = split_with(radii)
    return FloatClasses(finer, by_wide_gaps, failures)


def outputs_and_failures(
    checked: CheckedModel, items: Items, chosen: Sequence[int]
) -> tuple[dict[int, np.ndarray], dict[int, Failure]]:
    """The rows that the untouched module gives these graphs with the present weights, and why it fails on the rest.

    Random weights may leave a function's domain, and any may overflow. So NaN or ∞ is a failure only if the model's own
    weights give it too, and for a ceiling also if they are scaled down.
    """
    own = checked.model.in_own_precision()
    tensors = dict(zip(chosen, own.inputs.for_floats([items.graphs[i] for i in chosen]), strict=True))
    results = dict(zip(chosen, _rows(own, list(tensors.values()), checked.tester.limit(FOR_FLOATS)), strict=True))
    suspects = [i for i, rows in results.items() if isinstance(rows, np.ndarray) and not np.isfinite(rows).all()]
    for factor in (1,) if own.spec.trained else _FACTORS_OF_OWN_WEIGHTS:
        if suspects:
            with own.using_weights(own.weights.scaled(factor)):
                again = _rows(own, [tensors[i] for i in suspects], checked.tester.limit(FOR_FLOATS))
            suspects = [i for i, rows in zip(suspects, again, strict=True) if not _is_finite(rows)]
    results |= {i: ModelFailed(f"{own.label} returns NaN or ∞") for i in suspects}
    outputs = {i: rows for i, rows in results.items() if isinstance(rows, np.ndarray)}
    return outputs, {i: failure for i, failure in results.items() if not isinstance(failure, np.ndarray)}


def calibrate(checked: CheckedModel, graphs: Sequence[Graph], rng: np.random.Generator) -> None:
    """Fit the present weights to one batch of these graphs, which are of about one size."""
    model, limit = checked.model, checked.tester.limit(FOR_FLOATS)
    one = rng.integers(len(graphs))
    batch = next(batch for batch in batches_within(limit, list(map(tensors_of, graphs))) if one in batch)
    with calibrating(model.module, model.weights, rng):
        _rows(model, model.inputs.for_floats([graphs[i] for i in batch]), limit)


def apart(rows: np.ndarray, radii: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The classes, split wherever in some channel no interval spans the gap.

    >>> apart(np.array([[0.0], [1.0], [1.1], [5.0]]), np.full(4, 0.1), np.zeros(4, int)).tolist()
    [0, 1, 1, 2]
    """
    untried = np.ones(rows.shape[1], bool)
    for _ in range(_MOST_CHANNELS):
        shared = recurring(classes)
        first = shared[first_alike(classes[shared])]
        far_from_first = np.abs(rows[shared] - rows[first]) > (radii[shared] + radii[first])[:, None]
        promise = far_from_first.sum(0) * untried
        if not promise.any():
            break
        channel = promise.argmax()
        untried[channel] = False
        within = np.zeros(len(classes), np.int64)
        within[shared] = _overlapping(rows[shared, channel], radii[shared], classes[shared])
        classes = number(classes, within)[0]
    return classes


def _overlapping(values: np.ndarray, radii: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Number the runs of overlapping intervals within each class."""
    ends = np.concatenate([values - radii, values + radii])
    steps = np.repeat([1, -1], len(values))
    order = np.lexsort((-steps, ends, np.tile(classes, 2)))
    runs = np.empty(len(ends), np.int64)
    runs[order] = np.cumsum(np.cumsum(steps[order]) == 0)
    return runs[: len(values)]


def _rows(model: Model, graphs: Sequence[Tensors], limit: BatchLimit) -> list[np.ndarray | Failure]:
    def in_units(outputs: GraphOutputs) -> np.ndarray:
        return side_by_side(tuple(rows / output.unit for output, rows in zip(model.outputs, outputs, strict=True)))

    return run_each(graphs, lambda batch: list(map(in_units, model.floats(batch))), limit)


def _is_finite(rows: np.ndarray | Failure) -> bool:
    return isinstance(rows, np.ndarray) and bool(np.isfinite(rows).all())


def _units_of_channels(outputs: RowsByGraph) -> Units:
    """What each channel is divided by. A trained model may give an energy of 10⁴ eV beside a gap of 3.

    All channels of a row share one radius, so the rounding of the one would otherwise hide a difference in the other.
    """
    if len({rows.shape[1] for rows in outputs.values()}) > 1:
        return 1
    sizes = np.abs(np.nan_to_num(np.concatenate(list(outputs.values())), posinf=0, neginf=0)).max(axis=0, initial=1)
    return np.maximum(1, sizes / (_WIDEST_RANGE_OF_CHANNELS * sizes.min(initial=np.inf)))


def _least_radii(checked: CheckedModel, rows: np.ndarray, ptr: np.ndarray) -> np.ndarray:
    """Some rounding survives every repeat. A graph's output that is not finite could be anything."""
    sizes = np.nan_to_num(np.abs(rows), nan=np.inf, posinf=np.inf).max(axis=1, initial=0)
    graph_of_row = np.repeat(np.arange(len(ptr) - 1), np.diff(ptr))
    largest = np.ones(len(ptr) - 1)
    np.maximum.at(largest, graph_of_row, sizes)
    own_unit = torch.finfo(checked.model.own_dtype).eps
    return np.maximum(checked.smallest_gap * largest[graph_of_row], _LEAST_ROUNDING_UNITS * own_unit * sizes)


def _measured_radii(
    checked: CheckedModel, repeat: _Repeat, items: Items, outputs: RowsByGraph, units: Units, rng: np.random.Generator
) -> dict[int, np.ndarray | float]:
    """From one repeat, a radius for each row of each of these graphs.

    A gap must stay to two digits as the inputs move by their rounding, and to one digit between the two precisions. So
    where there are two, the inputs move ten times as far.
    """
    digits = _TWO_DIGITS if checked.model.own_dtype == torch.float64 else _ONE_DIGIT
    model, steps = repeat.model, repeat.direction * _TWO_DIGITS / digits
    # In another order, graphs of one size also get other company in their batches.
    orders = {i: rng.permutation(items.graphs[i].n) for i in rng.permutation(list(outputs)).tolist()}
    copies = []
    for i, new in orders.items():
        graph = model.inputs.renumbered_for_run(items.graphs[i], new)
        if i in items.rounded:
            graph = replace(graph, tensors=moved_by_rounding(tensors_of(graph), steps, repeat.salt))
        copies.append(graph)
    # A quarter of a rounding unit changes how random weights round, and leaves given ones as they are.
    nudge = max(NUDGE, torch.finfo(model.dtype).eps / 4)
    with model.using_weights(nudged(checked.model.weight_values(), nudge, rng)):
        repeated = _rows(model, model.inputs.for_floats(copies), checked.tester.limit(FOR_FLOATS))
    repeated = [rows / units if isinstance(rows, np.ndarray) else rows for rows in repeated]
    return {
        i: digits * _distances(model.row_kind, outputs[i], again, new)
        for (i, new), again in zip(orders.items(), repeated, strict=True)
    }


def _distances(row_kind: RowKind, rows: np.ndarray, again: np.ndarray | Failure, new: np.ndarray) -> np.ndarray | float:
    """How far each row has moved. One that moved less than most rows of its graph has only been lucky."""
    if not isinstance(again, np.ndarray) or again.shape != rows.shape:
        return np.inf
    difference = np.abs(in_first_numbering(row_kind, rows) - in_first_numbering(row_kind, again, new))
    largest = float(difference.max(initial=0))
    if not largest < np.inf:
        return np.inf
    if len(rows) < 2 or row_kind in (RowKind.ARC, RowKind.OTHER):
        return largest
    by_row = difference.max(axis=1, initial=0)
    return np.maximum(by_row, np.median(by_row))
