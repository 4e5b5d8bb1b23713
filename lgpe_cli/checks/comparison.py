"""The one comparison of two runs that must agree, which serves every check of a symmetry.

It compares exactly, on residues, and then confirms each mismatch in float64 and in the model's own precision. So what
fails here shows in plain PyTorch.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, not_run, output_called
from lgpe_cli.checks.gaps import (
    ROUNDING,
    SMALLEST_CHANGE,
    Gap,
    finite_part,
    largest_difference,
    scale_of,
    without_huge_entries,
)
from lgpe_cli.checks.shrinking import Case, shrinking
from lgpe_cli.checks.submodules import Correspond, where_run_breaks, where_runs_part
from lgpe_cli.checks.tester import SMALL, ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ALONE, FOR_FLOATS, FOR_RESIDUES, BatchLimit, ModelFailed
from lgpe_cli.models.model import Failure, Model, NoExactRun, are_finite, run_each
from lgpe_cli.models.outputs import GraphOutputs, Output, RowKind
from lgpe_cli.models.weights import AS_BUILT, WeightPerturbation, nudged
from lgpe_cli.residues.values import ExactRun
from lgpe_cli.support.errors import TooLarge

NUDGE = 4096 * np.finfo(np.float64).eps
"""So large a relative change of the weights alters every rounding, and a true difference only in its last digits."""

_NUDGES = 3
_TWO_DIGITS = 0.01
_ONE_DIGIT = 0.1
_ONLY_RESIDUES_DIFFER = "no weights that were tried show a change, but its exact values differ, so extreme ones might"
_USUAL_ROUNDING = 10
"""In units of the last digit. In half precision, that much is plain to see in any model."""
_SUSPECTS_TRIED = 6
_EXACT_TRIALS_ALONE = 4
"""An exact run has a large overhead. Where each graph needs one of its own, only so many trials get it."""


@dataclass(frozen=True)
class Arithmetic:
    """Floats, or residues modulo one prime."""

    prime: int | None = None
    one: float = 1.0
    """What stands for the number 1."""

    def number(self, value: float) -> float:
        """What stands for this value."""
        if self.prime is None:
            return value
        numerator, denominator = value.as_integer_ratio()
        return int(self.one) * numerator * pow(denominator, -1, self.prime) % self.prime

    def distance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Entry by entry. Two residues are at the distance 0 or 1."""
        if a.shape != b.shape:
            return np.array(np.inf)
        return np.abs(a - b) if self.prime is None else ((a - b) % self.prime != 0).astype(float)


FLOATS = Arithmetic()

Expectation = Callable[[Output, np.ndarray, np.ndarray, Arithmetic], Mapping[str, np.ndarray]]
"""From an output's rows in two runs, their distance from each of the ways in which they may agree, by its name."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Two runs whose outputs must agree. Each graph runs alone, and the rows of a run's graphs are put together.

    With a `place`, the graphs of the second run share one batch, and only the rows of the graph at that place count.
    """

    first: Case
    second: Case
    expectation: Expectation
    what_differs: str
    """Such as "the nodes are renumbered [1, 0, 2]"."""
    recipe: str
    """How to see a fault, given the list of the graphs."""
    correspond: Correspond | None
    """None if no submodule can be blamed, since the runs may rightly differ in any but the last."""
    place: int | None = None

    @property
    def graphs(self) -> Case:
        return (*self.first, *(graph for i, graph in enumerate(self.second) if i != self.place))


TrialsOf = Callable[[Case], Iterable[Trial]]


@dataclass(frozen=True)
class Breakdown:
    """Just one of a trial's two runs raised an exception, or gave NaN or ∞."""

    in_first_run: bool
    exception: str = ""


@dataclass(frozen=True)
class Comparison:
    finding: Finding
    residues_differ: bool = False
    """Whether an exact run sees a difference, be it only one that floats do not have."""
    noise: float = 0
    """The largest change that was seen in floats and is no fault, as a share of the output."""
    ways: Mapping[str, str] = field(default_factory=dict)
    """Those of the first trial."""


def compare(tester: ModelTester, cases: Iterable[Case], trials_of: TrialsOf, rounding: float = ROUNDING) -> Comparison:
    """Try the cases in turn, and shrink the first that fails. A change below the share `rounding` is none."""
    case_of = {trial: case for case in cases for trial in trials_of(case)}
    exact_gaps = _exact_gaps(tester, _affordable_on_residues(tester, list(case_of)))
    cleared = {trial: gap for trial, gap in exact_gaps.items() if not gap.size}
    residues_differ = len(cleared) < len(exact_gaps)
    suspects = [trial for trial in case_of if trial not in cleared]

    measured, noise, breakdown, faint_failure = dict(cleared), 0.0, None, None
    usual_weights = tester.perturbations[: 2 if cleared and not residues_differ else None]
    attempts = [(perturbation, suspects) for perturbation in usual_weights if suspects]
    # Where residues differ, some weights probably show it, and it is worth a longer search.
    differing = [trial for trial in exact_gaps if trial not in cleared][:_SUSPECTS_TRIED]
    attempts += [(perturbation, differing) for perturbation in tester.further_perturbations if differing]
    for perturbation, tried in attempts:
        tester.model.perturb_weights(perturbation)
        outcomes = _float_outcomes(tester.model, tried, tester.limit(FOR_FLOATS))
        gaps = {trial: gap for trial, gap in outcomes.items() if isinstance(gap, Gap)}
        # A witness should be plain to see, so a faint one serves only if no weights give a better.
        beyond_rounding = [trial for trial, gap in gaps.items() if gap.share > rounding]
        plain = [trial for trial in beyond_rounding if gaps[trial].is_plain]
        for trial in dict.fromkeys([*plain[:_SUSPECTS_TRIED], *beyond_rounding[:_SUSPECTS_TRIED]]):
            if (trial in plain or not faint_failure) and _is_confirmed(tester, trial, rounding):
                failure = _wrong_output(tester, case_of[trial], trial, trials_of, rounding, perturbation)
                if trial in plain:
                    return Comparison(failure, residues_differ)
                faint_failure = failure
        if perturbation == AS_BUILT:
            broken = [trial for trial, outcome in outcomes.items() if isinstance(outcome, Breakdown)]
            breakdown = next(filter(None, (_breakdown(tester, case_of[t], trials_of) for t in broken[:2])), None)
        if perturbation in usual_weights:
            noise = max([noise, *(gap.share for gap in gaps.values() if np.isfinite(gap.size))])
            measured |= gaps
    if faint_failure:
        return Comparison(faint_failure, residues_differ)
    if breakdown or not measured:
        reason = "the model failed on every graph that was tried" if case_of else "no graph gave it anything to try"
        return Comparison(breakdown or not_run(reason), residues_differ, noise)
    evidence = "exact" if cleared and not residues_differ and noise < SMALLEST_CHANGE else "numeric"
    ways = next(measured[trial].ways for trial in case_of if trial in measured)
    finding = Finding(Result.HOLDS, evidence, remark=_ONLY_RESIDUES_DIFFER if residues_differ else "")
    return Comparison(finding, residues_differ, noise, ways)


def disagreeing_in_floats(tester: ModelTester, cases: Iterable[Case], trials_of: TrialsOf) -> list[Case]:
    """The cases in which one setting of the weights shows more than rounding. `compare` must yet confirm each."""
    tester.model.perturb_weights(tester.main_perturbation)
    return _suspect_cases(tester.model, tester.limit(FOR_FLOATS), cases, trials_of, lambda gap: gap.share > ROUNDING)


def rounding_note(tester: ModelTester, trials: Iterable[Trial]) -> Finding | None:
    """For a symmetry that holds: the untouched module may still blow up rounding, as at a tie or a branch cut."""
    for trial, gap in _float_outcomes(tester.untouched(), list(trials)).items():
        if isinstance(gap, Gap) and _is_blown_up(gap, tester.model):
            cause = f"rounding in {tester.model.precision_name} alone"
            remark = f"{cause} moves its output on {describe(trial.first[0])} when {trial.what_differs}"
            return Finding(Result.NOTE, "numeric", gap.size, remark=remark)
    return None


def upset_by_rounding(tester: ModelTester, cases: Iterable[Case], trials_of: TrialsOf) -> list[Case]:
    """The cases in which the untouched module breaks down or moves far. `fault_of_rounding` must yet confirm each."""
    own = tester.untouched()
    return _suspect_cases(own, tester.limit(FOR_FLOATS), cases, trials_of, lambda gap: _is_blown_up(gap, own))


def fault_of_rounding(tester: ModelTester, cases: Sequence[Case], trials_of: TrialsOf) -> Finding | None:
    """A failure if the untouched module breaks down in just one run of a trial, or else a `rounding_note`."""
    tester.model.perturb_weights(AS_BUILT)
    breakdown = next(filter(None, (_breakdown(tester, case, trials_of) for case in cases)), None)
    return breakdown or rounding_note(tester, (trial for case in cases for trial in trials_of(case)))


def _suspect_cases(
    model: Model, limit: BatchLimit, cases: Iterable[Case], trials_of: TrialsOf, is_too_far: Callable[[Gap], bool]
) -> list[Case]:
    """Those with a trial in which just one run breaks down, or the two are too far apart."""
    case_of = {trial: case for case in cases for trial in trials_of(case)}
    outcomes = _float_outcomes(model, list(case_of), limit).items()
    suspects = (trial for trial, outcome in outcomes if isinstance(outcome, Breakdown) or is_too_far(outcome))
    return list(dict.fromkeys(case_of[trial] for trial in suspects))


def _is_blown_up(gap: Gap, model: Model) -> bool:
    return gap.is_plain and gap.share > _USUAL_ROUNDING * torch.finfo(model.own_dtype).eps


def rows_stay(output: Output, first: np.ndarray, second: np.ndarray, numbers: Arithmetic) -> Mapping[str, np.ndarray]:
    """The plainest `Expectation`."""
    if output.row_kind is RowKind.OTHER and first.shape[1] == second.shape[1] and len(second):
        # Nothing says which rows of a batch are whose, so each row is held against the nearest.
        second = second[np.array([np.abs(second - row).max(axis=1, initial=0).argmin() for row in first], int)]
    return {"stays": numbers.distance(first, second)}


def with_weights(recipe: str, perturbation: WeightPerturbation) -> str:
    return recipe if perturbation == AS_BUILT else f"{recipe}, with random weights in place of the first"


# Running trials.

Run = Callable[[Sequence[Tensors]], list[GraphOutputs]]
Side = GraphOutputs | Failure
"""What one of the two runs of a trial gave."""


def _run_sides(
    trials: Sequence[Trial], encoded: Callable[[list[Graph]], list[Tensors]], run: Run, limit: BatchLimit
) -> dict[Trial, tuple[Side, Side]]:
    """Each graph and each batch runs once, however many trials have it."""
    graphs = list(dict.fromkeys(graph for trial in trials for graph in (*trial.first, *trial.second)))
    tensors = dict(zip(graphs, encoded(graphs), strict=True))
    lone_runs = (trial.first if trial.place is not None else (*trial.first, *trial.second) for trial in trials)
    lone_graphs = list(dict.fromkeys(graph for run_of_trial in lone_runs for graph in run_of_trial))
    alone = dict(zip(lone_graphs, run_each([tensors[graph] for graph in lone_graphs], run, limit), strict=True))
    together: dict[Case, Sequence[Side]] = {}
    for batch in dict.fromkeys(trial.second for trial in trials if trial.place is not None):
        try:
            together[batch] = run([tensors[graph] for graph in batch])
        except (ModelFailed, NoExactRun, TooLarge) as failure:
            together[batch] = [failure] * len(batch)

    def joined(case: Case) -> Side:
        results = [alone[graph] for graph in case]
        failure = next((result for result in results if isinstance(result, Exception)), None)
        return failure or tuple(map(np.concatenate, zip(*results, strict=True)))  # type: ignore[call-overload]

    return {
        trial: (
            joined(trial.first),
            joined(trial.second) if trial.place is None else together[trial.second][trial.place],
        )
        for trial in trials
    }


def _outcome(model: Model, trial: Trial, first: Side, second: Side, arithmetic: Arithmetic) -> Gap | Breakdown | None:
    """None if the trial shows nothing, as when both runs raise."""
    if any(isinstance(side, NoExactRun | TooLarge) for side in (first, second)):
        return None
    first_works, second_works = (isinstance(side, tuple) and are_finite(side) for side in (first, second))
    if first_works != second_works:
        broken = second if first_works else first
        return Breakdown(second_works, broken.cause if isinstance(broken, ModelFailed) else "")
    if not (isinstance(first, tuple) and isinstance(second, tuple)):
        return None
    gaps, ways = [], {}
    for output, a, b in zip(model.outputs, map(finite_part, first), map(finite_part, second), strict=True):
        scale = scale_of(output, a) * output.varying_share if arithmetic.prime is None else 1
        distances = trial.expectation(output, a, b, arithmetic)
        by_way = {way: Gap(float(x.max(initial=0)), scale, output.unit, output.name) for way, x in distances.items()}
        tolerated = ROUNDING if arithmetic.prime is None else 0
        ways[output.name] = min(by_way, key=lambda way: max(by_way[way].share, tolerated))
        of_all_entries = min(by_way.values(), key=lambda gap: gap.size)
        gaps.append(of_all_entries)
        for small_a, small_b in without_huge_entries(output, a, b) if arithmetic.prime is None else ():
            distances = trial.expectation(replace(output, varying_share=1), small_a, small_b, arithmetic)
            # A huge coordinate that moves along seems to stay. Leaving it out must not make a gap.
            size = min(of_all_entries.size, *(float(x.max(initial=0)) for x in distances.values()))
            gaps.append(replace(of_all_entries, size=size, scale=scale_of(output, small_a, least=1)))
    return replace(max(gaps, key=lambda gap: gap.share), ways=ways)


def _float_outcomes(model: Model, trials: Sequence[Trial], limit: BatchLimit = ALONE) -> dict[Trial, Gap | Breakdown]:
    sides = _run_sides(trials, model.inputs.for_floats, model.floats, limit)
    outcomes = {trial: _outcome(model, trial, *sides[trial], FLOATS) for trial in trials}
    return {trial: outcome for trial, outcome in outcomes.items() if outcome}


def _affordable_on_residues(tester: ModelTester, trials: Sequence[Trial]) -> list[Trial]:
    small = [trial for trial in trials if max(graph.n for graph in trial.graphs) <= SMALL]
    if tester.facts.shares_batches or len(small) <= _EXACT_TRIALS_ALONE:
        return small
    return [small[i] for i in np.linspace(0, len(small) - 1, _EXACT_TRIALS_ALONE).astype(int)]


def _exact_gaps(tester: ModelTester, trials: Sequence[Trial]) -> dict[Trial, Gap]:
    """Of those trials on which residues can say something."""
    if tester.facts.no_exact_run or not trials:
        return {}
    model, draws = tester.model, tester.draws
    model.draw_weights(draws)
    sides = _run_sides(
        trials, tester.for_residues, lambda batch: model.residues(batch, ExactRun(draws)), tester.limit(FOR_RESIDUES)
    )
    arithmetic = Arithmetic(draws.primes[0], int(draws.one[0]))
    outcomes = {trial: _outcome(model, trial, *sides[trial], arithmetic) for trial in trials}
    return {trial: gap for trial, gap in outcomes.items() if isinstance(gap, Gap)}


# From a suspect to a finding.


def _float_gap(model: Model, trial: Trial) -> Gap:
    outcome = _float_outcomes(model, [trial]).get(trial)
    return outcome if isinstance(outcome, Gap) else Gap()


def _exact_gap(tester: ModelTester, trial: Trial) -> Gap | None:
    return _exact_gaps(tester, _affordable_on_residues(tester, [trial])).get(trial)


def _is_confirmed(tester: ModelTester, trial: Trial, rounding: float) -> bool:
    """Whether the gap is no rounding, and shows in the model's own precision.

    Residues must not rule it out, and it must stay the same to two digits when the weights are nudged.
    """
    model, rng = tester.model, np.random.default_rng(0)
    gap = _float_gap(model, trial)
    if gap.share <= rounding or ((exact := _exact_gap(tester, trial)) and not exact.size):
        return False
    for _ in range(_NUDGES):
        with model.using_weights(nudged(model.weight_values(), NUDGE, rng)):
            again = _float_gap(model, trial).size
        if not (again == gap.size or abs(again - gap.size) < _TWO_DIGITS * gap.size):
            return False
    own = model.in_own_precision()
    # Where a tie is broken, the two precisions may choose otherwise. Both then show a gap, if not the same.
    if own is model or (gap.is_plain and _float_gap(own, trial).is_plain):
        return True
    wide, narrow = (_run_sides([trial], one.inputs.for_floats, one.floats, ALONE)[trial] for one in (model, own))
    position = [output.name for output in model.outputs].index(gap.output)
    return all(
        isinstance(a, tuple)
        and isinstance(b, tuple)
        and largest_difference((model.outputs[position],), (a[position],), (b[position],)).size < _ONE_DIGIT * gap.size
        for a, b in zip(wide, narrow, strict=True)
    )


def _wrong_output(
    tester: ModelTester, case: Case, trial: Trial, trials_of: TrialsOf, rounding: float, weights: WeightPerturbation
) -> Finding:
    """The finding for a trial that is confirmed to fail with the present weights."""
    model, failing = tester.model, {case: trial}
    was_plain = _float_gap(model, trial).is_plain

    def still_fails(smaller: Case) -> bool:
        for candidate, gap in _float_outcomes(model, list(trials_of(smaller))).items():
            if isinstance(gap, Gap) and gap.share > rounding and (gap.is_plain or not was_plain):
                failing[smaller] = candidate
                return True
        return False

    smallest_first = [failing[smaller] for smaller in reversed(shrinking(model.inputs, case, still_fails))]
    trial = next(one for one in smallest_first if one is trial or _is_confirmed(tester, one, rounding))
    gap = _float_gap(model, trial)
    second = trial.second if trial.place is not None else trial.second[:1]
    where = where_runs_part(model, trial.first[:1], second, trial.correspond) if trial.correspond else ""
    output = "its output"
    if len(model.outputs) > 1:
        output, where = output_called(gap.output), ", in ".join(filter(None, [gap.output, where]))
    subject = " and ".join(map(describe, trial.first)) if len(trial.first) < 3 else f"{len(trial.first)} graphs"
    sentence = f"{output} on {subject} changes when {trial.what_differs}"
    evidence = "exact" if _exact_gap(tester, trial) else "numeric"
    return Finding(
        Result.FAILS, evidence, gap.size, where, Witness(trial.graphs, sentence, with_weights(trial.recipe, weights))
    )


def _breakdown(tester: ModelTester, case: Case, trials_of: TrialsOf) -> Finding | None:
    """The finding for a case in which just one run of the untouched module raises or is not finite, if that is so."""
    own = tester.model.in_own_precision()
    failing: dict[Case, tuple[Trial, Breakdown]] = {}

    def still_fails(smaller: Case) -> bool:
        outcomes = _float_outcomes(own, list(trials_of(smaller)))
        for trial, outcome in outcomes.items():
            if isinstance(outcome, Breakdown) and not _is_fault_of_company(tester, trial, outcome):
                failing[smaller] = trial, outcome
                return True
        return False

    if not still_fails(case):
        return None
    trial, breakdown = failing[shrinking(own.inputs, case, still_fails)[-1]]
    broken_run = trial.first if breakdown.in_first_run else trial.second
    how = "raises an exception" if breakdown.exception else "gives NaN or ∞"
    when = f", but not when {trial.what_differs}" if breakdown.in_first_run else f" only when {trial.what_differs}"
    cause = f": {breakdown.exception}" if breakdown.exception else ""
    witness = Witness(trial.graphs, f"on {describe(trial.first[0])} it {how}{when}{cause}", trial.recipe + cause)
    return Finding(Result.FAILS, "numeric", where=where_run_breaks(own, broken_run), witness=witness, is_breakdown=True)


def _is_fault_of_company(tester: ModelTester, trial: Trial, breakdown: Breakdown) -> bool:
    """A batch that holds a graph on which the model raises anyway shows nothing about batches."""
    if trial.place is None or breakdown.in_first_run or not breakdown.exception:
        return False
    return any(isinstance(result, Exception) for result in tester.as_built(trial.second))
