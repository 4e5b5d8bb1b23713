"""The classes of some items under a model: floats first, then residues for what is left together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.ceiling.exact import split_exactly
from lgpe_cli.ceiling.floats import FloatClasses, calibrate, outputs_and_failures, split_by_floats
from lgpe_cli.ceiling.items import Items, each_alone, split_items
from lgpe_cli.ceiling.required_checks import CheckedModel
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.model import Failure, NoExactRun
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, WeightPerturbation
from lgpe_cli.wl.duplicates import first_alike

_TRIES_WITHOUT_RESIDUES = 12
_NODES_FOR_ALL_TRIES = 32
_FEWEST_TRIES = 5
_UNCALIBRATED_EVERY = 3
"""The other tries are calibrated. That can blow up rounding, so it needs exact inputs, on which residues differ."""
_ON_A_THRESHOLD = "the outputs lie far apart only with this very rounding, as where a feature lies on a threshold"


@dataclass(frozen=True)
class ModelClasses:
    ceiling: np.ndarray
    """No weights separate two items of one class. The items of a graph that `failed` are each alone."""
    confirmed: np.ndarray
    """Some weights clearly separate any two items of different classes, unless the graph of one has failed."""
    failed: dict[int, Failure] = field(default_factory=dict)
    """The graphs on which the model raises an exception or is not finite."""
    undecided: dict[int, str] = field(default_factory=dict)
    """The graphs for which the `ceiling` only says what floats have not separated, each with the reason."""
    is_numeric: bool = False


@dataclass(frozen=True)
class RoundingDoubt:
    """The graphs in which a difference that only residues see may be nothing but the rounding of an input."""

    reasons: dict[int, str] = field(default_factory=dict)
    coarse_graphs: Sequence[Graph] | None = None
    """All graphs, with their features grouped by the coarse tolerance, if a difference that is left then is real."""


def under_all_weights(
    checked: CheckedModel, items: Items, start: np.ndarray, doubt: RoundingDoubt, rng: np.random.Generator
) -> ModelClasses:
    """Only items of one `start` class are compared."""
    checked.model.perturb_weights(PERTURBATIONS[0])
    floats = split_by_floats(checked, items, start, rng)
    exact = split_exactly(checked, items, floats.clear, rng)
    on_threshold = _apart_as_given(checked, items, floats, PERTURBATIONS[0], exact.classes, rng)
    stopped = {i: why for i, why in exact.failures.items() if isinstance(why, NoExactRun)}
    failed = floats.failures | {i: why for i, why in exact.failures.items() if i not in stopped}
    checked.require_repeatable_on([items.graphs[i] for i in stopped])
    perturbations = PERTURBATIONS[1 : _TRIES_WITHOUT_RESIDUES if checked.no_exact_run else checked.most_tries]
    confirmed = _tried_further(
        checked, items, items.set_apart(floats.clear, list(failed)), exact.classes, perturbations, rng
    )

    # A split that floats have not confirmed stands, unless it rests on no exact run or on the rounding of an input.
    reasons = doubt.reasons | {i: f"there is no exact run: {why}" for i, why in stopped.items()}
    certain = confirmed

    def in_doubt() -> list[int]:
        return [i for i in items.graphs_of(split_items(certain, exact.classes)) if i in reasons]

    def only_doubtful_classes() -> np.ndarray:
        return each_alone(certain, ~np.isin(certain, certain[items.of_graphs(in_doubt())]))

    if in_doubt() and doubt.coarse_graphs and not stopped:
        coarse = split_exactly(checked, replace(items, graphs=doubt.coarse_graphs), only_doubtful_classes(), rng)
        certain = certain if coarse.failures else _split_within(certain, only_doubtful_classes(), coarse.classes)
    if in_doubt() and checked.model.own_dtype != checked.model.dtype:
        classes = only_doubtful_classes()
        wide = _tried_further(checked.in_float64(), items, classes, exact.classes, PERTURBATIONS[:_FEWEST_TRIES], rng)
        certain = _split_within(certain, classes, wide)
    undecided = {i: reasons[i] for i in in_doubt()}
    is_open = np.isin(certain, certain[items.of_graphs(list(undecided))])
    ceiling = number(is_open, np.where(is_open, certain, exact.classes))[0]
    return ModelClasses(
        ceiling, confirmed, failed, on_threshold | undecided, exact.is_numeric or bool(checked.no_exact_run)
    )


def clearly_separated(checked: CheckedModel, items: Items, start: np.ndarray, rng: np.random.Generator) -> ModelClasses:
    """What the given weights clearly separate, which is all that a verdict on a pair says of them."""
    floats = _split_by_given_weights(checked, items, start, rng)
    on_threshold = _apart_as_given(checked, items, floats, AS_BUILT, floats.clear, rng)
    return ModelClasses(floats.clear, floats.clear, floats.failures, on_threshold)


def bounds_for_given_weights(
    checked: CheckedModel, items: Items, start: np.ndarray, rng: np.random.Generator
) -> ModelClasses:
    """Classes on which no score lies below the model's own: the ceiling's, joined where the outputs are equal.

    Counting distinct outputs would not do, since rounding alone gives a constant model hundreds.
    """
    floats = _split_by_given_weights(checked, items, start, rng)
    exact = split_exactly(checked, items, floats.clear, rng)
    stopped = {i: str(why) for i, why in exact.failures.items() if isinstance(why, NoExactRun)}
    failed = floats.failures | {i: why for i, why in exact.failures.items() if i not in stopped}
    if stopped or checked.no_exact_run:
        reason = f"there is no exact run: {checked.no_exact_run or next(iter(stopped.values()))}"
        return ModelClasses(floats.clear, floats.clear, failed, dict.fromkeys(range(len(items.graphs)), reason))
    # Two outputs that the model's own precision happens to round alike here may come apart in another batch.
    equal, working = items.set_apart(start, list(failed)), [i for i in range(len(items.graphs)) if i not in failed]
    for in_one_precision in (checked, checked.in_float64()):
        equal = items.refined_by_equality(equal, outputs_and_failures(in_one_precision, items, working)[0])
    joined = number(equal[first_alike(exact.classes)], floats.clear)[0]
    on_threshold = _apart_as_given(checked, items, floats, AS_BUILT, joined, rng)
    return ModelClasses(joined, floats.clear, failed, on_threshold, exact.is_numeric)


def _split_by_given_weights(
    checked: CheckedModel, items: Items, start: np.ndarray, rng: np.random.Generator
) -> FloatClasses:
    checked.model.perturb_weights(AS_BUILT)
    floats = split_by_floats(checked, items, start, rng)
    checked.require_repeatable_on([items.graphs[i] for i in items.still_together(floats.clear)])
    return floats


def _apart_as_given(
    checked: CheckedModel,
    items: Items,
    floats: FloatClasses,
    weights_of_floats: WeightPerturbation,
    classes: np.ndarray,
    rng: np.random.Generator,
) -> dict[int, str]:
    """The graphs with items that share a class, though the model as it is keeps them far apart; each with the reason.

    In float32, `x >= 0.7` is true of the feature 0.7. In float64 and on residues it is false, since that feature is
    0.69999999. What they leave together then says nothing.
    """
    suspects = np.isin(np.arange(len(items)), split_items(classes, floats.by_wide_gaps))
    if not suspects.any():
        return {}
    compared = each_alone(classes, ~suspects)
    checked.model.perturb_weights(weights_of_floats)
    again = split_by_floats(checked, items, compared, rng, as_given=True)
    still_apart = np.intersect1d(split_items(compared, again.clear), split_items(compared, again.by_wide_gaps))
    return dict.fromkeys(items.graphs_of(still_apart), _ON_A_THRESHOLD)


def _split_within(classes: np.ndarray, compared: np.ndarray, finer: np.ndarray) -> np.ndarray:
    """The classes, split as `finer` splits those of `compared` that have several items."""
    was_compared = np.bincount(compared)[compared] > 1
    return number(classes, np.where(was_compared, finer, -1))[0]


def _tried_further(
    checked: CheckedModel,
    items: Items,
    confirmed: np.ndarray,
    ceiling: np.ndarray,
    perturbations: Sequence[WeightPerturbation],
    rng: np.random.Generator,
) -> np.ndarray:
    """Try further weights on one item of each class of the ceiling, until all are apart or no weights are left."""
    representative = first_alike(number(confirmed, ceiling)[0])
    classes = each_alone(confirmed, representative != np.arange(len(items)))
    tries = np.repeat([_tries_for(checked, graph) for graph in items.graphs], np.diff(items.ptr))
    for tried, perturbation in enumerate(perturbations):
        compared = each_alone(classes, np.isin(classes, classes[tries <= tried]))
        together = items.still_together(compared)
        if not together:
            break
        checked.model.perturb_weights(perturbation)
        residues_show_a_gap = not checked.no_exact_run and items.rounded.isdisjoint(together)
        if residues_show_a_gap and tried % _UNCALIBRATED_EVERY != _UNCALIBRATED_EVERY - 1:
            calibrate(checked, [items.graphs[i] for i in together], rng)
        floats = split_by_floats(checked, items, compared, rng)
        if not floats.failures:
            classes = _split_within(classes, compared, floats.clear)
    return classes[representative]


def _tries_for(checked: CheckedModel, graph: Graph) -> float:
    """Large graphs get fewer, unless floats are all that there is."""
    if checked.no_exact_run or graph.n <= _NODES_FOR_ALL_TRIES:
        return len(PERTURBATIONS)
    return max(_FEWEST_TRIES, len(PERTURBATIONS) * (_NODES_FOR_ALL_TRIES / graph.n) ** 3)
