"""The names of tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from lgpe_cli.encodings.stack import Stack, parse_stack
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.errors import InputError, require_count

Kind = Literal["multiset", "nodes", "pairs", "folklore"]

TESTS = {
    "1-wl": "colour refinement: c(v) ← (c(v), {{c(w) : w next to v}}); also called 2-wl and 1-fwl",
    "3-wl": "2-fwl: c(u,v) ← (c(u,v), {{(c(u,w), c(w,v)) : w}})",
    "4-wl": "3-fwl, the same on triples; 5-wl, 6-wl, … follow",
    "ψ": "the multiset of the encoding's values, as in rwse or spd+rd",
    "ψ-wl": "RPE-augWL: c(v) ← (c(v), {{(c(u), ψ(v,u)) : u}}), as in rd-wl",
    "ψ-2wl": "RPE-2-WL: c(u,v) ← (c(u,v), {{c(u,w) : w}}, {{c(w,v) : w}}), from ψ",
    "ψ-3wl": "3-wl started from ψ",
}
_SUFFIXES: dict[str, tuple[Kind, int]] = {"": ("multiset", 0), "-wl": ("nodes", 1), "-2wl": ("pairs", 1)}
_SUFFIXES["-3wl"] = "folklore", 2


@dataclass(frozen=True)
class Test:
    """`k` is the folklore dimension: k-fwl colours k-tuples, and is (k+1)-wl."""

    __test__ = False  # Not a case for pytest to collect.

    name: str
    kind: Kind
    k: int
    stack: Stack | None = None

    @property
    def sparse(self) -> bool:
        """Whether this is colour refinement along the edges: `1-wl`, `adj-wl`, or `φ+adj-wl` for absolute φ."""
        relative = [str(m) for m in self.stack.members if not m.absolute] if self.stack else ["adj"]
        return self.kind == "nodes" and relative == ["adj"]

    @property
    def coded(self) -> Stack | None:
        """The members whose values must be computed. A sparse test reads `adj` off the edges."""
        members = [m for m in self.stack.members if m.absolute or not self.sparse] if self.stack else []
        return Stack(tuple(members)) if members else None

    @property
    def has_user_code(self) -> bool:
        return self.stack is not None and any(member.user for member in self.stack.members)

    @property
    def has_user_file(self) -> bool:
        """Whether user code comes from a file, and so can go to a worker process as a live function cannot."""
        return self.stack is not None and any(m.user and not callable(m.user.code) for m in self.stack.members)

    @property
    def digest(self) -> str:
        return repr((self.kind, self.k, self.stack and self.stack.digest))


def wl(k: int) -> Test:
    """k-WL in the numbering of both papers."""
    return Test(f"{k}-wl", "nodes" if k <= 2 else "folklore", max(k - 1, 1))


def parse_test(name: str, custom: Sequence[UserEncoding] = ()) -> Test:
    name = name.strip()
    if match := re.fullmatch(r"([1-9]\d{0,3})-?(f?)wl", name.lower()):
        test = wl(int(match[1]) + bool(match[2]))
        return Test(f"{match[1]}-{match[2]}wl", test.kind, test.k)
    suffix = next((suffix for suffix in _SUFFIXES if suffix and name.lower().endswith(suffix)), "")
    try:
        stack = parse_stack(name[: len(name) - len(suffix)], custom)
    except InputError as error:
        if not str(error).startswith("unknown encoding"):
            raise
        encodings = str(error).partition("choose from: ")[2]
        raise InputError(
            f"unknown test {name!r}; choose from: 1-wl, 2-wl, 3-wl, 4-wl, … (or 1-fwl, 2-fwl, …), or join encodings "
            f"with + and add -wl, -2wl, -3wl or nothing: {encodings}"
        ) from None
    for member in stack.members:
        if not member.user and member.builtin.exact is None:
            raise InputError(
                f"{member.name} depends on a choice of signs and bases and defines no test; use eigenspaces"
            )
    return Test(stack.name + suffix, *_SUFFIXES[suffix], stack)


@dataclass(frozen=True)
class Settings:
    """How to run a test. Only `rounds` can change a decided verdict."""

    seed: int = 0
    rounds: int | None = None
    memory: float | None = None
    """A limit in bytes; by default most of what is free."""
    shortcuts: bool = True
    symmetry: bool | None = None
    """Whether to compute one tuple of each orbit; by default where that pays."""

    def __post_init__(self) -> None:
        require_count("seed", self.seed)
        require_count("rounds", self.rounds or 0)
