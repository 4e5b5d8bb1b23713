"""The commands that look at one pair or one collection."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lgpe_cli.cli.choosing import Tests
from lgpe_cli.cli.options import SOURCE_HELP, DataDir, Plot, Source, tell
from lgpe_cli.cli.reading import Input, Items
from lgpe_cli.cli.running import Run, deliver, open_store
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.questions.pairs.verdicts import Plan

Members = Annotated[bool, Option("--members", help="List the members of each class that has several.")]


def compare(
    a: Annotated[str, Argument(metavar="A", help=SOURCE_HELP)],
    tests: Tests,
    source: Input,
    run: Run,
    b: Annotated[str | None, Argument(metavar="[B]", help="Leave it out if A holds a pair.")] = None,
    plot: Plot = None,
) -> None:
    """One pair: a verdict for each test, and why."""
    from lgpe_cli.questions.pairs.comparison import bounded, compare_pair, ladder
    from lgpe_cli.runs.jobs import raise_failures

    named = tests.plan(run.seed, ()) if tests.test else None
    pair = source.sources(run.seed, bool(named and named.only_models)).pair(a, b)
    plan, execution = named or tests.plan(run.seed, ladder(pair)), run.execution()
    if plot:
        from lgpe_cli.output import pictures
        from lgpe_cli.questions.pairs.drawing import draw_comparison

        format, picture = pictures.image_format(plot), open_store(plot, run.force, run.seed, "--plot")
    comparison, results = compare_pair(pair, plan, execution if tests.test else bounded(execution, pair, plan.chains))
    run.show(comparison.table())
    raise_failures(results)
    if plot:
        deliver(pictures.image(draw_comparison(comparison, plan.settings), format), picture)


def census(
    file: Source,
    tests: Tests,
    source: Items,
    run: Run,
    members: Members = False,
    level: Annotated[str, Option(metavar="L", help="What to split: graph, node, pair or link.")] = "graph",
) -> None:
    """Split graphs, or their nodes, pairs of nodes or links, into the classes that a test cannot tell apart."""
    from lgpe_cli.wl.colours import Level

    chosen = Level.parse(level, list(Level))
    plan = tests.plan(run.seed, ("3-wl" if chosen is Level.PAIR else "1-wl",))
    _census(source.task(file, chosen, run.seed, plan.only_models), plan, run, members)


def colours(
    file: Source,
    tests: Tests,
    source: Items,
    run: Run,
    level: Annotated[str, Option(metavar="L", help="What to colour: node, pair or link.")] = "node",
) -> None:
    """The stable colours of nodes, pairs of nodes or links, comparable across the graphs of this call."""
    from lgpe_cli.questions.census.colours import run_colours
    from lgpe_cli.wl.colours import Level

    chosen = Level.parse(level, (Level.NODE, Level.PAIR, Level.LINK))
    plan = tests.plan(run.seed, ())
    if len(plan.tests) != 1 or len(plan.chains) != 1:
        raise InputError("colours takes one --test, with at most one --transform and one --line-graph")
    task = source.task(file, chosen, run.seed, plan.only_models, scored=False)
    table, evidence = run_colours(task, plan, run.execution())
    if evidence == "numeric":
        tell(["these colours are numeric: real numbers were compared with a tolerance"])
    run.show(table)


def run_csl(tests: Tests, run: Run, members: Members = False, data_dir: DataDir = None) -> None:
    """How many of CSL's 10 classes each test separates, and which skips it merges."""
    from lgpe_cli.datasets import csl
    from lgpe_cli.datasets.tasks import Task
    from lgpe_cli.questions.census.census import CSL_TESTS

    plan = tests.plan(run.seed, CSL_TESTS)
    _census(Task.of_all(csl.load()), plan, run, members, csl.SKIPS)


def _census(task: "Task", plan: "Plan", run: Run, members: bool, names: tuple[int, ...] = ()) -> None:
    from lgpe_cli.questions.census.census import run_census
    from lgpe_cli.runs.jobs import raise_failures

    table, results = run_census(task, plan, run.execution(), members, names)
    run.show(table)
    raise_failures(results)
