"""The random choices behind an exact run: primes, square roots and random functions."""

import hashlib
import math
import struct
from collections.abc import Callable

import numpy as np
from flint import fmpz

from lgpe_cli.arithmetic.modular import field
from lgpe_cli.residues import kernels

MAX_DRAWS = kernels.PHILOX_WIDTH

ROOTED_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)
"""For a model that takes the root of a count, these get square roots modulo each prime, so that its √d·√d is d."""

# By quadratic reciprocity, they do exactly if the prime is ±1 modulo 8 and ± a square, with the same sign, modulo each.
_MODULI = (8, *ROOTED_PRIMES[1:])
_PERIOD = math.prod(_MODULI)
_UNITS = [_PERIOD // m * pow(_PERIOD // m, -1, m) for m in _MODULI]  # For the Chinese remainder theorem.


class NeedsRoots(Exception):
    """The run took the root of a count, and must start again on draws that have such roots."""


class Draws:
    """A *draw* is a random prime, with a random residue for each variable. Runs that are compared share their draws.

    Few primes have square roots of the `ROOTED_PRIMES`, which weakens the error bound. So only a run that needs those
    asks `with_roots`.
    """

    def __init__(self, count: int, rng: np.random.Generator, with_roots: bool = True) -> None:
        assert 1 <= count <= MAX_DRAWS
        self.count = count
        self.primes = [draw_prime(rng, rooted_candidate if with_roots else odd_candidate) for _ in range(count)]
        self.fields = np.array([field(p) for p in self.primes], np.int64)
        self.one = self._residues([1] * count)
        rooted = ROOTED_PRIMES if with_roots else ()
        self.roots = {q: self._residues([_either_root(q, p, rng) for p in self.primes]) for q in rooted}
        self._secret = rng.bytes(16)
        self._keys: dict[str, tuple[int, ...]] = {}

    def images(self, name: str, arguments: np.ndarray) -> np.ndarray:
        """The random function of this name, applied to each entry. It reads all draws of an entry together."""
        if name not in self._keys:
            self._keys[name] = struct.unpack("<qq", hashlib.shake_128(self._secret + name.encode()).digest(16))
        return kernels.random_images(flat_by_draw(arguments), self._keys[name], self.fields).reshape(arguments.shape)

    def variables(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """An independent random residue for each distinct integer."""
        return self.images(name, np.broadcast_to(numbers.astype(np.int64), (self.count, *numbers.shape)))

    def _residues(self, integers: list[int]) -> np.ndarray:
        return np.array([(x << 64) % p for x, p in zip(integers, self.primes, strict=True)], np.int64)


def draw_prime(rng: np.random.Generator, draw_candidate: Callable[[np.random.Generator], int]) -> int:
    """A prime of 60 bits, uniform among the candidates."""
    while True:
        candidate = draw_candidate(rng)
        if 2**59 <= candidate < 2**60 and fmpz(candidate).is_prime():
            return candidate


def odd_candidate(rng: np.random.Generator) -> int:
    return int(rng.integers(2**59, 2**60)) | 1


def rooted_candidate(rng: np.random.Generator) -> int:
    """A number of about 60 bits. If it is prime, all the `ROOTED_PRIMES` are squares modulo it."""
    squares = [1, *(rng.integers(1, _MODULI[1:]) ** 2).tolist()]
    remainder = sum(square * unit for square, unit in zip(squares, _UNITS, strict=True))
    sign = 1 if rng.integers(2) else -1
    return sign * remainder % _PERIOD + _PERIOD * int(rng.integers(2**59 // _PERIOD, 2**60 // _PERIOD + 1))


def flat_by_draw(residues: np.ndarray) -> np.ndarray:
    """Residues as the kernels take them: one contiguous, writable row for each draw."""
    return contiguous(residues).reshape(len(residues), -1)


def contiguous(array: np.ndarray) -> np.ndarray:
    """Numba would compile each kernel again for an array that is read-only."""
    return array if array.flags.carray else np.array(array, order="C")


def _either_root(square: int, p: int, rng: np.random.Generator) -> int:
    root = int(fmpz(square).sqrtmod(p))
    return root if rng.integers(2) else p - root
