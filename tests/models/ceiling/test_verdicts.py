import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.models.ceiling import verdicts
from lgpe_cli.models.ceiling.witness import separated_in_floats
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues.refusal import Refused

pytestmark = pytest.mark.filterwarnings("ignore:Sparse")


def graph(g):
    g = nx.convert_node_labels_to_integers(g)
    return Graph.from_edges(len(g), list(g.edges), g.is_directed())


TRIANGLE, HEXAGON, PATH, STAR = map(graph, (nx.cycle_graph(3), nx.cycle_graph(6), nx.path_graph(4), nx.star_graph(3)))
TRIANGLES = disjoint_union([TRIANGLE, TRIANGLE])
BIPARTITE, PRISM = graph(nx.complete_bipartite_graph(3, 3)), graph(nx.circular_ladder_graph(3))
PATH_AND_NODE = disjoint_union([PATH, graph(nx.empty_graph(1))])
GRAPHS = [TRIANGLE, HEXAGON, TRIANGLES, BIPARTITE, PATH, STAR, PATH_AND_NODE]


def classes(spec, graphs):
    return verdicts.classes(spec, graphs, np.random.default_rng(0)).classes.tolist()


def distinguishes(spec, first, second):
    return classes(spec, [first, second]) == [0, 1]


CONVOLUTIONS = [
    "gine",
    "gcn",
    "gcn without loops",
    "gcn on a sparse matrix",
    "sage on an EdgeIndex",
    "gat",
    "gatv2",
    "sage",
    "lazy sage",
]
CONVOLUTIONS += ["sage with maxima", "pna", "transformer", "gps", "gated", "chebyshev"]
MODELS = [
    *({"conv": conv} for conv in CONVOLUTIONS),
    *({"norm": norm} for norm in ("batch", "layer", "graph", "instance", "pair")),
    *({"pool": pool} for pool in ("mean", "max", "attention", "softmax")),
    {"model": "Attention"},
]


@pytest.mark.parametrize("options", MODELS, ids=lambda options: next(iter(options.values())))
def test_what_the_exact_run_leaves_together_no_floats_separate(options, zoo):
    spec = zoo(**options)
    rng = np.random.default_rng(0)
    graphs = [*GRAPHS, *(graph(nx.gnm_random_graph(5, 5, seed)) for seed in range(3))]
    numbers = classes(spec, graphs)
    assert numbers[1] == numbers[2], "no message passing tells a hexagon from two triangles"
    assert len(set(numbers)) > 1
    for number in set(numbers):
        first, *others = (g for g, own in zip(graphs, numbers, strict=True) if own == number)
        assert not any(separated_in_floats(spec, first, other, rng) for other in others)


def test_a_gin_with_sums_equals_colour_refinement(zoo):
    graphs = [graph(g) for g in nx.graph_atlas_g()[53:209] if g.number_of_edges() in (6, 7)]
    hashes = [nx.weisfeiler_lehman_graph_hash(g.to_networkx(), node_attr=None, iterations=4) for g in graphs]
    numbers = classes(zoo(layers=4), graphs)
    assert len(set(numbers)) == len(set(hashes)) == len(set(zip(numbers, hashes, strict=True))) < len(graphs)


def test_a_mean_does_not_tell_a_graph_from_two_copies_of_it(zoo):
    assert distinguishes(zoo(), TRIANGLE, TRIANGLES)
    assert not distinguishes(zoo(pool="mean"), TRIANGLE, TRIANGLES)
    assert not distinguishes(zoo(pool="mean", pe="rwse:4"), TRIANGLE, TRIANGLES)
    assert distinguishes(zoo(pool="mean", pe="rwse:4"), HEXAGON, TRIANGLES)


def test_a_maximum_sees_which_values_occur_and_not_how_often(zoo):
    longer, longest = graph(nx.path_graph(7)), graph(nx.path_graph(9))
    assert distinguishes(zoo(pool="mean"), longer, longest)
    assert not distinguishes(zoo(pool="max"), longer, longest)
    assert distinguishes(zoo(pool="max"), PATH, longer)


@pytest.mark.parametrize("conv", ["gcn", "sage"])
def test_normalising_by_degrees_hides_the_degree_of_a_regular_graph(conv, zoo):
    assert not distinguishes(zoo(conv=conv), HEXAGON, BIPARTITE)
    assert distinguishes(zoo(), HEXAGON, BIPARTITE)


def test_a_weight_that_starts_at_zero_is_free_too(zoo):
    assert distinguishes(zoo(model="ZeroGate"), HEXAGON, TRIANGLES)
    assert separated_in_floats(zoo(model="ZeroGate"), HEXAGON, TRIANGLES, np.random.default_rng(0))


def test_a_module_that_calls_no_hooks_is_followed_too(zoo):
    assert distinguishes(zoo(model="OwnCall"), HEXAGON, TRIANGLES)


def test_a_constant_threshold_is_applied_and_not_drawn(zoo):
    assert not distinguishes(zoo(model="Dense", function="triangles above a threshold"), HEXAGON, TRIANGLES)


def test_labels_and_directions_reach_the_model(zoo):
    def coloured(labels):
        return Graph.from_edges(4, PATH.edges, node_labels=labels)

    def bonded(labels):
        return Graph.from_edges(4, PATH.edges, edge_labels=labels)

    assert classes(zoo(), [coloured("abbb"), coloured("bbba"), coloured("babb")]) == [0, 0, 1]
    assert classes(zoo(model="ByLabel", pe="degree"), [coloured("abbb"), coloured("bbba")]) == [0, 0]
    assert classes(zoo(conv="gine"), [bonded("xyy"), bonded("yyx"), bonded("yxy")]) == [0, 0, 1]
    inward = Graph.from_edges(4, STAR.edges[:, ::-1], directed=True)
    assert distinguishes(zoo(), inward, Graph.from_edges(4, STAR.edges, directed=True))


def test_a_pre_transform_runs_on_residues_too(zoo):
    spec = zoo(pre_transform="with_return_probabilities")
    assert classes(spec, [BIPARTITE, PRISM, PRISM.shuffled(np.random.default_rng(0))]) == [0, 1, 1]
    assert separated_in_floats(spec, BIPARTITE, PRISM, np.random.default_rng(0))


def test_attention_between_equal_nodes_sees_no_degree(zoo):
    """PyTorch Geometric's softmax adds 1e-16 to its sums, which would show the degree in exact arithmetic."""
    assert not distinguishes(zoo(conv="gat"), HEXAGON, BIPARTITE)


def test_graphs_without_nodes_or_edges_have_classes_too():
    graphs = [Graph.from_edges(n, []) for n in (0, 1, 2, 0)]
    assert classes(ModelSpec.parse("pairs", "rpe-gt", "rd", changes={"layers": 1}), graphs) == [0, 1, 2, 0]


def test_a_higher_degree_takes_more_draws(zoo, monkeypatch):
    counts, draws = [], verdicts.Draws
    monkeypatch.setattr(verdicts, "Draws", lambda count, *rest: counts.append(count) or draws(count, *rest))
    assert not distinguishes(zoo(model="Squaring", times=30), HEXAGON, HEXAGON)
    assert counts == [2, 3]


def line_of(text):
    lines = Path(__file__).with_name("zoo.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "TopK"}, f"mine has no exact run: aten.index at zoo.py:{line_of('argsort')} takes an index"),
        ({"model": "Dense", "function": "eigenvalues"}, f"eigh at zoo.py:{line_of('eigvalsh')} is an operator that"),
        ({"model": "Dense", "function": "noise from PyTorch"}, f"zoo.py:{line_of('F.dropout')} draws random numbers"),
        ({"model": "Dense", "function": "noise from Python"}, "draws random numbers in evaluation mode"),
        ({"model": "Dense", "function": "undefined"}, "returns NaN or ∞ on the graph of 6 nodes"),
        ({"model": "MovingGate"}, "training writes gate"),
        ({"norm": "spectral"}, "training writes norms.0.parametrizations"),
        ({"conv": "cached gcn"}, "mine has no exact run"),
        ({"model": "Peeking"}, "values that it reads outside PyTorch"),
        ({"model": "Peeking", "pe": "degree"}, "values that it reads outside PyTorch"),
        ({"model": "Squaring", "times": 60}, "no error bound holds"),
        ({"pe": "lappe:2"}, "lappe depends on the order of the nodes"),
        (
            {"model": "NodeNumbers"},
            "mine depends on the order of the nodes: its output on the graph of 3 nodes with edges 1–2 changes when "
            "the nodes are renumbered [1, 0, 2]; the two runs first part at or just before the submodule "
            "convs.0.aggr_module",
        ),
    ],
)
def test_a_model_that_gives_no_promise_is_refused_with_the_reason(options, message, zoo):
    with pytest.raises(Refused, match=re.escape(message)):
        classes(zoo(**options), [HEXAGON, HEXAGON])


def test_an_order_that_matters_only_on_larger_graphs_is_traced_to_the_smallest(zoo):
    graphs = [graph(nx.gnm_random_graph(12, 20, seed)) for seed in range(2)]
    with pytest.raises(Refused, match="the graph of 6 nodes with edges"):
        classes(zoo(model="Dense", function="neighbours of the sixth node"), graphs)


def test_a_loss_is_explained_by_the_last_submodule_that_sees_a_difference(zoo):
    rng = np.random.default_rng(0)
    longer, longest = graph(nx.path_graph(7)), graph(nx.path_graph(9))
    assert verdicts.last_difference(zoo(pool="max"), longer, longest, rng) == (
        "the graphs last differ after the submodule norms.1 (Identity), and no longer after pool (MaxAggregation)"
    )
    assert verdicts.last_difference(zoo(), HEXAGON, TRIANGLES, rng) == "the graphs differ after no submodule"
