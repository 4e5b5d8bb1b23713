"""The classes of a whole collection under one test."""

from dataclasses import replace

import numpy as np

from lgpe_cli.encodings.numbering import number
from lgpe_cli.errors import TooLarge, require_memory
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.line import line_graphs
from lgpe_cli.wl.fingerprint import fingerprints, folklore_fingerprint
from lgpe_cli.wl.partition import Batch, Partition, partition, with_memory
from lgpe_cli.wl.tests import Settings, Test

_BATCH_CELLS = 2**20


def classes(test: Test, roots: Collection, settings: Settings | None = None, times: int = 0) -> Partition:
    """Number the graphs by class, from 0 in order of appearance. Raises `TooLarge` if one class does not fit."""
    settings = with_memory(settings or Settings())
    if test.stack:
        test.stack.require_meaning(bool(roots.directed.any()))
    if not len(roots):
        return Partition(np.zeros(0, np.int32))
    graphs = line_graphs(roots, times, settings.memory)
    coarse = number(graphs.sizes, fingerprints(test, graphs, settings))[0]
    if test.kind == "folklore" and settings.shortcuts:
        crowd = np.bincount(coarse)[coarse]
        crowded = (crowd > 2) & (crowd * graphs.sizes.astype(float) ** min(test.k, 3) > _BATCH_CELLS)
        prints = np.zeros(len(graphs), np.uint64)
        for i in np.flatnonzero(crowded).tolist():
            require_memory(f"{test.name} on {graphs[i].n} nodes", 64 * graphs[i].n ** 2, settings.memory)
            prints[i] = folklore_fingerprint(test, graphs[i], settings)
        coarse = number(coarse, prints)[0]
    fine, result = np.zeros(len(graphs), np.int32), Partition(coarse)
    pending = _batches(coarse, graphs.sizes, test.k if test.sparse else max(test.k, 2))
    while pending:
        index = pending.pop()
        try:
            found = partition(test, Batch(graphs.take(index), roots.take(index), times), settings)
        except TooLarge:
            parts = groups(coarse[index])
            if len(parts) == 1:
                raise
            pending += [index[np.concatenate(half)] for half in (parts[::2], parts[1::2])]
            continue
        fine[index] = found.classes
        result = replace(result, numeric=result.numeric or found.numeric, doubtful=result.doubtful or found.doubtful)
    _, first, index = np.unique(number(coarse, fine)[0], return_index=True, return_inverse=True)
    return replace(result, classes=np.argsort(np.argsort(first))[index])


def _batches(coarse: np.ndarray, sizes: np.ndarray, power: int) -> list[np.ndarray]:
    """The graphs that share a fingerprint, in batches of one size that cut through no such group."""
    shared = recurring(coarse)
    batches = []
    for same in groups(sizes[shared]):
        index = shared[same][np.argsort(coarse[shared[same]], kind="stable")]
        each = max(1, _BATCH_CELLS // max(int(sizes[index[0]]), 1) ** power)
        batches += [index[part] for part in groups(np.searchsorted(coarse[index], coarse[index]) // each)]
    return batches
