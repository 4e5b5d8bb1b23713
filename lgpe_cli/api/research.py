"""The commands that ask about tests themselves: their order, their witnesses, and the papers' theorems."""

import sys
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import (
    GRAPHS_HELP,
    OR_OBJECTS,
    OwnTests,
    Plotting,
    Reading,
    Running,
    Testing,
    Transforming,
    which_tests,
)
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import REQUIRED, FileName, Names, argument, as_list, command_options, setting
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame
    from lgpe_cli.output.tables import Table

_WITNESS_COLUMNS = ("nodes", "edges", "a", "b")


@command_options
class PlaceOptions(Plotting, Running, OwnTests):
    test: str = argument("A built-in test, or the name of your own.", "TEST")
    against: Names | None = setting("Set it against this test. By default, every family.", "T", repeatable=True)
    _: KW_ONLY
    connected: bool = setting("Ask about connected graphs only.", default=False)
    max_nodes: int | None = setting("Try only the pairs up to this size.", "N", least=1)


def place(options: PlaceOptions, caller: Caller) -> "Answer[Frame]":
    """Where a test sits among the known ones, with the smallest witness found in each direction.

    A witness is a proof. Its absence is one only where a theorem says so, and the column `proved` tells which.
    By default the memory is limited to 2GB, and built-in tests that are none of the families to 10 seconds a pair.

    >>> from lgpe_cli import place
    >>> place("sswl", ["gswl", "lfwl", "3-wl"])["relation"].tolist()
    ['stronger', 'incomparable', 'weaker']
    """
    from lgpe_cli.questions.hierarchy.place import Scope, place_at_depths

    if options.plot and len(options.depths()) > 1:
        raise InputError(f"{option('plot')} draws one depth; give {option('rounds')} and {option('layers')} once")
    tests_with = partial(options.parse_tests, [options.test, *as_list(options.against)])
    scope = Scope(options.connected, options.max_nodes)
    placements = place_at_depths(tests_with, options.depths(), scope, options.seed, options.execution(caller))

    def draw() -> "Figure":
        from lgpe_cli.output import diagram
        from lgpe_cli.questions.hierarchy import place_diagram

        (placement,) = placements.at.values()
        return diagram.draw(place_diagram.diagram(placement))

    return table_answer(placements.table(), placements.results, notes=placements.messages(), draw=draw)


@command_options
class HierarchyOptions(Plotting, Running):
    """The options of `hierarchy`."""


def hierarchy(options: HierarchyOptions, caller: Caller) -> "Answer[Frame]":
    """The theorems that order the built-in tests, with a witness for each strict step."""
    from lgpe_cli.questions.hierarchy.hierarchy import hierarchy_table

    table = hierarchy_table(options.seed, options.execution(caller))

    def draw() -> "Figure":
        from lgpe_cli.output.hierarchy import hierarchy_picture

        return hierarchy_picture(table.rows)

    return table_answer(table, draw=draw)


@command_options
class PatternsOptions(Reading, Testing):
    tests: Names | None = which_tests()
    nodes: int | None = setting("All connected patterns of 2 to N ≤ 7 nodes. By default, 5.", "N")
    _: KW_ONLY
    pattern: Any = setting(
        "Only this one: a name such as cycle:8, graph6 text or a file.", "GRAPH", in_python=OR_OBJECTS, repeatable=True
    )
    per_pattern: bool = setting("One row a pattern, in place of counts.", default=False)
    level: str = setting("Count in the whole graph, or at each node.", "graph|node", default="graph")


def patterns(options: PatternsOptions, caller: Caller) -> "Answer[Frame]":
    """Which patterns a test can count: yes by a theorem, no by a witness, or no witness found.

    With a transform or a line graph, the pattern is counted in G and the test runs on what is made of G.

    >>> from lgpe_cli import patterns
    >>> patterns("3-wl", pattern=["cycle:7", "cycle:8"])["subgraphs"].tolist()
    ['yes', 'no']
    """
    from lgpe_cli.questions.patterns import questions, search, tables

    plan, execution = options.plan(options.tests, questions.DEFAULT_TESTS), options.execution(caller)
    sources = [
        (str(source) if isinstance(source, str | PathLike) else None, options.read_graphs(source, caller))
        for source in _each_source(options.pattern)
    ]
    asked = questions.chosen_patterns(options.nodes, None if options.pattern is None else sources, options.level)
    inquiries, results = search.inquire([named.pattern for named in asked], plan, execution)
    caller.tell(tables.undecided_notes(inquiries))
    return table_answer(tables.patterns_table(asked, inquiries, options.per_pattern or bool(sources)), results)


@command_options
class HuntOptions(Reading, Running, OwnTests, Transforming):
    test: str = setting("The test that must separate the pair.", "A", default=REQUIRED)
    against: str = setting("The test that must not.", "B", default=REQUIRED)
    graphs: Any = argument(f"Search here, not in families. {GRAPHS_HELP}", "[FILE]", default=None, in_python=OR_OBJECTS)
    _: KW_ONLY
    family: Names | None = setting(
        "small, furer, cfi, lifts, circulant, cayley or regular. By default, all.", "NAME", repeatable=True
    )
    max_nodes: int | None = setting("Search families up to this size.", "N", least=1)
    keep: int = setting("How many of the smallest witnesses to give.", "N", default=1, least=1)
    timeout: float | None = setting(
        "Time for each depth's whole search, in seconds. By default, a minute for families and no limit for a file.",
        "SECONDS",
    )


@dataclass(frozen=True)
class HuntOutput:
    """The two things that `lgpe hunt` may print."""

    table: "Table"
    """What was searched and found."""
    witnesses: list[tuple[str, str]] | None
    """As graph6; None if there are several depths, which only the table tells apart."""


def hunt(options: HuntOptions, caller: Caller) -> "Answer[Frame]":
    """Search for pairs that A tells apart and B does not.

    The command writes the witnesses as graph6; or, given a format or several depths, a table of what was searched and
    found.

    In Python the result is that table, and `attrs["witnesses"]` holds the pairs as graph6.

    >>> from lgpe_cli import hunt
    >>> hunt("spd-wl", "1-wl", family="small", max_nodes=6).attrs["witnesses"]
    [('EqGW', 'EJaG')]
    """
    from lgpe_cli.output.tables import Table
    from lgpe_cli.questions.hunt.hunt import HuntGoal, hunt_collection, hunt_families
    from lgpe_cli.questions.plan import join_tables, require_rounds_apply

    depths, execution, goals = options.depths(), options.execution(caller), []
    for depth in depths:
        test, against = options.parse_tests([options.test, options.against], depth.layers)
        require_rounds_apply([test, against], depth.rounds)
        goals.append(HuntGoal(test, against, options.one_chain(), options.keep, options.seed, depth.rounds))

    if options.graphs is None:
        records = [hunt_families(goal, as_list(options.family), options.max_nodes, execution) for goal in goals]
    else:
        is_standard_input = isinstance(options.graphs, str) and options.graphs == "-"
        is_stream = is_standard_input and options.format is None and len(goals) == 1
        graphs = sys.stdin.buffer if is_stream else options.read_graphs(options.graphs, caller)
        records = [hunt_collection(goal, graphs, options.sources(caller).options, execution) for goal in goals]
    caller.tell(message for record in records for message in record.messages())

    tables, tables_of_witnesses = [], []
    for goal, record in zip(goals, records, strict=True):
        shown = [dict(zip(_WITNESS_COLUMNS, witness, strict=True)) for witness in record.witnesses]
        tables.append(Table(record.rows(goal)))
        tables_of_witnesses.append(Table(record.rows(goal), shown, columns=_WITNESS_COLUMNS))
    witnesses = [(a, b) for record in records for _, _, a, b in record.witnesses]
    answer = table_answer(join_tables(depths, tables_of_witnesses), attrs={"witnesses": witnesses})
    return replace(answer, printed=HuntOutput(join_tables(depths, tables), witnesses if len(depths) == 1 else None))


@command_options
class VerifyOptions(Reading, Running):
    claims: Names | None = argument("Names, or their beginnings.", "[CLAIM]...", default=None, repeatable=True)
    _: KW_ONLY
    on: Any = setting("Check on these graphs too.", "FILE", in_python=OR_OBJECTS, repeatable=True)


def verify(options: VerifyOptions, caller: Caller) -> "Answer[Frame]":
    """Check the papers' theorems by computation: evidence, not proof.

    A claim that fails has the status FAILED.
    """
    from lgpe_cli.papers.claims import checker, corpus

    claims, execution = checker.choose(as_list(options.claims)), options.execution(caller)
    own_graphs = [graph for source in _each_source(options.on) for graph in options.read_graphs(source, caller)]
    graphs = corpus.build(own_graphs, options.seed)
    caller.tell(graphs.notes)
    table = checker.check_all(claims, graphs, execution)
    failed_rows = [row for row in table.rows if row["status"] == checker.FAILED]
    failures = [f"{row['claim']} fails: {row['graphs'] or row['note']}" for row in failed_rows]
    if failures:
        failures.append(f"lgpe: {len(failed_rows)} of {len(claims)} claims failed")
    return table_answer(table, failures=failures)


@command_options
class ReportOptions:
    folder: FileName = argument("The folder of result files.", "[DIR]", default="results")
    _: KW_ONLY
    force: bool = setting("Replace a page that lgpe did not write.", default=False)


def report(options: ReportOptions, caller: Caller) -> Answer[list[Path]]:
    """Build README.md and the figures from a folder of results.

    In Python it returns the paths that it wrote.
    """
    from lgpe_cli.papers.report.page import build

    paths = build(Path(options.folder), options.force)
    return Answer(None, lambda *_: paths, notes=[f"wrote {path}" for path in paths])


def _each_source(sources: Any) -> list[Any]:
    """No source of graphs, one, or a list. A graph can be iterated over too, and is still one."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]
