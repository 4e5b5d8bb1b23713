"""The audit of a task."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lgpe_cli.api.arguments import chain_for, parse_tests, python_messages, take_own_code
from lgpe_cli.api.tasks import notes_on, task_for
from lgpe_cli.datasets.chains import ChainSpec
from lgpe_cli.questions.audit.audit import LEVELS, AuditPlan, confused, default_tests, run_audit, with_models
from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.support.errors import InputError, require_count
from lgpe_cli.support.files import atomic
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.tests import Settings, default_test

if TYPE_CHECKING:
    import pandas

_WHOLE_NUMBERS = ("rounds", "classes", "failures", "confirmed", "class", "size", "distinct")


@python_messages()
def audit(
    graphs: Any,
    tests: str | Sequence[str] | None = None,
    *,
    level: str = "graph",
    rounds: int | Sequence[int] | None = None,
    line_graph: int = 0,
    transform: ChainSpec | None = None,
    members: bool = False,
    plot: str | Path | None = None,
    timeout: float | None = None,
    seed: int = 0,
    **options: Any,
) -> "pandas.DataFrame":
    """Whether expressiveness limits a task: the table of `lgpe audit`. Its `attrs` hold the `conclusion` and `notes`.

    `items` and `keep_edges` are as in `census`. Your own code runs in this process, and so has no `timeout`.

    >>> audit(["cycle:6", "path:6", "EwCW"], "1-wl")["classes"].tolist()
    [3, 1, 2, 2]
    """
    import pandas

    chosen, custom = Level.parse(level, LEVELS), take_own_code(options)
    depths = [] if rounds is None else np.unique(rounds).tolist()
    depths = [require_count("rounds", depth) for depth in depths]
    if timeout is not None and not timeout > 0:
        raise InputError("timeout is a positive number of seconds")
    own = [default_test(one) for one in custom]
    named = parse_tests(tests or list(dict.fromkeys([*default_tests(chosen), *own])), custom, max(depths, default=None))
    plan = Plan(named, [chain_for(transform, line_graph)], Settings(seed))
    plan = with_models(plan, parse_tests(own, custom, None))
    asked, execution = AuditPlan(plan, not tests, depths, live_code=True), Execution(jobs=1, timeout=timeout)
    if plot is not None:
        from lgpe_cli.output import pictures
        from lgpe_cli.questions.audit.picture import draw_audit

        format = pictures.image_format(Path(plot))
    task = task_for(graphs, chosen, seed, options, plan.tests)
    found, results = run_audit(task, asked, execution)
    table, more = confused(task, asked, execution) if members else (found.table(), [])
    raise_failures(results + more)
    if plot is not None:
        with atomic(Path(plot)) as stream:
            stream.write(pictures.image(draw_audit(found), format))
    frame = pandas.DataFrame(table.rows) if table.rows else pandas.DataFrame(columns=table.columns)
    frame = frame.astype({column: "Int64" for column in _WHOLE_NUMBERS if column in frame})
    frame.attrs |= {"conclusion": found.conclusion(), "notes": notes_on(task)}
    return frame
