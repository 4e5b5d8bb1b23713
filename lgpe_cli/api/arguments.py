"""From the keywords of the Python interface to what the experiments take."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from lgpe_cli.datasets.chains import ChainSpec, parse_chain
from lgpe_cli.datasets.sources import Sources
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.formats import ReadOptions
from lgpe_cli.formats.notes import in_python_terms
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.models.as_test import model_methods, require_rounds_apply
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.support.errors import InputError, require_count
from lgpe_cli.support.remarks import collecting_remarks, remarks_so_far
from lgpe_cli.wl.rules import rule_method
from lgpe_cli.wl.tests import Custom, Test, only_models, parse_test, require_distinct

Functions = Mapping[str, Callable[..., Any]] | None


@contextmanager
def python_messages() -> Iterator[None]:
    """Collect remarks, and make a refusal advise keywords in place of the command line's options."""
    try:
        with collecting_remarks():
            yield
    except InputError as error:
        if len(error.args) == 1:
            error.args = (in_python_terms(str(error)),)
        raise


def sources_for(options: dict[str, Any], tests: Sequence[Test] = ()) -> Sources:
    refuse_unknown(options, [field.name for field in fields(ReadOptions) if field.name != "for_models"])
    return Sources(ReadOptions(**options, for_models=only_models(tests)))


def refuse_unknown(options: Mapping[str, Any], known: Sequence[str] = ()) -> None:
    for keyword in options:
        if keyword not in known:
            advice = f"; the keywords for reading graphs are: {', '.join(known)}" if known else ""
            raise InputError(f"unknown keyword {keyword!r}{advice}")


def parse_tests(names: str | Sequence[str], custom: Custom, rounds: int | None) -> list[Test]:
    tests = [parse_test(name, custom) for name in ([names] if isinstance(names, str) else names)]
    require_rounds_apply(tests, rounds)
    return tests


def chain_for(transform: ChainSpec | None, line_graph: int) -> Chain:
    return parse_chain(transform, require_count("line_graph", line_graph))


def take_own_code(options: dict[str, Any]) -> Custom:
    """Take the user's own encodings, rules and models out of `options`."""
    encodings = own_encodings(options.pop("rpe", None), options.pop("ape", None))
    rules = [rule_method(name, function) for name, function in (options.pop("rule", None) or {}).items()]
    models = options.pop("model", None) or {}
    if not isinstance(models, Mapping):
        raise InputError("model is a dictionary from names to models or their sources, such as {'mine': my_model}")
    methods = model_methods(list(models.items()), take_model_options(options), encodings, options.get("featuriser"))
    return require_distinct([*encodings, *rules, *methods])


def take_model_options(options: dict[str, Any]) -> ModelOptions:
    given = {own.name: options.pop(own.name, None) for own in fields(ModelOptions)}
    if isinstance(given["pe"], str):
        given["pe"] = (given["pe"],)
    return ModelOptions(**{name: value for name, value in given.items() if value is not None})


def model_notes() -> tuple[str, ...]:
    """What the models of this call have remarked."""
    return tuple(map(in_python_terms, remarks_so_far()))


def own_encodings(rpe: Functions, ape: Functions) -> list[UserEncoding]:
    relative = [UserEncoding(name, function) for name, function in (rpe or {}).items()]
    return relative + [UserEncoding(name, function, absolute=True) for name, function in (ape or {}).items()]
