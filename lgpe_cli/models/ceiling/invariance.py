"""Refusing a model that tells a graph from its own relabelling."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.ceiling.subject import CodedGraph, Subject
from lgpe_cli.models.ceiling.trace import differences
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.refusal import Refused, describe
from lgpe_cli.residues.values import Pass
from lgpe_cli.support.errors import InputError, RunError

ALWAYS_TRIED = 5
"""Every model runs on all graphs of up to so many nodes."""

_SEARCHED = 7
"""A fault on a larger graph is looked for on all graphs of up to so many nodes, which is all that NetworkX lists."""

_ALL_ORDERS = 4
"""Up to so many nodes, a graph is tried in every numbering."""


def small_graphs(subject: Subject, directed: bool, nodes: int, rng: np.random.Generator) -> Iterator[Graph]:
    """All graphs of up to so many nodes, smallest first, with random labels and directions if the task has them."""
    from networkx.generators.atlas import _generate_graphs

    for listed in _generate_graphs():
        if len(listed) > nodes:
            return
        if len(listed):
            edges = np.array(listed.edges, int).reshape(-1, 2)
            graph = Graph.from_edges(len(listed), rng.permuted(edges, axis=1), directed)
            yield replace(
                graph,
                node_labels=_random_labels(list(subject.features.node_labels), graph.n, rng),
                edge_labels=_random_labels(list(subject.features.edge_labels), graph.m, rng),
            )


def check_small_graphs(
    subject: Subject, directed: bool, nodes: int, draws: Draws, rng: np.random.Generator
) -> Graph | None:
    """Refuse the model at the smallest graph whose numbering matters. Return the last graph on which it ran."""
    last = None
    for graph in small_graphs(subject, directed, nodes, rng):
        try:
            (given,) = subject.inputs([graph], rng)
            words = subject.output(given, Pass(draws)).words
            telling = (new for new in _orders(graph, rng) if _words(subject, given.relabelled(new), draws) != words)
            new = next(telling, None)
        except (InputError, RunError):  # A model need not run on the smallest graphs. The user's will show any fault.
            continue
        if new is not None:
            raise _refusal(subject, given, new, draws)
        last = graph
    return last


def check_graph(subject: Subject, given: CodedGraph, words: bytes, draws: Draws, rng: np.random.Generator) -> None:
    """Refuse the model unless it gives these words on a random relabelling too."""
    new = rng.permutation(given.graph.n)
    if _words(subject, given.relabelled(new), draws) != words:
        refusal = _refusal(subject, given, new, draws)
        check_small_graphs(subject, given.graph.directed, min(_SEARCHED, given.graph.n), draws, rng)
        raise refusal


def require_repeatable(subject: Subject, given: CodedGraph, draws: Draws) -> bytes:
    """The model's words on a graph, unless a second run gives others."""
    words = _words(subject, given, draws)
    if _words(subject, given, draws) != words:
        raise subject.refused(
            f"it draws random numbers in evaluation mode or keeps a state: two runs on {describe(given.graph)} differ"
        )
    return words


def _words(subject: Subject, given: CodedGraph, draws: Draws) -> bytes:
    return subject.output(given, Pass(draws)).words


def _orders(graph: Graph, rng: np.random.Generator) -> Iterator[np.ndarray]:
    if graph.n > _ALL_ORDERS:
        yield rng.permutation(graph.n)
        return
    seen = {graph.digest()}
    for new in map(np.array, permutations(range(graph.n))):
        digest = graph.relabelled(new).digest()
        if digest not in seen:
            seen.add(digest)
            yield new


def _refusal(subject: Subject, given: CodedGraph, new: np.ndarray, draws: Draws) -> Refused:
    require_repeatable(subject, given, draws)
    parted = [name for name, differs in differences(subject, given, given.relabelled(new), draws) if differs]
    where = f"at or just before the submodule {parted[0]}" if parted else "in its own forward, after any submodule"
    renumbered = f" when the nodes are renumbered {new.tolist()}" if given.graph.n <= _SEARCHED else " when relabelled"
    return Refused(
        f"{subject.spec.label} depends on the order of the nodes: its output on {describe(given.graph)} "
        f"changes{renumbered}; the two runs first part {where}"
    )


def _random_labels(labels: list, count: int, rng: np.random.Generator) -> np.ndarray | None:
    if labels in ([], [None]):
        return None
    return np.fromiter((labels[i] for i in rng.integers(len(labels), size=count)), object, count)
