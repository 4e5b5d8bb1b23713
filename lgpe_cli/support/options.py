"""How an option is declared: as one field of a dataclass, with its type, default and help.

The command line makes a flag of the field, and the Python interface a keyword and a part of the docstring. A command's
options are one dataclass, which inherits the groups that it shares with other commands.
"""

import ast
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from numbers import Real
from os import PathLike
from types import NoneType
from typing import Any, TypeVar, dataclass_transform, get_args

from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import flag, option

Group = TypeVar("Group")

Names = str | Sequence[str]
"""One name, or several."""
Counts = int | Sequence[int]
"""One whole number, or several to run in turn."""
Source = str | Callable[..., Any]
"""A user's code: `my_file.py:name`, `package.module:name`, or in Python the object itself."""
FileName = str | PathLike

REQUIRED: Any = MISSING
"""The default of an option that must be given."""
AS_IN_PYTHON = object()
"""The default on the command line, for an option that has no other there."""


@dataclass(frozen=True)
class Declaration:
    """What a field says of its option, beside the type and the default."""

    help: str
    """For both interfaces, so it names no other option."""
    metavar: str = ""
    """What stands for the value in `--help`."""
    in_python: str = ""
    """What the docstring adds to the help."""
    is_argument: bool = False
    """Whether the command line takes it by position, with no flag."""
    repeatable: bool = False
    """Whether the command line takes it several times, and passes on a list."""
    takes_the_rest: bool = False
    """Whether the Python function takes it as `*arguments`."""
    parse: Callable[[str, Any], Any] | None = None
    """From the keyword and what the command line got, to the value that a caller in Python would give."""
    command_default: Any = AS_IN_PYTHON
    """The default on the command line, if it differs."""
    least: int | None = None
    """With this, each value must be a whole number from `least` to `most`."""
    most: int | None = None
    in_key: bool = True
    """Whether `key_of` has its value. If not, whoever uses the value must put it in the key of a saved result."""


@dataclass_transform(frozen_default=True, kw_only_default=True)
def option_group(group: type[Group]) -> type[Group]:
    """Make a frozen dataclass of options that commands share, all of which Python takes by keyword."""
    return _quick_dataclass(group, kw_only=True)


@dataclass_transform(frozen_default=True)
def command_options(group: type[Group]) -> type[Group]:
    """Make a frozen dataclass of one command's options. Python takes those before `_: KW_ONLY` by position too."""
    return _quick_dataclass(group, kw_only=False)


def _quick_dataclass(group: Any, kw_only: bool) -> Any:
    """Writing the methods and a docstring for each class of options would add a quarter to every command's start."""
    group.__doc__ = group.__doc__ or group.__name__
    group.__init__ = _set_fields
    return dataclass(frozen=True, kw_only=kw_only, init=False, eq=False, repr=False)(group)


def _set_fields(options: Any, **values: Any) -> None:
    plain_defaults, factories = _defaults(type(options))  # type: ignore[arg-type]
    vars(options).update(plain_defaults | {name: factory() for name, factory in factories.items()} | values)


@cache
def _defaults(group: Any) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    factories = {member.name: member.default_factory for member in fields(group)}
    plain_defaults = {member.name: member.default for member in fields(group)}
    return plain_defaults, {name: factory for name, factory in factories.items() if factory is not MISSING}


def setting(help: str, metavar: str = "", *, default: Any = None, **details: Any) -> Any:
    """The field of an option. The `details` are those of a `Declaration`."""
    metadata = {"declaration": Declaration(help, metavar, **details)}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def argument(help: str, metavar: str, *, default: Any = REQUIRED, **details: Any) -> Any:
    """The field of an option that the command line takes by position."""
    return setting(help, metavar, default=default, is_argument=True, **details)


def options_of(group: Any) -> list[Field]:
    """The fields of a class that are declared as options, those that Python takes by position first."""
    declared = [member for member in fields(group) if "declaration" in member.metadata]
    return sorted(declared, key=lambda member: bool(member.kw_only))


def declaration_of(member: Field) -> Declaration:
    return member.metadata["declaration"]


def default_of(member: Field) -> Any:
    return member.default if member.default_factory is MISSING else member.default_factory()


def types_of(member: Field) -> tuple[Any, ...]:
    """The alternatives of a field's type."""
    return get_args(member.type | None)  # type: ignore[operator]


def group_from(options: Any, group: type[Group], **changes: Any) -> Group:
    """One group of options, with the values that a command's options have for it, and any `changes`."""
    names = _names_in_common(type(options), group)  # type: ignore[arg-type]
    return group(**{name: getattr(options, name) for name in names} | changes)


@cache
def _names_in_common(first: Any, second: Any) -> set[str]:
    return {member.name for member in fields(first)} & {member.name for member in fields(second)}


def changed_options(options: Any) -> list[Field]:
    """The fields of the options that are not at their defaults."""
    declared = _options_by_name(type(options))  # type: ignore[arg-type]
    return [member for name, member in declared.items() if not _is_default(member, getattr(options, name))]


@cache
def _options_by_name(group: Any) -> dict[str, Field]:
    return {member.name: member for member in options_of(group)}


def key_of(options: Any) -> str:
    """What the options add to the key of a saved result. One that is at its default adds nothing."""
    members = [member for member in changed_options(options) if declaration_of(member).in_key]
    return " ".join(f"{member.name}={getattr(options, member.name)!r}" for member in members)


def checked_options(group: Callable[..., Group], given: Mapping[str, Any]) -> Group:
    """The group with the values that a user gave, through either interface.

    None stands for the default, unless the option's type has None. An option whose default is `()` holds a tuple.
    """
    values = {}
    for member in filter(None, map(_options_by_name(group).get, given)):
        value, default = given[member.name], default_of(member)
        if value is None and default is not REQUIRED and NoneType not in get_args(member.type):
            continue
        if value is not None and declaration_of(member).least is not None:
            value = [_count(member, one) for one in value] if is_several(value) else _count(member, value)
        values[member.name] = tuple(as_list(value)) if default == () else value
    return group(**values)


def is_several(given: Any) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def as_list(given: Any) -> list[Any]:
    """An option's values: none, one, or several."""
    if given is None:
        return []
    return list(given) if is_several(given) else [given]


def parse_dictionary(name: str, texts: Sequence[str]) -> dict[str, str]:
    """For an option that the command line repeats as KEY=VALUE, and Python gives as a dictionary.

    >>> parse_dictionary("roles", ["coords=position", "rev=arc-index"])
    {'coords': 'position', 'rev': 'arc-index'}
    """
    entries: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag(name)} takes a name and a value with = between them, not {text!r}")
        if key in entries:
            raise InputError(f"{flag(name)} gives two values one name, {key!r}")
        entries[key] = value
    return entries


def parse_arguments(name: str, texts: Sequence[str]) -> dict[str, Any]:
    """For the arguments of a user's code. Each value is a Python literal, true or false, or else text.

    >>> parse_arguments("model_arg", ["heads=2", "add-loops=false", "act=relu"])
    {'heads': 2, 'add_loops': False, 'act': 'relu'}
    """
    arguments = {}
    for text in texts:
        key, equals, value = text.partition("=")
        key = key.strip().replace("-", "_")
        if not equals or not key.isidentifier():
            raise InputError(f"{flag(name)} takes KEY=VALUE, such as heads=2, not {text!r}")
        try:
            arguments[key] = ast.literal_eval(value.title() if value in ("true", "false") else value)
        except (ValueError, SyntaxError, TypeError):
            arguments[key] = value
    return arguments


def _is_default(member: Field, value: Any) -> bool:
    """An array or a `Data` cannot be compared with `==`, so only values of the default's own type are."""
    default = default_of(member)
    if isinstance(default, tuple) and isinstance(value, list):
        value = tuple(value)
    return value is default or (isinstance(value, type(default)) and value == default)


def _count(member: Field, value: Any) -> int:
    least, most = declaration_of(member).least or 0, declaration_of(member).most
    is_whole = isinstance(value, Real) and value % 1 == 0
    if not is_whole or not least <= value <= (most or math.inf):
        allowed = f"from {least} up" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{option(member.name)} takes a whole number {allowed}, not {excerpt(value)}")
    return int(value)
