"""What all of the user's graphs have, and the units of the model's output, neither hide a fault nor make one."""

import networkx as nx
import pytest
import torch
from checks.small_models import Net, graph, path_of, points, result
from torch_geometric.transforms import AddSelfLoops
from torch_geometric.utils import degree, from_networkx, scatter, to_dense_batch

from lgpe_cli import census, check, compare

pytestmark = pytest.mark.filterwarnings("ignore")

JOULES = 1.602e-19


@pytest.mark.parametrize("unit", [1e-9, JOULES])
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("rotation", lambda batch: batch.pos[:, :1]),
        ("translation", lambda batch: batch.pos.square().sum(1, keepdim=True)),
        ("node-order", lambda batch: batch.x.cumsum(0)),
        ("batch", lambda batch: batch.x * batch.num_graphs),
        ("repeatable", lambda batch: batch.x + torch.rand_like(batch.x)),
    ],
)
def test_a_fault_shows_in_any_unit(name, rows, unit):
    assert result(name, Net(lambda net, batch: unit * net.linear(rows(batch))[:, :1]), like=points()) == "fails"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_an_output_that_is_nothing_but_rounding_sets_no_unit(dtype):
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index)
        return scatter(rows - scatter(rows, batch.batch, reduce="mean")[batch.batch], batch.batch)

    model = Net(forward).to(dtype)
    assert result("node-order", model, like=graph()) == "holds"
    paths = [graph(path_of(n), x=torch.ones(n, 1)) for n in range(3, 12)]
    assert census(paths, "m", model={"m": model}, weights="own").confirmed == 1


def test_given_weights_separate_graphs_in_any_unit():
    model = Net(lambda net, batch: JOULES * scatter(net.conv(batch.x, batch.edge_index), batch.batch))
    assert compare("path:5", "cycle:5", "m", model={"m": model}, weights="own").distinguished["m"] is True
    assert compare("cycle:6", "EwCW", "m", model={"m": model}, weights="own").distinguished["m"] is False


def test_drawn_graphs_have_loops_if_all_the_users_nodes_do():
    def forward(net, batch):
        return net.conv(batch.x, batch.edge_index) / degree(batch.edge_index[1], len(batch.x))[:, None]

    assert result("finite", Net(forward), like=AddSelfLoops()(graph())) == "holds"
    assert result("finite", Net(forward), like=graph()) == "fails"


def rooted_graphs(roots):
    graphs = [from_networkx(nx.wheel_graph(n)) for n in (5, 6, 7)]
    for data in graphs:
        data.x = torch.rand(data.num_nodes, 1) / 2
        data.x[1 : 1 + roots] = 1
    return graphs


def row_at_largest(net, batch, scores):
    rows = to_dense_batch(net.conv(batch.x, batch.edge_index), batch.batch)[0]
    return rows[torch.arange(len(rows)), to_dense_batch(scores, batch.batch)[0].argmax(1)]


def test_drawn_graphs_have_one_root_if_all_the_users_do():
    model = Net(lambda net, batch: row_at_largest(net, batch, batch.x[:, 0]))
    assert result("node-order", model, like=rooted_graphs(1)) == "holds"
    assert result("node-order", model, like=rooted_graphs(2)) == "fails"


def test_the_nodes_beside_a_root_still_have_ties():
    model = Net(lambda net, batch: row_at_largest(net, batch, 1 - batch.x[:, 0]))
    assert result("node-order", model, like=rooted_graphs(1)) == "fails"


def test_whole_shifts_count_cells_and_do_not_turn():
    def forward(net, batch):
        source, target = batch.edge_index
        offsets = (batch.shifts.to(batch.pos.dtype)[:, None] @ batch.cell[batch.batch[source]])[:, 0]
        squares = (batch.pos[target] - batch.pos[source] + offsets).square().sum(1, keepdim=True)
        return scatter(net.linear(squares), target, dim_size=len(batch.x))

    crystal = points()
    crystal.cell, crystal.shifts = 3 * torch.eye(3)[None], torch.tensor([[1, 0, 0], [-1, 0, 0]] * 3)
    assert result("rotation", Net(forward), like=crystal) == "holds"


FAULTS = [
    ("rotation", lambda batch: batch.pos.abs().sum(1, keepdim=True)),
    ("node-order", lambda batch: batch.x.cumsum(0)),
    ("repeatable", lambda batch: torch.rand_like(batch.x)),
]


@pytest.mark.parametrize(("name", "faulty"), FAULTS)
def test_a_huge_column_hides_no_fault_and_makes_none(name, faulty):
    def beside_huge_columns(column):
        def forward(net, batch):
            energy = 1e6 * (net.conv(batch.x, batch.edge_index)[:, :1] - 20)
            return torch.cat([energy, torch.full_like(energy, -1e12), net.linear(column(batch)), batch.x], 1)

        return Net(forward)

    assert result(name, beside_huge_columns(faulty), like=points()) == "fails"
    assert result(name, beside_huge_columns(lambda batch: batch.pos.norm(dim=1)[:, None]), like=points()) == "holds"


def test_points_far_from_the_origin_hide_no_fault():
    def forward(net, batch):
        source, target = batch.edge_index
        lengths = (batch.pos[source] - batch.pos[target]).tanh().norm(dim=1, keepdim=True)
        return scatter(net.linear(lengths), target, dim_size=len(batch.x))

    on_a_map = graph(x=torch.ones(4, 1).double(), pos=points().pos.double() + 5e6)
    assert result("rotation", Net(forward).double(), like=on_a_map) == "fails"


def of_vectors(layout):
    """A model that lays out a weighted sum of the vectors to each node's neighbours, their squared length and pos."""

    def forward(net, batch):
        source, target = batch.edge_index
        along = batch.pos[source] - batch.pos[target]
        weights = net.linear(along.square().sum(1, keepdim=True))[:, :1]
        vectors = scatter(weights * along, target, dim_size=len(batch.x))
        return layout(vectors, vectors.square().sum(1, keepdim=True), batch.pos)

    return Net(forward)


def voigt(vectors, shear=1):
    x, y, z = vectors.T
    return torch.stack([x * x, y * y, z * z, shear * y * z, shear * x * z, shear * x * y], 1)


@pytest.mark.parametrize(
    ("layout", "rotation", "translation"),
    [
        (lambda v, e, pos: v.flatten(), "holds", "holds"),
        (lambda v, e, pos: (pos + v).flatten(), "holds", "holds"),
        (lambda v, e, pos: v.abs().flatten(), "fails", "holds"),
        (lambda v, e, pos: torch.cat([e, voigt(v)], 1), "holds", "holds"),
        (lambda v, e, pos: voigt(v, shear=2), "holds", "holds"),
        (lambda v, e, pos: torch.cat([e, voigt(v, shear=3)], 1), "fails", "holds"),
        (lambda v, e, pos: torch.cat([e, pos + v], 1), "holds", "holds"),
        (lambda v, e, pos: v + pos * torch.tensor([0, 0, 1]), "fails", "fails"),
        (lambda v, e, pos: e + pos[:, 2:], "fails", "fails"),
    ],
)
def test_vectors_points_and_stresses_are_known_in_their_usual_layouts(layout, rotation, translation):
    model = of_vectors(layout)
    assert [result(name, model, like=points()) for name in ("rotation", "translation")] == [rotation, translation]


def test_huge_coordinates_may_move_along():
    towns = graph(pos=1e6 * torch.tensor([[0, 0, 0], [1, 2, 0], [3, 1, 0], [2, 4, 0.0]]).double())
    assert result("translation", Net(lambda net, batch: batch.pos + 0).double(), like=towns) == "holds"


@pytest.mark.parametrize("mixes_graphs", [False, True])
def test_a_model_for_graphs_of_one_size_is_checked_on_that_size_alone(mixes_graphs):
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index)
        return rows.view(6, -1, 2).sum(0) if mixes_graphs else rows.view(-1, 6, 2).sum(1)

    torch.manual_seed(0)
    graphs = [graph(path_of(6), x=torch.randn(6, 1)) for _ in range(4)]
    results = check(Net(forward), like=graphs, only=["node-order", "batch"]).set_index("check")["result"]
    assert results.to_dict() == {"node-order": "holds", "batch": "fails" if mixes_graphs else "holds"}
    if not mixes_graphs:
        assert census(graphs, "m", model={"m": Net(forward)}).classes == 4


def test_gradients_pass_through_a_complex_output():
    def forward(net, batch):
        return torch.complex(net.linear(batch.x)[:, :2], net.conv(batch.x, batch.edge_index))

    assert result("gradients", Net(forward), like=graph()) == "holds"
