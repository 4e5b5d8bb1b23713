"""The items of each class, as the user's files name them."""

import json
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.collection import groups, recurring
from lgpe_cli.output.export import node_names
from lgpe_cli.output.tables import Row
from lgpe_cli.wl.colours import Level

MEMBER_COLUMNS = ("class", "size", "distinct", "members")
NO_CLASS = -1
"""The label of an item on whose graph a model fails."""


def named_items(task: Task) -> Iterator[tuple[Any, ...]]:
    """For each item, the number of its graph and the names of its nodes."""
    if task.level is Level.GRAPH:
        return ((i,) for i in range(len(task.graphs)))
    names = [node_names(g) for g in task.graphs]
    if task.listed is None:
        return (place for i, own in enumerate(names) for place in product([i], *[own] * task.level.arity))
    return ((i, *(names[i][v] for v in nodes)) for i, *nodes in task.listed.tolist())


def shared_classes(labels: np.ndarray) -> list[list[int]]:
    """The items of each class that has more than one."""
    with_class = np.flatnonzero(labels != NO_CLASS)
    shared = with_class[recurring(labels[with_class])]
    return [shared[group].tolist() for group in groups(labels[shared])]


def member_rows(task: Task, labels: np.ndarray, first_isomorphic: np.ndarray | None) -> list[Row]:
    """`members` has 3 for a graph, 3:a for its node a, and 3:a,b for a pair or a link."""
    places = [f"{i}:{','.join(map(str, nodes))}" if nodes else str(i) for i, *nodes in named_items(task)]
    names = task.graphs.graph_names if task.level is Level.GRAPH else None
    rows = []
    for own in shared_classes(labels):
        row: Row = {
            "class": int(labels[own[0]]),
            "size": len(own),
            "distinct": None if first_isomorphic is None else len(np.unique(first_isomorphic[own])),
            "members": " ".join(places[item] for item in own),
        }
        for column, values in (("names", names), ("targets", task.targets)):
            if values is not None:
                row[column] = " ".join(map(_word, values[own].tolist()))
        rows.append(row)
    return rows


def _word(value: Any) -> str:
    """A name or a target as one word of a list: ? if it is missing, and in quotes if it has a space."""
    if isinstance(value, tuple):
        return ",".join(map(_word, value))
    if value is None:
        return "?"
    return json.dumps(str(value), ensure_ascii=False) if re.search(r'[\s"]', str(value)) else str(value)
