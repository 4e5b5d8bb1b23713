"""The checks `rotation`, `translation` and `reflection`, for a model that reads `pos`.

The coordinates lie on a grid that a rational rotation takes to other dyadic fractions, so no input is rounded.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lgpe_cli.checks import locating
from lgpe_cli.checks.bench import ROUNDING, Bench, Gap, gap_between, with_weights
from lgpe_cli.checks.finding import Finding, Result, Witness
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.runner import NoExactRun

CHECKS = ("rotation", "translation", "reflection")

_DIRECTIONS = ("normal", "normals", "vel", "velocity")
"""The attributes of nodes that turn along with `pos`, and that a translation leaves alone."""

_ROTATIONS = {2: (np.array([[3, -4], [4, 3]]), 5), 3: (np.array([[1, -4, 8], [8, 4, 1], [-4, 7, 4]]), 9)}
"""By dimension, as a matrix of integers and their denominator."""

_SHIFT = np.array([1, -2, 3])
_GRID_POINTS = 8
_GRID_STEP = 1 / 64


@dataclass(frozen=True)
class Motion:
    """x ↦ matrix·x / denominator + shift."""

    check: str
    words: str
    matrix: np.ndarray
    denominator: int
    shift: np.ndarray

    def of(self, points: np.ndarray) -> np.ndarray:
        return points @ self.matrix.T / self.denominator + self.shift


def geometry(bench: Bench) -> list[Finding]:
    """The output stays, or its vectors move along. That mirror images differ is only a note."""
    positions = tensors_of(bench.probes[0]).nodes.get("pos")
    if positions is None or positions.shape[1:] not in ((2,), (3,)):
        return [
            Finding(check, Result.NOT_RUN, remark="the model gets no pos of 2 or 3 coordinates") for check in CHECKS
        ]
    dimension = positions.shape[1]
    matrix, denominator = _ROTATIONS[dimension]
    still, nowhere = np.eye(dimension, dtype=int), np.zeros(dimension, int)
    mirror = np.diag([-1] + [1] * (dimension - 1))
    graphs = sorted((_on_grid(graph, denominator, bench.rng) for graph in bench.probes), key=lambda graph: graph.n)
    graphs = bench.taken(graphs)
    rotation = _under(bench, graphs, Motion("rotation", "pos is rotated", matrix, denominator, nowhere))
    translation = _under(bench, graphs, Motion("translation", "pos is shifted", still, 1, _SHIFT[:dimension]))
    reflection = _under(bench, graphs, Motion("reflection", "pos is mirrored", mirror, 1, nowhere))
    return [rotation, translation, replace(reflection, result=Result.NOTE) if reflection.fails else reflection]


def _on_grid(graph: Graph, denominator: int, rng: np.random.Generator) -> Graph:
    tensors = tensors_of(graph)
    shape = tensors.nodes["pos"].shape
    names = [name for name in ("pos", *_DIRECTIONS) if name in tensors.nodes and tensors.nodes[name].shape == shape]
    points = {name: rng.integers(-_GRID_POINTS, _GRID_POINTS + 1, shape) * denominator * _GRID_STEP for name in names}
    return replace(graph, tensors=tensors.with_nodes(**points))


def _moved(graph: Graph, motion: Motion) -> Graph:
    tensors = tensors_of(graph)
    positions = tensors.nodes["pos"]
    directions = {name: x for name, x in tensors.nodes.items() if name in _DIRECTIONS and x.shape == positions.shape}
    turned = {name: motion.of(x) - motion.shift for name, x in directions.items()}
    return replace(graph, tensors=tensors.with_nodes(pos=motion.of(positions), **turned))


def _under(bench: Bench, graphs: list[Graph], motion: Motion) -> Finding:
    if not graphs:
        return Finding(motion.check, Result.NOT_RUN, remark="the model failed on every graph that was tried")
    pairs = [(graph, _moved(graph, motion)) for graph in graphs]
    agreements = [_agree_exactly(bench, pair, motion) for pair in pairs]
    for pair, agree in zip(pairs, agreements, strict=True):
        for move in () if agree else bench.moves:
            bench.runner.move_weights(move)
            if change := bench.lasting(partial(_float_gap, bench, pair, motion), ROUNDING):
                witness = Witness(pair, motion.words, f"one graph, and the same after {motion.words}")
                where = locating.first_at_fault(bench.runner, pair[:1], pair[1:], partial(_corresponds, motion))
                evidence = "numeric" if agree is None else "exact"
                return Finding(motion.check, Result.FAILS, evidence, change, where, with_weights(witness, move))
    return Finding(motion.check, Result.HOLDS, "exact" if all(agreements) else "numeric")


def _float_gap(bench: Bench, pair: tuple[Graph, Graph], motion: Motion) -> Gap | None:
    try:
        before, after = (bench.runner.floats([graph])[0] for graph in bench.runner.with_values(pair))
    except ModelFailed:
        return None
    return _gap(before, after, motion)


def _gap(before: np.ndarray, after: np.ndarray, motion: Motion) -> Gap:
    """Of the channels that neither stay nor move along."""
    whole = gap_between(before, after)
    if before.shape != after.shape:
        return whole

    def are_close(first: np.ndarray, second: np.ndarray) -> bool:
        return gap_between(first, second).size <= ROUNDING * whole.scale

    def stays(channel: int) -> bool:
        return are_close(before[:, channel], after[:, channel])

    def moves_along(channels: list[int]) -> bool:
        return are_close(motion.of(before[:, channels]), after[:, channels])

    astray = _astray(before.shape[1], len(motion.matrix), stays, moves_along)
    return Gap(gap_between(before[:, astray], after[:, astray]).size, whole.scale)


def _agree_exactly(bench: Bench, pair: tuple[Graph, Graph], motion: Motion) -> bool | None:
    if bench.no_exact_run:
        return None
    bench.runner.draw_weights(bench.draws)
    try:
        before, after = (
            bench.words([graph])[0].astype(object) for graph in bench.runner.with_codes(pair, bench.rng)[0]
        )
    except (ModelFailed, NoExactRun):
        return None
    if before.shape != after.shape:
        return False
    (prime,), (one,) = bench.draws.primes, bench.draws.one.tolist()

    def stays(channel: int) -> bool:
        return bool((before[:, channel] == after[:, channel]).all())

    def moves_along(channels: list[int]) -> bool:
        shifted = after[:, channels] - one * motion.shift.astype(object)
        return not ((motion.denominator * shifted - before[:, channels] @ motion.matrix.T.astype(object)) % prime).any()

    return not _astray(before.shape[1], len(motion.matrix), stays, moves_along)


def _astray(
    channels: int, dimension: int, stays: Callable[[int], bool], moves_along: Callable[[list[int]], bool]
) -> list[int]:
    """The channels that change and belong to no vector. A vector's lie side by side, or evenly spaced, as in (3, F)."""
    left = [channel for channel in range(channels) if not stays(channel)]
    astray = []
    while left:
        channel = left[0]
        vectors = (
            [channel + (axis - place) * step for axis in range(dimension)]
            for step in range(1, channels // dimension + 1)
            for place in range(dimension)
        )
        vector = next((own for own in vectors if own[0] >= 0 and own[-1] < channels and moves_along(own)), None)
        if vector is None:
            astray.append(channel)
        left = [other for other in left if other not in (vector or [channel])]
    return astray


def _corresponds(motion: Motion, before: np.ndarray, after: np.ndarray) -> bool:
    if before.shape != after.shape or not before.ndim or not before.size:
        return locating.have_same_entries(before, after)
    return _gap(before.reshape(len(before), -1), after.reshape(len(after), -1), motion).share <= ROUNDING
