"""From the keywords of the Python interface to a task."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from lgpe_cli.api.arguments import model_notes, sources_for
from lgpe_cli.datasets.tasks import Task, read_task
from lgpe_cli.formats.notes import in_python_terms
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.method import Test


def task_for(graphs: Any, level: Level, seed: int, options: dict[str, Any], tests: Sequence[Test]) -> Task:
    """`options` has `items`, `keep_edges` and the keywords for reading graphs."""
    items, keep_edges = options.pop("items", None), options.pop("keep_edges", False)
    return read_task(replace(sources_for(options, tests), seed=seed), graphs, level, items, keep_edges)


def notes_on(task: Task) -> tuple[str, ...]:
    """How the graphs and the items were understood, and what the models of this call have remarked."""
    return (*map(in_python_terms, (*task.graphs.notes, *task.notes)), *model_notes())
