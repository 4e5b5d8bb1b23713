"""The functions that ask about tests themselves: their order, their witnesses, and the papers' theorems."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lgpe_cli.api.keywords import Chaining, Counts, Names, OwnCode, Reading, Running, TestingGraphs, public
from lgpe_cli.api.request import Request, as_list
from lgpe_cli.api.results import Plot, as_frame, painter
from lgpe_cli.api.sending import obstacle
from lgpe_cli.ceiling.as_test import require_rounds_apply
from lgpe_cli.formats import ReadOptions
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.depths import Answer, joined
from lgpe_cli.questions.hierarchy.hierarchy import steps
from lgpe_cli.questions.hierarchy.place import Scope, place_at_depths
from lgpe_cli.questions.hunt.hunt import FAMILY_SECONDS, Goal, hunt_collection, hunt_families
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.questions.patterns import questions, search, tables
from lgpe_cli.questions.sweep import over_steps
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.errors import InputError, require_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame

_WITNESS_COLUMNS = ("nodes", "edges", "a", "b")


class Placing(Running, OwnCode, total=False):
    """The keywords of `place`."""

    rounds: Counts | None


class Hunting(Chaining, Placing, Reading):
    """The keywords of `hunt`."""


class Verifying(Running, Reading):
    """The keywords of `verify`."""


@public
def place(
    test: str,
    against: Names | None = None,
    *,
    connected: bool = False,
    max_nodes: int | None = None,
    plot: Plot = None,
    **options: Unpack[Placing],
) -> "Frame":
    """Where a test sits among others, by default every built-in family, with the columns of `lgpe place`.

    >>> place("sswl", ["gswl", "lfwl", "3-wl"])["relation"].tolist()
    ['stronger', 'incomparable', 'weaker']
    """
    request, paint = Request(options), painter(plot)
    if plot and len(request.depths()) > 1:
        raise InputError("plot= draws one depth; give one number as rounds= and as layers=")
    tests_with = partial(request.tests, [test, *as_list(against)])
    execution = request.execution(Plan(tests_with(request.depths()[0].layers)))
    scope = Scope(connected, None if max_nodes is None else require_count("max_nodes", max_nodes))
    rounds, layers = request.counts("rounds"), request.counts("layers")
    found = place_at_depths(tests_with, rounds, layers, scope, request.seed, execution)
    raise_failures(found.results)
    request.note(found.messages())

    def draw() -> "Figure":
        from lgpe_cli.output import diagram
        from lgpe_cli.questions.hierarchy import place_diagram

        (placement,) = found.at.values()
        return diagram.draw(place_diagram.diagram(placement))

    return as_frame(found.table(), request.notes(), paint(draw))


@public
def hierarchy(*, plot: Plot = None, **options: Unpack[Running]) -> "Frame":
    """The theorems that order the built-in tests, with a witness for each strict step."""
    request, paint = Request(options), painter(plot)
    table = steps(request.seed, request.limits())

    def draw() -> "Figure":
        from lgpe_cli.output.hierarchy import hierarchy_picture

        return hierarchy_picture(table.rows)

    return as_frame(table, request.notes(), paint(draw))


@public
def patterns(
    tests: Names | None = None,
    nodes: int | None = None,
    *,
    pattern: Any = None,
    per_pattern: bool = False,
    level: str = "graph",
    **options: Unpack[TestingGraphs],
) -> "Frame":
    """Which patterns the tests can count, with the columns of `lgpe patterns`.

    It asks about all connected patterns of up to `nodes` nodes, or else about `pattern`, one graph or several.

    >>> patterns("3-wl", pattern=["cycle:7", "cycle:8"])["subgraphs"].tolist()
    ['yes', 'no']
    """
    request = Request(options)
    plan = request.plan(tests, questions.DEFAULT_TESTS)
    sources = [(str(own) if isinstance(own, str | Path) else None, request.graphs(own)) for own in _each(pattern)]
    asked = questions.chosen(nodes, None if pattern is None else sources, level)
    tabulate = tables.per_pattern if per_pattern or sources else tables.by_size

    def ask(step: Plan) -> Answer:
        inquiries, results = search.inquire([named.pattern for named in asked], step, request.execution(step))
        request.note(tables.notes(inquiries))
        return tabulate(asked, inquiries), results

    table, results = over_steps(plan, ask)
    raise_failures(results)
    return as_frame(table, request.notes())


@public
def hunt(
    test: str,
    against: str,
    graphs: Any = None,
    *,
    family: Names | None = None,
    max_nodes: int | None = None,
    keep: int = 1,
    **options: Unpack[Hunting],
) -> "Frame":
    """Search families, or else `graphs`, for pairs that `test` tells apart and `against` does not.

    The table is that of `lgpe hunt --format csv`, and `attrs["witnesses"]` holds the `keep` smallest pairs as graph6.
    `timeout` is for the whole search at one depth: by default a minute for families, and none for `graphs`.

    >>> hunt("spd-wl", "1-wl", family="small", max_nodes=6).attrs["witnesses"]
    [('EqGW', 'EJaG')]
    """
    request = Request(options)
    if require_count("keep", keep) < 1:
        raise InputError("keep is the number of witnesses, from 1 up")
    given = None if graphs is None else request.graphs(graphs)
    depths, found_at, witnesses = request.depths(), [], []
    for depth in depths:
        tests = request.tests([test, against], depth.layers)
        require_rounds_apply(tests, depth.rounds)
        goal = Goal(tests[0], tests[1], request.chain(), keep, request.seed, depth.rounds)
        if given is None:
            found = hunt_families(goal, as_list(family), max_nodes, _budget(request, goal, FAMILY_SECONDS))
        else:
            found = hunt_collection(goal, given, ReadOptions(), _budget(request, goal, None))
        request.note(found.messages())
        shown = [dict(zip(_WITNESS_COLUMNS, witness, strict=True)) for witness in found.witnesses]
        found_at.append(Table(found.rows(goal), shown, columns=_WITNESS_COLUMNS))
        witnesses += [(row["a"], row["b"]) for row in shown]
    return as_frame(joined(depths, found_at), request.notes(), witnesses=witnesses)


@public
def verify(claims: Names | None = None, *, on: Any = None, **options: Unpack[Verifying]) -> "Frame":
    """Check the papers' theorems by computation, `on` your graphs too. A claim that fails has the status FAILED.

    `claims` are names, or their beginnings.
    """
    from lgpe_cli.papers.claims import checker, corpus

    request = Request(options)
    chosen, execution = checker.choose(as_list(claims)), request.limits()
    graphs = corpus.build([g for source in _each(on) for g in request.graphs(source)], request.seed)
    request.note(graphs.notes)
    return as_frame(checker.check_all(chosen, graphs, execution), request.notes())


@public
def report(folder: str | Path = "results", *, force: bool = False) -> list[Path]:
    """Write the pages and figures for a folder of results, and return their paths."""
    from lgpe_cli.papers.report.page import build

    return build(Path(folder), force)


def _each(sources: Any) -> list[Any]:
    """No source of graphs, one, or a list. A graph can be iterated over too, and is still one."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def _budget(request: Request, goal: Goal, default_seconds: float | None) -> Execution:
    """Code that must stay in this process cannot be stopped, so its search ends with the batch that is under way."""
    plan, limits = Plan([goal.test, goal.against], [goal.chain]), request.limits()
    if limits.jobs != 1 or goal.has_user_file or not obstacle(plan):
        return request.execution(plan)
    seconds = limits.timeout or default_seconds
    return replace(limits, timeout=None, deadline=CLOCK.now() + seconds if seconds else None)
