"""The refinement loop that the tests share."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from lgpe_cli.arithmetic.numbering import split
from lgpe_cli.wl.colouring import Colouring, histograms

ERROR_BITS = 42
"""Refinement hides a difference with a chance below 2⁻⁴². Encodings and histograms have the rest of 2⁻⁴⁰."""

Fingerprints = Callable[[Colouring, np.random.Generator], np.ndarray]


class Stop(Enum):
    """When to stop, short of a limit on rounds. All but the first get every round right, and keep every graph."""

    WHEN_APART = auto()
    AT_FIRST_SPLIT = auto()
    WHEN_STABLE = auto()
    AT_START = auto()  # The caller takes the rounds one by one, from `each_round`.


@dataclass(frozen=True)
class Refinement:
    """One test, set up on some graphs. Its functions take a graph by its number, and cells in the order of rows."""

    start: Colouring
    fingerprints: Fingerprints | None
    """A fresh random uint64 image of what each cell sees; None if the test has no rounds."""
    miss: float
    """The most that the chance can be that cells which see different things get one fingerprint."""
    locate: Callable[[int, int], tuple[int, ...] | str]
    """The nodes of a graph's cell, or else its name."""
    node_colours: Callable[[int, np.ndarray], Sequence[Hashable]] | None = None
    """The colours of a graph's nodes, from those of its cells."""
    pair_colours: Callable[[int, np.ndarray], np.ndarray] | None = None
    """The colours (n, n) of its ordered pairs, likewise."""
    noun: str = ""
    """What a witness calls a cell, if it is no plain tuple of nodes."""
    exact_round: Callable[[Colouring], Colouring | None] | None = None
    """In place of fingerprints: the next colouring, or None if the round splits nothing."""


@dataclass(frozen=True)
class Refined:
    """What a test found, run as it is defined."""

    classes: np.ndarray
    """A number for each graph, equal for those that the test does not tell apart."""
    round: int | None = None
    """The first round that told any two apart."""
    last: Colouring | None = None
    """The final colours. Under `Stop.WHEN_APART` they cover only the graphs that share a class."""
    refinement: Refinement | None = None
    reason: str = ""
    """What a test that has no colours can say about its verdict."""
    numeric: bool = False
    """Whether floating-point values were grouped by a tolerance."""
    doubtful: bool = False
    """Whether the classes change with that tolerance."""


def on_nodes(start: Colouring, fingerprints: Fingerprints | None = None, miss: float = 0) -> Refinement:
    """The refinement whose cells are the nodes."""
    return Refinement(
        start, fingerprints, miss, lambda graph, cell: (cell,), lambda graph, colours: colours.ravel().tolist()
    )


def refine(
    refinement: Refinement, rng: np.random.Generator, rounds: int | None = None, stop: Stop = Stop.WHEN_APART
) -> Refined:
    """Refine until the colouring is stable, `rounds` have passed, or `stop` says so."""
    state = replace(refinement.start, colours=refinement.start.colours.copy())
    classes = _Classes(len(state.members), rng)
    classes.split(state, 0)
    if refinement.fingerprints is not None and stop is not Stop.AT_START:
        if stop is Stop.WHEN_APART and rounds is None:
            state = _until_apart(refinement.fingerprints, refinement.miss, state, classes, rng)
        else:
            for later in _round_by_round(refinement, state, classes, rng, rounds, stop):
                state = later
    if stop is Stop.WHEN_APART:
        state = state.keep(classes.shared(state))
    return Refined(classes.numbers, classes.round, state, refinement)


def each_round(
    refinement: Refinement, rng: np.random.Generator, rounds: int | None, stop: Stop = Stop.WHEN_STABLE
) -> Iterator[Refined]:
    """What `refine` finds with 0 rounds, with 1, and so on, for as long as anything changes."""
    classes = _Classes(len(refinement.start.members), rng)
    classes.split(refinement.start, 0)
    yield Refined(classes.numbers.copy(), classes.round, refinement.start, refinement)
    for state in _round_by_round(refinement, refinement.start, classes, rng, rounds, stop):
        yield Refined(classes.numbers.copy(), classes.round, state, refinement)


def wanted_rounds(done: Refined, rng: np.random.Generator, rounds: int | None, stop: Stop) -> Iterator[Refined]:
    """Each round of a run that stopped at its start, or else the end of the run alone."""
    return each_round(done.refinement, rng, rounds) if stop is Stop.AT_START and done.refinement else iter([done])


def words(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Uniform 64-bit words."""
    return rng.bit_generator.random_raw(shape)


def product_miss(factors: int, terms: int) -> float:
    """The chance that two unequal sums of `terms` products, each of `factors` uniform words, agree modulo 2⁶⁴.

    Their difference has a coefficient that 2 divides at most log₂(terms) times, and each factor adds a geometric
    number of twos: the chance is that of fewer than `factors` heads in the tosses below.
    """
    tosses = 64 - (max(terms, 1).bit_length() - 1) + factors - 1
    return sum(math.comb(tosses, heads) for heads in range(factors)) / 2**tosses


class _Classes:
    """The graphs' classes so far."""

    def __init__(self, graphs: int, rng: np.random.Generator) -> None:
        self.numbers = np.zeros(graphs, np.int32)
        self.count = 1
        self.round: int | None = None
        self.rng = rng

    def split(self, state: Colouring, this_round: int, prints: np.ndarray | None = None) -> None:
        """Split by the histograms of colours, joined with fingerprints if given."""
        own = self.numbers[state.members]
        self.count = split(own, self.count, histograms(state, words(self.rng, state.count + 1), prints))
        self.numbers[state.members] = own
        if self.round is None and self.count > 1:
            self.round = this_round

    def shared(self, state: Colouring) -> np.ndarray:
        """Whether each member still shares its class."""
        own = self.numbers[state.members]
        return np.bincount(own)[own] > 1


def _until_apart(
    fingerprints: Fingerprints, miss: float, state: Colouring, classes: _Classes, rng: np.random.Generator
) -> Colouring:
    """One fingerprint a round. A split that it misses is there for the next, so the end takes several quiet rounds."""
    changes = quiet = 0
    shared = classes.shared(state)
    while shared.any() and quiet < _trials(miss, (changes + 1) * (changes + 2)):
        state = state.keep(shared)
        prints = fingerprints(state, rng)
        classes.split(state, changes + 1, prints)
        shared = classes.shared(state)
        if not shared.any():  # Spares the numbering of colours that nobody needs.
            return state
        count = split(state.colours, state.count, prints)
        if count == state.count:
            quiet += 1
        else:
            changes += 1
            quiet = 0
        state = replace(state, count=count)
    if changes:
        classes.split(state, changes)
    return state


def _round_by_round(
    refinement: Refinement,
    state: Colouring,
    classes: _Classes,
    rng: np.random.Generator,
    rounds: int | None,
    stop: Stop,
) -> Iterator[Colouring]:
    """The colouring after each round that splits something."""
    done = 0
    while done != rounds:
        shared = classes.shared(state)
        if stop is Stop.AT_FIRST_SPLIT and not shared.all():
            break
        if stop is Stop.WHEN_APART:
            if not shared.any():
                break
            state = state.keep(shared)
        finer = _next_round(refinement, state, rng, rounds)
        if finer is None:
            break
        state = finer
        done += 1
        classes.split(state, done)
        yield state


def _next_round(
    refinement: Refinement, state: Colouring, rng: np.random.Generator, rounds: int | None
) -> Colouring | None:
    """With so many fingerprints that no two cells collide in any round. None if it splits nothing."""
    if refinement.fingerprints is None:
        return refinement.exact_round(state) if refinement.exact_round else None
    cells = 2.0 * state.colours.shape[1] * np.diff(refinement.start.ptr).max() + 2
    most_rounds = min(rounds or cells, cells)
    colours = state.colours.copy()
    count = state.count
    for _ in range(_trials(refinement.miss, cells**2 * most_rounds)):
        count = split(colours, count, refinement.fingerprints(state, rng))
    return None if count == state.count else replace(state, colours=colours, count=count)


def _trials(miss: float, events: float) -> int:
    """How many independent fingerprints bring the chance of any of `events` misses below the bound."""
    return math.ceil((ERROR_BITS + math.log2(events)) / -math.log2(miss))
