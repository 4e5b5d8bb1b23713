"""Typed graphs for the tests."""

import torch
from torch_geometric.data import HeteroData

WRITES, WRITTEN, CITES = ("author", "writes", "paper"), ("paper", "written", "author"), ("paper", "cites", "paper")


def random_arcs(sources, targets, count, rng, loops=True):
    arcs = torch.as_tensor(rng.integers([[sources], [targets]], size=(2, count))).unique(dim=1)
    return arcs if loops else arcs[:, arcs[0] != arcs[1]]


def library(rng, papers=14, authors=8):
    """Papers with targets and authors, whose real features differ in width."""
    data = HeteroData()
    data["paper"].x = torch.as_tensor(rng.normal(size=(papers, 5))).float()
    data["paper"].y = torch.as_tensor(rng.integers(3, size=papers))
    data["author"].x = torch.as_tensor(rng.normal(size=(authors, 3))).float()
    data[WRITES].edge_index = random_arcs(authors, papers, 2 * papers, rng)
    data[WRITTEN].edge_index = data[WRITES].edge_index.flip(0)
    data[CITES].edge_index = random_arcs(papers, papers, 2 * papers, rng, loops=False)
    return data


def shuffled(data, rng):
    """An isomorphic graph, with its types, relations, nodes and arcs in another order."""
    copy, new = HeteroData(), {}
    for node_type, store in reversed(data.node_items()):
        order = torch.as_tensor(rng.permutation(store.num_nodes))
        new[node_type] = order.argsort()
        copy[node_type].update({name: x if name == "num_nodes" else x[order] for name, x in store.items()})
    for relation, store in reversed(data.edge_items()):
        order = torch.as_tensor(rng.permutation(store.edge_index.shape[1]))
        sources, targets = store.edge_index[:, order]
        copy[relation].update({name: x[order] for name, x in store.items() if name != "edge_index"})
        copy[relation].edge_index = torch.stack([new[relation[0]][sources], new[relation[2]][targets]])
    return copy


def small(sizes, **relations):
    """With ones for features. A relation is written as `a__r__b=[(0, 1), ...]`."""
    data = HeteroData()
    for node_type, size in sizes.items():
        data[node_type].x = torch.ones(size, 1)
    for name, arcs in relations.items():
        data[tuple(name.split("__"))].edge_index = torch.tensor(arcs, dtype=torch.long).reshape(-1, 2).T
    return data
