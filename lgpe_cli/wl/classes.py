"""The classes of a whole collection under one test: at the end, or after each number of rounds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from lgpe_cli.arithmetic.numbering import number, renumbered
from lgpe_cli.encodings.codes import refinements
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.line import line_graphs_at_once
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.support.errors import TooLarge, require_memory
from lgpe_cli.wl.colours import in_step
from lgpe_cli.wl.fingerprint import fingerprints, folklore_hash
from lgpe_cli.wl.method import Extent, Problem, Settings, Test
from lgpe_cli.wl.partition import partition
from lgpe_cli.wl.refine import Stop, each_round
from lgpe_cli.wl.results import Partition
from lgpe_cli.wl.run import least_memory, solve
from lgpe_cli.wl.transformed import Transformed

_BATCH_CELLS = 2**20
_SHALLOW = 4
"""With fewer rounds, the hash that cuts a collection into batches may leave one too large, and with more not."""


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


class _InDoubt(Exception):
    """The tolerances for real numbers group them differently."""


def classes_by_round(test: Test, graphs: Collection, settings: Settings, chain: Chain) -> Iterator[Partition]:
    """What `classes` gives with 0 rounds, with 1, and so on. The last holds from there on.

    One run gives them all, unless it takes the care of `classes` to fit in memory or to settle real numbers.
    A depth that is left open is `doubtful`, with a `note` unless the tolerance is the cause.
    """
    settings = settings.with_memory()
    with suppress(TooLarge, _InDoubt):
        at_once = chain == Chain(line_graphs=1) and not graphs.directed.any()
        made = line_graphs_at_once(graphs, settings.memory) if at_once else chain.apply_all(graphs, settings.memory)
        return iter(_in_one_run(test, Transformed(made, graphs, chain), settings))
    return _one_run_each(test, graphs, settings, chain)


def _in_one_run(test: Test, transformed: Transformed, settings: Settings) -> list[Partition]:
    graphs = transformed.graphs
    test.require_meaning(bool(graphs.directed.any()))
    if numeric := has_reals(graphs):
        rounded = roundings(graphs)
        if not rounded.agree:
            raise _InDoubt
        transformed = transformed.with_labels_of(rounded.coarse)
    sizes = graphs.sizes if test.method.counts_nodes else np.zeros(len(graphs), np.int64)
    batches = [same for same in groups(sizes) if len(same) > 1 and graphs.sizes[same].any()]
    runs = [_of_batch(test, transformed.take(same), settings) for same in batches]
    numeric |= any(run[0].numeric for run in runs)
    found = []
    for each_batch in in_step(*([own.classes for own in run] for run in runs)) if runs else [[]]:
        within = np.zeros(len(graphs), np.int32)
        for same, own in zip(batches, each_batch, strict=True):
            within[same] = own
        found.append(Partition(renumbered(number(sizes, within)[0]), numeric=numeric))
    return found


def _of_batch(test: Test, batch: Transformed, settings: Settings) -> list[Partition]:
    problem = Problem(test, batch, None, settings, np.random.default_rng(settings.seed), Stop.AT_START)
    require_memory(problem.title, least_memory(test, Extent.of(batch.graphs)), settings.memory)
    if test.computed_stack:
        *_, codes = refinements(test.computed_stack, batch.graphs, problem.rng)
        if codes.doubtful:
            raise _InDoubt
        problem = replace(problem, codes=codes)
    start = solve(problem)
    assert start.refinement
    each = each_round(start.refinement, problem.rng, settings.rounds, Stop.WHEN_APART)
    return [Partition(done.classes, numeric=bool(problem.codes and problem.codes.numeric)) for done in each]


def _one_run_each(test: Test, graphs: Collection, settings: Settings, chain: Chain) -> Iterator[Partition]:
    last = classes(test, graphs, settings, chain)
    for rounds in count():
        if rounds == settings.rounds:
            break
        try:
            found = classes(test, graphs, replace(settings, rounds=rounds), chain)
        except TooLarge as error:
            if rounds >= _SHALLOW:
                raise
            yield Partition(last.classes, note=str(error), doubtful=True)
            continue
        yield replace(found, note="")
        if found.classes.max() >= last.classes.max():
            break
    yield replace(last, note="")
