"""The checks `node-order`, `arc-order`, `batch` and `link-order`: how a graph is written down must not matter."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from lgpe_cli.checks.comparison import SMALLEST_CHANGE, Arithmetic, Trial, compare, rows_stay
from lgpe_cli.checks.finding import DESCRIBED_NODES, Finding, Result, describe, not_run
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.submodules import are_among, are_close, have_same_entries
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.typed import TypedTensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import LINKS, tensors_of
from lgpe_cli.models.outputs import Output, RowKind

ROUNDED_BY_ORDER = (
    "it takes floats that were rounded outside PyTorch, or that depend on the order of the nodes by their rounding"
)

_ALL_GRAPHS_UP_TO = 5
_ALL_NUMBERINGS_UP_TO = 4
"""Both count nodes. A model whose graphs cannot share a batch gets all numberings only up to one node fewer."""
_SHARE_OF_LARGEST_GRAPHS = 3
"""Such a model also gets only every third of the graphs of 5 nodes."""
_BATCHED_GRAPHS_UP_TO = 3


def node_order(tester: ModelTester, graphs: Iterable[Graph] | None = None) -> Finding:
    """Renumbering the nodes, with the arcs sorted each time, changes nothing; rows for nodes move along."""
    if graphs is None:  # Random features hide a tie that is broken by the nodes' numbers.
        graphs = [*_graphs_to_reorder(tester), *(tester.samples.graphs_with_ties() if tester.examples else ())]
    comparison = compare(tester, [(graph,) for graph in graphs], partial(_renumberings, tester))
    differs_by_rounding = comparison.residues_differ and comparison.finding.change is None
    no_exact_run = ROUNDED_BY_ORDER if differs_by_rounding else tester.facts.no_exact_run
    return replace(comparison.finding, facts=replace(tester.facts, no_exact_run=no_exact_run, noise=comparison.noise))


def arc_order(tester: ModelTester) -> Finding:
    """Shuffling the arcs, with their attributes, changes nothing; rows for arcs move along."""
    return compare(tester, [(graph,) for graph in _graphs_to_reorder(tester)], partial(_shuffles, tester)).finding


def batch(tester: ModelTester) -> Finding:
    """A graph gives the same output alone as among larger and smaller ones, in any place, padded or not."""
    probes, samples = tester.facts.probes, tester.samples
    others = tester.accepted([samples.with_other_features(graph) for graph in probes[:3]])
    small = samples.small_graphs(_BATCHED_GRAPHS_UP_TO)
    accepted = tester.accepted(small)
    of_one_size = [graph for graph in (*probes, *others) if graph.n == probes[0].n]
    batches = [(*probes, *accepted, *others), (*others, *accepted[::-1], *probes[::-1]), (*of_one_size, probes[0])]
    if tester.examples:
        batches.append((probes[0], *tester.accepted(tester.few_examples())))
    failures = [_failure_on_batch(tester, graphs) for graphs in batches if len(graphs) > 1]
    if all(failures):
        return not_run(f"it takes no batch of several graphs: {failures[-1] and failures[-1].cause}")

    # A graph on which it fails alone may yet run in company.
    refused = [graph for graph in small if graph not in accepted]
    batches += [pair for graph in refused for pair in ((graph, probes[0]), (probes[0], graph))]
    comparison = compare(tester, batches, _places_in_batch, rounding=SMALLEST_CHANGE)
    rows_can_be_shared_out = tester.model.row_kind is not RowKind.OTHER
    holds_exactly = comparison.finding.result is Result.HOLDS and not comparison.residues_differ
    shares_batches = holds_exactly and rows_can_be_shared_out and not any(failures)
    return replace(comparison.finding, facts=replace(tester.facts, shares_batches=shares_batches))


def link_order(tester: ModelTester) -> Finding:
    """In an undirected graph, (u, v) and (v, u) are one link."""
    return compare(tester, [(graph,) for graph in tester.facts.probes], partial(_reversed_links, tester)).finding


def without_undirected_links(tester: ModelTester) -> str:
    """Why `link-order` does not apply to the model, if it does not."""
    has_rows_for_links = any(output.row_kind is RowKind.LINK for output in tester.model.outputs)
    is_directed = any(graph.directed for graph in tester.samples.users_graphs)
    return "" if has_rows_for_links and not is_directed else "the model has no rows for links of an undirected graph"


def _graphs_to_reorder(tester: ModelTester) -> list[Graph]:
    """The smallest first, so that the first witness is a smallest."""
    small = tester.samples.small_graphs(_ALL_GRAPHS_UP_TO)
    if not tester.facts.shares_batches:
        small = [g for i, g in enumerate(small) if g.n < _ALL_GRAPHS_UP_TO or i % _SHARE_OF_LARGEST_GRAPHS == 0]
    larger = [
        graph for graph in tester.facts.probes if graph.n > _ALL_GRAPHS_UP_TO or graph not in tester.samples.probes
    ]
    return [*small, *sorted(larger, key=lambda graph: graph.n), *tester.few_examples()]


# The trials of each check.


def _renumberings(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    unchanged = np.arange(graph.n)
    orders: Iterable[np.ndarray] = [np.random.default_rng([graph.n, graph.m]).permutation(graph.n)]
    if graph.n <= _ALL_NUMBERINGS_UP_TO - (not tester.facts.shares_batches):
        orders = map(np.array, permutations(unchanged))
    elif graph.n != _ALL_GRAPHS_UP_TO:
        orders = [*orders, unchanged[::-1]]
    # A renumbering that gives the same tensors can still show that rows do not move along.
    has_rows_that_move = any(output.row_kind in (RowKind.NODE, RowKind.ARC) for output in tester.model.outputs)
    seen = set() if has_rows_that_move else {tensors_of(graph).digest()}
    of_type = "[its type]" if tensors_of(graph).schema else ""
    for new in orders:
        shown = graph.tensors.renumbering_by_type(new) if isinstance(graph.tensors, TypedTensors) else new.tolist()
        if not shown or repr(shown) in seen:  # Only the order within each type reaches the model.
            continue
        seen.add(repr(shown))
        other = tester.model.inputs.renumbered(graph, new)
        digest = tensors_of(other).digest()
        if digest not in seen and (new != unchanged).any():
            seen.add(digest)
            how = f"renumbered {shown}" if graph.n <= DESCRIBED_NODES else "renumbered"
            recipe = f"one graph, and the same renumbered {shown}: node v has become node {shown}{of_type}[v]"
            expectation = partial(_rows_move_along, graph, other, new)
            yield Trial(
                case, (other,), expectation, f"the nodes are {how}", recipe, partial(_are_reordered, graph, new)
            )


def _shuffles(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    tensors, unchanged = tensors_of(graph), np.arange(graph.n)
    count = tensors.arc_count
    orders = [np.arange(count)[::-1], np.random.default_rng([graph.n, count]).permutation(count)]
    for order in orders if tester.facts.shares_batches or graph.n < _ALL_NUMBERINGS_UP_TO else orders[1:]:
        other = replace(graph, tensors=tensors.with_arcs_in(order))
        expectation = partial(_rows_move_along, graph, other, unchanged)
        what_differs, recipe = "its arcs come in another order", "one graph, with its arcs in two orders"
        yield Trial(case, (other,), expectation, what_differs, recipe, partial(_are_reordered, graph, unchanged))


def _places_in_batch(graphs: Case) -> Iterator[Trial]:
    for place, graph in enumerate(graphs if len(graphs) > 1 else ()):
        company = describe(graphs[1 - place]) if len(graphs) == 2 else f"{len(graphs) - 1} other graphs"
        recipe = f"run the first alone, and in a batch with the rest in which it has the place {place}"
        yield Trial((graph,), graphs, rows_stay, f"it shares a batch with {company}", recipe, are_among, place)


def _reversed_links(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    other = tester.model.inputs.with_links(graph, tensors_of(graph).graph_attributes[LINKS][::-1])
    recipe = "one graph, with its links both ways round"
    yield Trial(case, (other,), rows_stay, "the two ends of each link are swapped", recipe, have_same_entries)


def _failure_on_batch(tester: ModelTester, graphs: Case) -> ModelFailed | None:
    own = tester.model.in_own_precision()
    try:
        own.floats(own.inputs.for_floats(graphs))
    except ModelFailed as failure:
        return failure
    return None


# What each check expects.


def _rows_move_along(
    graph: Graph,
    other: Graph,
    new: np.ndarray,
    output: Output,
    first: np.ndarray,
    second: np.ndarray,
    numbers: Arithmetic,
) -> Mapping[str, np.ndarray]:
    """`other` is `graph` with the number `new[v]` for node v, and with its arcs in any order."""
    if output.row_kind is RowKind.NODE:
        return {"moves along": numbers.distance(first, second[new])}
    if output.row_kind is RowKind.OTHER:
        return {"keeps its rows": numbers.distance(np.sort(first, axis=0), np.sort(second, axis=0))}
    if output.row_kind is not RowKind.ARC:
        return {"stays": numbers.distance(first, second)}
    distances = {}
    ours, theirs = tensors_of(graph), tensors_of(other)
    for way, by_target in (("moves along", None), ("is sorted by source", False), ("is sorted by target", True)):
        arcs, other_arcs = (
            (tensors if by_target is None else tensors.with_sorted_arcs(by_target)).edge_index
            for tensors in (ours, theirs)
        )
        distances[way] = numbers.distance(_in_order_of(new[arcs], first), _in_order_of(other_arcs, second))
    return distances


def _in_order_of(arcs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows sorted by their arcs, and those of a repeated arc by their first channel."""
    return rows[np.lexsort((*rows.T[:1], *arcs))]


def _are_reordered(graph: Graph, new: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """For the arrays inside a model, of which only the shape suggests what their rows stand for."""
    n = graph.n
    has_row_for_each_node = n != tensors_of(graph).arc_count and (first.shape[:1] == (n,) or first.shape[:2] == (1, n))
    if first.shape != second.shape or not has_row_for_each_node or tensors_of(graph).schema:
        return have_same_entries(first, second)
    return are_close(np.sort(first.reshape(n, -1)), np.sort(second.reshape(n, -1))[new])
