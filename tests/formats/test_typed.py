"""A `HeteroData` as the tests read it."""

import numpy as np
import pytest

import lgpe_cli
from lgpe_cli.formats.objects import as_collection
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.support.errors import InputError

torch = pytest.importorskip("torch")
geometric = pytest.importorskip("torch_geometric.data")

from typed_graphs import CITES, WRITES, library, shuffled, small  # noqa: E402


def are_alike(first, second, **options):
    pair = as_collection([first, second], ReadOptions(**options))
    return isomorphic(*pair)


def are_alike_as_tensors(first, second):
    return isomorphic(*labelled_by_tensors(as_collection([first, second], ReadOptions(for_models=True))))


@pytest.mark.parametrize("options", [{}, {"directed": False}, {"simplify": True}])
def test_the_order_of_types_relations_nodes_and_arcs_plays_no_part(options):
    rng = np.random.default_rng(0)
    data = library(rng)
    data["author", "reviews", "paper"].edge_index = data[WRITES].edge_index[:, ::2]
    data[WRITES].edge_attr = torch.rand(data[WRITES].num_edges, 2)
    assert are_alike(data, shuffled(data, rng), **options)
    assert are_alike_as_tensors(data, shuffled(data, rng))


@pytest.mark.parametrize(
    "other",
    [
        small({"a": 1, "c": 2}, a__r__c=[(0, 0)], a__s__c=[(0, 0)]),
        small({"a": 1, "b": 2}, a__r__b=[(0, 0)], a__t__b=[(0, 0)]),
        small({"a": 1, "b": 2}, a__r__b=[(0, 0)], a__s__b=[(0, 1)]),
        small({"a": 1, "b": 2}, a__r__b=[(0, 0)]),
        small({"a": 2, "b": 1}, a__r__b=[(0, 0)], a__s__b=[(0, 0)]),
    ],
)
def test_types_and_all_the_relations_of_a_pair_are_labels(other):
    data = small({"a": 1, "b": 2}, a__r__b=[(0, 0)], a__s__b=[(0, 0)])
    assert not are_alike(data, other)
    assert not are_alike_as_tensors(data, other)


def test_each_relation_of_a_pair_keeps_its_own_attributes():
    first, second = (small({"a": 1, "b": 1}, a__r__b=[(0, 0)], a__s__b=[(0, 0)]) for _ in range(2))
    for data, values in ((first, (1, 2)), (second, (2, 1))):
        for store, value in zip(data.edge_stores, values, strict=True):
            store.edge_attr = torch.tensor([value])
    assert not are_alike(first, second)


def test_an_empty_relation_or_type_is_as_good_as_none():
    assert are_alike(small({"a": 2, "b": 0}, a__r__a=[(0, 1)], a__s__b=[]), small({"a": 2}, a__r__a=[(0, 1)]))


def test_a_label_does_not_depend_on_the_attributes_of_other_relations():
    first, second = (small({"a": 4}, a__r__a=[(0, 1)], a__s__a=arcs) for arcs in ([], [(2, 3)]))
    second["s"].edge_attr = torch.ones(1, 2)
    assert lgpe_cli.census([first, second], level="node").members[:2] == [[0, 4], [1, 5]]


def test_an_arc_twice_in_one_relation_is_a_parallel_edge():
    twice = small({"a": 1, "b": 1}, a__r__b=[(0, 0), (0, 0)], a__s__b=[(0, 0)])
    with pytest.raises(InputError, match=r"from 'a:0' to 'b:0' is listed .*merges parallel edges"):
        as_collection(twice)
    assert are_alike(twice, small({"a": 1, "b": 1}, a__r__b=[(0, 0)], a__s__b=[(0, 0)]), simplify=True)


def test_a_batch_gives_its_graphs_with_their_targets():
    graphs = [small({"a": n, "b": 1}, a__r__b=[(0, 0)]) for n in (1, 2)]
    graphs[0].y, graphs[1].y = torch.tensor([5]), torch.tensor([7])
    collection = as_collection(geometric.Batch.from_data_list(graphs))
    assert (collection.sizes.tolist(), collection.targets.tolist()) == ([2, 3], [5, 7])


def test_the_items_are_the_nodes_of_the_types_with_targets_or_else_all():
    data = library(np.random.default_rng(0))
    data["paper"].train_mask = torch.arange(14) < 4
    assert len(lgpe_cli.census(data, level="node").labels) == 14
    assert len(lgpe_cli.census(data, level="node", items="train_mask").labels) == 4
    del data["paper"].y
    assert len(lgpe_cli.census(data, level="node").labels) == 22


def test_links_are_refused_by_name():
    with pytest.raises(InputError, match="links between the types of a HeteroData"):
        lgpe_cli.census(library(np.random.default_rng(0)), level="link")


@pytest.mark.parametrize(
    ("key", "name", "value", "message"),
    [
        (WRITES, "edge_index", torch.tensor([[8], [0]]), "names the node 8 of author, which has 8 nodes"),
        (CITES, "edge_attr", torch.ones(1, 2), "paper__cites__paper: edge_attr needs"),
        (("paper", "in", "venue"), "edge_index", torch.tensor([[0], [0]]), r"set data\['venue'\].num_nodes"),
        ("venue", "y", torch.ones(3), r"set data\['venue'\].num_nodes"),
        (("paper", "like", "paper"), "adj_t", torch.eye(14), "must be in edge_index"),
    ],
)
def test_a_broken_graph_is_refused_with_its_type_or_relation(key, name, value, message):
    data = library(np.random.default_rng(0))
    data[key][name] = value
    with pytest.raises(InputError, match=message):
        as_collection(data)


def test_no_type_is_padded_to_the_width_of_another():
    data = small({"wide": 2, "many": 1000}, wide__r__many=[(0, 0)])
    data["wide"].x = torch.rand(2, 500)
    (tensors,) = as_collection(data).tensors
    assert sum(array.size for array in tensors.attributes.values()) == 2000
