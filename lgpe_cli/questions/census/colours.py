"""The table of the colours that a test gives to nodes or to pairs of nodes."""

from dataclasses import replace
from itertools import product
from typing import Any

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.export import node_names
from lgpe_cli.output.tables import Table
from lgpe_cli.runs.jobs import Execution, Job, raise_failures, run_jobs
from lgpe_cli.support.errors import RunError, require_memory
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.colours import Level, stable_colours
from lgpe_cli.wl.decide import DOUBTFUL
from lgpe_cli.wl.method import Evidence
from lgpe_cli.wl.tests import Settings, Test

_BYTES_PER_ROW = 600


def colour_table(
    test: Test, graphs: Collection, level: Level, settings: Settings, chain: Chain, execution: Execution
) -> tuple[Table, Evidence]:
    """A row for each node, or each ordered pair, of what `chain` makes of each graph; and their evidence."""
    test.check_chain(graphs, chain)
    graphs = chain.apply_all(graphs, execution.memory)
    rows_needed = float(level.items(graphs).sum())
    require_memory(f"a table with a row for each {level}", _BYTES_PER_ROW * rows_needed, execution.memory)
    identity = repr((test.digest, level, settings, graphs.digest() if execution.store else ""))
    job = Job(identity, colour, (test, graphs, level, settings), isolate=test.has_user_file)
    (result,) = run_jobs([job], replace(execution, jobs=1), "colours")
    raise_failures([result])
    if not result.value or result.value["doubtful"]:
        raise RunError(f"the colours are undecided: {result.note or result.value['note'] or DOUBTFUL}")
    remark(filter(None, [result.value["note"]]))
    columns = ("graph", "node", "colour") if level is Level.NODE else ("graph", "source", "target", "colour")
    places = (place for i, g in enumerate(graphs) for place in product([i], *[node_names(g)] * level.arity))
    rows = [
        dict(zip(columns, (*place, number), strict=True))
        for place, number in zip(places, result.value["colours"], strict=True)
    ]
    return Table(rows, columns=columns), "numeric" if result.value["numeric"] else test.method.evidence


def colour(test: Test, graphs: Collection, level: Level, settings: Settings, memory: float) -> dict[str, Any]:
    found = stable_colours(test, graphs, level, replace(settings, memory=memory))
    return {"colours": found.numbers.tolist(), "numeric": found.numeric, "doubtful": found.doubtful, "note": found.note}
