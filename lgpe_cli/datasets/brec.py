"""BREC: 400 pairs of non-isomorphic graphs (Wang and Zhang, MIT licence)."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lgpe_cli.datasets.download import fetch
from lgpe_cli.datasets.pairs import Pair, consecutive
from lgpe_cli.formats.graph6 import parse
from lgpe_cli.support.errors import InputError, unknown

URL = "https://raw.githubusercontent.com/GraphPKU/BREC/966b5ed5c27bf6372ea081f90ef8c8b2a3342ebc/customize/Data/raw"

# The parts in the order of the published pair ids, with their SHA-256.
PARTS = {
    "basic": "adef7f761b803026b515d94172399f5db72fe73859b0e489a1edfaa5874aeec2",
    "regular": "e9e85ff2003f50676e2a2ac7ef70b8ad919598c3042aaf8f5f6f43184bfdc663",
    "str": "6de58d99b80b7ace4529d17cf8fe3d000b496b3c2a7ab7f59fe3f28f61746d6f",
    "extension": "9b76b59842f997a502a83724daba033d793c5fbc9c2aa758834beb78d2309d4a",
    "cfi": "e8d56d7c0a22768da8dfdcaae800bc8dc815fb10b1bf1b52dc7893ed68c4e92f",
    "4vtx": "a9e593c485f3fa08d3db967d7c545a4f5cf7f417f016c9a77a5c1cc646786cea",
    "dr": "11b861e1439ddee4c58fa04b523e874c25fdbb4ba867f3ac9104711cb3739d89",
}
_FOUR_COLUMNS = {
    "basic": ("basic",),
    "regular": ("regular", "str", "4vtx", "dr"),
    "extension": ("extension",),
    "cfi": ("cfi",),
}
# The columns of each published table, and the parts that they count.
GROUPS: dict[str, dict[str, tuple[str, ...]]] = {
    "parts": {part: (part,) for part in PARTS},
    "brec": dict(_FOUR_COLUMNS),
    "black": dict(_FOUR_COLUMNS),
    "yang-huang": {"regular": ("regular",), "strongly regular": ("str", "4vtx"), "cfi": ("cfi",)},
}


def download(data_dir: Path | None = None, source: str | None = None) -> Path:
    paths = [fetch(f"brec/{part}.npy", f"{URL}/{part}.npy", sha256, data_dir, source) for part, sha256 in PARTS.items()]
    return paths[0].parent


def load(data_dir: Path | None = None) -> list[Pair]:
    folder, pairs = download(data_dir), list[Pair]()
    for part in PARTS:
        lines = np.load(folder / f"{part}.npy", allow_pickle=False).astype(bytes).ravel().tolist()
        pairs += consecutive(parse(lines, part), part, part, len(pairs))
    return pairs


def grouped(pairs: list[Pair], group: str) -> list[Pair]:
    """The pairs that a published table counts, each with its column as its part."""
    matches = [name for name in GROUPS if group and name.startswith(group.lower())]
    if len(matches) != 1:
        raise unknown("group", group, GROUPS)
    column = {part: name for name, parts in GROUPS[matches[0]].items() for part in parts}
    counted = [replace(pair, part=column[pair.part]) for pair in pairs if pair.part in column]
    if not counted:
        raise InputError(f"the table of {matches[0]} counts none of these pairs")
    return counted
