"""The checks `node-order`, `arc-order` and `link-order`: how a graph is written down must not matter.

An *arc* is one direction of an edge, and a *link* a pair of nodes that the model scores. Each check lists trials, and
`compare` runs them: exactly, on residues modulo a prime, and in floats. The *probes* are a few small graphs on which
the model is known to run.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice, permutations

import numpy as np

from lgpe_cli.checks.comparison import Arithmetic, Trial, compare, rounding_note, rows_stay
from lgpe_cli.checks.finding import DESCRIBED_NODES, Finding, Result
from lgpe_cli.checks.reach import reads_attribute
from lgpe_cli.checks.screening import also_on_other_examples
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.submodules import are_close, have_same_entries
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.graphs.typed import TypedTensors
from lgpe_cli.models.inputs import LINKS, tensors_of
from lgpe_cli.models.outputs import Output, RowKind
from lgpe_cli.models.weights import WeightPerturbation
from lgpe_cli.support.spelling import option

ROUNDED_BY_ORDER = (
    "its exact values depend on the order of the nodes by less than floats show, "
    "as with floats that were rounded outside PyTorch, a mask that is only very negative, or tanh(−x) = −tanh(x)"
)

_MOST_NODES_OF_ALL_GRAPHS = 5
"""Every graph of up to so many nodes is tried."""
_MOST_NODES_FOR_ALL_NUMBERINGS = 4
_MOST_NODES_FOR_ALL_NUMBERINGS_ALONE = 3
"""For a model whose graphs cannot share a batch, since each then costs a run of its own."""
_STRIDE_ALONE = 3
"""Such a model also gets only every third of the largest of those graphs."""
_LARGE_STEPS = [WeightPerturbation(noise_scale, bias_shift=0, seed=noise_scale) for noise_scale in (3, 6, 12)]


def node_order(tester: ModelTester, graphs: Iterable[Graph] | None = None) -> Finding:
    """Renumbering the nodes, with the arcs sorted each time, changes nothing; rows for nodes move along."""
    if graphs is None:  # Random features hide a tie that is broken by the nodes' numbers.
        graphs = [*_graphs_to_reorder(tester), *(tester.samples.graphs_with_ties() if tester.examples else ())]
    comparison = compare(tester, [(graph,) for graph in graphs], partial(_renumberings, tester))
    differs_by_rounding = comparison.residues_differ and comparison.finding.change is None
    no_exact_run = ROUNDED_BY_ORDER if differs_by_rounding else tester.facts.no_exact_run
    finding = also_on_other_examples(tester, comparison.finding, partial(_renumberings, tester))
    if finding.result is Result.HOLDS and tester.examples:
        notes = (moved_by_rounding(tester, graph) for graph in (*tester.few_examples()[::-1], *tester.facts.probes))
        finding = next(filter(None, notes), None) or _tied_by_large_weights(tester) or finding
    if finding.witness:
        finding = replace(finding, witness=finding.witness.with_hints(_hints_at_roles(tester)))
    return replace(finding, facts=replace(tester.facts, no_exact_run=no_exact_run, noise=comparison.noise))


def _hints_at_roles(tester: ModelTester) -> list[str]:
    """An integer of the whole graph, such as `root`, may be the number of a node, and then has to be renumbered."""
    tensors = tester.typical_tensors
    integers = [name for name, array in tensors.with_role(Role.FEATURE).items() if array.dtype.kind in "iu"]
    unexplained = set(integers) & tensors.graph_attributes.keys() - {*tester.model.inputs.counts, *tensors.stated_roles}
    names = [name for name in sorted(unexplained) if reads_attribute(tester, name)]
    return [f"if {name} numbers nodes, pass {option(roles={name: Role.NODE_INDEX.value})}" for name in names]


def moved_by_rounding(tester: ModelTester, graph: Graph) -> Finding | None:
    """A note if the untouched module gives a renumbered graph a plainly other output."""
    return rounding_note(tester, islice(_renumberings(tester, (graph,)), 2))


def _tied_by_large_weights(tester: ModelTester) -> Finding | None:
    """Where weights choose a node, scores that saturate tie. It is only a note, since in floats even a sigmoid does."""
    if not tester.facts.no_exact_run or tester.model.spec.trained:
        return None
    cases = [(graph,) for graph in tester.facts.probes]
    finding = compare(replace(tester, perturbations=_LARGE_STEPS), cases, partial(_renumberings, tester)).finding
    if not finding.fails:
        return None
    remark = f"with large weights, as where a gate saturates, {finding.sentence}"
    return Finding(Result.NOTE, "numeric", finding.change, finding.where, remark=remark)


def arc_order(tester: ModelTester) -> Finding:
    """Shuffling the arcs, with their attributes, changes nothing; rows for arcs move along."""
    finding = compare(tester, [(graph,) for graph in _graphs_to_reorder(tester)], partial(_shuffles, tester)).finding
    return also_on_other_examples(tester, finding, partial(_shuffles, tester))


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
    small = tester.samples.small_graphs(_MOST_NODES_OF_ALL_GRAPHS)
    if not tester.facts.shares_batches:
        small = [g for i, g in enumerate(small) if g.n < _MOST_NODES_OF_ALL_GRAPHS or i % _STRIDE_ALONE == 0]
    # A model that runs on no graph of ours has some of the user's as its probes. Those are no repeats of `small`.
    ours = tester.samples.probes
    further = [graph for graph in tester.facts.probes if graph.n > _MOST_NODES_OF_ALL_GRAPHS or graph not in ours]
    if tester.examples:  # Features that are constant in the user's graphs would hide one that is left behind.
        further += tester.accepted([tester.samples.with_other_features(graph) for graph in tester.facts.probes[:1]])
    return [*small, *sorted(further, key=lambda graph: graph.n), *tester.few_examples()]


def _random_order(count: int, seed: int) -> np.ndarray:
    """One that moves something, if there are two things or more."""
    order = np.random.default_rng([count, seed]).permutation(count)
    return order[::-1] if (order == np.arange(count)).all() else order


def _numberings_to_try(tester: ModelTester, graph: Graph) -> Iterable[np.ndarray]:
    """Each has the new number of every node."""
    shares_batches = tester.facts.shares_batches
    if graph.n <= (_MOST_NODES_FOR_ALL_NUMBERINGS if shares_batches else _MOST_NODES_FOR_ALL_NUMBERINGS_ALONE):
        return map(np.array, list(permutations(range(graph.n)))[1:])
    if graph.n == _MOST_NODES_OF_ALL_GRAPHS:  # There are many graphs of this size, so one numbering each will do.
        return [_random_order(graph.n, graph.m)]
    return [_random_order(graph.n, graph.m), np.arange(graph.n)[::-1]]


# The trials of each check.


def _renumberings(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    tensors = tensors_of(graph)
    has_rows_that_move = any(output.row_kind in (RowKind.NODE, RowKind.ARC) for output in tester.model.outputs)
    by_digest = {tensors.digest(): graph}
    described = set()
    for new_numbers in _numberings_to_try(tester, graph):
        # Of a typed graph, only the order within each type reaches the model.
        shown = tensors.renumbering_by_type(new_numbers) if isinstance(tensors, TypedTensors) else new_numbers.tolist()
        if not shown or repr(shown) in described:
            continue
        described.add(repr(shown))

        # Numberings that give the same tensors share one run. Each may still expect other rows to move.
        renumbered = tester.model.inputs.renumbered(graph, new_numbers)
        other = by_digest.setdefault(tensors_of(renumbered).digest(), renumbered)
        if other is renumbered or has_rows_that_move:
            new_number = f"{shown}[its type][v]" if tensors.schema else f"{shown}[v]"
            yield Trial(
                first=case,
                second=(other,),
                expectation=partial(rows_move_along, graph, other, new_numbers),
                what_differs="the nodes are renumbered" + (f" {shown}" if graph.n <= DESCRIBED_NODES else ""),
                recipe=f"one graph, and the same renumbered {shown}: node v has become node {new_number}",
                correspond=partial(_are_reordered, graph, new_numbers),
            )


def _shuffles(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    tensors, same_numbers = tensors_of(graph), np.arange(graph.n)
    returns_its_arcs = bool(tester.model.unread_outputs)  # Without them, its user cannot know how its rows are sorted.
    orders = [_random_order(tensors.arc_count, graph.n)]
    if tester.facts.shares_batches or graph.n <= _MOST_NODES_FOR_ALL_NUMBERINGS_ALONE:
        orders.insert(0, np.arange(tensors.arc_count)[::-1])
    for order in orders:
        shuffled = tensors.with_arcs_in(order)
        for name, arcs in tensors.further_arcs().items():
            count = arcs.shape[1]
            shuffled = shuffled.with_entries_in(name, order if count == len(order) else _random_order(count, graph.n))
        other = replace(graph, tensors=shuffled)
        yield Trial(
            first=case,
            second=(other,),
            expectation=partial(rows_move_along, graph, other, same_numbers, may_sort_arcs=returns_its_arcs),
            what_differs="its arcs come in another order",
            recipe="one graph, with its arcs in two orders",
            correspond=partial(_are_reordered, graph, same_numbers),
        )


def _reversed_links(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    other = tester.model.inputs.with_links(graph, tensors_of(graph).graph_attributes[LINKS][::-1])
    recipe = "one graph, with its links both ways round"
    yield Trial(case, (other,), rows_stay, "the two ends of each link are swapped", recipe, have_same_entries)


# What each check expects.


def rows_move_along(
    graph: Graph,
    other: Graph,
    new_numbers: np.ndarray,
    output: Output,
    first: np.ndarray,
    second: np.ndarray,
    numbers: Arithmetic,
    may_sort_arcs: bool = True,
) -> Mapping[str, np.ndarray]:
    """`other` is `graph` with the number `new_numbers[v]` for node v, and with its arcs in any order."""
    if output.row_kind is RowKind.NODE:
        return {"moves along": numbers.distance(first, second[new_numbers])}
    if output.row_kind is RowKind.OTHER:  # Each channel is sorted by itself, since rounding could swap whole rows.
        return {"keeps its rows": numbers.distance(np.sort(first, axis=0), np.sort(second, axis=0))}
    if output.row_kind is not RowKind.ARC:
        return {"stays": numbers.distance(first, second)}

    # A model may return its rows in the order of the arcs that it got, or sort them. Any one of these will do.
    first_orders, second_orders = _orders_of_arcs(graph), _orders_of_arcs(other)
    return {
        way: numbers.distance(_by_arc(new_numbers[first_orders[way]], first), _by_arc(second_orders[way], second))
        for way in (first_orders if may_sort_arcs else ["moves along"])
    }


def _orders_of_arcs(graph: Graph) -> dict[str, np.ndarray]:
    tensors = tensors_of(graph)
    return {
        "moves along": tensors.edge_index,
        "is sorted by source": tensors.with_sorted_arcs(by_target=False).edge_index,
        "is sorted by target": tensors.with_sorted_arcs(by_target=True).edge_index,
    }


def _by_arc(arcs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The rows sorted by their arcs. Among those of a repeated arc, each channel is sorted by itself."""
    sources, targets = (np.broadcast_to(ends[:, None], rows.shape) for ends in arcs)
    return np.take_along_axis(rows, np.lexsort((rows, sources, targets), axis=0), axis=0)


def _are_reordered(graph: Graph, new_numbers: np.ndarray, first: np.ndarray, second: np.ndarray) -> bool:
    """Whether an array inside the model has merely moved along. Only its shape suggests what its rows stand for.

    With as many arcs as nodes, that says nothing. A row may itself run over the nodes, so its entries are sorted.
    """
    n, tensors = graph.n, tensors_of(graph)
    has_row_for_each_node = n != tensors.arc_count and (first.shape[:1] == (n,) or first.shape[:2] == (1, n))
    if first.shape != second.shape or not has_row_for_each_node or tensors.schema:
        return have_same_entries(first, second)
    return are_close(np.sort(first.reshape(n, -1)), np.sort(second.reshape(n, -1))[new_numbers])
