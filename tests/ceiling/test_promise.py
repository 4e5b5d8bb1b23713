"""What a ceiling is about: the user's own model, in its own precision, on inputs that carry their rounding."""

import runpy
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.data import Data
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import from_networkx

from lgpe_cli import InputError, audit, census, check, colours, compare, run_pairs, train_pairs
from lgpe_cli.testing import assert_distinguishes

pytestmark = pytest.mark.filterwarnings("ignore")

FAULTS = runpy.run_path(str(Path(__file__).parents[1] / "models" / "reported_faults.py"))
TWO_DEGREES = "cycle:6", "complete-bipartite:3,3"


def row(a, b, model, **options):
    return compare(a, b, "m", model={"m": model}, **options).rows[0]


def as_data(graph, x=None):
    data = from_networkx(nx.Graph(graph.edges))
    data.x = torch.ones(data.num_nodes, 1) if x is None else x
    return data


def renumbered(data, seed):
    new = torch.from_numpy(np.random.default_rng(seed).permutation(data.num_nodes))
    return Data(x=data.x[new.argsort()], edge_index=new[data.edge_index])


def with_walks(data):
    return AddRandomWalkPE(20, attr_name=None)(data)


# Real inputs.


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_rounding_of_features_is_no_strength(dtype, brec_pairs):
    chosen = [brec_pairs[i] for i in (0, 60, 110, 111, 112, 160, 262, 265, 278, 297, 380)]
    graphs = [with_walks(as_data(graph.to_networkx())) for pair in chosen for graph in (pair.a, pair.b)]
    for data in graphs:
        data.x = data.x.to(dtype)
    ours = run_pairs(graphs, "m", model={"m": pyg.GIN(21, 16, 3).to(dtype)})
    assert ours["distinguished"].tolist() == run_pairs(graphs, "1-wl", rounds=3)["distinguished"].tolist()
    assert not ours["distinguished"][2:5].any(), "these pairs are strongly regular"
    assert set(ours["evidence"]) == {"numeric"}


def test_no_model_lifts_isomorphism_by_the_rounding_of_features():
    graphs = []
    for seed in range(10):
        data = as_data(nx.connected_watts_strogatz_graph(14, 4, 0.5, seed=seed))
        for target, copy in enumerate((data, renumbered(data, seed))):
            graphs.append(with_walks(copy))
            graphs[-1].y = torch.tensor([target])
    table = audit(graphs, "1-wl", model={"m": pyg.GIN(21, 16, 3)})
    assert table["best_auc"].tolist() == [0.5] * len(table)
    assert table["confirmed"].dropna().tolist() == [10]


@pytest.mark.parametrize(("gap", "verdict"), [(2**-22, False), (2**-17, None), (2**-8, True)])
def test_features_are_grouped_by_both_tolerances_of_the_tests(gap, verdict):
    first, second = (as_data(nx.path_graph(2), torch.tensor([[0.75], [x]])) for x in (0.3, 0.3 * (1 + gap)))
    assert row(first, second, pyg.GraphConv(1, 4))["distinguished"] is verdict


class Distances(nn.Module):
    def __init__(self):
        super().__init__()
        self.radial = nn.Linear(1, 8)

    def forward(self, pos, edge_index, batch):
        source, target = edge_index
        lengths = (pos[source] - pos[target]).norm(dim=1, keepdim=True)
        return pyg.global_add_pool(self.radial(lengths).tanh(), batch[source], int(batch.max()) + 1)


def water(move=lambda pos: pos):
    pos = torch.tensor([[0.0, 0.0, 0.1173], [0.0, 0.7572, -0.4692], [0.0, -0.7572, -0.4692]])
    return Data(pos=move(pos), edge_index=torch.tensor([[0, 0, 1, 2], [1, 2, 0, 0]]), num_nodes=3)


TURN = torch.linalg.matrix_exp(torch.tensor([[0.0, 0.3, -1.1], [-0.3, 0.0, 0.7], [1.1, -0.7, 0.0]]))


@pytest.mark.parametrize("move", [lambda pos: pos @ TURN, lambda pos: pos + 37.7], ids=["turned", "shifted"])
def test_a_moved_copy_is_undecided_for_the_rounding_of_its_positions(move):
    for seed in range(8):
        found = row(water(), water(move), Distances(), seed=seed)
        assert found["distinguished"] is None
    assert "the rounding of pos" in found["note"]
    with pytest.raises(AssertionError, match="is undecided"):
        assert_distinguishes(Distances(), water(), water(move))


def test_positions_that_clearly_differ_are_distinguished():
    assert row(water(), water(lambda pos: 1.01 * pos), Distances())["confirmed"]


# Weights.


def test_a_parameter_that_a_cast_returns_as_it_is_stays_a_weight():
    found = row(*TWO_DEGREES, FAULTS["CastGate"])
    assert (found["distinguished"], found["confirmed"]) == (True, True)
    assert train_pairs([TWO_DEGREES], FAULTS["CastGate"], epochs=2, per_pair=True)["distinguished"].all()


@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize("name", ["ViewGate", "LooseGate", "PlainList"])
def test_a_model_with_a_loose_tensor_is_refused(name, built):
    with pytest.raises(InputError, match=r"(gate|convs\[0\]).*are not among parameters\(\)"):
        row(*TWO_DEGREES, FAULTS[name](1) if built else FAULTS[name])


class Gated(FAULTS["CastGate"]):
    def __init__(self, gate):
        super().__init__(1)
        self.gate = gate

    def forward(self, x, edge_index, batch):
        return super().forward(x, edge_index, batch).abs()


def test_complex_weights_have_no_exact_run():
    found = row(*TWO_DEGREES, Gated(nn.Parameter(torch.zeros(1, dtype=torch.complex64))), call=call_with_real_rows)
    assert (found["distinguished"], found["evidence"]) == (True, "numeric")


def call_with_real_rows(module, batch):
    (source, target), h = batch.edge_index, module.embed(batch.x)
    return pyg.global_add_pool((module.gate * torch.zeros_like(h).index_add(0, target, h[source])).real, batch.batch)


def test_a_frozen_parameter_keeps_its_value_unless_all_are_frozen():
    model = Gated(nn.Parameter(torch.zeros(1), requires_grad=False))
    found = compare(*TWO_DEGREES, "m", model={"m": model})
    assert found.distinguished["m"] is False
    assert any(note.endswith("which are no weights: gate") for note in found.notes)
    assert row(*TWO_DEGREES, model.requires_grad_(False))["confirmed"]


def test_a_row_of_padding_is_no_weight_unless_something_else_reads_it():
    class Tied(FAULTS["PaddedEmbedding"]):
        def forward(self, z, batch):
            return super().forward(z, batch) @ self.table.weight.T

    graphs = [Data(z=torch.tensor(z), num_nodes=len(z)) for z in ([1, 2], [1, 2, 0], [1, 3])]
    assert census(graphs, "m", model={"m": FAULTS["PaddedEmbedding"]}).members == [[0, 1]]
    with pytest.raises(InputError, match="depends on its batch"):
        census(graphs, "m", model={"m": Tied})


def test_constants_that_a_model_keeps_in_a_closure_are_widened():
    def factory(in_dim, out_dim):
        mixing, model = torch.randn(in_dim, 4), nn.Linear(4, out_dim)
        linear = model.forward
        model.forward = lambda batch: linear((batch.adjacency @ batch.x @ mixing).tanh().sum(1))
        return model

    assert row(*TWO_DEGREES, factory)["confirmed"]
    assert train_pairs([TWO_DEGREES], factory, epochs=1, per_pair=True)["distinguished"].all()


# Arguments.


def test_the_widths_go_to_no_parameter_of_another_name():
    with pytest.raises(InputError, match=r"needs depth, hidden; .*model_arg=.*in_dim and out_dim"):
        row("path:7", "Fh?GW", FAULTS["DepthFirst"])
    assert row("path:7", "Fh?GW", FAULTS["DepthFirst"], model_arg={"depth": 3, "hidden": 4})["distinguished"]


def test_a_class_is_built_with_its_defaults_or_with_nothing():
    class Defaults(FAULTS["DepthFirst"]):
        def __init__(self, n_feat=1, num_layers=2):
            super().__init__(num_layers, 4)

    class NoConstructor(nn.Module):
        def forward(self, batch):
            return batch.adjacency.sum((1, 2))[:, None]

    for model in (Defaults, NoConstructor):
        found = compare(*TWO_DEGREES, "m", model={"m": model})
        assert found.distinguished["m"]
        assert any(f"is {model.__name__}()," in note for note in found.notes)


def test_a_built_in_model_heeds_alone():
    assert row(*TWO_DEGREES, "gin", alone=True)["note"].startswith("for batches of one graph")


def test_a_model_that_picks_a_gpu_for_itself_is_told_how_to_stay_on_the_processor():
    class OnGpu(nn.Linear):
        def forward(self, x, edge_index):
            raise RuntimeError("Expected all tensors to be on the same device, but found cuda:0 and cpu!")

    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        row(*TWO_DEGREES, OnGpu(1, 1))


# What is confirmed.


class MeanFromScipy(FAULTS["Base"]):
    def forward(self, x, edge_index, batch):
        source, target = edge_index.numpy()
        ones = np.ones(len(source), np.float32)
        adjacency = scipy.sparse.csr_array((ones, (target, source)), shape=(len(x), len(x))).toarray()
        mean = torch.from_numpy(adjacency / np.maximum(adjacency.sum(1, keepdims=True), 1))
        return pyg.global_add_pool(self.head(mean @ self.embed(x).tanh()).tanh(), batch)


@pytest.mark.parametrize("model", [FAULTS["MeanWithEpsilon"], MeanFromScipy])
def test_a_gap_that_float32_never_sees_is_not_confirmed(model):
    assert not row(*TWO_DEGREES, model)["confirmed"]
    assert check(model, only="strength")["witness"][0].startswith("matches 0 rounds of 1-wl")


def test_strength_gives_both_counts_where_float32_costs_a_deep_model_rounds():
    (said,) = check(pyg.GIN(1, 16, 10, train_eps=True), only="strength")["witness"]
    words = said.split()
    assert " in float32, and " in said
    assert 4 <= int(words[1]) < int(words[words.index("and") + 1]) <= 10


# Graphs on which the model fails.


class Fragile(nn.Module):
    """It fails on a node of degree 3 or more."""

    def __init__(self, raises):
        super().__init__()
        self.raises, self.table, self.head = raises, nn.Embedding(3, 4), nn.Linear(1, 4)

    def forward(self, edge_index, batch):
        degrees = torch.bincount(edge_index[0], minlength=len(batch))
        rows = self.table(degrees) if self.raises else self.head((2.5 - degrees[:, None]).log())
        return pyg.global_add_pool(rows.tanh(), batch)


MOLECULES = {"smiles": ["CCO", "CC(C)C", "CC(C)CO", "CCCC", "CC(C)(C)O"], "y": [0, 1, 0, 1, 1]}


@pytest.mark.parametrize("weights", ["all", "own"])
@pytest.mark.parametrize("raises", [True, False])
def test_a_model_that_fails_on_some_graphs_has_no_score(raises, weights):
    import pandas as pd

    options = {"model": {"m": Fragile(raises)}, "weights": weights, "target": "y", "ignore_labels": True}
    table = audit(pd.DataFrame(MOLECULES), "1-wl", **options)
    assert table.iloc[-1].filter(regex="best_|confirmed").isna().all()
    assert "m has no score: it failed on 3 of 5 graphs" in table.attrs["conclusion"]
    found = census(pd.DataFrame(MOLECULES), "m", **options)
    assert (found.labels.tolist(), found.best_auc, found.confirmed) == ([0, -1, -1, 1, -1], None, None)
    assert found.note.startswith("failed on 3 of 5 graphs, which have no class: graphs 1 (CC(C)C), 2 ")


def test_the_nodes_of_a_graph_on_which_the_model_fails_have_no_colour():
    rows = lambda module, batch: module.table(torch.bincount(batch.edge_index[0], minlength=batch.num_nodes))  # noqa: E731
    table = colours(["path:3", "star:3"], "m", model={"m": Fragile(True)}, call=rows)
    assert table["colour"].isna().tolist() == [False] * 3 + [True] * 4


# Given weights.


class UnderAutocast(pyg.GCN):
    def forward(self, x, edge_index):
        with torch.autocast("cpu", torch.bfloat16):
            return super().forward(x, edge_index)


@pytest.mark.parametrize(
    ("kind", "dtype"),
    [(pyg.GCN, torch.float16), (pyg.GCN, torch.bfloat16), (UnderAutocast, torch.float32), (pyg.GIN, torch.float32)],
)
def test_no_score_of_given_weights_lies_below_the_models_own(kind, dtype):
    torch.manual_seed(0)
    data, model = as_data(nx.barabasi_albert_graph(300, 2, seed=0)), kind(1, 16, 2, 4).to(dtype).eval()
    outputs = model(data.x.to(dtype), data.edge_index)[:, 0].float()
    data.y = (outputs > outputs.median()).long()
    found = census([data], "m", model={"m": model}, weights="own", level="node")
    assert (found.evidence, found.best_accuracy > 0.98) == ("trained", True)
    assert found.confirmed <= found.classes <= census([data], "m", model={"m": model}, level="node").classes


def test_given_weights_get_no_classes_from_their_noise_and_none_that_they_do_not_separate():
    data = as_data(nx.barabasi_albert_graph(300, 2, seed=0))
    assert census([data], "m", model={"m": pyg.GAT(1, 16, 2)}, weights="own", level="node").classes == 1
    model = pyg.GIN(1, 4, 2, 4)
    nn.init.zeros_(model.convs[-1].nn.lins[-1].weight)
    assert census([data], "m", model={"m": model}, weights="own", level="node").classes == 1


def test_given_weights_with_no_exact_run_have_a_confirmed_count_and_no_score():
    class Spectral(nn.Linear):
        def forward(self, batch):
            return super().forward(torch.linalg.eigvalsh(batch.adjacency)[:, -1:])

    graphs = [Data(edge_index=as_data(g).edge_index, y=torch.tensor([y]), num_nodes=4) for g, y in TARGETS]
    (found,) = census(graphs, ["m"], model={"m": Spectral(1, 1)}, weights="own").to_dict("records")
    assert (found["classes"], found["confirmed"], "best_accuracy" in found) == (None, 2, False)


TARGETS = [(nx.path_graph(4), 0), (nx.cycle_graph(4), 1)]


class Thresholded(nn.Linear):
    def forward(self, x, edge_index, batch):
        return pyg.global_add_pool(super().forward((x >= 0.7).float()), batch)


class Binned(nn.Embedding):
    def forward(self, x, edge_index, batch):
        return pyg.global_add_pool(super().forward((x[:, 0] * 10).long()), batch)


def path_with(value):
    return as_data(nx.path_graph(3), torch.tensor([[0.2], [value], [0.2]]))


@pytest.mark.parametrize("weights", ["all", "own"])
@pytest.mark.parametrize(("kind", "sizes"), [(Thresholded, (1, 4)), (Binned, (11, 4))])
def test_a_feature_on_a_threshold_never_hides_what_the_model_separates(kind, sizes, weights):
    torch.manual_seed(0)
    model, on_it, below = kind(*sizes), path_with(0.7), path_with(0.6)
    first, second = (model(data.x, data.edge_index, None) for data in (on_it, below))
    assert (first - second).abs().max() > 0.1
    assert row(on_it, below, model, weights=weights)["distinguished"] is not False
    assert row(path_with(0.61), path_with(0.62), model, weights=weights)["distinguished"] is False
