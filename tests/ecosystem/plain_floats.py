"""The rows of `lgpe check`, worked out with nothing but PyTorch and PyTorch Geometric, on a few given graphs."""

from collections.abc import Mapping

import torch
from torch_geometric.data import Batch, HeteroData

POSITIONS = ("pos", "positions")
VECTORS = ("shifts", "cell")
TOLERANCE = 1e-4
"""As a share of an output's largest entry. Rounding to float32 stays well below it."""


def plain_results(module, call, graphs):
    """`holds` or `fails` for each check that can fail and applies. `call` maps (module, batch) to the result.

    The module's weights are moved at random, since its first ones may be too small to show a fault.
    """

    def run(*graphs, training=False):
        result = call(module.train(training), Batch.from_data_list([graph.clone() for graph in graphs]))
        named = result if isinstance(result, Mapping) else {"output": result}
        return {name: tensor for name, tensor in named.items() if tensor is not None}

    torch.manual_seed(0)
    holds = {"runs": True}  # Or else the next line raises.
    holds["finite"] = all(tensor.isfinite().all() for graph in graphs for tensor in run(graph).values())
    holds["gradients"] = _has_finite_gradients(module, run(*graphs, training=True))  # Forces keep their graph.
    for weight in module.parameters():
        weight.data += torch.randn_like(weight) / 8
    for check, holds_on in _SYMMETRIES.items():
        if check not in ("rotation", "translation") or any(key in graphs[0] for key in POSITIONS):
            holds[check] = all(holds_on(run, graph, graphs) for graph in graphs)
    return {check: "holds" if value else "fails" for check, value in holds.items()}


def _has_finite_gradients(module, outputs):
    total = sum((tensor * torch.randn_like(tensor)).sum() for tensor in outputs.values())
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    gradients = torch.autograd.grad(total, weights, allow_unused=True)
    return all(gradient is None or gradient.isfinite().all() for gradient in gradients)


def _agree(first, second):
    return first.shape == second.shape and bool((first - second).abs().max() <= TOLERANCE * first.abs().max() + 1e-6)


def _all_agree(first, second):
    return all(_agree(first[name], second[name]) for name in first)


def _repeatable(run, graph, graphs):
    before = run(graph)
    run(*graphs)
    return _all_agree(before, run(graph))


def _node_order(run, graph, graphs):
    if isinstance(graph, HeteroData):
        orders = {kind: torch.randperm(graph[kind].num_nodes) for kind in graph.node_types}
        before, after = run(graph), run(_with_sorted_arcs(graph.subgraph(orders)))
        return _all_agree({kind: rows[orders[kind]] for kind, rows in before.items()}, after)
    order = torch.randperm(graph.num_nodes)
    renumbered = graph.clone()
    renumbered.edge_index = order.argsort()[graph.edge_index]
    for key in _node_attributes(graph):
        renumbered[key] = graph[key][order]
    moved = {name: rows[order] if len(rows) == len(order) else rows for name, rows in run(graph).items()}
    return _all_agree(moved, run(_with_sorted_arcs(renumbered)))


def _node_attributes(graph):
    return [key for key in ("x", "z", "node_attrs", *POSITIONS) if key in graph]


def _with_sorted_arcs(graph):
    return _with_arcs_in(graph, lambda arcs: (arcs[0] * 10**6 + arcs[1]).argsort())


def _with_arcs_in(graph, order_of):
    graph = graph.clone()
    for store in graph.edge_stores:
        order = order_of(store.edge_index)
        store.edge_index = store.edge_index[:, order]
        for key in ("edge_attr", "shifts"):
            if key in store:
                store[key] = store[key][order]
        if "rev_edge_index" in store:
            store.rev_edge_index = order.argsort()[store.rev_edge_index[order]]
    return graph


def _arc_order(run, graph, graphs):
    return _all_agree(run(graph), run(_with_arcs_in(graph, lambda arcs: torch.randperm(arcs.shape[1]))))


def _batch(run, graph, graphs):
    alone, as_first, as_last = run(graph), run(graph, *graphs), run(*graphs, graph)
    return all(
        _agree(rows, as_first[name][: len(rows)]) and _agree(rows, as_last[name][-len(rows) :])
        for name, rows in alone.items()
    )


def _rotation(run, graph, graphs):
    """An output stays, or turns as vectors do. One that is wider may instead keep its rows' inner products."""
    skew = torch.randn(3, 3)
    rotation = torch.linalg.matrix_exp(skew - skew.T)
    turned = graph.clone().apply(lambda vectors: vectors @ rotation, *POSITIONS, *VECTORS)

    def turns_along(before, after):
        if before.ndim == 2 and before.shape[1] > 3:
            return _agree(before @ before.T, after @ after.T)
        return _agree(before, after) or (before.shape[-1] == 3 and _agree(before @ rotation, after))

    return all(map(turns_along, run(graph).values(), run(turned).values()))


def _translation(run, graph, graphs):
    shift = torch.randn(3)
    shifted = graph.clone().apply(lambda points: points + shift, *POSITIONS)
    expected = {name: rows + shift if name in POSITIONS else rows for name, rows in run(graph).items()}
    return _all_agree(expected, run(shifted))


_SYMMETRIES = {
    "repeatable": _repeatable,
    "node-order": _node_order,
    "arc-order": _arc_order,
    "batch": _batch,
    "rotation": _rotation,
    "translation": _translation,
}
