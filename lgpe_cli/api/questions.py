"""The functions that run tests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from lgpe_cli.api.arguments import (
    chain_for,
    model_notes,
    parse_tests,
    python_messages,
    refuse_unknown,
    sources_for,
    take_own_code,
)
from lgpe_cli.api.graphs import read_graphs
from lgpe_cli.api.tasks import notes_on, task_for
from lgpe_cli.datasets.chains import ChainSpec
from lgpe_cli.datasets.pairs import Pair, consecutive
from lgpe_cli.datasets.sources import Sources
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.formats.notes import in_python_terms, prefixed
from lgpe_cli.questions.census.census import Census, as_census, run_census, survey
from lgpe_cli.questions.census.colours import colour_table
from lgpe_cli.questions.hierarchy.place import Scope, place_among
from lgpe_cli.questions.pairs import verdicts
from lgpe_cli.questions.pairs.comparison import Comparison, bounded, compare_pair, ladder
from lgpe_cli.questions.pairs.tallies import per_pair
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.questions.patterns import questions, search, tables
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.support.errors import InputError, RunError, require_count
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.tests import Settings, parse_test

if TYPE_CHECKING:
    import pandas


@python_messages()
def compare(
    a: Any,
    b: Any,
    tests: str | Sequence[str] | None = None,
    *,
    line_graph: int = 0,
    transform: ChainSpec | None = None,
    rounds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Whether each test tells two graphs apart, and why.

    Here and in the other functions that take a test, `options` may also name your own code. Each of `rpe`, `ape`
    and `rule` is a dictionary from names to functions, and `model` one from names to modules, classes, functions
    or sources. `pe`, `layers`, `width`, the dictionary `model_arg`, `pre_transform`, `call`, `like`, `features`,
    `alone`, `checkpoint` and `weights` apply to the models.

    >>> compare("shrikhande", "rook:4", ["3-wl", "4-wl"]).distinguished
    {'3-wl': False, '4-wl': True}
    """
    custom = take_own_code(options)
    chosen = parse_tests(tests or (), custom, rounds)
    first, second = (sources_for(options, chosen).single(graph) for graph in (a, b))
    pair = Pair(0, "", first[0], second[0])
    if tests is None:
        chosen = parse_tests(ladder(pair), custom, rounds)
    plan = Plan(chosen, [chain_for(transform, line_graph)], Settings(seed, rounds))
    execution = bounded(Execution(), pair, plan.chains) if tests is None else Execution()
    comparison, results = compare_pair(pair, plan, execution)
    raise_failures(results)
    notes = prefixed("A", first.notes) + prefixed("B", second.notes)
    return replace(comparison, notes=(*map(in_python_terms, notes), *model_notes()))


@python_messages()
def run_pairs(
    pairs: Any,
    tests: str | Sequence[str] = ("1-wl", "3-wl", "4-wl"),
    *,
    line_graph: int | Sequence[int] = 0,
    transform: ChainSpec | None = None,
    rounds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> "pandas.DataFrame":
    """A row for each test and pair, with the columns of `lgpe run-pairs --per-pair`. Its `attrs` hold the `notes`.

    `pairs` is a list of pairs, or whatever `read_graphs` takes, whose consecutive graphs are then pairs.

    >>> table = run_pairs([("shrikhande", "rook:4"), ("cycle:6", "EwCW")], ["1-wl", "3-wl"])
    >>> table.groupby("test")["distinguished"].sum().to_dict()
    {'1-wl': 0, '3-wl': 1}
    """
    import pandas

    chosen = parse_tests(tests, take_own_code(options), rounds)
    chains = [
        chain_for(transform, times) for times in (line_graph if isinstance(line_graph, Iterable) else [line_graph])
    ]
    listed, notes = _pairs(pairs, sources_for(options, chosen))
    findings, results = verdicts.run_pairs(listed, Plan(chosen, chains, Settings(seed, rounds)), Execution(jobs=1))
    raise_failures(results)
    if not findings:
        raise InputError("there are no pairs, or no tests")
    table = pandas.DataFrame(per_pair(findings).rows)
    types = {"distinguished": "boolean", "round": "Int64", "confirmed": "boolean"}
    table = table.astype({column: kind for column, kind in types.items() if column in table})
    table.attrs["notes"] = (*map(in_python_terms, notes), *model_notes())
    return table


@overload
def census(graphs: Any, test: str = ..., **options: Any) -> Census: ...
@overload
def census(graphs: Any, test: list[str] | tuple[str, ...], **options: Any) -> "pandas.DataFrame": ...
@python_messages()
def census(
    graphs: Any,
    test: str | Sequence[str] = "1-wl",
    *,
    level: str = "graph",
    line_graph: int = 0,
    transform: ChainSpec | None = None,
    rounds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> "Census | pandas.DataFrame":
    """Split graphs, or at the `level` node, pair or link those parts of them, into the classes that a test confuses.

    `items` lists the nodes or links, as a file, a table, a list or a mask; `keep_edges` leaves links in the graph.
    A list of tests gives a table with the columns of `lgpe census`. Its `attrs` hold the `notes`.

    >>> census(["cycle:6", "prism:3", "complete-bipartite:3,3"]).members
    [[1, 2]]
    """
    tests = parse_tests(test, take_own_code(options), rounds)
    settings, chain = Settings(seed, rounds), chain_for(transform, line_graph)
    task = task_for(graphs, Level.parse(level, list(Level)), seed, options, tests)
    if not isinstance(test, str):
        return _census_table(task, Plan(tests, [chain], settings))
    value = survey(tests[0], task, settings, chain, None)
    if "labels" not in value:
        raise RunError(value["note"])
    return replace(as_census(value, task, chain), notes=notes_on(task))


@python_messages()
def colours(
    graphs: Any,
    test: str = "1-wl",
    *,
    level: str = "node",
    line_graph: int = 0,
    transform: ChainSpec | None = None,
    rounds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> "pandas.DataFrame":
    """The stable colours of nodes, pairs or links, as in `lgpe colours`. Its `attrs` hold `evidence` and `notes`.

    >>> colours("path:4")["colour"].tolist()
    [0, 1, 1, 0]
    """
    import pandas

    (parsed,) = parse_tests(test, take_own_code(options), rounds)
    settings, chain = Settings(seed, rounds), chain_for(transform, line_graph)
    task = task_for(graphs, Level.parse(level, (Level.NODE, Level.PAIR, Level.LINK)), seed, options, [parsed])
    table, evidence = colour_table(parsed, task, settings, chain, Execution())
    frame = pandas.DataFrame(table.rows, columns=table.columns)
    frame.attrs |= {"evidence": evidence, "notes": notes_on(task)}
    return frame


@python_messages()
def place(
    test: str,
    against: str | Sequence[str] | None = None,
    *,
    connected: bool = False,
    max_nodes: int | None = None,
    seed: int = 0,
    **options: Any,
) -> "pandas.DataFrame":
    """Where a test sits among others, with the columns of `lgpe place`. Its `attrs` hold the `notes`.

    By default it is set against every built-in family.

    >>> place("sswl", ["gswl", "lfwl", "3-wl"])["relation"].tolist()
    ['stronger', 'incomparable', 'weaker']
    """
    import pandas

    custom = take_own_code(options)
    refuse_unknown(options)
    tested, others = parse_test(test, custom), parse_tests(against or (), custom, None)
    scope = Scope(connected, None if max_nodes is None else require_count("max_nodes", max_nodes))
    placement = place_among(tested, others, scope, require_count("seed", seed), Execution(jobs=1))
    raise_failures(placement.results)
    table = pandas.DataFrame(placement.table().rows)
    table.attrs["notes"] = (*placement.messages(), *model_notes())
    return table


@python_messages()
def patterns(
    tests: str | Sequence[str],
    nodes: int | None = None,
    *,
    pattern: Any = None,
    per_pattern: bool = False,
    level: str = "graph",
    line_graph: int = 0,
    transform: ChainSpec | None = None,
    rounds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> "pandas.DataFrame":
    """Which patterns the tests can count, with the columns of `lgpe patterns`. Its `attrs` hold the `notes`.

    It asks about all connected patterns of up to `nodes` nodes, or else about `pattern`, one graph or several.

    >>> patterns("3-wl", pattern=["cycle:7", "cycle:8"])["subgraphs"].tolist()
    ['yes', 'no']
    """
    import pandas

    plan = Plan(
        parse_tests(tests, take_own_code(options), rounds), [chain_for(transform, line_graph)], Settings(seed, rounds)
    )
    if not plan.tests:
        raise InputError("there are no tests")
    sources_for(options)  # It refuses an unknown keyword, also where no pattern is read.
    sources = []
    notes: list[str] = []
    if pattern is not None:
        for given in pattern if isinstance(pattern, list | tuple) else [pattern]:
            graphs = read_graphs(given, **options)
            sources.append((str(given) if isinstance(given, str | Path) else None, graphs))
            notes += graphs.notes
    asked = questions.chosen(nodes, None if pattern is None else sources, level)
    inquiries, results = search.inquire([named.pattern for named in asked], plan, Execution(jobs=1))
    raise_failures(results)
    tabulate = tables.per_pattern if per_pattern or sources else tables.by_size
    frame = pandas.DataFrame(tabulate(asked, inquiries).rows)
    frame.attrs["notes"] = (*notes, *tables.notes(inquiries), *model_notes())
    return frame


def _census_table(task: Task, plan: Plan) -> "pandas.DataFrame":
    import pandas

    if not plan.tests:
        raise InputError("there are no tests")
    table, results = run_census(task, plan, Execution(jobs=1))
    raise_failures(results)
    frame = pandas.DataFrame(table.rows)
    frame.attrs["notes"] = notes_on(task)
    return frame


def _pairs(pairs: Any, sources: Sources) -> tuple[list[Pair], Sequence[str]]:
    """The pairs, and the notes on how they were read."""
    if isinstance(pairs, str | Path):
        notes: list[str] = []
        return replace(sources, tell=notes.extend).pairs(str(pairs)), notes
    if isinstance(pairs, list | tuple) and all(isinstance(pair, list | tuple) for pair in pairs):
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("a pair holds two graphs")
        pairs = [graph for pair in pairs for graph in pair]
    graphs = sources.collection(pairs)
    return consecutive(graphs, "pairs"), graphs.notes
