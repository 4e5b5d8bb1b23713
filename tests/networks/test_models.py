import itertools

import numpy as np
import pytest
import torch

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.networks.egn import Equivariant
from lgpe_cli.networks.transformer import attention
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.tests import parse_test

AN_ENCODING = {"none": None, "absolute": "rwse:5", "relative": "rd", "spe": "spe"}
EVERY_KIND = [(name, AN_ENCODING[kind]) for name, model in MODELS.items() for kind in model.ceilings]
TWO_TRIANGLES = disjoint_union([families.cycle(3)] * 2)
PAIRS = [
    (families.cycle(6), TWO_TRIANGLES),
    (families.path(4), families.star(3)),
    (families.complete_bipartite(3, 3), families.prism(3)),
    (families.cycle(14), disjoint_union([families.cycle(7)] * 2)),
    (families.csl(6), families.csl(16)),
    (families.shrikhande(), families.rook(4)),
    families.li_pair(3),
]


def random_graph(n, rng, directed=False, node_labels=True, edge_labels=True):
    ends = itertools.permutations(range(n), 2) if directed else itertools.combinations(range(n), 2)
    edges = [edge for edge in ends if rng.random() < 0.35]
    nodes, bonds = rng.choice(["a", "b"], n), rng.integers(2, size=len(edges))
    return Graph.from_edges(n, edges, directed, nodes if node_labels else None, bonds if edge_labels else None)


def gap(outputs):
    return np.abs(outputs[0] - outputs[1]).max() / np.abs(outputs).max()


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("model", "pe"), EVERY_KIND)
def test_relabelling_and_padding_change_no_output(embed, model, pe, preset):
    rng = np.random.default_rng(0)
    graphs = [random_graph(n, rng, edge_labels=MODELS[model].edge_labels) for n in (0, 1, 2, 5, 9)]
    graphs += [TWO_TRIANGLES, families.empty(3)]
    graphs += [g.shuffled(rng) for g in graphs]
    settings = {"layers": 2, "gain": 2} | ({"readout": "sum"} if model == "ape-gt" else {})
    alone, padded = (embed(model, pe, graphs, together, preset=preset, **settings) for together in (False, True))
    assert np.isfinite(alone).all()
    np.testing.assert_allclose(alone[:7], alone[7:], atol=1e-9)
    np.testing.assert_allclose(alone, padded, atol=1e-9)


@pytest.mark.parametrize(("model", "pe"), [*EVERY_KIND, ("rpe-gt", "spd"), ("rpe-gt", "adj"), ("egn-ape-gt", "spd")])
def test_an_untrained_model_separates_just_what_its_ceiling_does(embed, model, pe):
    verdicts = []
    for g, h in PAIRS:
        verdicts.append(decide(parse_test(ModelSpec.parse("pairs", model, pe).ceiling([g, h])), g, h).distinguished)
        found = gap(embed(model, pe, [g, h]))
        assert found > 1e-6 if verdicts[-1] else found < 1e-8
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("model", "pe"), [("gin", None), ("rpe-gt", "adj"), ("rpe-gt", "degree"), ("egn-ape-gt", "adj"), ("ppgn", None)]
)
def test_the_ceiling_holds_on_all_small_digraphs(embed, model, pe):
    arcs = list(itertools.permutations(range(3), 2))
    graphs = [Graph.from_edges(3, list(itertools.compress(arcs, bits)), True) for bits in np.ndindex((2,) * 6)]
    test = parse_test(ModelSpec.parse("pairs", model, pe).ceiling(graphs))
    outputs = embed(model, pe, graphs, together=True, gain=2)
    for i, j in itertools.combinations(range(0, 64), 2):
        if graphs[i].m == graphs[j].m <= 3 and gap(outputs[[i, j]]) > 1e-9:
            assert decide(test, graphs[i], graphs[j]).distinguished


@pytest.mark.parametrize(("model", "pe"), EVERY_KIND)
def test_labels_reach_the_model(embed, model, pe):
    for n, first, second in ((1, "a", "b"), (3, "aab", "abb")):
        graphs = [Graph.from_edges(n, families.complete(n).edges, node_labels=labels) for labels in (first, second)]
        assert gap(embed(model, pe, graphs)) > 1e-6
    if MODELS[model].edge_labels:
        graphs = [Graph.from_edges(3, [(0, 1), (1, 2)], edge_labels=labels) for labels in ("aa", "ab")]
        assert gap(embed(model, pe, graphs)) > 1e-6


@pytest.mark.parametrize("combine", ["add", "concat"])
def test_an_ape_is_seen_whether_added_or_concatenated(embed, combine):
    assert gap(embed("ape-gt", "rwse:3", [families.cycle(6), TWO_TRIANGLES], combine=combine)) > 1e-4


def test_the_equivariant_layer_spans_all_15_maps():
    torch.manual_seed(0)
    n, mask = 4, torch.ones(17, 4, dtype=torch.bool)
    basis = torch.cat([torch.eye(n * n).view(-1, n, n, 1), torch.zeros(1, n, n, 1)]).double()
    images = [Equivariant(1, 1).double()(basis, mask).detach() for _ in range(30)]
    assert torch.linalg.matrix_rank(torch.stack([(y[:-1] - y[-1]).flatten() for y in images])) == 15
    assert torch.linalg.matrix_rank(torch.stack([y[-1].flatten() for y in images])) == 2


def test_only_the_multiplicative_term_tells_equal_nodes_apart():
    torch.manual_seed(0)
    q, mask, f = torch.ones(1, 1, 5, 2), torch.ones(1, 5, dtype=torch.bool), torch.randn(1, 1, 5, 5)
    assert attention(q, q, mask, f2=f).sum(-1).std() < 1e-6
    assert attention(q, q, mask, f1=f).sum(-1).std() > 0.01
