"""What an exact run knows of an encoding: integers that are equal only where its values are."""

from collections.abc import Sequence

import numpy as np
from flint import fmpz_mat

from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.encodings.any_size import flat_codes
from lgpe_cli.encodings.stack import Stack, parse_stack
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import FloatEncoding
from lgpe_cli.support.errors import InputError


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
    for member in encoding.members if isinstance(encoding, Stack) else ():
        if not member.encoding.defines_test:
            raise InputError(f"{member.name} depends on the order of the nodes, so a model with it has no ceiling")


def _beside_pairs(encoding: FloatEncoding, graphs: Sequence[Graph], node_codes: list[np.ndarray]) -> list[np.ndarray]:
    """What else a value at a pair depends on: the spectrum for `spe`, or absolute members on the diagonal."""
    if not isinstance(encoding, Stack):
        return [np.full((g.n, g.n), spectrum) for g, spectrum in zip(graphs, _spectra(graphs), strict=True)]
    if any(member.absolute for member in encoding.members):
        return [np.diag(codes + 1) for codes in node_codes]
    return [np.zeros((g.n, g.n), np.int64) for g in graphs]


def _spectra(graphs: Sequence[Graph]) -> list[int]:
    """Number the graphs by the characteristic polynomials of their Laplacians."""
    laplacians = (fmpz_mat((np.diag(graph.degrees()) - graph.dense()).tolist()) for graph in graphs)
    return in_order(str(laplacian.charpoly()) for laplacian in laplacians).tolist()
