"""What no weights separate: the classes of a model's outputs on residues."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.ceiling.items import Items, in_first_numbering, split_items
from lgpe_cli.ceiling.required_checks import CheckedModel
from lgpe_cli.checks.ordering import ROUNDED_BY_ORDER
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import FOR_RESIDUES, ModelFailed, batches_within
from lgpe_cli.models.model import Failure, NoExactRun, are_finite, run_each
from lgpe_cli.models.outputs import side_by_side
from lgpe_cli.residues.bound import ComparedValues, draws_needed
from lgpe_cli.residues.draws import MAX_DRAWS, Draws, NeedsRoots
from lgpe_cli.residues.values import ExactRun

_FIRST_DRAWS = 2
"""One draw is too few for all but the tiniest runs, and two are enough for most."""
_DRAWS_WITH_ROOTS = 3
_ATTEMPTS = 4
"""The error bound allows for so many runs on a pair."""
_MEMORY_OF_A_BATCH = 2**27
"""A batch with a step that needs more is halved."""
_CHANGED_BY_BATCH = "its exact values depend on the other graphs in a batch, by less than floats show"
_UNBOUNDED = "it multiplies or divides so often, with no activation in between, that no error bound holds"


class _NeedsDraws(Exception):
    """One batch already shows that the first draws are too few, so the other batches need not run on them."""


@dataclass(frozen=True)
class ExactOutput:
    rows: np.ndarray
    """One graph's output, as residues modulo the primes."""
    compared: ComparedValues
    """What the error bound must allow for, in the whole batch that the graph ran in."""


@dataclass(frozen=True)
class ExactClasses:
    classes: np.ndarray
    failures: dict[int, Failure] = field(default_factory=dict)
    """The graphs that have no exact run, or on which the model fails. Each of their items is set apart."""
    is_numeric: bool = False
    """Whether a user's encoding was grouped by a tolerance."""


def split_exactly(checked: CheckedModel, items: Items, classes: np.ndarray, rng: np.random.Generator) -> ExactClasses:
    """Split the classes so that no weights separate two items of one, but for a chance below 2⁻⁴⁰ for any two."""
    chosen = items.still_together(classes)
    if checked.no_exact_run or not chosen:
        return ExactClasses(items.set_apart(classes, chosen), dict.fromkeys(chosen, NoExactRun(checked.no_exact_run)))
    tensors, is_numeric = checked.model.inputs.for_residues([items.graphs[i] for i in chosen], rng)
    coded = dict(zip(chosen, tensors, strict=True))
    failures: dict[int, Failure] = {}
    count, with_roots = max(checked.counts_of_draws, default=_FIRST_DRAWS), False
    (rng,) = rng.spawn(1)  # The caller's later random numbers must not depend on how many attempts are made here.
    for _ in range(_ATTEMPTS):
        try:
            draws = Draws(count, rng, with_roots)
            classes, outputs, failed = _one_run(checked, items, classes, coded, draws, rng)
        except Unlucky:
            continue
        except _NeedsDraws:
            count += 1
            continue
        except NeedsRoots:
            count, with_roots = max(count, _DRAWS_WITH_ROOTS), True
            continue
        failures |= failed
        together = items.still_together(classes)
        needed = draws_needed([outputs[i].compared for i in together], with_roots) if together else 0
        if needed > MAX_DRAWS:
            failures |= dict.fromkeys(together, NoExactRun(_UNBOUNDED))
            return ExactClasses(items.set_apart(classes, together), failures, is_numeric)
        if needed <= count:
            checked.counts_of_draws.add(count)
            return ExactClasses(classes, failures, is_numeric)
        count = int(needed)
    raise Unlucky


def exact_outputs(
    checked: CheckedModel, graphs: Sequence[Tensors], draws: Draws, may_start_again: bool = False
) -> list[ExactOutput | Failure]:
    """With the weights that were last drawn."""

    def run_batch(batch: Sequence[Tensors]) -> list[ExactOutput]:
        run = ExactRun(draws, allows_blank_floats=True, memory=_MEMORY_OF_A_BATCH if len(batch) > 1 else None)
        outputs = checked.model.residues(batch, run)
        if not all(map(are_finite, outputs)):
            raise ModelFailed(f"{checked.model.label} returns NaN or ∞, whatever its weights")
        if may_start_again and draws_needed([run.compared], bool(draws.roots)) > draws.count:
            raise _NeedsDraws
        return [ExactOutput(side_by_side(of_graph), run.compared) for of_graph in outputs]

    return run_each(graphs, run_batch, checked.tester.limit(FOR_RESIDUES))


def order_dependent(
    checked: CheckedModel,
    graphs: Sequence[Tensors],
    outputs: Sequence[ExactOutput],
    draws: Draws,
    rng: np.random.Generator,
) -> list[int]:
    """The positions of the graphs whose residues change under a random renumbering."""
    row_kind, by_target = checked.model.row_kind, checked.model.inputs.sort_by_target
    orders = [rng.permutation(graph.n) for graph in graphs]
    copies = [graph.relabelled(new).with_sorted_arcs(by_target) for graph, new in zip(graphs, orders, strict=True)]
    changed = []
    for position, again in enumerate(exact_outputs(checked, copies, draws)):
        expected = in_first_numbering(row_kind, outputs[position].rows)
        if isinstance(again, ExactOutput):
            is_same = np.array_equal(expected, in_first_numbering(row_kind, again.rows, orders[position]))
            changed += [] if is_same else [position]
    return changed


def _batch_that_matters(
    checked: CheckedModel, graphs: dict[int, Tensors], outputs: dict[int, ExactOutput], draws: Draws
) -> list[int]:
    """A batch of these graphs in which one has other residues than outside it, or else an empty list.

    The checks tried small batches of ordinary graphs. Here the last graph of each real batch runs again: one of them
    alone, and the rest together.
    """
    numbers, limit = list(graphs), checked.tester.limit(FOR_RESIDUES)
    batches = [[numbers[i] for i in batch] for batch in batches_within(limit, list(graphs.values())) if len(batch) > 1]
    for tried in filter(None, (batches[:1], batches[1:])):
        lasts = [batch[-1] for batch in tried]
        for batch, again in zip(tried, exact_outputs(checked, [graphs[i] for i in lasts], draws), strict=True):
            if isinstance(again, ExactOutput) and not np.array_equal(again.rows, outputs[batch[-1]].rows):
                return batch
    return []


def _one_run(
    checked: CheckedModel,
    items: Items,
    classes: np.ndarray,
    coded: dict[int, Tensors],
    draws: Draws,
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[int, ExactOutput], dict[int, Failure]]:
    """The finer classes, the outputs, and the graphs that failed."""
    checked.model.draw_weights(draws)
    chosen = items.still_together(classes)
    results = exact_outputs(checked, [coded[i] for i in chosen], draws, may_start_again=draws.count == _FIRST_DRAWS)
    outputs = {i: result for i, result in zip(chosen, results, strict=True) if isinstance(result, ExactOutput)}
    failed = {i: result for i, result in zip(chosen, results, strict=True) if not isinstance(result, ExactOutput)}
    if batch := _batch_that_matters(checked, {i: coded[i] for i in outputs}, outputs, draws):
        checked.require_independence_in([items.graphs[i] for i in batch])
        failed |= dict.fromkeys(outputs, NoExactRun(_CHANGED_BY_BATCH))
    classes = items.set_apart(classes, list(failed))
    finer = items.refined_by_equality(classes, {i: output.rows for i, output in outputs.items()})

    # Where outputs differ, the numbering of the nodes must not be the cause. One graph stands for each new class.
    split = split_items(classes, finer)
    representatives = items.graphs_of(split[np.unique(finer[split], return_index=True)[1]])
    graphs, their_outputs = [coded[i] for i in representatives], [outputs[i] for i in representatives]
    for position in order_dependent(checked, graphs, their_outputs, draws, rng)[:1]:
        checked.require_invariance_on(items.graphs[representatives[position]])
        failed |= dict.fromkeys(items.graphs_of(split), NoExactRun(ROUNDED_BY_ORDER))
    return items.set_apart(finer, list(failed)), outputs, failed
