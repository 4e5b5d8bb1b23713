"""A model is given the graph that its user means, or is refused."""

import pytest

from lgpe_cli import census, check, compare
from lgpe_cli.support.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("torch_geometric")

from torch import nn  # noqa: E402
from torch_geometric.data import Data, HeteroData  # noqa: E402
from torch_geometric.nn import GraphConv, global_add_pool  # noqa: E402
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
