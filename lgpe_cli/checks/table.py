"""The table of checks, and the loop that runs some of them on a model."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from lgpe_cli.checks import batches, eigenvectors, geometry, ordering, reach, repeatable, soundness
from lgpe_cli.checks.dependent_features import unless_features_must_fit
from lgpe_cli.checks.finding import Finding, KnownFacts, Result, not_run
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.models.building import fixed_seeds


@dataclass(frozen=True)
class Check:
    run: Callable[[ModelTester], Finding]
    can_fail: bool = True
    """If not, a fault that it finds is only a note."""
    is_invariance: bool = False
    """Whether `assert_invariant` covers it."""
    ceiling_rests_on_it: bool = False
    needs_one_output: bool = True
    """Whether it can run only once one input is known to give one output."""
    why_not_applicable: Callable[[ModelTester], str] = lambda tester: ""


CHECKS = {
    "runs": Check(soundness.runs, needs_one_output=False),
    "finite": Check(soundness.finite, needs_one_output=False),
    "gradients": Check(soundness.gradients, why_not_applicable=soundness.without_parameters),
    "repeatable": Check(repeatable.repeatable, is_invariance=True, ceiling_rests_on_it=True, needs_one_output=False),
    "node-order": Check(ordering.node_order, is_invariance=True, ceiling_rests_on_it=True),
    "arc-order": Check(ordering.arc_order, is_invariance=True),
    "batch": Check(batches.batch, is_invariance=True, ceiling_rests_on_it=True),
    "rotation": Check(geometry.rotation, is_invariance=True, why_not_applicable=geometry.without_coordinates),
    "translation": Check(geometry.translation, is_invariance=True, why_not_applicable=geometry.without_positions),
    "reflection": Check(geometry.reflection, can_fail=False, why_not_applicable=geometry.without_coordinates),
    "sign": Check(eigenvectors.sign, is_invariance=True, why_not_applicable=eigenvectors.without_eigenvectors),
    "basis": Check(eigenvectors.basis, is_invariance=True, why_not_applicable=eigenvectors.without_eigenvectors),
    "link-order": Check(ordering.link_order, can_fail=False, why_not_applicable=ordering.without_undirected_links),
    "outputs": Check(
        reach.unread_outputs, can_fail=False, needs_one_output=False, why_not_applicable=reach.with_one_output
    ),
    "inputs": Check(reach.unread_inputs, can_fail=False),
    "weights": Check(reach.unread_weights, can_fail=False),
}
"""In the order of their rows."""

_RUN_FIRST = ("repeatable", "batch")
"""The others rely on what these show. If a batch changes nothing, they can run their many graphs in a few."""


def run_checks(tester: ModelTester, names: Collection[str]) -> tuple[dict[str, Finding], KnownFacts]:
    """The findings of these checks by name, and all that is then known of the model."""
    findings: dict[str, Finding] = {}
    needed_anyway = [] if tester.model.spec.options.alone else list(_RUN_FIRST)
    for name in dict.fromkeys(["repeatable", *needed_anyway, *(name for name in CHECKS if name in names)]):
        findings[name] = _finding(CHECKS[name], tester, findings.get("repeatable"))
        tester = replace(tester, facts=findings[name].facts or tester.facts)
    return {name: findings[name] for name in CHECKS if name in names}, tester.facts


def _finding(check: Check, tester: ModelTester, repeatable: Finding | None) -> Finding:
    if reason := check.why_not_applicable(tester):
        return Finding(Result.NOT_RUN, remark=reason, applies=False)
    if check.needs_one_output and repeatable and not tester.facts.probes:
        return not_run("one input must first give one output" if repeatable.fails else repeatable.remark)
    with fixed_seeds():
        finding = check.run(tester)
        if finding.fails and check.can_fail:
            return unless_features_must_fit(tester, check.run, finding)
    return replace(finding, result=Result.NOTE) if finding.fails else finding
