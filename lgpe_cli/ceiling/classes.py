"""The classes of some items under a model: floats first, then residues for what is left together."""

from dataclasses import dataclass, field

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.ceiling.admission import Admitted
from lgpe_cli.ceiling.exact import split_exactly
from lgpe_cli.ceiling.floats import calibrate, split_by_floats
from lgpe_cli.ceiling.items import Items
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batches import Failure
from lgpe_cli.models.runner import NoExactRun
from lgpe_cli.models.weights import MOVES, NO_MOVE, Move
from lgpe_cli.wl.duplicates import first_alike

_TRIES_WITHOUT_RESIDUES = 12
_NODES_FOR_ALL_TRIES = 32
_FEWEST_TRIES = 5

_PLAIN_EVERY = 3
"""The other tries are calibrated. That can blow up rounding, so it needs an exact run that has seen a difference."""


@dataclass(frozen=True)
class ModelClasses:
    ceiling: np.ndarray
    """No weights separate two items of one class. Each item of a graph that failed or is `open` has its own."""
    confirmed: np.ndarray
    """Some weights clearly separate, in floats, any two items of different classes, unless one's graph failed."""
    failed: dict[int, Failure] = field(default_factory=dict)
    """The graphs on which the model fails."""
    open: dict[int, NoExactRun] = field(default_factory=dict)
    """The graphs that floats leave with another, and that have no exact run."""
    numeric: bool = False


def under_all_weights(admitted: Admitted, items: Items, start: np.ndarray, rng: np.random.Generator) -> ModelClasses:
    """Only items of one `start` class are compared."""
    admitted.runner.move_weights(MOVES[0])
    confirmed, failed = split_by_floats(admitted, items, start, rng)
    if admitted.no_exact_run:
        confirmed = _confirm(admitted, items, confirmed, np.arange(len(items)), MOVES[1:_TRIES_WITHOUT_RESIDUES], rng)
        left = items.still_together(confirmed)
        stops = dict.fromkeys(left, NoExactRun(admitted.no_exact_run))
        return ModelClasses(items.set_apart(confirmed, left), confirmed, failed, stops, numeric=True)

    found = split_exactly(admitted, items, confirmed, rng)
    stops = {i: why for i, why in found.failures.items() if isinstance(why, NoExactRun)}
    failures = {i: why for i, why in found.failures.items() if i not in stops}
    confirmed = _confirm(admitted, items, items.set_apart(confirmed, list(failures)), found.classes, MOVES[1:], rng)
    stops = {i: stops[i] for i in items.still_together(confirmed) if i in stops}
    return ModelClasses(found.classes, confirmed, failed | failures, stops, found.numeric)


def under_own_weights(admitted: Admitted, items: Items, start: np.ndarray, rng: np.random.Generator) -> ModelClasses:
    """What the given weights clearly separate in their own precision. Their run in float64 shows what is rounding."""
    admitted.runner.move_weights(NO_MOVE)
    classes, failed = split_by_floats(admitted, items, start, rng, admitted.runner.in_precision(admitted.precision))
    return ModelClasses(classes, classes, failed)


def _confirm(
    admitted: Admitted,
    items: Items,
    confirmed: np.ndarray,
    ceiling: np.ndarray,
    moves: tuple[Move, ...],
    rng: np.random.Generator,
) -> np.ndarray:
    """Try further weights on one item of each class of the ceiling, until all are apart or no weights are left."""
    stands_for = first_alike(ceiling)
    classes = _alone(confirmed, stands_for != np.arange(len(items)))
    tries = np.repeat([_tries(admitted, graph) for graph in items.graphs], np.diff(items.ptr))
    for tried, move in enumerate(moves):
        given_up = np.isin(classes, classes[tries <= tried])
        live = _alone(classes, given_up)
        together = items.still_together(live)
        if not together:
            break
        admitted.runner.move_weights(move)
        if tried % _PLAIN_EVERY != _PLAIN_EVERY - 1 and not admitted.no_exact_run:
            calibrate(admitted, [items.graphs[i] for i in together], rng)
        finer, failures = split_by_floats(admitted, items, live, rng)
        if not failures:
            classes = number(classes, np.where(given_up, -1, finer))[0]
    return classes[stands_for]


def _tries(admitted: Admitted, graph: Graph) -> float:
    """Large graphs get fewer, unless floats are all that there is."""
    if admitted.no_exact_run or graph.n <= _NODES_FOR_ALL_TRIES:
        return len(MOVES)
    return max(_FEWEST_TRIES, len(MOVES) * (_NODES_FOR_ALL_TRIES / graph.n) ** 3)


def _alone(classes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """With a class of its own for each chosen item."""
    return number(classes, np.where(chosen, np.arange(len(classes)), -1))[0]
