"""The commands that check theorems, search for witnesses and build the report."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lgpe_cli.cli.choosing import CustomAndModels
from lgpe_cli.cli.options import SOURCE_HELP, Force, OneTransform, Rounds, tell
from lgpe_cli.cli.reading import Input
from lgpe_cli.cli.running import Run, deliver
from lgpe_cli.support.errors import RunError


def verify(
    source: Input,
    run: Run,
    claims: Annotated[list[str] | None, Argument(metavar="[CLAIM]...", help="Names, or their beginnings.")] = None,
    on: Annotated[list[str] | None, Option(metavar="FILE", help="Check on these graphs too; repeatable.")] = None,
) -> None:
    """Check the papers' theorems by computation: evidence, not proof."""
    from lgpe_cli.papers.claims import checker, corpus

    chosen = checker.choose(claims or ())
    graphs = corpus.build([g for spec in on or () for g in source.graphs(spec, run.seed)], run.seed)
    tell(graphs.notes)
    table = checker.check_all(chosen, graphs, run.execution())
    run.show(table)
    if failed := [row for row in table.rows if row["status"] == checker.FAILED]:
        tell(f"{row['claim']} fails: {row['graphs'] or row['note']}" for row in failed)
        raise RunError(f"{len(failed)} of {len(chosen)} claims failed")


def hunt(
    test: Annotated[str, Option(metavar="A", help="The test that must separate the pair.")],
    against: Annotated[str, Option(metavar="B", help="The test that must not.")],
    custom: CustomAndModels,
    source: Input,
    run: Run,
    file: Annotated[str | None, Argument(metavar="[FILE]", help=f"Search here, not in families. {SOURCE_HELP}")] = None,
    family: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="small, furer, cfi, lifts, circulant, cayley or regular. [default: all]"),
    ] = None,
    max_nodes: Annotated[int | None, Option(min=1, metavar="N", help="Search families up to this size.")] = None,
    keep: Annotated[int, Option(min=1, metavar="N", help="How many of the smallest witnesses to write.")] = 1,
    line_graph: Annotated[int, Option(min=0, max=10, metavar="N", help="Run both tests on the N-th line graph.")] = 0,
    transform: OneTransform = None,
    rounds: Rounds = None,
) -> None:
    """Search for pairs that A tells apart and B does not.

    Writes the witnesses as graph6, or with --format or several depths a table of what was searched and found.
    Here --timeout is the budget of each depth's whole search: a minute for families, and none for a file, by default.
    """
    from lgpe_cli.ceiling.as_test import require_rounds_apply
    from lgpe_cli.datasets.chains import parse_chain
    from lgpe_cli.output.tables import Table, choose_format
    from lgpe_cli.questions.depths import each_depth, joined
    from lgpe_cli.questions.hunt import hunt as search
    from lgpe_cli.wl.tests import parse_test

    execution, sources, depths = run.execution(), source.sources(run.seed), each_depth(rounds, custom.layers)
    chain, goals = parse_chain(transform, line_graph), []
    for depth in depths:
        own = custom.with_layers(depth.layers).custom()
        tests = parse_test(test, own), parse_test(against, own)
        require_rounds_apply(tests, depth.rounds)
        goals.append(search.Goal(*tests, chain, keep, run.seed, depth.rounds))
    if file is None:
        hunts = [search.hunt_families(goal, family or (), max_nodes, execution) for goal in goals]
    else:
        stream = file == "-" and source.input_format is None and len(goals) == 1
        graphs = sys.stdin.buffer if stream else sources.graphs(file)
        hunts = [search.hunt_collection(goal, graphs, sources.options, execution) for goal in goals]
    tell(message for found in hunts for message in found.messages())
    if run.format or len(goals) > 1 or choose_format(None, run.out) != "table":
        run.show(joined(depths, [Table(found.rows(goal)) for found, goal in zip(hunts, goals, strict=True)]))
    else:
        deliver("".join(f"{g}\n{h}\n" for _, _, g, h in hunts[0].witnesses).encode(), execution.store)


def report(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="The folder of result files.")] = Path("results"),
    force: Force = False,
) -> None:
    """Build README.md and the figures from a folder of results."""
    from lgpe_cli.papers.report.page import build

    tell(f"wrote {path}" for path in build(folder, force))
