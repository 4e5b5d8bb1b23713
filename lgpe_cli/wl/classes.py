"""The classes of a whole collection under one test."""

from dataclasses import replace

import numpy as np

from lgpe_cli.arithmetic.numbering import number, renumbered
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.reals import has_reals
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.wl.fingerprint import fingerprints, folklore_hash
from lgpe_cli.wl.method import Settings, Test
from lgpe_cli.wl.partition import Partition, partition
from lgpe_cli.wl.transformed import Transformed

_BATCH_CELLS = 2**20


def classes(test: Test, graphs: Collection, settings: Settings | None = None, chain: Chain = UNCHANGED) -> Partition:
    """Number the graphs by class, from 0 in order of appearance. Raises `TooLarge` if one class does not fit."""
    settings = (settings or Settings()).with_memory()
    if not len(graphs):
        return Partition(np.zeros(0, np.int32))
    test.check_chain(graphs, chain)
    transformed = Transformed(chain.apply_all(graphs, settings.memory), graphs, chain)
    if test.method.model:
        return test.method.model.graph_classes(transformed.graphs, settings)
    test.require_meaning(bool(transformed.graphs.directed.any()))
    coarse = _hashed_classes(test, transformed.graphs, settings)
    fine = np.zeros(len(graphs), np.int32)
    result = Partition(coarse, numeric=has_reals(transformed.graphs))
    pending = _batches(test, coarse, transformed.graphs.sizes)
    while pending:
        index = pending.pop()
        try:
            found = partition(test, transformed.take(index), settings)
        except TooLarge:
            parts = groups(coarse[index])
            if len(parts) == 1:
                raise
            pending += [index[np.concatenate(half)] for half in (parts[::2], parts[1::2])]
            continue
        fine[index] = found.classes
        result = replace(result, numeric=result.numeric or found.numeric, doubtful=result.doubtful or found.doubtful)
    return replace(result, classes=renumbered(number(coarse, fine)[0]))


def _hashed_classes(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    """Classes that the test's own lie within."""
    coarse = number(fingerprints(test, graphs, settings))[0]
    if test.method.counts_nodes:
        coarse = number(coarse, graphs.sizes)[0]
    if not test.method.shortcuts.sees_triples or not settings.shortcuts:
        return coarse
    crowd = np.bincount(coarse)[coarse]
    cells = crowd * graphs.sizes.astype(float) ** min(test.power, 3)
    prints = np.zeros(len(graphs), np.uint64)
    for i in np.flatnonzero((crowd > 2) & (cells > _BATCH_CELLS)).tolist():
        prints[i] = folklore_hash(test, graphs[i], settings)
    return number(coarse, prints)[0]


def _batches(test: Test, coarse: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """The graphs that share a class, in batches that cut through none, and of one size if the test counts nodes."""
    shared = recurring(coarse)
    batches = []
    for same in groups(sizes[shared] if test.method.counts_nodes else np.zeros(len(shared), int)):
        index = shared[same][np.argsort(coarse[shared[same]], kind="stable")]
        graphs_per_batch = max(1, _BATCH_CELLS // max(int(sizes[index].max()), 1) ** min(test.power, 20))
        class_starts = np.searchsorted(coarse[index], coarse[index])
        batches += [index[part] for part in groups(class_starts // graphs_per_batch)]
    return batches
