"""The faults that people report: each fails its check, and its mended twin fails none."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch_geometric.nn as pyg
from checks.small_models import Net, path_of
from torch import nn
from torch.nn import functional as F
from torch_geometric.data import Data
from torch_geometric.utils import scatter, to_dense_batch

from lgpe_cli import InputError, check
from lgpe_cli.testing import assert_invariant, assert_sound

pytestmark = pytest.mark.filterwarnings("ignore")

FAULTS = runpy.run_path(str(Path(__file__).parents[1] / "models" / "reported_faults.py"))
EDGES = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])


def rows(model, **options):
    return check(model, **{"skip": "strength"} | options).set_index("check")


def with_result(table, result):
    return table.index[table["result"] == result].tolist()


def points(n, **more):
    generator = torch.Generator().manual_seed(n)
    return Data(x=torch.rand(n, 4, generator=generator), pos=torch.rand(n, 3, generator=generator), **more)


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        ("NoDimSize", ["node-order", "batch"]),
        *((name, ["batch"]) for name in ("NeedsAnEdge", "SqueezesOneNode")),
        *((name, ["finite"]) for name in ("DividesByDegree", "VarianceOfOneNode")),
        *((name, ["gradients"]) for name in ("RootOfZero", "MasksWholeRows", "PlainList")),
        *((name, ["repeatable"]) for name in ("WritesItsInput", "DropsALayer")),
        ("First32", ["node-order"]),
        ("MixesForces", ["rotation"]),
    ],
)
def test_a_reported_fault_fails_its_check_and_its_twin_none(name, failing):
    assert with_result(rows(FAULTS[name]), "fails") == failing
    assert_sound(FAULTS[name], model_arg={"mended": True})


@pytest.mark.parametrize(("name", "noted"), [("Detached", "gradients"), ("OrderedLink", "link-order")])
def test_what_may_be_meant_is_a_note(name, noted):
    assert rows(FAULTS[name], only=noted).at[noted, "result"] == "note"
    assert rows(FAULTS[name], only=noted, model_arg={"mended": True}).at[noted, "result"] == "holds"


@pytest.mark.parametrize("name", ["LooseGate", "ViewGate"])
def test_a_loose_tensor_is_named(name):
    assert rows(FAULTS[name]).loc["gradients", ["result", "where"]].tolist() == ["fails", "gate"]


def test_a_row_of_padding_is_no_fault():
    assert_sound(FAULTS["PaddedEmbedding"])


def test_the_users_own_graph_is_tried_and_shrunk():
    found = rows(FAULTS["First32"], like=points(40), only="node-order").loc["node-order"]
    first, _ = eval(found["witness"], {"torch": torch, "Data": Data})
    assert (found["result"], first.num_nodes) == ("fails", 33)


class Layer(nn.Module):
    """A convolution, and then a function of the layer, its rows and the batch."""

    def __init__(self, then):
        super().__init__()
        self.conv, self.then = pyg.GraphConv(4, 4), then

    def forward(self, data):
        data.x = self.conv(data.x, data.edge_index).tanh()  # Binding it anew is no write to the input.
        return self.then(data.x, data)


def test_a_crash_on_the_users_graph_fails_and_one_on_ours_is_a_note():
    model = Layer(lambda x, data: x + torch.ones(8, 4)[torch.arange(len(x))].sum())
    found = rows(model, like=points(20, edge_index=EDGES), only="runs").loc["runs"]
    assert (found["result"], "IndexError" in found["witness"]) == ("fails", True)
    assert len(eval(found["witness"], {"torch": torch, "Data": Data})[0].x) == 9
    assert rows(model, like=points(6, edge_index=EDGES), only="runs").at["runs", "result"] == "note"


def test_random_numbers_that_never_move_the_output_are_a_note():
    assert rows(Layer(lambda x, data: x + 0 * torch.rand(()))).at["repeatable", "result"] == "note"


def test_every_returned_tensor_is_checked_or_named():
    def returned(x, data):
        dense, _ = to_dense_batch(x, data.batch)
        pooled = pyg.global_add_pool(x, data.batch)
        unchecked = {"batch": data.batch, "loss": x.log().mean(), "attention": dense @ dense.mT}
        return {"pooled": pooled, "centred": x - x.mean(0), "nothing": None, "empty": torch.empty(0), **unchecked}

    table = rows(Layer(returned))
    assert with_result(table, "fails") == ["batch"]
    assert table.at["batch", "where"].startswith("centred")
    assert table.at["outputs", "where"] == "batch, loss, attention"
    assert (table.at["finite", "result"], table.at["finite", "where"]) == ("note", "loss, in forward")


@pytest.mark.parametrize(("swapped", "failing"), [(False, []), (True, ["node-order", "arc-order"])])
def test_rows_for_arcs_must_move_along(swapped, failing):
    def on_arcs(x, data):
        source, target = data.edge_index
        same_graph = data.batch[source][:, None] == data.batch[source]
        reverse_order = (same_graph * torch.arange(len(source))).sum(1) * 2 // same_graph.sum(1) - torch.arange(
            len(source)
        )
        return x, (x[source] - x[target])[reverse_order if swapped else slice(None)]

    assert with_result(rows(Layer(on_arcs)), "fails") == failing


def test_a_model_that_raises_on_every_batch_has_the_exception_as_its_reason():
    model = Layer(lambda x, data: x * data.batch.unique().item() + x)
    found = rows(model).loc["batch"]
    assert (found["result"], "RuntimeError" in found["witness"]) == ("not run", True)
    assert rows(model, only="batch").at["batch", "result"] == "fails"
    with pytest.warns(UserWarning, match="batch was not run") as warned:
        assert_invariant(model)
    assert [warning.filename for warning in warned if "was not run" in str(warning.message)] == [__file__]


def test_a_model_that_is_never_finite_passes_nothing():
    with pytest.raises(AssertionError, match="repeatable was not run"):
        assert_invariant(Layer(lambda x, data: x * torch.nan))
    with pytest.raises(AssertionError, match="finite fails"):
        assert_sound(Layer(lambda x, data: x * torch.nan))


def test_a_missing_package_is_reported_as_that():
    class NeedsAPackage(nn.Module):
        def forward(self, z, pos, batch=None):
            raise ImportError("radius_graph requires pyg-lib")

    with pytest.raises(InputError, match=r"ImportError.*pyg-lib"):
        check(NeedsAPackage)


def test_a_constructor_runs_in_the_default_precision():
    class Legacy(pyg.GraphConv):
        def __init__(self):
            super().__init__(4, 4)
            self.register_buffer("scale", torch.FloatTensor(torch.ones(4)))

    assert_sound(Legacy)


def test_in_floats_only_a_weight_that_moves_nothing_at_all_is_named():
    class Faint(nn.Module):
        def __init__(self):
            super().__init__()
            self.faint, self.unused = nn.Parameter(torch.zeros(4)), nn.Parameter(torch.zeros(4))

        def forward(self, x, edge_index):
            return x * torch.linalg.eigvalsh(x.new_ones(2, 2) / 3)[-1] + 1e-5 * self.faint.detach()

    assert rows(Faint).loc["weights", ["evidence", "where"]].tolist() == ["numeric", "unused"]


# Geometry.


def test_a_potential_with_forces_and_stress_passes_and_says_how_each_turns():
    example = points(4, edge_index=EDGES, shifts=torch.rand(6, 3))
    table = rows(FAULTS["ForcesAndStress"], like=example)
    assert with_result(table, "fails") == []
    assert table.at["rotation", "witness"] == "output 0 stays; output 1 turns as vectors; output 2 turns as matrices"
    assert rows(FAULTS["MixesForces"]).at["rotation", "where"] == "forces, in mix (Linear)"


def test_positions_are_known_by_their_other_names():
    class OnCoordinates(nn.Linear):
        def forward(self, coords, batch):
            return super().forward(coords)

    assert rows(OnCoordinates(3, 8)).at["rotation", "result"] == "fails"


def test_an_embedding_of_length_one_is_no_orthogonal_map():
    class PointNet(nn.Linear):
        def forward(self, pos, batch):
            return F.normalize(pyg.global_max_pool(super().forward(pos).tanh(), batch))

    assert rows(PointNet(3, 8)).at["rotation", "result"] == "fails"


def test_a_vector_of_another_name_fails_until_it_has_its_role():
    class Dipoles(nn.Linear):
        def forward(self, pos, dipole, edge_index):
            source, target = edge_index
            along = ((pos[source] - pos[target]) * dipole[source]).sum(1, keepdim=True)
            return scatter(super().forward(along).tanh(), target, 0, len(pos))

    example = Data(pos=torch.rand(4, 3), dipole=torch.rand(4, 3), edge_index=EDGES)
    assert "pass roles={'dipole': 'vector'}" in rows(Dipoles(1, 4), like=example).at["rotation", "witness"]
    assert_sound(Dipoles(1, 4), like=example, roles={"dipole": "vector"})
    with pytest.raises(InputError, match="names dipoles, and the graphs have"):
        check(Dipoles(1, 4), like=example, roles={"dipoles": "vector"})


def test_an_index_with_a_row_for_each_arc_needs_a_role_if_the_model_reads_it():
    def without_echo(x, data):
        source, target = data.edge_index
        messages = scatter(x[source], target, 0, len(x))[source] - x[source][data.rev_edge_index]
        return scatter(messages.tanh(), target, 0, len(x))

    ring = torch.stack([torch.arange(9), torch.arange(9).roll(1)])
    example = Data(torch.rand(9, 4), torch.cat([ring, ring.flip(0)], 1), rev_edge_index=torch.arange(18).roll(9))
    with pytest.raises(InputError, match=r"rev_edge_index has a row for each arc.*'arc-index'"):
        check(Layer(without_echo), like=example)
    assert_sound(Layer(without_echo), like=example, roles={"rev_edge_index": "arc-index"})
    assert_sound(Layer(lambda x, data: x), like=example)
    row = rows(Layer(without_echo), like=example, only="batch", roles={"rev_edge_index": "arc-index"}).loc["batch"]
    assert row["result"] == "note" and "would offset it by the number of nodes" in row["witness"]


# The interfaces.


def test_skip_and_only_choose_the_rows_and_people_see_only_those_that_apply():
    layer = pyg.GraphConv(4, 4)
    assert check(layer, only=["batch", "runs"])["check"].tolist() == ["runs", "batch"]
    table = check(layer, skip=["strength", "weights"])
    assert "weights" not in table["check"].tolist()
    assert ("rotation" in table["check"].tolist(), "rotation" in repr(table)) == (True, False)
    assert check(layer, only="rotation")["result"].tolist() == ["fails"]


def test_pytest_shows_the_message_and_the_users_line_and_none_of_our_frames(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "from lgpe_cli.testing import assert_sound\n"
        "from torch_geometric.nn import GCNConv\n"
        "def test_it():\n"
        "    assert_sound(GCNConv(4, 4, cached=True))\n"
    )
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert "repeatable fails" in ran.stdout
    assert "test_mine.py:4: AssertionError" in ran.stdout
    assert "lgpe_cli/" not in ran.stdout


class WithReferenceEnergy(nn.Module):
    def __init__(self):
        super().__init__()
        self.on_raw_positions = nn.Linear(3, 1)

    def forward(self, pos, batch):
        return pyg.global_add_pool(0.05 * self.on_raw_positions(pos).tanh() - 1030, batch)


def test_a_large_constant_hides_no_fault():
    assert with_result(rows(WithReferenceEnergy, only=["rotation", "translation"]), "fails") == [
        "rotation",
        "translation",
    ]


class PadsWithFarNodes(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Linear(1, 4)

    def forward(self, pos):
        squares = (pos[:, None] - pos).square().sum(-1)
        is_near = squares < 25
        chosen = is_near.float().argsort(dim=1, descending=True, stable=True)[:, : int(is_near.sum(1).max())]
        return self.embed(squares.gather(1, chosen)[..., None] / 25).tanh().sum(1)


def test_made_up_positions_cross_a_usual_cutoff():
    table = rows(PadsWithFarNodes, call=lambda model, batch: model(batch.pos), only="node-order")
    assert with_result(table, "fails") == ["node-order"]


class ShufflesItsSum(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.unused = nn.Linear(4, 4), nn.Parameter(torch.ones(4))

    def forward(self, x, edge_index):
        source, target = edge_index[:, torch.randperm(edge_index.shape[1])]
        return x.index_add(0, target, self.embed(x)[source].tanh())


def test_rounding_from_random_numbers_is_not_taken_for_the_reach_of_a_weight():
    table = rows(ShufflesItsSum, only=["gradients", "weights"])
    assert (table["result"].tolist(), table["where"]["weights"]) == (["holds", "note"], "unused")


def test_a_tie_between_two_components_is_found():
    def call(pool, batch):
        x, edge_index, _, graph_of_node, _ = pool(batch.x, batch.edge_index, batch=batch.batch)
        return pyg.global_add_pool((x + pyg.SimpleConv()(x, edge_index)).tanh(), graph_of_node, batch.num_graphs)

    assert with_result(rows(pyg.ASAPooling(4), call=call, only="node-order"), "fails") == ["node-order"]


def test_a_backward_pass_that_raises_only_on_a_small_graph_alone_is_not_run():
    """Above 25 rows `cdist` multiplies matrices. Below, it has a kernel without a second derivative."""
    if torch.__version__ >= "2.14":
        pytest.skip("that kernel has a second derivative from PyTorch 2.14 on")

    def forces(net, batch):
        positions = batch.pos.clone().requires_grad_()
        same_graph = batch.batch[:, None] == batch.batch[None]
        distances = torch.cdist(positions, positions + 0.5)
        energy = (net.linear(distances[..., None]).tanh().sum(-1) * same_graph).sum()
        return torch.autograd.grad(energy, positions, create_graph=True)[0]

    cloud = Data(pos=torch.randn(30, 3, generator=torch.Generator().manual_seed(0)), edge_index=path_of(30))
    row = check(Net(forces), like=cloud).set_index("check").loc["gradients"]
    assert row["result"] == "not run"
    assert "backward pass" in row["witness"]
