"""The colours of the cells of several graphs, and what a test reads out of them."""

from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.arithmetic.modular import Field, add, field, multiply
from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.graphs.collection import pointers
from lgpe_cli.support.compiled import helper, loop

MERSENNE = field(2**61 - 1)


@dataclass(frozen=True)
class Colouring:
    """Colours numbered by one table. Graph `members[i]` owns the rows `ptr[i]:ptr[i+1]`.

    The readout is the multiset of a graph's colours, in which each cell of a row counts `weights[row]` times.
    """

    colours: np.ndarray
    count: int
    members: np.ndarray
    ptr: np.ndarray
    weights: np.ndarray
    ends_pool: np.ndarray | None = None
    """For a readout in steps, whether each row is the last of its pool. The cells of a row then make one multiset,
    the rows of a pool a second, and the pools, each with the weight of its rows, a third."""

    @classmethod
    def of(cls, colours: np.ndarray, count: int) -> "Colouring":
        """The colouring with a row for each graph of a batch."""
        b = len(colours)
        return cls(colours.reshape(b, -1), count, np.arange(b), np.arange(b + 1), np.ones(b, np.int64))

    def rows(self, i: int) -> slice:
        return slice(self.ptr[i], self.ptr[i + 1])

    def keep(self, wanted: np.ndarray) -> "Colouring":
        """The colouring of the members for which `wanted` is true."""
        if wanted.all():
            return self
        sizes = np.diff(self.ptr)
        rows = np.repeat(wanted, sizes)
        return replace(
            self,
            colours=self.colours[rows],
            members=self.members[wanted],
            ptr=pointers(sizes[wanted]),
            weights=self.weights[rows],
            ends_pool=None if self.ends_pool is None else self.ends_pool[rows],
        )


def histograms(state: Colouring, salt: np.ndarray, prints: np.ndarray | None = None) -> np.ndarray:
    """A random image of each member's readout, with the cells' fingerprints as part of their colours if given.

    `salt` has a random word for each colour, and one more.
    """
    prints = np.empty((0, 0), np.uint64) if prints is None else prints.reshape(state.colours.shape)
    ends_pool = np.empty(0, bool) if state.ends_pool is None else state.ends_pool
    images = np.empty(len(state.members), np.int64)
    _histograms(state.colours, salt, prints, state.ptr, state.weights, ends_pool, images, MERSENNE)
    return images


def row_multisets(colours: np.ndarray) -> list[bytes]:
    """For each row of a matrix, a value that stands for its multiset."""
    rows = np.ascontiguousarray(np.sort(colours, axis=1))
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel().tolist()


@loop
def _histograms(
    colours: np.ndarray,
    salt: np.ndarray,
    prints: np.ndarray,
    ptr: np.ndarray,
    weights: np.ndarray,
    ends_pool: np.ndarray,
    images: np.ndarray,
    f: Field,
) -> None:
    """A multiset's image is the sum, modulo a prime, of a random 60-bit number for each of its members."""
    pool_salt = salt[-1]
    for graph in range(len(images)):
        image = pool = 0
        for row in range(ptr[graph], ptr[graph + 1]):
            total = 0
            for i in range(colours.shape[1]):
                word = salt[np.uint32(colours[row, i])]
                if len(prints):
                    word += prints[row, i]
                total = add(total, _sixty_bits(word), f)
            if len(ends_pool):
                pool = add(pool, _sixty_bits(pool_salt + np.uint64(total)), f)
                if not ends_pool[row]:
                    continue
                total = _sixty_bits(pool_salt + np.uint64(pool))
                pool = 0
            image = add(image, multiply(total, weights[row], f), f)
        images[graph] = image


@helper
def _sixty_bits(word: np.uint64) -> int:
    return np.int64(mix(word) >> np.uint64(4))  # type: ignore[return-value]
