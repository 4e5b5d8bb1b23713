"""Each check finds its fault, and leaves a sound twin alone."""

import ast
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.utils import scatter, to_dense_adj, to_dense_batch

from lgpe_cli import InputError, check
from lgpe_cli.testing import assert_as_strong_as, assert_distinguishes, assert_invariant

pytestmark = pytest.mark.filterwarnings("ignore")

TESTS = Path(__file__).parents[1]
FAULTY = runpy.run_path(str(TESTS / "models" / "faulty_models.py"))


def rows(model, **options):
    return check(model, **options).set_index("check")


def failing(table):
    return table.index[table["result"] == "fails"].tolist()


def graphs_of(witness):
    return eval(witness, {"torch": torch, "Data": Data})


class Layer(nn.Module):
    """A convolution, and then a function of the layer, its rows and the batch."""

    def __init__(self, then):
        super().__init__()
        self.conv, self.then, self.other = pyg.GraphConv(4, 4), then, nn.Linear(4, 4)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, edge_index, batch):
        self.calls += self.training
        return self.then(self, self.conv(x, edge_index).tanh(), batch)


def reversed_rows(layer, x, batch):
    dense, mask = to_dense_batch(x, batch)
    return torch.cat([rows[real].flip(0) for rows, real in zip(dense, mask, strict=True)])


def attention(layer, x, batch, masked=True, scale=1.0):
    dense, mask = to_dense_batch(x, batch)
    scores = scale * layer.other(dense) @ dense.mT
    scores = scores.masked_fill(~mask[:, None], -torch.inf) if masked else scores
    return (scores.softmax(-1) @ dense)[mask]


class Points(nn.Module):
    def __init__(self, message):
        super().__init__()
        self.message, self.weigh = message, nn.Linear(1, 1)

    def forward(self, x, pos, edge_index):
        tail, head = edge_index
        offsets = pos[tail] - pos[head]
        weights = self.weigh(offsets.square().sum(1, keepdim=True)).tanh()
        return torch.cat([x, self.message(pos, offsets, lambda rows: scatter(weights * rows, head, 0, len(x)))], 1)


class LastArc(nn.Linear):
    """It writes where it should add, so the last arc into a node wins."""

    def forward(self, x, edge_index):
        return super().forward(x).index_put((edge_index[1],), x[edge_index[0]])


FAULTS = {
    "dropout that ignores eval": (Layer(lambda m, x, b: nn.functional.dropout(x)), ["repeatable"]),
    "a late switch": (Layer(lambda m, x, b: x * (1 + (m.calls > 1000))), ["repeatable"]),
    "a cache": (pyg.GCNConv(4, 4, cached=True), ["repeatable"]),
    "reversed rows": (Layer(reversed_rows), ["node-order"]),
    "the first node": (Layer(lambda m, x, b: x - x[0]), ["node-order", "batch"]),
    "the last arc wins": (LastArc(4, 4), ["node-order", "arc-order"]),
    "unmasked attention": (Layer(lambda m, x, b: attention(m, x, b, masked=False)), ["batch"]),
    "a mean over the batch": (Layer(lambda m, x, b: x - x.mean(0)), ["batch"]),
    "a faint leak": (Layer(lambda m, x, b: x + 1e-7 * x.sum(0)), ["batch"]),
    "a bent vector": (Points(lambda pos, offsets, total: total(offsets).relu()), ["rotation"]),
    "absolute places": (Points(lambda pos, offsets, total: pos.square().sum(1, keepdim=True)), ["translation"]),
}
SOUND = {
    "dropout": Layer(lambda m, x, b: nn.functional.dropout(x, training=m.training)),
    "a counter that nothing reads": Layer(lambda m, x, b: x),
    "reversed rows under a sum": Layer(lambda m, x, b: pyg.global_add_pool(reversed_rows(m, x, b), b)),
    "masked attention": Layer(attention),
    "a mean over each graph": Layer(lambda m, x, b: x - pyg.global_mean_pool(x, b)[b]),
    "distances": Points(lambda pos, offsets, total: total(offsets.norm(dim=1, keepdim=True))),
    "vectors": Points(lambda pos, offsets, total: total(offsets)),
    "moved points": Points(lambda pos, offsets, total: pos + total(offsets)),
    "vectors by axis": Points(
        lambda pos, offsets, total: torch.stack([total(offsets), 2 * total(offsets)], 2).flatten(1)
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_check_and_no_other(name):
    model, expected = FAULTS[name]
    with pytest.raises(AssertionError) as failure:
        assert_invariant(model)
    assert re.findall(r"(?m)^([\w-]+) fails", str(failure.value)) == expected
    assert "[Data(edge_index=" in str(failure.value)
    if expected != ["repeatable"]:
        assert_invariant(model, skip=expected)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_twin_holds(name):
    assert_invariant(SOUND[name])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, ["batch"]) for name in ("AttendsAcrossGraphs", "AveragesThePadding", "NormalisesByBatch")),
        ("NeedsSortedArcs", ["arc-order"]),
        *((name, ["repeatable"]) for name in ("WarmsUp", "FillsAnEmptyBuffer", "KeepsAPlainRunningMean")),
        ("CachesOnEval", []),
    ],
)
def test_each_reported_kind_of_fault_fails_its_check(name, expected):
    assert failing(rows(FAULTY[name])) == expected


def test_where_only_the_exact_run_is_at_a_loss_floats_check_the_model():
    found = rows(FAULTY["ReplacesNan"]).loc["repeatable"]
    assert (found["result"], found["evidence"]) == ("holds", "numeric")
    assert "may be NaN" in found["witness"]


def test_rounded_constants_hold_as_numeric():
    class ScalesByItsSpectrum(Layer):
        def forward(self, x, edge_index):
            adjacency = to_dense_adj(edge_index, max_num_nodes=len(x))[0].float().numpy()
            largest = np.linalg.eigvalsh(adjacency)[-1]  # Its last digits depend on the numbering.
            return self.conv(x, edge_index) * (1 + float(largest))

    found = rows(ScalesByItsSpectrum(None)).loc["node-order"]
    assert (found["result"], found["evidence"]) == ("holds", "numeric")


@pytest.mark.parametrize(
    "categories",
    [
        lambda data: data.x,
        lambda data: data.x.squeeze(1),
        lambda data: data.x @ torch.tensor([1, 1]),
        lambda data: data.x[:, 8],
    ],
)
def test_a_model_that_embeds_categories_needs_no_example(categories):
    class Embedder(nn.Module):
        def __init__(self):
            super().__init__()
            self.atoms, self.conv = nn.Embedding(3, 4), pyg.GraphConv(4, 4)

        def forward(self, data):
            return self.conv(self.atoms(categories(data)), data.edge_index)

    assert rows(Embedder()).loc[["node-order", "batch"], "result"].tolist() == ["holds", "holds"]


def test_an_encoder_with_a_table_for_each_of_ogbs_columns_gets_them_all():
    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.tables = nn.ModuleList(nn.Embedding(2, 4) for _ in range(9))

        def forward(self, x, edge_index):
            return sum(self.tables[column](x[:, column]) for column in range(x.shape[1]))

    assert rows(Encoder()).at["weights", "result"] == "holds"


def test_a_tie_that_is_broken_by_number_is_found():
    def best_node(layer, x, batch):
        return x * (torch.arange(len(x)) == layer.other(x)[:, 0].argmax())[:, None]

    distinct = Data(x=torch.arange(40.0).reshape(10, 4).sin(), edge_index=torch.tensor([[0, 1], [1, 0]]))
    assert "node-order" in failing(rows(Layer(best_node), like=distinct))


def test_a_witness_reproduces_its_fault_in_plain_pytorch():
    model = FAULTS["reversed rows"][0].eval()
    found = rows(model).loc["node-order"]
    first, second = (Batch.from_data_list([graph]) for graph in graphs_of(found["witness"]))
    new = ast.literal_eval(re.search(r"renumbered (\[.*?\])", found["witness"])[1])
    outputs = [model(batch.x, batch.edge_index, batch.batch) for batch in (first, second)]
    assert first.num_nodes == 3, "two nodes have no order that reversing them does not respect"
    assert (outputs[0] - outputs[1][new]).abs().max().item() == pytest.approx(found["change"], rel=0.1)

    model = FAULTS["unmasked attention"][0].eval()
    found = rows(model).loc["batch"]
    graphs = graphs_of(found["witness"])
    place = int(found["witness"][-1])
    alone, both = Batch.from_data_list(graphs[:1]), Batch.from_data_list(graphs[::-1] if place else graphs)
    outputs = [model(batch.x, batch.edge_index, batch.batch) for batch in (alone, both)]
    assert (outputs[0] - outputs[1][both.batch == place]).abs().max().item() == pytest.approx(found["change"], rel=0.1)


def test_where_names_the_first_submodule_at_fault():
    assert rows(FAULTY["NormalisesByBatch"]).at["batch", "where"] == "norm (BatchNorm1d)"
    assert rows(pyg.GCNConv(4, 4, cached=True)).at["repeatable", "where"] == "_cached_edge_index"


def test_a_check_that_cannot_be_tried_is_not_run():
    table = rows(Layer(lambda m, x, b: x.sum(0)))
    assert table.loc[["batch", "rotation"], "result"].tolist() == ["not run"] * 2


def test_the_published_transformer_with_an_absolute_encoding_reads_one_node():
    assert failing(rows("ape-gt", pe="rwse:4", preset="paper", layers=1)) == ["node-order"]


def test_weights_names_what_never_reaches_the_output():
    assert rows(Layer(lambda m, x, b: attention(m, x, b, scale=0))).at["weights", "where"] == "other.weight, other.bias"
    assert rows(Layer(attention)).at["weights", "result"] == "holds"


def test_inputs_names_what_the_model_ignores():
    example = Data(torch.rand(6, 4), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), torch.ones(4, 4), z=torch.arange(6))
    assert rows(pyg.GATConv(4, 4), like=example).at["inputs", "where"] == "z, edge_attr"
    assert rows(pyg.GATConv(4, 4, edge_dim=4), like=example).at["inputs", "where"] == "z"
    assert rows(pyg.GraphConv, pe="spd").at["inputs", "where"] == "the encoding spd"


def test_reflection_is_only_a_note():
    def volumes(pos, offsets, total):
        first, second, third = (total(offsets * offsets.square().sum(1, keepdim=True) ** k) for k in range(3))
        return (torch.linalg.cross(first, second) * third).sum(1, keepdim=True)

    table = rows(Points(volumes))
    assert (failing(table), table.at["reflection", "result"]) == ([], "note")


def gin(layers, **options):
    return pyg.GIN(1, 16, layers, train_eps=True, **options)


def test_strength_counts_rounds_and_gives_the_pair_that_is_lost():
    assert rows(gin(3)).at["strength", "witness"].startswith("matches 3 rounds of 1-wl; loses")
    assert re.match(
        r"matches 0 rounds of 1-wl; loses \S+ \S+, the graph of \d nodes",
        rows(gin(3, aggr="mean")).at["strength", "witness"],
    )
    assert (
        "but loses cycle:3 cycle:6" in rows(Layer(lambda m, x, b: pyg.global_mean_pool(x, b))).at["strength", "witness"]
    )
    triangles = f"{TESTS.parent}/examples/dense_model.py:factory"
    assert re.search(
        r"wins (?!no pair)", rows(runpy.run_path(triangles.rpartition(":")[0])["factory"]).at["strength", "witness"]
    )


@pytest.mark.parametrize(
    ("layer", "verdict"), [(pyg.GCNConv(4, 4), "loses"), (pyg.PDNConv(4, 4, 4, 4), "is undecided on")]
)
def test_strength_claims_no_round_that_is_only_not_ruled_out(layer, verdict):
    """Both normalise by weighted degrees, so an edge gives what two lone nodes do."""
    assert rows(layer).at["strength", "witness"].startswith(f"matches 0 rounds of 1-wl; {verdict} A_ A?, ")


def test_strength_loses_no_round_to_features_that_are_mostly_zero():
    x = torch.tensor([0.0] * 10 + [1.0] * 2)[:, None]
    data = Data(x=x, edge_index=torch.tensor([[0, 1], [1, 0]]))
    assert rows(gin(3), like=data).at["strength", "witness"].startswith("matches 3 rounds of 1-wl; loses")


def test_the_assertions_on_strength():
    assert_distinguishes(gin(1), "path:4", "star:3")
    with pytest.raises(AssertionError, match=r"does not separate the graphs\n +\[Data"):
        assert_distinguishes(gin(3), "cycle:6", "EwCW")
    with pytest.raises(AssertionError, match="is undecided on"):
        assert_distinguishes(FAULTY["ReplacesNan"], "cycle:6", "EwCW")
    assert_as_strong_as(gin(3), "1-wl", rounds=3, max_nodes=20)
    with pytest.raises(AssertionError, match="1-wl separates within 3 rounds"):
        assert_as_strong_as(gin(2), "1-wl", rounds=3, max_nodes=20)
    with pytest.raises(InputError, match="unknown check"):
        assert_invariant(gin(1), skip="rotations")


def test_the_command_fails_on_sgformer_and_passes_once_it_is_mended(lgpe, monkeypatch):
    from lgpe_cli.wl.method import Test

    monkeypatch.setattr(Test, "has_user_file", False)
    broken = lgpe("check torch_geometric.nn:SGFormer --format csv")
    assert broken.status == 1
    assert broken.out.startswith("check,result,evidence,change,where,witness\n")
    assert "trans_conv.attns.0 (SGFormerAttention)" in broken.out
    assert "to see batch fail in plain PyTorch: [Data(" in broken.err
    assert lgpe(f"check {TESTS.parent}/examples/mended_sgformer.py:MendedSGFormer").status == 0


def test_a_low_cap_on_the_degree_is_weaker_than_one_round():
    class ByDegree(torch.nn.Embedding):
        def forward(self, x, edge_index):
            return super().forward(edge_index[0].bincount(minlength=len(x)).clamp(max=self.num_embeddings - 1))

    assert_as_strong_as(ByDegree(100, 4), "1-wl", rounds=1, max_nodes=12)
    with pytest.raises(AssertionError, match="1-wl separates within 1 round\n"):
        assert_as_strong_as(ByDegree(9, 4), "1-wl", rounds=1, max_nodes=12)
