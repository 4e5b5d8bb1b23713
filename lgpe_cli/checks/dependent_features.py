"""Features that must fit the rest of their graph: charges that sum to 0, a total mass, weights that sum to 1.

Our small graphs are drawn or cut from the user's, and lose such a fit. A model that relies on it is not at fault. It
shows itself by two more runs of the check: it passes on the user's graphs, and fails on the very same graphs once those
features are drawn anew. A fault that needs a lone node, a tie or some size fails on both or on neither.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.reach import reads_attribute
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role, Tensors, plain_name
from lgpe_cli.models.inputs import FeatureSource, first_row, tensors_of
from lgpe_cli.models.samples import TRIAL_GRAPHS, Samples

_INDEPENDENT_FEATURES = ("x", "z", "edge_attr", "edge_type")
"""A model has to take any rows of these, on any graph."""
_MOST_NODES = 1000
_REDRAWN_GRAPHS = 8


def unless_features_must_fit(tester: ModelTester, run: Callable[[ModelTester], Finding], failure: Finding) -> Finding:
    """The failure of the check `run`; or a note, if the features that we drew explain it."""
    has_users_tensors = tester.model.inputs.source is FeatureSource.OWN_TENSORS and not tester.examples_are_made_up
    if not (failure.witness and has_users_tensors and tester.facts.probes):
        return failure
    features = tester.typical_tensors.with_role(Role.FEATURE)
    further_features = [name for name in features if plain_name(name) not in _INDEPENDENT_FEATURES]
    names = [name for name in further_features if reads_attribute(tester, name)]
    graphs = [graph for graph in tester.samples.users_graphs if graph.n <= _MOST_NODES]
    if not (names and graphs):
        return failure
    graphs = list(map(tester.samples.prepared, graphs))

    on_users_graphs = _with_only(tester, graphs, tester.screened_examples or graphs)
    if not on_users_graphs.facts.probes or run(on_users_graphs).result not in (Result.HOLDS, Result.NOTE):
        return failure
    redrawn = _with_rows_drawn_anew(tester, graphs, names)
    on_redrawn_graphs = _with_only(tester, redrawn, redrawn)
    if on_redrawn_graphs.facts.probes and not run(on_redrawn_graphs).fails:
        return failure

    remark = f"it relies on how {' or '.join(names)} fits your graphs, and passes only on those"
    remark += f"; on ours, {failure.witness.sentence}"
    return replace(failure, result=Result.NOTE, witness=None, remark=remark, is_breakdown=False)


def _with_only(tester: ModelTester, graphs: Sequence[Graph], screened: Sequence[Graph]) -> ModelTester:
    """A tester that tries these graphs as they are, and neither draws nor cuts any."""
    inputs = replace(tester.model.inputs, takes_only_users_graphs=True, can_be_cut=False)
    model, samples = replace(tester.model, inputs=inputs), Samples.of(inputs, graphs)
    tester = replace(tester, model=model, samples=samples, examples=graphs, screened_examples=screened)
    probes = tuple(tester.accepted(graphs)[:TRIAL_GRAPHS])
    return replace(tester, facts=replace(tester.facts, probes=probes), further_examples=screened, unusual_examples=())


def _with_rows_drawn_anew(tester: ModelTester, graphs: Sequence[Graph], names: Sequence[str]) -> list[Graph]:
    """Some of the smallest graphs, with all their nodes and arcs. Each named attribute has rows from any graph.

    In every second one, all nodes get the same row: a mask that selects none is as foreign to the data as a false sum.
    """
    rng, pool = np.random.default_rng(0), list(map(tensors_of, graphs))
    redrawn = []
    for number, graph in enumerate(sorted(islice(cycle(graphs), _REDRAWN_GRAPHS), key=lambda graph: graph.n)):
        tensors = tensors_of(graph)
        drawn = {name: _drawn_rows(tensors, name, pool, rng) for name in names if name in tensors.attributes}
        if number % 2:
            drawn |= {name: first_row(rows, len(rows)) for name, rows in drawn.items() if name in tensors.nodes}
        redrawn.append(replace(graph, tensors=tester.model.inputs.with_true_counts(tensors.with_attributes(drawn))))
    return redrawn


def _drawn_rows(graph: Tensors, name: str, pool: Sequence[Tensors], rng: np.random.Generator) -> np.ndarray:
    """An attribute of the whole graph, or of its pairs, comes in one piece from a graph in which it has that shape."""
    array = graph.attributes[name]
    others = [other.attributes[name] for other in pool if name in other.attributes]
    if name not in graph.nodes and name not in graph.arcs:
        of_one_shape = [other for other in others if other.shape == array.shape]
        return of_one_shape[rng.integers(len(of_one_shape))]
    rows = np.concatenate([other for other in others if other.shape[1:] == array.shape[1:]])
    drawn = rows[rng.integers(max(len(rows), 1), size=len(array))]
    if name in graph.arcs and not graph.schema:  # The two arcs of an edge get the same row.
        return drawn[np.unique(np.sort(graph.edge_index, axis=0), axis=1, return_inverse=True)[1].ravel()]
    return drawn
