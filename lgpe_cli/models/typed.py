"""A model on typed graphs: how it is called, what its rows stand for, and which small graphs it is tried on."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.tensors import INDEX_ROLES, Tensors, plain_name, role_of
from lgpe_cli.graphs.typed import NO_LINKS, StoreKey, TypedTensors, common_template, store_name
from lgpe_cli.models.batch import ModelFailed, geometric_batch
from lgpe_cli.models.calls import COUNTS_OF_GRAPHS, GEOMETRIC, Call, parameters_of, takes_whole_batch
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_DICTIONARIES = {"x_dict", "edge_index_dict"}
_FEW_NODES = 4
"""Up to so many nodes, a square array is square by chance."""


# Which graphs a model can be given.


def template_for(spec: ModelSpec, graphs: Sequence[Graph]) -> TypedTensors | None:
    """The `common_template` of the graphs, if the model gets them as typed ones."""
    if any(isinstance(example.tensors, TypedTensors) for example in spec.examples):
        cause = f"{option('like')} lends features to plain graphs, and cannot lend them the types of a HeteroData"
        raise InputError(f"{cause}; drop it, and give the graphs themselves as HeteroData")
    typed = [graph.tensors for graph in graphs if isinstance(graph.tensors, TypedTensors)]
    if not typed or not spec.reads_tensors:
        return None
    if len(typed) < len(graphs):
        raise InputError(f"some graphs have types and others do not; pass {option(features='one-hot')}")
    if spec.encoding:
        raise InputError(f"{option('pe')} cannot be added to a HeteroData; use {option('pre_transform')}")
    for name in _about_other_nodes(typed, spec):
        way_out = f"delete it, or pass {option(roles={plain_name(name): 'feature'})} if it is a plain feature"
        raise InputError(f"{name} may refer to other nodes or arcs, which a HeteroData cannot here; {way_out}")
    return common_template(typed)


def _about_other_nodes(graphs: Sequence[TypedTensors], spec: ModelSpec) -> Iterator[str]:
    """The attributes that number nodes or arcs, and those with a row and a column for each node of a type."""
    for graph in graphs:
        for name, array in graph.attributes.items():
            if role_of(name, array.dtype.kind in "iu", spec.roles) in INDEX_ROLES:
                yield name
    for name in graphs[0].nodes:
        shapes = [graph.nodes[name].shape for graph in graphs if name in graph.nodes]
        is_square = all(shape[1:2] == shape[:1] for shape in shapes) and max(shapes)[0] > _FEW_NODES
        if is_square and plain_name(name) != "x" and not {name, plain_name(name)} & spec.roles.keys():
            yield name


def takes_typed_graphs(module: nn.Module) -> bool:
    """Whether the module's own `forward` plainly takes dictionaries by type."""
    return _is_to_hetero(module) or _is_hetero_conv(module) or bool(_DICTIONARIES & {*parameters_of(module)[0]})


def asks_for_typed_graphs(label: str) -> str:
    way_out = f"give check a HeteroData with {option('like')}, and other commands as their graphs"
    return f"{label} takes typed graphs, and got none: {way_out}"


def failure_about_types(module: nn.Module, label: str, got_types: bool, error: Exception) -> str:
    """The likely cause of a model's failure, if that lies in the types of its graphs."""
    if got_types:
        return NO_LINKS if "edge_label" in str(error) else ""
    wants_types = any(map(takes_typed_graphs, module.modules()))
    return f"{asks_for_typed_graphs(label)}; on a plain graph, {error}" if wants_types else ""


# The call.


def typed_calls(module: nn.Module, sample: Any) -> Iterator[Call]:
    """The calls to try, given a `HeteroData` such as the module will get."""
    if _is_hetero_conv(module):
        yield Call("as forward(x_dict, edge_index_dict)", geometric_batch, _call_hetero_conv)
        return
    batch = geometric_batch([sample], {})
    required, optional = parameters_of(module)
    by_type = {name for store in (*batch.node_stores, *batch.edge_stores) for name in store} | {"num_nodes"}
    offered = {*by_type, *(f"{name}_dict" for name in by_type), *batch.stores[0]}
    if not _is_to_hetero(module):  # That takes each of its arguments for a dictionary.
        offered |= {*COUNTS_OF_GRAPHS}
    if takes_whole_batch(module) and not takes_typed_graphs(module):
        yield GEOMETRIC
        if not required or required[0] not in offered:
            return
    if any(name.startswith("edge_label") for name in required):
        raise InputError(NO_LINKS)
    if missing := [name for name in required if name not in offered]:
        present = ", ".join(sorted(by_type - {"batch", "ptr", "num_nodes"})) or "no attributes"
        raise ModelFailed(f"its forward needs {', '.join(missing)}, and the graphs have {present}")
    names = required + [name for name in optional if name in offered - {"ptr", "num_nodes"}]
    shown = ", ".join(name if name in required else f"{name}={name}" for name in names)
    yield Call(f"as forward({shown}), by type", geometric_batch, partial(_call_by_name, names))


def _call_by_name(names: Sequence[str], module: nn.Module, batch: Any) -> Any:
    """Each call gets new dictionaries, as from `batch.x_dict`, since many models write their results into them."""

    def argument(name: str) -> Any:
        if name in batch.stores[0]:
            return batch.stores[0][name]
        return batch.num_graphs if name in COUNTS_OF_GRAPHS else batch.collect(name.removesuffix("_dict"))

    return module(**{name: argument(name) for name in names})


def _call_hetero_conv(module: Any, batch: Any) -> Any:
    """`HeteroConv` names no argument. The layer of each relation gets those of its attributes that it names."""
    keywords: dict[str, dict] = {}
    for relation in filter(module.convs.__contains__, batch.edge_types):
        required, optional = parameters_of(module.convs[relation])
        for name in {*required, *optional} & {*batch[relation]} - {"edge_index"}:
            keywords.setdefault(f"{name}_dict", {})[relation] = batch[relation][name]
    return module(batch.x_dict, batch.edge_index_dict, **keywords)


def _is_to_hetero(module: nn.Module) -> bool:
    """`to_hetero` and `to_hetero_with_bases` leave no class of their own, only their functions in the traced code."""
    steps = module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ()
    return any("torch_geometric.nn.to_hetero" in str(getattr(step.target, "__module__", "")) for step in steps)


def _is_hetero_conv(module: nn.Module) -> bool:
    layers = sys.modules.get("torch_geometric.nn")
    if layers is None or not isinstance(module, layers.HeteroConv):
        return False
    return type(module).forward is layers.HeteroConv.forward


# What it returns.


def stores_of_rows(
    shapes: Mapping[str, Sequence[tuple[int, ...]]], graphs: Sequence[TypedTensors]
) -> dict[str, list[StoreKey]]:
    """For each returned tensor, the types or relations for whose members it may have a row each.

    `shapes` has its shape on each graph. Where the counts fit several, the key of a dictionary may say which.
    """
    sizes = {key: [(len(graph.members(key)),) for graph in graphs] for key in graphs[0].schema}
    stores = {}
    for name, own_shapes in shapes.items():
        fitting = [key for key in sizes if sizes[key] == [shape[:1] for shape in own_shapes]]
        named = [key for key in fitting if f".{name}".endswith(f".{store_name(key)}")]
        stores[name] = named or [key for key in fitting if max(sizes[key]) > (1,)]
    return stores


def with_other_counts(graph: TypedTensors, for_each_relation: bool) -> Iterator[Tensors]:
    """The graph doubled; less a node of each type in turn; and less an arc of each relation, at once or in turn.

    On these, no two types have the same counts throughout, and no count of rows stays the same by chance.
    """
    yield graph.doubled()
    for nodes in map(graph.members, graph.node_types):
        if len(nodes) and (part := graph.subgraph(np.delete(np.arange(graph.n), nodes[-1]))):
            yield part
    first_arcs = np.unique(graph.relation_of_arc, return_index=True)[1]
    for left_out in first_arcs if for_each_relation else [first_arcs]:
        yield graph.with_arcs_in(np.delete(np.arange(graph.arc_count), left_out))


# Small graphs.


def typed_tensors_of(graph: Graph) -> TypedTensors:
    """For a graph that is known to be typed."""
    assert isinstance(graph.tensors, TypedTensors)
    return graph.tensors


def covering_graphs(graphs: Sequence[Graph]) -> list[Graph]:
    """A few of these typed graphs that between them have each type and relation, with two members if any graph has."""
    contents = {graph: _contents(typed_tensors_of(graph)) for graph in graphs}
    chosen, missing = list[Graph](), set[tuple[StoreKey, int]]().union(*contents.values())
    while missing or not chosen:
        chosen.append(max(graphs, key=lambda graph: (len(contents[graph] & missing), graph.n)))
        missing -= contents[chosen[-1]]
    return chosen


def _contents(graph: TypedTensors) -> set[tuple[StoreKey, int]]:
    """(key, 1) for each type or relation with a member, and (key, 2) for each with several."""
    sizes = [*graph.type_sizes().tolist(), *np.bincount(graph.relation_of_arc, minlength=len(graph.relations)).tolist()]
    return {(key, least) for key, size in zip(graph.schema, sizes, strict=True) for least in (1, 2) if size >= least}


def with_nodes_to_renumber(graph: Graph) -> Graph:
    """For a graph with one node of each type: two copies of it, of which the second has other real features."""
    doubled = typed_tensors_of(graph).doubled()
    real_x = {name: x for name, x in doubled.nodes.items() if plain_name(name) == "x" and x.dtype.kind == "f"}
    varied = {name: np.concatenate([x[:1], 2 * x[1:]]) for name, x in real_x.items()}
    return replace(disjoint_union([graph, graph]), tensors=doubled.with_attributes(varied))


def nodes_of_a_part(graph: TypedTensors, n: int, rng: np.random.Generator, of_every_relation: bool) -> np.ndarray:
    """About n nodes that hang together, in rising order, with one of each type.

    It grows by one arc of each relation in turn, so that a rare relation is as likely to be in it as a common one.
    """
    kept = np.zeros(graph.n, bool)
    arcs_by_relation = [graph.edge_index[:, graph.members(relation)] for relation in graph.relations]
    arcs_by_relation = [arcs for arcs in arcs_by_relation if arcs.size]
    for turn in range(n):
        for arcs in (arcs_by_relation[i] for i in rng.permutation(len(arcs_by_relation))):
            has_source, has_target = kept[arcs]
            is_needed = of_every_relation and turn == 0 and not (has_source & has_target).any()
            if np.count_nonzero(kept) < n or is_needed:
                # A second arc into one node is the likeliest to show a fault.
                choices = (has_target & ~has_source, has_source & ~has_target, ~has_source)
                for candidates in [np.flatnonzero(choice) for choice in choices if choice.any()][:1]:
                    kept[arcs[:, rng.choice(candidates)]] = True
        if np.count_nonzero(kept) >= n:
            break
    for nodes in map(graph.members, graph.node_types):
        missing = min(len(nodes), 2 if of_every_relation else 1) - np.count_nonzero(kept[nodes])
        kept[rng.permutation(nodes[~kept[nodes]])[: max(missing, 0)]] = True
    kept[rng.permutation(np.flatnonzero(~kept))[: max(n - np.count_nonzero(kept), 0)]] = True
    return np.flatnonzero(kept)
