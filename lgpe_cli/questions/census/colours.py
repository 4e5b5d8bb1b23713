"""The table of the colours that a test gives to nodes, pairs of nodes or links."""

from dataclasses import replace
from typing import Any

from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.transforms import UNCHANGED
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.census.census import identity, without_failed
from lgpe_cli.questions.census.members import NO_CLASS, named_items
from lgpe_cli.questions.plan import Case, Plan, run_cases
from lgpe_cli.runs.jobs import Execution, Job, raise_failures
from lgpe_cli.support.errors import RunError, require_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.method import Evidence

_BYTES_PER_ROW = 600


def run_colours(task: Task, plan: Plan, execution: Execution) -> tuple[Table, Evidence]:
    """A row for each item under a plan's one test and chain, at each depth; and the colours' evidence.

    Colours compare within one depth.
    """
    (test,), (chain,) = plan.tests, plan.chains
    test.check_chain(task.graphs, chain)
    task, level = task.after(chain, execution.memory), task.level
    require_memory(f"a table with a row for each {level}", _BYTES_PER_ROW * float(len(task)), execution.memory)
    task = task.for_test(test, UNCHANGED)

    def jobs_of(case: Case) -> list[Job]:
        return [replace(case, chain=UNCHANGED).job(colour, identity(task, execution), task)]

    columns = ("graph", "node", "colour") if level is Level.NODE else ("graph", "source", "target", "colour")
    tables, is_numeric = [], False
    for (result,) in run_cases(plan.cases, jobs_of, replace(execution, jobs=1), "colours"):
        raise_failures([result])
        if not result.value or result.value["doubtful"]:
            raise RunError(f"the colours are undecided: {result.note or result.value['note'] or DOUBTFUL}")
        remark([f"{test.name} {result.value['note']}"] if result.value["note"] else [])
        coloured = zip(named_items(task), result.value["colours"], strict=True)
        rows = [dict(zip(columns, (*item, number), strict=True)) for item, number in coloured]
        tables.append(Table(rows, columns=columns))
        is_numeric |= result.value["numeric"]
    return plan.join_tables(tables), "numeric" if is_numeric else test.method.evidence


def colour(case: Case, task: Task, memory: float) -> dict[str, Any]:
    found = task.of_items(stable_colours(case.test, task.graphs, task.level, case.settings_within(memory), task.links))
    numbers = without_failed(found.numbers, task, found.failed_graphs).tolist()
    colours = [None if number == NO_CLASS else number for number in numbers]
    return {"colours": colours, "numeric": found.numeric, "doubtful": found.doubtful, "note": found.note}
