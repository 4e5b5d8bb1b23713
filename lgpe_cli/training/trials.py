"""Train models on pairs, and set each verdict beside that of the model's exact ceiling."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from lgpe_cli.ceiling.as_test import model_test
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.output.tables import Row
from lgpe_cli.questions.pairs import verdicts
from lgpe_cli.questions.plan import Plan
from lgpe_cli.runs import worker
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.allocator import reuse_memory
from lgpe_cli.wl.tests import Custom, Settings, Test, parse_test

NO_CEILING = "none"

# The values of the column `status`.
DONE = "done"
SKIPPED = "skipped"
UNDECIDED = "undecided"
NOT_BEGUN = "not begun"

_VERDICTS = ("distinguished", "before_training", "unreliable", "missed")
_KEY_DIGITS = 15  # Of a pair's checksum, as many hexadecimal digits as fit in a seed.


@dataclass(frozen=True)
class Study:
    """What all the runs of one command share."""

    seeds: Sequence[int] = (0,)
    device: str = "auto"
    claim: str | None = None
    """A ceiling that the user asserts, or `NO_CEILING`."""
    custom: Custom = ()
    tell: Callable[[list[str]], None] = lambda notes: None
    untrained: bool = True
    """Whether a model on pairs is also tested before its training."""

    def ceiling(self, spec: ModelSpec, graphs: Sequence[Graph]) -> Test | None:
        """The claimed test, or else the exact run of a user's model, or the test that bounds a built-in one."""
        if self.claim == NO_CEILING:
            return None
        if spec.code and not self.claim:
            return model_test(spec)
        name = self.claim or spec.ceiling(graphs)
        return parse_test(name, self.custom) if name else None

    @contextmanager
    def allowing_refusal(self, test: Test) -> Iterator[None]:
        """A model that cannot be run exactly is still trained. It has no ceiling, and a note says why."""
        try:
            yield
        except InputError as refusal:
            if not _is_exact_run(test):
                raise
            self.tell([f"no ceiling: {refusal}"])

    def fitted(self, execution: Execution) -> Execution:
        """Check the device. Jobs take turns on a GPU, unless the user says how many may share it."""
        from lgpe_cli.training.devices import choose_device, is_gpu

        if execution.scheduler or not is_gpu(choose_device(self.device)):
            return execution
        return replace(execution, jobs=execution.jobs or 1)


@dataclass(frozen=True, eq=False)
class TrainingCase:
    """A model, and what is done to the graphs before it sees them."""

    spec: ModelSpec
    chain: Chain = UNCHANGED


@dataclass(frozen=True)
class Budget:
    """The CPU time for each case and seed.

    Any `parts` go one after another. Within each the pairs go from the smallest up, but those that cannot count come
    last: a model never learns to part them, so they take the most epochs.
    """

    seconds: float
    parts: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Trial:
    """One case on one pair with one seed."""

    case: TrainingCase
    seed: int
    pair: Pair
    bound: verdicts.PairVerdict | None
    """What the ceiling's test found, if there is a ceiling."""
    proven: bool
    """Whether the ceiling is a theorem with exact verdicts, and so overrules the protocol."""
    skipping: bool
    """Whether this case leaves out the pairs above its ceiling."""
    untrained: bool
    """Whether the model is also tested before its training."""

    @property
    def ceiling(self) -> bool | None:
        """Whether the ceiling's test separates the pair, if that is known."""
        return self.bound.verdict.distinguished if self.bound else None

    @property
    def above_ceiling(self) -> bool:
        return self.ceiling is False

    @property
    def cannot_count(self) -> bool:
        return self.proven and self.above_ceiling

    @property
    def skipped(self) -> bool:
        return self.skipping and self.above_ceiling

    @property
    def nodes(self) -> float:
        """About how many nodes the larger graph has when the model sees it."""
        return max(map(self.case.chain.rough_nodes, (self.pair.a, self.pair.b)))

    def job(self, device: str) -> Job:
        spec = self.case.spec
        chain = self.case.chain
        digest = self.pair.digest()
        keys = (self.seed, int(digest[:_KEY_DIGITS], 16))
        return Job(
            f"{spec.digest} {chain.digest} {self.seed} {device} {digest}" + ("" if self.untrained else " trained only"),
            train_pair,
            (self.case, self.pair.a, self.pair.b, keys, device, self.untrained),
            cost=self.nodes,
            isolate=spec.has_user_code or chain.has_user_file,
            spent=self.bound.seconds if self.bound and not _is_exact_run(self.bound.case.test) else 0,
        )


def _is_exact_run(test: Test) -> bool:
    """Whether a ceiling is a user's model itself. Its failures and its time are then not charged to the training."""
    return test.method.model is not None


def train_pairs(
    pairs: Sequence[Pair],
    cases: Sequence[TrainingCase],
    study: Study,
    audit: bool,
    execution: Execution,
    budget: Budget | None = None,
) -> tuple[dict[TrainingCase, list[Row]], list[Result]]:
    """For each case a row for each seed and pair; and the results of all the jobs."""
    tests = [_ceiling_test(case, pairs, study) for case in cases]
    training = study.fitted(execution)

    trials: list[Trial] = []
    exact_results: list[Result] = []
    for case, test in zip(cases, tests, strict=True):
        bounds: Sequence[verdicts.PairVerdict | None] = [None] * len(pairs)
        if test:
            plan = Plan.of([test], [case.chain], Settings(study.seeds[0]))
            with study.allowing_refusal(test):
                bounds, results = verdicts.run_pairs(pairs, plan, execution)
                if not _is_exact_run(test):
                    exact_results += results
        trials += _trials(case, pairs, bounds, study, audit)

    wanted = [trial for trial in trials if not trial.skipped]
    if budget:
        trained = _run_within(budget, wanted, study.device, training)
    else:
        results = run_jobs([trial.job(study.device) for trial in wanted], training, "training")
        trained = dict(zip(wanted, results, strict=True))
    rows = {case: [_row(trial, trained.get(trial)) for trial in trials if trial.case is case] for case in cases}
    return rows, [*exact_results, *trained.values()]


def _ceiling_test(case: TrainingCase, pairs: Sequence[Pair], study: Study) -> Test | None:
    """The test that bounds a case. Graphs that its model cannot take are refused here, before any training."""
    graphs = [g for pair in pairs for g in (pair.a, pair.b)]
    case.spec.check_chain(graphs, case.chain)
    if case.chain.has_user_file:  # It may add directions or labels, on which a ceiling depends.
        graphs = [case.chain.before_line_graphs(g) for g in graphs]
    if case.chain == UNCHANGED:
        case.spec.require_all_visible(graphs)
    return study.ceiling(case.spec, graphs)


def _trials(
    case: TrainingCase, pairs: Sequence[Pair], bounds: Sequence[verdicts.PairVerdict | None], study: Study, audit: bool
) -> list[Trial]:
    """Pairs that are provably above a built-in ceiling are skipped, except in an audit or the published protocol."""
    proven = not study.claim and all(bound and bound.verdict.evidence == "exact" for bound in bounds)
    skipping = proven and not audit and not case.spec.recipe.published
    return [
        Trial(case, seed, pair, bound, proven, skipping, study.untrained)
        for seed in study.seeds
        for pair, bound in zip(pairs, bounds, strict=True)
    ]


def _run_within(budget: Budget, trials: Sequence[Trial], device: str, execution: Execution) -> dict[Trial, Result]:
    """The results of the trials that began before their budget was spent. Saved results count against it."""

    def turn(trial: Trial) -> tuple[int, bool, float]:
        part = trial.pair.part
        return budget.parts.index(part) if part in budget.parts else 0, trial.cannot_count, trial.nodes

    def spent(results: Collection[Result]) -> bool:
        return sum(map(_cpu_seconds, results)) >= budget.seconds

    queues: dict[tuple[TrainingCase, int], list[Trial]] = {}
    for trial in sorted(trials, key=turn):
        queues.setdefault((trial.case, trial.seed), []).append(trial)
    trained: dict[Trial, Result] = {}
    for queue in queues.values():
        in_order = [replace(trial.job(device), cost=0) for trial in queue]
        trained.update(zip(queue, run_jobs(in_order, execution, "training", enough=spent), strict=True))
    return {trial: result for trial, result in trained.items() if result is not worker.NOT_BEGUN}


def _cpu_seconds(result: Result) -> float:
    """A job that was stopped could not tell its CPU time, and is charged the time that passed."""
    return result.value["cpu_seconds"] if result.value else result.seconds


def train_pair(
    case: TrainingCase, g: Graph, h: Graph, keys: tuple[int, ...], device: str, untrained: bool, memory: float
) -> Any:
    from lgpe_cli.training.devices import choose_device, hardware
    from lgpe_cli.training.paired import compare

    start = time.process_time()
    reuse_memory()
    device = choose_device(device)
    g, h = (case.chain.apply(graph, memory) for graph in (g, h))
    outcome = compare(case.spec, g, h, keys, device, memory, untrained)
    return {
        "distinguished": outcome.after.distinguished,
        "before_training": outcome.before.distinguished if outcome.before else None,
        "unreliable": not outcome.after.reliable,
        "missed": outcome.after.missed,
        "t2": float(f"{outcome.after.t2:.6g}"),
        "t2_reliability": float(f"{outcome.after.t2_reliability:.6g}"),
        "epochs": outcome.epochs,
        "device": hardware(device),
        "nodes": max(g.n, h.n),
        "loss": None if outcome.loss is None else round(outcome.loss, 4),
        "cpu_seconds": round(time.process_time() - start, 2),
    }


def _row(trial: Trial, result: Result | None) -> Row:
    """One trial's row. It has no `result` if it was skipped, or if the budget did not reach it."""
    spec = trial.case.spec
    found: Row = dict.fromkeys(_VERDICTS, False if trial.skipped else None)
    if result and result.value:
        found |= result.value
    raw = found["distinguished"]
    before_training = False if trial.cannot_count else found["before_training"]
    audited = not trial.skipping and raw is not None and trial.ceiling is not None
    return {
        "pair": trial.pair.id,
        "part": trial.pair.part,
        "model": spec.label,
        "pe": spec.pe,
        "line_graph": trial.case.chain.line_graphs,
        "seed": trial.seed,
        "distinguished": False if trial.cannot_count else raw,
        "before_training": before_training if trial.untrained else None,
        "ceiling": trial.ceiling,
        "above_ceiling": trial.above_ceiling and raw if audited else None,
        "unreliable": found["unreliable"],
        "raw_count": raw,
        "missed": found["missed"],
        **{key: found.get(key) for key in ("t2", "t2_reliability", "epochs")},
        "ceiling_test": trial.bound.case.test.name if trial.bound else None,
        "preset": spec.preset,
        "statistic": "published" if spec.recipe.published else "floored",
        "dtype": spec.recipe.dtype,
        "device": found.get("device"),
        "seconds": round(result.seconds, 2) if result else 0.0,
        "note": _note(trial, result),
        "status": _status(trial, result),
        **{key: found.get(key) for key in ("nodes", "loss", "cpu_seconds")},
        **trial.case.chain.column,
    }


def _status(trial: Trial, result: Result | None) -> str:
    if result is None:
        return SKIPPED if trial.skipped else NOT_BEGUN
    return DONE if result.value else UNDECIDED


def _note(trial: Trial, result: Result | None) -> str:
    if result is None:
        return "skipped: above the ceiling" if trial.skipped else "the budget was spent"
    if not result.value:
        return result.note
    found = result.value
    if trial.above_ceiling and (found["distinguished"] or found["before_training"]):
        note = "above the ceiling" if found["distinguished"] else "before training, above the ceiling"
        return f"{note}: a false positive of the protocol" if trial.proven else note
    if found["missed"]:
        return "the embeddings differ, but only outside the span of their noise, where the published T² is blind"
    return ""
