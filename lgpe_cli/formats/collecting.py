"""The listings of one source, as a collection with its targets and notes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.labels import label_value, label_values, objects
from lgpe_cli.formats.listing import Listing, assemble
from lgpe_cli.formats.notes import Caveat, listed, prefixed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph, join_labels, pick
from lgpe_cli.support.errors import InputError, excerpt

_TARGET_KEYS = ("graph_label", "y")
# A title, and NetworkX's own record of GraphML's defaults.
_UNREMARKABLE = {"name", "node_default", "edge_default"}


def collect(members: Iterable[Listing | Graph], options: ReadOptions, source: str = "") -> Collection:
    """The graphs of one source. An attribute that is a label in one is a label in all, and each note is given once."""
    members = _without_coincidences(list(members))
    listings = [member for member in members if isinstance(member, Listing)]
    node_keys = {key for listing in listings for key in listing.nodes.counting}
    edge_keys = {key for listing in listings for key in listing.edges.counting}
    graphs: list[Graph] = []
    node_targets: list[np.ndarray | None] = []
    notes: list[str] = []
    for member in members:
        if isinstance(member, Graph):
            graphs.append(member)
            node_targets.append(None)
            continue
        listing, own_targets = _without_node_targets(_counting(member, node_keys, edge_keys), options)
        graph, told = assemble(listing, options)
        graphs.append(graph)
        node_targets.append(own_targets)
        notes += told
    wholes = [member.whole if isinstance(member, Listing) else {} for member in members]
    given_to_models = {name for g in graphs if options.for_models and g.tensors for name in g.tensors.graph_attributes}
    targets, target_names = _targets(wholes, options, given_to_models, notes)
    distinct = dict.fromkeys(notes)
    collection = Collection.of(graphs, targets, prefixed(source, distinct) if source else distinct)
    task_arrays = [member.task_arrays if isinstance(member, Listing) else {} for member in members]
    return replace(
        collection,
        task_arrays=objects(task_arrays) if any(task_arrays) else None,
        node_targets=join_labels(node_targets, [g.n for g in graphs]),
        graph_names=_texts(wholes, "smiles", "name"),
        smiles=_texts(wholes, "smiles"),
        target_names=target_names,
    )


def collect_union(
    listing: Listing, owner: np.ndarray, count: int, targets: np.ndarray | None, options: ReadOptions, source: str
) -> Collection:
    """Many graphs that are listed as one, in which node v belongs to the graph `owner[v]`."""
    listing, node_targets = _without_node_targets(listing, options)
    union, notes = assemble(listing, options)
    if (np.diff(owner) < 0).any():
        order = np.argsort(owner, kind="stable")
        union = union.relabelled(np.argsort(order))
        owner = owner[order]
        node_targets = pick(node_targets, order)
    node_ptr = pointers(np.bincount(owner, minlength=count))
    return Collection(
        node_ptr,
        np.searchsorted(union.edges[:, 0], node_ptr),
        union.edges - node_ptr[owner[union.edges]].astype(np.int32),
        np.full(count, union.directed),
        union.node_labels,
        union.edge_labels,
        union.names,
        targets,
        prefixed(source, notes),
        node_targets=node_targets,
    )


def _without_coincidences(members: list[Listing | Graph]) -> list[Listing | Graph]:
    """A vector of three numbers for each graph looks like an attribute of the nodes in a graph that has three."""
    wholes = (member.whole for member in members if isinstance(member, Listing))
    of_graphs = {(key, x.shape) for whole in wholes for key, x in whole.items() if isinstance(x, np.ndarray) and x.ndim}

    def corrected(listing: Listing) -> Listing:
        columns = {**listing.nodes.columns, **listing.edges.columns}
        misplaced = {key: x for key, x in columns.items() if (key, getattr(x, "shape", None)) in of_graphs}
        if not misplaced:
            return listing
        nodes, edges = (
            replace(given, columns={key: x for key, x in given.columns.items() if key not in misplaced})
            for given in (listing.nodes, listing.edges)
        )
        return replace(listing, nodes=nodes, edges=edges, whole={**listing.whole, **misplaced})

    return [corrected(member) if of_graphs and isinstance(member, Listing) else member for member in members]


def _counting(listing: Listing, node_keys: set[str], edge_keys: set[str]) -> Listing:
    """With none of these attributes set aside."""
    if node_keys.isdisjoint(listing.nodes.aside) and edge_keys.isdisjoint(listing.edges.aside):
        return listing
    nodes = replace(listing.nodes, aside=listing.nodes.aside - node_keys)
    edges = replace(listing.edges, aside=listing.edges.aside - edge_keys)
    return replace(listing, nodes=nodes, edges=edges)


def _without_node_targets(listing: Listing, options: ReadOptions) -> tuple[Listing, np.ndarray | None]:
    """Take what is to be predicted for each node out of its attributes, so that no test sees it."""
    nodes = listing.nodes
    key = find_key(options.node_target or nodes.target or "", nodes.columns)
    if options.node_target and key is None and listing.n:
        found = listed(nodes.columns) or "none"
        raise InputError(f"{listing.source}: no node has the attribute {excerpt(options.node_target)}; found: {found}")
    as_label = any(key == find_key(name, nodes.columns) for name in options.label_keys("node"))
    if key and as_label and options.node_target:
        raise InputError(f"{listing.source}: {excerpt(key)} cannot be both the nodes' label and their target")
    if not key or as_label:
        return listing, None
    others = {name: column for name, column in nodes.columns.items() if name != key}
    notes = [*listing.notes, f"node targets from {excerpt(key)}, which is no label"]
    return replace(listing, nodes=replace(nodes, columns=others), notes=notes), label_values(nodes.columns[key])


def _targets(
    wholes: Sequence[Mapping[str, Any]], options: ReadOptions, given_to_models: set[str], notes: list[str]
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The class or value of each graph, and the attributes that hold them. No test reads others of whole graphs."""
    keys = {key for whole in wholes for key in whole}
    if options.target_keys:
        used = list(dict.fromkeys(filter(None, (find_key(name, keys) for name in options.target_keys))))
    else:
        used = [key for key in _TARGET_KEYS if key in keys][:1]
    if unused := keys - _UNREMARKABLE - given_to_models - set(used):
        notes.append(Caveat(f"not used as labels, as they belong to no node or edge: {listed(sorted(unused))}"))
    if not used:
        return None, ()
    return objects(label_value([whole.get(key) for key in used]) for whole in wholes), tuple(used)


def _texts(wholes: Sequence[Mapping[str, Any]], *keys: str) -> np.ndarray | None:
    """Each graph's text under the first of these keys for which they all have one."""
    for key in keys:
        if wholes and all(isinstance(whole.get(key), str) and whole[key] for whole in wholes):
            return objects(whole[key] for whole in wholes)
    return None
