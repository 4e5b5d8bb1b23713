"""The commands that run tests on pairs of graphs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import (
    GRAPHS_HELP,
    OR_OBJECTS,
    BrecChoice,
    DataFolder,
    PairChoice,
    Plotting,
    Reading,
    Running,
    Testing,
    Transforming,
    pairs_argument,
    which_tests,
)
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Names, argument, as_list, command_options, option_group, setting
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame
    from lgpe_cli.api.results import Comparison
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.questions.plan import Plan

WL_TESTS = ("1-wl", "3-wl", "4-wl")
"""The tests to run on many pairs when none is named."""
PER_PAIR_HELP = "One row a pair, in place of counts."
_PER_PAIR_DTYPES = {"distinguished": "boolean", "round": "Int64", "confirmed": "boolean"}


@command_options
class CompareOptions(Plotting, Reading, Testing):
    a: Any = argument(GRAPHS_HELP, "A", in_python=OR_OBJECTS)
    b: Any = argument("The second graph. Leave it out if the first holds a pair.", "[B]", default=None)
    tests: Names | None = which_tests()


def compare(options: CompareOptions, caller: Caller) -> "Answer[Comparison]":
    """One pair: a verdict for each test, and why.

    >>> from lgpe_cli import compare
    >>> compare("shrikhande", "rook:4", ["3-wl", "4-wl"]).distinguished
    {'3-wl': False, '4-wl': True}
    """
    from lgpe_cli.api.results import Comparison
    from lgpe_cli.questions.pairs.comparison import compare_pair, default_limits, default_tests, draw_comparison
    from lgpe_cli.runs.jobs import raise_failures

    named_plan = None if options.tests is None else options.plan(options.tests)
    pair = _read_one_pair(options, caller, for_models=bool(named_plan and named_plan.only_models))
    plan = named_plan or options.plan(None, default_tests(pair))
    execution = options.execution(caller)
    if options.jobs is None:  # One pair is done before further workers have started.
        execution = replace(execution, jobs=1)
    if named_plan is None:
        execution = default_limits(execution, pair, plan.chains)
    comparison, results = compare_pair(pair, plan, execution)

    def draw() -> "Figure":
        raise_failures(results)  # A failed job is the cause, if there is nothing to draw.
        return draw_comparison(comparison)

    def for_python(notes: tuple[str, ...], figure: "Figure | None") -> Comparison:
        return Comparison(comparison.isomorphic, comparison.findings, notes, figure)

    return Answer(comparison.table(), for_python, results, draw=draw)


def _read_one_pair(options: CompareOptions, caller: Caller, for_models: bool) -> "Pair":
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.formats.notes import prefixed

    a, b, sources = options.a, options.b, options.sources(caller, for_models)
    if isinstance(a, str | PathLike) and isinstance(b, str | PathLike | None):
        return sources.pair(str(a), None if b is None else str(b))
    if b is None:
        graphs = options.read_graphs(a, caller, for_models)
        if len(graphs) != 2:
            raise InputError(f"compare takes two graphs, not {len(graphs)}")
        return Pair(0, "", graphs[0], graphs[1])
    # An object has no name of its own by which its notes could go.
    first, second = map(replace(sources, tell=None).single, (a, b))
    caller.tell(prefixed("A", first.notes) + prefixed("B", second.notes))
    return Pair(0, "", first[0], second[0])


@option_group
class TestingPairs(Testing):
    """Which table to make of the verdicts on many pairs."""

    per_pair: bool = setting(PER_PAIR_HELP, default=False)
    matrix: bool = setting(
        "For each two tests, the pairs that the first separates and the second does not.", default=False
    )


def _verdict_table(pairs: "list[Pair]", plan: "Plan", options: TestingPairs, caller: Caller) -> "Answer[Frame]":
    from lgpe_cli.questions.pairs import tallies, verdicts

    tabulate = tallies.choose_table(plan, options.per_pair, options.matrix)
    findings, results = verdicts.run_pairs(pairs, plan, options.execution(caller))
    return table_answer(tabulate(findings), results, dtypes=_PER_PAIR_DTYPES if options.per_pair else None)


@command_options
class RunPairsOptions(PairChoice, Reading, TestingPairs):
    pairs: Any = pairs_argument()
    tests: Names | None = which_tests()
    _: KW_ONLY
    per_pair: bool = setting(PER_PAIR_HELP, default=True, command_default=False)


def run_pairs(options: RunPairsOptions, caller: Caller) -> "Answer[Frame]":
    """Run tests on your own pairs of graphs.

    By default the tests are 1-wl, 3-wl, 4-wl and your own.

    >>> from lgpe_cli import run_pairs
    >>> table = run_pairs([("shrikhande", "rook:4"), ("cycle:6", "EwCW")], ["1-wl", "3-wl"])
    >>> table.groupby("test")["distinguished"].sum().to_dict()
    {'1-wl': 0, '3-wl': 1}
    """
    if options.matrix and not caller.is_command:  # In Python, a row for each pair is only the default.
        options = replace(options, per_pair=False)
    plan = options.plan(options.tests, WL_TESTS)
    pairs = options.read_pairs(options.pairs, caller, plan.only_models)
    return _verdict_table(options.chosen_pairs(pairs), plan, options, caller)


@command_options
class RunBrecOptions(BrecChoice, TestingPairs):
    tests: Names | None = which_tests()


def run_brec(options: RunBrecOptions, caller: Caller) -> "Answer[Frame]":
    """Run tests on the 400 pairs of BREC."""
    plan = options.plan(options.tests, WL_TESTS)
    return _verdict_table(options.brec_pairs(), plan, options, caller)


@command_options
class DemoOptions(PairChoice, TestingPairs):
    tests: Names | None = which_tests()


def demo(options: DemoOptions, caller: Caller) -> "Answer[Frame]":
    """Run tests on the built-in suite. Needs no network."""
    from lgpe_cli.datasets import suite

    plan = options.plan(options.tests, WL_TESTS, line_graphs=(0, 1) if options.tests is None else (0,))
    return _verdict_table(options.chosen_pairs(suite.load()), plan, options, caller)


@command_options
class RunBenchmarksOptions(DataFolder, Testing):
    tests: Names | None = which_tests()
    _: KW_ONLY
    benchmark: Names | None = setting("Only brec, csl, exp, sr25 or graph8c.", "NAME", repeatable=True)


def run_benchmarks(options: RunBenchmarksOptions, caller: Caller) -> "Answer[Frame]":
    """One table for a paper: tests and models on BREC, CSL, EXP, SR25 and graph8c.

    >>> from lgpe_cli import run_benchmarks
    >>> run_benchmarks(["1-wl", "spd-wl"], benchmark="csl")["failures"].tolist()
    [45, 1]
    """
    from lgpe_cli.questions import benchmarks

    plan, names = options.plan(options.tests, benchmarks.DEFAULT_TESTS), as_list(options.benchmark)
    return table_answer(*benchmarks.run_benchmarks(plan, options.execution(caller), names, options.data_folder))


class _FilesOfPairs(list[str]):
    """The files that the command line names. Each holds pairs, whereas a list in Python holds single graphs."""


def _as_files_of_pairs(name: str, files: Sequence[str]) -> _FilesOfPairs:
    return _FilesOfPairs(files)


@command_options
class DimensionOptions(PairChoice, Reading, Running, Transforming):
    pairs: Any = argument(
        f"Consecutive graphs are pairs. {GRAPHS_HELP}",
        "[FILE]...",
        in_python="Or a list of pairs.",
        default=None,
        repeatable=True,
        parse=_as_files_of_pairs,
    )
    _: KW_ONLY
    brec: bool = setting("Take BREC's pairs.", default=False)


def dimension(options: DimensionOptions, caller: Caller) -> "Answer[Frame]":
    """For each pair, the least k at which k-wl tells it apart.

    On the command line, several files are several parts.

    >>> from lgpe_cli import dimension
    >>> dimension([("cycle:6", "path:6"), ("cycle:6", "EwCW"), ("shrikhande", "rook:4")])["dimension"].tolist()
    [1, 3, 4]
    """
    from lgpe_cli.questions.pairs.dimension import dimensions

    if options.brec == (options.pairs is not None):
        raise InputError(f"give either a FILE of pairs or {option(brec=True)}")
    if isinstance(options.pairs, _FilesOfPairs):
        pairs = options.sources(caller).parts(options.pairs)
    else:
        pairs = options.read_pairs("brec" if options.brec else options.pairs, caller)
    table, results = dimensions(options.chosen_pairs(pairs), options.chains(), options.seed, options.execution(caller))
    return table_answer(table, results, dtypes={"dimension": "Int64", "at_least": "Int64"})
