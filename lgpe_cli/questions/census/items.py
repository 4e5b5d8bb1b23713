"""The items of a census: how the user's files name them, and which of them an isomorphism takes to each other."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.formats.split_column import TEST, TRAIN
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.item_orbits import item_orbits
from lgpe_cli.graphs.orbits import first_equivalents
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.output.export import node_names
from lgpe_cli.output.tables import Row
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import Level, nodes_in_union, stable_colours
from lgpe_cli.wl.duplicates import duplicates, first_alike
from lgpe_cli.wl.tests import Settings, Test, wl

MEMBER_COLUMNS = ("class", "size", "distinct", "members")
NO_CLASS = -1
"""The label of an item on whose graph a model fails."""


def named_items(task: Task) -> Iterator[tuple[Any, ...]]:
    """For each item, the number of its graph and the names of its nodes."""
    if task.level is Level.GRAPH:
        return ((task.graphs.number_of(i),) for i in range(len(task.graphs)))
    names = [node_names(g) for g in task.graphs]
    if task.listed is None:
        return (item for i, graph_names in enumerate(names) for item in product([i], *[graph_names] * task.level.arity))
    return ((i, *(names[i][v] for v in nodes)) for i, *nodes in task.listed.tolist())


def shared_classes(labels: np.ndarray) -> list[list[int]]:
    """The items of each class that has more than one."""
    with_class = np.flatnonzero(labels != NO_CLASS)
    shared = with_class[recurring(labels[with_class])]
    return [shared[group].tolist() for group in groups(labels[shared])]


def member_rows(task: Task, labels: np.ndarray, twins: np.ndarray | None) -> list[Row]:
    """A row for each class of several items. `twins` has the first item that is isomorphic to each.

    `members` has 3 for a graph, 3:a for its node a, and 3:a,b for a pair or a link. With a split, a class
    is listed if it has a test item, and with its training items.
    """
    item_names = [f"{i}:{','.join(map(str, nodes))}" if nodes else str(i) for i, *nodes in named_items(task)]
    names = task.graphs.graph_names if task.level is Level.GRAPH else None
    rows = []
    splits = None if task.is_test is None else np.where(task.is_test, TEST, TRAIN)
    for members in shared_classes(labels):
        if task.is_test is not None and not task.is_test[members].any():
            continue
        row: Row = {
            "class": int(labels[members[0]]),
            "size": len(members),
            "distinct": None if twins is None else len(np.unique(twins[members])),
            "members": " ".join(item_names[item] for item in members),
        }
        for column, values in (("names", names), ("targets", task.targets), ("splits", splits)):
            if values is not None:
                row[column] = " ".join(map(_word, values[members].tolist()))
        rows.append(row)
    return rows


def _word(value: Any) -> str:
    """A name or a target as one word of a list: ? if it is missing, and in quotes if it has a space."""
    if isinstance(value, tuple):
        return ",".join(map(_word, value))
    if value is None:
        return "?"
    return json.dumps(str(value), ensure_ascii=False) if re.search(r'[\s"]', str(value)) else str(value)


def reads_tensors(test: Test, graphs: Collection) -> bool:
    return test.method.model is not None and test.method.model.reads_tensors and graphs.tensors is not None


def first_isomorphic(task: Task, within: np.ndarray, settings: Settings, by_tensors: bool = False) -> np.ndarray:
    """For each item, the first of its class in `within` that an isomorphism takes it to.

    With `by_tensors` all tensors must agree, in place of the labels.
    """
    graphs, shared = task.graphs, recurring(within)
    first = np.arange(len(within))
    if not len(shared):
        return first
    if task.level is not Level.GRAPH:
        task = replace(task, graphs=labelled_by_tensors(graphs)) if by_tensors else task
        return first_alike(number(_orbits(task, Settings(settings.seed, memory=settings.memory)), within)[0])
    if not by_tensors:
        return duplicates(graphs, within)
    first[shared] = shared[duplicates(labelled_by_tensors(graphs, shared), within[shared])]
    return first


def _orbits(task: Task, settings: Settings) -> np.ndarray:
    graphs = _with_coded_labels(task.graphs)
    copies = duplicates(graphs, classes(wl(1), graphs, settings).classes) if len(graphs) > 1 else np.zeros(1, int)
    if task.level is Level.PAIR:
        return first_equivalents(graphs, copies)
    colours = number(stable_colours(wl(1), graphs, Level.NODE, settings).numbers, np.repeat(copies, graphs.sizes))[0]
    items = np.arange(len(colours))[:, None] if task.listed is None else nodes_in_union(graphs, task.listed)
    return item_orbits(graphs, colours, items)


def _with_coded_labels(graphs: Collection) -> Collection:
    """With a whole number for each label, so that real ones are rounded once, by the fine tolerance."""
    if has_reals(graphs):
        graphs = roundings(graphs).fine
    nodes, edges = (
        None if labels is None else label_codes(labels, len(labels)).astype(object)
        for labels in (graphs.node_labels, graphs.edge_labels)
    )
    return replace(graphs, node_labels=nodes, edge_labels=edges, names=None, tensors=None)
