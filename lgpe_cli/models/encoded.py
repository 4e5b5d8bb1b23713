"""The encoding that a model gets: in floats, with a cache on disk, and as exact codes for a run on residues."""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.encodings.any_size import flat_codes
from lgpe_cli.encodings.encoding import laplacian
from lgpe_cli.encodings.stack import Stack, parse_stack
from lgpe_cli.graphs.collection import Collection, groups, pointers
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.networks.published.encodings import eigenpairs
from lgpe_cli.support.errors import InputError, require_memory
from lgpe_cli.support.files import atomic
from lgpe_cli.support.spelling import option

_CHUNK = 2**20
_CACHE_VERSION = 1


@dataclass(frozen=True)
class Spectrum:
    """What the learned `spe` encoding starts from: the Laplacian's eigenvectors, and its eigenvalues in every row."""

    dtype: str = "float64"
    name = "spe"
    absolute = False

    @property
    def digest(self) -> str:
        return f"spe in {self.dtype}"

    def floating(self, a: np.ndarray) -> np.ndarray:
        if not np.array_equal(a, a.mT):
            raise InputError(f"spe has no meaning on a directed graph; pass {option(directed=False)}")
        values, vectors = np.linalg.eigh(laplacian(a)) if self.dtype == "float64" else eigenpairs(a.astype(self.dtype))
        return np.stack(np.broadcast_arrays(vectors, values[:, None]), -1)


FloatEncoding = Stack | Spectrum


def encode(graphs: Sequence[Graph], encoding: FloatEncoding | None, memory: float | None = None) -> list[np.ndarray]:
    """Each graph's encoding, (n, c) or (n, n, c). With no encoding, or no nodes, it is (n, 0)."""
    values = [np.empty((g.n, 0)) for g in graphs]
    if encoding is None:
        return values
    sizes = np.array([g.n for g in graphs])
    # One edge shows how many channels there are before the large graphs are touched. A user's code may need more.
    known = isinstance(encoding, Spectrum) or not any(member.user for member in encoding.members)
    channels = encoding.floating(1 - np.eye(2, dtype=np.uint8)[None]).shape[-1] if known else 1
    kept = channels * float((sizes ** (1 if encoding.absolute else 2)).sum())
    require_memory(f"the encoding {encoding.name}", 8 * (2 * kept + 6 * float(sizes.max(initial=0)) ** 2), memory)
    for same in groups(sizes):
        n = sizes[same[0]]
        for chunk in np.array_split(same, min(len(same), 1 + len(same) * n * n // _CHUNK)) if n else []:
            for i, value in zip(chunk, encoding.floating(np.stack([graphs[i].dense() for i in chunk])), strict=True):
                values[i] = value
    return values


def encode_cached(
    graphs: Sequence[Graph], encoding: FloatEncoding | None, folder: Path, memory: float | None = None
) -> list[np.ndarray]:
    """`encode`, computed once for the same graphs and code. A damaged or read-only cache is passed over."""
    if encoding is None:
        return encode(graphs, None)
    key = repr((_CACHE_VERSION, encoding.digest, [g.unlabelled().digest() for g in graphs]))
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"
    shapes = [(g.n,) if encoding.absolute else (g.n, g.n) for g in graphs]
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        rows = stored["values"]
        parts = np.split(rows, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(*shape, rows.shape[1]) for part, shape in zip(parts, shapes, strict=True)]
    values = encode(graphs, encoding, memory)
    # ValueError: the widths differ, which `Features` reports.
    with suppress(OSError, ValueError), atomic(path) as stream:
        np.savez(stream, values=np.concatenate([v.reshape(-1, v.shape[-1]) for v in values if len(v)]))
    return values


# What an exact run knows of an encoding: integers that are equal only where its values are.


def encoding_codes(
    encoding: FloatEncoding, graphs: Sequence[Graph], rng: np.random.Generator, memory: float | None = None
) -> tuple[list[np.ndarray], bool]:
    """A code for each node, (n,), or pair of nodes, (n, n); and whether a user's floats were grouped by a tolerance.

    The tolerance is the fine one, so that no difference is lost. The learned V diag(f(Λ)) Vᵀ sees the projections on
    the eigenspaces at a pair, and the whole spectrum.
    """
    collection = Collection.of(graphs)
    stack = encoding if isinstance(encoding, Stack) else parse_stack("eigenspaces")
    if not collection.sizes.any():
        return [np.zeros((0,) if stack.absolute else (0, 0), np.int64)] * len(graphs), False
    groupings = flat_codes(stack, collection, rng, memory)
    finest = groupings[-1]
    arrays = np.split(finest.nodes.astype(np.int64), collection.node_ptr[1:-1])
    if finest.pairs is not None:
        pairs = np.split(finest.pairs.astype(np.int64), pointers(collection.sizes**2)[1:-1])
        count = int(finest.pairs.max()) + 1
        further = _beside_pairs(encoding, graphs, arrays)
        arrays = [more * count + codes.reshape(more.shape) for more, codes in zip(further, pairs, strict=True)]
    return arrays, len(groupings) > 1


def require_exact_form(encoding: FloatEncoding | None) -> None:
    """A stack is scaled channel by channel, which the symmetries of eigenvectors would not survive."""
    for member in encoding.members if isinstance(encoding, Stack) else ():
        if not member.encoding.defines_test:
            way_out = f"pass {option(pe=str(member))} alone, and make the others in {option('pre_transform')}"
            raise InputError(f"{member.name} can be stacked only in training; {way_out}")


def _beside_pairs(encoding: FloatEncoding, graphs: Sequence[Graph], node_codes: list[np.ndarray]) -> list[np.ndarray]:
    """What else a value at a pair depends on: the spectrum for `spe`, or absolute members on the diagonal."""
    if not isinstance(encoding, Stack):
        return [np.full((g.n, g.n), spectrum) for g, spectrum in zip(graphs, _spectra(graphs), strict=True)]
    if any(member.absolute for member in encoding.members):
        return [np.diag(codes + 1) for codes in node_codes]
    return [np.zeros((g.n, g.n), np.int64) for g in graphs]


def _spectra(graphs: Sequence[Graph]) -> list[int]:
    """Number the graphs by the characteristic polynomials of their Laplacians."""
    from flint import fmpz_mat

    laplacians = (fmpz_mat((np.diag(graph.degrees()) - graph.dense()).tolist()) for graph in graphs)
    return in_order(str(laplacian.charpoly()) for laplacian in laplacians).tolist()
