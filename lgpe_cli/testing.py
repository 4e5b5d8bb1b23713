"""Assertions about a model, for a test suite. Each raises `AssertionError` with a witness that can be pasted.

`model` and the keywords are those of `lgpe_cli.check`. What is undecided fails, and so does what is only not ruled out.
"""

from collections.abc import Sequence
from typing import Any

from lgpe_cli.api.arguments import parse_tests, python_messages, sources_for, take_own_code
from lgpe_cli.api.checking import report_on
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import in_python_terms
from lgpe_cli.models.checks.finding import Result, as_code
from lgpe_cli.questions.check.report import INVARIANCES
from lgpe_cli.questions.check.strength import pairs_of_every_depth
from lgpe_cli.questions.hierarchy.place import Scope
from lgpe_cli.questions.pairs.verdicts import Finding, Plan, run_pairs
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.wl.method import Settings, Test

__all__ = ["assert_as_strong_as", "assert_distinguishes", "assert_invariant"]

_NAME = "the_model"
_ALWAYS_RUN = ("repeatable", "node-order", "arc-order")
"""The others do not apply to a model that takes one graph at a time, or no `pos`."""


@python_messages()
def assert_invariant(model: Any, *, skip: str | Sequence[str] = (), **options: Any) -> None:
    """The output does not change with what ran before, the order of the nodes or arcs, the batch, or a rigid motion.

    `skip` names the checks that the model is not meant to pass, such as `"rotation"`.
    """
    __tracebackhide__ = True
    skipped = [skip] if isinstance(skip, str) else list(skip)
    for name in skipped:
        if name not in INVARIANCES:
            raise unknown("check", name, INVARIANCES)
    messages = []
    for entry in report_on(model, options, with_strength=False).entries:
        if entry["check"] in skipped:
            continue
        if entry["result"] == Result.FAILS:
            said = f"{entry['check']} fails: {entry['words']}, by {entry['change']}; it begins in {entry['where']}"
            messages += [said, f"    {entry['witness']}"]
        elif entry["result"] == Result.NOT_RUN and entry["check"] in _ALWAYS_RUN:
            messages.append(f"{entry['check']} was not run: {entry['words']}")
    if messages:
        raise AssertionError("\n".join(messages))


@python_messages()
def assert_distinguishes(model: Any, a: Any, b: Any, **options: Any) -> None:
    """Some weights of the model separate the two graphs in floats."""
    __tracebackhide__ = True
    (test,) = _tests(model, [], options)
    first, second = (sources_for(options, [test]).single(graph)[0] for graph in (a, b))
    _assert_separates(test, [Pair(0, "", first, second)], "the graphs")


@python_messages()
def assert_as_strong_as(
    model: Any, test: str, *, rounds: int | None = None, max_nodes: int | None = None, **options: Any
) -> None:
    """The model separates each pair of the suite of `place` that the test does, within `rounds` if they are given."""
    __tracebackhide__ = True
    own, other = _tests(model, [test], options)
    sources_for(options)  # It refuses an unknown keyword.
    scope = Scope(max_nodes=max_nodes)
    pairs = sorted(
        filter(scope.is_small, [*pairs_of_every_depth(rounds or 0), *scope.pairs([other])]), key=lambda pair: pair.a.n
    )
    findings = _findings(pairs, Plan([other], settings=Settings(rounds=rounds)))
    separated = [finding.pair for finding in findings if finding.verdict.distinguished]
    if not separated:
        raise InputError(f"{test} separates no pair of the suite, so there is nothing to assert")
    _assert_separates(own, separated, f"a pair that {test} separates" + (f" within {rounds} rounds" if rounds else ""))


def _tests(model: Any, others: list[str], options: dict[str, Any]) -> list[Test]:
    options["model"] = {_NAME: model}
    return parse_tests([_NAME, *others], take_own_code(options), None)


def _findings(pairs: Sequence[Pair], plan: Plan) -> list[Finding]:
    findings, results = run_pairs(pairs, plan, Execution(jobs=1))
    raise_failures(results)
    return findings


def _assert_separates(test: Test, pairs: Sequence[Pair], what: str) -> None:
    __tracebackhide__ = True
    try:
        findings = _findings(pairs, Plan([test]))
    except InputError as refusal:  # A model that is refused has no verdict.
        raise AssertionError(in_python_terms(str(refusal))) from None
    for finding in findings:
        verdict = finding.verdict
        if verdict.distinguished and verdict.confirmed is not False:
            continue
        why = {
            True: "is not ruled out, but no random weights separate",
            False: "does not separate",
            None: "is undecided on",
        }
        note = f": {verdict.note}" if verdict.note else ""
        witness = f"[{as_code(finding.pair.a)}, {as_code(finding.pair.b)}]"
        raise AssertionError(f"the model {why[verdict.distinguished]} {what}{note}\n    {witness}")
