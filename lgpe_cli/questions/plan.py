"""The one loop of all questions: each test, at each depth, after each chain of transforms.

A `Plan` lists those cases. `run_cases` runs the jobs that a question makes for each, and `join_tables` joins the rows
that it makes of their results.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any

from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.tests import Settings, Test, only_models

TableAndResults = tuple[Table, list[Result]]
"""A question's table, and the results of the jobs behind it."""

_NAMING_COLUMNS = ("test", "model", "on", "line_graph")
"""In a table for people, the depth stands right after these."""


@dataclass(frozen=True)
class Depth:
    """The rounds of the tests and the layers of the models."""

    rounds: int | None = None
    layers: int | None = None
    swept: tuple[str, ...] = ()
    """Those of "rounds" and "layers" for which the user gave several numbers. Only they get a column."""

    @property
    def columns(self) -> Row:
        return {name: getattr(self, name) for name in self.swept}

    def label(self, name: str) -> str:
        """A test's name, told from the same test at another depth.

        >>> Depth(2, None, ("rounds", "layers")).label("1-wl"), Depth(2).label("1-wl")
        ('1-wl at 2 rounds', '1-wl')
        """
        counts = [counted(count, unit.removesuffix("s")) for unit, count in self.columns.items() if count is not None]
        return f"{name} at {' and '.join(counts)}" if counts else name


def each_depth(rounds: Sequence[int] | None, layers: Sequence[int] | None) -> list[Depth]:
    """Each number of rounds with each number of layers, once.

    >>> [depth.columns for depth in each_depth([1, 2, 1], [4])]
    [{'rounds': 1}, {'rounds': 2}]
    """
    given: dict[str, Sequence[int | None]] = {"rounds": rounds or (None,), "layers": layers or (None,)}
    distinct = {name: list(dict.fromkeys(counts)) for name, counts in given.items()}
    swept = tuple(name for name, counts in distinct.items() if len(counts) > 1)
    return [Depth(*counts, swept) for counts in product(distinct["rounds"], distinct["layers"])]


@dataclass(frozen=True, eq=False)
class Case:
    """One test or model, at one depth, after one chain of transforms."""

    test: Test
    chain: Chain = UNCHANGED
    settings: Settings = field(default_factory=Settings)
    depth: Depth = field(default_factory=Depth)

    @property
    def has_ceiling(self) -> bool:
        """Whether "distinguished" only means not ruled out, and so needs confirming."""
        return self.test.method.evidence == "generic"

    @property
    def key(self) -> str:
        """Its part of the key of a saved result."""
        settings = self.settings
        return repr((self.test.digest, self.chain.digest, settings.seed, settings.rounds, settings.shortcuts))

    def job(self, function: Callable[..., Any], input_key: str, *arguments: Any, cost: float = 0) -> Job:
        """The job `function(case, *arguments, memory=...)`. `input_key` spells out all else that its value rests on."""
        runs_user_file = self.test.has_user_file or self.chain.has_user_file
        return Job(f"{self.key} {input_key}", function, (self, *arguments), cost, runs_user_file, series=self.key)

    def settings_within(self, memory: float | None) -> Settings:
        """The settings for a job that was granted so many bytes."""
        return replace(self.settings, memory=memory)


@dataclass(frozen=True)
class Plan:
    """The cases of one command, in the order of its rows."""

    cases: Sequence[Case]

    @classmethod
    def of(
        cls, tests: Sequence[Test], chains: Sequence[Chain] = (UNCHANGED,), settings: Settings | None = None
    ) -> "Plan":
        """Each test after each chain, at the one depth that the tests and the settings have."""
        return cls([Case(test, chain, settings or Settings()) for test, chain in product(tests, chains)])

    @classmethod
    def at_depths(
        cls,
        tests_with: Callable[[int | None], Sequence[Test]],
        depths: Sequence[Depth],
        chains: Sequence[Chain],
        settings: Settings,
    ) -> "Plan":
        """Each test at each number of rounds, and each model at each number of layers, after each chain.

        `tests_with(layers)` gives the tests and models, the latter with so many layers, or their own number for None.
        """
        tests_by_layers = {layers: tests_with(layers) for layers in {depth.layers for depth in depths}}
        tests = tests_by_layers[depths[0].layers]
        require_rounds_apply(tests, depths[0].rounds)
        depths_of_tests = dict.fromkeys(replace(depth, layers=None) for depth in depths)
        depths_of_models = dict.fromkeys(replace(depth, rounds=None) for depth in depths)
        cases = []
        for position, test in enumerate(tests):
            for depth, chain in product(depths_of_models if test.method.model else depths_of_tests, chains):
                at_depth = tests_by_layers[depth.layers][position] if test.method.model else test
                cases.append(Case(at_depth, chain, replace(settings, rounds=depth.rounds), depth))
        return cls(cases)

    @property
    def tests(self) -> list[Test]:
        """Each test once; a model at one of its depths."""
        return list({case.test.name: case.test for case in self.cases}.values())

    @property
    def chains(self) -> list[Chain]:
        return list(dict.fromkeys(case.chain for case in self.cases))

    @property
    def only_models(self) -> bool:
        return only_models(self.tests)

    @property
    def has_ceiling(self) -> bool:
        return any(case.has_ceiling for case in self.cases)

    def join_tables(self, tables: Sequence[Table]) -> Table:
        """One table, from a table for each case."""
        return join_tables([case.depth for case in self.cases], tables)


def require_rounds_apply(tests: Sequence[Test], rounds: int | None) -> None:
    """Rounds limit the other tests, so that they can be set beside a model of that depth."""
    if rounds is not None and tests and all(test.method.model for test in tests):
        raise InputError(f"{option('rounds')} does not apply to a model; {option('layers')} sets its depth")


def run_cases(
    cases: Sequence[Case], jobs_of: Callable[[Case], Sequence[Job]], execution: Execution, title: str
) -> list[list[Result]]:
    """Run the jobs of all cases side by side. For each case, the results of its jobs."""
    jobs_by_case = [jobs_of(case) for case in cases]
    results = iter(run_jobs([job for jobs in jobs_by_case for job in jobs], execution, title))
    return [list(islice(results, len(jobs))) for jobs in jobs_by_case]


def over_depths(depths: Sequence[Depth], ask: Callable[[Depth], TableAndResults]) -> TableAndResults:
    """Ask at each depth in turn, and join the tables. This is for a question that is about no single test."""
    tables, results_by_depth = zip(*map(ask, depths), strict=True)
    return join_tables(depths, tables), [result for results in results_by_depth for result in results]


def join_tables(depths: Sequence[Depth], tables: Sequence[Table]) -> Table:
    """The rows of tables that each have a depth. Programs find it in the last columns, and people beside the test."""
    if len(tables) == 1 and not depths[0].swept:
        return tables[0]
    sentences = dict.fromkeys(sentence for table in tables for sentence in re.split(r"(?<=\.) ", table.caption))
    caption, swept = " ".join(filter(None, sentences)), depths[0].swept
    # So that the depth comes last, every row of a sweep first gets all the other columns.
    blank_row = dict.fromkeys(column for table in tables for row in table.rows for column in row) if swept else {}
    rows, rows_for_people = [], []
    for depth, table in zip(depths, tables, strict=True):
        rows += [blank_row | row | depth.columns for row in table.rows]
        for row in table.rows if table.shown is None else table.shown:
            names = {column: row[column] for column in _NAMING_COLUMNS if column in row}
            rows_for_people.append(names | depth.columns | row)
    has_own_layout = swept or tables[0].shown is not None
    return Table(rows, rows_for_people if has_own_layout else None, caption, (*tables[0].columns, *swept))
