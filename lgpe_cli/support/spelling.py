"""How a message names an option: as a flag for the command line, and as a keyword for a caller in Python.

A message calls `option` where it names one, as in `f"pass {option(level='link')}"`. The interface that the user
came through has chosen the spelling by then, so a finished message is plain text, and nothing rewrites it.
A constant would be spelled once, on import, so a message that names an option is made inside a function.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

_as_keywords = ContextVar("as_keywords", default=False)

_FLAGS = {
    "format": "--input-format",
    "ids": "--pairs",
    "output_format": "--format",
    "roles": "--role",
    "source": "--from",
    "tests": "--test",
}
"""The flags that are not just their keywords with hyphens."""
_NEGATIONS = {"directed": "--undirected"}
"""The flags for False that are not just the flag with `no-` in front."""


def option(name: str = "", /, **setting: Any) -> str:
    """An option, given by its keyword alone or with a value, as the user would write it.

    >>> option("pre_transform"), option(simplify=True), option(header=False), option(level="link")
    ('--pre-transform', '--simplify', '--no-header', '--level link')
    >>> with options_as_keywords():
    ...     option("pre_transform"), option(simplify=True), option(header=False), option(level="link")
    ('pre_transform=', 'simplify=True', 'header=False', "level='link'")

    In a dictionary, `...` stands for a value that the user is to choose.

    >>> option(roles={"coords": "position"}), option(model_arg={"depth": ...})
    ('--role coords=position', '--model-arg depth=VALUE')
    """
    if name:
        return f"{name}=" if _as_keywords.get() else flag(name)
    ((name, value),) = setting.items()
    return _as_keyword(name, value) if _as_keywords.get() else _as_flag(name, value)


def flag(name: str) -> str:
    """The flag for a keyword. A message uses this directly for what only the command line has, such as `out`."""
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


def negated_flag(name: str) -> str:
    """The flag that sets a keyword to False."""
    return _NEGATIONS.get(name, flag(f"no_{name}"))


@contextmanager
def options_as_keywords(as_keywords: bool = True) -> Iterator[None]:
    """Within the block, messages are for a caller in Python. Elsewhere they name flags."""
    token = _as_keywords.set(as_keywords)
    try:
        yield
    finally:
        _as_keywords.reset(token)


def current_spelling() -> Callable[..., Any]:
    """A picklable `call(function, *arguments)`, which gives another thread or process the spelling of this one."""
    return partial(_call_with_spelling, _as_keywords.get())


def _call_with_spelling(as_keywords: bool, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    with options_as_keywords(as_keywords):
        return function(*arguments, **keywords)


def _as_flag(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return flag(name) if value else negated_flag(name)
    if isinstance(value, Mapping):
        return " ".join(f"{flag(name)} {key}={'VALUE' if entry is ... else entry}" for key, entry in value.items())
    if isinstance(value, list):
        return " ".join(_as_flag(name, entry) for entry in value)
    return f"{flag(name)} {value}"


def _as_keyword(name: str, value: Any) -> str:
    if isinstance(value, Mapping):
        entries = [f"{key!r}: {'VALUE' if entry is ... else repr(entry)}" for key, entry in value.items()]
        return f"{name}={{{', '.join(entries)}}}"
    return f"{name}={value!r}"
