"""A task: some graphs, which of them or of their nodes or links are to be told apart, and what is to be predicted."""

import hashlib
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lgpe_cli.arithmetic.numbering import number, renumbered
from lgpe_cli.datasets.sources import Sources
from lgpe_cli.datasets.splits import Split, is_mask, require_same_rows, split_by_names, split_by_parts, two_parts
from lgpe_cli.formats.labels import label_values
from lgpe_cli.formats.missing import settle_missing
from lgpe_cli.formats.notes import counted, listed
from lgpe_cli.formats.own_items import link_keys, mask_keys, own_links
from lgpe_cli.formats.typed import has_types, nodes_of_types_with_targets
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import pick
from lgpe_cli.graphs.links import drawn_links, without_links
from lgpe_cli.graphs.short_labels import with_short_labels
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.graphs.typed import NO_LINKS
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colours import Colours, Level, nodes_in_union
from lgpe_cli.wl.duplicates import first_alike
from lgpe_cli.wl.method import Test

_EDGES_PER_DRAWN_EDGE = 10
_WHICH_ARE_MASKS = "a mask is an array of a Data or an .npz whose name ends in _mask; rename others, or they are labels"


@dataclass(frozen=True)
class Task:
    """The items are the graphs, or the nodes or ordered pairs of each graph in turn, unless they are `listed`."""

    graphs: Collection
    level: Level = Level.GRAPH
    listed: np.ndarray | None = None
    """A row for each item: its graph, and its node or the two of its link."""
    targets: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    """How the items were understood."""
    is_test: np.ndarray | None = None
    """With a split, whether each item is a test item. The others are training items, and are not scored."""
    split_names: np.ndarray | None = None
    """Until the split is made, what a table of items calls the split of each."""

    @classmethod
    def of_all(cls, graphs: Collection, level: Level = Level.GRAPH) -> "Task":
        targets = {Level.GRAPH: graphs.targets, Level.NODE: graphs.node_targets}.get(level)
        return cls(graphs, level, targets=targets)

    def __len__(self) -> int:
        return int(self.level.items(self.graphs).sum()) if self.listed is None else len(self.listed)

    @property
    def scored_items(self) -> int:
        return len(self) if self.is_test is None else int(self.is_test.sum())

    @property
    def scored_targets(self) -> np.ndarray | None:
        return None if self.targets is None else self.scored(self.targets)

    @cached_property
    def first_listings(self) -> np.ndarray | None:
        """A link may be listed twice, as (u, v) and (v, u). For each scored link, the first that is the same."""
        if self.links is None:
            return None
        links = self.scored(self.links)
        return first_alike(number(links[:, 0], *np.sort(links[:, 1:], axis=1).T)[0])

    def scored(self, values: np.ndarray) -> np.ndarray:
        """From a value for each item, those of the test items; or without a split, all."""
        return values if self.is_test is None else values[self.is_test]

    def seen(self, classes: np.ndarray) -> int | None:
        """With a split, how many test items have a training item in their class."""
        return None if self.is_test is None else int(np.isin(classes[self.is_test], classes[~self.is_test]).sum())

    def take(self, positions: np.ndarray) -> "Task":
        """With only these of its items. Graphs keep the numbers by which the user knows them."""
        task = replace(self, targets=pick(self.targets, positions), split_names=pick(self.split_names, positions))
        if self.level is not Level.GRAPH:
            return replace(task, listed=_item_rows(self)[positions])
        numbers = positions if self.graphs.numbers is None else self.graphs.numbers[positions]
        return replace(task, graphs=replace(self.graphs.take(positions), numbers=numbers))

    @property
    def links(self) -> np.ndarray | None:
        return self.listed if self.level is Level.LINK else None

    @cached_property
    def for_built_in_tests(self) -> "Task":
        """With no more than a built-in test reads, and so cheaper to compare and to send to a worker."""
        graphs = replace(self.graphs, tensors=None, task_arrays=None)
        return replace(self, graphs=graphs if self.level is Level.GRAPH else with_short_labels(graphs))

    def for_test(self, test: Test, chain: Chain) -> "Task":
        return self if test.method.code or chain.transforms else self.for_built_in_tests

    def of_items(self, colours: Colours) -> Colours:
        """From the colours of all nodes, those of the listed ones. At another level all colours are wanted."""
        if self.listed is None or self.level is Level.LINK:
            colours.require_rows_for()
            return colours
        nodes = nodes_in_union(self.graphs, self.listed)[:, 0]
        colours.require_rows_for(nodes)
        confirmed = None if colours.confirmed is None else renumbered(colours.confirmed[nodes])
        return replace(colours, numbers=renumbered(colours.numbers[nodes]), confirmed=confirmed)

    def after(self, chain: Chain, memory: float | None = None) -> "Task":
        """The task whose items are the nodes or pairs of what `chain` makes of the graphs."""
        if self.listed is None:
            return Task(chain.apply_all(self.graphs, memory), self.level) if chain.changes_graphs else self
        if chain.changes_graphs:
            way_out = f"drop {option('line_graph')} and {option('transform')}"
            raise InputError(f"listed {self.level}s belong to the graph as it is; {way_out}")
        return self

    @cached_property
    def digest(self) -> str:
        """A checksum of the graphs, the items and their split, but not of the items' targets."""
        arrays = (array for array in (self.listed, self.graphs.numbers, self.is_test) if array is not None)
        return " ".join([self.graphs.digest(), *(hashlib.sha256(array.tobytes()).hexdigest() for array in arrays)])


def read_task(
    sources: Sources,
    given: Any,
    level: Level,
    items: Any = None,
    keep_edges: bool = False,
    scored: bool = True,
    split: Any = None,
) -> Task:
    """`items` is a file, a table or a sequence of graphs, nodes or links, or a mask of nodes, or the name of one.

    `split` is a column's name, or (train, test). Only targets that are to be `scored` must show plainly which of them
    are missing.
    """
    if level is Level.PAIR and (items is not None or split is not None):
        raise InputError(f"pairs of nodes take no {option('items')} or {option('split')}; pass {option(level='link')}")
    if isinstance(split, str) and split.endswith("mask") and split.count(",") == 1:
        split = [name.strip() for name in split.split(",")]
    column = str(split) if isinstance(split, str | int) else None
    sources = replace(sources, options=replace(sources.options, split_column=column))
    task = _read_items(sources, given, level, items, keep_edges, is_split=split is not None)
    if split is not None:
        made = _parts_split(task, split, given, items) if column is None else _column_split(task)
        task = replace(task.take(made.kept), is_test=made.is_test, split_names=None, notes=task.notes + made.notes)
    if scored and task.targets is not None:
        targets, notes = settle_missing(task.targets, sources.options.missing_texts, of_nodes=level is Level.NODE)
        task = replace(task, targets=targets, notes=task.notes + notes)
    if sources.tell:
        sources.tell(task.notes)
    return task


def _read_items(sources: Sources, given: Any, level: Level, items: Any, keep_edges: bool, is_split: bool) -> Task:
    if sources.options.item_columns is not None and items is None:
        raise InputError(f"{option('item_columns')} chooses columns of {option('items')}, and there is no such table")
    if keep_edges and level is not Level.LINK:
        raise InputError(f"{option(keep_edges=True)} applies only with {option(level='link')}")
    if items is None and level is not Level.LINK:
        graphs = sources.collection(given)
        mask = nodes_of_types_with_targets(graphs) if level is Level.NODE else None
        if mask is None:
            return Task.of_all(graphs, level)
        note = f"the items are the {counted(int(mask.sum()), 'node')} of the types that have targets"
        return replace(_with_nodes_in(graphs, mask), notes=(note,))
    if isinstance(items, str) and items == "-" == given:
        raise InputError("standard input can be read once; give the graph or the items as a file")
    if level is Level.GRAPH:
        return _with_listed_graphs(sources, given, items)
    wanted = sources.options.target_keys
    split_column = sources.options.split_column if items is None else None
    options_of_graphs = replace(sources.options, target=None, split_column=split_column)
    graphs = replace(sources, options=options_of_graphs).collection(given)
    if level is Level.LINK and has_types(graphs):
        raise InputError(NO_LINKS)
    if level is Level.LINK and graphs.directed.any():
        raise InputError(f"a link is an unordered pair, and this graph is directed; pass {option(directed=False)}")
    mask = _mask(graphs, items) if level is Level.NODE else None
    if items is not None and mask is None:
        from lgpe_cli.formats.item_table import read_items

        found = read_items(items, graphs, level.arity, sources.options)
        task = Task(graphs, level, found.items, found.targets, found.notes, split_names=found.splits)
        task = _with_node_targets(task) if level is Level.NODE else _held_out(task, keep_edges, is_split)
    elif wanted:
        raise InputError(f"{option('target')} takes columns of {option('items')} here, and there is no such table")
    elif mask is not None:
        task = _with_nodes_in(graphs, mask)
    else:
        task = _with_own_links(graphs) or _held_out(_with_drawn_links(graphs, sources.seed), keep_edges)
    return task


def _with_listed_graphs(sources: Sources, given: Any, items: Any) -> Task:
    """Graphs that are listed without targets have their own."""
    from lgpe_cli.formats.item_table import read_graph_items

    if _is_boolean_array(items) or (isinstance(items, str) and items.endswith("_mask") and not os.path.exists(items)):
        raise InputError(f"a mask in {option('items')} chooses nodes; pass {option(level='node')}, or list the graphs")
    graphs, found = read_graph_items(
        items, sources.options, lambda options: replace(sources, options=options).collection(given)
    )
    task = Task.of_all(graphs).take(found.items[:, 0])
    targets = task.targets if found.targets is None else found.targets
    return replace(task, targets=targets, notes=found.notes, split_names=found.splits)


def _item_rows(task: Task) -> np.ndarray:
    """A row for each item: its graph, and its nodes if it has any."""
    if task.listed is not None:
        return task.listed
    owners = np.repeat(np.arange(len(task.graphs)), task.level.items(task.graphs))
    if task.level is Level.GRAPH:
        return owners[:, None]
    return np.column_stack([owners, np.arange(len(owners)) - task.graphs.node_ptr[owners]])


def _column_split(task: Task) -> Split:
    """The nodes and links of a molecule are in the split of their molecule."""
    names = pick(task.graphs.splits, _item_rows(task)[:, 0]) if task.split_names is None else task.split_names
    if names is None:
        cause = f"{option('split')} names a column of a table of molecules or of {option('items')}, and there is none"
        masks = listed(_mask_names(task.graphs))
        raise InputError(
            f"{cause}; or name two of the masks {masks} as A,B" if masks else f"{cause}; {_WHICH_ARE_MASKS}"
        )
    return split_by_names(names, task.level)


def _parts_split(task: Task, split: Any, given: Any, items: Any) -> Split:
    if task.level is Level.NODE and _mask(task.graphs, items) is not None:
        raise InputError(f"{option('split')} chooses the nodes itself; drop the mask in {option('items')}")
    parts = [_named_mask(task, part) if isinstance(part, str) else part for part in two_parts(split)]
    for part in parts:
        if is_mask(part) and task.level is not Level.NODE and len(task) != len(part) == task.graphs.node_ptr[-1]:
            cause = f"the split has a mask of the nodes, but the items are {task.level}s"
            raise InputError(f"{cause}; pass {option(level='node')}")
        if task.graphs.has_skipped_rows and not (is_mask(part) and len(part) == len(task)):
            raise InputError("rows were skipped, so rows and molecules are numbered apart; name a column of splits")
        require_same_rows(part, given if items is None else items)
    return split_by_parts(parts[0], parts[1], len(task), task.level)


def _named_mask(task: Task, name: str) -> np.ndarray:
    """For each item, its value in a mask that every graph has."""
    mask = _own_mask(task.graphs, name, f"{excerpt(name)} is no mask of every graph")
    if task.level is Level.NODE and task.listed is not None and len(mask) == task.graphs.node_ptr[-1]:
        return mask[nodes_in_union(task.graphs, task.listed)[:, 0]]
    return mask


def _mask_names(graphs: Collection) -> list[str]:
    return list(dict.fromkeys(key for own in _own_arrays(graphs) for key in mask_keys(own)))


def _own_mask(graphs: Collection, name: str, refusal: str) -> np.ndarray:
    arrays = _own_arrays(graphs)
    if not arrays or not all(name in mask_keys(own) for own in arrays):
        advice = "" if name.endswith("mask") and _mask_names(graphs) else f" ({_WHICH_ARE_MASKS})"
        raise InputError(f"{refusal}; found: {listed(_mask_names(graphs)) or 'none'}{advice}")
    return np.concatenate([np.atleast_1d(own[name]) for own in arrays]).astype(bool)


def _own_arrays(graphs: Collection) -> list[dict[str, np.ndarray]]:
    return [] if graphs.task_arrays is None else [own or {} for own in graphs.task_arrays]


def _is_boolean_array(items: Any) -> bool:
    return "bool" in str(getattr(items, "dtype", "")) and not hasattr(items, "to_frame")


def _mask(graphs: Collection, items: Any) -> np.ndarray | None:
    """For each node whether it is an item, if `items` is a mask or names one that the graphs have."""
    if isinstance(items, str) and not os.path.exists(items) and _mask_names(graphs) and items != "-":
        mask = _own_mask(graphs, items, f"{excerpt(items)} is no file, and no mask of every graph")
    elif _is_boolean_array(items):
        mask = np.array(items.tolist(), bool)
    else:
        return None
    if mask.shape != (graphs.node_ptr[-1],):
        raise InputError(f"a mask has one value for each of the {graphs.node_ptr[-1]:,} nodes, not {mask.shape}")
    if not mask.any():
        raise InputError("the mask holds no node")
    return mask


def _with_nodes_in(graphs: Collection, mask: np.ndarray) -> Task:
    return Task.of_all(graphs, Level.NODE).take(np.flatnonzero(mask))


def _with_node_targets(task: Task) -> Task:
    """Nodes that are listed without targets have those of the graph."""
    assert task.listed is not None
    own = pick(task.graphs.node_targets, nodes_in_union(task.graphs, task.listed)[:, 0])
    return task if task.targets is not None else replace(task, targets=own)


def _with_own_links(graphs: Collection) -> Task | None:
    arrays = _own_arrays(graphs)
    if not any(map(link_keys, arrays)):
        return None
    found = [own_links(own, int(graphs.sizes[i]), f"graph {i}") for i, own in enumerate(arrays)]
    owners = np.repeat(np.arange(len(found)), [len(links) for links, _ in found])
    links = np.column_stack([owners, np.concatenate([links for links, _ in found])])
    if not len(links):
        raise InputError("edge_label_index lists no link")
    for graph, v, _ in links[links[:, 1] == links[:, 2]][:1].tolist():
        raise InputError(f"graph {graph}: edge_label_index joins the node {v} to itself")
    targets = [target for _, own in found for target in own]
    keys = listed(dict.fromkeys(key for own in arrays for key in link_keys(own)))
    notes = (f"{counted(len(links), 'link')} from {keys}, in the graph as it stands",)
    given = any(target is not None for target in targets)
    return Task(graphs, Level.LINK, links, label_values(targets) if given else None, notes)


def _with_drawn_links(graphs: Collection, seed: int) -> Task:
    if not len(graphs.edges):
        raise InputError(f"there are no edges to draw links from; list the links with {option('items')}")
    count = max(1, len(graphs.edges) // _EDGES_PER_DRAWN_EDGE)
    links, are_edges = drawn_links(graphs, count, np.random.default_rng(seed))
    drawn = f"{counted(count, 'edge')} and {counted(len(links) - count, 'non-edge')}"
    advice = f"{option('seed')} draws others, and {option('items')} lists your own"
    note = f"drew {drawn} as links, with the targets 1 and 0 ({advice})"
    return Task(graphs, Level.LINK, links, are_edges.astype(int), (note,))


def _held_out(task: Task, keep_edges: bool, is_split: bool = False) -> Task:
    """A split that lists most edges has the edges that a model is trained on, and the graph must not lose those."""
    assert task.listed is not None
    if keep_edges:
        return task
    rest = without_links(task.graphs, task.listed)
    if not (taken := len(task.graphs.edges) - len(rest.edges)):
        return task
    if is_split and taken > len(rest.edges):
        cause = f"the listed links would take {taken:,} of the {len(task.graphs.edges):,} edges out of the graph"
        raise InputError(f"{cause}; give the graph as the model sees it, and pass {option(keep_edges=True)}")
    advice = f"{option(keep_edges=True)} keeps them"
    note = f"took {counted(taken, 'edge')} out of the graph, as they are listed links ({advice})"
    return replace(task, graphs=rest, notes=(*task.notes, note))
