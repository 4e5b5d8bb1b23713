"""A model under test: the graphs that it is tried on, and the ways to run it on them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lgpe_cli.checks.finding import KnownFacts
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ALONE, FOR_FLOATS, FOR_RESIDUES, BatchLimit, ModelFailed
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Failure, Model, are_finite, run_each
from lgpe_cli.models.outputs import GraphOutputs
from lgpe_cli.models.reading import with_withheld, withheld_names
from lgpe_cli.models.samples import Samples, nodes_around
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, WeightPerturbation
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import ExactRun

SMALL = 16
"""Up to so many nodes, a graph is cheap enough for any run."""

_SECONDS_FOR_ONE_GRAPH = 0.1
"""Once one pass has taken longer, no larger graph is tried."""
_LARGE = 1000
_TRAINED_ON = 4
_GROWTH = 4
_MOST_NODES_OF_TINY_GRAPHS = 3
"""Among these are some with an isolated node."""
_SMALLER_OWN_GRAPHS = 2
_LONGER_SEARCH = [
    *(x for x in PERTURBATIONS if x.noise_scale >= 1),  # Large steps also change the signs of weights.
    WeightPerturbation(1, bias_shift=-12),  # This takes values below a padding such as -10.
    WeightPerturbation(1, bias_shift=0.5, from_zero=True),
]
_PERTURBATIONS_FOR_A_SNAPSHOT = PERTURBATIONS[:8]


@dataclass(frozen=True)
class ModelTester:
    model: Model
    samples: Samples
    facts: KnownFacts = field(default_factory=KnownFacts)
    examples: Sequence[Graph] = ()
    """Graphs that are tried as they are, the smallest first. A ceiling has none, since it runs the user's anyway."""
    examples_are_made_up: bool = False
    unusual_examples: Sequence[Graph] = ()
    """Some of the user's graphs with rare values of a feature."""
    further_examples: Sequence[Graph] = ()
    """The rest of the user's graphs. They are only run, to look for a crash or a NaN."""
    screened_examples: Sequence[Graph] = ()
    """All of the user's graphs that are quick to run, if there are several, as they were read."""
    perturbations: Sequence[WeightPerturbation] = (AS_BUILT, PERTURBATIONS[0], PERTURBATIONS[5])
    """The weights at which floats are tried."""
    draws: Draws = field(default_factory=lambda: Draws(1, np.random.default_rng(0)))

    @property
    def evidence(self) -> str:
        return "numeric" if self.facts.no_exact_run else "exact"

    @property
    def main_perturbation(self) -> WeightPerturbation:
        """Where only one setting of the weights is tried: the first random one, or else the given weights."""
        return self.perturbations[:2][-1]

    @property
    def further_perturbations(self) -> Sequence[WeightPerturbation]:
        """The weights of a longer search. Given weights are all that a question about them may try."""
        return [] if self.model.spec.trained else [x for x in _LONGER_SEARCH if x not in self.perturbations]

    @property
    def typical_tensors(self) -> Tensors:
        """Of one graph, to see which attributes the model gets."""
        return tensors_of((self.samples.probes or self.samples.own_graphs(1))[0])

    def limit(self, wanted: BatchLimit) -> BatchLimit:
        return wanted if self.facts.shares_batches else ALONE

    def few_examples(self) -> list[Graph]:
        """Some examples from all over, the unusual ones, and at last the largest."""
        smaller = self.examples[:-1]
        spread = smaller[:: max(1, len(smaller) // _SMALLER_OWN_GRAPHS)][:_SMALLER_OWN_GRAPHS]
        return [*spread, *self.unusual_examples, *self.examples[-1:]]

    def ordinary_graphs(self) -> list[Graph]:
        """The probes, and those of the user's unusual graphs on which the model works."""
        return [*self.facts.probes, *self.accepted(self.unusual_examples)]

    def alone_and_together(self, usual: Graph) -> list[tuple[Graph, ...]]:
        """Batches: this graph, each tiny one and a few examples alone; then some of mixed sizes, which need padding."""
        tiny = self.samples.small_graphs(_MOST_NODES_OF_TINY_GRAPHS)
        alone = [(graph,) for graph in (usual, *tiny, *self.few_examples())]
        return [*alone, (*tiny[-1:], usual), (*self.few_examples()[:-1], *self.samples.probes, usual)]

    def with_targets(self) -> list[Graph]:
        """For passes in training mode: some small graphs of the user's, with all that a model is otherwise denied."""
        graphs = [graph for graph in self.samples.users_graphs[:_TRAINED_ON] if graph.n <= _LARGE]
        names = withheld_names(self.model.inputs, graphs)
        prepared = map(self.samples.prepared, graphs if names else ())
        return [replace(graph, tensors=with_withheld(tensors_of(graph), names)) for graph in prepared]

    def untouched(self) -> Model:
        """The module with the weights and the precision that its user gave it."""
        self.model.perturb_weights(AS_BUILT)
        return self.model.in_own_precision()

    def as_built(self, graphs: Sequence[Graph], limit: BatchLimit = FOR_FLOATS) -> list[GraphOutputs | Failure]:
        """What the untouched module gives on each graph."""
        own = self.untouched()
        return run_each(own.inputs.for_floats(graphs), own.floats, self.limit(limit))

    def accepted(self, graphs: Sequence[Graph], limit: BatchLimit = FOR_FLOATS) -> list[Graph]:
        """Those of the graphs on which it gives finite outputs."""
        results = zip(graphs, self.as_built(graphs, limit), strict=True)
        return [graph for graph, outputs in results if isinstance(outputs, tuple) and are_finite(outputs)]

    def for_residues(self, graphs: Sequence[Graph]) -> list[Tensors]:
        """The codes of an encoding compare only among the graphs of one call."""
        return self.model.inputs.for_residues(graphs, np.random.default_rng(0))[0]

    def for_snapshot(self, graphs: Sequence[Graph]) -> list[Tensors]:
        return self.model.inputs.for_floats(graphs) if self.facts.no_exact_run else self.for_residues(graphs)

    def snapshot(self, model: Model, graphs: Sequence[Tensors], altered: Sequence[str] = ()) -> Iterator[list[bytes]]:
        """All outputs, bit for bit: on residues, or else in floats at each of several weights.

        The `altered` weights get other values. A graph on which the model fails has an empty entry.
        """
        if not self.facts.no_exact_run:
            model.draw_weights(self.draws, altered)
            limit = self.limit(FOR_RESIDUES)
            with fixed_seeds():  # Random numbers that the model draws must not pass for a change.
                results = run_each(graphs, lambda batch: model.residues(batch, ExactRun(self.draws)), limit)
            yield _as_bytes(results)
            return
        others = model.weights.perturbed(PERTURBATIONS[-2]) if altered else {}
        for perturbation in _PERTURBATIONS_FOR_A_SNAPSHOT:
            model.perturb_weights(perturbation)
            with fixed_seeds(), model.using_weights({name: others[name] for name in altered}):
                results = run_each(graphs, model.floats, self.limit(FOR_FLOATS))
            yield _as_bytes(results)


def exception_on(model: Model, batch: Sequence[Graph]) -> ModelFailed | None:
    """What the model raises on these graphs as one batch, if anything."""
    try:
        model.floats(model.inputs.for_floats(batch))
    except ModelFailed as failure:
        return failure
    return None


def affordable(model: Model, graphs: Sequence[Graph]) -> tuple[list[Graph], list[Graph]]:
    """The graphs, the smallest first, as far as time allows. On the way to a much larger one come parts of it.

    The checks make dozens of passes over each. So a large graph that took too long is returned apart, to run once.
    """
    own, chosen, timed_size = model.in_own_precision(), list[Graph](), SMALL
    for graph in sorted(graphs, key=lambda graph: graph.n):
        for part in _growing_parts(model, graph, timed_size):
            chosen.append(part)
            if part.n >= 2 * timed_size:
                start = time.process_time()
                run_each(own.inputs.for_floats([part]), own.floats, ALONE)
                if time.process_time() - start > _SECONDS_FOR_ONE_GRAPH:
                    return (chosen[:-1], [part]) if part.n > _LARGE else (chosen, [])
                timed_size = part.n
    return chosen, []


def _growing_parts(model: Model, graph: Graph, known_size: int) -> Iterator[Graph]:
    """Ever larger surroundings of the node of the highest degree, and then the graph itself."""
    size = known_size * _GROWTH
    while 2 * size <= graph.n:
        nodes = nodes_around(graph, int(graph.degrees().argmax()))[:size]
        if part := model.inputs.subgraph(graph, np.sort(nodes)):
            yield part
        size *= _GROWTH
    yield graph


def _as_bytes(results: Sequence[GraphOutputs | Failure]) -> list[bytes]:
    return [
        b"ran " + b"".join((rows + 0).tobytes() for rows in outputs) if isinstance(outputs, tuple) else b""
        for outputs in results
    ]
