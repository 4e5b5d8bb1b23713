"""The checks `node-order`, `arc-order` and `batch`: what must not change a model's output."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, permutations, product

import numpy as np

from lgpe_cli.checks import locating
from lgpe_cli.checks.bench import SMALLEST_CHANGE, Bench, Trial
from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Rows

ALWAYS_TRIED = 5
"""Every model runs on all graphs of up to so many nodes."""

SEARCHED = 7
"""A fault on a larger graph is looked for on all graphs of up to so many nodes, which is all that NetworkX lists."""

_ALL_ORDERS = 4
"""Up to so many nodes, a graph is tried in every numbering, if the model takes them in batches."""

_ONE_IN = 3
"""A model that takes one graph at a time gets only so large a share of the graphs of 5 nodes."""

_BATCHED_ALONE = 3
"""The nodes of the small graphs that are each run alone and in one batch."""


def node_order(bench: Bench, graphs: Iterable[Graph] | None = None) -> Finding:
    """Renumbering the nodes, with the arcs sorted each time, changes nothing; rows for nodes move along."""

    def compare(tried: Iterable[Graph]) -> Finding:
        trials = (trial for graph in tried for trial in _renumberings(bench, graph))
        return bench.compare("node-order", trials, partial(_locate_reordering, bench))

    found = compare(graphs or _graphs(bench))
    if found.witness and (nodes := found.witness.graphs[0].n) > ALWAYS_TRIED:
        smaller = compare(bench.samples.all_up_to(min(SEARCHED, nodes)))
        return smaller if smaller.fails else found
    return found


def arc_order(bench: Bench) -> Finding:
    """Shuffling the arcs, with their attributes, changes nothing."""
    trials = (trial for graph in _graphs(bench) for trial in _shuffles(bench, graph))
    return bench.compare("arc-order", trials, partial(_locate_reordering, bench))


def batch(bench: Bench) -> Finding:
    """A graph gives the same output alone as among others. If that is exact, `bench` may then use batches."""
    probes = bench.probes
    others = bench.taken([bench.samples.with_other_features(graph) for graph in probes[:3]])
    small = bench.taken(list(bench.samples.all_up_to(min(_BATCHED_ALONE, ALWAYS_TRIED))))
    of_one_size = [graph for graph in (*probes, *others) if graph.n == probes[0].n]
    mixed = [(*probes, *small, *others), (*others, *small[::-1], *probes[::-1])]
    batches = [graphs for graphs in (*mixed, (*of_one_size, probes[0])) if len(graphs) > 1 and _takes(bench, graphs)]
    if not batches:
        return Finding("batch", Result.NOT_RUN, remark="the model takes one graph at a time")

    def compare(batches: Iterable[tuple[Graph, ...]]) -> Finding:
        trials = (_in_batch(graphs, place) for graphs in batches for place, g in enumerate(graphs) if g not in others)
        return bench.compare("batch", trials, partial(_locate_mixing, bench), rounding=SMALLEST_CHANGE, at_once=None)

    found = compare(batches)
    if found.fails:
        with_edges = [graph for graph in (*small, *probes) if graph.m]
        pairs = sorted(product(with_edges[:4], [*with_edges[:6], *others]), key=lambda pair: pair[0].n + pair[1].n)
        found = next((smaller for pair in pairs if (smaller := compare([pair])).fails), found)
    bench.takes_batches = len(batches) > len(mixed) and bench.runner.model.level is not Rows.OTHER
    bench.together = bench.takes_batches and not found.fails and not found.residues_differ
    return found


def _graphs(bench: Bench) -> Iterator[Graph]:
    """The smallest first, so that the first witness is a smallest."""
    larger = [graph for graph in bench.probes if graph.n > ALWAYS_TRIED]
    small = enumerate(bench.samples.all_up_to(ALWAYS_TRIED))
    affordable = (graph for i, graph in small if bench.takes_batches or graph.n <= _ALL_ORDERS or i % _ONE_IN == 0)
    return chain(affordable, sorted(larger, key=lambda graph: graph.n))


def _renumberings(bench: Bench, graph: Graph) -> Iterator[Trial]:
    orders: Iterable[np.ndarray] = [bench.rng.permutation(graph.n)]
    if graph.n <= _ALL_ORDERS - (not bench.takes_batches):
        orders = map(np.array, permutations(range(graph.n)))
    elif graph.n == _ALL_ORDERS:
        orders = [*orders, np.roll(np.arange(graph.n), 1)]
    seen = {tensors_of(graph).digest()} if bench.runner.model.level is not Rows.NODE else set()
    for new in orders:
        other = bench.runner.inputs.relabelled(graph, new)
        digest = tensors_of(other).digest()
        if digest not in seen and (new != np.arange(graph.n)).any():
            seen.add(digest)
            how = f"renumbered {new.tolist()}" if graph.n <= SEARCHED else "renumbered"
            recipe = (
                f"one graph, and the same {how}: node v has become node {new.tolist()}[v]"
                if graph.n <= SEARCHED
                else "one graph in two numberings"
            )
            yield Trial(graph, (other,), Witness((graph, other), f"the nodes are {how}", recipe), new=new)


def _shuffles(bench: Bench, graph: Graph) -> Iterator[Trial]:
    tensors = tensors_of(graph)
    arcs = tensors.edge_index.shape[1]
    orders = [bench.rng.permutation(arcs), np.arange(arcs)[::-1]]
    for order in orders if bench.takes_batches or graph.n < _ALL_ORDERS else orders[:1]:
        other = replace(graph, tensors=tensors.with_arcs_in(order))
        yield Trial(
            graph,
            (other,),
            Witness((graph, other), "its arcs come in another order", "one graph, with its arcs in two orders"),
        )


def _in_batch(graphs: tuple[Graph, ...], place: int) -> Trial:
    others = graphs[:place] + graphs[place + 1 :]
    company = describe(others[0]) if len(others) == 1 else f"{len(others)} other graphs"
    recipe = f"run the first alone, and in a batch with the rest in which it has the place {place}"
    return Trial(
        graphs[place], graphs, Witness((graphs[place], *others), f"it shares a batch with {company}", recipe), place
    )


def _takes(bench: Bench, graphs: Sequence[Graph]) -> bool:
    """One vector for a whole batch may happen to be as long as the batch, so the width must be that of one graph."""
    runner = bench.runner
    tensors = runner.with_values(graphs)
    try:
        return runner.floats(tensors)[0].shape[1] == runner.floats(tensors[:1])[0].shape[1]
    except ModelFailed:
        return False


def _locate_reordering(bench: Bench, trial: Trial) -> str:
    n, arcs = trial.graph.n, tensors_of(trial.graph).edge_index.shape[1]
    new = np.arange(n) if trial.new is None else trial.new

    def agree(first: np.ndarray, second: np.ndarray) -> bool:
        by_node = first.shape == second.shape and n != arcs and (first.shape[:1] == (n,) or first.shape[:2] == (1, n))
        if not by_node:
            return locating.have_same_entries(first, second)
        return locating.are_close(np.sort(first.reshape(n, -1)), np.sort(second.reshape(n, -1))[new])

    return locating.first_at_fault(bench.runner, (trial.graph,), trial.other, agree)


def _locate_mixing(bench: Bench, trial: Trial) -> str:
    return locating.first_at_fault(bench.runner, (trial.graph,), trial.other, locating.are_among)
