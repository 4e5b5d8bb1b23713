"""The forms that training takes to save time, against the plain networks."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.published import conversions, size_groups, transformer
from lgpe_cli.networks.published.layers import distinct_rows

SMALL = {"dtype": "float64", "dropout": 0, "layers": 2, "width": 16, "heads": 4, "egn_layers": 2, "hidden": 6}


def molecules(sizes, bonds, directed=False):
    rng = np.random.default_rng(0)
    graphs = []
    for n in sizes:
        edges = [(u, v) for u in range(n) for v in range(u) if rng.random() < 0.4]
        labels = {"node_labels": rng.integers(3, size=n).tolist()}
        if bonds:
            labels["edge_labels"] = rng.integers(3, size=len(edges)).tolist()
        graphs.append(Graph.from_edges(n, edges, directed=directed, **labels))
    return graphs


def outputs_gradients_and_statistics(network, batch):
    out = network.train()(batch)
    weights = torch.linspace(1, 2, out.numel()).view_as(out)
    return [out, *torch.autograd.grad((out * weights).square().sum(), list(network.parameters())), *network.buffers()]


@pytest.mark.parametrize("sizes", [(7, 3, 9, 3, 5, 12, 6), (4, 5), (0, 1, 6)])
@pytest.mark.parametrize(
    ("model", "pe", "bonds", "directed", "changes"),
    [
        ("rpe-gt", "rd", False, False, {}),
        ("rpe-gt", "rd", True, False, {"readout": "sum"}),
        ("rpe-gt", "adj-powers:3", True, True, {"activation": "sin", "gain": 3.0}),
        ("rpe-gt", "spe", True, False, {}),
        ("egn-ape-gt", "rd", True, False, {}),
        ("egn-ape-gt", "adj-powers:3", False, True, {"readout": "sum"}),
        ("ape-gt", "rwse:4", False, False, {}),
        ("deepset-rpe-gt", "rwse:4", False, False, {"deepset_channels": 3}),
    ],
)
def test_a_fast_form_has_the_outputs_gradients_and_batch_statistics_of_the_plain_network(
    model, pe, bonds, directed, changes, sizes, network_and_batch, monkeypatch
):
    spec = ModelSpec.parse("zinc", model, pe, "paper", SMALL | changes)
    network, batch = network_and_batch(spec, molecules(sizes, bonds, directed))
    fast = outputs_gradients_and_statistics(copy.deepcopy(network), batch)
    for module in (transformer, conversions):
        monkeypatch.setattr(module, "trains_on_mixed_sizes", lambda module, mask: False)
    torch.testing.assert_close(fast, outputs_gradients_and_statistics(network, batch))


@pytest.mark.parametrize(
    "graphs", [[families.cycle(6), families.path(6), families.cycle(6)], molecules((7, 0, 3, 1, 7), bonds=False)]
)
def test_one_sum_for_both_orders_of_a_pair_trains_as_two_do(graphs, network_and_batch, monkeypatch):
    def every_sum(f, mask):
        sums = f[:, :, None] + f[:, None]
        return sums.flatten(0, 2), torch.arange(sums[..., 0].numel()).view(sums.shape[:3])

    spec = ModelSpec.parse("zinc", "deepset-rpe-gt", "rwse:4", "paper", SMALL | {"deepset_channels": 3})
    network, batch = network_and_batch(spec, graphs)
    fast = outputs_gradients_and_statistics(copy.deepcopy(network), batch)
    monkeypatch.setattr(transformer, "_sums_of_pairs", every_sum)
    torch.testing.assert_close(fast, outputs_gradients_and_statistics(network, batch))


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_entries_independently_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    rows = size_groups.dropout(torch.ones(100_000, 4), rate)  # Each row has the bits of one random integer.
    assert rows.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=1e-4)
    assert (rows == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.005)
    torch.testing.assert_close(rows.T.corrcoef(), torch.eye(4), atol=0.015, rtol=0)


def test_distinct_rows_are_those_of_unique():
    x = torch.randint(3, (4, 5, 5, 3), generator=torch.Generator().manual_seed(0)) / 7
    rows, numbers = distinct_rows(x)
    assert torch.equal(rows, x.flatten(0, 2).unique(dim=0))
    assert torch.equal(rows[numbers], x)


def test_resistance_that_is_rounded_from_float64_has_one_value_for_each_distance():
    encoding = replace(ModelSpec.parse("zinc", "rpe-gt", "rd", "paper").encoding, exact_resistance=True)
    (values,) = encode([families.cycle(20)], encoding)
    assert np.array_equal(np.unique(values.astype("float32")), np.float32([d * (20 - d) / 20 for d in range(11)]))
