"""Faults, each with the row of `lgpe check` that must report it. To add one, add it to `FAULTS`."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.nn import functional as F
from torch_geometric.utils import scatter, to_dense_batch

from .blocks import WIDTH, Library, arrows, formula, in_degrees, linear, link_ends, neighbour_sum, sum_at


@dataclass(frozen=True)
class Fault:
    check: str
    make: Callable
    """Builds the faulty block."""
    result: str = "fails"
    may_also_fail: tuple[str, ...] = ()
    """The other checks that this fault can truly break."""
    needs: str = ""
    """Of the model: `weights`, `positions`, `eigenvectors`, `links`, `no links`, an `example` or `no example`."""
    place: str = "layer"
    """The block is one more `layer`, the `readout`, or a `further output`."""


# Crashes and NaN.


def one_hot_degree_below_6(h, graphs):
    return h * F.one_hot(in_degrees(h, graphs)[:, 0].long(), 6)[:, :WIDTH]


def scatter_without_size(h, graphs):
    source, target = graphs.edge_index
    return torch.stack([h, scatter(h[source], target, 0)]).sum(0)


def needs_an_edge(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source].reshape(len(source), -1), target, len(h))


def squeezes_one_node(h, graphs):
    return h * h[:, :1].squeeze()[:, None]


def divides_by_degree(h, graphs):
    return neighbour_sum(h, graphs) / in_degrees(h, graphs)


def divides_by_other_nodes(h, graphs):
    other_nodes = pyg.global_add_pool(torch.ones_like(h), graphs.batch) - 1
    return (pyg.global_add_pool(h, graphs.batch) / other_nodes)[graphs.batch]


def loss_over_no_arcs(h, graphs):
    source, target = graphs.edge_index
    return (h[source] - h[target]).square().mean()


# Gradients.


def root_of_zero(h, graphs):
    centred = h - pyg.global_mean_pool(h, graphs.batch)[graphs.batch]
    return h + pyg.global_mean_pool(centred.square(), graphs.batch).sqrt()[graphs.batch]


def hides_a_division_by_zero(h, graphs):
    return torch.where(in_degrees(h, graphs) > 0, h / in_degrees(h, graphs), 0)


class PlainList(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = [linear()]

    def forward(self, h, graphs):
        return self.layers[0](neighbour_sum(h, graphs))


class LooseGate(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = torch.zeros(1, requires_grad=True)

    def forward(self, h, graphs):
        return h + self.gate * neighbour_sum(h, graphs)


class ViewKeptFromConstructor(LooseGate):
    def __init__(self):
        super().__init__()
        self.gates = nn.Parameter(torch.zeros(3))
        self.gate = self.gates[0]


class Detached(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = linear()

    def forward(self, h, graphs):
        return h * self.gate(h).sigmoid().detach()


class SpareLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.used, self.spare = linear(), linear()

    def forward(self, h, graphs):
        return self.used(h)


def ignores_the_weights(h, graphs):
    source, target = graphs.edge_index
    return sum_at(torch.ones_like(graphs.edge_weight)[:, None] * h[source], target, len(h))


# One input, two outputs.


def always_drops_out(h, graphs):
    return F.dropout(h, 0.3)


def sometimes_skips(h, graphs):
    return h if random.random() < 0.05 else h + neighbour_sum(h, graphs)


def adds_numpy_noise(h, graphs):
    return h + h.new_tensor(np.random.normal(size=h.shape))


def draws_in_vain(h, graphs):
    return -h if torch.rand(1) > 1 else h


def writes_its_input(h, graphs):
    source, target = graphs.edge_index
    return sum_at(graphs.edge_weight.mul_(0.5)[:, None] * h[source], target, len(h))


class KeepsTheFirstSize(nn.Module):
    def __init__(self):
        super().__init__()
        self.size = None

    def forward(self, h, graphs):
        self.size = self.size or len(h)
        return h / self.size


class CountsTrainingSteps(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("steps", torch.zeros(1))

    def forward(self, h, graphs):
        if self.training:
            self.steps += 1
        return h + self.steps.clamp(max=1) * neighbour_sum(h, graphs)


# Order and company.


def node_numbers(graphs):
    """Each node's number within its graph."""
    return torch.arange(len(graphs.batch)) - torch.searchsorted(graphs.batch, graphs.batch)


def reads_node_numbers(h, graphs):
    return h * (1 + node_numbers(graphs)[:, None].to(h.dtype)).sin()


def hears_only_lower_numbers(h, graphs):
    source, target = graphs.edge_index[:, graphs.edge_index[0] < graphs.edge_index[1]]
    return sum_at(h[source], target, len(h))


def keeps_32_nodes(h, graphs):
    return h * (node_numbers(graphs) < 32)[:, None]


def hears_the_first_arc(h, graphs):
    source, target = graphs.edge_index
    is_first = ~(target[:, None] == target[None]).tril(-1).any(1)
    return sum_at(h[source[is_first]] * in_degrees(h, graphs)[source[is_first]], target[is_first], len(h))


def pools_the_whole_batch(h, graphs):
    return h * h.mean(0)


def attends_to_padding(h, graphs):
    padded, real = to_dense_batch(h, graphs.batch)
    return ((padded @ padded.mT).softmax(-1) @ padded)[real]


def divides_by_the_largest_degree(h, graphs):
    return neighbour_sum(h, graphs) / (1 + in_degrees(h, graphs).max())


def ordered_link(h, graphs):
    first, second = link_ends(h.tanh(), graphs)
    return first * second.exp()


# Geometry.


def reads_coordinates_of_arrows(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source] * arrows(graphs)[:, :1].tanh(), target, len(h))


def manhattan_distances(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source] / (1 + arrows(graphs).abs().sum(1, keepdim=True)), target, len(h))


def distances_from_the_origin(h, graphs):
    return h * (1 + graphs.pos.square().sum(1, keepdim=True)).log()


def signed_volumes(h, graphs):
    centred = graphs.pos - pyg.global_mean_pool(graphs.pos, graphs.batch)[graphs.batch]
    nearby = neighbour_sum(centred, graphs)
    stretched = neighbour_sum(centred * centred.square().sum(1, keepdim=True), graphs)
    return h * (torch.linalg.cross(centred, nearby) * stretched).sum(1, keepdim=True).tanh()


def squashed_vectors(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source, :1] * arrows(graphs), target, len(h)).tanh()


# Eigenvectors.


def reads_signs(h, graphs):
    return h * graphs.ape[:, :1].exp()


def reads_each_column_without_its_sign(h, graphs):
    return h * graphs.ape.abs().sum(1, keepdim=True)


FURTHER = "further output"
_REACHED_BY_NAN = ("gradients", "batch")
"""A NaN that no link reads still reaches the gradients, and it crosses a mask of zeros to the other graphs."""
FAULTS = {
    "one-hot degrees below 6": Fault("runs", formula(one_hot_degree_below_6), needs="example"),
    "scatter without a size": Fault("node-order", formula(scatter_without_size), may_also_fail=("runs", "batch")),
    "needs an edge": Fault("batch", formula(needs_an_edge)),
    "squeezes one node": Fault("batch", formula(squeezes_one_node)),
    "divides by the degree": Fault("finite", formula(divides_by_degree), may_also_fail=_REACHED_BY_NAN),
    "divides by n - 1": Fault(
        "finite", formula(divides_by_other_nodes), may_also_fail=_REACHED_BY_NAN, needs="no links"
    ),
    "a loss over no arcs": Fault("finite", formula(loss_over_no_arcs), "note", place=FURTHER),
    "root of zero": Fault("gradients", formula(root_of_zero)),
    "where hides a division by 0": Fault("gradients", formula(hides_a_division_by_zero)),
    "layers in a plain list": Fault("gradients", PlainList),
    "loose gate": Fault("gradients", LooseGate),
    "view kept from the constructor": Fault("gradients", ViewKeptFromConstructor),
    "ignores the weights": Fault("inputs", formula(ignores_the_weights), "note", needs="weights"),
    "detached gate": Fault("gradients", Detached, "note"),
    "spare layer": Fault("weights", SpareLayer, "note"),
    "dropout in evaluation": Fault("repeatable", formula(always_drops_out)),
    "sometimes skips": Fault("repeatable", formula(sometimes_skips)),
    "NumPy's noise": Fault("repeatable", formula(adds_numpy_noise)),
    "draws in vain": Fault("repeatable", formula(draws_in_vain), "note"),
    "writes its input": Fault("repeatable", formula(writes_its_input), needs="weights"),
    "keeps the first size": Fault("repeatable", KeepsTheFirstSize),
    "counts training steps": Fault("repeatable", CountsTrainingSteps),
    "reads node numbers": Fault("node-order", formula(reads_node_numbers)),
    "hears only lower numbers": Fault("node-order", formula(hears_only_lower_numbers)),
    "keeps 32 nodes": Fault("node-order", formula(keeps_32_nodes), needs="no example"),
    "hears the first arc": Fault("arc-order", formula(hears_the_first_arc), may_also_fail=("node-order",)),
    "pools the whole batch": Fault("batch", formula(pools_the_whole_batch)),
    "attends to padding": Fault("batch", formula(attends_to_padding)),
    "divides by the largest degree": Fault("batch", formula(divides_by_the_largest_degree)),
    "LayerNorm without batch": Fault("batch", lambda: Library(pyg.LayerNorm(WIDTH))),
    "ordered link": Fault("link-order", formula(ordered_link), "note", needs="links", place="readout"),
    "returns integers": Fault("outputs", formula(lambda h, graphs: graphs.batch), "note", place=FURTHER),
    "reads coordinates": Fault("rotation", formula(reads_coordinates_of_arrows), needs="positions"),
    "Manhattan distances": Fault("rotation", formula(manhattan_distances), needs="positions"),
    "squashed vectors": Fault("rotation", formula(squashed_vectors), needs="positions", place=FURTHER),
    "distances from the origin": Fault("translation", formula(distances_from_the_origin), needs="positions"),
    "signed volumes": Fault("reflection", formula(signed_volumes), "note", needs="positions"),
    "reads signs": Fault("sign", formula(reads_signs), may_also_fail=("basis",), needs="eigenvectors"),
    "absolute values": Fault("basis", formula(reads_each_column_without_its_sign), needs="eigenvectors"),
}
