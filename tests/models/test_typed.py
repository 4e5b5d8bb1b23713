"""Models on a `HeteroData`: their checks, their witnesses and their ceilings."""

import ast
import re

import numpy as np
import pytest

import lgpe_cli
from lgpe_cli.support.errors import InputError
from lgpe_cli.testing import assert_sound

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch import nn  # noqa: E402
from torch_geometric import nn as gnn  # noqa: E402
from torch_geometric.data import Batch, HeteroData  # noqa: E402
from torch_geometric.transforms import ToUndirected  # noqa: E402
from torch_geometric.utils import scatter  # noqa: E402
from typed_graphs import CITES, WRITES, library, random_arcs, shuffled, small  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:There exist node types")

DATA = library(np.random.default_rng(0))
METADATA = DATA.metadata()


def rows_of(model, like=DATA, **options):
    return {row["check"]: row for row in lgpe_cli.check(model, like=like, **options).to_dict("records")}


def failed(rows):
    return {name for name, row in rows.items() if row["result"] == "fails"}


# Sound models.


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = gnn.SAGEConv((-1, -1), 4), gnn.GraphConv(4, 2)

    def forward(self, x, edge_index):
        return self.second(self.first(x, edge_index).relu(), edge_index)


def converted():
    return gnn.to_hetero(Plain(), METADATA)


class Transformer(nn.Module):
    """It writes into `x_dict`, and returns the rows of one type."""

    def __init__(self, metadata):
        super().__init__()
        self.encoders = nn.ModuleDict({node_type: gnn.Linear(-1, 4) for node_type in metadata[0]})
        self.conv = gnn.HGTConv(4, 4, metadata, heads=2)

    def forward(self, x_dict, edge_index_dict):
        for node_type, x in x_dict.items():
            x_dict[node_type] = self.encoders[node_type](x)
        return self.conv(x_dict, edge_index_dict)["paper"]


def by_relation():
    return gnn.HeteroConv({relation: gnn.GraphConv((-1, -1), 3) for relation in METADATA[1]})


def one_path():
    return gnn.HANConv(-1, 4, (METADATA[0], METADATA[1][:2]))


class Pooled(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = by_relation()

    def forward(self, data):
        rows = self.conv(data.x_dict, data.edge_index_dict)
        return sum(gnn.global_mean_pool(rows[key], data[key].batch) for key in rows)


@pytest.mark.parametrize("model", [converted, Transformer, by_relation, one_path, Pooled])
def test_a_sound_model_passes_with_no_glue(model):
    like = DATA.edge_type_subgraph(METADATA[1][:2]) if model is one_path else DATA
    rows = rows_of(model, like)
    assert not failed(rows)
    for name in ("repeatable", "node-order", "arc-order", "batch"):
        assert (rows[name]["result"], rows[name]["evidence"]) == ("holds", "exact")


def test_a_bare_hetero_conv_gets_the_attributes_that_its_layers_name():
    data = DATA.clone()
    data[CITES].edge_weight = torch.rand(data[CITES].num_edges)
    data[WRITES].year = torch.rand(data[WRITES].num_edges)
    assert rows_of(by_relation, data, only="inputs")["inputs"]["where"] == "author__writes__paper.year"


def test_types_of_equal_size_and_without_features_are_told_apart():
    data = small({"paper": 3}, author__writes__paper=[(0, 1), (1, 2), (2, 0)], paper__cites__paper=[(0, 1)])
    data["author"].num_nodes = 3
    data["paper", "written", "author"].edge_index = data[WRITES].edge_index.flip(0)
    table = lgpe_cli.check(Transformer, like=data, only="node-order")
    assert table["result"].tolist() == ["holds"]
    assert "a row for each node of paper" in table.attrs["notes"][0]


def test_a_pre_transform_gets_the_typed_graph():
    one_way = DATA.edge_type_subgraph([WRITES])

    def model(metadata):
        return gnn.to_hetero(Plain(), metadata)

    assert_sound(model, like=[one_way, shuffled(one_way, np.random.default_rng(0))], pre_transform=ToUndirected())


class Moves(nn.Module):
    def forward(self, pos_dict, edge_index_dict):
        sources, targets = edge_index_dict[WRITES]
        arrows = pos_dict["author"][sources] - pos_dict["paper"][targets]
        return {"paper": pos_dict["paper"].index_add(0, targets, arrows)}


def test_the_positions_of_all_types_move_together():
    data = DATA.clone()
    data["paper"].pos, data["author"].pos = torch.rand(14, 3), torch.rand(8, 3)
    assert not failed(rows_of(Moves, data, only=["rotation", "translation"]))
    assert failed(rows_of(Moves, data, only="rotation", roles={"author.pos": "feature"})) == {"rotation"}


# Faults, and their witnesses in plain PyTorch.


class Faulty(nn.Module):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, x_dict, edge_index_dict):
        papers, authors = x_dict["paper"][:, :3] * self.scale, x_dict["author"]
        sources, targets = edge_index_dict[WRITES]
        messages = authors[sources]
        if self.fault == "node-order":
            messages = authors[targets % len(authors)]
        if self.fault == "arc-order":
            messages = messages.cumsum(0)
        sums = scatter(messages, targets, dim_size=len(papers))
        if self.fault == "finite":
            sums = sums / torch.bincount(targets, minlength=len(papers))[:, None]
        if self.fault == "batch":
            authors = authors - authors.mean(0)
        if self.fault == "repeatable":
            authors *= 2
        return {"paper": papers + sums, "author": authors + 1}


def run(model, graph):
    return model(graph.x_dict, graph.edge_index_dict)


def witness_of(model, check, like=DATA):
    row = rows_of(model, like, only=check)[check]
    assert row["result"] == "fails"
    return eval(row["witness"], {"torch": torch, "HeteroData": HeteroData}), row


def test_a_witness_of_node_order_is_renumbered_within_types():
    model = Faulty("node-order")
    (first, second), row = witness_of(model, "node-order")
    new = ast.literal_eval(re.search(r"renumbered (\{.*?\})", row["witness"])[1])
    order = {key: new.get(key, slice(None)) for key in first.node_types}
    assert first.num_nodes <= 4
    assert all(torch.equal(first[key].x, second[key].x[order[key]]) for key in order)
    assert not torch.allclose(run(model, first)["paper"], run(model, second)["paper"][order["paper"]])


def test_a_witness_of_arc_order():
    model = Faulty("arc-order")
    (first, second), _ = witness_of(model, "arc-order")
    assert not torch.allclose(run(model, first)["paper"], run(model, second)["paper"])


def test_a_witness_of_batch_names_the_type():
    model = Faulty("batch")
    graphs, row = witness_of(model, "batch")
    together = graphs[1:]
    together.insert(place := int(row["witness"][-1]), graphs[0])
    batch = Batch.from_data_list(together)
    assert row["where"].startswith("author")
    assert not torch.allclose(
        run(model, graphs[0])["author"], run(model, batch)["author"][batch["author"].batch == place]
    )


def test_a_witness_of_nan():
    model = Faulty("finite")
    (graph,), _ = witness_of(model, "finite")
    assert graph.num_nodes == 2
    assert run(model, graph)["paper"].isnan().any()


def test_a_write_to_an_input_names_its_type():
    model = Faulty("repeatable")
    (graph,), row = witness_of(model, "repeatable")
    assert row["where"] == "author.x"
    assert not torch.allclose(run(model, graph)["author"], run(model, graph)["author"])


def test_the_model_without_a_fault_passes():
    assert_sound(Faulty(None), like=DATA)


def test_han_mixes_the_graphs_of_a_batch_where_it_weighs_two_relations():
    torch.manual_seed(0)
    model = gnn.HANConv({"paper": 5, "author": 3}, 4, METADATA)
    assert failed(rows_of(model)) == {"batch"}
    other = library(np.random.default_rng(1))
    assert not torch.allclose(run(model, DATA)["paper"], run(model, Batch.from_data_list([DATA, other]))["paper"][:14])


# What is refused.


class Wrapped(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = converted()

    def forward(self, x, edge_index):
        return self.inner(x, edge_index)


@pytest.mark.parametrize("model", [converted, Wrapped, Transformer, by_relation])
def test_a_typed_model_with_no_example_gets_one_line(model, capsys):
    with pytest.raises(InputError, match=r"HeteroData.* like=") as refusal:
        lgpe_cli.check(model)
    assert "\n" not in str(refusal.value)
    assert capsys.readouterr() == ("", "")


class Links(nn.Module):
    def forward(self, data):
        return data["author"].x[data[WRITES].edge_label_index[0]]


def test_what_a_typed_graph_cannot_give_is_refused():
    with_index, without_x = DATA.clone(), DATA.clone()
    with_index["paper"].first_author_index = torch.zeros(14, dtype=torch.long)
    without_x["author"].num_nodes = 8
    del without_x["author"].x
    for message, call in {
        "links between the types": lambda: lgpe_cli.check(Links, like=DATA),
        "pe= cannot be added": lambda: lgpe_cli.check(converted, like=DATA, pe="degree"),
        "paper.first_author_index may refer": lambda: lgpe_cli.check(converted, like=with_index),
        "some graphs have author.x": lambda: lgpe_cli.check(converted, like=[DATA, without_x]),
        "cannot lend them the types": lambda: lgpe_cli.compare("cycle:3", "path:3", model=converted, like=DATA),
    }.items():
        with pytest.raises(InputError, match=message):
            call()


# Ceilings.

WIDTHS = {"a": 2, "b": 1, "c": 0}
RELATIONS = {("a", "r", "b"): 1, ("a", "s", "b"): 0, ("b", "t", "a"): 0, ("a", "u", "a"): 2, ("c", "v", "b"): 0}
EMPTY = ("b", "w", "c")


def random_typed_graph(rng, one_arc_a_pair):
    """Few distinct features and few arcs, so that classes go on splitting for some rounds."""
    data, joined = HeteroData(), set()
    for node_type, width in WIDTHS.items():
        data[node_type].num_nodes = size = int(rng.integers(3, 9))
        if width:
            data[node_type].x = torch.as_tensor(rng.random((size, width)) < 0.1).float()
    for relation, width in RELATIONS.items():
        source, _, target = relation
        arcs = random_arcs(data[source].num_nodes, data[target].num_nodes, rng.integers(7), rng, source != target)
        kept = []
        for u, v in arcs.T.tolist():
            pair = frozenset([(source, u), (target, v)])
            kept.append(not (one_arc_a_pair and pair in joined))
            joined.add(pair)
        data[relation].edge_index = arcs[:, torch.tensor(kept, dtype=torch.bool)]
        if width:
            data[relation].edge_attr = torch.as_tensor(rng.random((sum(kept), width)) < 0.2).float()
    if rng.random() < 0.5:
        data[EMPTY].edge_index = torch.empty(2, 0, dtype=torch.long)
    return shuffled(data, rng) if rng.random() < 0.5 else data


def mlp(inputs):
    return nn.Sequential(nn.Linear(inputs, 4), nn.Tanh(), nn.Linear(4, 4))


class TypedGIN(nn.Module):
    """Each relation passes messages both ways. `by_pairs` makes one message of all the arcs between two nodes."""

    def __init__(self, layers, by_pairs):
        super().__init__()
        self.by_pairs = by_pairs
        self.of_nodes = nn.ModuleDict({key: mlp(max(width, 1)) for key, width in WIDTHS.items()})
        self.of_arcs = nn.ModuleList(mlp(max(width, 1)) for width in RELATIONS.values() for _ in range(2))
        self.messages, self.updates = (nn.ModuleList(mlp(8) for _ in range(layers)) for _ in range(2))

    def forward(self, x_dict, edge_index_dict, edge_attr_dict):
        sizes = [len(x_dict[key]) for key in WIDTHS]
        first = dict(zip(WIDTHS, np.cumsum([0, *sizes]).tolist(), strict=False))
        h = torch.cat([self.of_nodes[key](x_dict[key]) for key in WIDTHS])
        arcs, labels = [], []
        for i, relation in enumerate(RELATIONS):
            ends = edge_index_dict[relation] + torch.tensor([[first[relation[0]]], [first[relation[2]]]])
            attributes = edge_attr_dict.get(relation, torch.ones(ends.shape[1], 1))
            arcs += [ends, ends.flip(0)]
            labels += [self.of_arcs[2 * i](attributes), self.of_arcs[2 * i + 1](attributes)]
        (sources, targets), labels = torch.cat(arcs, 1), torch.cat(labels)
        if self.by_pairs:
            pairs, pair_of_arc = (sources * len(h) + targets).unique(return_inverse=True)
            sources, targets, labels = pairs // len(h), pairs % len(h), scatter(labels, pair_of_arc, 0, len(pairs))
        for message, update in zip(self.messages, self.updates, strict=True):
            sums = scatter(message(torch.cat([h[sources], labels], 1)), targets, 0, len(h))
            h = update(torch.cat([h, sums], 1))
        return dict(zip(WIDTHS, h.split(sizes), strict=True))


def node_classes(graphs, **options):
    return np.asarray(lgpe_cli.census(graphs, level="node", **options).labels)


@pytest.mark.parametrize(("layers", "by_pairs"), [(1, False), (2, False), (1, True), (3, True)])
def test_a_census_of_nodes_under_a_typed_gin_is_that_of_1_wl(layers, by_pairs):
    rng = np.random.default_rng([layers, by_pairs])
    graphs = [random_typed_graph(rng, one_arc_a_pair=not by_pairs) for _ in range(25)]
    expected = node_classes(graphs, test="1-wl", rounds=layers)
    assert len(set(node_classes(graphs, test="1-wl", rounds=layers - 1))) < len(set(expected)) < len(expected)
    assert np.array_equal(node_classes(graphs, model=TypedGIN(layers, by_pairs)), expected)


def test_a_gin_that_keeps_relations_apart_does_not_see_which_share_a_pair():
    def model():
        return gnn.HeteroConv({("a", name, "b"): gnn.GraphConv(1, 2) for name in "rs"})

    shared = small({"a": 2, "b": 1}, a__r__b=[(0, 0)], a__s__b=[(0, 0)])
    apart = small({"a": 2, "b": 1}, a__r__b=[(0, 0)], a__s__b=[(1, 0)])
    assert lgpe_cli.census([shared, apart], test="1-wl").members == []
    assert lgpe_cli.census([shared, apart], model=model).members == [[0, 1]]


def test_nodes_that_get_no_rows_do_not_count_for_a_graph():
    def graph(authors, writes):
        return small({"paper": 2, "author": authors}, author__writes__paper=writes)

    def model():
        return gnn.HeteroConv({WRITES: gnn.GraphConv(1, 2)})

    graphs = [graph(1, [(0, 0)]), graph(3, [(2, 1)]), graph(2, [(0, 0), (1, 0)])]
    assert lgpe_cli.census(graphs, model=model).members == [[0, 1]]


class EachType(nn.Module):
    def forward(self, x_dict):
        return {node_type: x.tanh() for node_type, x in x_dict.items()}


def test_the_rows_of_a_rare_type_count():
    """There are more types than graphs on which the call is tried."""
    graphs = []
    for node_type in "bcdefghij":
        for value in (1.0, 2.0):
            graphs.append(small({"a": 2, node_type: 1}))
            graphs[-1][node_type].x *= value
    assert lgpe_cli.census([*graphs, graphs[-1]], model=EachType).members == [[17, 18]]


def test_a_graph_is_not_told_from_its_copy_in_another_order():
    other = DATA.clone()
    other[CITES].edge_index = other[CITES].edge_index[:, 1:]
    graphs = [DATA, shuffled(DATA, np.random.default_rng(0)), other]
    assert lgpe_cli.census(graphs, model=converted).members == [[0, 1]]


class OnArcsOfOneRelation(nn.Module):
    def forward(self, data):
        authors, papers = data[WRITES].edge_index
        return data["author"].x[authors] * data["paper"].x[papers, :3]


def test_a_graph_without_arcs_of_a_relation_is_no_fault_of_a_batch():
    assert lgpe_cli.check(OnArcsOfOneRelation, like=DATA, only="batch")["result"].tolist() == ["holds"]


@pytest.mark.parametrize(("sorts_sources", "failing"), [(False, set()), (True, {"arc-order"})])
def test_rows_for_the_arcs_of_one_relation_are_checked(sorts_sources, failing):
    class Scores(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = gnn.Linear(-1, 2)

        def forward(self, x_dict, edge_index_dict):
            papers = self.linear(x_dict["paper"])
            source, target = edge_index_dict[CITES][
                :, edge_index_dict[CITES][1].argsort(stable=True) if sorts_sources else slice(None)
            ]
            return papers, papers[source] * papers[target].tanh()

    assert failed(rows_of(Scores(), only=["arc-order", "batch"])) == failing


def test_a_type_with_one_node_in_each_example_still_has_rows_for_nodes():
    class Venues(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear = nn.Linear(1, 2)

        def forward(self, x_dict, edge_index_dict):
            return self.linear(x_dict["venue"])

    data = DATA.clone()
    data["venue"].x = torch.ones(1, 1)
    assert "a row for each node of venue" in lgpe_cli.check(Venues(), like=data, only="runs").attrs["notes"][-1]


# Graphs that list their types and relations differently.


class ByPlace(nn.Module):
    """It takes a relation's place in the batch for its kind."""

    def __init__(self):
        super().__init__()
        self.kinds = nn.Parameter(torch.tensor([1.0, 2.0, 3.0]))

    def forward(self, data):
        paper = data["paper"]
        rows = paper.x.new_zeros(paper.num_nodes)
        for place, (relation, edge_index) in enumerate(data.edge_index_dict.items()):
            if relation[2] == "paper":
                rows = rows + self.kinds[place] * scatter(
                    rows.new_ones(edge_index.shape[1]), edge_index[1], 0, len(rows)
                )
        return gnn.global_add_pool(rows[:, None], paper.batch)


def test_a_model_that_goes_by_the_order_of_relations_fails_only_where_the_graphs_differ_in_it():
    reordered = shuffled(DATA, np.random.default_rng(1))
    assert ByPlace()(Batch.from_data_list([DATA])) != ByPlace()(Batch.from_data_list([reordered]))
    assert rows_of(ByPlace, [DATA, DATA], only="batch")["batch"]["result"] == "holds"
    assert rows_of(ByPlace, [DATA, reordered], only="batch")["batch"]["result"] == "fails"
    assert rows_of(Pooled, [DATA, reordered], only="batch")["batch"]["result"] == "holds"
    assert lgpe_cli.census([DATA, DATA], "m", model={"m": ByPlace}).classes == 1
    with pytest.raises(InputError, match="listed as in another of your graphs"):
        lgpe_cli.census([DATA, reordered], "m", model={"m": ByPlace})


def test_a_relation_that_only_some_graphs_have_is_noted():
    row = rows_of(Pooled, [DATA, DATA.edge_type_subgraph(METADATA[1][:2])], only="batch")["batch"]
    assert row["result"] == "note" and "only some of your graphs have paper__cites__paper" in row["witness"]
