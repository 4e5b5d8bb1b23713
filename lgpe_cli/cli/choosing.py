"""The options that say which tests and encodings to run."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Option

from lgpe_cli.cli.options import NUMBERING, Featuriser, Layers, LineGraphs, Rounds, Transforms
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.encodings.user import UserEncoding
    from lgpe_cli.models.options import ModelOptions
    from lgpe_cli.questions.pairs.verdicts import Plan
    from lgpe_cli.wl.method import Method


@dataclass(frozen=True)
class Encodings:
    """The user's own encodings."""

    rpe: Annotated[
        list[str] | None, Option(metavar="NAME=SOURCE", help="Your relative encoding: mine=my_file.py:function.")
    ] = None
    ape: Annotated[list[str] | None, Option(metavar="NAME=SOURCE", help="Your absolute encoding, likewise.")] = None

    def encodings(self) -> tuple["UserEncoding", ...]:
        from lgpe_cli.encodings.user import parse_all

        return parse_all(self.rpe or (), self.ape or ())


@dataclass(frozen=True)
class Custom(Encodings):
    """The user's own encodings and rules."""

    rule: Annotated[
        list[str] | None, Option(metavar="NAME=SOURCE", help="Your own test: mine=my_file.py:function; repeatable.")
    ] = None

    def methods(self) -> list["Method"]:
        from lgpe_cli.wl.rules import parse_rule

        return [parse_rule(option) for option in self.rule or ()]

    def custom(self) -> "list[UserEncoding | Method]":
        """All that a test's name may refer to."""
        from lgpe_cli.wl.tests import require_distinct

        return require_distinct([*self.encodings(), *self.methods()])


@dataclass(frozen=True)
class Feeding:
    """How a model of the user's is built, fed and called."""

    model_arg: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE",
            help="An argument of your class or function, or a built-in model's setting; repeatable.",
        ),
    ] = None
    pre_transform: Annotated[
        str | None,
        Option(metavar="SOURCE", help="From Data to Data, before your model: a function, class or instance."),
    ] = None
    call: Annotated[
        str | None, Option(metavar="SOURCE", help="my_file.py:function from (module, batch) to a tensor.")
    ] = None
    like: Annotated[
        str | None,
        Option(metavar="DATA", help="An example of your model's input: a file, or my_file.py:name of a Data."),
    ] = None
    features: Annotated[
        str | None, Option(metavar="F", help="own or one-hot: what your model gets of graphs that come as tensors.")
    ] = None
    featuriser: Featuriser = None

    def model_options(self, **more: Any) -> "ModelOptions":
        from lgpe_cli.models.options import ModelOptions

        arguments = model_arguments(self.model_arg)
        return ModelOptions(
            model_arg=arguments,
            pre_transform=self.pre_transform,
            call=self.call,
            like=self.like,
            features=self.features,
            **more,
        )


@dataclass(frozen=True)
class CustomAndModels(Feeding, Custom):
    """The user's own encodings and rules, and models to be run as tests."""

    model: Annotated[
        list[str] | None,
        Option(
            metavar="[NAME=]SOURCE",
            help="A model as a test: mine=my_file.py:Net, package.module:Class, or one such as ppgn; repeatable.",
        ),
    ] = None
    pe: Annotated[
        list[str] | None, Option(metavar="NAME", help="The models' encoding, such as rwse or spd+rd; repeatable.")
    ] = None
    layers: Layers = None
    width: Annotated[int | None, Option(min=1, metavar="N", help="The models' width.")] = None
    alone: Annotated[bool, Option("--alone", help="Ask about batches of one graph, for a model that mixes them.")] = (
        False
    )
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Ask what these weights separate, in place of any weights.")
    ] = None

    def with_layers(self, count: int | None) -> Self:
        return replace(self, layers=None if count is None else [count])

    def methods(self) -> list["Method"]:
        """At one depth, which `with_layers` chooses from several."""
        (layers,) = self.layers or (None,)
        own = {
            "pe": self.pe or (),
            "layers": layers,
            "width": self.width,
            "alone": self.alone,
            "checkpoint": self.checkpoint,
        }
        if not any(
            (self.model, self.model_arg, self.pre_transform, self.call, self.like, self.features, *own.values())
        ):
            return super().methods()
        from lgpe_cli.ceiling.as_test import model_methods

        models = [("", source) for source in self.model or ()]
        encodings = self.encodings() if models else ()
        return super().methods() + model_methods(models, self.model_options(**own), encodings, self.featuriser)


def model_arguments(options: Sequence[str] | None) -> dict[str, Any]:
    """Each option is `KEY=VALUE`, where the value is a Python literal, true or false, or else text."""
    arguments = {}
    for text in options or ():
        key, equals, value = text.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key.isidentifier():
            raise InputError(f"--model-arg takes KEY=VALUE, such as heads=2, not {text!r}")
        try:
            arguments[key] = ast.literal_eval(value.title() if value in ("true", "false") else value)
        except (ValueError, SyntaxError, TypeError):
            arguments[key] = value
    return arguments


@dataclass(frozen=True)
class Tests(CustomAndModels):
    """Which tests to run."""

    test: Annotated[
        list[str] | None,
        Option(metavar="T", help=f"Such as 3-wl, rd-wl or rwse; repeatable. `lgpe list` has all. {NUMBERING}"),
    ] = None
    line_graph: LineGraphs = None
    transform: Transforms = None
    rounds: Rounds = None
    shortcuts: Annotated[bool, Option(help="Let theorems decide through cheaper tests.")] = True

    def plan(self, seed: int, tests: Sequence[str], line_graphs: Sequence[int] = (0,)) -> "Plan":
        """The plan, with these defaults where the user named no test or line graph."""
        from lgpe_cli.questions.sweep import swept

        return swept(lambda count: self.with_layers(count)._plan(seed, tests, line_graphs), self.rounds, self.layers)

    def _plan(self, seed: int, tests: Sequence[str], line_graphs: Sequence[int]) -> "Plan":
        from lgpe_cli.datasets.chains import parse_chains
        from lgpe_cli.questions.pairs.verdicts import Plan
        from lgpe_cli.wl.tests import Settings, default_test, parse_test

        custom = self.custom()
        own = [default_test(one) for one in custom]
        parsed = {test.name: test for test in (parse_test(name, custom) for name in self.test or [*tests, *own])}
        settings = Settings(seed, shortcuts=self.shortcuts)
        return Plan(list(parsed.values()), parse_chains(self.transform, self.line_graph or line_graphs), settings)
