"""A part of the check `repeatable`: training must change nothing but weights, since a ceiling covers only those."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import torch

from lgpe_cli.checks.comparison import with_weights
from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.checks.gaps import ROUNDING, SMALLEST_CHANGE, largest_difference
from lgpe_cli.checks.module_state import ModuleState, changed_paths, frozen_parameters, pushed_far, state_of
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import float_tensors
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, Weights, set_values

NOT_TRAINED = "raises in training mode, so what training would write to its buffers is not known"

_TRAINING_PASSES = 3
_NAMED_LIKE_STATISTICS = re.compile(r"(mean|mu|var|variance)$")
_ABOUT_STATISTICS = "a normalisation's statistics count as weights if named running_mean and running_var"


def changed_by_training(tester: ModelTester) -> Finding | None:
    """A few passes in training mode, and then what many might do. What only residues show costs the exact run."""
    graph = tester.facts.probes[0]
    trained = tester.model.fresh(with_gradients=True)
    for batch in filter(None, (tester.with_targets(), tester.few_examples(), tester.facts.probes[:2], [graph])):
        # A table that grows on demand does so now, and not in training.
        with suppress(ModelFailed):
            trained.floats(trained.inputs.for_floats(batch))
    trained.perturb_weights(PERTURBATIONS[0])  # A frozen copy may follow the weights, as a moving average does.
    before = _all_but_weights(trained)
    has_trained = _some_training(tester, trained)
    if not changed_paths(before, _all_but_weights(trained)):
        # Training may record which weight is the largest, and so far that may have been the same one.
        set_values(trained.module, Weights(trained.weight_values()).scaled(-1))
        before = _all_but_weights(trained)
        _train(trained, tester.facts.probes[:2])
    after = _all_but_weights(trained)
    changed = changed_paths(before, after)
    for parameter in trained.module.parameters():
        parameter.requires_grad = False

    def after_passes(passes: str) -> Finding | None:
        with suppress(ModelFailed):  # A number that was pushed may be out of its range.
            finding = _differs_after_training(tester, trained, graph)
            return _with_witness(finding, graph, passes, changed) if finding and finding.fails else finding
        return None

    findings = [after_passes("a few passes")]
    if changed and not (findings[0] and findings[0].fails):
        with pushed_far(before, after, changed):
            findings.append(after_passes("many passes"))
            trained.perturb_weights(PERTURBATIONS[0])
            _some_training(tester, trained)  # A counter may only now end a warm-up, or start a periodic update.
            findings.append(after_passes("many passes"))
    finding = max(filter(None, findings), key=lambda finding: finding.fails, default=None)
    if has_trained or (finding and finding.fails):
        return finding
    return replace(finding or Finding(Result.NOTE), remark=f"it {NOT_TRAINED}")


def _all_but_weights(model: Model) -> ModuleState:
    return state_of(model.module) | frozen_parameters(model.module)


def _with_witness(finding: Finding, graph: Graph, passes: str, changed: Sequence[str]) -> Finding:
    when = f"{passes} in training mode have run and the weights are put back"
    recipe = with_weights(f"run it before and after {passes} in training mode", PERTURBATIONS[0])
    hints = [_ABOUT_STATISTICS] if any(map(_NAMED_LIKE_STATISTICS.search, changed)) else []
    witness = Witness((graph,), f"its output on {describe(graph)} changes when {when}", recipe).with_hints(hints)
    outermost = [path for path in changed if path.rpartition("[")[0] not in changed]
    return replace(finding, where=", ".join(outermost), witness=witness)


def _some_training(tester: ModelTester, model: Model) -> bool:
    """Whether any of its passes ran. A running maximum may move only on the user's largest or most unusual graph."""
    batches = [tester.few_examples()[::-1], *_TRAINING_PASSES * (tester.facts.probes[:2], tester.with_targets())]
    passes = [_train(model, graphs) or _train(model, graphs[:1]) for graphs in batches if graphs]
    return any(passes)


def _train(model: Model, graphs: Sequence[Graph]) -> bool:
    """One pass forward and backward. Training has its own messages, and what it wrote before a failure counts."""
    try:
        result = model.result(model.arguments_for(model.inputs.for_floats(graphs)), training=True)
        with suppress(RuntimeError), model.precision(), torch.enable_grad():
            torch.stack([output.sum() for output in float_tensors(result)]).sum().backward()
    except ModelFailed:
        return False
    return True


def _differs_after_training(tester: ModelTester, trained: Model, graph: Graph) -> Finding | None:
    residues_differ = False
    if not tester.facts.no_exact_run:
        coded = tester.for_residues([graph])
        before, after = (next(tester.snapshot(model, coded)) for model in (tester.model, trained))
        if before == after:
            return None
        residues_differ = all(before + after)
    tensors = trained.inputs.for_floats([graph])
    for perturbation in (*PERTURBATIONS[:2], AS_BUILT):
        for model in (tester.model, trained):
            model.perturb_weights(perturbation)
        gap = largest_difference(trained.outputs, tester.model.floats(tensors)[0], trained.floats(tensors)[0])
        if gap.share > (
            ROUNDING if tester.model.own_dtype != torch.float64 or not residues_differ else SMALLEST_CHANGE
        ):
            return Finding(Result.FAILS, "exact" if residues_differ else "numeric", gap.size)
    if not residues_differ:
        return None
    reason = "training changes more than its weights, though by less than floats show"
    return Finding(Result.HOLDS, facts=replace(tester.facts, no_exact_run=reason))
