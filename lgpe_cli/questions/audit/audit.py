"""A census of one task under each of several tests and at each depth, beside what isomorphism allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import renumbered
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.audit.report import ISOMORPHISM, Audit, AuditRow, RowFigures, with_layers_last
from lgpe_cli.questions.census.census import (
    census_job,
    first_by_labels,
    has_classes,
    isomorphism_job,
    labels_and_twins,
    pairs_within,
    run_census,
    task_key,
)
from lgpe_cli.questions.census.items import MEMBER_COLUMNS, member_rows, reads_tensors
from lgpe_cli.questions.census.layout import laid_out
from lgpe_cli.questions.census.leaks import first_copies, leak_sentence, tensors_sentence
from lgpe_cli.questions.census.scores import SHUFFLES, Scorer
from lgpe_cli.questions.plan import Case, Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.classes import classes_by_round
from lgpe_cli.wl.colours import Colours, Level, colours_by_round
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.method import LARGE, Test
from lgpe_cli.wl.tests import Settings

LEVELS = (Level.GRAPH, Level.NODE, Level.LINK)
DEFAULT_SECONDS = 60
_DUPLICATES = "duplicates"
_TWO_KINDS_OF_ISOMORPHISM = (
    "isomorphism and the models go by all tensors; the tests see only labels, and their failures count against those"
)
_TESTS = ("1-wl", "rwse+adj-wl", "spd-wl", "rd-wl", "swl-vs", "3-wl")
_LINK_TESTS = ("1-wl", "ncn", "elph:2", "seal:1", "lglp:1", "swl-vs")


def default_tests(level: Level, directed: bool = False) -> tuple[str, ...]:
    """Cheapest first. `adj-wl` follows arcs one way only, and a model may pass its messages the other way."""
    tests = _LINK_TESTS if level is Level.LINK else _TESTS
    return tuple(name.replace("+adj-wl", "-1-wl") for name in tests) if directed else tests


def with_models(tests: Sequence[Test], own_tests: Sequence[Test]) -> Sequence[Test]:
    """The models among the user's own tests are rows too, unless `tests` has chosen among them."""
    if any(test.method.model for test in tests):
        return tests
    return [*tests, *(test for test in own_tests if test.method.model)]


@dataclass(frozen=True)
class AuditPlan:
    plan: Plan
    by_default: bool
    """Whether the user named no test."""
    rounds: Sequence[int] = ()
    """The depths that were asked for, if not all."""
    own_code_stays_here: bool = False
    """Whether the user's code runs in this process, and so has no time limit."""

    def cases(self, task: Task) -> list[Case]:
        cases = list(self.plan.cases)
        if task.level is not Level.GRAPH and any(chain.changes_graphs for chain in self.plan.chains):
            way_out = f"drop {option('line_graph')} and {option('transform')}"
            raise InputError(f"an audit of {task.level}s is about the graph as it is; {way_out}")
        if not self.by_default:
            return cases
        if task.level is Level.GRAPH and list(self.plan.chains) == [UNCHANGED]:
            cases.insert(1, replace(cases[0], chain=Chain(line_graphs=1)))
        if task.graphs.directed.any():
            remark(f"{test.name} has no meaning on a directed graph" for test in self.plan.tests if not test.directed)
            return [case for case in cases if case.test.directed]
        return cases


def run_audit(task: Task, asked: AuditPlan, execution: Execution) -> tuple[Audit, list[Result]]:
    cases = asked.cases(task)
    isomorphic = _run_isomorphism(task, asked.plan, execution)
    first_isomorphic_item = first_by_labels(isomorphic)
    jobs = [
        census_job(task, case, execution)
        if case.test.method.model
        else _rounds_job(task, _at_rounds(case, max(asked.rounds, default=None)), first_isomorphic_item, execution)
        for case in cases
    ]
    results = _run_here_or_in_workers(jobs, [_runs_here(task, asked, case, execution) for case in cases], execution)
    scorer = Scorer(task.scored_targets, asked.plan.cases[0].settings.seed, task.first_listings)
    rows = [AuditRow(None, UNCHANGED, None, _isomorphism_figures(task, scorer, isomorphic))]
    for case, result in zip(cases, results, strict=True):
        if case.test.method.model:
            rows.append(AuditRow(case.test, case.chain, None, _model_figures(task, scorer, result), case.depth))
        else:
            rows += _rows_of_test(case.test, case.chain, result, asked.rounds)
    copies = first_copies(task, first_isomorphic_item)
    first_in_row = _first_isomorphic_in(isomorphic.value) if isomorphic.value else None
    if isomorphic.value and isomorphic.value.get("by_tensors") not in (None, isomorphic.value["by_labels"]):
        remark([_TWO_KINDS_OF_ISOMORPHISM])
    leak = f"{leak_sentence(task, copies)} {tensors_sentence(task, copies, first_in_row)}".strip()
    blind_scores = scorer.scores(np.zeros(task.scored_items, np.int32))
    audit = Audit(task.scored_items, task.level, task.is_test is not None, rows, leak, blind_scores)
    return audit, [isomorphic, *results]


def audit_members(task: Task, asked: AuditPlan, execution: Execution) -> tuple[Table, list[Result]]:
    """The members of the classes of isomorphism, and of each test at its end or at the depths that were asked for."""
    results = [_run_isomorphism(task, asked.plan, execution)]
    isomorphism_rows: Sequence[Row] = [{"class": None, "note": f"undecided: {results[0].note}"}]
    first = _first_isomorphic_in(results[0].value) if results[0].value else None
    if first is not None:
        isomorphism_rows = member_rows(task, renumbered(first), first)
    rows = [{"test": ISOMORPHISM, "line_graph": 0, "rounds": None} | row for row in isomorphism_rows]
    if (copies := first_copies(task, first_by_labels(results[0]))) is not None:
        # Copies whose tensors differ lie in no one class of isomorphism, and so get rows of their own.
        unlisted = [row for row in member_rows(task, renumbered(copies), first) if row["distinct"] != 1]
        rows += [{"test": _DUPLICATES, "line_graph": 0, "rounds": None} | row for row in unlisted]
    for case in asked.cases(task):
        limits = (
            _in_this_process(execution) if _runs_here(task, asked, case, execution) else _with_time_limit(execution)
        )
        for rounds in [None] if case.test.method.model or not asked.rounds else asked.rounds:
            table, census_results = run_census(task, Plan([_at_rounds(case, rounds)]), limits, members=True)
            rows += [{"test": case.test.name, "line_graph": 0, "rounds": rounds} | row for row in table.rows]
            results += census_results
    rows = with_layers_last(rows)
    return laid_out(Table(rows, columns=("test", "line_graph", "rounds", *MEMBER_COLUMNS))), results


def _at_rounds(case: Case, rounds: int | None) -> Case:
    return replace(case, settings=replace(case.settings, rounds=rounds))


def _run_isomorphism(task: Task, plan: Plan, execution: Execution) -> Result:
    by_tensors = any(reads_tensors(test, task.graphs) for test in plan.tests)
    job = isomorphism_job(task, plan.cases[0].settings, by_tensors, execution)
    return run_jobs(
        [job], _in_this_process(execution) if _is_quick(task, execution) else _with_time_limit(execution), ISOMORPHISM
    )[0]


def _rounds_job(task: Task, case: Case, first: np.ndarray | None, execution: Execution) -> Job:
    """Its result holds scores, and so depends on the targets and their shuffles too."""
    task = task.for_test(case.test, case.chain)
    targets = repr(task.targets.tolist()) if execution.store and task.targets is not None else ""
    return case.job(figures_by_round, f"{task_key(task, execution)} {first is None} {targets} {SHUFFLES}", task, first)


def _run_here_or_in_workers(jobs: Sequence[Job], runs_here: Sequence[bool], execution: Execution) -> list[Result]:
    results: dict[int, Result] = {}
    for wanted, limits in ((True, _in_this_process(execution)), (False, _with_time_limit(execution))):
        if positions := [i for i, is_here in enumerate(runs_here) if is_here == wanted]:
            results.update(zip(positions, run_jobs([jobs[i] for i in positions], limits, "tests"), strict=True))
    return [results[i] for i in range(len(jobs))]


def _runs_here(task: Task, asked: AuditPlan, case: Case, execution: Execution) -> bool:
    test, chain = case.test, case.chain
    if test.method.code or test.has_user_encoding or any(transform.code_digest for transform in chain.transforms):
        return asked.own_code_stays_here
    return test.method.name == "1-wl" and not test.stack and chain == UNCHANGED and _is_quick(task, execution)


def _is_quick(task: Task, execution: Execution) -> bool:
    """On small graphs, colour refinement and isomorphism take less time than reading did, or a worker's start."""
    return task.graphs.sizes.max(initial=0) < LARGE and not execution.timeout and not execution.scheduler


def _in_this_process(execution: Execution) -> Execution:
    return replace(execution, jobs=1, timeout=None, scheduler=None)


def _with_time_limit(execution: Execution) -> Execution:
    return replace(execution, timeout=execution.timeout or DEFAULT_SECONDS)


def _first_isomorphic_in(isomorphic: dict[str, Any]) -> np.ndarray:
    return np.array(isomorphic.get("by_tensors", isomorphic["by_labels"]), np.int64)


def _isomorphism_figures(task: Task, scorer: Scorer, result: Result) -> RowFigures:
    if not result.value:
        return {"note": result.note}
    first = _first_isomorphic_in(result.value)
    return _figures(task, scorer, first, first, result.value["evidence"])


def _model_figures(task: Task, scorer: Scorer, result: Result) -> RowFigures:
    value = result.value or {"note": result.note}
    if not has_classes(value) or "failed_graphs" in value:
        return {key: figure for key, figure in value.items() if key not in ("labels", "twins")}
    extras = {key: value[key] for key in ("note", "confirmed") if key in value}
    return _figures(task, scorer, *labels_and_twins(value), value["evidence"]) | extras


def _rows_of_test(test: Test, chain: Chain, result: Result, rounds: Sequence[int]) -> list[AuditRow]:
    by_round = result.value or [{"note": result.note}]
    if rounds:
        return [AuditRow(test, chain, depth, by_round[min(depth, len(by_round) - 1)]) for depth in rounds]
    limited = [AuditRow(test, chain, depth, figures) for depth, figures in enumerate(by_round)] if result.value else []
    return [*limited, AuditRow(test, chain, None, by_round[-1])]


def figures_by_round(case: Case, task: Task, first: np.ndarray | None, memory: float) -> list[RowFigures]:
    """The job for a test: its figures from 0 rounds to the first depth that is as good as any.

    `first` has each item's first isomorphic one.
    """
    by_round: list[RowFigures] = []
    scorer = Scorer(task.scored_targets, case.settings.seed, task.first_listings)
    least_seen = None if first is None else task.seen(first)
    earlier_classes = None
    for colours in _colours_by_round(case.test, task, case.settings_within(memory), case.chain, first):
        all_classes = None if colours.doubtful else colours.numbers.max(initial=-1) + 1
        if colours.doubtful:
            by_round.append({"note": colours.note} if colours.note else {"evidence": "numeric", "note": DOUBTFUL})
        elif all_classes == earlier_classes:
            by_round.append(by_round[-1])
        else:
            by_round.append(_figures(task, scorer, colours.numbers, first, "numeric" if colours.numeric else "exact"))
        earlier_classes = all_classes
        if by_round[-1].get("failures") == 0 and by_round[-1]["seen"] == least_seen:
            break
    last = by_round[-1]
    return by_round[: by_round.index(last) + 1] if "classes" in last else by_round


def _figures(task: Task, scorer: Scorer, labels: np.ndarray, first: np.ndarray | None, evidence: str) -> RowFigures:
    """`labels` and `first` are of all items, and the figures of those that are scored."""
    scored_labels = task.scored(labels)
    return {
        "classes": int(np.count_nonzero(np.bincount(scored_labels))),
        "failures": None if first is None else pairs_within(scored_labels) - pairs_within(task.scored(first)),
        "scores": scorer.scores(scored_labels),
        "shuffled": scorer.shuffled(scored_labels),
        "seen": task.seen(labels),
        "evidence": evidence,
    }


def _colours_by_round(
    test: Test, task: Task, settings: Settings, chain: Chain, first: np.ndarray | None
) -> Iterator[Colours]:
    if task.level is not Level.GRAPH:
        yield from map(task.of_items, colours_by_round(test, task.graphs, task.level, settings, task.links))
        return
    # One graph stands for its isomorphic copies, so that a run ends once the others are told apart.
    distinct, index = np.unique(np.arange(len(task)) if first is None else first, return_inverse=True)
    for partition in classes_by_round(test, task.graphs.take(distinct), settings, chain):
        yield Colours(renumbered(partition.classes[index]), partition.numeric, partition.doubtful, note=partition.note)
