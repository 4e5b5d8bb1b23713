"""A census of one task under each of several tests and at each depth, beside what isomorphism allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import renumbered
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.audit import jobs
from lgpe_cli.questions.audit.rows import ISOMORPHISM, Audit, AuditRow, with_layers_last
from lgpe_cli.questions.census.census import as_census, has_classes, identity, run_census, survey_job
from lgpe_cli.questions.census.isomorphic import reads_tensors
from lgpe_cli.questions.census.members import MEMBER_COLUMNS, member_rows
from lgpe_cli.questions.census.scores import scorer
from lgpe_cli.questions.plan import Case, Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.method import LARGE, Test

LEVELS = (Level.GRAPH, Level.NODE, Level.LINK)
DEFAULT_SECONDS = 60
_TESTS = ("1-wl", "rwse+adj-wl", "spd-wl", "rd-wl", "swl-vs", "3-wl")
_LINK_TESTS = ("1-wl", "ncn", "elph:2", "seal:1", "lglp:1", "swl-vs")


def default_tests(level: Level) -> tuple[str, ...]:
    """Cheapest first."""
    return _LINK_TESTS if level is Level.LINK else _TESTS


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
    live_code: bool = False
    """Whether the user's code exists only in this process, and so cannot be stopped."""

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
    isomorphic = _isomorphism(task, asked.plan, execution)
    first = np.array(isomorphic.value["by_labels"]) if isomorphic.value else None
    listed = [
        survey_job(task, case, execution)
        if case.test.method.model
        else _depths_job(task, _at_rounds(case, max(asked.rounds, default=None)), first, execution)
        for case in cases
    ]
    results = _run(listed, [_runs_here(task, asked, case, execution) for case in cases], execution)
    rows = [AuditRow(None, UNCHANGED, None, _of_isomorphism(task, isomorphic))]
    for case, result in zip(cases, results, strict=True):
        if case.test.method.model:
            rows.append(AuditRow(case.test, case.chain, None, _of_model(task, case.chain, result), case.depth))
        else:
            rows += _of_test(case.test, case.chain, result, asked.rounds)
    return Audit(len(task), rows), [isomorphic, *results]


def confused(task: Task, asked: AuditPlan, execution: Execution) -> tuple[Table, list[Result]]:
    """The members of the classes of isomorphism, and of each test at its end or at the depths that were asked for."""
    results = [_isomorphism(task, asked.plan, execution)]
    own: Sequence[Row] = [{"class": None, "note": f"undecided: {results[0].note}"}]
    if results[0].value:
        first = _finest(results[0].value)
        own = member_rows(task, renumbered(first), first)
    rows = [{"test": ISOMORPHISM, "line_graph": 0, "rounds": None} | row for row in own]
    for case in asked.cases(task):
        limits = _here(execution) if _runs_here(task, asked, case, execution) else _limited(execution)
        for rounds in [None] if case.test.method.model or not asked.rounds else asked.rounds:
            table, done = run_census(task, Plan([_at_rounds(case, rounds)]), limits, members=True)
            rows += [{"test": case.test.name, "line_graph": 0, "rounds": rounds} | row for row in table.rows]
            results += done
    rows = with_layers_last(rows)
    return Table(rows, columns=("test", "line_graph", "rounds", *MEMBER_COLUMNS)), results


def _at_rounds(case: Case, rounds: int | None) -> Case:
    return replace(case, settings=replace(case.settings, rounds=rounds))


def _isomorphism(task: Task, plan: Plan, execution: Execution) -> Result:
    by_tensors = any(reads_tensors(test, task.graphs) for test in plan.tests)
    task = task if by_tensors else task.for_built_in_tests
    settings = plan.cases[0].settings
    name = f"{settings.seed} {by_tensors} {identity(task, execution)}"
    job = Job(name, jobs.isomorphism, (task, settings, by_tensors))
    return run_jobs([job], _here(execution) if _is_quick(task, execution) else _limited(execution), ISOMORPHISM)[0]


def _depths_job(task: Task, case: Case, first: np.ndarray | None, execution: Execution) -> Job:
    """Its result holds scores, and so depends on the targets too."""
    test, chain = case.test, case.chain
    task = task.for_test(test, chain)
    targets = repr(task.targets.tolist()) if execution.store and task.targets is not None else ""
    return Job(
        f"{case.key} {identity(task, execution)} {first is None} {targets}",
        jobs.depths,
        (test, task, case.settings, chain, first),
        isolate=test.has_user_file or chain.has_user_file,
    )


def _run(listed: Sequence[Job], here: Sequence[bool], execution: Execution) -> list[Result]:
    results: dict[int, Result] = {}
    for wanted, limits in ((True, _here(execution)), (False, _limited(execution))):
        if places := [i for i, own in enumerate(here) if own == wanted]:
            results.update(zip(places, run_jobs([listed[i] for i in places], limits, "tests"), strict=True))
    return [results[i] for i in range(len(listed))]


def _runs_here(task: Task, asked: AuditPlan, case: Case, execution: Execution) -> bool:
    test, chain = case.test, case.chain
    if test.method.code or test.has_user_encoding or any(own.code_digest for own in chain.transforms):
        return asked.live_code
    return test.method.name == "1-wl" and not test.stack and chain == UNCHANGED and _is_quick(task, execution)


def _is_quick(task: Task, execution: Execution) -> bool:
    """On small graphs, colour refinement and isomorphism take less time than reading did, or a worker's start."""
    return task.graphs.sizes.max(initial=0) < LARGE and not execution.timeout and not execution.scheduler


def _here(execution: Execution) -> Execution:
    return replace(execution, jobs=1, timeout=None, scheduler=None)


def _limited(execution: Execution) -> Execution:
    return replace(execution, timeout=execution.timeout or DEFAULT_SECONDS)


def _finest(isomorphic: dict[str, Any]) -> np.ndarray:
    return np.array(isomorphic.get("by_tensors", isomorphic["by_labels"]), np.int64)


def _of_isomorphism(task: Task, result: Result) -> jobs.Figures:
    if not result.value:
        return {"note": result.note}
    first = _finest(result.value)
    return jobs.figures(scorer(task.targets), renumbered(first), first, result.value["evidence"])


def _of_model(task: Task, chain: Chain, result: Result) -> jobs.Figures:
    value = result.value or {"note": result.note}
    if not has_classes(value) or "failed_graphs" in value:
        return {key: figure for key, figure in value.items() if key not in ("labels", "twins")}
    found = as_census(value, task, chain)
    extras = {key: value[key] for key in ("note", "confirmed") if key in value}
    return jobs.figures(scorer(task.targets), found.labels, found.twins, found.evidence) | extras


def _of_test(test: Test, chain: Chain, result: Result, rounds: Sequence[int]) -> list[AuditRow]:
    each = result.value or [{"note": result.note}]
    if rounds:
        return [AuditRow(test, chain, depth, each[min(depth, len(each) - 1)]) for depth in rounds]
    limited = [AuditRow(test, chain, depth, own) for depth, own in enumerate(each)] if result.value else []
    return [*limited, AuditRow(test, chain, None, each[-1])]
