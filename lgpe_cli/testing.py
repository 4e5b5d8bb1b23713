"""Assertions about a model, for a test suite. Each raises `AssertionError` with a witness that can be pasted.

What is undecided fails, and so does what is only not ruled out.
"""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Any

from lgpe_cli.api.answer import Caller
from lgpe_cli.api.keywords import with_keywords
from lgpe_cli.api.models import CheckOptions, Separating, check_at_depth, findings_on, pairs_separated_by
from lgpe_cli.api.options import graphs_argument
from lgpe_cli.checks.finding import Result, as_code
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.formats.notes import counted
from lgpe_cli.questions.check.report import Report
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import REQUIRED, command_options, setting
from lgpe_cli.wl.tests import Test, only_models

__all__ = ["assert_as_strong_as", "assert_distinguishes", "assert_invariant", "assert_sound"]

_FRAMES_ABOVE_A_TEST = 4
_SHORTFALLS = {
    True: "is not ruled out, but no random weights separate",
    False: "does not separate",
    None: "is undecided on",
}
"""What is wrong with a model, by its verdict on a pair that it was not confirmed to separate."""


@with_keywords(CheckOptions)
def assert_invariant(options: CheckOptions, caller: Caller) -> None:
    """The output does not change with what ran before, or with any symmetry that `check` tries."""
    __tracebackhide__ = True
    _assert_no_failure(check_at_depth(options, caller, options.one_depth(), "invariant"))


@with_keywords(CheckOptions)
def assert_sound(options: CheckOptions, caller: Caller) -> None:
    """The model passes every check that can fail: it is invariant, and runs with finite outputs and gradients."""
    __tracebackhide__ = True
    _assert_no_failure(check_at_depth(options, caller, options.one_depth(), "sound"))


def _assert_no_failure(report: Report) -> None:
    """A check that applies and could not run is a warning, unless none could."""
    __tracebackhide__ = True
    messages = []
    for entry in report.failures:
        change = "" if entry["change"] is None else f", by {entry['change']}"
        where = f"; it begins in {entry['where']}" if entry["where"] else ""
        messages.append(f"{entry['check']} fails: {entry['words']}{change}{where}")
        messages += [f"    {entry['witness']}"] if entry["witness"] != entry["words"] else []
    not_run = [entry for entry in report.entries if entry["result"] == Result.NOT_RUN]
    reasons = [f"{entry['check']} was not run: {entry['words']}" for entry in not_run if entry["applies"]]
    if messages or len(not_run) == len(report.entries):
        raise AssertionError("\n".join(messages or reasons or ["no check applies to this model"]))
    for reason in reasons:
        warnings.warn(reason, stacklevel=_FRAMES_ABOVE_A_TEST)


@command_options
class DistinguishingOptions(Separating):
    a: Any = graphs_argument()
    b: Any = setting("The second graph.", default=REQUIRED)


@with_keywords(DistinguishingOptions)
def assert_distinguishes(options: DistinguishingOptions, caller: Caller) -> None:
    """Some weights of the model separate the two graphs in its own precision."""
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
    within = f" within {counted(options.rounds, 'round')}" if options.rounds else ""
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
