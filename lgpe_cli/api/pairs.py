"""The functions that run tests on pairs of graphs."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lgpe_cli.api.keywords import Chaining, Names, Reading, Running, Testing, TestingGraphs, public
from lgpe_cli.api.request import Ids, Request, as_list, selected
from lgpe_cli.api.results import Comparison, Plot, as_frame, painter
from lgpe_cli.api.sending import require_sendable
from lgpe_cli.datasets import brec, suite
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import prefixed
from lgpe_cli.questions import benchmarks
from lgpe_cli.questions.pairs import tallies, verdicts
from lgpe_cli.questions.pairs.comparison import bounded, compare_pair, ladder
from lgpe_cli.questions.pairs.dimension import dimensions
from lgpe_cli.questions.pairs.verdicts import WL_TESTS, Plan
from lgpe_cli.runs.jobs import raise_failures
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl.tests import wl

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame

_PER_PAIR_TYPES = {"distinguished": "boolean", "round": "Int64", "confirmed": "boolean"}


class Climbing(Chaining, Running, Reading):
    """The keywords of `dimension`."""


@public
def compare(
    a: Any, b: Any = None, tests: Names | None = None, *, plot: Plot = None, **options: Unpack[TestingGraphs]
) -> Comparison:
    """Whether each test tells two graphs apart, and why. Leave `b` out if `a` holds a pair, as `"brec:110"` does.

    Here and in the other functions that take a test, each of `rpe`, `ape`, `rule` and `model` is a dictionary from
    names to your own code, as objects or as sources such as `"my_file.py:name"`.

    >>> compare("shrikhande", "rook:4", ["3-wl", "4-wl"]).distinguished
    {'3-wl': False, '4-wl': True}
    """
    request, paint = Request(options), painter(plot)
    named = None if tests is None else request.plan(tests)
    pair = _one_pair(request, a, b, bool(named and named.only_models))
    plan = named or request.plan(None, ladder(pair))
    if len(plan.chains) > 1:
        raise InputError("compare takes one number as line_graph; run_pairs takes several")
    execution = request.execution(plan)
    if named is None and not execution.timeout:
        execution = bounded(execution, pair, plan.chains)
        if execution.timeout:
            require_sendable(plan, "the time limit of the default tests on large graphs", "name the tests")
    found, results = compare_pair(pair, plan, execution)
    raise_failures(results)

    def draw() -> "Figure":
        from lgpe_cli.questions.pairs.drawing import draw_comparison

        return draw_comparison(found, plan.settings)

    return Comparison(found.isomorphic, found.findings, request.notes(), paint(draw))


@public
def run_pairs(
    pairs: Any,
    tests: Names | None = None,
    *,
    part: Names | None = None,
    ids: Ids | None = None,
    per_pair: bool = True,
    matrix: bool = False,
    **options: Unpack[TestingGraphs],
) -> "Frame":
    """A row for each test and pair, as from `lgpe run-pairs --per-pair`; or the counts, or the `matrix`.

    `pairs` is a list of pairs, or whatever `read_graphs` takes, whose consecutive graphs are then pairs. `part` and
    `ids` choose among them. By default the tests are 1-wl, 3-wl, 4-wl and your own.

    >>> table = run_pairs([("shrikhande", "rook:4"), ("cycle:6", "EwCW")], ["1-wl", "3-wl"])
    >>> table.groupby("test")["distinguished"].sum().to_dict()
    {'1-wl': 0, '3-wl': 1}
    """
    request = Request(options)
    plan = request.plan(tests, WL_TESTS)
    return _run(
        request, selected(request.pairs(pairs, plan.only_models), part, ids), plan, per_pair and not matrix, matrix
    )


@public
def run_brec(
    tests: Names | None = None,
    *,
    part: Names | None = None,
    ids: Ids | None = None,
    group: str = "parts",
    per_pair: bool = False,
    matrix: bool = False,
    **options: Unpack[Testing],
) -> "Frame":
    """How many of BREC's pairs each test tells apart, by part, or by the `group` of a published table."""
    request = Request(options)
    plan = request.plan(tests, WL_TESTS)
    return _run(request, brec.grouped(selected(brec.load(), part, ids), group), plan, per_pair, matrix)


@public
def run_benchmarks(
    tests: Names | None = None, *, benchmark: Names | None = None, **options: Unpack[Testing]
) -> "Frame":
    """One table for a paper: tests and models on BREC, CSL, EXP, SR25 and graph8c, or on each `benchmark` named.

    >>> run_benchmarks(["1-wl", "spd-wl"], benchmark="csl")["failures"].tolist()
    [45, 1]
    """
    request = Request(options)
    plan = request.plan(tests, benchmarks.DEFAULT_TESTS)
    table, results = benchmarks.run_benchmarks(plan, request.execution(plan), as_list(benchmark))
    raise_failures(results)
    return as_frame(table, request.notes())


@public
def demo(
    tests: Names | None = None,
    *,
    part: Names | None = None,
    ids: Ids | None = None,
    per_pair: bool = False,
    matrix: bool = False,
    **options: Unpack[Testing],
) -> "Frame":
    """How many pairs of the built-in suite each test tells apart. It needs no network."""
    request = Request(options)
    plan = request.plan(tests, WL_TESTS, (0, 1) if tests is None else (0,))
    return _run(request, selected(suite.load(), part, ids), plan, per_pair, matrix)


@public
def dimension(pairs: Any, *, part: Names | None = None, ids: Ids | None = None, **options: Unpack[Climbing]) -> "Frame":
    """For each pair, the least k at which k-wl tells it apart. `pairs` is as in `run_pairs`.

    >>> dimension([("cycle:6", "path:6"), ("cycle:6", "EwCW"), ("shrikhande", "rook:4")])["dimension"].tolist()
    [1, 3, 4]
    """
    request = Request(options)
    chains = request.chains()
    execution = request.execution(Plan([wl(1)], chains))
    table, results = dimensions(selected(request.pairs(pairs), part, ids), chains, request.seed, execution)
    raise_failures(results)
    return as_frame(table, request.notes(), types={"dimension": "Int64", "at_least": "Int64"})


def _one_pair(request: Request, a: Any, b: Any, for_models: bool) -> Pair:
    sources = request.sources(for_models)
    if b is not None:
        first, second = sources.single(a), sources.single(b)
        request.note(prefixed("A", first.notes) + prefixed("B", second.notes))
        return Pair(0, "", first[0], second[0])
    if isinstance(a, str | Path):
        return replace(sources, tell=request.note).pair(str(a), None)
    graphs = request.graphs(a, for_models)
    if len(graphs) != 2:
        raise InputError(f"compare takes two graphs, not {len(graphs)}")
    return Pair(0, "", graphs[0], graphs[1])


def _run(request: Request, pairs: list[Pair], plan: Plan, per_pair: bool, matrix: bool) -> "Frame":
    tabulate = tallies.view(plan, per_pair, matrix)
    findings, results = verdicts.run_pairs(pairs, plan, request.execution(plan))
    raise_failures(results)
    return as_frame(tabulate(findings), request.notes(), types=_PER_PAIR_TYPES if per_pair else None)
