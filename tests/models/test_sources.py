"""Models and data as people have them, with no adapter."""

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import prune
from torch_geometric.data import Data
from torch_geometric.transforms import TwoHop
from torch_geometric.utils import degree, from_networkx, from_smiles

from lgpe_cli import InputError, census, colours, compare, patterns, read_graphs, run_pairs
from lgpe_cli.formats.objects import as_collection

pytestmark = pytest.mark.filterwarnings("ignore")

EDGE = torch.tensor([[0, 1], [1, 0]])
TRIANGLES = "EwCW"


def row(a, b, model, **options):
    return compare(a, b, "m", model={"m": model}, **options).rows[0]


def apart(a, b, model, **options):
    return row(a, b, model, **options)["distinguished"]


def edge(*x, **more):
    return Data(torch.tensor(x)[:, None], EDGE, **more)


def gin(width=1, layers=2):
    return pyg.GIN(width, 4, layers, train_eps=True)


class Pooled(nn.Module):
    """By name, with a head of width 1."""

    def __init__(self, body=None, pool=pyg.global_add_pool):
        super().__init__()
        self.body, self.pool, self.head = body or gin(), pool, nn.Linear(4, 1)

    def forward(self, x, edge_index, batch):
        return self.head(self.pool(self.body(x, edge_index).tanh(), batch)).squeeze(-1)


class FirstColumn(nn.Module):
    batch_format = "pyg"

    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.linear = nn.Linear(1, out_dim)

    def forward(self, batch):
        return pyg.global_add_pool(self.linear(batch.x[:, :1]), batch.batch)


class Atoms(nn.Module):
    """Reads integer features, as a model for molecules does."""

    def __init__(self, width=4):
        super().__init__()
        self.atoms, self.bonds = nn.Embedding(120, width), nn.Embedding(30, width)
        self.conv = pyg.GINEConv(nn.Linear(width, width))

    def forward(self, data):
        x = self.conv(self.atoms(data.x[:, 0]), data.edge_index, self.bonds(data.edge_attr[:, 0]))
        return pyg.global_add_pool(x.tanh(), data.batch)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("torch_geometric.nn:GIN", {"model_arg": {"num_layers": 2}}),
        (pyg.GIN, {"layers": 2, "width": 4}),
        (gin(width=5), {}),
        (Pooled, {}),
        (pyg.GraphConv, {}),
        (pyg.DenseGraphConv(3, 4), {}),
        (Pooled(), {"pre_transform": "torch_geometric.transforms:VirtualNode"}),
    ],
)
def test_a_module_a_class_or_a_layer_runs_as_it_is(model, options):
    table = run_pairs([("path:4", "star:3"), ("cycle:6", TRIANGLES)], "m", model={"m": model}, **options)
    assert table["distinguished"].tolist() == [True, False]
    assert table["confirmed"].fillna(False).tolist() == [True, False]
    assert any("with a row for each" in note for note in table.attrs["notes"])


@pytest.mark.parametrize("transform", [TwoHop, TwoHop()])
def test_a_pre_transform_is_a_class_or_an_instance(transform):
    assert apart("cycle:6", TRIANGLES, Pooled(), pre_transform=transform)


def test_a_built_module_is_never_changed():
    module = Pooled()
    before = {name: x.clone() for name, x in module.state_dict().items()}
    apart("path:4", "star:3", module)
    assert module.training
    assert all(
        torch.equal(x, before[name]) and x.dtype == before[name].dtype for name, x in module.state_dict().items()
    )


def test_a_parameter_that_no_rule_fills_is_refused_by_name():
    with pytest.raises(InputError, match=r"needs num_layers; .*model_arg=\{'num_layers'"):
        apart("path:4", "star:3", pyg.GIN)
    with pytest.raises(InputError, match="needs K, alpha"):
        apart("path:4", "star:3", pyg.APPNP)


def test_a_failed_call_says_what_was_passed_and_what_changes_it():
    with pytest.raises(InputError, match=r"test_sources.py:\d+: .* x float\[4, \d\].*like= gives it other features"):
        apart("path:4", "star:3", Atoms())


def test_tensors_reach_the_model_with_their_own_values():
    carbon_nitrogen, carbon_oxygen = edge(6.0, 7.0), edge(6.0, 8.0)
    with pytest.raises(InputError, match="features='own' or features='one-hot'"):
        apart(carbon_nitrogen, carbon_oxygen, FirstColumn)
    assert apart(carbon_nitrogen, carbon_oxygen, FirstColumn, features="own")
    assert not apart(carbon_nitrogen, carbon_oxygen, FirstColumn, features="one-hot")
    assert not apart(carbon_nitrogen, edge(5.0, 8.0), FirstColumn, features="own")
    assert not apart(edge(1.0, 1.0), edge(1.0, 1.0), FirstColumn), "both readings agree"
    assert apart(from_smiles("CNC"), from_smiles("COC"), Atoms())


@pytest.mark.parametrize(
    "other",
    [
        edge(1.0, 1.0, edge_weight=torch.tensor([2.0, 2.0])),
        Data(torch.ones(2, 1), torch.tensor([[0, 1, 0], [1, 0, 0]]), edge_weight=torch.ones(3)),
        Data(torch.ones(2, 1), EDGE.repeat(1, 2), edge_weight=torch.ones(4)),
    ],
    ids=["weights", "a loop", "repeated arcs"],
)
def test_weights_loops_and_repeated_arcs_reach_the_model_and_count_for_isomorphism(other):
    found = compare(edge(1.0, 1.0, edge_weight=torch.ones(2)), other, "m", model={"m": pyg.GraphConv(1, 2)})
    assert (found.distinguished["m"], found.isomorphic) == (True, False)


def test_graphs_that_differ_only_in_positions_are_a_failure_of_a_model_that_ignores_them():
    graphs = [edge(1.0, 1.0, pos=torch.tensor([[0.0], [far]])) for far in (1.0, 2.0, 2.0)]
    found = census(graphs, "m", model={"m": gin()})
    assert (found.classes, found.isomorphic_pairs, found.failures) == (1, 1, 2)


def test_like_gives_unlabelled_graphs_an_examples_features():
    example = from_smiles("CCO")
    assert apart("path:4", "star:3", Atoms(), like=example)
    assert not apart("cycle:6", TRIANGLES, Atoms(), like=example)
    with pytest.raises(InputError, match="like= is for graphs without labels"):
        apart(example, example, Atoms(), like=example)


def test_a_transform_never_replaces_a_models_own_tensors_in_silence():
    with pytest.raises(InputError, match="L\\(G\\) does not have"):
        apart(from_smiles("CNC"), from_smiles("COC"), Atoms(), line_graph=1)


def test_a_featuriser_turns_smiles_into_tensors():
    found = census(["CNC", "COC", "C(C)O", "OCC"], "m", model={"m": Atoms}, featuriser=from_smiles)
    assert (found.members, found.failures, found.confirmed) == ([[2, 3]], 0, 3)


def test_an_ogb_folder_has_the_tensors_of_ogbs_loader(samples):
    first = read_graphs(samples / "public" / "ogbg_molfreesolv")[0]
    x, edge_attr = first.tensors.nodes["x"], first.tensors.arcs["edge_attr"]
    assert (x.shape, x.dtype, edge_attr.shape) == ((first.n, 9), np.int64, (2 * first.m, 3))
    assert {*map(tuple, first.tensors.edge_index.T.tolist())} == {*map(tuple, first.arcs().tolist())}


@pytest.mark.parametrize("rounds", [1, 2, 3])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_node_level_gin_has_the_classes_of_as_many_rounds_of_colour_refinement(rounds, labelled):
    graphs = [
        from_networkx(nx.Graph(g.edges)) for g in (nx.karate_club_graph(), nx.balanced_tree(2, 4), nx.path_graph(9))
    ]
    for data in graphs:
        data.x = F.one_hot(torch.arange(data.num_nodes) // 7 % 2 * labelled, 2).float()
    ours = census(graphs, "m", model={"m": gin(2, rounds)}, level="node")
    theirs = census(graphs, "1-wl", level="node", rounds=rounds)
    assert (ours.members, ours.failures) == (theirs.members, theirs.failures)


def test_rows_for_nodes_give_colours_and_patterns():
    assert colours("path:5", "m", model={"m": gin()})["colour"].tolist() == [0, 1, 2, 1, 0]
    assert patterns("m", pattern="cycle:3", level="node", model={"m": gin()})["subgraphs"].tolist() == ["no"]
    with pytest.raises(InputError, match="has a row for each graph, and so gives no colours to nodes"):
        colours("path:5", "m", model={"m": Pooled()})


def test_call_is_for_any_other_signature():
    class Odd(nn.Linear):
        def forward(self, features, structure):
            return super().forward(features * degree(structure[0], len(features))[:, None])

    with pytest.raises(InputError, match=r"forward needs features, structure.*call="):
        apart("path:4", "star:3", Odd(1, 2))
    assert apart("path:4", "star:3", Odd(1, 2), call=lambda module, batch: module(batch.x, batch.edge_index))


def test_a_model_that_takes_no_batch_runs_alone_without_asking():
    found = compare("path:4", "star:3", "m", model={"m": Pooled(pool=lambda x, batch: x.sum(0))})
    assert found.distinguished["m"]
    assert any("takes no batch" in note for note in found.notes)


def test_given_weights_are_another_question(tmp_path):
    module = Pooled()
    assert row("path:4", "star:3", module, weights="own")["evidence"] == "trained"
    nn.init.zeros_(module.head.weight)
    torch.save({"epoch": 3, "state_dict": nn.DataParallel(module).state_dict()}, tmp_path / "best.pt")
    assert apart("path:4", "star:3", module)
    assert not apart("path:4", "star:3", module, weights="own")
    assert not apart("path:4", "star:3", Pooled, checkpoint=tmp_path / "best.pt")
    with pytest.raises(InputError, match=r"best\.pt lacks"):
        apart("path:4", "star:3", Pooled(gin(layers=3)), checkpoint=tmp_path / "best.pt")


def test_given_weights_are_judged_in_their_own_precision():
    module = FirstColumn(1, 2)
    near = edge(2.0**23, 2.0**23), edge(2.0**23, 2.0**23 + 1)
    assert not apart(*near, module, weights="own")
    assert apart(*near, module.double(), weights="own")


def test_a_pickled_model_is_never_loaded(tmp_path):
    torch.save(nn.Linear(1, 1), tmp_path / "whole.pt")
    with pytest.raises(InputError, match="objects that are never loaded"):
        apart("path:4", "star:3", Pooled, checkpoint=tmp_path / "whole.pt")


class OnData(nn.Linear):
    def forward(self, x):
        return x @ self.weight.data.T


def changed_head(change):
    module = Pooled()
    module.head = change(module.head)
    return module


@pytest.mark.parametrize(
    "build",
    [
        lambda: changed_head(nn.utils.weight_norm),
        lambda: changed_head(nn.utils.parametrizations.weight_norm),
        lambda: changed_head(lambda head: prune.l1_unstructured(head, "weight", 0.25)),
        lambda: changed_head(lambda head: nn.Sequential(nn.LazyBatchNorm1d(), head)),
        lambda: changed_head(lambda head: OnData(head.in_features, 2)),
        lambda: type("Inferring", (Pooled,), {"forward": torch.inference_mode()(Pooled.forward)})(),
    ],
    ids=["weight norm", "its parametrisation", "prune", "lazy batch norm", "data", "inference mode"],
)
def test_ordinary_pytorch_has_an_exact_run(build):
    table = run_pairs([("path:4", "star:3"), ("cycle:6", TRIANGLES)], "m", model={"m": build()})
    assert (table["distinguished"].tolist(), set(table["evidence"])) == ([True, False], {"generic"})


class Centred(nn.Module):
    """On a regular graph it normalises pure rounding error."""

    def __init__(self):
        super().__init__()
        self.conv = pyg.SAGEConv(1, 16)

    def forward(self, x, edge_index, batch):
        x = self.conv(x, edge_index)
        return pyg.global_mean_pool(F.normalize(x - pyg.global_mean_pool(x, batch)[batch]), batch)


def test_a_gap_that_rounding_makes_is_no_difference():
    assert not apart("cycle:23", "cycle:41", Centred())
    assert census([f"cycle:{n}" for n in range(3, 90)], "m", model={"m": Centred()}).classes == 1


class Degrees(nn.Embedding):
    def forward(self, edge_index, batch):
        return pyg.global_add_pool(super().forward(degree(edge_index[0], len(batch), torch.long)), batch)


def test_a_graph_on_which_the_model_fails_is_undecided_and_the_rest_stand():
    table = run_pairs([("path:4", "star:3"), ("star:9", "path:10")], "m", model={"m": Degrees(4, 2)})
    assert table["distinguished"].isna().tolist() == [False, True]
    assert table["note"][1].startswith("on graph A, m failed")
    found = census(["cycle:6", "star:9", TRIANGLES], "m", model={"m": Degrees(4, 2)})
    assert found.members == [[0, 2]]
    assert found.note.startswith("failed on 1 of 3 graphs, which have no class: graph 1")


@pytest.mark.parametrize(
    "model",
    [
        pyg.SGFormer(4, 8, 4, trans_num_layers=1, gnn_num_layers=1),
        pyg.GPSConv(4, pyg.GINConv(nn.Linear(4, 4)), attn_type="performer", attn_kwargs={"head_channels": 4}),
    ],
    ids=["SGFormer", "Performer"],
)
def test_pytorch_geometrics_own_models_that_mix_a_batch_are_refused(model):
    with pytest.raises(InputError, match=r"depends on its batch.*alone=True"):
        apart("cycle:6", TRIANGLES, model)


def test_every_command_warns_of_an_encoding_that_the_model_ignores():
    assert any(
        "ignores its encoding" in note for note in compare("path:4", "star:3", "m", model={"m": gin}, pe="rd").notes
    )
    assert not any(
        "ignores" in note for note in compare("path:4", "star:3", "m", model={"m": gin(4)}, pe="rwse:3").notes
    )


def test_a_comparison_has_no_truth_value():
    with pytest.raises(TypeError, match="neither true nor false"):
        bool(compare("path:4", "star:3"))


def test_a_question_about_graphs_gives_no_links_to_a_forward_that_can_do_without():
    class OptionalLinks(nn.Module):
        def forward(self, x, edge_index, edge_label_index=None):
            return x if edge_label_index is None else x[edge_label_index].prod(0)

    assert apart(edge(1.0, 2.0), edge(1.0, 3.0), OptionalLinks())


def test_a_graph_without_arcs_keeps_all_the_attributes_of_its_arcs():
    salt = Data(torch.ones(2, 1), EDGE[:, :0], rev_edge_index=EDGE[0, :0], length=torch.ones(0, 3))
    (graph,) = as_collection(salt)
    assert {name: rows.shape for name, rows in graph.tensors.arcs.items()} == {"rev_edge_index": (0,), "length": (0, 3)}
