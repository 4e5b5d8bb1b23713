"""The refinement loop that every dense test shares."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.compiled import kernel
from lgpe_cli.encodings.modular import Field, add, field, multiply
from lgpe_cli.encodings.numbering import mix, split
from lgpe_cli.graphs.collection import pointers

ERROR_BITS = 42
"""Refinement hides a difference with a chance below 2⁻⁴². Encodings and histograms have the rest of 2⁻⁴⁰."""
_MERSENNE = field(2**61 - 1)


@dataclass(frozen=True)
class Colouring:
    """The colours of the tuples of several graphs, numbered by one table.

    Graph `members[i]` owns the rows `ptr[i]:ptr[i+1]`, and each cell of a row stands for `weights[row]` tuples.
    """

    colours: np.ndarray
    count: int
    members: np.ndarray
    ptr: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, colours: np.ndarray, count: int) -> "Colouring":
        """The colouring with a row for each graph of a batch."""
        b = len(colours)
        return cls(colours.reshape(b, -1), count, np.arange(b), np.arange(b + 1), np.ones(b, np.int64))

    def rows(self, i: int) -> slice:
        return slice(self.ptr[i], self.ptr[i + 1])

    def keep(self, wanted: np.ndarray) -> "Colouring":
        sizes = np.diff(self.ptr)
        rows = np.repeat(wanted, sizes)
        return Colouring(
            self.colours[rows], self.count, self.members[wanted], pointers(sizes[wanted]), self.weights[rows]
        )


@dataclass(frozen=True)
class Rule:
    """One kind of test, set up on a batch of graphs."""

    start: Colouring
    fingerprints: Callable[[Colouring, np.random.Generator], np.ndarray] | None
    """A fresh random uint64 image of each cell's multiset; None if the test has no rounds."""
    miss: float
    """The most that the chance can be that two unequal multisets get one fingerprint."""
    locate: Callable[[int, int], tuple[int, ...]]
    """The nodes of a graph's cell."""
    diagonal: Callable[[int], np.ndarray]
    """The cell that holds each node's own colour in a graph."""


@dataclass(frozen=True)
class Outcome:
    classes: np.ndarray
    """A number for each graph, equal for those that the test does not tell apart."""
    round: int | None
    """The first round that told any two apart."""
    last: Colouring
    """The final colours of the graphs that share a class, or with `watch` of all."""


def refine(rule: Rule, rng: np.random.Generator, rounds: int | None = None, watch: str | None = None) -> Outcome:
    """Refine until the colouring is stable or `rounds` have passed, dropping each graph once it is alone in its class.

    With `watch`, no graph is dropped, and the colours are those of the first round that splits (`"split"`) or the
    stable ones (`"stable"`).
    """
    state = replace(rule.start, colours=rule.start.colours.copy())
    classes = _Classes(len(state.members))
    # To count rounds exactly, no two of the cells may collide in any round, so each round takes several fingerprints.
    cells = 2.0 * state.colours.shape[1] * np.diff(state.ptr).max() + 2
    counted = rounds is not None or watch is not None
    repeats = _trials(rule.miss, cells**2 * min(rounds or cells, cells)) if counted and rule.fingerprints else 1
    shared, done, quiet = classes.split(state, None, 0, rng), 0, 0
    while rule.fingerprints and done != rounds and (shared.all() or watch != "split") and (shared.any() or watch):
        if quiet >= (1 if counted else _trials(rule.miss, (done + 1) * (done + 2))):
            break
        if not watch and not shared.all():
            state = state.keep(shared)
        colours, count = state.colours.copy() if repeats > 1 else state.colours, state.count
        for _ in range(repeats):
            prints = rule.fingerprints(state, rng)
            shared = classes.split(state, prints, done + 1, rng)
            if not watch and not shared.any():
                return Outcome(classes.numbers, classes.round, state.keep(shared))
            count = split(colours, count, prints)
        done, quiet = (done, quiet + 1) if count == state.count else (done + 1, 0)
        state = replace(state, colours=colours, count=count)
    if done:
        shared = classes.split(state, None, done, rng)
    return Outcome(classes.numbers, classes.round, state if watch or shared.all() else state.keep(shared))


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


def _trials(miss: float, events: float) -> int:
    return math.ceil((ERROR_BITS + math.log2(events)) / -math.log2(miss))


class _Classes:
    """The graphs' classes so far."""

    def __init__(self, graphs: int) -> None:
        self.numbers, self.count = np.zeros(graphs, np.int32), 1
        self.round: int | None = None

    def split(self, state: Colouring, prints: np.ndarray | None, round_: int, rng: np.random.Generator) -> np.ndarray:
        """Split by the histograms of colours, joined with fingerprints if given. Returns who still shares a class."""
        prints = np.empty((0, 0), np.uint64) if prints is None else prints.reshape(state.colours.shape)
        images = _histograms(state.colours, words(rng, state.count), prints, state.ptr, state.weights, _MERSENNE)
        own = self.numbers[state.members]
        self.count = split(own, self.count, images)
        self.numbers[state.members] = own
        if self.round is None and self.count > 1:
            self.round = round_
        return np.bincount(own)[own] > 1


@kernel
def _histograms(
    colours: np.ndarray, salt: np.ndarray, prints: np.ndarray, ptr: np.ndarray, weights: np.ndarray, f: Field
) -> np.ndarray:
    """For each graph, the sum over its tuples of a random 60-bit number for their colour, modulo a prime."""
    images = np.zeros(len(ptr) - 1, np.int64)
    for graph in range(len(images)):
        for row in range(ptr[graph], ptr[graph + 1]):
            total = 0
            for i in range(colours.shape[1]):
                word = salt[np.uint32(colours[row, i])] + (prints[row, i] if len(prints) else np.uint64(0))
                total = add(total, np.int64(mix(word) >> np.uint64(4)), f)
            images[graph] = add(images[graph], multiply(total, weights[row], f), f)
    return images
