"""Faults that a rare value, a large constant, a unit of length or the form of a result would hide."""

import pandas as pd
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv, global_add_pool, global_max_pool
from torch_geometric.utils import to_dense_batch, to_undirected

from lgpe_cli import InputError, census, check, compare
from lgpe_cli.models.request import read_examples

pytestmark = pytest.mark.filterwarnings("ignore")

PATH = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
STAR = torch.tensor([[0, 0, 0, 1, 2, 3], [1, 2, 3, 0, 0, 0]])


class Net(nn.Module):
    """Its forward is any function of itself and the batch."""

    batch_format = "pyg"

    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.function, self.conv, self.linear = function, GraphConv(1, 2), nn.Linear(1, 3)

    def forward(self, batch):
        return self.function(self, batch)


def graph(edge_index=PATH, **attributes):
    return Data(**{"x": torch.ones(4, 1), "edge_index": edge_index} | attributes)


def points():
    return graph(pos=torch.randn(4, 3, generator=torch.Generator().manual_seed(0)))


def classes(forward):
    return census([graph(PATH), graph(STAR)], "m", model={"m": Net(forward)}).classes


def result(name, model, **options):
    return check(model, only=name, **options)["result"].item()


def test_a_fault_that_only_a_few_ions_show_is_found():
    def forward(net, batch):
        return net.linear(batch.x + batch.charge.sum())

    graphs = [graph(charge=torch.zeros(4, 1, dtype=torch.long)) for _ in range(200)]
    graphs[101].charge[0] = -1
    assert result("batch", Net(forward), like=graphs) == "fails"


def test_a_transformer_runs_as_it_does_with_gradients():
    class SumsItsPadding(nn.Module):
        def __init__(self):
            super().__init__()
            self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 4, 0, batch_first=True), 1)

        def forward(self, x, batch):
            padded, mask = to_dense_batch(x, batch)
            return self.encoder(padded, src_key_padding_mask=~mask).sum(1)

    assert result("batch", SumsItsPadding()) == "fails"
    assert torch.backends.mha.get_fastpath_enabled()


@pytest.mark.parametrize("copies", [False, True])
def test_a_returned_data_counts_by_what_the_model_added_and_not_by_its_inputs(copies):
    def forward(net, batch):
        batch = batch.clone() if copies else batch
        batch.prediction = global_add_pool(net.conv(batch.x, batch.edge_index).tanh(), batch.batch)
        return batch

    assert classes(forward) == 2
    moved = [graph(pos=torch.full((4, 3), float(shift))) for shift in (0, 1)]
    assert census(moved, "m", model={"m": Net(forward)}).classes == 1


def test_a_result_with_slots_is_read():
    class Result:
        __slots__ = ("rows",)

    def forward(net, batch):
        with_slots = Result()
        with_slots.rows = net.conv(batch.x, batch.edge_index)
        return net.linear(batch.x), with_slots

    assert classes(forward) == 2


def test_a_parameter_that_the_first_call_makes_is_no_constant():
    def forward(net, batch):
        if not hasattr(net, "gate"):
            net.gate = nn.Parameter(torch.zeros(1))
        return net.gate * net.conv(batch.x, batch.edge_index)

    with pytest.raises(InputError, match="makes gate only as it runs"):
        classes(forward)


def test_strength_does_not_stand_constants_in_for_an_encoding():
    example = graph(random_walk_pe=torch.rand(4, 1))
    assert result("strength", Net(lambda net, batch: net.linear(batch.x)), like=example) == "note"
    assert result("strength", Net(lambda net, batch: net.linear(batch.random_walk_pe)), like=example) == "fails"


def test_a_large_constant_hides_no_fault_of_a_model_without_an_exact_run():
    def forward(net, batch):
        lengths = (batch.pos[batch.edge_index[0]] - batch.pos[batch.edge_index[1]]).abs().sum(1, keepdim=True)
        scores = net.linear(lengths).tanh()
        return scores.gather(1, scores.argmax(1, keepdim=True)) - 70_000

    assert result("rotation", Net(forward).double(), like=points()) == "fails"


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
    ],
)
def test_vectors_as_columns_and_a_stress_in_another_order_turn_rightly(layout):
    assert result("rotation", Net(lambda net, batch: layout(batch.pos, net.linear(batch.x))), like=points()) == "holds"


def test_rounding_that_the_model_blows_up_is_a_note():
    def forward(net, batch):
        offsets = batch.pos[batch.edge_index[0]] - batch.pos[batch.edge_index[1]]
        zero_but_for_rounding = torch.linalg.cross(offsets, 3 * offsets).sum(1, keepdim=True)
        return net.linear(1e7 * zero_but_for_rounding)

    assert result("rotation", Net(forward), like=points()) == "note"


def test_as_many_features_as_nodes_are_no_matrix_of_pairs_but_distances_are():
    def by_features(net, batch):
        return net.linear(batch.steps[:, :1])

    def by_distances(net, batch):
        return net.linear(batch.hops.sum(1, keepdim=True))

    ring = torch.stack([torch.arange(6), torch.arange(6).roll(1)])
    hops = (torch.arange(6)[:, None] - torch.arange(6)).abs().float() ** 2
    example = Data(torch.ones(6, 1), torch.cat([ring, ring.flip(0)], 1), steps=torch.rand(6, 6), hops=hops)
    assert result("node-order", Net(by_features), like=example) == "holds"
    assert result("node-order", Net(by_distances), like=example) == "holds"
    assert result("node-order", Net(lambda net, batch: net.linear(batch.hops[:, :1])), like=example) == "fails"


def test_arcs_keep_their_reverses_where_the_two_have_other_features():
    def forward(net, batch):
        sources, targets = (ends.bincount(minlength=batch.num_nodes) for ends in batch.edge_index)
        return net.linear(batch.x) / (sources == targets)[:, None]

    assert result("finite", Net(forward), like=graph(edge_attr=torch.arange(6.0)[:, None])) == "holds"


def test_a_cap_on_neighbours_is_found_in_the_few_graphs_with_a_hub():
    def forward(net, batch):
        source, target = batch.edge_index[:, batch.edge_index[1].argsort(stable=True)]
        is_kept = torch.arange(len(target)) - torch.searchsorted(target, target) < 16
        return net.conv(batch.x, torch.stack([source, target])[:, is_kept])

    def tree(parents):
        arcs = torch.stack([torch.arange(1, len(parents) + 1), parents])
        return Data(torch.rand(len(parents) + 1, 1), torch.cat([arcs, arcs.flip(0)], 1))

    graphs = [tree(torch.arange(n)) for n in range(10, 40)] + [tree(torch.zeros(24, dtype=torch.long))]
    assert result("node-order", Net(forward), like=graphs) == "fails"


def test_a_fault_that_needs_a_batch_of_the_usual_size_is_found():
    def forward(net, batch):
        return net.linear(batch.x) * (1 + (batch.num_nodes > 500))

    graphs = [Data(torch.rand(20, 1), PATH) for _ in range(40)]
    assert result("batch", Net(forward), like=graphs) == "fails"


def test_a_finite_padding_fails_where_weights_can_pass_it_and_is_otherwise_named():
    def with_padding(value):
        return Net(lambda net, batch: to_dense_batch(net.linear(batch.x), batch.batch, value)[0].amax(1))

    assert result("batch", with_padding(-10), like=graph()) == "fails"
    assert any("certain only then" in note for note in census([graph()], "m", model={"m": with_padding(-1e9)}).notes)


def test_a_table_that_grows_on_demand_is_no_state_of_training():
    def forward(net, batch):
        if len(getattr(net, "table", ())) < batch.num_nodes:
            net.table = torch.ones(batch.num_nodes, 1)
        return net.linear(net.table[: batch.num_nodes])

    assert result("repeatable", Net(forward), like=graph()) == "holds"


def test_gradients_pass_through_a_reentrant_checkpoint():
    def forward(net, batch):
        return checkpoint(torch.tanh, net.linear(batch.x), use_reentrant=True)

    assert result("gradients", Net(forward), like=graph()) == "holds"


def test_a_tensor_of_rank_three_turns_on_all_its_axes():
    def forward(net, batch):
        return torch.einsum("va,vb,vc->vabc", batch.pos, batch.pos, batch.pos * net.linear(batch.x)[:, :1])

    assert check(Net(forward), only="rotation", like=points())["witness"].item() == "it turns as tensors"


def test_a_forward_whose_only_parameter_is_named_for_an_attribute_gets_that():
    class OfPositions(nn.Linear):
        def forward(self, pos):
            return super().forward(pos.square().sum(1, keepdim=True))

    assert result("rotation", OfPositions(1, 2), like=points()) == "holds"


def test_rows_of_several_heads_count_for_their_graphs():
    def forward(net, batch):
        heads = global_add_pool(net.conv(batch.x, batch.edge_index).tanh(), batch.batch).expand(3, -1, -1)
        return global_add_pool(net.linear(batch.x), batch.batch), heads

    assert classes(forward) == 2


def test_a_model_that_samples_only_at_hubs_gets_no_verdict_on_them():
    def forward(net, batch):
        has_hub = batch.edge_index[1].bincount(minlength=1).max() > 10
        return net.linear(batch.x) * (torch.rand(()) if has_hub else 1)

    with pytest.raises(InputError, match="is not repeatable"):
        compare("wheel:14", "wheel:14", "m", model={"m": Net(forward)})


def path_of(n, step=1):
    return to_undirected(torch.stack([torch.arange(n - step), torch.arange(step, n)]))


@pytest.mark.parametrize(("tracks_statistics", "expected"), [(True, "holds"), (False, "fails")])
def test_the_values_of_a_further_list_are_cut_with_it(tracks_statistics, expected):
    def forward(net, batch):
        first, middle, _ = batch.angle_index
        return net.norm(batch.x.index_add(0, middle, batch.angle * batch.x[first]))

    def with_angles(n):
        triples = torch.arange(n - 2) + torch.arange(3)[:, None]
        return Data(torch.randn(n, 1), path_of(n), angle_index=triples, angle=torch.rand(n - 2, 1))

    net = Net(forward)
    net.norm = nn.BatchNorm1d(1, track_running_stats=tracks_statistics)
    assert result("batch", net, like=[with_angles(n) for n in (6, 7, 8)]) == expected


@pytest.mark.parametrize("name", ["node-order", "arc-order"])
def test_a_second_list_of_arcs_is_reordered_too(name):
    def keeping_the_last(net, batch):
        source, target = batch.hop_edge_index
        return batch.x.index_put((target,), batch.x[source])

    def summing(net, batch):
        return net.conv(batch.x, batch.hop_edge_index)

    graphs = [Data(torch.randn(n, 1), path_of(n), hop_edge_index=path_of(n, 2)) for n in (6, 8)]
    assert [result(name, Net(forward), like=graphs) for forward in (keeping_the_last, summing)] == ["fails", "holds"]


def test_a_count_of_nodes_stays_true_in_the_graphs_that_we_make():
    def forward(net, batch):
        return torch.stack([rows.sum(0) for rows in net.linear(batch.x).split(batch.natoms.tolist())])

    graphs = [Data(torch.randn(n, 1), path_of(n), natoms=torch.tensor([n])) for n in (6, 7, 9)]
    assert set(check(Net(forward), like=graphs, only=["runs", "batch"])["result"]) == {"holds"}


def test_a_flat_matrix_is_refused_only_if_it_is_read():
    graphs = [Data(torch.randn(n, 1), path_of(n), distance=torch.rand(n * n, 1)) for n in (5, 6)]
    assert result("node-order", Net(lambda net, batch: net.linear(batch.x)), like=graphs) == "holds"
    with pytest.raises(InputError, match="distance has n² rows"):
        check(Net(lambda net, batch: net.linear(batch.x) + batch.distance.sum()), like=graphs)


def test_a_cache_by_the_number_of_nodes_is_found():
    def forward(net, batch):
        cache = net.__dict__.setdefault("cache", {})
        return net.linear(batch.x) * cache.setdefault(batch.num_nodes, batch.num_edges)

    assert result("repeatable", Net(forward), like=graph()) == "fails"


@pytest.mark.parametrize("root", range(4))
def test_a_row_at_a_root_is_no_row_for_each_node(root):
    def forward(net, batch):
        return net.conv(batch.x, batch.edge_index).repeat(1, 2)[batch.root_index]

    assert result("node-order", Net(forward), like=graph(root_index=torch.tensor([root]))) == "holds"


def test_flattened_rows_of_graphs_are_checked_in_a_batch():
    def pooled(net, batch):
        return global_add_pool(net.linear(batch.x).tanh(), batch.batch)

    def leaking(net, batch):
        return (pooled(net, batch) / batch.num_nodes).view(-1)

    assert result("batch", Net(leaking), like=graph()) == "fails"
    assert result("batch", Net(lambda net, batch: pooled(net, batch).view(-1)), like=graph()) == "holds"
    by_task = check(Net(lambda net, batch: pooled(net, batch).T.flatten()), like=graph(), skip="strength")
    assert by_task.set_index("check").loc["batch", "result"] == "not run"


@pytest.mark.parametrize("even", [torch.abs, torch.cos, lambda x: x.norm(1, dim=1, keepdim=True)])
def test_an_even_function_of_a_difference_needs_no_direction(even):
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index).tanh()
        u, v = batch.edge_index[:, batch.edge_index[0] < batch.edge_index[1]]
        return global_add_pool(even(rows[u] - rows[v]), batch.batch[u], batch.num_graphs)

    assert classes(forward) == 2


def test_forces_whose_graph_is_kept_only_on_request_have_gradients():
    def energy_and_forces(net, batch):
        positions = batch.pos.clone().requires_grad_()
        energy = global_add_pool(net.linear(positions.square().sum(1, keepdim=True)).tanh(), batch.batch)
        return energy, -torch.autograd.grad(energy.sum(), positions)[0]

    class WithFlag(Net):
        def forward(self, batch, training=False):
            return super().forward(batch)

    assert result("gradients", WithFlag(energy_and_forces), like=points()) == "holds"
    assert result("gradients", Net(energy_and_forces), like=points()) == "fails"


def test_a_cache_by_the_numbers_of_nodes_and_arcs_is_found():
    def forward(net, batch):
        largest_degree = int(batch.edge_index[0].bincount(minlength=1).max())
        cache = net.__dict__.setdefault("cache", {})
        return net.linear(batch.x) * cache.setdefault((batch.num_nodes, batch.num_edges), largest_degree)

    assert result("repeatable", Net(forward), like=graph()) == "fails"


class Gated(Net):
    """With a gate that starts at 0, as in ReZero."""

    def __init__(self, function):
        super().__init__(function)
        self.gate = nn.Parameter(torch.zeros(()))


def test_what_eval_computes_from_the_weights_follows_them():
    class Precomputing(Gated):
        def eval(self):
            self.fixed = self.gate.detach().tanh()
            return super().eval()

    model = Precomputing(lambda net, batch: net.fixed * net.conv(batch.x, batch.edge_index)).eval()
    assert census([graph(PATH), graph(STAR)], "m", model={"m": model}).classes == 2


def test_a_cache_of_old_weights_is_not_repeatable():
    def forward(net, batch):
        if net.training or not hasattr(net, "cache"):
            net.cache = net.gate.detach().tanh()
        return net.cache * net.linear(batch.x)

    assert "before it got those weights" in check(Gated(forward), only="repeatable", like=graph())["witness"].item()


def test_a_model_may_return_more_in_training():
    def forward(net, batch):
        return (net.linear(batch.x), batch.x) if net.training else net.linear(batch.x)

    assert result("repeatable", Net(forward), like=graph()) == "holds"


def test_a_returned_numpy_array_is_checked():
    def forward(net, batch):
        return net.linear(batch.x), batch.pos.square().numpy(force=True)

    assert result("rotation", Net(forward), like=points()) == "fails"


@pytest.mark.parametrize(("marks_the_ends", "expected"), [(True, "fails"), (False, "holds")])
def test_a_link_must_not_depend_on_the_others_that_are_listed(marks_the_ends, expected):
    class LinkModel(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv = GraphConv(1, 2)

        def forward(self, x, edge_index, edge_label_index):
            marked = x.index_fill(0, edge_label_index.flatten(), 2) if marks_the_ends else x
            first, second = self.conv(marked, edge_index)[edge_label_index]
            return (first * second).sum(1)

    assert result("batch", LinkModel(), like=graph()) == expected


def test_a_maximum_over_the_nodes_matches_no_round():
    def forward(net, batch):
        return global_max_pool(net.conv(batch.x, batch.edge_index).tanh(), batch.batch)

    assert "matches 0 rounds" in check(Net(forward), only="strength", like=graph())["witness"].item()


def test_only_the_first_molecules_of_an_example_are_featurised():
    seen = []

    def featuriser(smiles):
        seen.append(smiles)
        return graph()

    examples = read_examples(pd.DataFrame({"smiles": ["C" * n for n in range(1, 9)]}), featuriser, most=3)
    assert len(examples) == 3 and seen == ["C", "CC", "CCC"]


@pytest.mark.parametrize(
    ("is_time", "expected"),
    [(lambda step: step >= 150, "fails"), (lambda step: step % 100 == 0, "fails"), (lambda step: False, "holds")],
)
def test_what_a_counter_sets_off_late_in_training_is_found(is_time, expected):
    def forward(net, batch):
        if net.training:
            net.step += 1
            net.is_on = net.is_on or is_time(net.step)
        return net.linear(batch.x) * (1 + net.is_on)

    net = Net(forward)
    net.step, net.is_on = 0, False
    assert result("repeatable", net, like=graph()) == expected


@pytest.mark.parametrize("of_a_grid", [lambda pos: pos % 1, lambda pos: (2 * pos).floor() % 2])
def test_a_shift_shows_what_a_unit_cell_would_hide(of_a_grid):
    assert result("translation", Net(lambda net, batch: of_a_grid(batch.pos)), like=points()) == "fails"


@pytest.mark.parametrize(("pool", "expected"), [(torch.sum, "holds"), (torch.mean, "fails")])
def test_a_list_with_an_entry_for_each_graph_is_checked_in_a_batch(pool, expected):
    def forward(net, batch):
        return list(pool(to_dense_batch(net.linear(batch.x), batch.batch)[0], 1))

    assert result("batch", Net(forward), like=graph()) == expected


class Summing(nn.Linear):
    def forward(self, x, edge_index):
        rows = nn.functional.linear(x, self.weight, self.bias)
        return rows.index_add(0, edge_index[1], rows[edge_index[0]])


@pytest.mark.parametrize("wrapped", [torch.jit.script, torch.compile])
def test_a_scripted_or_compiled_model_is_checked(wrapped):
    assert "fails" not in check(wrapped(Summing(1, 2)), like=graph())["result"].tolist()


def test_a_census_refuses_a_model_that_one_rare_graph_changes_for_its_whole_batch():
    def forward(net, batch):
        return global_add_pool(net.linear(batch.x), batch.batch) + batch.charge.any()

    graphs = [
        Data(torch.ones(n, 1), path_of(n, step), charge=torch.zeros(n)) for n in range(6, 40) for step in (1, 2, 3, 4)
    ]
    graphs[41].charge[0] = 1
    with pytest.raises(InputError, match="depends on its batch"):
        census(graphs, "m", model={"m": Net(forward)})


def test_a_table_of_neighbours_that_is_named_like_an_index_moves_with_its_nodes():
    class Crystal(Data):
        def __cat_dim__(self, key, *arguments, **keywords):
            return 0

    def forward(net, batch):
        return net.linear(batch.x) * batch.x[batch.nbr_index].sum(1)

    graphs = [Crystal(x=torch.randn(n, 1), nbr_index=torch.randint(n, (n, 3))) for n in (5, 8)]
    assert result("node-order", Net(forward), like=graphs) == "holds"


@pytest.mark.parametrize(("allocate", "expected"), [(torch.empty_like, "fails"), (torch.zeros_like, "holds")])
def test_rows_that_are_never_written_are_not_repeatable(allocate, expected):
    def forward(net, batch):
        source, target = batch.edge_index
        return allocate(batch.x).index_reduce(0, target, batch.x[source], "amax", include_self=False)

    assert result("repeatable", Net(forward), like=graph()) == expected


def test_nan_on_the_fast_path_of_a_transformer_is_found():
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index)[None]
        return net.layer(rows, src_mask=rows.new_ones(batch.num_nodes, batch.num_nodes))[0]

    net = Net(forward)
    net.layer = nn.TransformerEncoderLayer(2, 2, 4, 0.0, batch_first=True)
    assert "torch.no_grad()" in check(net, only="finite", like=graph())["witness"].item()


@pytest.mark.parametrize("heads", [2, 3, 4])
def test_one_output_of_stacked_heads_is_checked_in_a_batch(heads):
    def forward(net, batch):
        return global_add_pool(net.linear(batch.x), batch.batch) * torch.arange(1, heads + 1)[:, None, None]

    assert result("batch", Net(forward), like=graph()) == "holds"


def test_a_model_that_gets_no_batch_may_pool_a_second_output():
    class Pooling(Summing):
        def forward(self, x, edge_index):
            return self.weight.T * x, super().forward(x, edge_index).tanh().sum(0, keepdim=True)

    assert census([graph(PATH), graph(STAR)], "m", model={"m": Pooling(1, 2)}).classes == 2


def test_a_leak_behind_a_gate_that_starts_shut_is_refused():
    net = Gated(lambda net, batch: batch.x + net.gate.sigmoid() * batch.x.cumsum(0))
    nn.init.constant_(net.gate, -25)
    with pytest.raises(InputError, match="depends on"):
        census([graph()], "m", model={"m": net})


def test_the_sign_of_each_of_many_eigenvectors_is_tried():
    class LastColumn(nn.Module):
        def forward(self, ape, batch):
            return ape[:, -1:]

    assert result("sign", LastColumn(), pe="lappe:20") == "fails"


def test_a_fault_that_only_residues_show_is_named_and_leaves_a_renumbering_undecided():
    net = Net(lambda net, batch: batch.x + 1e-30 * net.linear(batch.x[:1])[:, :1])
    graphs = [graph(x=torch.tensor(x)[:, None]) for x in ([1.0, 2, 3, 4], [4.0, 3, 2, 1])]
    assert "extreme ones might" in check(net, only="node-order", like=graphs)["witness"].item()
    assert compare(*graphs, "m", model={"m": net}).distinguished == {"m": None}
