"""The commands that run exact tests over many pairs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lgpe_cli.cli.choosing import Tests
from lgpe_cli.cli.options import SOURCE_HELP, DataDir, LineGraphs, PairIds, Parts, PerPair, Source, Transforms
from lgpe_cli.cli.reading import Brec, Input
from lgpe_cli.cli.running import Run
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.questions.pairs.verdicts import Plan


@dataclass(frozen=True)
class View:
    """Which table to make of the verdicts."""

    per_pair: PerPair = False
    matrix: Annotated[
        bool, Option("--matrix", help="For each two tests, the pairs that the first separates and the second does not.")
    ] = False


def run_brec(brec: Brec, tests: Tests, view: View, run: Run) -> None:
    """Run tests on the 400 pairs of BREC."""
    from lgpe_cli.questions.pairs.verdicts import WL_TESTS

    plan = tests.plan(run.seed, WL_TESTS)
    _run(brec.load(), plan, view, run)


def run_benchmarks(
    tests: Tests,
    run: Run,
    benchmark: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only brec, csl, exp, sr25 or graph8c; repeatable.")
    ] = None,
    data_dir: DataDir = None,
) -> None:
    """One table for a paper: tests and models on BREC, CSL, EXP, SR25 and graph8c."""
    from lgpe_cli.questions import benchmarks
    from lgpe_cli.runs.jobs import raise_failures

    plan = tests.plan(run.seed, benchmarks.DEFAULT_TESTS)
    table, results = benchmarks.run_benchmarks(plan, run.execution(), benchmark or (), data_dir)
    run.show(table)
    raise_failures(results)


def run_pairs(file: Source, tests: Tests, view: View, source: Input, run: Run, pairs: PairIds = None) -> None:
    """Run tests on a file whose consecutive graphs are pairs."""
    from lgpe_cli.datasets.pairs import select
    from lgpe_cli.questions.pairs.verdicts import WL_TESTS

    plan = tests.plan(run.seed, WL_TESTS)
    _run(select(source.sources(run.seed, plan.only_models).pairs(file), ids=pairs), plan, view, run)


def demo(tests: Tests, view: View, run: Run, part: Parts = None, pairs: PairIds = None) -> None:
    """Run tests on the built-in suite. Needs no network."""
    from lgpe_cli.datasets import suite
    from lgpe_cli.datasets.pairs import select
    from lgpe_cli.questions.pairs.verdicts import WL_TESTS

    plan = tests.plan(run.seed, WL_TESTS, (0,) if tests.test else (0, 1))
    _run(select(suite.load(), part or (), pairs), plan, view, run)


def dimension(
    source: Input,
    run: Run,
    files: Annotated[list[str] | None, Argument(metavar="[FILE]...", help=SOURCE_HELP)] = None,
    brec: Annotated[bool, Option("--brec", help="Take BREC's pairs.")] = False,
    part: Parts = None,
    pairs: PairIds = None,
    line_graph: LineGraphs = None,
    transform: Transforms = None,
) -> None:
    """For each pair, the least k at which k-wl tells it apart.

    Several files are several parts.
    """
    from lgpe_cli.datasets.chains import parse_chains
    from lgpe_cli.datasets.pairs import select
    from lgpe_cli.questions.pairs.dimension import dimensions
    from lgpe_cli.runs.jobs import raise_failures

    if brec == bool(files):
        raise InputError("give either a FILE of pairs or --brec")
    chosen = select(source.sources(run.seed).parts(files or ["brec"]), part or (), pairs)
    table, results = dimensions(chosen, parse_chains(transform, line_graph), run.seed, run.execution())
    run.show(table)
    raise_failures(results)


def _run(pairs: list["Pair"], plan: "Plan", view: View, run: Run) -> None:
    from lgpe_cli.questions.pairs import tallies, verdicts
    from lgpe_cli.runs.jobs import raise_failures

    tabulate = tallies.view(plan, view.per_pair, view.matrix)
    findings, results = verdicts.run_pairs(pairs, plan, run.execution())
    run.show(tabulate(findings))
    raise_failures(results)
