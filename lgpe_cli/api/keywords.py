"""The keywords that functions share, each declared once.

A function takes a group as `**options: Unpack[Group]`, which editors and type checkers spell out. `public` does the
same for `help()` and for notebooks, which read the signature of the running function.
"""

import functools
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields
from difflib import get_close_matches
from os import PathLike
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args

from lgpe_cli.datasets.chains import ChainSpec
from lgpe_cli.formats import ReadOptions
from lgpe_cli.formats.notes import in_python_terms
from lgpe_cli.models.options import ModelOptions, Source
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import collecting_remarks
from lgpe_cli.support.spelling import options_as_keywords

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Names = str | Sequence[str]
"""One name, or several."""
Counts = int | Sequence[int]
"""One number, or several to run in turn."""


class Understanding(TypedDict, total=False):
    """How to understand graphs, whatever their format."""

    ignore_labels: bool
    node_label: Names | None
    edge_label: Names | None
    simplify: bool
    directed: bool | None
    columns: str | Sequence[str | int] | None
    header: bool | None
    text_encoding: str | None
    node_target: str | None
    target: Names | None
    missing: str | float | Sequence[str | float] | None
    smiles_column: str | int | None
    skip_invalid: bool
    featuriser: Source | None
    seed: int


class Reading(Understanding, total=False):
    format: str | None


class Limits(TypedDict, total=False):
    """In seconds, and in bytes."""

    timeout: float | None
    memory: float | None


class Running(Limits, total=False):
    jobs: int | None
    seed: int


class Chaining(TypedDict, total=False):
    """What is done to the graphs first."""

    line_graph: Counts | None
    transform: ChainSpec | None


class Encodings(TypedDict, total=False):
    """The user's own encodings, by name."""

    rpe: Mapping[str, Source] | None
    ape: Mapping[str, Source] | None


class Feeding(Encodings, total=False):
    """How a model is built, fed and called."""

    pe: Names | None
    layers: Counts | None
    width: int | None
    model_arg: Mapping[str, Any] | None
    pre_transform: Source | None
    call: Source | None
    like: Any
    features: str | None
    featuriser: Source | None


class Asking(Feeding, total=False):
    """Which weights and batches of a model a question is about."""

    alone: bool
    checkpoint: str | PathLike | None
    weights: str


class OwnCode(Asking, total=False):
    """The user's own rules and models, by name."""

    rule: Mapping[str, Source] | None
    model: Mapping[str, Source] | None


class Testing(Chaining, Running, OwnCode, total=False):
    """For running tests on graphs that lgpe brings."""

    rounds: Counts | None
    shortcuts: bool


class TestingGraphs(Testing, Reading):
    """For running tests on the user's graphs."""


class TestingItems(TestingGraphs, total=False):
    """For running tests on graphs, or on their nodes or links."""

    items: Any
    item_columns: str | int | Sequence[str | int] | None
    keep_edges: bool


DEFAULTS: dict[str, Any] = {
    **{own.name: own.default for own in (*fields(ReadOptions), *fields(ModelOptions)) if own.default is not MISSING},
    "jobs": 1,
    "seed": 0,
    "shortcuts": True,
    "keep_edges": False,
    "preset": "default",
    "device": "auto",
    "audit": False,
    "untrained": True,
    "per_pair": False,
}
"""That of any other keyword is None."""

_SWITCHES = re.compile(r"(?<![^\s(])--(per-pair|matrix|members|bonds)\b")
_OPTIONS = re.compile(
    r"(?<![^\s(])--(timeout|part|rounds|layers|width|line-graph|transform|plot|pe|count|test|budget)\b(?!-)"
)


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Show the function's keywords, refuse others, collect remarks, and word refusals for a caller in Python."""
    signature = _spelled_out(inspect.signature(function))

    @functools.wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for keyword in keywords:
            if keyword not in signature.parameters:
                close = get_close_matches(keyword, signature.parameters, 1, 0.75)
                advice = f"did you mean {close[0]!r}?" if close else f"help({function.__name__}) lists them all"
                raise InputError(f"unknown keyword {keyword!r}; {advice}")
        try:
            with collecting_remarks(), options_as_keywords():
                return function(*arguments, **keywords)
        except InputError as error:
            if len(error.args) == 1:
                error.args = (with_keywords(str(error)),)
            raise

    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def with_keywords(message: str) -> str:
    """A message or a note, with keywords in place of the options for reading, for models and for running."""
    if "--" not in message:
        return message
    text = _SWITCHES.sub(lambda match: match[1].replace("-", "_") + "=True", in_python_terms(message))
    text = _OPTIONS.sub(lambda match: match[1].replace("-", "_") + "=", text)
    return type(message)(text.replace("--pairs", "ids="))


def _spelled_out(signature: inspect.Signature) -> inspect.Signature:
    """With a parameter for each keyword of the group. Forty annotations would bury the names, so it has none."""
    parameters = []
    for own in signature.parameters.values():
        if own.kind is own.VAR_KEYWORD:
            (group,) = get_args(own.annotation)
            names = group.__annotations__
            parameters += [inspect.Parameter(name, own.KEYWORD_ONLY, default=DEFAULTS.get(name)) for name in names]
        else:
            parameters.append(own.replace(annotation=own.empty))
    return inspect.Signature(parameters)
