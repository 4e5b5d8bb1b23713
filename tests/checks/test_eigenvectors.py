"""Models on Laplacian eigenvectors: their rows of `check`, and their verdicts."""

import networkx as nx
import numpy as np
import pytest
import torch
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, GraphConv, global_add_pool
from torch_geometric.transforms import AddLaplacianEigenvectorPE
from torch_geometric.utils import from_networkx, to_dense_batch

from lgpe_cli import InputError, census, check, compare, inspect
from lgpe_cli.testing import assert_invariant

pytestmark = pytest.mark.filterwarnings("ignore")

K = 4
LAPPE = f"lappe:{K}"
SYMMETRIES = ["repeatable", "node-order", "batch", "sign", "basis"]


class Plain(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = GraphConv(K, 3)

    def forward(self, ape, edge_index, batch):
        return global_add_pool(self.conv(ape, edge_index).tanh(), batch)


class SignNet(nn.Module):
    def __init__(self, mirror=1):
        super().__init__()
        self.mirror, self.phi, self.rho = mirror, GraphConv(1, 3), nn.Linear(3 * K, 3)

    def forward(self, ape, edge_index, batch):
        def phi(column):
            return self.phi(column, edge_index).sigmoid()

        encoded = [phi(column) + self.mirror * phi(-column) for column in ape.split(1, dim=1)]
        return global_add_pool(self.rho(torch.cat(encoded, 1)).tanh(), batch)


class SignNetBesideX(SignNet):
    def __init__(self, in_dim):
        super().__init__()
        self.embed = nn.Linear(in_dim, 3)

    def forward(self, x, ape, edge_index, batch):
        return super().forward(ape, edge_index, batch) + global_add_pool(self.embed(x), batch)


class Kernel(nn.Module):
    """The entries of V φ(λ) Vᵀ, summed after an activation."""

    def __init__(self):
        super().__init__()
        self.phi, self.entry = nn.Linear(1, 3), nn.Linear(3, 3)

    def forward(self, ape, eigenvalues, batch):
        vectors, real = to_dense_batch(ape, batch)
        weights = self.phi(to_dense_batch(eigenvalues, batch)[0][:, 0, :, None]).sin()
        kernel = torch.einsum("buk,bkc,bvk->buvc", vectors, weights, vectors)
        return (self.entry(5 * kernel).tanh() * (real[:, :, None] & real[:, None])[..., None]).sum((1, 2))


def own_transform(graph):
    adjacency = torch.zeros(graph.num_nodes, graph.num_nodes).index_put(tuple(graph.edge_index), torch.tensor(1.0))
    values, vectors = np.linalg.eigh((adjacency.sum(1).diag() - adjacency).numpy())
    graph.vectors = torch.from_numpy(vectors[:, 1 : K + 1]) * torch.randn(K).sign()
    graph.spectrum = torch.from_numpy(values[1 : K + 1]).expand(graph.num_nodes, K)
    return graph


def on_own_transform(module, batch):
    if isinstance(module, Kernel):
        return module(batch.vectors, batch.spectrum, batch.batch)
    return module(batch.vectors, batch.edge_index, batch.batch)


def on_pygs_transform(module, batch):
    return module(batch.laplacian_eigenvector_pe, batch.edge_index, batch.batch)


PYGS = {"pre_transform": AddLaplacianEigenvectorPE(K), "call": on_pygs_transform}
OWN = {"pre_transform": own_transform, "call": on_own_transform, "roles": {"vectors": "eigenvectors"}}


def not_holding(model, **options):
    table = check(model, only=SYMMETRIES, **options)
    return table["check"][table["result"] != "holds"].tolist()


@pytest.mark.parametrize(
    ("model", "failing"),
    [
        (Plain, ["sign", "basis"]),
        (GIN(1 + K, 4, 2), ["sign", "basis"]),
        (SignNet(mirror=-1), ["sign", "basis"]),
        (SignNet, ["basis"]),
        (SignNetBesideX, ["basis"]),
        (Kernel, []),
    ],
)
def test_each_model_fails_just_the_symmetries_that_it_lacks(model, failing):
    assert not_holding(model, pe=LAPPE) == failing


@pytest.mark.parametrize(
    ("model", "options", "failing"),
    [(Plain, PYGS, ["sign", "basis"]), (SignNet, PYGS, ["basis"]), (SignNet, OWN, ["basis"]), (Kernel, OWN, [])],
)
def test_a_solver_in_a_pre_transform_is_no_fault_of_the_model(model, options, failing):
    assert not_holding(model, **options) == failing


def test_eigenvectors_that_a_pre_transform_hides_in_x_are_blamed_on_it():
    table = check(GIN, layers=1, pre_transform=AddLaplacianEigenvectorPE(K, attr_name=None), only="repeatable")
    assert table[["result", "where"]].values.tolist() == [["fails", "the pre-transform"]]


@pytest.mark.parametrize("name", ["sign", "basis"])
def test_the_witness_shows_the_fault_in_plain_pytorch(name):
    model = Plain()
    (row,) = check(model, pe=LAPPE, only=name).itertuples()
    batches = [Batch.from_data_list([graph]) for graph in eval(row.witness, {"torch": torch, "Data": Data})]
    first, second = (model(batch.ape, batch.edge_index, batch.batch) for batch in batches)
    assert (first - second).abs().max().item() == pytest.approx(row.change, rel=0.1)


def test_an_example_alone_serves_sign_but_not_basis():
    example = AddLaplacianEigenvectorPE(K)(from_networkx(nx.frucht_graph()))
    table = check(Plain, like=example, call=on_pygs_transform).set_index("check")
    assert table["result"][["sign", "basis"]].tolist() == ["fails", "not run"]


def test_a_model_that_never_reads_the_eigenvectors_passes_nothing():
    with pytest.raises(InputError, match="never reads lappe:4"):
        check(GIN(1, 4, 2), pe=LAPPE)


def test_assert_invariant_covers_both():
    assert_invariant(Kernel, pe=LAPPE)
    with pytest.raises(AssertionError, match="basis fails"):
        assert_invariant(SignNet, pe=LAPPE)


@pytest.mark.parametrize(
    ("model", "a", "b", "distinguished", "note"),
    [
        (SignNet, "path:6", nx.tadpole_graph(5, 1), True, ""),
        (SignNet, "cycle:7", "path:7", None, "does not pass basis"),
        (Kernel, "cycle:7", "path:7", True, ""),
        (Kernel, "complete:7", "path:7", None, "cuts an eigenspace"),
    ],
)
def test_a_verdict_needs_a_spectrum_on_which_the_model_is_a_function(model, a, b, distinguished, note):
    (row,) = compare(a, b, model=model, pe=LAPPE).rows[-1:]
    assert (row["distinguished"], row["evidence"]) == (distinguished, "numeric")
    assert note in row["note"]


def test_a_model_that_reads_signs_has_no_verdicts():
    with pytest.raises(InputError, match="lgpe train"):
        compare("path:6", "Eh_G", model=Plain, pe=LAPPE)


def test_other_eigenvectors_than_those_of_lappe_get_no_verdicts():
    with pytest.raises(InputError, match=r"pe='lappe'.*call="):
        compare("path:9", "cycle:9", model=SignNet, **PYGS)
    given = [AddLaplacianEigenvectorPE(K)(from_networkx(nx.frucht_graph())) for _ in range(2)]
    with pytest.raises(InputError, match="solver's choice"):
        compare(*given, model=Plain, call=on_pygs_transform)


def test_a_census_says_why_some_graphs_have_no_class():
    note = census(["path:6", "complete:7", "cycle:7"], model=Kernel, pe=LAPPE).note
    assert "is no function of the graph on 1 of 3 graphs" in note
    assert "cuts an eigenspace" in note


def test_inspect_gives_each_graphs_spectrum():
    assert inspect(["path:6", "cycle:7", "complete:7"], pe=LAPPE)["spectrum"].tolist() == ["simple", "repeated", "cut"]


class PicksSigns(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate, self.linear = nn.Parameter(torch.zeros(1)), nn.Linear(K, 2)

    def forward(self, ape, batch):
        return self.gate * self.linear(ape * torch.where(global_add_pool(ape**3, batch)[batch] >= 0, 1.0, -1.0))


def test_a_rule_for_signs_that_has_ties_fails_even_behind_a_closed_gate():
    assert check(PicksSigns, pe=LAPPE, only="sign")["result"].item() == "fails"


def test_a_pre_transform_that_scales_each_column_by_its_largest_entry_fails_basis():
    def scaling(graph):
        graph = own_transform(graph)
        graph.vectors = graph.vectors / graph.vectors.abs().amax(0)
        return graph

    assert check(Kernel, only="basis", **OWN | {"pre_transform": scaling})["result"].item() == "fails"


def test_a_dropped_column_fails_basis_though_pooling_hides_that_on_regular_graphs():
    class WithoutFirstColumn(nn.Linear):
        def forward(self, ape, edge_index, batch):
            kept, (source, target) = ape[:, 1:], edge_index
            rows = kept.square().index_add(0, source, kept[source] * kept[target]).sum(1, keepdim=True)
            return global_add_pool(super().forward(rows).tanh(), batch)

    assert check(WithoutFirstColumn(1, 3), pe="lappe:8", only="basis")["result"].tolist() == ["fails"]


def test_a_rule_that_picks_a_sign_by_the_largest_entry_fails_on_the_ties_of_a_path():
    class LargestIsPositive(Plain):
        def forward(self, ape, edge_index, batch):
            columns, _ = to_dense_batch(ape, batch)
            signs = torch.where(columns.amax(1) >= -columns.amin(1), 1, -1)
            return super().forward(ape * signs[batch], edge_index, batch)

    assert check(LargestIsPositive(), pe=LAPPE, only="sign")["result"].tolist() == ["fails"]


def test_a_model_may_read_the_eigenvalues_alone():
    class OfSpectrum(nn.Linear):
        def forward(self, eigenvalues, batch):
            return global_add_pool(super().forward(eigenvalues).tanh(), batch)

    assert compare("path:5", "path:6", "m", model={"m": OfSpectrum(K, 2)}, pe=LAPPE).distinguished == {"m": True}
