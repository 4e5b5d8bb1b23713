"""The command that checks a model's code, and the questions behind the assertions of `lgpe_cli.testing`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import Building, Limits, OwnEncodings, OwnTests, Reading, Running
from lgpe_cli.models.options import CeilingOptions
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import Names, argument, as_list, command_options, group_from, setting
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.questions.check.report import Report
    from lgpe_cli.questions.pairs.verdicts import PairVerdict
    from lgpe_cli.wl.tests import Test

_MODEL_NAME = "the_model"


@command_options
class OneModel(Building, OwnEncodings):
    """The one model that a check or an assertion is about."""

    model: Any = argument(
        "A model or a bare layer: my_file.py:Net, or package.module:Class.",
        "SOURCE",
        in_python="Or the module, class or function itself, which is never changed.",
    )

    def one_depth(self) -> int | None:
        """The model's layers, for an assertion."""
        first, *others = as_list(self.layers) or [None]
        if others:
            raise InputError(f"an assertion is about one model, so {option('layers')} takes one number")
        return first


@command_options
class CheckOptions(Running, OneModel):
    _: KW_ONLY
    preset: str = setting("For a built-in model: default, or paper.", "NAME", default="default")
    skip: Names = setting("Leave this check out, such as rotation.", "CHECK", default=(), repeatable=True)
    only: Names = setting("Run only this check. It fails if it cannot run.", "CHECK", default=(), repeatable=True)


def check(options: CheckOptions, caller: Caller) -> "Answer[Frame]":
    """Whether a model's code is right: does it crash, or change with the order, the batch or a rotation?"""
    from lgpe_cli.questions.plan import each_depth, join_tables

    depths, tables, failures = each_depth(None, as_list(options.layers)), [], []
    for depth in depths:
        report = check_at_depth(options, caller, depth.layers)
        tables.append(report.table())
        for entry in report.failures:
            name, has_graphs = depth.label(entry["check"]), entry["witness"] != entry["words"]
            heading = f"to see {name} fail in plain PyTorch" if has_graphs else f"{name} fails"
            failures.append(f"{heading}: {entry['witness']}")
    return table_answer(join_tables(depths, tables), failures=failures)


def check_at_depth(options: CheckOptions, caller: Caller, layers: int | None, coverage: str = "all") -> "Report":
    from lgpe_cli.questions.check.report import Coverage, Selection, check_model

    selection = Selection(Coverage(coverage), options.skip, options.only)
    model_options, execution = options.model_options(layers), options.execution(caller)
    return check_model(
        options.model, model_options, selection, execution, options.preset, options.encodings(), options.featuriser
    )


@command_options
class Separating(Reading, Limits, CeilingOptions, OneModel):
    """The options of the assertions on what a model tells apart."""

    def model_test(self) -> "Test":
        own_tests = group_from(self, OwnTests, model={_MODEL_NAME: self.model})
        (test,) = own_tests.parse_tests(_MODEL_NAME, self.one_depth())
        return test


def findings_on(
    pairs: "Sequence[Pair]", test: "Test", options: Separating, caller: Caller, rounds: int | None = None
) -> "list[PairVerdict]":
    """The verdict of a test or a model on each pair."""
    from lgpe_cli.questions.pairs.verdicts import run_pairs
    from lgpe_cli.questions.plan import Plan
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.wl.tests import Settings

    plan = Plan.of([test], settings=Settings(options.seed, rounds))
    findings, results = run_pairs(pairs, plan, options.execution(caller))
    raise_failures(results)
    return findings


def pairs_separated_by(
    name: str, rounds: int | None, max_nodes: int | None, options: Separating, caller: Caller
) -> "list[Pair]":
    """The pairs of the suite of `place` that the test of this name separates within `rounds`, the smallest first."""
    from lgpe_cli.questions.check.strength import pairs_of_every_depth
    from lgpe_cli.questions.hierarchy.place import Scope
    from lgpe_cli.wl.tests import parse_test

    test, scope = parse_test(name, options.encodings()), Scope(max_nodes=max_nodes)
    suite = [*pairs_of_every_depth(rounds or 0), *scope.pairs([test])]
    pairs = sorted(filter(scope.is_small, suite), key=lambda pair: pair.a.n)
    findings = findings_on(pairs, test, options, caller, rounds)
    separated = [finding.pair for finding in findings if finding.verdict.distinguished]
    if not separated:
        raise InputError(f"{name} separates no pair of the suite, so there is nothing to assert")
    return separated
