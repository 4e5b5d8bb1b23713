"""What floating point clearly separates.

Each output stands for an interval. Its radius is a hundred times what the output moves when the graph is renumbered and
the weights are nudged, so a gap counts only if it comes out the same to two digits. Relabelling alone would not do: on
a regular graph it makes no noise, while rounding can make a gap.
"""

from collections.abc import Sequence

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.graphs.collection import recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batches import FOR_FLOATS, Failure, batches, run_each
from lgpe_cli.models.ceiling.admission import Admitted
from lgpe_cli.models.ceiling.items import Items
from lgpe_cli.models.checks.bench import gap_between, in_first_numbering
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.runner import Runner
from lgpe_cli.models.weights import calibrating, nudged
from lgpe_cli.wl.duplicates import first_alike

_TWO_DIGITS = 100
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
    promising = items.owners(items.split_between(classes, _refined(items, classes, outputs, radii)))
    if not promising:
        return classes, failures
    for _ in range(_REPEATS_FOR_FEW if len(promising) <= _FEW_GRAPHS else 1):
        with nudged(admitted.runner.module, rng):
            moves = _moves(admitted, [items.graphs[i] for i in promising], [outputs[i] for i in promising], rng)
        radii |= {i: max(radii[i], _TWO_DIGITS * move) for i, move in zip(promising, moves, strict=True)}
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


def _moves(admitted: Admitted, graphs: list[Graph], outputs: list[np.ndarray], rng: np.random.Generator) -> list[float]:
    """How far each output moves in another run, on another numbering."""
    runner = admitted.runner
    level = runner.model.level
    orders = [rng.permutation(graph.n) for graph in graphs]
    results = _outputs(admitted, runner, list(map(runner.inputs.relabelled, graphs, orders)))
    return [
        gap_between(in_first_numbering(level, rows, None), in_first_numbering(level, again, new)).size
        if isinstance(again, np.ndarray)
        else np.inf
        for rows, again, new in zip(outputs, results, orders, strict=True)
    ]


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
