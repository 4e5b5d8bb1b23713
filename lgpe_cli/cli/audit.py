"""The command that says whether expressiveness is the limit on some data."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lgpe_cli.cli.choosing import Tests
from lgpe_cli.cli.compare import Members
from lgpe_cli.cli.options import Plot, Source, tell
from lgpe_cli.cli.reading import Items
from lgpe_cli.cli.running import Run, deliver, open_store

if TYPE_CHECKING:
    from lgpe_cli.questions.pairs.verdicts import Plan


@dataclass(frozen=True)
class AuditTests(Tests):
    rounds: Annotated[
        list[int] | None, Option(min=0, metavar="N", help="Only this depth; repeatable. [default: all]")
    ] = None


@dataclass(frozen=True)
class AuditRun(Run):
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Time limit for one test. [default: 60]")] = None


def audit(
    file: Source,
    tests: AuditTests,
    source: Items,
    run: AuditRun,
    level: Annotated[str, Option(metavar="L", help="What is to be predicted: graph, node or link.")] = "graph",
    members: Members = False,
    plot: Plot = None,
) -> None:
    """Is expressiveness the limit on this data, and what is the cheapest test with which it is not?"""
    from lgpe_cli.ceiling.as_test import require_rounds_apply
    from lgpe_cli.output.tables import choose_format
    from lgpe_cli.questions.audit.audit import LEVELS, AuditPlan, confused, default_tests, run_audit, with_models
    from lgpe_cli.questions.sweep import SideBySide, swept
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.wl.colours import Level

    chosen, rounds = Level.parse(level, LEVELS), sorted(set(tests.rounds or ()))

    def plan_with(layers: int | None) -> "Plan":
        own = replace(tests, rounds=None).with_layers(layers)
        plan = own.plan(run.seed, default_tests(chosen))
        return with_models(plan, replace(own, test=None).plan(run.seed, ()).tests) if own.test and own.model else plan

    layered = SideBySide.of(swept(plan_with, None, tests.layers))
    plan = layered.plan
    require_rounds_apply(plan.tests, max(rounds, default=None))
    asked, execution = AuditPlan(plan, not tests.test, rounds), run.execution()
    if plot:
        from lgpe_cli.output import pictures
        from lgpe_cli.questions.audit.picture import draw_audit

        format, picture = pictures.image_format(plot), open_store(plot, run.force, run.seed, "--plot")
    task = source.task(file, chosen, run.seed, plan.only_models)
    found, results = run_audit(task, asked, execution)
    table = found.table()
    if members:
        table, more = confused(task, asked, execution)
        table, results = replace(table, caption=found.conclusion()), results + more
    run.show(layered.with_layers(table))
    if plot:
        deliver(pictures.image(draw_audit(found), format), picture)
    if execution.store or choose_format(run.format, None) not in ("table", "markdown"):
        tell([table.caption])
    raise_failures(results)
