"""What only larger runs meet: distinct rows, batches that are halved, single repeats and calibrated weights."""

import networkx as nx
import numpy as np
import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.nn import functional as F

from lgpe_cli import census, run_pairs
from lgpe_cli.ceiling import exact, floats
from lgpe_cli.models.model import Model
from lgpe_cli.models.weights import PERTURBATIONS
from lgpe_cli.residues import by_rows, calls
from lgpe_cli.residues.bound import draws_needed

pytestmark = pytest.mark.filterwarnings("ignore")


class Pooled(nn.Module):
    def __init__(self, body, width=8, after=lambda x, batch: x):
        super().__init__()
        self.embed, self.body, self.after = nn.Linear(1, width), body, after

    def forward(self, x, edge_index, batch):
        return pyg.global_mean_pool(self.after(self.body(self.embed(x), edge_index), batch), batch)


def paths(*lengths):
    return nx.disjoint_union_all(map(nx.path_graph, lengths))


def trees(most):
    return [tree for n in range(3, most + 1) for tree in nx.nonisomorphic_trees(n)]


@pytest.fixture
def no_floats(monkeypatch):
    """Every difference is left to the residues, and every operator goes by rows."""
    monkeypatch.setattr(floats, "_least_radii", lambda checked, rows, ptr: np.full(len(rows), np.inf))
    monkeypatch.setattr("lgpe_cli.ceiling.classes.PERTURBATIONS", PERTURBATIONS[:1])
    monkeypatch.setattr(by_rows, "FEWEST_ENTRIES", 0)
    monkeypatch.setattr(calls, "FEWEST_ENTRIES_FOR_A_BLANK", 0)


@pytest.mark.parametrize("memory", [2**27, 10**5])
def test_residues_by_rows_find_the_classes_of_colour_refinement(memory, no_floats, monkeypatch):
    monkeypatch.setattr(exact, "_MEMORY_OF_A_BATCH", memory)
    graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == 6]
    model = Pooled(pyg.GIN(8, 8, 2, train_eps=True))
    assert census(graphs, "m", model={"m": model}).classes == census(graphs, "1-wl", rounds=2).classes < len(graphs)


def test_each_graph_that_stays_together_ran_on_enough_draws_for_its_whole_batch(monkeypatch):
    class Attending(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Linear(1, 32)
            self.layers = nn.ModuleList(pyg.GPSConv(32, pyg.SAGEConv(32, 32), heads=8) for _ in range(3))

        def forward(self, x, edge_index, batch):
            x = self.embed(x)
            for layer in self.layers:
                x = layer(x, edge_index, batch)
            return pyg.global_add_pool(x, batch)

    runs, run_exactly = [], Model.residues

    def recording(runner, graphs, run, *more):
        runs.append(run)
        return run_exactly(runner, graphs, run, *more)

    monkeypatch.setattr(Model, "residues", recording)
    monkeypatch.setattr(by_rows, "FEWEST_ENTRIES", np.inf)
    cubic = [nx.random_regular_graph(3, 40, seed=seed) for seed in range(24)]
    assert census(cubic, "m", model={"m": Attending()}).classes == 1
    whole_batch = runs[-2]  # After it, one graph runs again alone.
    assert whole_batch.draws.count == draws_needed([whole_batch.compared], False) == 3


def test_one_repeat_confirms_wide_gaps_among_many_graphs_and_none_that_rounding_made():
    graphs = trees(9)
    found = census(graphs, "m", model={"m": Pooled(pyg.GIN(8, 8, 4, act="tanh"))})
    assert (found.classes, found.confirmed) == (len(graphs), len(graphs))

    def centred(x, batch):
        """On a regular graph it normalises pure rounding error."""
        return F.normalize(x - pyg.global_mean_pool(x, batch)[batch], eps=1e-15)

    torch.manual_seed(8)  # With these weights the noise is the same under every nudge, and differs in a batch.
    cycles = [f"cycle:{n}" for n in range(3, 300)]
    assert census(cycles, "m", model={"m": Pooled(pyg.SAGEConv(8, 16), after=centred)}).classes == 1


def test_what_a_deep_network_with_relus_separates_in_float64_is_confirmed():
    model = Pooled(pyg.GIN(8, 64, 5, norm="batch_norm")).double()
    table = run_pairs([(paths(10, 10), paths(9, 11)), (paths(12, 12), paths(11, 13))], "m", model={"m": model})
    assert table["distinguished"].tolist() == [True, False]
    assert table["confirmed"][0]
