"""Chains of theorems by which one test tells apart no more than another, on undirected graphs."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import networkx as nx

from lgpe_cli.encodings import distances, matrices, spectral
from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.wl.hierarchy import ALGEBRA, THEOREMS, THIS_TEST, theorems_about, with_all_powers
from lgpe_cli.wl.method import Test, Theorem
from lgpe_cli.wl.tests import parse_test

_PART = "it is the same test with less to start from, or with a smaller number"
_WALKS = "pswl counts the weighted walks between two nodes, of which each of the encodings is a function"
_FROM_WALKS = {encoding.name for module in (distances, matrices, spectral) for encoding in module.ENCODINGS}
_BARE = "ψ"
_AUGMENTED = "ψ-wl"


@dataclass(frozen=True)
class _Definition:
    """A test without its spelling. Each encoding comes with how far it reaches, such as its highest power."""

    method: str
    number: int
    encodings: frozenset[tuple[Hashable, float]]

    def is_part_of(self, other: "_Definition") -> bool:
        """Every method reads out at least the multiset of its encodings' values."""
        if self.method not in (other.method, _BARE) or self.number > other.number:
            return False
        return all(
            any(encoding == same and reach <= further for same, further in other.encodings)
            for encoding, reach in self.encodings
        )


class Proofs:
    """What the theorems say about some tests.

    With `connected`, those that hold for connected graphs count too. With `all_powers`, a stack of powers that was
    given no number stands for all its powers, as it does in the theorems. They are about tests that run until
    their colours are `stable`; of tests that stop sooner, it is only known that each equals itself.
    """

    def __init__(
        self, tests: Sequence[Test], connected: bool = False, all_powers: bool = False, stable: bool = True
    ) -> None:
        self._stable = stable
        self._all_powers = all_powers
        self._steps = nx.DiGraph()
        for theorem in THEOREMS:
            if connected or not theorem.connected:
                self._add(theorem)
        for test in tests:
            definition = _definition(test, all_powers)
            self._steps.add_node(definition)
            for theorem in (*theorems_about(test), *_about_encodings(test)):
                self._add(theorem, definition)
        for part, whole in permutations(list(self._steps), 2):
            if part.is_part_of(whole) and not self._steps.has_edge(part, whole):
                self._steps.add_edge(part, whole, source=_PART)

    def sources(self, weaker: Test, stronger: Test) -> list[str] | None:
        """The sources of a shortest chain by which `stronger` separates all that `weaker` does; None if there is none.

        >>> tests = [parse_test("swl-vs"), parse_test("rd-sswl")]
        >>> Proofs(tests).sources(*tests)[0], Proofs(tests).sources(*reversed(tests))
        ('Zhang et al. 2023', None)
        """
        start, end = (_definition(test, self._all_powers) for test in (weaker, stronger))
        if start == end:
            return ["it is the same test"]
        if not self._stable or not nx.has_path(self._steps, start, end):
            return None
        chain = pairwise(nx.shortest_path(self._steps, start, end))
        return list(dict.fromkeys(self._steps.edges[step]["source"] for step in chain))

    def _add(self, theorem: Theorem, tested: _Definition | None = None) -> None:
        weaker, stronger = (
            tested if name == THIS_TEST else _definition(parse_test(name), all_powers=True)
            for name in (theorem.weaker, theorem.stronger)
        )
        self._steps.add_edge(weaker, stronger, source=theorem.source)
        if theorem.equal:
            self._steps.add_edge(stronger, weaker, source=theorem.source)


def _about_encodings(test: Test) -> Iterator[Theorem]:
    """The bounds on a stack of encodings that do not follow from those on its members."""
    if test.stack is None:
        return
    if all(member.user is None and member.name in _FROM_WALKS for member in test.stack.members):
        if test.method.name in (_BARE, _AUGMENTED, "ψ+adj-wl"):
            yield Theorem(THIS_TEST, "pswl", _WALKS)
        elif test.method.name in ("ψ-2wl", "3-wl"):
            yield Theorem(THIS_TEST, "3-wl", ALGEBRA)


def _definition(test: Test, all_powers: bool) -> _Definition:
    if test.method.code:  # A user's method may bear a built-in name.
        return _Definition(test.digest, 0, frozenset())
    method = _AUGMENTED if test.method.name == "ψ+adj-wl" else test.method.name
    members = test.stack.members if test.stack else ()
    return _Definition(method, test.number, frozenset(_reach(member, all_powers) for member in members))


def _reach(member: Member, all_powers: bool) -> tuple[Hashable, float]:
    """The encoding, and a number that is larger where it holds more. Nothing is assumed of a user's."""
    if member.user:
        return Stack((member,)).digest, 0
    has_powers = with_all_powers(member.name, "k") != member.name
    unbounded = member.given is None and (member.k == 0 or (all_powers and has_powers))
    return (member.name, member.transposed), math.inf if unbounded else member.k
