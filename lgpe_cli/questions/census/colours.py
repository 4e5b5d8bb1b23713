"""The table of the colours that a test gives to nodes, pairs of nodes or links."""

from dataclasses import replace
from typing import Any

from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.census.census import without_failed
from lgpe_cli.questions.census.members import NO_CLASS, named_items
from lgpe_cli.questions.depths import joined
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.runs.jobs import Execution, Job, raise_failures, run_jobs
from lgpe_cli.support.errors import RunError, require_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.method import Evidence
from lgpe_cli.wl.tests import Settings, Test

_BYTES_PER_ROW = 600


def run_colours(task: Task, plan: Plan, execution: Execution) -> tuple[Table, Evidence]:
    """The colours under a plan's one test and chain, at each of its depths. They compare within one depth."""
    tables, evidence = [], []
    for step in plan.steps:
        ((test, chain),) = step.cases
        table, own = colour_table(test, task, step.settings, chain, execution)
        tables.append(table)
        evidence.append(own)
    return joined([step.depth for step in plan.steps], tables), "numeric" if "numeric" in evidence else evidence[0]


def colour_table(
    test: Test, task: Task, settings: Settings, chain: Chain, execution: Execution
) -> tuple[Table, Evidence]:
    """A row for each item of what `chain` makes of the task; and their evidence."""
    test.check_chain(task.graphs, chain)
    task, level = task.after(chain, execution.memory), task.level
    require_memory(f"a table with a row for each {level}", _BYTES_PER_ROW * float(len(task)), execution.memory)
    task = task.for_test(test, UNCHANGED)
    identity = repr((test.digest, level, settings, task.digest if execution.store else ""))
    job = Job(identity, colour, (test, task, settings), isolate=test.has_user_file)
    (result,) = run_jobs([job], replace(execution, jobs=1), "colours")
    raise_failures([result])
    if not result.value or result.value["doubtful"]:
        raise RunError(f"the colours are undecided: {result.note or result.value['note'] or DOUBTFUL}")
    remark([f"{test.name} {result.value['note']}"] if result.value["note"] else [])
    columns = ("graph", "node", "colour") if level is Level.NODE else ("graph", "source", "target", "colour")
    rows = [
        dict(zip(columns, (*place, number), strict=True))
        for place, number in zip(named_items(task), result.value["colours"], strict=True)
    ]
    return Table(rows, columns=columns), "numeric" if result.value["numeric"] else test.method.evidence


def colour(test: Test, task: Task, settings: Settings, memory: float) -> dict[str, Any]:
    found = task.of_items(stable_colours(test, task.graphs, task.level, replace(settings, memory=memory), task.links))
    numbers = without_failed(found.numbers, task, found.failed_graphs).tolist()
    colours = [None if number == NO_CLASS else number for number in numbers]
    return {"colours": colours, "numeric": found.numeric, "doubtful": found.doubtful, "note": found.note}
