"""The command that says which patterns a test can count."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from lgpe_cli.cli.choosing import Tests
from lgpe_cli.cli.options import tell
from lgpe_cli.cli.reading import Input
from lgpe_cli.cli.running import Run

if TYPE_CHECKING:
    from lgpe_cli.questions.depths import Answer
    from lgpe_cli.questions.pairs.verdicts import Plan


def patterns(
    tests: Tests,
    source: Input,
    run: Run,
    nodes: Annotated[
        int | None, Option(metavar="N", help="All connected patterns of 2 to N ≤ 7 nodes. [default: 5]")
    ] = None,
    pattern: Annotated[
        list[str] | None,
        Option(metavar="GRAPH", help="Only this one: a name such as cycle:8, graph6 text or a file; repeatable."),
    ] = None,
    per_pattern: Annotated[bool, Option("--per-pattern", help="One row a pattern, in place of counts.")] = False,
    level: Annotated[str, Option(metavar="graph|node", help="Count in the whole graph, or at each node.")] = "graph",
) -> None:
    """Which patterns a test can count: yes by a theorem, no by a witness, or no witness found.

    With a transform or a line graph, the pattern is counted in G and the test runs on what is made of G.
    """
    from lgpe_cli.questions.patterns import questions, search, tables
    from lgpe_cli.questions.sweep import over_steps
    from lgpe_cli.runs.jobs import raise_failures

    plan = tests.plan(run.seed, questions.DEFAULT_TESTS)
    sources = [(spec, source.graphs(spec, run.seed)) for spec in pattern] if pattern else None
    asked = questions.chosen(nodes, sources, level)
    tabulate = tables.per_pattern if pattern or per_pattern else tables.by_size

    def ask(step: "Plan") -> "Answer":
        inquiries, results = search.inquire([named.pattern for named in asked], step, run.execution())
        tell(tables.notes(inquiries))
        return tabulate(asked, inquiries), results

    table, results = over_steps(plan, ask)
    run.show(table)
    raise_failures(results)
