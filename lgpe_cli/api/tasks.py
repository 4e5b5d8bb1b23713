"""The functions that run tests on a collection of graphs, or on their nodes or links."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

from lgpe_cli.api.keywords import Names, Testing, TestingItems, public
from lgpe_cli.api.request import Request
from lgpe_cli.api.results import Census, Plot, as_frame, painter
from lgpe_cli.api.sending import obstacle, require_files_can_run
from lgpe_cli.ceiling.as_test import require_rounds_apply
from lgpe_cli.datasets import csl
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.questions.audit.audit import LEVELS, AuditPlan, confused, default_tests, run_audit, with_models
from lgpe_cli.questions.census.census import CSL_TESTS, as_census, run_census, survey_job
from lgpe_cli.questions.census.colours import run_colours
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.questions.sweep import SideBySide, swept
from lgpe_cli.runs.jobs import raise_failures, run_jobs
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.wl.colours import Level

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame

_AUDIT_TYPES = dict.fromkeys(("rounds", "classes", "failures", "confirmed", "class", "size", "distinct"), "Int64")


@overload
def census(
    graphs: Any,
    test: str | None = ...,
    *,
    level: str = ...,
    members: Literal[False] = ...,
    **options: Unpack[TestingItems],
) -> Census: ...
@overload
def census(
    graphs: Any, test: Names | None = ..., *, level: str = ..., members: bool = ..., **options: Unpack[TestingItems]
) -> "Frame": ...
@public
def census(
    graphs: Any,
    test: Names | None = None,
    *,
    level: str = "graph",
    members: bool = False,
    **options: Unpack[TestingItems],
) -> "Census | Frame":
    """Split graphs, or at the `level` node, pair or link those parts of them, into the classes that a test confuses.

    `items` lists the nodes or links, as a file, a table, a list or a mask; `keep_edges` leaves links in the graph.
    The default test is your own, if you give one; or else 1-wl, and 3-wl for pairs of nodes. A list of tests or of
    other settings, or `members`, gives the table of `lgpe census` in place of a `Census`.

    >>> census(["cycle:6", "prism:3", "complete-bipartite:3,3"]).members
    [[1, 2]]
    """
    request, chosen = Request(options), Level.parse(level, list(Level))
    plan = request.plan(test, _unless_own(request, "3-wl" if chosen is Level.PAIR else "1-wl"))
    task = request.task(graphs, chosen, plan.only_models)
    if members or len(plan.tests) > 1 or not isinstance(test, str | None) or _has_lists(request):
        return _census_table(request, task, plan, members)
    ((tested, chain),) = plan.cases
    execution = request.execution(plan)
    (result,) = run_jobs([survey_job(task, plan, tested, chain, execution)], execution)
    raise_failures([result])
    if result.needs:
        raise InputError(result.note)
    value = result.value or {"note": result.note}
    if "labels" not in value:
        raise RunError(value["note"])
    found = replace(as_census(value, task, chain), notes=request.notes())
    return Census(**vars(found), test=tested.name)


@public
def run_csl(tests: Names | None = None, *, members: bool = False, **options: Unpack[Testing]) -> "Frame":
    """How many of CSL's 10 classes each test separates, and which skips it merges.

    >>> run_csl(["1-wl", "rd-wl"])["classes"].tolist()
    [1, 10]
    """
    request = Request(options)
    return _census_table(request, Task.of_all(csl.load()), request.plan(tests, CSL_TESTS), members, csl.SKIPS)


@public
def colours(graphs: Any, test: str | None = None, *, level: str = "node", **options: Unpack[TestingItems]) -> "Frame":
    """The stable colours of nodes, pairs or links, under 1-wl or your own test. `attrs` holds their `evidence`.

    >>> colours("path:4")["colour"].tolist()
    [0, 1, 1, 0]
    """
    request, chosen = Request(options), Level.parse(level, (Level.NODE, Level.PAIR, Level.LINK))
    plan = request.plan(test, _unless_own(request, "1-wl"))
    if len(plan.tests) != 1 or len(plan.chains) != 1:
        raise InputError("colours takes one test, and one number as line_graph")
    task = request.task(graphs, chosen, plan.only_models, scored=False)
    table, evidence = run_colours(task, plan, request.execution(plan))
    return as_frame(table, request.notes(), evidence=evidence)


@public
def audit(
    graphs: Any,
    tests: Names | None = None,
    *,
    level: str = "graph",
    members: bool = False,
    plot: Plot = None,
    **options: Unpack[TestingItems],
) -> "Frame":
    """Whether expressiveness limits a task: the table of `lgpe audit`, with its sentence in `attrs["conclusion"]`.

    `items` and `keep_edges` are as in `census`. `timeout` is for each test, and a minute by default. Your own code
    has a limit only if you give one and it can go to another process.

    >>> audit(["cycle:6", "path:6", "EwCW"], "1-wl")["classes"].tolist()
    [3, 1, 2, 2]
    """
    request, chosen, paint = Request(options), Level.parse(level, LEVELS), painter(plot)
    depths, own = sorted(set(request.counts("rounds"))), request.own_tests()

    def plan_with(layers: int | None) -> Plan:
        plan = request.plan_at(layers, tests or [*default_tests(chosen), *own])
        return with_models(plan, request.tests(own, layers))

    layered = SideBySide.of(swept(plan_with, None, request.counts("layers")))
    plan = layered.plan
    require_rounds_apply(plan.tests, max(depths, default=None))
    execution = request.limits()
    stays_here = execution.jobs == 1 and not execution.timeout
    if not stays_here and (why := obstacle(plan)):
        request.note([f"your code ran in this process, with no time limit, since {why}"])
        stays_here = True
    if stays_here:
        require_files_can_run(plan)
    asked = AuditPlan(plan, not tests, depths, live_code=stays_here)

    task = request.task(graphs, chosen, plan.only_models)
    found, results = run_audit(task, asked, execution)
    table, more = confused(task, asked, execution) if members else (found.table(), [])
    raise_failures(results + more)

    def draw() -> "Figure":
        from lgpe_cli.questions.audit.picture import draw_audit

        return draw_audit(found)

    conclusion = found.conclusion()
    table = layered.with_layers(replace(table, caption=conclusion))
    return as_frame(table, request.notes(), paint(draw), _AUDIT_TYPES, conclusion=conclusion)


def _unless_own(request: Request, default: str) -> list[str]:
    return [] if request.own_tests() else [default]


def _has_lists(request: Request) -> bool:
    """The kind of result goes by the kind of the arguments, and not by the length of a list."""
    return any(isinstance(request[name], Iterable) for name in ("line_graph", "rounds", "layers"))


def _census_table(request: Request, task: Task, plan: Plan, members: bool, names: tuple[int, ...] = ()) -> "Frame":
    table, results = run_census(task, plan, request.execution(plan), members, names)
    raise_failures(results)
    return as_frame(table, request.notes())
