"""Which attributes are labels, and what their values are, in files and in the objects that they were saved from."""

import networkx as nx
import numpy as np
import pytest
import torch
from reference import as_graph
from torch_geometric.data import Data
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import from_networkx

from lgpe_cli import census, compare, encode, line_graph, read_graphs, write_graphs
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

BOTH_WAYS = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


def path(**attributes):
    g = nx.path_graph(3)
    for key, values in attributes.items():
        nx.set_node_attributes(g, dict(enumerate(values)), key)
    return g


@pytest.mark.parametrize(
    ("key", "one", "other", "same"),
    [
        ("label", "CCO", "COC", False),
        ("label", "CNO", "CON", False),
        ("label", [0, 1, 2], [0, 2, 1], False),
        ("label", ["noun", "noun", "verb"], ["noun", "verb", "noun"], False),
        ("label", ["Ann", "Bo", "Cy"], ["Dee", "Eve", "Flo"], True),
        ("label", "012", "021", True),
        ("color", ["red", "red", "blue"], ["red", "blue", "red"], False),
        ("name", "abc", "bac", True),
        ("version", ["1.1"] * 3, ["1.10"] * 3, False),
        ("version", ["true"] * 3, ["True"] * 3, False),
        ("charge", "100", [0, 0, 1], True),
        ("charge", [1, 0, 0], [0.0, 0.0, 1.0], True),
    ],
)
def test_a_file_and_its_object_give_the_same_verdict(load, key, one, other, same):
    objects = [path(**{key: one}), path(**{key: other})]
    files = [load("\n".join(nx.generate_graphml(g)))[0] for g in objects]
    tensors = [from_networkx(g) for g in objects]
    for graphs in (objects, files, tensors, [objects[0], files[1]]):
        assert isomorphic(*(read_graphs(g)[0] for g in graphs)) == same


def test_in_a_drawing_a_colour_is_no_label_and_a_label_is_a_name_unless_it_repeats(load):
    for letters, labels in (("CNO", None), ("CCO", list("CCO"))):
        g = path(label=letters, color=["red", "red", "blue"], x=[0.5, 1, 2], y=[0, 1, 0.5])
        for graphs in (read_graphs(g), load("\n".join(nx.generate_graphml(g)))):
            assert (graphs.node_labels.tolist() if graphs.labelled else None) == labels


def test_a_gml_label_is_a_name_unless_it_repeats(load):
    def gml(letters):
        return "graph [" + "".join(f'node [ id {v} label "{x}" ] ' for v, x in enumerate(letters)) + "]"

    assert not load(gml("CNO")).labelled
    assert load(gml("CCO")).node_labels.tolist() == list("CCO")


def test_what_is_a_label_in_one_graph_of_a_collection_is_one_in_all():
    words = [["noun", "verb", "adverb"], ["verb", "noun", "adverb"], ["noun", "noun", "verb"]]
    assert census([path(label=own) for own in words]).classes == 3


def test_any_attribute_of_data_with_a_row_for_each_node_or_arc_is_a_label():
    a, b = (Data(edge_index=BOTH_WAYS, atom=torch.tensor(atoms), num_nodes=3) for atoms in ([6, 6, 8], [6, 8, 6]))
    result = compare(a, b, "1-wl")
    assert result.isomorphic is False
    assert result.notes[0] == "A: node labels from 'atom' (ignore_labels=True ignores them)"
    assert compare(a, b, "1-wl", node_label="atom").isomorphic is False
    assert compare(a, b, "1-wl", ignore_labels=True).isomorphic is True
    bonds = Data(edge_index=BOTH_WAYS, order=torch.tensor([1, 1, 2, 2]), num_nodes=3)
    assert read_graphs(bonds).edge_labels.tolist() == [1, 2]


def test_every_attribute_that_is_left_out_is_named():
    left_out = {
        "pos": torch.rand(3, 2),
        "y": torch.tensor([0, 1, 0]),
        "train_mask": torch.tensor([True, False, True]),
        "laplacian_eigenvector_pe": torch.rand(3, 2),
        "distances": torch.rand(3, 3),
        "smiles": "CCO",
        "ring_index": torch.zeros(2, 5),
    }
    data = Data(edge_index=BOTH_WAYS, num_nodes=3, **left_out)
    assert not read_graphs(data).labelled
    for notes in (compare(data, "path:3", "1-wl").notes, census([data]).notes):
        assert all(repr(key) in " ".join(notes) for key in left_out)
    with pytest.warns(UserWarning, match="'origin'"):
        line_graph(nx.Graph([(0, 1)], origin="survey"))


def test_the_target_of_a_node_is_never_its_label(load):
    g = path(atom="CCO", kind=["a", None, "b"])
    for graphs in (read_graphs(g, node_target="kind"), read_graphs(read_graphs(g, node_target="kind"), directed=True)):
        assert (graphs.node_labels.tolist(), graphs.node_targets.tolist()) == (list("CCO"), ["a", None, "b"])
    graphs = load("\n".join(nx.generate_gml(path(kind="aab"))), node_target="kind")
    assert (graphs.labelled, graphs.node_targets.tolist()) == (False, list("aab"))
    assert "node targets from 'kind'" in graphs.notes[0]
    data = Data(edge_index=BOTH_WAYS, y=torch.tensor([0, 1, 0]), num_nodes=3)
    assert read_graphs([data, "path:2"]).node_targets.tolist() == [0, 1, 0, None, None]
    assert read_graphs(data, node_label="y").node_targets is None
    for options, message in (({}, "found: 'atom', 'kind'"), ({"node_label": "kind", "node_target": "kind"}, "both")):
        with pytest.raises(InputError, match=message):
            read_graphs(g, **{"node_target": "sort"} | options)


def test_real_values_arrive_as_unrounded_floats():
    data = AddRandomWalkPE(3, attr_name=None)(from_networkx(nx.lollipop_graph(3, 2)))
    data.y = torch.tensor([0.1])
    graphs = read_graphs(data)
    assert np.array_equal(graphs.node_labels.tolist(), data.x.double().numpy())
    assert {type(value) for row in graphs.node_labels for value in row} == {int, float}
    assert graphs.targets.tolist() == [data.y.item()]
    assert type(read_graphs(path(mass=np.full(3, 0.1))).node_labels[0]) is float


def test_arcs_with_unequal_labels_are_encoded_as_edges_and_transformed_with_a_warning(recwarn):
    data = Data(edge_index=BOTH_WAYS, edge_attr=torch.arange(4), num_nodes=3)
    assert np.array_equal(encode(data, "rd"), encode("path:3", "rd"))
    assert line_graph(data, directed=True).n == 4
    assert not [warning for warning in recwarn if "arcs" in str(warning.message)]
    with pytest.warns(UserWarning, match="read as arcs.*directed=False") as caught:
        assert line_graph(data).n == 4
    assert caught[0].filename == __file__


def test_arcs_whose_labels_differ_by_a_rounding_error_are_one_edge():
    lengths = torch.tensor([0.3, 0.3 + 3e-8, 0.7, 0.7])
    assert lengths[0] != lengths[1]
    (g,) = read_graphs(Data(edge_index=BOTH_WAYS, edge_attr=lengths, num_nodes=3))
    assert (g.directed, g.edge_labels.tolist()) == (False, lengths[[0, 2]].tolist())


def test_a_graph_with_random_walk_features_is_not_told_from_its_relabelling():
    rng = np.random.default_rng(0)
    for seed in range(10):
        g = as_graph(nx.gnm_random_graph(20, 40, seed))
        a, b = (
            AddRandomWalkPE(20, attr_name=None)(Data(edge_index=torch.tensor(h.arcs().T).long(), num_nodes=20))
            for h in (g, g.shuffled(rng))
        )
        (row,) = compare(a, b, "1-wl").rows
        assert (row["distinguished"], row["evidence"]) == (False, "numeric")


def test_messages_in_python_advise_keywords():
    with pytest.raises(InputError, match="pass directed=False"):
        encode(nx.DiGraph([(0, 1)]), "rd")
    with pytest.raises(InputError, match=r"simplify=True.*edge_label='weight'"):
        compare(nx.karate_club_graph(), "claw")


def test_objects_and_lists_are_read_transformed_and_written(tmp_path):
    assert [g.m for g in read_graphs(nx.path_graph(3))] == [2]
    assert [g.m for g in line_graph([nx.path_graph(3), "claw"])] == [1, 3]
    write_graphs([path(atom="CCO"), "claw"], tmp_path / "two.graphml.gz")
    first, second = read_graphs(tmp_path / "two.graphml.gz")
    assert (first.node_labels.tolist(), second.m) == (list("CCO"), 3)
    with pytest.raises(InputError, match="ignore_labels=True"):
        write_graphs(path(atom="CCO"), tmp_path / "one.g6")
    assert not (tmp_path / "one.g6").exists()


def test_a_list_may_mix_files_and_objects_under_a_chosen_label(tmp_path):
    g = path(atom="CCO", mass=[1, 2, 3])
    nx.write_graphml(g, tmp_path / "g.graphml")
    assert census([tmp_path / "g.graphml", g], node_label="atom").isomorphic_pairs == 1


@pytest.mark.parametrize(
    "labels", [[1, 2, 2], [0.1, 2, 1e-30], ["1.1", "1.10", "C"], [(1, "1.0"), (2.5, "a"), None], ["1.0", 1, "[1]"]]
)
def test_graphml_keeps_the_type_of_each_label(tmp_path, labels):
    write_graphs(Graph.from_edges(3, [(0, 1)], node_labels=labels), tmp_path / "g.graphml")
    assert read_graphs(tmp_path / "g.graphml").node_labels.tolist() == labels


def test_graphml_written_by_the_first_release_keeps_its_numbers_and_tuples(load):
    key = '<key id="node_label" for="node" attr.name="node_label" attr.type="string"/>'
    nodes = (
        '<node id="0"><data key="node_label">6</data></node><node id="1"><data key="node_label">[1, 2]</data></node>'
    )
    assert load(f"<graphml>{key}<graph>{nodes}</graph></graphml>").node_labels.tolist() == [6, (1, 2)]


def test_converting_a_tu_set_to_graphml_keeps_its_classes(lgpe, samples):
    folder = samples / "formats/MUTAG"
    assert lgpe("line-graph --times 0 --out mutag.graphml", folder).status == 0
    assert read_graphs("mutag.graphml").digest() == read_graphs(folder).digest()
    assert "does not hold the graphs' classes" in lgpe("line-graph --times 0 --ignore-labels", folder).err


def test_several_attributes_may_be_asked_for_in_any_order():
    g = path(atom="CCO", charge=[0, 0, -1], mass=[12, 13, 16])
    for keys in (["atom", "charge"], ("charge", "Atom")):
        graphs = read_graphs(g, node_label=keys)
        assert graphs.node_labels.tolist() == [("C", 0), ("C", 0), ("O", -1)]
        assert read_graphs(graphs, node_label=keys, directed=True).node_labels.tolist() == graphs.node_labels.tolist()
    roads = nx.Graph([(0, 1, {"weight": 2, "kind": "a", "year": 1}), (1, 2, {"weight": 3, "kind": "b", "year": 2})])
    assert read_graphs(roads, edge_label=["weight", "kind"]).edge_labels.tolist() == [("a", 2), ("b", 3)]


def test_a_value_of_one_chosen_attribute_is_never_taken_for_that_of_another():
    first, second = path(a=[1] * 3, b=[None] * 3), path(a=[None] * 3, b=[1] * 3)
    assert compare(first, second, "1-wl", node_label=["a", "b"]).isomorphic is False


def test_a_graph_without_a_target_leaves_the_others_theirs():
    graphs = [nx.Graph([(0, 1)], **whole) for whole in ({"y": 0, "size": 1}, {}, {"y": 1, "size": 1})]
    assert (census(graphs).best_accuracy, census(graphs, target="size").best_accuracy) == (0.5, 1)
