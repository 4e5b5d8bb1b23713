"""Sound building blocks, written as people write them. To add one, add it to a table.

A block maps `h`, with a row of `WIDTH` channels for each node, and the batch `graphs` to new rows.
"""

import math

import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torch_geometric.utils import degree, scatter, softmax, to_dense_adj, to_dense_batch

WIDTH = 4


def linear(in_width=WIDTH, out_width=WIDTH):
    return nn.Linear(in_width, out_width)


def mlp(in_width=WIDTH, out_width=WIDTH):
    return nn.Sequential(linear(in_width), nn.Tanh(), linear(WIDTH, out_width))


def sum_at(rows, index, count):
    return rows.new_zeros((count, *rows.shape[1:])).index_add(0, index, rows)


def in_degrees(h, graphs):
    return degree(graphs.edge_index[1], len(h), dtype=h.dtype)[:, None]


class Library(nn.Module):
    """A module of a library, called with `h` and the named attributes of the batch."""

    def __init__(self, module, *attributes):
        super().__init__()
        self.module, self.attributes = module, attributes

    def forward(self, h, graphs):
        return self.module(h, *(getattr(graphs, name) for name in self.attributes))


class Formula(nn.Module):
    """A linear map, and then a function of (h, graphs) that has no weights."""

    def __init__(self, function):
        super().__init__()
        self.linear, self.function = linear(), function

    def forward(self, h, graphs):
        return self.function(self.linear(h), graphs)


def formula(function):
    """Make a block of a function of (h, graphs)."""
    return lambda: Formula(function)


# Inputs: from `x` to the first rows.


class PaddedCategories(nn.Module):
    """Adds to each node the sum over its padded graph. That is sound only since row 0 of the table is no weight."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(9, WIDTH, padding_idx=0)

    def forward(self, x, graphs):
        padded, _ = to_dense_batch(x, graphs.batch)
        return self.table(x) + self.table(padded).sum(1)[graphs.batch].tanh()


def real_embedders(in_width):
    return {
        "linear": lambda: Library(linear(in_width)),
        "no bias": lambda: Library(nn.Linear(in_width, WIDTH, bias=False)),
        "mlp": lambda: Library(mlp(in_width)),
        "lazy linear": lambda: Library(nn.LazyLinear(WIDTH)),
    }


CATEGORY_EMBEDDERS = {
    "embedding": lambda: Library(nn.Embedding(9, WIDTH)),
    "embedding with padding_idx": lambda: Library(nn.Embedding(9, WIDTH, padding_idx=0)),
    "padded categories": PaddedCategories,
}


# Convolutions.


def neighbour_sum(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source], target, len(h))


def neighbour_sum_in_place(h, graphs):
    source, target = graphs.edge_index
    total = torch.zeros_like(h)
    total.scatter_add_(0, target[:, None].expand(-1, WIDTH), h[source])
    total += h
    return total


def neighbour_mean(h, graphs):
    return neighbour_sum(h, graphs) / in_degrees(h, graphs).clamp(min=1)


def neighbour_mean_with_epsilon(h, graphs):
    """A mean in float32, where the ε changes no degree above 0. Exact arithmetic sees the degree."""
    return neighbour_sum(h, graphs) / (in_degrees(h, graphs) + 1e-8)


def neighbour_max(h, graphs):
    source, target = graphs.edge_index
    return scatter(h[source].tanh(), target, 0, len(h), "max")


def normalised_sum(h, graphs):
    scale = (in_degrees(h, graphs) + 1).rsqrt()
    return scale * (neighbour_sum(scale * h, graphs) + scale * h)


def sparse_product(h, graphs):
    ones = h.new_ones(graphs.edge_index.size(1))
    adjacency = torch.sparse_coo_tensor(graphs.edge_index, ones, (len(h), len(h)), check_invariants=False)
    return torch.sparse.mm(adjacency, h)


def dense_product(h, graphs):
    padded, real = to_dense_batch(h, graphs.batch)
    return (to_dense_adj(graphs.edge_index, graphs.batch).to(h.dtype) @ padded)[real]


def triangle_count(h, graphs):
    """Stronger than colour refinement."""
    _, real = to_dense_batch(h, graphs.batch)
    adjacency = to_dense_adj(graphs.edge_index, graphs.batch).to(h.dtype)
    return h * (adjacency @ adjacency * adjacency).sum(-1)[real][:, None]


def virtual_node(h, graphs):
    return h * pyg.global_mean_pool(h.tanh(), graphs.batch)[graphs.batch]


def sparse_attention(h, graphs):
    source, target = graphs.edge_index
    weight = softmax((h[source] * h[target]).sum(1), target, num_nodes=len(h))
    return sum_at(weight[:, None] * h[source], target, len(h))


def dense_attention(masked_score):
    def attend(h, graphs):
        padded, real = to_dense_batch(h, graphs.batch)
        scores = (padded @ padded.mT / math.sqrt(WIDTH)).masked_fill(~real[:, None], masked_score)
        return (scores.softmax(-1) @ padded)[real]

    return attend


def fused_attention(h, graphs):
    padded, real = to_dense_batch(h, graphs.batch)
    return F.scaled_dot_product_attention(padded, padded, padded, attn_mask=real[:, None])[real]


class MultiheadAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.MultiheadAttention(WIDTH, 2, dropout=0.1, batch_first=True)

    def forward(self, h, graphs):
        padded, real = to_dense_batch(h, graphs.batch)
        return self.attention(padded, padded, padded, key_padding_mask=~real)[0][real]


class GatedMessages(pyg.MessagePassing):
    def __init__(self, aggregation):
        super().__init__(aggr=aggregation)
        self.gate = linear(2 * WIDTH)

    def forward(self, h, graphs):
        return self.propagate(graphs.edge_index, h=h)

    def message(self, h_i, h_j):
        return self.gate(torch.cat([h_i, h_j], 1)).sigmoid() * h_j


class RecurrentUpdate(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(WIDTH, WIDTH)

    def forward(self, h, graphs):
        return self.cell(neighbour_sum(h, graphs), h)


class TiedWeights(nn.Module):
    def __init__(self):
        super().__init__()
        self.before, self.after = linear(), linear()
        self.after.weight = self.before.weight

    def forward(self, h, graphs):
        return self.after(neighbour_sum(self.before(h).tanh(), graphs))


class PolynomialFilter(nn.Module):
    """Its coefficients are in a ParameterList, and all but the first begin at 0."""

    def __init__(self):
        super().__init__()
        self.coefficients = nn.ParameterList([torch.ones(1), torch.zeros(1), torch.zeros(1)])

    def forward(self, h, graphs):
        total = 0
        for coefficient in self.coefficients:
            total, h = total + coefficient * h, neighbour_sum(h, graphs) / 2
        return total


class ComplexWeights(nn.Module):
    """It has no exact run."""

    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(WIDTH, 2))

    def forward(self, h, graphs):
        return (torch.view_as_complex(self.weight) * torch.complex(h, neighbour_sum(h, graphs))).real


def sorted_channels(h, graphs):
    return neighbour_sum(h, graphs).sort(1).values


def thresholded_messages(h, graphs):
    return neighbour_sum(torch.where(h > 0.1, h, h / 4), graphs)


def pagerank(h, graphs):
    adjacency = to_dense_adj(graphs.edge_index, max_num_nodes=len(h))[0].to(h.dtype)
    step = adjacency / in_degrees(h, graphs).clamp(min=1)
    return torch.linalg.solve(torch.eye(len(h), dtype=h.dtype) - 0.5 * step, h)


def cosine_weights(h, graphs):
    source, target = graphs.edge_index
    return sum_at(F.cosine_similarity(h[source], h[target].flip(1))[:, None] * h[source], target, len(h))


def log_sum_exp_over_neighbours(h, graphs):
    is_near = to_dense_adj(graphs.edge_index, max_num_nodes=len(h))[0].bool() | torch.eye(len(h), dtype=torch.bool)
    return h[None].masked_fill(~is_near[..., None], -math.inf).logsumexp(1)


def graph_by_graph(h, graphs):
    parts = h.split(graphs.batch.bincount().tolist())
    return torch.cat([part * part.tanh().sum(0) / len(part) ** 0.5 for part in parts])


def checkpointed_sum(h, graphs):
    return checkpoint(neighbour_sum, h, graphs, use_reentrant=False)


class DegreeEmbedding(nn.Module):
    """Graphormer's centrality encoding, with a table that begins at 0."""

    def __init__(self):
        super().__init__()
        self.table = nn.Embedding(5, WIDTH, padding_idx=0)
        nn.init.zeros_(self.table.weight)

    def forward(self, h, graphs):
        return h + self.table(in_degrees(h, graphs)[:, 0].long().clamp(max=4))


class LearnedNormalisation(nn.Module):
    """A sum that is divided by a learned power of the degree, and begins as a mean."""

    def __init__(self):
        super().__init__()
        self.power = nn.Parameter(torch.ones(()))

    def forward(self, h, graphs):
        return neighbour_sum(h, graphs) / in_degrees(h, graphs).clamp(min=1) ** self.power


def convolution(make):
    return lambda: Library(make(), "edge_index")


CONVOLUTIONS = {
    "sum": formula(neighbour_sum),
    "sum in place": formula(neighbour_sum_in_place),
    "mean": formula(neighbour_mean),
    "mean with ε": formula(neighbour_mean_with_epsilon),
    "max": formula(neighbour_max),
    "normalised sum": formula(normalised_sum),
    "sparse product": formula(sparse_product),
    "dense product": formula(dense_product),
    "triangles": formula(triangle_count),
    "virtual node": formula(virtual_node),
    "sparse attention": formula(sparse_attention),
    "dense attention": formula(dense_attention(-math.inf)),
    "dense attention masked by -1e9": formula(dense_attention(-1e9)),
    "fused attention": formula(fused_attention),
    "MultiheadAttention": MultiheadAttention,
    "gated sum": lambda: GatedMessages("sum"),
    "gated min": lambda: GatedMessages("min"),
    "gated softmax": lambda: GatedMessages(pyg.SoftmaxAggregation(learn=True)),
    "gated variance": lambda: GatedMessages("var"),
    "GRUCell": RecurrentUpdate,
    "tied weights": TiedWeights,
    "polynomial filter": PolynomialFilter,
    "complex numbers": ComplexWeights,
    "sorted channels": formula(sorted_channels),
    "thresholded messages": formula(thresholded_messages),
    "PageRank": formula(pagerank),
    "cosine weights": formula(cosine_weights),
    "logsumexp": formula(log_sum_exp_over_neighbours),
    "graph by graph": formula(graph_by_graph),
    "checkpointed sum": formula(checkpointed_sum),
    "degree embedding": DegreeEmbedding,
    "learned normalisation": LearnedNormalisation,
    "GCNConv": convolution(lambda: pyg.GCNConv(WIDTH, WIDTH)),
    "GINConv": convolution(lambda: pyg.GINConv(mlp())),
    "GINConv with train_eps": convolution(lambda: pyg.GINConv(mlp(), train_eps=True)),
    "GATConv": convolution(lambda: pyg.GATConv(WIDTH, WIDTH // 2, heads=2, dropout=0.2)),
    "GATv2Conv": convolution(lambda: pyg.GATv2Conv(WIDTH, WIDTH)),
    "SAGEConv": convolution(lambda: pyg.SAGEConv(WIDTH, WIDTH)),
    "lazy SAGEConv with max": convolution(lambda: pyg.SAGEConv(-1, WIDTH, aggr="max")),
    "TransformerConv": convolution(lambda: pyg.TransformerConv(WIDTH, WIDTH, beta=True)),
    "ResGatedGraphConv": convolution(lambda: pyg.ResGatedGraphConv(WIDTH, WIDTH)),
    "EdgeConv": convolution(lambda: pyg.EdgeConv(mlp(2 * WIDTH))),
    "GatedGraphConv": convolution(lambda: pyg.GatedGraphConv(WIDTH, 2)),
    "GENConv": convolution(lambda: pyg.GENConv(WIDTH, WIDTH, learn_t=True, msg_norm=True)),
    "TAGConv": convolution(lambda: pyg.TAGConv(WIDTH, WIDTH, K=2)),
    "SAGEConv with mean and std": convolution(lambda: pyg.SAGEConv(WIDTH, WIDTH, aggr=["mean", "std"])),
    "GPSConv": lambda: Library(pyg.GPSConv(WIDTH, pyg.GraphConv(WIDTH, WIDTH)), "edge_index", "batch"),
    "APPNP": convolution(lambda: pyg.APPNP(2, 0.1)),
}


def weighted_sum(h, graphs):
    source, target = graphs.edge_index
    return sum_at(graphs.edge_weight[:, None] * h[source], target, len(h))


WEIGHTED_CONVOLUTIONS = {
    "weighted sum": formula(weighted_sum),
    "weighted GCNConv": lambda: Library(pyg.GCNConv(WIDTH, WIDTH), "edge_index", "edge_weight"),
    "weighted GraphConv": lambda: Library(pyg.GraphConv(WIDTH, WIDTH, aggr="mean"), "edge_index", "edge_weight"),
}


def arrows(graphs):
    source, target = graphs.edge_index
    return graphs.pos[source] - graphs.pos[target]


def by_squared_distance(h, graphs):
    source, target = graphs.edge_index
    return sum_at((h[source] / (1 + arrows(graphs).square().sum(1, keepdim=True))).tanh(), target, len(h))


def by_distance_from_centre(h, graphs):
    centred = graphs.pos - pyg.global_mean_pool(graphs.pos, graphs.batch)[graphs.batch]
    return h * (1 + centred.square().sum(1, keepdim=True)).log()


def by_all_distances(h, graphs):
    squared = (graphs.pos[:, None] - graphs.pos[None]).square().sum(-1)
    return ((graphs.batch[:, None] == graphs.batch[None]) / (1 + squared)) @ h


def by_angles(h, graphs):
    """The squared length of a sum of arrows depends on the angles between them."""
    source, target = graphs.edge_index
    vectors = sum_at(h[source, :, None].tanh() * arrows(graphs)[:, None], target, len(h))
    return (1 + vectors.square().sum(-1)).log()


def within_a_radius(h, graphs):
    """The graph is made in `forward`. The messages fade to 0 at the cutoff, as in a potential."""
    squared = (graphs.pos[:, None] - graphs.pos[None]).square().sum(-1)
    source, target = ((graphs.batch[:, None] == graphs.batch[None]) & (squared < 4.5)).nonzero().T
    return sum_at(h[source] * (1 - squared[source, target, None] / 4.5) ** 2, target, len(h))


def by_lengths(h, graphs):
    source, target = graphs.edge_index
    return sum_at(h[source] * arrows(graphs).norm(dim=1, keepdim=True).cos(), target, len(h))


class RadialFilter(nn.Module):
    """SchNet's convolution, with the centres of its Gaussians in a buffer."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centres", torch.linspace(0, 4, WIDTH))
        self.filter = mlp()

    def forward(self, h, graphs):
        source, target = graphs.edge_index
        distances = (arrows(graphs).square().sum(1, keepdim=True) + 1e-6).sqrt()
        return sum_at(h[source] * self.filter((-((distances - self.centres) ** 2)).exp()), target, len(h))


GEOMETRIC_CONVOLUTIONS = {
    "squared distances": formula(by_squared_distance),
    "distances from the centre": formula(by_distance_from_centre),
    "all distances": formula(by_all_distances),
    "angles": formula(by_angles),
    "radius graph": formula(within_a_radius),
    "lengths": formula(by_lengths),
    "radial filter": RadialFilter,
}


def spectral_kernel(h, graphs):
    """Multiplies by V φ(λ) Vᵀ, which is the same in any basis of each eigenspace."""
    same_graph = graphs.batch[:, None] == graphs.batch[None]
    kernel = (graphs.ape * graphs.eigenvalues.cos()) @ graphs.ape.T
    return ((3 * kernel).tanh() * same_graph) @ h


def spectral_distances(h, graphs):
    source, target = graphs.edge_index
    distances = (graphs.ape[source] - graphs.ape[target]).square().sum(1, keepdim=True)
    return sum_at((h[source] * distances).tanh(), target, len(h))


SPECTRAL_CONVOLUTIONS = {
    "spectral kernel": formula(spectral_kernel),
    "spectral distances": formula(spectral_distances),
}

NORMS = {
    "none": lambda: Library(nn.Identity()),
    "dropout": lambda: Library(nn.Dropout(0.3)),
    "BatchNorm1d": lambda: Library(nn.BatchNorm1d(WIDTH)),
    "LayerNorm": lambda: Library(nn.LayerNorm(WIDTH)),
    "RMSNorm": lambda: Library(nn.RMSNorm(WIDTH, eps=1e-5)),
    "LayerNorm over the graph": lambda: Library(pyg.LayerNorm(WIDTH), "batch"),
    "GraphNorm": lambda: Library(pyg.GraphNorm(WIDTH), "batch"),
    "InstanceNorm": lambda: Library(pyg.InstanceNorm(WIDTH, affine=True), "batch"),
    "GraphSizeNorm": lambda: Library(pyg.GraphSizeNorm(), "batch"),
}

ACTIVATIONS = {
    make.__name__: make for make in (nn.Tanh, nn.ReLU, nn.LeakyReLU, nn.PReLU, nn.SiLU, nn.GELU, nn.ELU, nn.Softplus)
}


# Joins: how a layer's update meets its input. Most of them are ways to declare a weight.


class Residual(nn.Module):
    def forward(self, h, update):
        return h + update


class Replacement(nn.Module):
    def forward(self, h, update):
        return update


class ScaledResidual(nn.Module):
    def __init__(self, scale):
        super().__init__()
        self.scale = scale

    def forward(self, h, update):
        return h + self.scale * update


class BufferedScale(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("scale", torch.tensor(0.3))

    def forward(self, h, update):
        return h + self.scale * update


class ViewOfParameter(nn.Module):
    def __init__(self):
        super().__init__()
        self.scales = nn.Parameter(torch.tensor([1.0, 0.0]))

    def forward(self, h, update):
        return self.scales[0] * h + self.scales[1:].view(1, 1) * update


class ParameterInDictionary(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.ParameterDict({"mixture": torch.zeros(2)})

    def forward(self, h, update):
        kept, added = self.weights["mixture"].to(h.dtype).softmax(0)
        return kept * h + added * update


class ClampedGate(ScaledResidual):
    def forward(self, h, update):
        return h + self.scale.clamp(0, 1) * update


class Projection(nn.Module):
    def __init__(self, prepare):
        super().__init__()
        self.linear = prepare(linear())

    def forward(self, h, update):
        return h + self.linear(update)


def zeroed(layer):
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Highway(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate = linear()

    def forward(self, h, update):
        return torch.lerp(h, update, self.gate(h).sigmoid())


JOINS = {
    "residual": Residual,
    "replacement": Replacement,
    "highway": Highway,
    "buffer": BufferedScale,
    "zero Parameter": lambda: ScaledResidual(nn.Parameter(torch.zeros(WIDTH))),
    "cast of a zero Parameter": lambda: ScaledResidual(nn.Parameter(torch.zeros(1)).float()),
    "Parameter of a legacy tensor": lambda: ScaledResidual(nn.Parameter(torch.FloatTensor(WIDTH).uniform_(0.5, 1))),
    "view of a Parameter": ViewOfParameter,
    "frozen Parameter": lambda: ScaledResidual(nn.Parameter(torch.ones(1), requires_grad=False)),
    "clamped Parameter": lambda: ClampedGate(nn.Parameter(torch.tensor(0.5))),
    "ParameterDict": ParameterInDictionary,
    "zero Linear": lambda: Projection(zeroed),
    "weight_norm": lambda: Projection(nn.utils.parametrizations.weight_norm),
}


# Readouts: from the rows of nodes to a row for each graph, node or link.


def link_ends(h, graphs):
    first, second = graphs.edge_label_index
    return h[first], h[second]


def masked_dense_mean(h, graphs):
    padded, real = to_dense_batch(h, graphs.batch)
    return padded.sum(1) / real.sum(1, keepdim=True)


class Set2SetReadout(nn.Module):
    def __init__(self):
        super().__init__()
        self.pool = pyg.Set2Set(WIDTH, processing_steps=2)

    def forward(self, h, graphs):
        return self.pool(h, graphs.batch)[:, WIDTH:]


def pooling(pool):
    return formula(lambda h, graphs: pool(h.tanh(), graphs.batch))


def decoder(combine):
    return formula(lambda h, graphs: combine(*link_ends(h.tanh(), graphs)))


READOUTS = {
    "graph": {
        "sum": pooling(pyg.global_add_pool),
        "mean": pooling(pyg.global_mean_pool),
        "max": pooling(pyg.global_max_pool),
        "masked dense mean": formula(masked_dense_mean),
        "attention": lambda: Library(pyg.AttentionalAggregation(linear(WIDTH, 1)), "batch"),
        "Set2Set": Set2SetReadout,
        "softmax": lambda: Library(pyg.SoftmaxAggregation(learn=True), "batch"),
    },
    "node": {
        "rows": lambda: Library(nn.Identity()),
        "log_softmax": lambda: Library(nn.LogSoftmax(1)),
    },
    "link": {
        "product": decoder(torch.mul),
        "sum": decoder(torch.add),
        "maximum": decoder(torch.maximum),
    },
}
