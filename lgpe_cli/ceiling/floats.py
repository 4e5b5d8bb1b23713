"""What floating point clearly separates.

Each output stands for an interval. Its radius is a hundred times what the output moves when the graph is renumbered and
the weights are nudged, so a gap counts only if it comes out the same to two digits. Relabelling alone would not do: on
a regular graph it makes no noise, while rounding can make a gap.
"""

from collections.abc import Sequence

import numpy as np
import torch

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.ceiling.admission import Admitted
from lgpe_cli.ceiling.items import Items
from lgpe_cli.checks.bench import gap_between, in_first_numbering
from lgpe_cli.graphs.collection import recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batches import FOR_FLOATS, Failure, batches, run_each
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.runner import Runner
from lgpe_cli.models.weights import calibrating, current_values, nudged, set_values
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.duplicates import first_alike

_TWO_DIGITS = 100
_RADIUS_IN_FLOAT32 = 5e-5
"""The usual one, as a share of the output. It only says where a repeat in float32 is worth trying."""

_MOST_CHANNELS = 32
_FEW_GRAPHS = 64
_REPEATS_FOR_FEW = 3
"""Rounding errors take few values, and so can recur by chance. Many graphs can afford only one repeat."""


def split_by_floats(
    admitted: Admitted, items: Items, classes: np.ndarray, rng: np.random.Generator, first: Runner | None = None
) -> tuple[np.ndarray, dict[int, Failure]]:
    """The classes, split where the present weights clearly separate items; and the graphs on which the model fails.

    `first` is the model in another precision, if the question is about that. Each item of a failed graph is set apart.
    """
    chosen = items.still_together(classes)
    results = _outputs(admitted, first or admitted.runner, [items.graphs[i] for i in chosen])
    failures = {i: result for i, result in zip(chosen, results, strict=True) if not isinstance(result, np.ndarray)}
    outputs = {i: result for i, result in zip(chosen, results, strict=True) if isinstance(result, np.ndarray)}
    classes = items.set_apart(classes, list(failures))

    radii = {i: _least_radius(rows, admitted.smallest_gap) for i, rows in outputs.items()}
    hoped = _refined(items, classes, outputs, radii)
    promising = items.owners(items.split_between(classes, hoped))
    if not promising:
        return classes, failures
    repeats = _REPEATS_FOR_FEW if len(promising) <= _FEW_GRAPHS else 1

    def too_close(other_radii: dict[int, float]) -> set[int]:
        return set(items.owners(items.split_between(_refined(items, classes, outputs, radii | other_radii), hoped)))

    if first is None and len(promising) > _FEW_GRAPHS:
        close = too_close({i: _least_radius(outputs[i], _RADIUS_IN_FLOAT32) for i in promising})
        wide = _radii_in_float32(admitted, items, {i: outputs[i] for i in promising if i not in close}, rng)
        wide = {i: max(radii[i], radius) for i, radius in wide.items() if np.isfinite(radius)}
        settled = wide.keys() - too_close(wide)
        radii |= {i: wide[i] for i in settled}
        promising = [i for i in promising if i not in settled]
    for _ in range(repeats if promising else 0):
        with nudged(admitted.runner.module, rng):
            found = _radii(admitted, admitted.runner, items, {i: outputs[i] for i in promising}, rng)
        radii |= {i: max(radii[i], radius) for i, radius in found.items()}
    return _refined(items, classes, outputs, radii), failures


def calibrate(admitted: Admitted, graphs: Sequence[Graph], rng: np.random.Generator) -> None:
    """Fit the present weights to one batch of these graphs, which are of about one size."""
    tensors = [tensors_of(graph) for graph in graphs]
    one = rng.integers(len(graphs))
    batch = next(batch for batch in batches(tensors, admitted.room(FOR_FLOATS)) if one in batch)
    with calibrating(admitted.runner.module, rng):
        _outputs(admitted, admitted.runner, [graphs[i] for i in batch])


def _outputs(admitted: Admitted, runner: Runner, graphs: Sequence[Graph]) -> list[np.ndarray | Failure]:
    return run_each(runner.with_values(graphs), runner.floats, admitted.room(FOR_FLOATS))


def _least_radius(rows: np.ndarray, share: float) -> float:
    """Some rounding survives every repeat. An output that is not finite could be anything."""
    return share * float(np.abs(rows).max(initial=1)) if np.isfinite(rows).all() else np.inf


def _radii(
    admitted: Admitted, runner: Runner, items: Items, outputs: dict[int, np.ndarray], rng: np.random.Generator
) -> dict[int, float]:
    """By how far each output moves in a run of this model on another numbering."""
    level = runner.model.level
    orders = {i: rng.permutation(items.graphs[i].n) for i in outputs}
    copies = [runner.inputs.relabelled(items.graphs[i], new) for i, new in orders.items()]
    radii = dict.fromkeys(outputs, np.inf)
    for (i, new), again in zip(orders.items(), _outputs(admitted, runner, copies), strict=True):
        if isinstance(again, np.ndarray):
            move = gap_between(in_first_numbering(level, outputs[i], None), in_first_numbering(level, again, new))
            radii[i] = _TWO_DIGITS * move.size
    return radii


def _radii_in_float32(
    admitted: Admitted, items: Items, outputs: dict[int, np.ndarray], rng: np.random.Generator
) -> dict[int, float]:
    """That run changes every rounding too, and takes less than half as long. It can confirm only a wide gap."""
    if len(outputs) <= _FEW_GRAPHS:
        return {}
    try:
        narrow = admitted.runner.in_precision(torch.float32)
    except InputError:  # The model cannot be built so.
        return {}
    set_values(narrow.module, current_values(admitted.runner.module))
    return _radii(admitted, narrow, items, outputs, rng)


def _refined(items: Items, classes: np.ndarray, outputs: dict[int, np.ndarray], radii: dict[int, float]) -> np.ndarray:
    if not outputs:
        return classes
    graphs, counts = list(outputs), [len(rows) for rows in outputs.values()]
    rows = np.nan_to_num(stacked(list(outputs.values())), posinf=0, neginf=0)
    start = items.classes_of_rows(classes, graphs, counts)
    return items.refined(classes, graphs, counts, apart(rows, np.repeat([radii[i] for i in graphs], counts), start))


def stacked(outputs: Sequence[np.ndarray]) -> np.ndarray:
    """The rows of all outputs. If their widths differ, the narrower get zeros, and a last column tells the width."""
    widths = [rows.shape[1] for rows in outputs]
    if len(set(widths)) == 1:
        return np.concatenate(outputs)
    padded = np.concatenate([np.pad(rows, ((0, 0), (0, max(widths) - rows.shape[1]))) for rows in outputs])
    return np.column_stack([padded, np.repeat(widths, [len(rows) for rows in outputs])])


def apart(rows: np.ndarray, radii: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The classes, split wherever in some channel no interval spans the gap.

    >>> apart(np.array([[0.0], [1.0], [1.1], [5.0]]), np.full(4, 0.1), np.zeros(4, int)).tolist()
    [0, 1, 1, 2]
    """
    untried = np.ones(rows.shape[1], bool)
    for _ in range(_MOST_CHANNELS):
        live = recurring(classes)
        first = live[first_alike(classes[live])]
        far_from_first = np.abs(rows[live] - rows[first]) > (radii[live] + radii[first])[:, None]
        promise = far_from_first.sum(0) * untried
        if not promise.any():
            break
        channel = promise.argmax()
        untried[channel] = False
        within = np.zeros(len(classes), np.int64)
        within[live] = _overlapping(rows[live, channel], radii[live], classes[live])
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
