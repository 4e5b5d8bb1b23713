"""Comparing two runs of a model that must agree. Residues find the suspects, and floats show which are faults."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from lgpe_cli.checks.finding import Finding, Result, Witness
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.batches import ALONE, FOR_FLOATS, FOR_RESIDUES, Room, run_each
from lgpe_cli.models.model import Rows
from lgpe_cli.models.runner import NoExactRun, Runner
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.weights import MOVES, NO_MOVE, Move, nudged
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import ExactRun

ROUNDING = 1e-5
"""Up to this share of the output, a change may come from constants that were rounded to float32 outside PyTorch."""

SMALLEST_CHANGE = 1e-9

_NUDGES = 3
_DIGITS_KEPT = 0.01
_TRIALS_AT_ONCE = 8
_SUSPECTS_TRIED = 6
_OWN_PROBES = 2
_NEVER_CLEARED = 20
"""One trial in so many."""

Run = Callable[[Sequence[Tensors]], list[np.ndarray]]


@dataclass(frozen=True, eq=False)
class Trial:
    """The output on `graph` alone must equal that on the graph at `place` in the batch `other`."""

    graph: Graph
    other: tuple[Graph, ...]
    witness: Witness
    place: int = 0
    new: np.ndarray | None = None
    """The number of each node in the other run."""


@dataclass(frozen=True)
class Gap:
    """The largest difference between two outputs, and the largest entry of the first."""

    size: float
    scale: float

    @property
    def share(self) -> float:
        return self.size / self.scale if self.size > SMALLEST_CHANGE else 0


@dataclass
class Bench:
    """A model under test."""

    runner: Runner
    samples: Samples
    moves: Sequence[Move] = (NO_MOVE, MOVES[0], MOVES[5])
    """The weights at which floats are tried."""
    no_exact_run: str = ""
    """Why residues cannot be used, if so."""
    takes_batches: bool = False
    together: bool = False
    """Whether a batch changes no output, not even in its residues."""
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    draws: Draws = field(default_factory=lambda: Draws(1, np.random.default_rng(0)))

    @cached_property
    def probes(self) -> list[Graph]:
        """The graphs of a few sizes that the model takes alone: small ones, or else the user's own."""
        return self.taken(self.samples.probes()) or self.taken(self.samples.own_graphs(_OWN_PROBES))

    def taken(self, graphs: Sequence[Graph]) -> list[Graph]:
        """Those of the graphs on which the model, as it starts, gives finite floats."""
        self.runner.move_weights(NO_MOVE)
        outputs = run_each(self.runner.with_values(graphs), self.runner.floats, ALONE)
        return [
            g
            for g, rows in zip(graphs, outputs, strict=True)
            if isinstance(rows, np.ndarray) and np.isfinite(rows).all()
        ]

    def words(self, graphs: Sequence[Tensors]) -> list[np.ndarray]:
        return self.runner.exact(graphs, ExactRun(self.draws))

    def room(self, wanted: Room) -> Room:
        return wanted if self.together else ALONE

    def compare(
        self,
        check: str,
        trials: Iterable[Trial],
        locate: Callable[[Trial], str],
        rounding: float = ROUNDING,
        at_once: int | None = _TRIALS_AT_ONCE,
    ) -> Finding:
        """Stop at the first of the trials that fails. A change below the share `rounding` is none."""
        trials = list(trials)
        left = self._not_cleared_in_batches(trials) if self.takes_batches and not self.together else trials
        remaining, cleared = iter(left), len(trials) - len(left)
        tried, exact = (cleared, 0) if self.no_exact_run else (0, cleared)
        residues_differ = False
        noise = 0.0
        while chunk := list(islice(remaining, None if self.together else at_once)):
            agreements = self._exact_agreements(chunk)
            suspects = [trial for trial, agrees in zip(chunk, agreements, strict=True) if not agrees]
            exact += len(chunk) - len(suspects)
            residues_differ |= False in agreements
            for move in self.moves if suspects else ():
                self.runner.move_weights(move)
                gaps = {trial: gap for trial, gap in zip(suspects, self._float_gaps(suspects), strict=True) if gap}
                tried += len(gaps)
                for trial in [trial for trial, gap in gaps.items() if gap.share > rounding][:_SUSPECTS_TRIED]:
                    if change := self.lasting(partial(self._float_gap, trial), rounding):
                        evidence = "numeric" if agreements[chunk.index(trial)] is None else "exact"
                        return Finding(
                            check, Result.FAILS, evidence, change, locate(trial), with_weights(trial.witness, move)
                        )
                noise = max([noise, *(gap.share for gap in gaps.values())])
        if not tried and not exact:
            return Finding(check, Result.NOT_RUN, remark="the model failed on every graph that was tried")
        evidence = "numeric" if tried else "exact"
        return Finding(check, Result.HOLDS, evidence, residues_differ=residues_differ, noise=noise)

    def lasting(self, measure: Callable[[], Gap | None], rounding: float) -> float | None:
        """The size of a gap, if it stays the same to two digits when the weights are nudged."""
        gap = measure()
        if gap is None or gap.share <= rounding:
            return None
        for _ in range(_NUDGES):
            with nudged(self.runner.module, self.rng):
                again = measure()
            if again is None or not (again.size == gap.size or abs(again.size - gap.size) < _DIGITS_KEPT * gap.size):
                return None
        return gap.size

    def _not_cleared_in_batches(self, trials: list[Trial]) -> list[Trial]:
        """Even a model that mixes its batch treats two copies of a graph alike within one, and that is quick to see.

        A fault that shifts a whole batch does not show so. Some trials are therefore never cleared.
        """
        batched = replace(self, together=True)
        suspects = {*trials[::_NEVER_CLEARED], *trials[-2:]}
        if not self.no_exact_run:
            agreements = batched._exact_agreements(trials)
            suspects |= {trial for trial, agrees in zip(trials, agreements, strict=True) if not agrees}
        for move in self.moves if self.no_exact_run else ():
            self.runner.move_weights(move)
            gaps = batched._float_gaps(trials)
            suspects |= {trial for trial, gap in zip(trials, gaps, strict=True) if not gap or gap.share}
        return [trial for trial in trials if trial in suspects]

    def _exact_agreements(self, trials: Sequence[Trial]) -> list[bool | None]:
        """None where residues cannot say."""
        if self.no_exact_run:
            return [None] * len(trials)
        self.runner.draw_weights(self.draws)
        gaps = self._gaps(
            trials, lambda graphs: self.runner.with_codes(graphs, self.rng)[0], self.words, self.room(FOR_RESIDUES)
        )
        return [None if gap is None else gap.size == 0 for gap in gaps]

    def _float_gap(self, trial: Trial) -> Gap | None:
        return self._float_gaps([trial], ALONE)[0]

    def _float_gaps(self, trials: Sequence[Trial], room: Room = FOR_FLOATS) -> list[Gap | None]:
        return self._gaps(trials, self.runner.with_values, self.runner.floats, self.room(room))

    def _gaps(
        self, trials: Sequence[Trial], encoded: Callable[[list[Graph]], list[Tensors]], run: Run, room: Room
    ) -> list[Gap | None]:
        """None for a trial on which the model fails."""
        graphs = list(dict.fromkeys(graph for trial in trials for graph in (trial.graph, *trial.other)))
        tensors = dict(zip(graphs, encoded(graphs), strict=True))
        batches = list(dict.fromkeys(batch for trial in trials for batch in ((trial.graph,), trial.other)))
        singles = [batch for batch in batches if len(batch) == 1]
        alone = run_each([tensors[graph] for (graph,) in singles], run, room)
        ran = zip(singles, alone, strict=True)
        outputs: dict[tuple[Graph, ...], list] = {batch: [rows] for batch, rows in ran if isinstance(rows, np.ndarray)}
        for batch in batches:
            if len(batch) > 1:
                try:
                    outputs[batch] = run([tensors[graph] for graph in batch])
                except (ModelFailed, NoExactRun):
                    continue
        level = self.runner.model.level
        return [
            _gap(level, trial, outputs[trial.graph,][0], outputs[trial.other])
            if (trial.graph,) in outputs and trial.other in outputs
            else None
            for trial in trials
        ]


def with_weights(witness: Witness, move: Move) -> Witness:
    if move == NO_MOVE:
        return witness
    return Witness(witness.graphs, witness.words, f"{witness.recipe}, with random weights in place of the first")


def gap_between(first: np.ndarray, second: np.ndarray) -> Gap:
    """Of floats, or of words. NaN equals NaN here, and is infinitely far from all else."""
    scale = float(np.abs(first[np.isfinite(first)]).max(initial=SMALLEST_CHANGE))
    if first.shape != second.shape:
        return Gap(np.inf, scale)
    differ = (first != second) & ~(np.isnan(first) & np.isnan(second))
    return Gap(
        float(np.nan_to_num(np.abs(first[differ] - second[differ]), nan=np.inf, posinf=np.inf).max(initial=0)), scale
    )


def in_first_numbering(level: Rows, rows: np.ndarray, new: np.ndarray | None) -> np.ndarray:
    """The rows of a run in which node v had the number `new[v]`. Rows that belong to no node are sorted."""
    if level is Rows.OTHER:
        return np.sort(rows, axis=0)
    return rows[new] if level is Rows.NODE and new is not None else rows


def _gap(level: Rows, trial: Trial, alone: np.ndarray, others: list[np.ndarray]) -> Gap:
    if level is Rows.OTHER and len(trial.other) > 1:  # Nothing says which rows of the batch are whose.
        (rows,) = others
        if rows.shape[1:] == alone.shape[1:] and len(rows):
            rows = rows[[np.abs(rows - row).max(1, initial=0).argmin() for row in alone]]
        return gap_between(alone, rows)
    return gap_between(
        in_first_numbering(level, alone, None), in_first_numbering(level, others[trial.place], trial.new)
    )
