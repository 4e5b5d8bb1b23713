"""Assertions about a model, for a test suite. Each raises `AssertionError` with a witness that can be pasted.

`model` and the keywords are those of `lgpe_cli.check`. What is undecided fails, and so does what is only not ruled out.
"""

from collections.abc import Sequence
from typing import Any, Unpack

from lgpe_cli.api.checking import Checking, report_on
from lgpe_cli.api.keywords import Asking, Limits, Reading, public, with_keywords
from lgpe_cli.api.request import Request, as_list
from lgpe_cli.checks.finding import Result, as_code
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.questions.check.report import INVARIANCES
from lgpe_cli.questions.check.strength import pairs_of_every_depth
from lgpe_cli.questions.hierarchy.place import Scope
from lgpe_cli.questions.pairs.verdicts import Finding, Plan, run_pairs
from lgpe_cli.runs.jobs import Execution, raise_failures
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.wl.method import Settings, Test
from lgpe_cli.wl.tests import only_models

__all__ = ["assert_as_strong_as", "assert_distinguishes", "assert_invariant"]

_NAME = "the_model"
_ALWAYS_RUN = ("repeatable", "node-order", "arc-order")
"""The others do not apply to a model that takes one graph at a time, or no `pos`."""


class Separating(Asking, Limits, Reading):
    """The keywords of the assertions on what a model tells apart."""


@public
def assert_invariant(
    model: Any, *, skip: str | Sequence[str] = (), preset: str = "default", **options: Unpack[Checking]
) -> None:
    """The output does not change with what ran before, the order of the nodes or arcs, the batch, or a rigid motion.

    `skip` names the checks that the model is not meant to pass, such as `"rotation"`.
    """
    __tracebackhide__ = True
    skipped = as_list(skip)
    for name in skipped:
        if name not in INVARIANCES:
            raise unknown("check", name, INVARIANCES)
    request, messages = Request(options), []
    for entry in report_on(model, preset, request, _layers(request), with_strength=False).entries:
        if entry["check"] in skipped:
            continue
        if entry["result"] == Result.FAILS:
            said = f"{entry['check']} fails: {entry['words']}, by {entry['change']}; it begins in {entry['where']}"
            messages += [said, f"    {entry['witness']}"]
        elif entry["result"] == Result.NOT_RUN and entry["check"] in _ALWAYS_RUN:
            messages.append(f"{entry['check']} was not run: {entry['words']}")
    if messages:
        raise AssertionError("\n".join(messages))


@public
def assert_distinguishes(model: Any, a: Any, b: Any, **options: Unpack[Separating]) -> None:
    """Some weights of the model separate the two graphs in floats."""
    __tracebackhide__ = True
    request = Request({**options, "model": {_NAME: model}})
    (test,) = request.tests(_NAME, _layers(request))
    first, second = (request.sources(only_models([test])).single(graph)[0] for graph in (a, b))
    _assert_separates(request, test, [Pair(0, "", first, second)], "the graphs")


@public
def assert_as_strong_as(
    model: Any, test: str, *, rounds: int | None = None, max_nodes: int | None = None, **options: Unpack[Separating]
) -> None:
    """The model separates each pair of the suite of `place` that the test does, within `rounds` if they are given."""
    __tracebackhide__ = True
    request = Request({**options, "model": {_NAME: model}})
    own, other = request.tests([_NAME, test], _layers(request))
    scope = Scope(max_nodes=max_nodes)
    pairs = sorted(
        filter(scope.is_small, [*pairs_of_every_depth(rounds or 0), *scope.pairs([other])]), key=lambda pair: pair.a.n
    )
    plan = Plan([other], settings=Settings(request.seed, rounds))
    findings = _findings(pairs, plan, request.execution(plan))
    separated = [finding.pair for finding in findings if finding.verdict.distinguished]
    if not separated:
        raise InputError(f"{test} separates no pair of the suite, so there is nothing to assert")
    what = f"a pair that {test} separates" + (f" within {rounds} rounds" if rounds else "")
    _assert_separates(request, own, separated, what)


def _layers(request: Request) -> int | None:
    first, *others = request.depths()
    if others:
        raise InputError("an assertion is about one model, so layers= takes one number")
    return first.layers


def _findings(pairs: Sequence[Pair], plan: Plan, execution: Execution) -> list[Finding]:
    findings, results = run_pairs(pairs, plan, execution)
    raise_failures(results)
    return findings


def _assert_separates(request: Request, test: Test, pairs: Sequence[Pair], what: str) -> None:
    __tracebackhide__ = True
    plan = Plan([test], settings=Settings(request.seed))
    execution = request.execution(plan)
    try:
        findings = _findings(pairs, plan, execution)
    except InputError as refusal:  # A model that is refused has no verdict.
        raise AssertionError(with_keywords(str(refusal))) from None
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
