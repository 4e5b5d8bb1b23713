"""The items that an isomorphism takes to each other, which no invariant test or model tells apart."""

from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.graphs.collection import Collection, recurring
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.item_orbits import item_orbits
from lgpe_cli.graphs.orbits import first_equivalents
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.colours import Level, nodes_in_union, stable_colours
from lgpe_cli.wl.duplicates import duplicates, first_alike
from lgpe_cli.wl.tests import Settings, Test, wl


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
    first[shared] = shared[duplicates(labelled_by_tensors(graphs.take(shared)), within[shared])]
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
