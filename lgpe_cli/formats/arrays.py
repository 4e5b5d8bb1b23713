"""NumPy's .npy and .npz files, and adjacency matrices in memory. An array of text holds graph6, as BREC's do."""

import io
import math
import re
import tokenize
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from lgpe_cli.formats import graph6, molecules
from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect
from lgpe_cli.formats.folders import Folder
from lgpe_cli.formats.geometric import edge_index_ends, geometric_listing
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.options import ReadOptions, require_nodes
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

NPY_SIGNATURE = b"\x93NUMPY"
_NO_MATRIX = re.compile(r"x|y|.*(feat|attr|label).*", re.IGNORECASE)
_NAMED_ARRAYS = 12
_ARCHIVES_READ = (
    "an .npz is read if it has edge_index (2, arcs) with any x, edge_attr and y, "
    "or only adjacency matrices, or one from scipy.sparse.save_npz"
)
_BAD_HEADER = (ValueError, EOFError, SyntaxError, TypeError, tokenize.TokenError)


def matrix_listing(matrix: Any, source: str) -> Listing:
    """The nonzero entries of a NumPy array or a SciPy sparse matrix."""
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{source}: an adjacency matrix is square, but this array has the shape {matrix.shape}")
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{source}: an adjacency matrix holds real numbers, not {matrix.dtype}")
    require_nodes(matrix.shape[0], source)
    if isinstance(matrix, np.ndarray):
        ends = np.argwhere(matrix)
        weights = np.asarray(matrix)[tuple(ends.T)]
    else:
        entries = matrix.tocoo(copy=True)
        entries.eliminate_zeros()
        ends, weights = np.column_stack([entries.row, entries.col]), entries.data
    if len(bad := np.flatnonzero(~np.isfinite(weights))):
        raise InputError(f"{source}: the entry {tuple(ends[bad[0]].tolist())} is {weights[bad[0]]}")
    return Listing(source, matrix.shape[0], ends, Direction.BY_SYMMETRY, edges=Attributes({"weight": weights}))


def edge_index_listing(index: np.ndarray, source: str) -> Listing:
    """An `edge_index` that was saved alone. The nodes run from 0 to the largest, as in PyTorch Geometric."""
    ends = edge_index_ends(index, source)
    n = int(ends.max(initial=-1)) + 1
    require_nodes(n, source)
    isolated = n - len(np.unique(ends))
    notes = [f"the nodes are 0..{n - 1}, with {counted(isolated, 'isolated node')}"] if isolated else []
    return Listing(source, n, ends, Direction.UNSTATED, notes=notes)


def read_npy(data: bytes, source: str, options: ReadOptions) -> Collection:
    array = load(data, source)
    if array.dtype.kind in "SU":
        return _graph6_array(array, source, options)
    if array.ndim == 2 and len(array) == 2 != array.shape[1]:
        raise InputError(f"{source}: an array of two rows is no adjacency matrix; pass {option(format='edge-index')}")
    return collect(_matrices(array, source), options, source)


def read_npz(data: bytes, source: str, options: ReadOptions) -> Collection:
    """A matrix from `scipy.sparse.save_npz`, molecules, an `edge_index` with attributes, or dense matrices in order."""
    arrays = _archive(data, source, options)
    if "edge_ptr" in arrays:
        return molecules.from_arrays(arrays, source, options)
    if "edge_index" in arrays:
        listing = geometric_listing(arrays, _number_of_nodes(arrays, source), source)
        return collect([listing if "x" in arrays else replace(listing, tensors=None)], options, source)
    if {"format", "shape", "data"} <= arrays.keys():
        return collect([matrix_listing(_sparse(data, arrays["shape"], source), source)], options, source)
    if len(arrays) == 1 and (array := next(iter(arrays.values()))).dtype.kind in "SU":
        return _graph6_array(array, source, options)
    if not all(_may_be_matrices(name, array) for name, array in arrays.items()):
        found = ", ".join(f"{excerpt(name)} {array.shape}" for name, array in islice(arrays.items(), _NAMED_ARRAYS))
        raise InputError(f"{source}: has the arrays {found}{', …' * (len(arrays) > _NAMED_ARRAYS)}; {_ARCHIVES_READ}")
    listings = (each for name, a in arrays.items() for each in _matrices(a, f"{source}, array {excerpt(name)}"))
    return collect(listings, options, source)


def _may_be_matrices(name: str, array: np.ndarray) -> bool:
    """Whether an array is one adjacency matrix or a stack of them. Features can be square by chance."""
    return array.ndim in (2, 3) and array.shape[-1] == array.shape[-2] and not _NO_MATRIX.fullmatch(name)


def read_molecules(data: bytes, source: str, options: ReadOptions) -> Collection:
    return molecules.from_arrays(_archive(data, source, options), source, options)


def _archive(data: bytes, source: str, options: ReadOptions) -> dict[str, np.ndarray]:
    members = {name.removesuffix(".npy"): read for name, read in Folder.in_zip(data, source, options).files.items()}
    return {name: load(read(), f"{source}, array {excerpt(name)}") for name, read in members.items()}


def _number_of_nodes(arrays: dict[str, np.ndarray], source: str) -> int:
    if arrays.keys() & {"batch", "ptr"}:
        raise InputError(f"{source}: a batch of graphs; save each one by itself")
    if "num_nodes" in arrays and arrays["num_nodes"].size == 1 and arrays["num_nodes"].dtype.kind == "i":
        return max(0, arrays["num_nodes"].item())
    if "x" in arrays and arrays["x"].ndim:
        return len(arrays["x"])
    return int(edge_index_ends(arrays["edge_index"], source).max(initial=-1)) + 1


def _graph6_array(array: np.ndarray, source: str, options: ReadOptions) -> Collection:
    try:
        texts = array.ravel().astype(bytes).tolist()
    except (ValueError, SystemError) as error:
        raise InputError(f"{source}: the array holds text that is not graph6") from error
    graphs = graph6.parse(texts, source, options)
    if len(graphs) != len(texts):
        raise InputError(f"{source}: the array holds empty text in place of a graph")
    return graphs


def _matrices(array: np.ndarray, source: str) -> Iterator[Listing]:
    if array.ndim == 3 and array.shape[1] == array.shape[2] > 0:
        yield from (matrix_listing(matrix, f"{source}, graph {i}") for i, matrix in enumerate(array))
    else:
        yield matrix_listing(array, source)


def load(data: bytes, source: str) -> np.ndarray:
    """An array, once its header is known to claim no more than the file holds."""
    stream, npy = io.BytesIO(data), np.lib.format
    try:
        header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(stream)
    except _BAD_HEADER as error:
        raise InputError(f"{source}: not a NumPy array, or its header is damaged") from error
    if dtype.hasobject:
        raise InputError(f"{source}: holds pickled objects, which are never loaded; save an array of numbers or text")
    if not dtype.itemsize or math.prod(shape) * dtype.itemsize != len(data) - stream.tell():
        raise InputError(f"{source}: truncated or overlong: the header claims the shape {shape}, of {dtype}")
    try:
        return np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{source}: the header of the array is damaged") from error


def _sparse(data: bytes, shape: np.ndarray, source: str) -> Any:
    from scipy.sparse import load_npz

    if shape.dtype.kind in "iu":
        require_nodes(int(shape.max(initial=0)), source)
    try:
        matrix = load_npz(io.BytesIO(data))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    except (ValueError, KeyError, TypeError, AttributeError, NotImplementedError) as error:
        raise InputError(f"{source}: a damaged sparse matrix: {excerpt(error)}") from error
    return matrix
