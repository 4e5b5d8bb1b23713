"""Each class of PyTorch Geometric's layers, aggregations and models, built small; and its structural transforms."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch_geometric.nn as pyg
from torch import Tensor, nn
from torch_geometric import transforms
from torch_geometric.data import Data, HeteroData

WIDTH = 4
FAMILIES = ("conv", "aggr", "norm", "pool", "dense", "models")
NODE_TYPES = ["even", "odd"]
RELATIONS = [(source, "to", target) for source in NODE_TYPES for target in NODE_TYPES]
METADATA = (NODE_TYPES, RELATIONS)

Call = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Entry:
    name: str
    family: str
    build: Callable[[], nn.Module]
    call: Call | None = None
    """Only where `forward` has parameters that no attribute of a graph is named after."""
    needs: tuple[str, ...] = ()
    """The attributes that it gets beside `x`."""
    pre_transform: Any = None
    is_typed: bool = False
    """Whether it takes a `HeteroData`."""


def linear(inputs: int = WIDTH, outputs: int = WIDTH) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.Tanh())


_DEGREES = torch.tensor([1, 4, 3, 2])
_PNA = {"aggregators": ["mean", "min", "max", "std"], "scalers": ["identity", "amplification"], "deg": _DEGREES}

# The value of each required parameter, by its name.
_REQUIRED: dict[str, Any] = {
    **dict.fromkeys(("in_channels", "out_channels", "hidden_channels", "channels", "edge_dim", "dim"), WIDTH),
    **dict.fromkeys(("num_layers", "K", "k", "kernel_size", "filter_size", "processing_steps", "groups"), 2),
    **dict.fromkeys(("num_relations", "num_types", "num_timesteps", "num_clusters", "heads", "depth"), 2),
    **dict.fromkeys(("num_node_types", "num_edge_types", "edge_type_emb_dim", "edge_attr_emb_dim", "patch_size"), 2),
    **dict.fromkeys(("num_bilinear", "num_spherical", "num_radial", "int_emb_size", "basis_emb_size"), 2),
    **dict.fromkeys(("out_emb_channels", "hidden_node_channels", "hidden_edge_channels"), WIDTH),
    **_PNA,
    "num_blocks": 1,
    "alpha": 0.25,
    "q": 0.25,
    "max_num_elements": 64,
    "metadata": METADATA,
}


def _encoder() -> nn.Module:
    return pyg.GCN(WIDTH, WIDTH, 2)


class _TwoHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mean, self.spread = _encoder(), _encoder()

    def forward(self, x: Tensor, edge_index: Tensor) -> tuple[Tensor, Tensor]:
        return self.mean(x, edge_index), self.spread(x, edge_index)


class _TwoLayers(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = pyg.SAGEConv(WIDTH, WIDTH), pyg.SAGEConv(WIDTH, WIDTH)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        return self.second(self.first(x, edge_index).tanh(), edge_index)


def _given(**arguments: Any) -> Callable[[], dict[str, Any]]:
    return lambda: arguments


# The arguments that go beyond those. A name with brackets is a further variant of its class.
_ARGUMENTS: dict[str, Callable[[], dict[str, Any]]] = {
    "ChebConv(normalization=None)": _given(normalization=None),
    "SAGEConv(aggr='lstm')": _given(aggr="lstm"),
    "GINConv": lambda: {"nn": linear(), "train_eps": True},
    "GINEConv": lambda: {"nn": linear(), "train_eps": True},
    "DenseGINConv": lambda: {"nn": linear(), "train_eps": True},
    "NNConv": lambda: {"nn": linear(WIDTH, WIDTH**2)},
    "EdgeConv": lambda: {"nn": linear(2 * WIDTH)},
    "PointNetConv": lambda: {"local_nn": linear(WIDTH + 3)},
    "PPFConv": lambda: {"local_nn": linear(WIDTH + 4)},
    "PointGNNConv": lambda: {"mlp_h": linear(WIDTH, 3), "mlp_f": linear(WIDTH + 3), "mlp_g": linear()},
    "GPSConv": lambda: {"conv": pyg.GINConv(linear())},
    "GPSConv(attn_type='performer')": lambda: {
        "conv": pyg.GINConv(linear()),
        "attn_type": "performer",
        "attn_kwargs": {"head_channels": WIDTH},
    },
    "DirGNNConv": lambda: {"conv": pyg.GraphConv(WIDTH, WIDTH)},
    "HeteroConv": lambda: {"convs": {relation: pyg.GraphConv(WIDTH, WIDTH) for relation in RELATIONS}},
    "HeteroDictLinear": _given(types=NODE_TYPES),
    "HeteroJumpingKnowledge": _given(types=NODE_TYPES, mode="lstm", channels=WIDTH, num_layers=2),
    "SignedConv": _given(first_aggr=True),
    "EGConv": _given(num_heads=2, num_bases=2),
    "CGConv": _given(dim=0),
    "MultiAggregation": _given(aggrs=["sum", "max"]),
    "DegreeScalerAggregation": _given(aggr="mean", scaler="amplification"),
    "AttentionalAggregation": lambda: {"gate_nn": nn.Linear(WIDTH, 1)},
    "EquilibriumAggregation": _given(num_layers=[WIDTH]),
    "MLPAggregation": _given(hidden_channels=WIDTH, num_layers=2),
    "DeepSetsAggregation": lambda: {"local_nn": linear(), "global_nn": linear()},
    "MLP": _given(channel_list=[WIDTH] * 3),
    "PNA": _given(**_PNA),
    "JumpingKnowledge": _given(mode="lstm", channels=WIDTH, num_layers=2),
    "DeepGCNLayer": lambda: {"conv": pyg.GraphConv(WIDTH, WIDTH), "norm": nn.LayerNorm(WIDTH), "act": nn.ReLU()},
    "GroupAddRev": lambda: {"conv": pyg.GraphConv(WIDTH // 2, WIDTH // 2), "num_groups": 2, "disable": True},
    "GAE": lambda: {"encoder": _encoder()},
    "VGAE": lambda: {"encoder": _TwoHeads()},
    "ARGA": lambda: {"encoder": _encoder(), "discriminator": linear()},
    "ARGVA": lambda: {"encoder": _TwoHeads(), "discriminator": linear()},
    "DeepGraphInfomax": lambda: {
        "encoder": _encoder(),
        "summary": lambda z, *_: z.mean(0),
        "corruption": lambda x, edge_index: (x[torch.randperm(len(x))], edge_index),
    },
    "CorrectAndSmooth": _given(
        num_correction_layers=2, correction_alpha=0.5, num_smoothing_layers=2, smoothing_alpha=0.5
    ),
    "SchNet": _given(hidden_channels=WIDTH, num_filters=WIDTH, num_interactions=1, num_gaussians=4),
    "ViSNet": _given(hidden_channels=8, num_heads=2, num_layers=1, num_rbf=4),
    "Polynormer": _given(local_layers=2, global_layers=1),
    "Polynormer(_global=True)": _given(local_layers=2, global_layers=1),
}


def _on_graph(module: Any, batch: Any) -> Any:
    return module(batch.x, batch.edge_index)


def _encoded(module: Any, batch: Any) -> Tensor:
    return module.encode(batch.x, batch.edge_index)


def _with_start(module: Any, batch: Any) -> Tensor:
    return module(batch.x, batch.x, batch.edge_index)


def _signed(module: Any, batch: Any) -> Tensor:
    return module(batch.x, *(batch.edge_index[:, batch.edge_type == kind] for kind in (0, 1)))


def _kinds(batch: Any) -> Tensor:
    return batch.z % 2


def _corrected(module: Any, batch: Any) -> Tensor:
    known = _kinds(batch) == 1
    truth = batch.z[known] % WIDTH
    corrected = module.correct(batch.x.softmax(1), truth, known, batch.edge_index)
    return module.smooth(corrected, truth, known, batch.edge_index)


def _pooled_graph(module: Any, batch: Any) -> Tensor:
    """Which of two tied nodes is kept shows only in the edges that are left, so sum over those."""
    x, edge_index, _, graph_of_node, *_ = module(batch.x, batch.edge_index, batch=batch.batch)
    return pyg.global_add_pool((x + pyg.SimpleConv()(x, edge_index)).tanh(), graph_of_node, batch.num_graphs)


_CALLS: dict[str, tuple[Call, tuple[str, ...]]] = {
    "GCN2Conv": (_with_start, ()),
    "FAConv": (_with_start, ()),
    "DNAConv": (lambda module, batch: module(batch.x[:, None], batch.edge_index), ()),
    "SignedConv": (_signed, ("edge_type",)),
    "SignedGCN": (_signed, ("edge_type",)),
    "HypergraphConv": (_on_graph, ()),
    "HEATConv": (
        lambda module, batch: module(batch.x, batch.edge_index, _kinds(batch), batch.edge_type, batch.edge_attr),
        ("z", "edge_type", "edge_attr"),
    ),
    "WLConv": (lambda module, batch: module(batch.z, batch.edge_index), ("z",)),
    "HeteroBatchNorm": (lambda module, batch: module(batch.x, _kinds(batch)), ("z",)),
    "HeteroLayerNorm": (lambda module, batch: module(batch.x, _kinds(batch)), ("z",)),
    "HeteroLinear": (lambda module, batch: module(batch.x, _kinds(batch)), ("z",)),
    "MessageNorm": (lambda module, batch: module(batch.x, batch.x.tanh()), ()),
    "JumpingKnowledge": (lambda module, batch: module([batch.x, batch.x.tanh()]), ()),
    "HeteroJumpingKnowledge": (
        lambda module, batch: module({kind: [x, x.tanh()] for kind, x in batch.x_dict.items()}),
        (),
    ),
    "DeepGCNLayer": (_on_graph, ()),
    "GroupAddRev": (_on_graph, ()),
    "PMLP": (_on_graph, ()),
    "DeepGraphInfomax": (lambda module, batch: _on_graph(module, batch)[0], ()),
    **dict.fromkeys(("GAE", "VGAE", "ARGA", "ARGVA"), (_encoded, ())),
    **dict.fromkeys(("TopKPooling", "SAGPooling", "ASAPooling"), (_pooled_graph, ())),
    "InnerProductDecoder": (_on_graph, ()),
    "LabelPropagation": (lambda module, batch: module(batch.x.abs(), batch.edge_index), ()),
    "CorrectAndSmooth": (_corrected, ("z",)),
}

_NEEDS = {
    **dict.fromkeys(("GINEConv", "NNConv", "GMMConv", "SplineConv", "PDNConv", "AttentiveFP"), ("edge_attr",)),
    **dict.fromkeys(("RGCNConv", "FastRGCNConv", "RGATConv"), ("edge_type",)),
    **dict.fromkeys(("PointNetConv", "PointTransformerConv", "PointGNNConv", "XConv"), ("pos",)),
    **dict.fromkeys(("SchNet", "DimeNet", "DimeNetPlusPlus", "ViSNet", "GNNFF"), ("z", "pos")),
    "PPFConv": ("pos", "normal"),
}

_TYPED = ("HGTConv", "HANConv", "HeteroConv", "HeteroDictLinear", "HeteroJumpingKnowledge")

LEFT_OUT = {
    **dict.fromkeys(("MessagePassing", "Aggregation", "MetaLayer"), "it is only a frame for other modules"),
    **dict.fromkeys(("CuGraphSAGEConv", "CuGraphGATConv", "CuGraphRGCNConv", "FusedGATConv"), "it needs a GPU"),
    **dict.fromkeys(
        ("Node2Vec", "LINKX", "LightGCN", "RENet", "TGNMemory", "MetaPath2Vec"),
        "it has weights for the nodes of one graph",
    ),
    **dict.fromkeys(("GPSE", "GPSENodeEncoder", "LPFormer", "MaskLabel", "PANPooling"), "it takes no plain graph"),
    "MeshCNNConv": "it takes only meshes",
    **dict.fromkeys(("GravNetConv", "DynamicEdgeConv"), "it needs a compiled extension"),
}

_NOT_INVARIANT = "its docstring says that it is not permutation-invariant"
_NEEDS_LAMBDA_MAX = "its docstring asks for a lambda_max for each graph, but runs without"

DOCUMENTED = {
    **{(f"{kind}Aggregation", "node-order"): _NOT_INVARIANT for kind in ("LSTM", "GRU", "MLP", "LCM")},
    ("SAGEConv(aggr='lstm')", "node-order"): "as for LSTMAggregation",
    ("SAGEConv(aggr='lstm')", "arc-order"): "the docstring of LSTMAggregation asks for arcs sorted by their target",
    **{("ChebConv(normalization=None)", check): _NEEDS_LAMBDA_MAX for check in ("finite", "batch")},
}
"""What PyTorch Geometric 2.8's own docstrings say about the failures. All others go unmentioned."""

_TRANSFORMS: dict[str, Callable[[], Any]] = {
    "OneHotDegree": lambda: transforms.OneHotDegree(16),
    "GDC": lambda: transforms.GDC(
        diffusion_kwargs={"method": "heat", "t": 1.0}, sparsification_kwargs={"method": "threshold", "eps": 0.03}
    ),
    "SIGN": lambda: transforms.SIGN(2),
    "RootedEgoNets": lambda: transforms.RootedEgoNets(1),
    "AddRandomWalkPE": lambda: transforms.AddRandomWalkPE(4, attr_name=None),
    "AddLaplacianEigenvectorPE": lambda: transforms.AddLaplacianEigenvectorPE(1, attr_name=None, is_undirected=True),
    "LineGraph": lambda: transforms.Compose([_without_features, transforms.LineGraph(), transforms.Constant()]),
    **{
        name: getattr(transforms, name)
        for name in (
            *("Constant", "NormalizeFeatures", "ToUndirected", "TargetIndegree", "LocalDegreeProfile"),
            *("AddSelfLoops", "AddRemainingSelfLoops", "RemoveSelfLoops", "RemoveIsolatedNodes"),
            *("RemoveDuplicatedEdges", "TwoHop", "LaplacianLambdaMax", "GCNNorm", "LargestConnectedComponents"),
            *("VirtualNode", "HalfHop"),
        )
    },
}


def _without_features(graph: Data) -> Data:
    return Data(edge_index=graph.edge_index, num_nodes=graph.num_nodes)


class AfterTransform(nn.Module):
    """Message passing that reads whatever a structural transform adds."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = pyg.GraphConv(-1, WIDTH), pyg.GraphConv(WIDTH, WIDTH)

    def forward(self, batch: Any) -> Tensor:
        columns = [batch[name] for name in ("x", "x1", "x2") if name in batch]
        if "lambda_max" in batch:
            columns.append(batch.lambda_max[batch.batch, None].to(batch.x.dtype))
        weights = next((batch[name].flatten() for name in ("edge_weight", "edge_attr") if name in batch), None)
        x = self.first(torch.cat(columns, 1), batch.edge_index, weights).tanh()
        return pyg.global_add_pool(self.second(x, batch.edge_index, weights).tanh(), batch.batch, batch.num_graphs)


def layers() -> list[Entry]:
    """Every class of the six families but those `LEFT_OUT`, and a few variants."""
    entries = []
    for family in FAMILIES:
        package = getattr(pyg, family)
        for class_name in dict.fromkeys(package.__all__):
            kind = getattr(package, class_name)
            if inspect.isclass(kind) and issubclass(kind, nn.Module) and class_name not in LEFT_OUT:
                names = [class_name, *(name for name in _ARGUMENTS if name.startswith(f"{class_name}("))]
                call, needs = _CALLS.get(class_name, (None, _NEEDS.get(class_name, ())))
                entries += [
                    Entry(name, family, _builder(kind, name), call, needs, is_typed=class_name in _TYPED)
                    for name in names
                ]
    entries.append(Entry("to_hetero", "models", _converted(pyg.to_hetero), is_typed=True))
    with_bases = _converted(pyg.to_hetero_with_bases, num_bases=2)
    entries.append(Entry("to_hetero_with_bases", "models", with_bases, is_typed=True))
    return entries


def structural_transforms() -> list[Entry]:
    return [Entry(name, "transforms", AfterTransform, pre_transform=make()) for name, make in _TRANSFORMS.items()]


def with_features(graph: Data, needs: tuple[str, ...], kinds: Tensor) -> Data:
    """The graph with attributes that depend only on the kind of each node, from 0 up."""
    generator = torch.Generator().manual_seed(0)
    table = torch.randint(1, 9, (int(kinds.max()) + 1, WIDTH + 6), generator=generator)[kinds] / 4
    ends = kinds[graph.edge_index].sum(0)
    attributes = {
        "x": table[:, :WIDTH] - 1.125,
        "pos": table[:, WIDTH : WIDTH + 3],
        "normal": table[:, WIDTH + 3 :],
        "z": kinds % 7 + 1,
        "edge_attr": (ends[:, None] * torch.arange(1, WIDTH + 1) % 7 + 1) / 8,
        "edge_type": ends % 2,
    }
    return Data(edge_index=graph.edge_index, **{name: attributes[name] for name in ("x", *needs)})


def with_types(graph: Data) -> HeteroData:
    """The nodes' types alternate. Each pair of types has a relation, with or without arcs."""
    node_type = torch.arange(graph.num_nodes) % 2
    source_type, target_type = node_type[graph.edge_index]
    typed = HeteroData({name: {"x": graph.x[node_type == kind]} for kind, name in enumerate(NODE_TYPES)})
    for kind, relation in enumerate(RELATIONS):
        typed[relation].edge_index = graph.edge_index[:, 2 * source_type + target_type == kind] // 2
    return typed


def _converted(convert: Callable[..., nn.Module], **arguments: Any) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        torch.manual_seed(0)
        return convert(_TwoLayers(), METADATA, **arguments)

    return build


def _builder(kind: type, name: str) -> Callable[[], nn.Module]:
    def build() -> nn.Module:
        parameters = inspect.signature(kind).parameters.values()
        required = {p.name: _REQUIRED[p.name] for p in parameters if p.default is p.empty and p.name in _REQUIRED}
        torch.manual_seed(0)
        module = kind(**required | _ARGUMENTS.get(name, dict)())
        if name == "Polynormer(_global=True)":  # Its second stage of training is switched on by this attribute.
            module._global = True
        return module

    return build
