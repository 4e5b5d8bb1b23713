import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import torch

from lgpe_cli.ceiling import exact
from lgpe_cli.ceiling.as_test import ModelAnswers
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.features import Features
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import collecting_remarks
from lgpe_cli.training.network import Trainable, evaluate, seeded
from lgpe_cli.wl.method import Settings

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
    return ModelAnswers(spec).graph_classes(Collection.of(graphs), Settings()).classes.tolist()


def verdict(spec, first, second):
    return ModelAnswers(spec).verdicts([Collection.of([first, second])], Settings(), explain=True)[0]


def outputs_in_floats(spec, graphs):
    """Plain PyTorch: each graph alone and all in one batch, before and after a few steps of training."""
    values = encode(graphs, spec.encoding)
    trainable = Trainable.of(spec, graphs, Features.of(graphs, values, spec.encoding), 16)
    with seeded(spec, 0):
        network, batch = trainable.network(), trainable.batch(graphs, values)
        alone = [trainable.batch([g], [value]) for g, value in zip(graphs, values, strict=True)]
        evaluate(network, batch)
        optimiser = torch.optim.Adam(network.parameters(), 0.1)
        for steps in (0, 12):
            network.train()
            for _ in range(steps):
                optimiser.zero_grad()
                (network(batch) * torch.randn(len(graphs), 16)).sum().backward()
                optimiser.step()
            yield np.stack([evaluate(network, batch), np.concatenate([evaluate(network, one) for one in alone])], 1)


def assert_sound(spec, graphs, numbers):
    for outputs in outputs_in_floats(spec, graphs):
        for number in set(numbers):
            together = outputs[np.equal(numbers, number)].reshape(-1, 16)
            assert np.ptp(together, axis=0).max() < 1e-8 * max(1, np.abs(together).max())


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
def test_what_is_not_distinguished_no_floats_separate_in_any_batch_before_or_after_training(options, zoo):
    spec = zoo(**options)
    graphs = [*GRAPHS, *(graph(nx.gnm_random_graph(5, 5, seed)) for seed in range(3))]
    numbers = classes(spec, graphs)
    assert numbers[1] == numbers[2], "no message passing tells a hexagon from two triangles"
    assert len(set(numbers)) > 1
    assert_sound(spec, graphs, numbers)


def faulty(name, **options):
    source = Path(__file__).parents[1] / "models" / "faulty_models.py"
    return model_specs([("mine", f"{source}:{name}")], ModelOptions(**options))[0]


@pytest.mark.parametrize("name", ["AttendsAcrossGraphs", "AveragesThePadding", "NormalisesByBatch"])
def test_a_model_that_mixes_its_batch_has_a_ceiling_only_alone(name):
    with pytest.raises(InputError, match=r"depends on its batch: .* shares a batch with the graph of .*; --alone"):
        classes(faulty(name), [HEXAGON, BIPARTITE])
    found = verdict(faulty(name, alone=True), HEXAGON, TRIANGLES)
    assert found.distinguished is False
    assert found.note.startswith("for batches of one graph")


@pytest.mark.parametrize(
    ("name", "state"),
    [("WarmsUp", "steps"), ("FillsAnEmptyBuffer", "scale"), ("KeepsAPlainRunningMean", "running_mean")],
)
def test_a_model_that_training_changes_beside_its_weights_is_refused(name, state):
    with pytest.raises(InputError, match=f"not repeatable: .* in training mode .* begins in {state}"):
        classes(faulty(name), [STAR, PATH])


@pytest.mark.parametrize("name", ["CachesOnEval", "ReplacesNan"])
def test_what_only_some_weights_separate_is_never_called_not_distinguished(name):
    assert verdict(faulty(name), STAR, PATH).distinguished is not False


def test_a_model_that_needs_sorted_arcs_gets_them_with_a_note():
    with collecting_remarks() as remarks:
        assert classes(faulty("NeedsSortedArcs"), [STAR, PATH, HEXAGON, TRIANGLES]) == [0, 1, 2, 2]
    assert any("only for sorted arcs" in text for text in remarks)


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
    assert verdict(zoo(model="ZeroGate"), HEXAGON, TRIANGLES).confirmed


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
    assert verdict(spec, BIPARTITE, PRISM).confirmed


def test_attention_between_equal_nodes_sees_no_degree(zoo):
    """PyTorch Geometric's softmax adds 1e-16 to its sums, which would show the degree in exact arithmetic."""
    assert not distinguishes(zoo(conv="gat"), HEXAGON, BIPARTITE)


def test_graphs_without_nodes_or_edges_have_classes_too():
    graphs = [Graph.from_edges(n, []) for n in (0, 1, 2, 0)]
    assert classes(ModelSpec.parse("pairs", "rpe-gt", "rd", changes={"layers": 1}), graphs) == [0, 1, 2, 0]


def test_a_higher_degree_takes_more_draws(zoo, monkeypatch):
    counts, draws = [], exact.Draws
    monkeypatch.setattr(exact, "Draws", lambda count, *rest: counts.append(count) or draws(count, *rest))
    assert not distinguishes(zoo(model="Squaring", times=30), HEXAGON, HEXAGON)
    assert counts == [2, 3]


def line_of(text):
    lines = Path(__file__).with_name("zoo.py").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "Dense", "function": "noise from PyTorch"}, "draws random numbers in evaluation mode"),
        ({"model": "Dense", "function": "noise from Python"}, "draws random numbers in evaluation mode"),
        ({"model": "Dense", "function": "undefined"}, "no finite output on any graph"),
        ({"model": "MovingGate"}, "it begins in gate"),
        ({"conv": "cached gcn"}, "it keeps a cache"),
        ({"pe": "lappe:2"}, "mine is no function of the graph"),
        (
            {"model": "NodeNumbers"},
            "mine depends on the order of the nodes: its output on the graph of 3 nodes with edges 1–2 changes when "
            "the nodes are renumbered [1, 0, 2]; it begins in forward",
        ),
    ],
)
def test_a_model_that_gives_no_promise_is_refused_with_the_reason(options, message, zoo):
    with pytest.raises(InputError, match=re.escape(message)):
        classes(zoo(**options), [HEXAGON, HEXAGON])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "TopK"}, f"aten.index at zoo.py:{line_of('x[order]')} takes an index"),
        ({"model": "Dense", "function": "largest eigenvalue"}, f"eigh at zoo.py:{line_of('eigvalsh')} is an operator"),
        ({"model": "Peeking"}, "values from outside PyTorch"),
    ],
)
def test_without_an_exact_run_floats_separate_what_they_can_and_the_rest_is_undecided(options, message, zoo):
    apart, left, same = (verdict(zoo(**options), HEXAGON, other) for other in (PATH, TRIANGLES, HEXAGON))
    assert (apart.distinguished, apart.evidence, apart.confirmed) == (True, "numeric", True)
    assert left.distinguished is None
    assert message in left.note
    assert (same.distinguished, same.isomorphic) == (False, True)


def test_a_model_without_an_error_bound_is_undecided(zoo):
    found = verdict(
        zoo(model="Squaring", times=60),
        BIPARTITE,
        graph(nx.circulant_graph(6, [1, 3])).shuffled(np.random.default_rng(0)),
    )
    assert found.isomorphic
    found = verdict(zoo(model="Squaring", times=60), HEXAGON, BIPARTITE)
    assert found.distinguished is None
    assert "no error bound holds" in found.note


def test_an_order_that_matters_only_on_larger_graphs_is_traced_to_the_smallest(zoo):
    graphs = [graph(nx.gnm_random_graph(12, 20, seed)) for seed in range(2)]
    with pytest.raises(InputError, match="the graph of 6 nodes with edges"):
        classes(zoo(model="Dense", function="neighbours of the sixth node"), graphs)


def test_a_loss_is_explained_by_the_last_submodule_that_sees_a_difference(zoo):
    longer, longest = graph(nx.path_graph(7)), graph(nx.path_graph(9))
    assert verdict(zoo(pool="max"), longer, longest).note == (
        "the graphs last differ after the submodule norms.1 (Identity), and no longer after pool (MaxAggregation)"
    )
    assert verdict(zoo(), HEXAGON, TRIANGLES).note == "the graphs differ after no submodule"
