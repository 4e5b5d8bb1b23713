"""A model may rely on what all of the user's graphs have. That is no failure, and hides no fault of its own."""

import networkx as nx
import pytest
import torch
from checks.small_models import Net, path_of, result
from torch_geometric.data import Data
from torch_geometric.nn import global_add_pool
from torch_geometric.utils import cumsum, degree, scatter, segment, sort_edge_index

from lgpe_cli import InputError, census, check
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.inputs import InputFormat
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.spec import ModelSpec

pytestmark = pytest.mark.filterwarnings("ignore")


def molecule(n):
    generator = torch.Generator().manual_seed(n)
    arcs, mass = path_of(n), torch.randint(1, 17, (n,), generator=generator).float()
    return Data(
        x=torch.randn(n, 1, generator=generator),
        edge_index=arcs,
        edge_weight=1 / degree(arcs[1])[arcs[1]],
        pos=torch.randn(n, 3, generator=generator),
        mass=mass,
        total_mass=mass.sum()[None],
        charge=mass - mass.roll(1),
        is_ligand=(torch.arange(n) < 3).float(),
        residue=torch.arange(n) // 2,
        residues=torch.tensor([(n + 1) // 2]),
        rank=torch.randperm(n, generator=generator),
        deg=degree(arcs[0], dtype=torch.long),
    )


MOLECULES = [molecule(n) for n in (6, 7, 9, 12)]


def lengths(net, vectors):
    return net.linear(vectors.square().sum(1, keepdim=True))


def around_centre_of_mass(net, batch):
    centres = global_add_pool(batch.pos * batch.mass[:, None], batch.batch) / batch.total_mass[:, None]
    return lengths(net, batch.pos - centres[batch.batch])


def dipole(net, batch):
    return lengths(net, global_add_pool(batch.charge[:, None] * batch.pos, batch.batch))


def laplacian_coordinates(net, batch):
    sources, targets = batch.edge_index
    means = scatter(batch.edge_weight[:, None] * batch.pos[sources], targets, dim_size=batch.num_nodes)
    return lengths(net, means - batch.pos)


def mean_of_ligand(net, batch):
    mask = batch.is_ligand[:, None]
    return global_add_pool(net.linear(batch.x) * mask, batch.batch) / global_add_pool(mask, batch.batch)


def sums_of_residues(net, batch):
    residue = batch.residue + cumsum(batch.residues)[batch.batch]
    return scatter(net.linear(batch.x), residue)[residue]


def place_by_rank(net, batch):
    places = torch.cat([graph.rank.argsort(stable=True).argsort() for graph in batch.to_data_list()])
    return net.linear(batch.x) * places[:, None]


@pytest.mark.parametrize("like", [MOLECULES, MOLECULES[-1]], ids=["several", "one"])
@pytest.mark.parametrize(
    ("forward", "name"),
    [
        (around_centre_of_mass, "translation"),
        (dipole, "translation"),
        (laplacian_coordinates, "translation"),
        (mean_of_ligand, "finite"),
        (place_by_rank, "node-order"),
    ],
)
def test_a_failure_that_only_drawn_features_cause_is_a_note(forward, name, like):
    (row,) = check(Net(forward), like=like, only=name).itertuples()
    assert row.result == "note"
    assert "fits your graphs" in row.witness


def test_a_stored_number_of_groups_costs_neither_the_check_nor_the_ceiling():
    assert result("batch", Net(sums_of_residues), like=MOLECULES) == "note"
    assert result("batch", Net(sums_of_residues), like=MOLECULES[-1]) == "holds"
    assert census(MOLECULES, "m", model={"m": Net(sums_of_residues)}).classes == len(MOLECULES)


def test_faults_of_a_model_that_reads_such_features_still_fail():
    def forgets_to_centre(net, batch):
        return lengths(net, batch.pos * batch.mass[:, None])

    def divides_by_weighted_degree(net, batch):
        return net.linear(batch.x) / scatter(batch.edge_weight, batch.edge_index[1], dim_size=batch.num_nodes)[:, None]

    def forgets_the_offset(net, batch):
        return scatter(net.linear(batch.x), batch.residue)[batch.residue]

    assert result("translation", Net(forgets_to_centre), like=MOLECULES) == "fails"
    assert result("finite", Net(divides_by_weighted_degree), like=MOLECULES) == "fails"
    with pytest.raises(InputError, match="depends on its batch"):
        census(MOLECULES, "m", model={"m": Net(forgets_the_offset)})


def test_stored_degrees_stay_true_in_the_graphs_that_we_make():
    def sums_by_stored_degrees(net, batch):
        assert torch.equal(batch.deg, degree(batch.edge_index[0], batch.num_nodes, torch.long))
        return segment(net.linear(batch.x)[sort_edge_index(batch.edge_index)[1]], cumsum(batch.deg))

    table = check(Net(sums_by_stored_degrees), like=MOLECULES, only=["runs", "node-order", "batch"])
    assert set(table["result"]) == {"holds"}


def test_a_flag_stays_0_or_1():
    def rooted(n):
        return Data(torch.eye(n)[:, 1:2], path_of(n))

    def row_of_root(net, batch):
        return net.conv(batch.x, batch.edge_index)[batch.x[:, 0] == 1]

    assert result("batch", Net(row_of_root), like=[rooted(n) for n in (5, 7, 9)]) == "holds"


def with_parents(net, batch):
    children, parents = batch.edge_index
    rows = net.linear(batch.x)
    return rows * rows[torch.arange(batch.num_nodes).index_put([children], parents)]


def binary_tree(n, further_arcs=()):
    arcs = [[child, (child - 1) // 2] for child in range(1, n)]
    return Data(molecule(n).x, torch.tensor([*arcs, *further_arcs]).T)


def test_a_model_for_trees_is_tried_on_trees_only_while_the_graphs_are_trees():
    trees, model = [binary_tree(n) for n in (7, 9, 12)], Net(with_parents)
    assert set(check(model, like=trees, only=["node-order", "arc-order"])["result"]) == {"holds"}
    assert census(trees, "m", model={"m": model}).classes == len(trees)
    with pytest.raises(InputError, match="depends on the order of the nodes"):
        census([*trees, binary_tree(8, further_arcs=[[7, 0]])], "m", model={"m": model})


@pytest.mark.parametrize("flipped", [False, True])
def test_a_model_for_acyclic_graphs_gets_no_cycle(flipped):
    def needs_no_cycle(net, batch):
        assert nx.is_directed_acyclic_graph(nx.DiGraph(batch.edge_index.T.tolist()))
        return net.conv(batch.x, batch.edge_index)

    graphs = [binary_tree(n, further_arcs=[[5, 0]]) for n in (7, 9, 12)]
    graphs = [Data(graph.x, graph.edge_index.flip(0) if flipped else graph.edge_index) for graph in graphs]
    assert result("runs", Net(needs_no_cycle), like=graphs) == "holds"


def test_graphs_that_must_keep_their_edges_get_no_directed_cycle_for_a_model_of_trees():
    trees = [Graph.from_edges(n, binary_tree(n).edge_index.T.tolist(), directed=True) for n in (7, 9, 12)]
    samples = Samples.of(InputFormat.of(ModelSpec.parse("pairs", "gin"), trees), trees)
    plain_graphs = [families.cycle(n) for n in range(3, 9)] + [families.complete(6)]
    for plain_graph, graph in zip(plain_graphs, samples.with_edges_of(plain_graphs), strict=True):
        assert graph.m == plain_graph.m
        assert nx.is_directed_acyclic_graph(nx.DiGraph(graph.edges.tolist()))
