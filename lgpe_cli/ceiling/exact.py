"""What no weights separate: the classes of a model's outputs on residues."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.ceiling.admission import ROUNDED, Admitted
from lgpe_cli.ceiling.floats import stacked
from lgpe_cli.ceiling.items import Items
from lgpe_cli.checks.bench import in_first_numbering
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.batches import FOR_RESIDUES, Failure, run_each
from lgpe_cli.models.runner import NoExactRun
from lgpe_cli.residues.bound import Compared, draws_needed
from lgpe_cli.residues.draws import MAX_DRAWS, Draws, NeedsRoots
from lgpe_cli.residues.values import ExactRun

_FIRST_DRAWS = 2
"""One draw is too few for all but the tiniest runs, and two are enough for most."""

_DRAWS_WITH_ROOTS = 3

_ATTEMPTS = 4
"""The error bound allows for so many runs on a pair."""

_MEMORY_OF_A_BATCH = 2**27
"""A batch with a step that needs more is halved."""

_UNBOUNDED = "it multiplies or divides so often, with no activation in between, that no error bound holds"


class _NeedsDraws(Exception):
    """One batch already shows that the first draws are too few, so the other batches need not run on them."""


@dataclass(frozen=True)
class Output:
    rows: np.ndarray
    compared: Compared
    """That of the whole batch."""


@dataclass(frozen=True)
class Split:
    classes: np.ndarray
    failures: dict[int, Failure] = field(default_factory=dict)
    """The graphs that have no exact run, or on which the model fails. Each of their items is set apart."""
    numeric: bool = False
    """Whether a user's encoding was grouped by a tolerance."""


def split_exactly(admitted: Admitted, items: Items, classes: np.ndarray, rng: np.random.Generator) -> Split:
    """Split the classes so that no weights separate two items of one, but for a chance below 2⁻⁴⁰ for any two."""
    chosen = items.still_together(classes)
    if not chosen:
        return Split(classes)
    tensors, numeric = admitted.runner.with_codes([items.graphs[i] for i in chosen], rng)
    coded = dict(zip(chosen, tensors, strict=True))
    failures: dict[int, Failure] = {}
    count, with_roots = _FIRST_DRAWS, False
    for _ in range(_ATTEMPTS):
        try:
            draws = Draws(count, rng, with_roots)
            classes, outputs = _one_run(admitted, items, classes, coded, draws, rng, failures)
        except Unlucky:
            continue
        except _NeedsDraws:
            count += 1
            continue
        except NeedsRoots:
            count, with_roots = max(count, _DRAWS_WITH_ROOTS), True
            continue
        together = items.still_together(classes)
        needed = draws_needed([outputs[i].compared for i in together], with_roots) if together else 0
        if needed > MAX_DRAWS:
            failures |= dict.fromkeys(together, NoExactRun(_UNBOUNDED))
            return Split(items.set_apart(classes, together), failures, numeric)
        if needed <= count:
            return Split(classes, failures, numeric)
        count = int(needed)
    raise Unlucky


def exact_outputs(
    admitted: Admitted, graphs: Sequence[Tensors], draws: Draws, may_start_again: bool = False
) -> list[Output | Failure]:
    """With the weights that were last drawn."""

    def run(batch: Sequence[Tensors]) -> list[Output]:
        one = ExactRun(draws, spares_floats=True, memory=_MEMORY_OF_A_BATCH if len(batch) > 1 else None)
        outputs = admitted.runner.exact(batch, one)
        if any((rows < 0).any() for rows in outputs):
            raise ModelFailed(f"{admitted.runner.label} returns NaN or ∞, whatever its weights")
        if may_start_again and draws_needed([one.compared], bool(draws.roots)) > draws.count:
            raise _NeedsDraws
        return [Output(rows, one.compared) for rows in outputs]

    return run_each(graphs, run, admitted.room(FOR_RESIDUES))


def order_dependent(
    admitted: Admitted, coded: Sequence[Tensors], outputs: Sequence[Output], draws: Draws, rng: np.random.Generator
) -> list[int]:
    """The positions of the graphs whose words change under a random relabelling."""
    level, by_heads = admitted.runner.model.level, admitted.runner.inputs.form.by_heads
    orders = [rng.permutation(graph.n) for graph in coded]
    copies = [graph.relabelled(new).with_sorted_arcs(by_heads) for graph, new in zip(coded, orders, strict=True)]
    return [
        i
        for i, (first, again, new) in enumerate(
            zip(outputs, exact_outputs(admitted, copies, draws), orders, strict=True)
        )
        if isinstance(again, Output)
        and not np.array_equal(in_first_numbering(level, first.rows, None), in_first_numbering(level, again.rows, new))
    ]


def _one_run(
    admitted: Admitted,
    items: Items,
    classes: np.ndarray,
    coded: dict[int, Tensors],
    draws: Draws,
    rng: np.random.Generator,
    failures: dict[int, Failure],
) -> tuple[np.ndarray, dict[int, Output]]:
    """Where outputs differ, the numbering of the nodes must not be the cause. `failures` gets the graphs that fail."""
    admitted.runner.draw_weights(draws)
    chosen = items.still_together(classes)
    found = exact_outputs(admitted, [coded[i] for i in chosen], draws, may_start_again=draws.count == _FIRST_DRAWS)
    results = dict(zip(chosen, found, strict=True))
    outputs = {i: result for i, result in results.items() if isinstance(result, Output)}
    failed = {i: result for i, result in results.items() if not isinstance(result, Output)}
    classes = items.set_apart(classes, list(failed))
    finer = _refined(items, classes, outputs)

    split = items.split_between(classes, finer)
    standing_for = items.owners(split[np.unique(finer[split], return_index=True)[1]])
    graphs = [coded[i] for i in standing_for]
    for position in order_dependent(admitted, graphs, [outputs[i] for i in standing_for], draws, rng)[:1]:
        admitted.require_invariance_on(items.graphs[standing_for[position]])
        failed |= dict.fromkeys(items.owners(split), NoExactRun(ROUNDED))
    failures |= failed
    return items.set_apart(finer, list(failed)), outputs


def _refined(items: Items, classes: np.ndarray, outputs: dict[int, Output]) -> np.ndarray:
    if not outputs:
        return classes
    rows = np.ascontiguousarray(stacked([output.rows for output in outputs.values()]))
    whole_rows = (
        rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize))).ravel() if rows.size else np.zeros(len(rows))
    )
    counts = [len(output.rows) for output in outputs.values()]
    return items.refined(classes, list(outputs), counts, np.unique(whole_rows, return_inverse=True)[1])
