"""Ordinary models whose fault an example's constant values would hide, and sound ones that are easily accused."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv, global_add_pool
from torch_geometric.utils import sort_edge_index, to_dense_batch

from lgpe_cli import InputError, census, check, compare

pytestmark = pytest.mark.filterwarnings("ignore")

PATH = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
STAR = torch.tensor([[0, 0, 0, 1, 2, 3], [1, 2, 3, 0, 0, 0]])
POINTS = torch.tensor([[0.0, 0, 0], [1, 0.5, 0], [1.5, 1, 1], [0.25, 2, 1]])


class Net(nn.Module):
    """Its forward is any function of itself and the batch."""

    batch_format = "pyg"

    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.function, self.conv, self.linear = function, GraphConv(1, 2), nn.Linear(1, 1)

    def forward(self, batch):
        return self.function(self, batch)

    def embed(self, batch):
        return self.conv(batch.x, batch.edge_index).tanh()


def graph(edge_index=PATH, **attributes):
    return Data(x=torch.ones(4, 1), edge_index=edge_index, **attributes)


def result(name, model, **attributes):
    model = model if isinstance(model, nn.Module) else Net(model)
    return check(model, like=graph(**attributes), only=name)["result"].item()


@pytest.mark.parametrize("charge", [torch.tensor([0.0]), torch.tensor([1.0]), torch.tensor([1])])
def test_the_first_graphs_attribute_taken_for_all_fails_batch(charge):
    assert result("batch", lambda net, batch: net.embed(batch) + batch.charge[0], charge=charge) == "fails"
    assert result("batch", lambda net, b: net.embed(b) + b.charge[b.batch, None], charge=charge) == "holds"


def test_weights_that_are_left_behind_fail_though_the_example_has_only_ones():
    def forward(net, batch):
        return net.conv(batch.x, sort_edge_index(batch.edge_index), batch.edge_weight)

    assert result("arc-order", forward, edge_weight=torch.ones(6)) == "fails"


def test_a_raw_velocity_fails_rotation_though_the_example_is_at_rest():
    assert result("rotation", lambda net, batch: net.linear(batch.vel[:, :1]), vel=torch.zeros(4, 3)) == "fails"


def test_an_angle_by_acos_fails_finite_on_points_in_a_line():
    def forces(net, batch):
        pos, (source, target) = batch.pos.detach().requires_grad_(), batch.edge_index
        directions = nn.functional.normalize(pos[target] - pos[source], dim=1)
        one, other = ((source[:, None] == source) & (target[:, None] != target)).nonzero().T
        energy = net.linear((directions[one] * directions[other]).sum(1, keepdim=True).acos()).sum()
        return torch.autograd.grad(energy, pos, create_graph=True)[0]

    assert result("finite", forces, pos=POINTS) == "fails"


@pytest.mark.parametrize(("entries", "expected"), [([0, 4, 8, 5, 2, 1], "holds"), ([0, 4, 8, 5, 2, 2], "fails")])
def test_a_stress_may_come_in_voigts_notation(entries, expected):
    def stress(net, batch):
        source, target = batch.edge_index
        arcs = batch.pos[source] - batch.pos[target]
        products = net.linear(arcs.square().sum(1, keepdim=True)).tanh() * (arcs[..., None] * arcs[:, None]).flatten(1)
        return global_add_pool(products[:, entries], batch.batch[source], batch.num_graphs)

    assert result("rotation", stress, pos=POINTS) == expected


def test_the_rows_of_several_layers_may_be_stacked():
    assert result("node-order", lambda net, batch: torch.stack([net.embed(batch), net.embed(batch) ** 2])) == "holds"


def test_a_matrix_of_pairs_is_refused_and_not_accused():
    with pytest.raises(InputError, match="no row of one width for each graph, node or link; call="):
        result("node-order", lambda net, batch: net.embed(batch) @ net.embed(batch).T)


def test_spectral_normalisation_is_repeatable():
    net = Net(lambda net, batch: net.head(net.embed(batch)))
    net.head = nn.utils.parametrizations.spectral_norm(nn.Linear(2, 2))
    assert result("repeatable", net) == "holds"


def test_a_frozen_teacher_that_follows_its_student_is_not_repeatable():
    def forward(net, batch):
        if net.training:
            with torch.no_grad():
                net.teacher.lin_rel.weight.lerp_(net.conv.lin_rel.weight, 0.1)
        return (net.conv if net.training else net.teacher)(batch.x, batch.edge_index)

    net = Net(forward)
    net.teacher = copy.deepcopy(net.conv).requires_grad_(False)
    assert result("repeatable", net) == "fails"


def is_distinguished(function, **options):
    return compare(graph(PATH), graph(STAR), "m", model={"m": Net(function)}, **options).distinguished["m"]


def test_an_output_inside_a_distribution_counts():
    assert is_distinguished(lambda net, batch: (net.linear(batch.x), torch.distributions.Normal(net.embed(batch), 1)))


def test_a_large_channel_hides_no_difference_in_another():
    def forward(net, batch):
        return global_add_pool(torch.cat([1e6 * net.linear(batch.x), net.embed(batch)], 1), batch.batch)

    assert is_distinguished(forward, weights="own")


def test_links_are_judged_by_their_own_rows_wherever_those_are_returned():
    def forward(net, batch):
        rows, (source, target) = net.embed(batch), batch.edge_label_index
        return rows, rows[source] - 2 * rows[target]

    links = graph(edge_label_index=torch.tensor([[0, 1], [2, 3]]), edge_label=torch.tensor([1.0, 0]))
    assert census([links], "m", model={"m": Net(forward)}, level="link").classes == 2


class Rooted(Data):
    def __init__(self, edge_index=None, root=None, **attributes):
        super().__init__(edge_index=edge_index, root=root, **attributes)

    def __inc__(self, key, value, *arguments, **options):
        return self.num_nodes if key == "root" else super().__inc__(key, value, *arguments, **options)


class OffsetByArcs(Data):
    def __inc__(self, key, value, *arguments, **options):
        return self.num_edges if key == "root_index" else super().__inc__(key, value, *arguments, **options)


@pytest.mark.parametrize(("kind", "key", "failing"), [(Rooted, "root", []), (OffsetByArcs, "root_index", ["batch"])])
def test_a_subclass_of_data_is_batched_by_its_own_rules(kind, key, failing):
    def forward(net, batch):
        return net.embed(batch) - net.embed(batch)[batch[key] % batch.num_nodes][batch.batch]

    data = [kind(x=torch.randn(4, 1), edge_index=arcs, **{key: torch.tensor([1])}) for arcs in (PATH, STAR)]
    table = check(Net(forward), like=data, only=["node-order", "batch"])
    assert table["check"][table["result"] != "holds"].tolist() == failing


def test_a_readout_at_the_root_is_never_tried_without_one():
    assert (
        result("batch", lambda net, batch: net.embed(batch)[batch.root_index], root_index=torch.tensor([0])) == "holds"
    )


@pytest.mark.parametrize("pack", [lambda loss, rows: (loss, rows), lambda loss, rows: {"loss": loss, "rows": rows}])
def test_a_loss_that_comes_first_is_not_taken_for_the_output(pack):
    def forward(net, batch):
        rows = net.embed(batch)
        return pack(net.linear.weight.square().sum(), global_add_pool(rows * rows.mean(0), batch.batch))

    assert result("batch", forward) == "fails"


class WithKeywords(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = GraphConv(1, 2)

    def forward(self, x, edge_index, **keywords):
        return self.conv(x, edge_index, keywords.get("edge_weight"))


def test_a_forward_that_takes_any_keyword_gets_the_other_attributes():
    graphs = [graph(edge_weight=torch.full((6,), weight)) for weight in (1.0, 2.0)]
    assert census(graphs, "m", model={"m": WithKeywords()}).classes == 2


def test_a_model_that_looks_for_a_sparse_matrix_is_not_run_without_it():
    def forward(net, batch):
        return net.linear(batch.adj2 @ batch.x if "adj2" in batch else batch.x)

    with pytest.raises(InputError, match="reads adj2"):
        census([graph(adj2=torch.ones(4, 4).to_sparse())] * 2, "m", model={"m": Net(forward)})


def test_the_number_of_a_molecule_does_not_make_it_another():
    graphs = [graph(mol_id=torch.tensor([number])) for number in (1, 2)]
    assert compare(*graphs, "m", model={"m": Net(Net.embed)}).isomorphic


def test_a_graph_goes_by_its_own_row_even_after_those_of_its_nodes():
    def forward(net, batch):
        return net.linear(batch.x), global_add_pool(net.embed(batch).tanh(), batch.batch)

    graphs = [Data(x=torch.ones(4, 1), edge_index=arcs) for arcs in (PATH, STAR)]
    assert census(graphs, "m", model={"m": Net(forward)}).confirmed == 2
    assert census(graphs, "m", model={"m": Net(forward)}, level="node").classes == 1


def test_a_node_goes_by_its_own_row_even_after_that_of_its_graph():
    def forward(net, batch):
        return global_add_pool(net.linear(batch.x), batch.batch), net.embed(batch)

    graphs = [Data(x=torch.ones(4, 1), edge_index=arcs) for arcs in (PATH, STAR)]
    assert census(graphs, "m", model={"m": Net(forward)}).classes == 1
    assert census(graphs, "m", model={"m": Net(forward)}, level="node").classes == 3


@pytest.mark.parametrize("which_sees_edges", ["number", "rows"])
def test_one_number_for_a_whole_batch_counts_together_with_the_rows_after_it(which_sees_edges):
    def forward(net, batch):
        seeing, blind = net.embed(batch).tanh(), net.linear(batch.x)
        return (seeing.sum(), blind) if which_sees_edges == "number" else (blind.sum(), seeing)

    graphs = [Data(x=torch.ones(4, 1), edge_index=arcs) for arcs in (PATH, STAR)]
    assert census(graphs, "m", model={"m": Net(forward)}).confirmed == 2


@pytest.mark.parametrize(("adds_offsets", "failing"), [(False, ["batch"]), (True, [])])
def test_a_role_adds_no_offsets_that_the_users_own_batches_lack(adds_offsets, failing):
    def forward(net, batch):
        return net.embed(batch) - net.embed(batch)[batch.centre + adds_offsets * batch.ptr[:-1]][batch.batch]

    data = [Data(x=torch.randn(4, 1), edge_index=arcs, centre=torch.tensor([1])) for arcs in (PATH, STAR)]
    table = check(Net(forward), like=data, roles={"centre": "node-index"}, only=["node-order", "batch"])
    assert table["check"][table["result"] != "holds"].tolist() == failing


def test_a_batch_has_a_list_of_numpy_arrays():
    def forward(net, batch):
        return global_add_pool(net.embed(batch), batch.batch) * torch.tensor(np.array(batch.heat))

    assert result("batch", forward, heat=np.array([300], np.float32)) == "holds"
    graphs = [graph(heat=np.array([heat], np.float32)) for heat in (1, 2, 1)]
    assert census(graphs, "m", model={"m": Net(forward)}).classes == 2


def test_a_lazy_layer_that_has_never_run_has_no_weights_of_its_own():
    layer = GraphConv(-1, 2)
    with pytest.raises(InputError, match="no weights of its own yet"):
        census([graph()] * 2, "m", model={"m": layer}, weights="own")
    layer(graph().x, graph().edge_index)
    assert census([graph()] * 2, "m", model={"m": layer}, weights="own").classes == 1


def test_one_bad_graph_among_hundreds_is_found():
    graphs = [graph() for _ in range(200)]
    graphs[101].x = torch.full((4, 1), 3000.0)
    table = check(Net(lambda net, batch: net.linear(batch.x.exp())), like=graphs, only="finite")
    assert table["result"].tolist() == ["fails"]


def test_equal_features_are_tried_for_nan_without_an_example():
    class Directions(nn.Linear):
        def forward(self, x, edge_index):
            difference = x[edge_index[0]] - x[edge_index[1]]
            return super().forward(x.index_add(0, edge_index[1], difference / difference.norm(dim=1, keepdim=True)))

    assert check(Directions(8, 2), only="finite")["result"].tolist() == ["fails"]


def test_sampling_at_nodes_of_high_degree_is_not_repeatable():
    def forward(net, batch):
        is_hub = batch.edge_index[1].bincount(minlength=batch.num_nodes)[:, None] > 8
        return net.embed(batch) + (is_hub * torch.rand(()) if is_hub.any() else 0)

    assert check(Net(forward), only="repeatable")["result"].tolist() == ["fails"]


@pytest.mark.parametrize(("returns_its_arcs", "expected"), [(False, "fails"), (True, "holds")])
def test_rows_for_arcs_may_be_sorted_only_if_the_arcs_come_with_them(returns_its_arcs, expected):
    def forward(net, batch):
        source, target = arcs = sort_edge_index(batch.edge_index)
        scores = net.embed(batch)[source] * net.embed(batch)[target].tanh()
        return (scores, arcs) if returns_its_arcs else scores

    assert check(Net(forward), only="arc-order")["result"].tolist() == [expected]


@pytest.mark.parametrize("seed", range(3))
def test_padding_that_wins_a_maximum_only_under_a_negative_gain_is_found(seed):
    class PaddedMaximum(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.norm = GraphConv(1, 8), nn.RMSNorm(8)

        def forward(self, x, edge_index, batch):
            return to_dense_batch(self.norm(self.conv(x, edge_index).relu()), batch)[0].amax(1)

    torch.manual_seed(seed)
    assert check(PaddedMaximum(), only="batch")["result"].tolist() == ["fails"]
