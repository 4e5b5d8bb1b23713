"""A model is given the graph that its user means, or is refused."""

import pytest

from lgpe_cli import census, check, compare
from lgpe_cli.support.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch import nn  # noqa: E402
from torch_geometric.data import Data, HeteroData  # noqa: E402
from torch_geometric.nn import GraphConv, global_add_pool  # noqa: E402
from torch_geometric.transforms import ToUndirected  # noqa: E402
from torch_geometric.utils import to_undirected  # noqa: E402


def path(n=4, **attributes):
    arcs = torch.stack([torch.arange(n - 1), torch.arange(1, n)])
    return Data(**{"x": torch.ones(n, 1), "edge_index": to_undirected(arcs)} | attributes)


def node_classes(graph, model, **options):
    return census([graph], "m", model={"m": model}, level="node", **options).classes


class Convolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = GraphConv(1, 2)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


# Targets, masks and plain numbers.

FIRST_NODE = torch.arange(4) == 0


class OptionalMask(Convolution):
    def forward(self, x, edge_index, train_mask=None):
        return self.conv(x if train_mask is None else x + train_mask[:, None], edge_index)


class RequiredMask(OptionalMask):
    def forward(self, x, edge_index, train_mask):
        return super().forward(x, edge_index, train_mask)


class LooksForMask(OptionalMask):
    def forward(self, data):
        return super().forward(data.x, data.edge_index, data.train_mask if "train_mask" in data else None)


class TakesMaskFromBatch(OptionalMask):
    def forward(self, data):
        return super().forward(data.x, data.edge_index, data.train_mask)


@pytest.mark.parametrize("kind", [OptionalMask, RequiredMask, LooksForMask, TakesMaskFromBatch])
def test_a_model_that_reads_a_withheld_mask_is_refused(kind):
    graph = path(train_mask=FIRST_NODE, y=torch.tensor([0, 1, 0, 1]))
    with pytest.raises(InputError, match="reads train_mask, but a model gets no targets"):
        node_classes(graph, kind())
    with pytest.raises(InputError, match="reads train_mask, but a model gets no targets"):
        check(kind(), like=graph)


@pytest.mark.parametrize("kind", [OptionalMask, LooksForMask])
def test_it_is_refused_also_after_a_run_on_graphs_without_the_mask(kind):
    model = kind()
    assert node_classes(path(), model) == 2
    with pytest.raises(InputError, match="reads train_mask"):
        node_classes(path(train_mask=FIRST_NODE), model)


def test_a_call_hands_over_a_copy_or_leaves_the_mask_out():
    graph = path(train_mask=FIRST_NODE, known=FIRST_NODE)
    assert node_classes(graph, OptionalMask(), call=lambda net, data: net(data.x, data.edge_index, data.known)) == 4
    assert node_classes(graph, OptionalMask(), call=lambda net, data: net(data.x, data.edge_index)) == 2


def test_a_model_that_only_passes_the_targets_on_is_not_refused():
    class WithTargets(Convolution):
        def forward(self, data):
            return self.conv(data.x, data.edge_index), data.y

    assert node_classes(path(y=torch.tensor([0, 1, 0, 1])), WithTargets()) == 2


def test_a_target_of_another_name_is_withheld_too():
    class ReadsAge(Convolution):
        def forward(self, x, edge_index, age=None):
            return self.conv(x, edge_index)

    with pytest.raises(InputError, match="reads age"):
        node_classes(path(age=torch.arange(4)), ReadsAge(), node_target="age")


def test_the_targets_of_a_typed_graph_are_withheld():
    class ReadsTargets(Convolution):
        def forward(self, x_dict, edge_index_dict, y_dict=None):
            return x_dict

    with pytest.raises(InputError, match="reads y,"):
        node_classes(HeteroData(paper={"x": torch.ones(2, 1), "y": torch.arange(2)}), ReadsTargets())


@pytest.mark.parametrize("charges", [(0, 1), (0.5, 1.5), (False, True)])
def test_a_model_gets_python_numbers(charges):
    class Charged(Convolution):
        def forward(self, x, edge_index, batch, charge=None):
            return global_add_pool(self.conv(x if charge is None else x + charge[batch, None], edge_index), batch)

    assert compare(*(path(charge=charge) for charge in charges), ["m"], model={"m": Charged()}).distinguished["m"]


# Ignored direction.

ONE_WAY = torch.tensor([[0, 1, 2, 3], [1, 2, 3, 4]])


class Weighted(Convolution):
    def forward(self, x, edge_index, edge_attr):
        return self.conv(x, edge_index, edge_attr)


def test_a_model_and_isomorphism_lose_the_direction_as_a_test_does():
    forwards, inwards = (path(3, edge_index=torch.tensor(arcs)) for arcs in ([[0, 1], [1, 2]], [[0, 2], [1, 1]]))
    assert compare(forwards, inwards, ["m"], model={"m": Convolution()}).distinguished["m"]
    result = compare(forwards, inwards, ["1-wl", "m"], model={"m": Convolution()}, directed=False)
    assert result.isomorphic
    assert result.distinguished == {"1-wl": False, "m": False}


def test_a_reverse_arc_has_the_attributes_of_its_arc():
    weights = torch.tensor([1.0, 2, 2, 1])
    one_way = path(5, edge_index=ONE_WAY, edge_attr=weights)
    edge_index, edge_attr = to_undirected(ONE_WAY, weights)
    both_ways = path(5, edge_index=edge_index, edge_attr=edge_attr)
    assert compare(one_way, both_ways, ["m"], model={"m": Weighted()}, directed=False).isomorphic
    assert node_classes(one_way, Weighted(), directed=False) == 3


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"edge_attr": torch.arange(6.0)}, "edge_attr differs between an arc and its reverse"),
        ({"edge_index": ONE_WAY[:, :3], "shifts": torch.ones(3, 3)}, "shifts is no plain feature"),
        ({"edge_index": torch.tensor([[0, 0, 1], [1, 1, 0]])}, "listed more often than its reverse"),
    ],
)
def test_a_direction_that_cannot_be_taken_out_is_refused_for_a_model_only(attributes, cause):
    with pytest.raises(InputError, match=cause):
        node_classes(path(**attributes), Convolution(), directed=False)
    assert census([path(**attributes)], "1-wl", directed=False, simplify=True).classes == 1


class OnPapers(Convolution):
    def forward(self, x_dict, edge_index_dict):
        return x_dict | {"paper": self.conv(x_dict["paper"], edge_index_dict["paper", "cites", "paper"])}


def test_a_relation_within_a_type_loses_its_direction_and_one_between_two_is_refused():
    graph = HeteroData(paper={"x": torch.ones(5, 1)}, author={"x": torch.zeros(1, 2)})
    graph["paper", "cites", "paper"].edge_index = ONE_WAY
    options = {"model": {"m": OnPapers()}, "level": "node", "directed": False}
    assert list(census([graph], "m", **options).labels) == [0, 1, 1, 1, 0, 2]
    graph["author", "writes", "paper"].edge_index = torch.tensor([[0], [2]])
    with pytest.raises(InputError, match="author__writes__paper joins two types"):
        census([graph], "m", **options)
    assert census([ToUndirected()(graph)], "m", **options).classes == 3


# Typed graphs.


def one_of_each_type(value, with_arc=True):
    graph = HeteroData(author={"x": torch.ones(1, 1)}, paper={"x": torch.full((1, 1), value)})
    if with_arc:
        graph["author", "writes", "paper"].edge_index = torch.zeros(2, 1).long()
    return graph


class EachType(nn.Module):
    def __init__(self, types=("author", "paper")):
        super().__init__()
        self.types, self.linear = types, nn.Linear(1, 2)

    def forward(self, x_dict):
        return {name: self.linear(x_dict[name]) for name in self.types}


class PoolsPapers(EachType):
    def forward(self, x_dict, batch_dict):
        return global_add_pool(self.linear(x_dict["paper"]), batch_dict["paper"])


@pytest.mark.parametrize(("kind", "with_arc"), [(EachType, True), (PoolsPapers, False)])
def test_graphs_with_one_node_of_each_type_get_verdicts(kind, with_arc):
    graphs = [one_of_each_type(value, with_arc) for value in (2.0, 3.0, 2.0)]
    assert census(graphs, "m", model={"m": kind()}).members == [[0, 2]]


def test_nodes_that_are_items_need_rows():
    graph = HeteroData(author={"x": torch.arange(3.0)[:, None]}, paper={"x": torch.arange(4.0)[:, None]})
    with pytest.raises(InputError, match="nodes of the type paper are items, and the model returns no rows"):
        node_classes(graph, EachType(["author"]))
    assert node_classes(graph, EachType(["author"]), items=torch.arange(7) < 3) == 3
    graph["paper"].y = torch.tensor([0, 1, 0, 1])
    with pytest.raises(InputError, match="nodes of the type paper are items"):
        node_classes(graph, EachType(["author"]))
    assert node_classes(graph, EachType(["paper"])) == 4
