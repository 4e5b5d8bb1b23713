"""ZINC: the 12,000-molecule subset of Dwivedi et al., cut from the TU text archive, and molecules in `.npz` form."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lgpe_cli.datasets.download import Rejected, data_folder, fetch, fetch_and_read
from lgpe_cli.formats.molecules import KEYS, from_arrays
from lgpe_cli.graphs.collection import Collection, pointers
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import atomic, note_input

ARCHIVE_URL = "https://www.chrsmrrs.com/graphkerneldatasets/ZINC_full.zip"
INDEX_URL = (
    "https://raw.githubusercontent.com/graphdeeplearning/benchmarking-gnns/"
    "b6c407712fa576e9699555e1e035d1e327ccae6c/data/molecules"
)
_DAMAGED = (ValueError, LookupError, EOFError, OSError, zipfile.BadZipFile, zlib.error)

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Split:
    """Where a split starts in the archive, the SHA-256 of its index, and what is known of its subset."""

    first: int
    sha256: str
    known: dict[str, float]


# No checksum of the archive is published, so the subset's counts stand in for one. It puts test before validation.
SPLITS = {
    "train": Split(
        0,
        "575d6acd72ac207a95947e2bdd16411ef6fc3faa88c2f55a2c496ea43022a6d8",
        {"graphs": 10_000, "nodes": 231_664, "arcs": 498_558},
    ),
    "val": Split(
        225_011,
        "fe48c38157f0d38e7fc441903a143392eda080511a79e8fb8f60f5c1b0a9c164",
        {"graphs": 1000, "nodes": 23_083, "arcs": 49_692, "mean target": 0.0315},
    ),
    "test": Split(
        220_011,
        "6aa50d98976044fb36089afef5b4c991b429ca1c8e009d33a0319e42a2d9b525",
        {"graphs": 1000, "nodes": 23_117, "arcs": 49_720, "mean target": 0.0124},
    ),
}


def download(data_dir: Path | None = None, source: str | None = None) -> Path:
    """The folder that holds the subset as `train.npz`, `val.npz` and `test.npz`."""
    folder = data_folder(data_dir) / "zinc"
    if _is_complete(folder):
        return folder
    indices = {
        name: fetch(f"zinc/{name}.index", f"{INDEX_URL}/{name}.index", split.sha256, data_dir, source).read_text()
        for name, split in SPLITS.items()
    }
    read = partial(_cut_subsets, indices)
    subsets = fetch_and_read("zinc/ZINC_full.zip", ARCHIVE_URL, read, data_dir, source)
    for name, arrays in subsets.items():
        with atomic(folder / f"{name}.npz") as stream:
            np.savez_compressed(stream, allow_pickle=False, **arrays)
    return folder


def load(folder: Path) -> dict[str, Collection]:
    """The three splits in a folder of `.npz` files: atom types label the nodes, and bond types the edges."""
    return {name: from_arrays(_read(folder / f"{name}.npz"), str(folder / f"{name}.npz")) for name in SPLITS}


def graphs(data_dir: Path | None = None) -> Collection:
    """The whole subset: the training molecules, then those for validation and test."""
    splits = load(download(data_dir)).values()
    targets = np.array([y for split in splits if split.targets is not None for y in split.targets])
    return Collection.of((g for split in splits for g in split), targets)


def _cut_subsets(indices: dict[str, str], archive: Path) -> dict[str, Arrays]:
    try:
        full = _read_archive(archive)
        subsets = {}
        for name, split in SPLITS.items():
            subsets[name] = _subset(full, split.first + np.array(indices[name].replace(",", " ").split(), int))
            _verify(subsets[name], name)
            from_arrays(subsets[name], name)
    except _DAMAGED as error:
        raise Rejected(f"it is not the ZINC archive: {' '.join(str(error).split())}") from error
    return subsets


def _is_complete(folder: Path) -> bool:
    try:
        for name in SPLITS:
            _verify(_read(folder / f"{name}.npz"), name)
    except InputError:
        return False
    return True


def _verify(arrays: Arrays, name: str) -> None:
    y = arrays["y"]
    found = {"graphs": y.size, "nodes": arrays["atom_type"].size, "arcs": arrays["bond_type"].size}
    for what, wanted in SPLITS[name].known.items():
        value = found[what] if what in found else float(y.mean(dtype=float))
        if not abs(value - wanted) < 1e-4:
            raise InputError(f"{what} of {name}: {value:g}, not {wanted:g}")


def _read_archive(path: Path) -> Arrays:
    """All the molecules, with the nodes numbered across them."""
    import pandas as pd

    with zipfile.ZipFile(path) as archive:

        def table(part: str, dtype: type) -> np.ndarray:
            names = [name for name in archive.namelist() if Path(name).name == f"ZINC_full_{part}.txt"]
            if not names:
                raise ValueError(f"it has no ZINC_full_{part}.txt")
            with archive.open(names[0]) as stream:
                return pd.read_csv(stream, header=None, dtype=dtype, skipinitialspace=True).to_numpy()

        arcs, owner = table("A", np.int32) - 1, table("graph_indicator", np.int32)[:, 0] - 1
        atoms, bonds = (table(f"{kind}_labels", np.int16)[:, 0] for kind in ("node", "edge"))
        y = table("graph_attributes", np.float32)[:, 0]
    if (np.diff(owner) < 0).any() or len(atoms) != len(owner) or len(bonds) != len(arcs):
        raise ValueError("its files disagree")
    order = np.argsort(owner[arcs[:, 0]], kind="stable")
    node_ptr, edge_ptr = (pointers(np.bincount(x, minlength=len(y))) for x in (owner, owner[arcs[:, 0]]))
    return dict(zip(KEYS, (atoms, arcs[order].T, bonds[order], y, node_ptr, edge_ptr), strict=True))


def _subset(full: Arrays, index: np.ndarray) -> Arrays:
    nodes, arcs = ([np.arange(*full[ptr][i : i + 2]) for i in index] for ptr in ("node_ptr", "edge_ptr"))
    return {
        "y": full["y"][index],
        "atom_type": full["atom_type"][np.concatenate(nodes)],
        "edge_index": np.hstack([full["edge_index"][:, a] - n[0] for n, a in zip(nodes, arcs, strict=True)]),
        "bond_type": full["bond_type"][np.concatenate(arcs)],
        "node_ptr": pointers([len(n) for n in nodes]),
        "edge_ptr": pointers([len(a) for a in arcs]),
    }


def _read(path: Path) -> Arrays:
    if not path.is_file():
        raise InputError(f"{path}: no such file; a folder of molecules holds train.npz, val.npz and test.npz")
    note_input(path)
    try:
        with np.load(path, allow_pickle=False) as stored:
            return {key: stored[key] for key in KEYS}
    except (*_DAMAGED, TypeError, MemoryError):
        raise InputError(f"{path}: not an .npz archive of the plain arrays {', '.join(KEYS)}") from None
