"""The checks `rotation` and `translation`, whatever the unit of length and the layout of a tensor."""

import pytest
import torch
from checks.small_models import Net, classes, graph, path_of, points, result
from torch import nn
from torch_geometric.nn import global_add_pool

from lgpe_cli import check

pytestmark = pytest.mark.filterwarnings("ignore")


def test_a_fault_within_a_short_cutoff_is_found_without_an_example():
    class ShortRange(nn.Linear):
        def forward(self, pos, batch):
            offsets = pos[:, None] - pos
            is_near = (offsets.square().sum(-1) < 0.05**2) & (batch[:, None] == batch)
            return (super().forward(offsets).tanh() * is_near[..., None]).sum(1)

    assert result("rotation", ShortRange(3, 4)) == "fails"


@pytest.mark.parametrize(
    "layout",
    [
        lambda pos, weights: pos[:, :, None] * weights[:, None, :],
        lambda pos, weights: (pos[:, :, None] * pos[:, None, :]).flatten(1)[:, [0, 4, 8, 1, 5, 6]] * weights[:, :1],
        lambda pos, weights: (pos[:, :, None] * pos[:, None, :]).flatten(1)[:, [0, 4, 8, 1, 2, 5]] * weights[:, :1],
        lambda pos, weights: (pos[:, :, None] * pos[:, None, :]).flatten(1)[:, [0, 1, 4, 2, 5, 8]] * weights[:, :1],
    ],
)
def test_vectors_as_columns_and_a_stress_in_another_order_turn_rightly(layout):
    assert result("rotation", Net(lambda net, batch: layout(batch.pos, net.linear(batch.x))), like=points()) == "holds"


def test_a_tensor_of_rank_three_turns_on_all_its_axes():
    def forward(net, batch):
        return torch.einsum("va,vb,vc->vabc", batch.pos, batch.pos, batch.pos * net.linear(batch.x)[:, :1])

    assert check(Net(forward), only="rotation", like=points())["witness"].item() == "it turns as tensors"


@pytest.mark.parametrize("even", [torch.abs, torch.cos, lambda x: x.norm(1, dim=1, keepdim=True)])
def test_an_even_function_of_a_difference_needs_no_direction(even):
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index).tanh()
        u, v = batch.edge_index[:, batch.edge_index[0] < batch.edge_index[1]]
        return global_add_pool(even(rows[u] - rows[v]), batch.batch[u], batch.num_graphs)

    assert classes(forward) == 2


@pytest.mark.parametrize("of_a_grid", [lambda pos: pos % 1, lambda pos: (2 * pos).floor() % 2])
def test_a_shift_shows_what_a_unit_cell_would_hide(of_a_grid):
    assert result("translation", Net(lambda net, batch: of_a_grid(batch.pos)), like=points()) == "fails"


@pytest.mark.parametrize("side", [20, 40, 50, 100])
def test_a_shift_reaches_the_wall_of_a_box(side):
    def forward(net, batch):
        pos = (batch.pos + side / 2) % side
        return net.linear((pos[batch.edge_index[0]] - pos[batch.edge_index[1]]).norm(dim=1, keepdim=True))

    assert result("translation", Net(forward), like=points()) == "fails"


@pytest.mark.parametrize("name, sizes", [("rotation", [40]), ("translation", [40]), ("batch", [20, 21])])
def test_points_that_rounding_makes_their_own_neighbours_are_noticed(name, sizes):
    def forward(net, batch):
        distances = torch.cdist(batch.pos, batch.pos)  # From 26 points on, its diagonal is only nearly 0.
        are_neighbours = (distances > 0) & (batch.batch[:, None] == batch.batch)
        return net.linear((are_neighbours * (-distances / 9).exp()).sum(1, keepdim=True))

    torch.manual_seed(0)
    like = [graph(path_of(n), x=torch.ones(n, 1), pos=torch.randn(n, 3)) for n in sizes]
    assert result(name, Net(forward), like=like) in ("note", "fails")


@pytest.mark.parametrize("reads_positions, expected", [(False, "not run"), (True, "note")])
def test_a_rotation_does_not_hold_while_stored_vectors_stay_behind(reads_positions, expected):
    def forward(net, batch):
        lengths = (batch.pos[batch.edge_index[0]] - batch.pos[batch.edge_index[1]]).norm(dim=1, keepdim=True)
        return net.linear(batch.edge_vec[:, :1] + (lengths if reads_positions else 0))

    like = points()
    like.edge_vec = like.pos[like.edge_index[0]] - like.pos[like.edge_index[1]]
    row = check(Net(forward), skip="strength", like=like).set_index("check").loc["rotation"]
    assert row["result"] == expected and "if edge_vec holds vectors" in row["witness"]
    assert result("rotation", Net(forward), like=like, roles={"edge_vec": "vector"}) == "fails"


def test_a_mirror_along_an_axis_is_not_the_only_one():
    assert result("reflection", Net(lambda net, batch: net.linear(batch.pos[:, :1].square())), like=points()) == "note"


def with_vectors(output_of):
    """A model that makes four vectors for each node."""

    def forward(net, batch):
        source, target = batch.edge_index
        along = batch.pos[source] - batch.pos[target]
        messages = net.linear(along.square().sum(1, keepdim=True))[:, [0, 1, 2, 0], None].tanh() * along[:, None]
        return output_of(messages.new_zeros(batch.num_nodes, 4, 3).index_add(0, target, messages))

    return Net(forward)


def by_six(vectors, rows=(0, 1, 2, 1, 0, 0), columns=(0, 1, 2, 2, 2, 1)):
    return vectors[..., rows] * vectors[..., columns]


@pytest.mark.parametrize(
    "output_of, expected",
    [
        (lambda v: by_six(v).mT @ by_six(v), "holds"),
        (lambda v: v.mT @ by_six(v), "holds"),
        (lambda v: by_six(v).mT @ v, "holds"),
        (lambda v: by_six(v).mT @ by_six(v, columns=(0, 1, 2, 2, 1, 2)), "fails"),
        (lambda v: v.mT, "holds"),
        (lambda v: v.reshape(-1, 2, 6), "holds"),
        (lambda v: v.reshape(-1, 3, 4), "fails"),
    ],
)
def test_elastic_and_piezoelectric_tensors_turn_and_reshaped_vectors_do_not(output_of, expected):
    assert result("rotation", with_vectors(output_of), like=points()) == expected


def chain(*points):
    pos = torch.tensor(points)
    return graph(path_of(len(pos)), x=torch.ones(len(pos), 1), pos=pos)


def bonds_in_a_row(batch, count):
    """The vectors of the first bonds of each chain."""
    return [batch.pos[batch.ptr[:-1] + i + 1] - batch.pos[batch.ptr[:-1] + i] for i in range(count)]


@pytest.mark.parametrize("limit, expected", [(2, "fails"), (1 - 1e-5, "holds")])
def test_atoms_in_a_line_along_an_axis_are_turned_off_it(limit, expected):
    def forward(net, batch):
        a, b = bonds_in_a_row(batch, 2)
        cosines = (a * b).sum(1) / (a.norm(dim=1) * b.norm(dim=1))
        return net.linear(cosines.clamp(-limit, limit).acos()[:, None])

    line = chain([0, 0, -1.06], [0, 0, 0], [0, 0, 1.16])
    assert result("rotation", Net(forward), like=line) == expected


@pytest.mark.parametrize("of_torsion, expected", [(torch.clone, "note"), (torch.cos, "holds")])
def test_a_flat_chain_is_turned_out_of_its_plane(of_torsion, expected):
    def forward(net, batch):
        a, b, c = bonds_in_a_row(batch, 3)
        first, second = torch.linalg.cross(a, b), torch.linalg.cross(b, c)
        torsions = torch.atan2(b.norm(dim=1) * (a * second).sum(1), (first * second).sum(1))
        return net.linear(of_torsion(torsions)[:, None])

    zigzag = chain(*([1.26 * i, 0.87 * (i % 2), 0] for i in range(4)))
    assert result("rotation", Net(forward), like=zigzag) == expected


@pytest.mark.parametrize("entries", [[0, 4, 1, 2, 5], [0, 1, 2, 4, 5]])
@pytest.mark.parametrize("share_of_trace, expected", [(3, "holds"), (2, "fails")])
def test_a_quadrupole_may_leave_out_its_last_entry(entries, share_of_trace, expected):
    def forward(net, batch):
        squares = batch.pos[:, :, None] * batch.pos[:, None, :]
        traces = batch.pos.square().sum(1)[:, None, None] * torch.eye(3)
        return (squares - traces / share_of_trace).flatten(1)[:, entries] * net.linear(batch.x)[:, :1]

    assert result("rotation", Net(forward), like=points()) == expected
