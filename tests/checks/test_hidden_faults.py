"""Faults that a rare value, a large constant, a large batch or a shut gate would hide."""

import pytest
import torch
from checks.small_models import PATH, STAR, Gated, Net, Summing, graph, path_of, points, result
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv, global_add_pool, global_max_pool
from torch_geometric.utils import scatter, to_dense_batch, to_undirected

from lgpe_cli import InputError, census, check, compare

pytestmark = pytest.mark.filterwarnings("ignore")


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


def test_rounding_that_the_model_blows_up_is_a_note():
    def forward(net, batch):
        offsets = batch.pos[batch.edge_index[0]] - batch.pos[batch.edge_index[1]]
        zero_but_for_rounding = torch.linalg.cross(offsets, 3 * offsets).sum(1, keepdim=True)
        return net.linear(1e7 * zero_but_for_rounding)

    assert result("rotation", Net(forward), like=points()) == "note"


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


def test_gradients_pass_through_a_reentrant_checkpoint():
    def forward(net, batch):
        return checkpoint(torch.tanh, net.linear(batch.x), use_reentrant=True)

    assert result("gradients", Net(forward), like=graph()) == "holds"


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


def test_nan_on_the_fast_path_of_a_transformer_is_found():
    def forward(net, batch):
        rows = net.conv(batch.x, batch.edge_index)[None]
        return net.layer(rows, src_mask=rows.new_ones(batch.num_nodes, batch.num_nodes))[0]

    net = Net(forward)
    net.layer = nn.TransformerEncoderLayer(2, 2, 4, 0.0, batch_first=True)
    assert "torch.no_grad()" in check(net, only="finite", like=graph())["witness"].item()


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


@pytest.mark.parametrize(
    "name, fault",
    [
        ("node-order", lambda net, batch: batch.x.cumsum(0)),
        ("arc-order", lambda net, batch: batch.x.index_copy(0, batch.edge_index[1], batch.x[batch.edge_index[0]])),
        ("batch", lambda net, batch: batch.x.mean()),
        ("rotation", lambda net, batch: batch.pos[:, :1]),
        ("translation", lambda net, batch: batch.pos.square()),
    ],
)
def test_a_fault_that_one_ordinary_graph_among_many_shows_is_found(name, fault):
    def forward(net, batch):  # The fault needs 9 neighbours with a mean feature of 0, which one star has.
        sums = torch.zeros(batch.num_nodes, 2).index_add(0, batch.edge_index[1], sources(batch))
        return net.linear(batch.x) + (sums == torch.tensor([9.0, 0])).all(1, keepdim=True) * fault(net, batch)

    def sources(batch):
        return nn.functional.pad(batch.x[batch.edge_index[0]], (1, 0), value=1)

    assert result(name, Net(forward), like=stars()) == "fails"


def test_a_broken_gradient_on_one_ordinary_graph_among_many_is_found():
    def forward(net, batch):
        sums = torch.zeros_like(batch.x).index_add(0, batch.edge_index[1], batch.x[batch.edge_index[0]])
        degrees = torch.bincount(batch.edge_index[1], minlength=batch.num_nodes)[:, None]
        return ((sums * net.linear.weight[0]).square() + (degrees != 9)).sqrt()

    assert result("gradients", Net(forward), like=stars()) == "fails"


def stars():
    """Thirty stars with 9 leaves. In one, their features add up to 0."""
    torch.manual_seed(0)
    edges = to_undirected(torch.stack([torch.zeros(9).long(), torch.arange(1, 10)]))
    graphs = [graph(edges, x=torch.randint(1, 9, (10, 1)) * 9.0, pos=torch.randn(10, 3)) for _ in range(30)]
    graphs[2].x[1:3, 0] = torch.tensor([-999.0, 5000])  # So that the rare graph has no extreme value.
    graphs[7].x[1:] -= graphs[7].x[1:].mean()
    return graphs


@pytest.mark.parametrize("decoder, distinguished", [(None, False), ("in training", True), ("outside", True)])
def test_a_row_of_padding_is_a_weight_if_a_tied_decoder_trains_it(decoder, distinguished):
    class Tied(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.decode = nn.Embedding(3, 4, padding_idx=0), nn.Linear(4, 3)
            if decoder == "outside":
                self.decode.weight = self.embed.weight

        def forward(self, x, edge_index, batch):
            rows = self.embed(x)
            pooled = global_add_pool(rows, batch)
            return (pooled, rows @ self.embed.weight.T) if self.training and decoder == "in training" else pooled

    short, long = (graph(path_of(len(x)), x=torch.tensor(x)) for x in ([1, 0, 2], [1, 0, 0, 2]))
    assert compare(short, long, "m", model={"m": Tied()}).distinguished["m"] is distinguished


@pytest.mark.parametrize(
    ("name", "message"),
    [("finite", lambda r: r / r.norm(dim=1, keepdim=True)), ("gradients", lambda r: (r * r).sum(1, True).sqrt() * r)],
)
def test_nan_at_equal_features_is_noted_though_the_users_features_all_differ(name, message):
    def forward(net, batch):
        rows, (source, target) = net.linear(batch.x), batch.edge_index
        return rows.index_add(0, target, message(rows[source] - rows[target]))

    torch.manual_seed(0)
    graphs = [graph(path_of(15), x=torch.randn(15, 1)) for _ in range(5)]
    assert result(name, Net(forward), like=graphs) == "note"


@pytest.mark.parametrize("dim, expected", [(None, "fails"), (1, "holds")])
def test_a_fault_in_batches_of_three_is_found_without_positions(dim, expected):
    def forward(net, batch):
        pooled = global_add_pool(net.linear(batch.x), batch.batch)
        return torch.cross(pooled, pooled.tanh(), dim=dim)

    assert result("batch", Net(forward)) == expected


def test_a_layer_that_each_call_makes_anew_fails_gradients_and_keeps_its_ceiling():
    def forward(net, batch):
        return nn.PReLU()(net.conv(batch.x, batch.edge_index))

    assert result("gradients", Net(forward), like=graph()) == "fails"
    assert compare(graph(PATH), graph(STAR), "m", model={"m": Net(forward)}).distinguished["m"]


def test_a_frozen_layer_that_shares_the_memory_of_a_trained_one_has_its_weights():
    model = Net(lambda net, batch: net.conv(batch.x, batch.edge_index))
    nn.init.zeros_(model.conv.lin_root.weight)
    model.conv.lin_rel.requires_grad_(False).weight.data = model.conv.lin_root.weight.data
    assert compare(graph(PATH), graph(STAR), "m", model={"m": model}).distinguished["m"] is True


@pytest.mark.parametrize("gate, expected", [(lambda x: x.clamp(-5, 5), "note"), (torch.clone, "holds")])
def test_a_tie_that_needs_a_saturated_gate_is_named(gate, expected):
    class BestNode(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed, self.score = nn.Linear(4, 8), nn.Linear(8, 1)

        def forward(self, x, mask):
            rows = self.embed(x).tanh()
            scores = gate(self.score(rows)[..., 0]).masked_fill(~mask, -torch.inf)
            return rows[torch.arange(len(rows)), scores.argmax(1)]

    torch.manual_seed(0)
    assert result("node-order", BestNode()) == expected


def test_a_model_that_works_in_chunks_gets_a_batch_of_several_chunks():
    class Chunked(nn.Linear):
        def forward(self, x, batch):
            chunks = zip(super().forward(x).split(512), batch.split(512), strict=True)
            return torch.cat([(graphs[:, None] == graphs).to(x.dtype) @ rows for rows, graphs in chunks])

    assert result("batch", Chunked(4, 2)) == "fails"


def arcs_pooled_without_a_size(net, batch):
    rows = net.linear(batch.x)
    pooled, sources = global_add_pool(rows, batch.batch), batch.edge_index[0]
    return pooled + global_add_pool(rows[sources], batch.batch[sources]) if len(sources) else pooled


def equal_sizes_guessed(net, batch):
    rows, count = net.linear(batch.x), batch.num_graphs
    return rows.view(count, -1, 3).sum(1) if len(rows) % count == 0 else global_add_pool(rows, batch.batch)


def layout_guessed(net, batch):
    pooled = global_add_pool(net.linear(batch.x).repeat(1, 3)[:, :8], batch.batch)
    return pooled.T if len(pooled) == 8 else pooled


def axis_of_sizes_guessed(net, batch):
    pooled, sizes = global_add_pool(net.linear(batch.x).repeat(1, 2)[:, :4], batch.batch), batch.batch.bincount()
    return pooled / (sizes if len(sizes) == 4 else sizes[:, None])


@pytest.mark.parametrize(
    "forward", [arcs_pooled_without_a_size, equal_sizes_guessed, layout_guessed, axis_of_sizes_guessed]
)
def test_batches_whose_shapes_happen_to_fit_are_tried(forward):
    assert result("batch", Net(forward), like=graph()) == "fails"


@pytest.mark.parametrize("shifts_each_graph, expected", [(False, "fails"), (True, "holds")])
def test_a_softmax_that_underflows_only_in_float32_and_in_company_is_found(shifts_each_graph, expected):
    def forward(net, batch):
        largest = global_max_pool(batch.x, batch.batch)[batch.batch] if shifts_each_graph else batch.x.max()
        shares = (batch.x - largest).exp()
        return global_add_pool(shares * net.linear(batch.x), batch.batch) / global_add_pool(shares, batch.batch)

    graphs = [graph(), graph(x=torch.tensor([[1.0], [150], [1], [1]]))]
    assert result("batch", Net(forward), like=graphs) == expected


@pytest.mark.parametrize("pool", [global_add_pool, global_max_pool])
def test_a_leak_between_rare_graphs_that_lie_far_apart_is_found(pool):
    def forward(net, batch):
        rows, is_rare = net.linear(batch.x), batch.x[:, 0] > 5
        among_rare = pool(rows[is_rare], None) if is_rare.any() else 0
        return rows + is_rare[:, None] * among_rare

    graphs = [graph(x=torch.full((4, 1), i / 16)) for i in range(64)]
    for place in (3, 60):
        graphs[place].x[0] = 6 + place
    assert result("batch", Net(forward), like=graphs) == "fails"


@pytest.mark.parametrize(("states_size", "expected"), [(False, "fails"), (True, "holds")])
def test_a_pooling_of_chosen_nodes_needs_its_size(states_size, expected):
    def forward(net, batch):
        chosen = batch.x[:, 0] == 1
        size = batch.num_graphs if states_size else None
        return scatter(net.linear(batch.x)[chosen], batch.batch[chosen], dim_size=size)

    graphs = [Data((torch.arange(n)[:, None] % 4 + 1.0), path_of(n)) for n in (5, 6, 7)]
    assert result("batch", Net(forward), like=graphs) == expected
