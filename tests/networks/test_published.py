import networkx as nx
import numpy as np
import pytest
import torch

from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.models.building import built_in_network, inner_shape, with_learned_encoding
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape
from lgpe_cli.networks.published.layers import normalise_batch
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.optimiser import epochwise_rate
from lgpe_cli.training.paired import compare

LOLLIPOP = Graph.from_edges(7, list(nx.lollipop_graph(4, 3).edges))


def build(spec, shape):
    return with_learned_encoding(spec, built_in_network(spec, inner_shape(spec, shape)))


def paper(model, pe=None, **changes):
    return ModelSpec.parse("pairs", model, pe, "paper", changes)


@pytest.mark.parametrize(
    ("model", "bonds", "published"),
    [("rpe-gt", 0, 573_922), ("egn-ape-gt", 0, 520_514), ("rpe-gt", 3, 696_226), ("egn-ape-gt", 3, 664_818)],
)
def test_with_the_unused_queries_and_keys_the_parameters_on_zinc_are_the_published_ones(model, bonds, published):
    spec = ModelSpec.parse("zinc", model, "rd", "paper", variant="bonds" if bonds else "")
    network = build(spec, Shape(28, bonds, 0, 1, 1, 23.0))
    unused = 2 * spec.recipe.layers * (80 * 80 + 80)
    assert sum(p.numel() for p in network.parameters()) + unused == published


def test_spe_has_the_published_parameters_on_zinc():
    network = build(ModelSpec.parse("zinc", "rpe-gt", "spe", "paper"), Shape(28, 0, 0, 2, 1, 23.0))
    assert sum(p.numel() for p in network.f.parameters()) == 17_217


@pytest.mark.parametrize("pe", ["rd", "spd", "rwse", "hkdiag", "adj-powers:4"])
def test_a_published_encoding_is_ours_in_float32_without_infinities_or_the_identity(pe):
    graph = disjoint_union([LOLLIPOP, families.cycle(4), families.empty(1)])
    (theirs,), (ours,) = encode([graph], paper("rpe-gt", pe).encoding), encode([graph], parse_stack(pe))
    expected = ours[..., 1:] if "powers" in pe else np.nan_to_num(ours, posinf=512)
    np.testing.assert_allclose(theirs, expected, atol=1e-5)


def test_resistance_carries_the_noise_of_float32():
    (values,) = encode([families.cycle(20)], paper("rpe-gt", "rd").encoding)
    assert 1e-7 < np.ptp(np.diagonal(values, 1)) < 1e-4


def test_powers_that_overflow_are_refused():
    with pytest.raises(InputError, match="overflows float32"):
        encode([families.complete(100)], paper("rpe-gt", "adj-powers:30").encoding)


def test_the_published_ape_transformer_reads_one_node(embed):
    graphs = [LOLLIPOP, Graph.from_edges(7, 6 - LOLLIPOP.edges)]
    assert np.ptp(embed("ape-gt", "rwse", graphs, preset="paper"), axis=0).max() > 1e-3
    assert np.ptp(embed("ape-gt", "rwse", graphs, preset="paper", readout="sum"), axis=0).max() < 1e-12


@pytest.mark.parametrize(("model", "pe"), [("egn-ape-gt", "rd"), ("rpe-gt", "spe"), ("deepset-rpe-gt", "rwse")])
def test_a_conversion_has_relus_unless_it_is_given_another_activation(embed, model, pe):
    choices = [{}, {"conversion_activation": "relu"}, {"conversion_activation": "gelu"}]
    unchanged, relu, gelu = (embed(model, pe, [LOLLIPOP], preset="paper", **choice) for choice in choices)
    np.testing.assert_array_equal(unchanged, relu)
    assert np.abs(gelu - relu).max() > 1e-9


def test_mapping_each_distance_once_changes_neither_outputs_nor_gradients(network_and_batch):
    network, batch = network_and_batch(paper("rpe-gt", "spd", dtype="float64", dropout=0), [LOLLIPOP, families.path(3)])
    found = []
    for training in (True, False):
        out = network.train(training)(batch)
        found.append([out, *torch.autograd.grad(out.square().sum(), list(network.parameters()))])
    torch.testing.assert_close(*found)


def test_ppgn_is_tested_with_the_statistics_of_its_last_batch(network_and_batch):
    network, batch = network_and_batch(paper("ppgn", dtype="float64", layers=2), [LOLLIPOP, families.cycle(7)] * 64)
    torch.testing.assert_close(network.train()(batch), network.eval()(batch), atol=0.02, rtol=0)


def test_a_ppgn_that_overflows_untrained_is_still_trained_and_tested():
    dense = compare(paper("ppgn", epochs=1, layers=8, width=8, gain=4), families.complete(20), families.cycle(20))
    assert np.isnan(dense.before.t2)
    assert np.isfinite(dense.after.t2)


def test_the_rate_starts_at_0_peaks_after_five_epochs_and_then_falls():
    recipe = paper("ape-gt", "rwse").recipe
    rates = [epochwise_rate(recipe, epoch) for epoch in (0, 1, 5, 15)]
    assert rates == pytest.approx([0, 2e-4, 1e-3, 5e-4], rel=1e-3)
    assert recipe.clip == 0


def test_batch_statistics_leave_the_padding_out():
    torch.manual_seed(0)
    x, real = torch.randn(2, 4, 3), torch.arange(4).expand(2, 4) < 3
    padded = normalise_batch(torch.nn.BatchNorm1d(3), x, real)
    plain = normalise_batch(torch.nn.BatchNorm1d(3), x[:, :3], real[:, :3])
    torch.testing.assert_close(padded[:, :3], plain)
