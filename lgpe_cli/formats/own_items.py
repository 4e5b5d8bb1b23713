"""The links and the masks that a PyTorch Geometric `Data` holds for its task. Neither is a label of the graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lgpe_cli.support.errors import InputError

_PREFIXES = {"": None, "pos_": 1, "neg_": 0}
"""`RandomLinkSplit` writes one list of links or two, and each of the two has one target by default."""
_LINKS, _TARGETS = "edge_label_index", "edge_label"


def link_keys(data: Mapping[str, Any]) -> list[str]:
    """Without its `edge_label_index`, an `edge_label` may be about the edges themselves."""
    keys = (prefix + key for prefix in _PREFIXES if prefix + _LINKS in data for key in (_LINKS, _TARGETS))
    return [key for key in keys if key in data]


def mask_keys(data: Mapping[str, Any]) -> list[str]:
    return [key for key, value in data.items() if key.endswith("mask") and hasattr(value, "shape")]


def own_links(arrays: Mapping[str, np.ndarray], n: int, source: str) -> tuple[np.ndarray, list[Any]]:
    """The links of a graph on n nodes, (k, 2), and a target or None for each."""
    links, targets = [np.empty((0, 2), np.int64)], list[Any]()
    for prefix, default in _PREFIXES.items():
        if (index := arrays.get(prefix + _LINKS)) is None:
            continue
        if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iu" or ((index < 0) | (index >= n)).any():
            raise InputError(f"{source}: {prefix}{_LINKS} must have two rows of nodes from 0 to {n - 1}")
        given = arrays.get(prefix + _TARGETS)
        if given is not None and given.shape[:1] != index.shape[1:]:
            raise InputError(f"{source}: {prefix}{_TARGETS} needs {index.shape[1]} rows, not the shape {given.shape}")
        links.append(index.T.astype(np.int64))
        targets += [default] * index.shape[1] if given is None else given.tolist()
    return np.concatenate(links), targets
