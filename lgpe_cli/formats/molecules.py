"""Our own files of molecules: an .npz archive of a few flat arrays."""

from collections.abc import Mapping

import numpy as np

from lgpe_cli.formats.attributes import Attributes
from lgpe_cli.formats.collecting import collect_union
from lgpe_cli.formats.listing import Direction, Listing
from lgpe_cli.formats.notes import Caveat, listed
from lgpe_cli.formats.options import DEFAULTS, ReadOptions
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError

KEYS = ("atom_type", "edge_index", "bond_type", "y", "node_ptr", "edge_ptr")


def from_arrays(arrays: Mapping[str, np.ndarray], source: str, options: ReadOptions = DEFAULTS) -> Collection:
    """Atom types label the nodes, and bond types the edges. `edge_index` numbers the nodes within each molecule."""
    _check_shapes(arrays, source)
    atoms, arcs, bonds, y = (arrays[key] for key in KEYS[:4])
    node_ptr, edge_ptr = (arrays[key].astype(np.int64) for key in KEYS[4:])
    sizes = np.diff(node_ptr)
    owner = np.repeat(np.arange(len(y)), np.diff(edge_ptr))
    ends = arcs.T.astype(np.int64)
    if len(bad := owner[((ends < 0) | (ends >= sizes[owner, None])).any(axis=1)]):
        raise InputError(f"{source}, molecule {bad[0]}: an edge names a node outside 0..{sizes[bad[0]] - 1}")
    if len(bad := owner[ends[:, 0] == ends[:, 1]]) and not options.simplify:
        raise InputError(f"{source}, molecule {bad[0]}: the graph has a self-loop")
    ends += node_ptr[owner, None]
    forward, backward = (np.column_stack([pairs, bonds.astype(np.int64)]) for pairs in (ends, ends[:, ::-1]))
    unmatched = forward[np.lexsort(forward.T[::-1])] != backward[np.lexsort(backward.T[::-1])]
    if len(bad := owner[unmatched.any(axis=1)]):
        raise InputError(f"{source}, molecule {bad[0]}: each bond must be listed in both directions, with one type")

    unused = sorted(arrays.keys() - set(KEYS))
    notes = [Caveat(f"not used: {listed(unused)}")] if unused else []
    nodes, edges = Attributes({"atom_type": atoms}), Attributes({"bond_type": bonds})
    listing = Listing(source, len(atoms), ends, Direction.BY_SYMMETRY, nodes, edges, notes=notes)
    return collect_union(listing, np.repeat(np.arange(len(y)), sizes), len(y), y.astype(float), options, source)


def _check_shapes(arrays: Mapping[str, np.ndarray], source: str) -> None:
    if not set(KEYS) <= arrays.keys():
        raise InputError(f"{source}: not an .npz archive of the plain arrays {', '.join(KEYS)}")
    y, atoms, arcs = arrays["y"], arrays["atom_type"].size, arrays["bond_type"].size
    if y.ndim != 1 or y.dtype.kind not in "iuf" or not y.size or not np.isfinite(y).all():
        raise InputError(f"{source}: y must hold one finite number for each molecule")
    shapes = {"atom_type": (atoms,), "bond_type": (arcs,), "edge_index": (2, arcs)}
    for key, shape in (shapes | dict.fromkeys(("node_ptr", "edge_ptr"), (y.size + 1,))).items():
        if arrays[key].shape != shape or arrays[key].dtype.kind not in "iu":
            raise InputError(f"{source}: {key} must hold integers in the shape {shape}, not {arrays[key].shape}")
    for key, total in (("node_ptr", atoms), ("edge_ptr", arcs)):
        if arrays[key][0] != 0 or arrays[key][-1] != total or (arrays[key][1:] < arrays[key][:-1]).any():
            raise InputError(f"{source}: {key} must rise from 0 to {total}")
