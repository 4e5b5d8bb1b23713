"""The check `batch`: the other graphs of a batch, and the other links of a list, must not matter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, product

import numpy as np

from lgpe_cli.checks.comparison import (
    Arithmetic,
    Trial,
    compare,
    disagreeing_in_floats,
    fault_of_rounding,
    rows_stay,
    upset_by_rounding,
)
from lgpe_cli.checks.finding import Finding, Result, Witness, describe, not_run
from lgpe_cli.checks.gaps import SMALLEST_CHANGE
from lgpe_cli.checks.loader import depends_on_order_of_relations, note_on_loader
from lgpe_cli.checks.screening import also_on_other_examples, screen
from lgpe_cli.checks.shrinking import Case, shrinking
from lgpe_cli.checks.submodules import are_among
from lgpe_cli.checks.tester import ModelTester, exception_on
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import LINKS, tensors_of
from lgpe_cli.models.outputs import Output, RowKind

_MOST_NODES_OF_SMALL_COMPANY = 3
_PROBES_WITH_OTHER_FEATURES = 3
_MOST_GRAPHS_IN_PAIRS = 7
_SIZES_LIKE_WIDTHS = (4, 5, 8, 10, 16, 32)
_MOST_SUSPECTS = 4
_BATCH_OF_A_LOADER = 32
_MOST_NODES_IN_A_LOADER = 64
_NODES_OF_A_FULL_BATCH = 600


def batch(tester: ModelTester) -> Finding:
    """A graph gives the same output alone as among larger and smaller ones, in any place, padded or not.

    Nor does a link's row depend on which other links are listed with it.
    """
    if by_relations := depends_on_order_of_relations(tester):
        return by_relations
    if tester.model.inputs.has_links:
        among_links = compare(tester, [(graph,) for graph in tester.facts.probes], partial(_fewer_links, tester))
        if among_links.finding.fails:
            return among_links.finding
    small = tester.samples.small_graphs(_MOST_NODES_OF_SMALL_COMPANY)
    accepted = tester.accepted(small)
    batches = _batches_to_try(tester, accepted)
    failures = [exception_on(tester.model.in_own_precision(), graphs) for graphs in batches if len(graphs) > 1]
    if all(failures):
        return not_run(f"it takes no batch of several graphs: {failures[-1] and failures[-1].cause}")

    full_batch = batches[-1]
    # A graph on which it fails alone may yet run in company.
    refused = [graph for graph in small if graph not in accepted]
    probe = tester.facts.probes[0]
    batches += [pair for graph in refused for pair in ((graph, probe), (probe, graph))]
    comparison = compare(tester, batches, _places_in_batch, rounding=SMALLEST_CHANGE)
    finding = also_on_other_examples(tester, comparison.finding, _places_in_batch, partial(_with_their_like, tester))
    if finding.result is Result.HOLDS:
        finding = _rows_of_no_graph(tester, batches) or finding
    if finding.result is Result.HOLDS and tester.examples:
        finding = _fault_of_a_coincidence(tester, accepted) or finding

    # Later runs may save time by batches only if no residue moved, and each row is known to be some graph's.
    rows_can_be_shared_out = tester.model.row_kind is not RowKind.OTHER
    holds_exactly = finding.result is Result.HOLDS and not comparison.residues_differ
    shares_batches = holds_exactly and rows_can_be_shared_out and not any(failures)

    if finding.result is Result.HOLDS and tester.examples:
        finding = _fault_in_own_precision(tester, full_batch) or note_on_loader(tester) or finding
    return replace(finding, facts=replace(tester.facts, shares_batches=shares_batches))


def in_this_batch(tester: ModelTester, graphs: Case) -> Finding:
    """The check `batch` on the last graph of a given batch."""
    wary = replace(tester, facts=replace(tester.facts, shares_batches=False))
    return compare(wary, [graphs], lambda case: list(_places_in_batch(case))[-1:], rounding=SMALLEST_CHANGE).finding


def _rows_of_no_graph(tester: ModelTester, batches: Sequence[Case]) -> Finding | None:
    """Where nothing says which rows are whose, a batch must at least have no more than its graphs have alone.

    A pooling of chosen nodes that lacks its `size` gives a graph with none of them a row only if another follows.
    """
    if tester.model.row_kind is not RowKind.OTHER:
        return None
    own = tester.untouched()

    def has_surplus(graphs: Case) -> bool:
        tensors = own.inputs.for_floats(graphs)
        try:
            return len(own.floats(tensors)[0][0]) > sum(len(own.floats([one])[0][0]) for one in tensors)
        except ModelFailed:
            return False

    for graphs in filter(has_surplus, batches):
        graphs = shrinking(own.inputs, graphs, has_surplus)[-1]
        sentence = f"it returns more rows for a batch of {' and '.join(map(describe, graphs))} than for them one by one"
        witness = Witness(graphs, sentence, "run them as one batch, and one by one, and count the rows")
        return Finding(Result.FAILS, "numeric", witness=witness)
    return None


def _fault_of_a_coincidence(tester: ModelTester, small_graphs: Sequence[Graph]) -> Finding | None:
    """Shapes that happen to fit may broadcast, or choose a branch: as many graphs as channels, or nodes as arcs.

    And only a last graph without edges shows that a `scatter` of the arcs lacks its `dim_size`.
    """
    graphs = [*small_graphs[: _MOST_GRAPHS_IN_PAIRS - 1], *small_graphs[-1:]]
    of_each_size = (tuple(islice(cycle(graphs), size)) for size in _SIZES_LIKE_WIDTHS)
    suspects = disagreeing_in_floats(tester, [*product(graphs, repeat=2), *of_each_size], _places_in_batch)
    finding = compare(tester, suspects[:_MOST_SUSPECTS], _places_in_batch).finding
    return finding if finding.fails else None


def _fault_in_own_precision(tester: ModelTester, full_batch: Case) -> Finding | None:
    """A kernel may round otherwise on more rows, as `cdist` does, and a shift by the batch's maximum may underflow."""

    def suspects_among(graphs: list[Graph]) -> list[Case]:
        return upset_by_rounding(tester, _with_their_like(tester, graphs), _places_in_batch)

    suspects = upset_by_rounding(tester, [full_batch], _places_in_batch)
    suspects = suspects or screen(tester, tester.screened_examples, suspects_among)[0]
    return fault_of_rounding(tester, suspects[:1], _places_in_batch)


def _batches_to_try(tester: ModelTester, small_graphs: Sequence[Graph]) -> list[Case]:
    probes = tester.facts.probes
    with_other_features = map(tester.samples.with_other_features, probes[:_PROBES_WITH_OTHER_FEATURES])
    varied = tester.accepted(list(with_other_features))
    mixed_sizes = (*probes, *small_graphs, *varied, probes[0])
    of_one_size = tuple(graph for graph in (*probes, *varied) if graph.n == probes[0].n)
    # The batch without padding has three graphs: without `dim`, `torch.cross` takes the first axis of that length.
    batches = [mixed_sizes, mixed_sizes[::-1], (3 * of_one_size)[:3]]
    if tester.examples:
        examples = tester.accepted([*_as_a_loader_would(tester), *tester.few_examples()])
        batches.append(_filled_up([probes[0], *examples]))
    return batches


def _filled_up(graphs: list[Graph]) -> Case:
    """With repeats of the smaller graphs, up to a usual size. A model may work through a batch's rows in chunks."""
    for graph in cycle([graph for graph in graphs[::-1] if graph.n <= _MOST_NODES_IN_A_LOADER]):
        if len(graphs) >= _BATCH_OF_A_LOADER or sum(one.n for one in graphs) >= _NODES_OF_A_FULL_BATCH:
            break
        graphs = [*graphs, graph]
    return tuple(graphs)


def _as_a_loader_would(tester: ModelTester) -> list[Graph]:
    """Enough of the user's small graphs for a batch of the usual size."""
    small = [graph for graph in tester.examples[:-1] if graph.n <= _MOST_NODES_IN_A_LOADER]
    return [graph for graph in small[-_BATCH_OF_A_LOADER:] if graph not in tester.few_examples()]


def _with_their_like(tester: ModelTester, graphs: list[Graph]) -> list[Case]:
    """Batches in which each graph meets a copy of itself, and the unusual ones. A leak may need two of a rare kind."""
    small, unusual = (
        [graph for graph in some if graph.n <= _MOST_NODES_IN_A_LOADER] for some in (graphs, tester.unusual_examples)
    )
    half = _BATCH_OF_A_LOADER // 2
    return [(*2 * small[start : start + half], *unusual) for start in range(0, len(small), half)]


def _places_in_batch(graphs: Case) -> Iterator[Trial]:
    for place, graph in enumerate(graphs if len(graphs) > 1 else ()):
        company = describe(graphs[1 - place]) if len(graphs) == 2 else f"{len(graphs) - 1} other graphs"
        recipe = f"run the first alone, and in a batch with the rest in which it has the place {place}"
        yield Trial((graph,), graphs, rows_stay, f"it shares a batch with {company}", recipe, are_among, place)


def _fewer_links(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    links = tensors_of(graph).graph_attributes[LINKS]
    kept = links.shape[1] // 2
    if kept > 1:  # On one link, `squeeze()` would take away the axis of the rows.
        other = tester.model.inputs.with_links(graph, links[:, :kept])
        recipe = "one graph, with all its links and with the first half"
        yield Trial(
            case,
            (other,),
            _first_rows_stay,
            "only some of its links are listed",
            recipe,
            lambda whole, part: are_among(part, whole),
        )


def _first_rows_stay(
    output: Output, first: np.ndarray, second: np.ndarray, numbers: Arithmetic
) -> Mapping[str, np.ndarray]:
    """A row for the whole graph may sum up its links, as a loss does."""
    count = 0 if output.row_kind is RowKind.GRAPH else len(second)
    return {"stays": numbers.distance(first[:count], second[:count])}
