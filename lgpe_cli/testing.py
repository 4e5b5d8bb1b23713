"""Assertions about a model, for a test suite. Each raises `AssertionError` with a witness that can be pasted.

What is undecided fails, and so does what is only not ruled out.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

from lgpe_cli.api.answer import Caller
from lgpe_cli.api.keywords import with_keywords
from lgpe_cli.api.models import CheckOptions, Separating, check_at_depth, findings_on, pairs_separated_by
from lgpe_cli.api.options import graphs_argument
from lgpe_cli.checks.finding import Result, as_code
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.questions.check.report import INVARIANCES
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.options import REQUIRED, Names, command_options, option_group, setting
from lgpe_cli.wl.tests import Test, only_models

__all__ = ["assert_as_strong_as", "assert_distinguishes", "assert_invariant"]

_ALWAYS_RUN = ("repeatable", "node-order", "arc-order")
"""The others do not apply to a model that takes one graph at a time, or no `pos`."""
_SHORTFALLS = {
    True: "is not ruled out, but no random weights separate",
    False: "does not separate",
    None: "is undecided on",
}
"""What is wrong with a model, by its verdict on a pair that it was not confirmed to separate."""


@option_group
class InvarianceOptions(CheckOptions):
    skip: Names = setting("The checks that the model is not meant to pass, such as rotation.", default=())


@with_keywords(InvarianceOptions)
def assert_invariant(options: InvarianceOptions, caller: Caller) -> None:
    """The output does not change with what ran before, the order of the nodes or arcs, the batch, or a rigid motion."""
    __tracebackhide__ = True
    for name in options.skip:
        if name not in INVARIANCES:
            raise unknown("check", name, INVARIANCES)
    messages = []
    for entry in check_at_depth(options, caller, options.one_depth(), with_strength=False).entries:
        if entry["check"] in options.skip:
            continue
        if entry["result"] == Result.FAILS:
            said = f"{entry['check']} fails: {entry['words']}, by {entry['change']}; it begins in {entry['where']}"
            messages += [said, f"    {entry['witness']}"]
        elif entry["result"] == Result.NOT_RUN and entry["check"] in _ALWAYS_RUN:
            messages.append(f"{entry['check']} was not run: {entry['words']}")
    if messages:
        raise AssertionError("\n".join(messages))


@command_options
class DistinguishingOptions(Separating):
    a: Any = graphs_argument()
    b: Any = setting("The second graph.", default=REQUIRED)


@with_keywords(DistinguishingOptions)
def assert_distinguishes(options: DistinguishingOptions, caller: Caller) -> None:
    """Some weights of the model separate the two graphs in floats."""
    __tracebackhide__ = True
    model = options.model_test()
    sources = options.sources(caller, for_models=only_models([model]))
    pair = Pair(0, "", sources.single(options.a)[0], sources.single(options.b)[0])
    _assert_separates(model, [pair], "the graphs", options, caller)


@command_options
class StrengthOptions(Separating):
    test: str = setting("The test to match, such as 1-wl.", default=REQUIRED)
    _: KW_ONLY
    rounds: int | None = setting("Stop the test after so many rounds.", least=0)
    max_nodes: int | None = setting("Try only the pairs up to this size.", least=1)


@with_keywords(StrengthOptions)
def assert_as_strong_as(options: StrengthOptions, caller: Caller) -> None:
    """The model separates each pair of the suite of `place` that the test does."""
    __tracebackhide__ = True
    model = options.model_test()
    pairs = pairs_separated_by(options.test, options.rounds, options.max_nodes, options, caller)
    within = f" within {options.rounds} rounds" if options.rounds else ""
    _assert_separates(model, pairs, f"a pair that {options.test} separates{within}", options, caller)


def _assert_separates(model: Test, pairs: Sequence[Pair], what: str, options: Separating, caller: Caller) -> None:
    __tracebackhide__ = True
    options.execution(caller)  # A bad limit is the test's fault, and not the model's.
    try:
        findings = findings_on(pairs, model, options, caller)
    except InputError as refusal:  # A model that is refused has no verdict.
        raise AssertionError(str(refusal)) from None
    for finding in findings:
        verdict = finding.verdict
        if verdict.distinguished and verdict.confirmed is not False:
            continue
        note = f": {verdict.note}" if verdict.note else ""
        witness = f"[{as_code(finding.pair.a)}, {as_code(finding.pair.b)}]"
        raise AssertionError(f"the model {_SHORTFALLS[verdict.distinguished]} {what}{note}\n    {witness}")
