"""The commands that run tests on a collection of graphs, or on their nodes or links."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import DataFolder, Plotting, ReadingItems, Testing, graphs_argument, which_tests
from lgpe_cli.support.errors import InputError, RunError
from lgpe_cli.support.options import Counts, Names, as_list, command_options, is_several, option_group, setting
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame
    from lgpe_cli.api.results import Census
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.questions.plan import Plan
    from lgpe_cli.runs.jobs import Execution
    from lgpe_cli.wl.tests import Test

CSL_TESTS = ("adj-wl", "spd-wl", "rd-wl", "rwse", "3-wl")
"""The tests to run on CSL when none is named."""
_AUDIT_DTYPES = dict.fromkeys(
    ("rounds", "classes", "failures", "confirmed", "class", "size", "distinct", "seen"), "Int64"
)


@option_group
class ListingMembers:
    """Whether to list the classes, in place of counting them."""

    members: bool = setting("List the members of each class that has several.", default=False)


@option_group
class SplittingItems(ReadingItems):
    """Which items are for training, and which are scored."""

    split: Any = setting(
        "The column of the molecules or of the items that says train or test, or two masks as A,B. "
        "Each row is then about the test items.",
        "KEY",
        in_python="Or (train, test): masks, their names, or positions among the items.",
    )


@command_options
class CensusOptions(ListingMembers, SplittingItems, Testing):
    graphs: Any = graphs_argument()
    test: Names | None = which_tests()
    _: KW_ONLY
    level: str = setting("What to split: graph, node, pair or link.", "L", default="graph")


def census(options: CensusOptions, caller: Caller) -> Answer[Any]:
    """Split graphs, or their nodes, pairs of nodes or links, into the classes that a test cannot tell apart.

    The default test is 1-wl, and 3-wl for pairs of nodes.

    In Python, your own code takes that test's place. The result is a `Census`; but a list of tests or of other
    settings, or `members`, gives the command's table.

    >>> from lgpe_cli import census
    >>> census(["cycle:6", "prism:3", "complete-bipartite:3,3"]).members
    [[1, 2]]
    """
    from lgpe_cli.questions.census.census import census_notes, run_census
    from lgpe_cli.wl.colours import Level

    level = Level.parse(options.level, list(Level))
    default_test = "3-wl" if level is Level.PAIR else "1-wl"
    only_own_code = options.own_test_names() and not caller.is_command
    plan = options.plan(options.test, [] if only_own_code else [default_test])
    task = options.read_task(options.graphs, level, caller, plan.only_models, split=options.split)
    execution = options.execution(caller)
    caller.tell(census_notes(task, plan, execution))
    # The kind of result goes by the kind of the arguments, and not by the length of a list.
    has_list = any(map(is_several, (options.test, options.line_graph, options.rounds, options.layers)))
    if caller.is_command or options.members or has_list or len(plan.cases) > 1:
        return table_answer(*run_census(task, plan, execution, options.members))
    return _one_census(task, plan, execution)


def _one_census(task: "Task", plan: "Plan", execution: "Execution") -> "Answer[Census]":
    """The `Census` under a plan's one test. If that is undecided there is none, and this raises."""
    from lgpe_cli.api.results import Census
    from lgpe_cli.questions.census.census import as_item_classes, census_job
    from lgpe_cli.runs.jobs import raise_failures, run_jobs

    (case,) = plan.cases
    (result,) = run_jobs([census_job(task, case, execution)], execution)
    raise_failures([result])
    if result.needs:
        raise InputError(result.note)
    value = result.value or {"note": result.note}
    if "labels" not in value:
        raise RunError(f"the classes of {case.test.name} are undecided: {value['note']}")
    classes = as_item_classes(value, task, case)
    return Answer(None, lambda notes, _: Census(**vars(replace(classes, notes=notes)), test=case.test.name))


@command_options
class RunCslOptions(ListingMembers, DataFolder, Testing):
    tests: Names | None = which_tests()


def run_csl(options: RunCslOptions, caller: Caller) -> "Answer[Frame]":
    """How many of CSL's 10 classes each test separates, and which skips it merges.

    >>> from lgpe_cli import run_csl
    >>> run_csl(["1-wl", "rd-wl"])["classes"].tolist()
    [1, 10]
    """
    from lgpe_cli.datasets import csl
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.questions.census.census import run_census

    task, plan = Task.of_all(csl.load()), options.plan(options.tests, CSL_TESTS)
    return table_answer(*run_census(task, plan, options.execution(caller), options.members, csl.SKIPS))


@command_options
class ColoursOptions(ReadingItems, Testing):
    graphs: Any = graphs_argument()
    test: Names | None = which_tests()
    _: KW_ONLY
    level: str = setting("What to colour: node, pair or link.", "L", default="node")


def colours(options: ColoursOptions, caller: Caller) -> "Answer[Frame]":
    """The stable colours of nodes, pairs of nodes or links, comparable across the graphs of this call.

    The default test is your own, if you give one, and else 1-wl.

    In Python, `attrs["evidence"]` says whether the colours are exact.

    >>> from lgpe_cli import colours
    >>> colours("path:4")["colour"].tolist()
    [0, 1, 1, 0]
    """
    from lgpe_cli.questions.census.census import run_colours
    from lgpe_cli.wl.colours import Level

    level = Level.parse(options.level, (Level.NODE, Level.PAIR, Level.LINK))
    plan = options.plan(options.test, [] if options.own_test_names() else ["1-wl"])
    if len(plan.tests) != 1 or len(plan.chains) != 1:
        one_chain = f"at most one {option('transform')} and one {option('line_graph')}"
        raise InputError(f"colours takes one {option('test')}, with {one_chain}")
    task = options.read_task(options.graphs, level, caller, plan.only_models, scored=False)
    table, evidence = run_colours(task, plan, options.execution(caller))
    if evidence == "numeric":
        caller.tell(["these colours are numeric: real numbers were compared with a tolerance"])
    return table_answer(table, attrs={"evidence": evidence})


@command_options
class AuditOptions(Plotting, ListingMembers, SplittingItems, Testing):
    graphs: Any = graphs_argument()
    tests: Names | None = which_tests()
    _: KW_ONLY
    level: str = setting("What is to be predicted: graph, node or link.", "L", default="graph")
    rounds: Counts | None = setting("Only this depth. By default, all.", "N", repeatable=True, least=0)
    timeout: float | None = setting(
        "Time limit for one test, in seconds. By default, 60.",
        "SECONDS",
        in_python="Your own code has a limit only if you give one, or use several workers.",
    )


def audit(options: AuditOptions, caller: Caller) -> "Answer[Frame]":
    """Is expressiveness the limit on this data, and what is the cheapest test with which it is not?

    Each row bounds the scores on the very items that it counts: all of them pooled, or the test items of a split.
    A layer that divides by its neighbours' degrees, as GCN's does, is one round ahead.

    In Python, the closing sentence is in `attrs["conclusion"]`.

    >>> from lgpe_cli import audit
    >>> audit(["cycle:6", "path:6", "EwCW"], "1-wl")["classes"].tolist()
    [3, 1, 2, 2]
    """
    from lgpe_cli.questions.audit.audit import LEVELS, AuditPlan, audit_members, default_tests, run_audit, with_models
    from lgpe_cli.questions.audit.picture import draw_audit
    from lgpe_cli.questions.plan import Plan, each_depth, require_rounds_apply
    from lgpe_cli.wl.colours import Level

    level = Level.parse(options.level, LEVELS)
    rounds, own_names = sorted(set(as_list(options.rounds))), options.own_test_names()

    def tests_with(directed: bool, layers: int | None) -> "Sequence[Test]":
        tests = options.distinct_tests(options.tests or [*default_tests(level, directed), *own_names], layers)
        return with_models(tests, options.parse_tests(own_names, layers))

    # One job gives a test's rows for all rounds, so only the layers make further cases.
    depths, execution = each_depth(None, as_list(options.layers)), options.execution(caller)
    plan = Plan.at_depths(partial(tests_with, False), depths, options.chains(), options.settings())
    require_rounds_apply(plan.tests, max(rounds, default=None))
    stays_here = not caller.is_command and execution.jobs == 1 and not execution.timeout

    task = options.read_task(options.graphs, level, caller, plan.only_models, split=options.split)
    if task.graphs.directed.any():
        plan = Plan.at_depths(partial(tests_with, True), depths, options.chains(), options.settings())
    asked = AuditPlan(plan, not options.tests, rounds, own_code_stays_here=stays_here)
    audited, results = run_audit(task, asked, execution)
    table, member_results = audit_members(task, asked, execution) if options.members else (audited.table(), [])
    conclusion = audited.conclusion()
    table, attrs = replace(table, caption=conclusion), {"conclusion": conclusion}
    return table_answer(
        table, results + member_results, dtypes=_AUDIT_DTYPES, attrs=attrs, draw=partial(draw_audit, audited)
    )
