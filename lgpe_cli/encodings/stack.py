"""Names such as `spd+rwse:8+rrwp.T`, and the floating-point values that they stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lgpe_cli.encodings.catalogue import ENCODINGS
from lgpe_cli.encodings.eigenvectors import Eigenvectors, laplacian_eigenvectors
from lgpe_cli.encodings.encoding import Encoding, diagonal
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import UserCode


class UnknownEncoding(InputError):
    """A name that is no encoding's, as against one that is used wrongly."""


@dataclass(frozen=True)
class Member:
    """One encoding of a stack. `given` is the k of `name:k`."""

    name: str
    given: int | None = None
    transposed: bool = False
    user: UserEncoding | None = None

    def __str__(self) -> str:
        name = self.name if self.given is None else f"{self.name}:{self.given}"
        return f"{name}.T" if self.transposed else name

    @property
    def encoding(self) -> Encoding:
        return self.user.encoding(self.given) if self.user else ENCODINGS[self.name]

    @property
    def absolute(self) -> bool:
        return (self.user or self.encoding).absolute

    @property
    def k(self) -> int:
        return self.given or self.encoding.default or 0

    def oriented(self, values: np.ndarray) -> np.ndarray:
        """A batch of this member's values, transposed if its name says so."""
        return values.swapaxes(1, 2) if self.transposed else values

    def floating(self, a: np.ndarray) -> np.ndarray:
        return self.oriented(self.encoding.floating(a, self.k))


@dataclass(frozen=True)
class Stack:
    members: tuple[Member, ...]

    @cached_property
    def name(self) -> str:
        return "+".join(map(str, self.members))

    @cached_property
    def absolute(self) -> bool:
        return all(member.absolute for member in self.members)

    @cached_property
    def rough_channels(self) -> int:
        return sum(member.k + 1 for member in self.members)

    @property
    def digest(self) -> str:
        """Changes with the name and with any user's code."""
        code = [m.user.code for m in self.members if m.user]
        return repr((self.name, self.absolute, [c.digest if isinstance(c, UserCode) else id(c) for c in code]))

    @property
    def has_user_file(self) -> bool:
        return any(member.user and isinstance(member.user.code, UserCode) for member in self.members)

    def require_meaning(self, directed: bool) -> None:
        for member in self.members if directed else ():
            if not member.encoding.directed:
                fit = ", ".join(name for name, e in ENCODINGS.items() if e.directed and "powers" not in name)
                raise InputError(
                    f"{member.name} has no meaning on a directed graph; pass {option(directed=False)}, or use {fit}"
                )

    def require_weights_apply(self, way_out: str) -> None:
        for member in self.members:
            if not member.encoding.weighted:
                raise InputError(f"{member.name} takes no weights, but the graph has some; {way_out}")

    def floating(self, a: np.ndarray) -> np.ndarray:
        """The float64 values on a batch (b, n, n): (b, n, c) if all members are absolute, else (b, n, n, c)."""
        a = np.asarray(a, np.uint8)
        self.require_meaning(not np.array_equal(a, a.swapaxes(1, 2)))
        return self.join([member.floating(a) for member in self.members])

    def join(self, parts: list[np.ndarray]) -> np.ndarray:
        """Stack batches of values. Among relative members, an absolute one gains a channel that marks the diagonal."""
        if not self.absolute:
            parts = [_on_diagonal(part) if m.absolute else part for m, part in zip(self.members, parts, strict=True)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def parse_stack(name: str, custom: Sequence[UserEncoding] = ()) -> Stack:
    return Stack(tuple(_member(part.strip(), custom) for part in name.split("+")))


def eigenvectors_of(graph: Graph, encoding: Member) -> Eigenvectors:
    """`encoding` is `lappe` or `lappe-sym`."""
    return laplacian_eigenvectors(graph, encoding.k, normalised=encoding.name == "lappe-sym")


def _member(text: str, custom: Sequence[UserEncoding]) -> Member:
    users = {encoding.name: encoding for encoding in custom}
    match = re.fullmatch(r"([\w-]+)(\.[Tt])?(?::(\d{1,9}))?(\.[Tt])?", text)
    name = match and (match[1] if match[1] in users else match[1].lower())
    if not match or name is None or name not in {*users, *ENCODINGS}:
        raise UnknownEncoding(str(unknown("encoding", text, [*ENCODINGS, *users])))
    member = Member(name, int(match[3]) if match[3] else None, bool(match[2] or match[4]), users.get(name))
    if member.transposed and member.absolute:
        raise InputError(f"{name} is absolute, and has no transpose")
    _check_number(member)
    return member


def _check_number(member: Member) -> None:
    name, valid = member.name, member.encoding.valid_numbers
    if member.given is None:
        if valid and member.encoding.default is None:
            raise InputError(f"{name} needs its number, as in {name}:{valid[1]}")
    elif valid is None:
        raise InputError(f"{name} takes no number; write {name}")
    elif member.given not in valid:
        raise InputError(f"the number in {member} must lie between {valid[0]} and {valid[-1]}")


def _on_diagonal(values: np.ndarray) -> np.ndarray:
    b, n, channels = values.shape
    result = np.zeros((b, n, n, channels + 1), values.dtype)
    diagonal(result)[..., :-1], diagonal(result)[..., -1] = values, 1
    return result
