"""The wording of notes and messages."""

from collections.abc import Iterable

from lgpe_cli.support.errors import excerpt


class Caveat(str):
    """A note on what the reader left out or inferred without being asked to."""


def prefixed(source: str, notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(type(note)(f"{source}: {note}") for note in notes)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(keys: Iterable[str]) -> str:
    return ", ".join(map(excerpt, keys))
