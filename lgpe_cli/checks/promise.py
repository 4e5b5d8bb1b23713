"""The four checks on which a ceiling rests, in the order in which they can be made."""

from dataclasses import dataclass

from lgpe_cli.checks import invariance, state
from lgpe_cli.checks.bench import Bench
from lgpe_cli.checks.finding import Finding, Result


@dataclass(frozen=True)
class Basics:
    repeatable: Finding
    node_order: Finding
    arc_order: Finding
    batch: Finding


def basics(bench: Bench, batches: bool = True, training: bool = True) -> Basics:
    """Without `batches` the model only ever sees one graph, and without `training` it is never trained."""
    repeatable = state.stateless(bench)
    if repeatable.result is not Result.HOLDS:
        return Basics(
            repeatable,
            *(_not_run(name, "one input must first give one output") for name in ("node-order", "arc-order", "batch")),
        )
    if training:
        repeatable = state.unchanged_by_training(bench)
    # If a batch changes nothing, the other checks can run their many graphs in a few.
    batch = invariance.batch(bench) if batches else _not_run("batch", "the question is about one graph at a time")
    return Basics(repeatable, invariance.node_order(bench), invariance.arc_order(bench), batch)


def _not_run(check: str, why: str) -> Finding:
    return Finding(check, Result.NOT_RUN, remark=why)
