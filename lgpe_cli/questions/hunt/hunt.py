"""The search for pairs that one test tells apart and another does not."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import Any, BinaryIO

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.formats import ReadOptions, graph6
from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.collection import Collection, groups, recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row
from lgpe_cli.questions.hunt.candidates import HUNTED_FAMILIES, CandidateBatch
from lgpe_cli.questions.pairs.verdicts import UNCONFIRMED
from lgpe_cli.runs.jobs import Execution, Job, as_completed, raise_failures, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.decide import DOUBTFUL, decide
from lgpe_cli.wl.fingerprint import fingerprints
from lgpe_cli.wl.tests import Settings, Test

FAMILY_SECONDS = 60
"""The time for a search of families, which have no end, unless another is given."""
_GRAPHS_IN_CHUNK = 50_000
_LEAST_TURN_SECONDS = 2.0
"""The families take turns, each of at least this long."""
_MOST_UNCONFIRMED = 25
"""After so many failures in one batch, a model's other pairs there are only counted."""
_READING_SHARE = 0.8
"""The part of the time that a stream may take, so that some is left to examine what it brought."""


@dataclass(frozen=True)
class HuntGoal:
    """The `keep` smallest pairs that, after `chain`, `test` separates and `against` does not."""

    test: Test
    against: Test
    chain: Chain = UNCHANGED
    keep: int = 1
    seed: int = 0
    rounds: int | None = None

    @property
    def has_user_file(self) -> bool:
        return self.test.has_user_file or self.against.has_user_file or self.chain.has_user_file

    def settings(self, memory: float) -> Settings:
        return Settings(self.seed, self.rounds, memory, shortcuts=False)


@dataclass
class HuntRecord:
    """The witnesses as (nodes, edges, graph6, graph6), and how many graphs of each source and size were searched."""

    witnesses: list[tuple[int, int, str, str]] = field(default_factory=list)
    searched: Counter[tuple[str, int]] = field(default_factory=Counter)
    gaps: Counter[str] = field(default_factory=Counter)
    """Why batches went unsearched."""
    unconfirmed: int = 0
    """The pairs that a model's exact run does not rule out, but that were not shown to be separated."""

    def add(self, result: Result, keep: int) -> None:
        if gap := result.value["gap"] if result.value else result.note:
            self.gaps[gap] += 1
        if result.value:
            self.unconfirmed += result.value.get("unconfirmed", 0)
        if not result.value or not result.value["witnesses"]:
            return
        witnesses = sorted({*self.witnesses, *map(tuple, result.value["witnesses"])})
        distinct: dict[frozenset[int], Any] = {}
        graph_classes = isomorphism_classes(
            graph6.parse([text.encode() for witness in witnesses for text in witness[2:]], "witness")
        )
        for witness, pair in zip(witnesses, graph_classes.reshape(-1, 2).tolist(), strict=True):
            distinct.setdefault(frozenset(pair), witness)
        self.witnesses = list(distinct.values())[:keep]

    def rows(self, goal: HuntGoal) -> list[Row]:
        """A row for each source and size searched, for each kind of gap, and for each witness."""
        head = {"test": goal.test.name, "against": goal.against.name, "line_graph": goal.chain.line_graphs}
        searched = [(source, nodes, graphs, "") for (source, nodes), graphs in sorted(self.searched.items())]
        gaps = [("unsearched", None, None, f"{batches} batches: {why}") for why, batches in self.gaps.items()]
        if self.unconfirmed:
            gaps.append(("unconfirmed", None, None, self._about_unconfirmed()))
        witnesses = [("witness", nodes, 2, f"{g} {h}") for nodes, _, g, h in self.witnesses]
        columns = ("source", "nodes", "graphs", "note")
        return [
            head | dict(zip(columns, row, strict=True)) | goal.chain.column for row in (*searched, *gaps, *witnesses)
        ]

    def messages(self) -> Iterator[str]:
        for source in dict.fromkeys(source for source, _ in self.searched):
            sizes = {nodes: graphs for (searched, nodes), graphs in self.searched.items() if searched == source}
            yield f"searched {source}: {sum(sizes.values()):,} graphs of {min(sizes)} to {max(sizes)} nodes"
        yield from (f"{batches} batches were not searched: {why}" for why, batches in self.gaps.items())
        if self.unconfirmed:
            yield self._about_unconfirmed()
        yield from (f"found a witness with {nodes} nodes and {edges} edges" for nodes, edges, _, _ in self.witnesses)
        if not self.witnesses:
            yield "found no witness" + (" in the batches that were searched" if self.gaps else "")

    def _about_unconfirmed(self) -> str:
        return f"{counted(self.unconfirmed, 'pair')} {UNCONFIRMED}"


def hunt_families(goal: HuntGoal, names: Sequence[str], max_nodes: int | None, execution: Execution) -> HuntRecord:
    """Search from the smallest graphs up, until the time is spent or nothing smaller can come."""
    for name in names:
        if name not in HUNTED_FAMILIES:
            raise unknown("family", name, HUNTED_FAMILIES)
    if execution.deadline is None:
        execution = replace(execution, timeout=execution.timeout or FAMILY_SECONDS)
    record, execution, start = HuntRecord(), _with_deadline(execution), CLOCK.now()

    def wanted(item: tuple[int, CandidateBatch]) -> bool:
        smaller = len(record.witnesses) < goal.keep or item[1].nodes < record.witnesses[-1][0]
        return smaller and item[1].nodes <= (max_nodes or np.inf)

    streams = {
        name: takewhile(wanted, enumerate(HUNTED_FAMILIES[name](goal.seed))) for name in names or HUNTED_FAMILIES
    }
    seconds_per_batch = dict.fromkeys(streams, _LEAST_TURN_SECONDS / 4)
    while CLOCK.now() < (execution.deadline or np.inf):
        # Each family gets about the same time, so that a slow one does not keep the others from larger sizes.
        turn_seconds = max(_LEAST_TURN_SECONDS, (CLOCK.now() - start) / 8)
        wave = [
            (name, *item)
            for name in streams
            for item in islice(streams[name], int(np.clip(turn_seconds / seconds_per_batch[name], 1, 64)))
        ]
        if not wave:
            break
        jobs = [_job(goal, f"{name} {i}", batch.build, batch.arguments) for name, i, batch in wave]
        results = run_jobs(jobs, execution, "batches")
        raise_failures(results)
        for (name, _, batch), result in zip(wave, results, strict=True):
            record.add(result, goal.keep)
            seconds_per_batch[name] = max((seconds_per_batch[name] + result.seconds) / 2, result.seconds, 1e-3)
            if result.value and result.value["graphs"]:
                record.searched[name, batch.nodes] += result.value["graphs"]
    return record


def hunt_collection(
    goal: HuntGoal, source: Collection | BinaryIO, options: ReadOptions, execution: Execution
) -> HuntRecord:
    """Fingerprint the graphs under `against` as they arrive, and then examine only those that collide."""
    record, execution = HuntRecord(), _with_deadline(execution)
    stop = CLOCK.now() + _READING_SHARE * (execution.timeout or np.inf)
    chunks: list[_Chunk] = []

    def jobs() -> Iterator[Job]:
        for chunk in _chunks(source, options):
            if CLOCK.now() > stop:
                record.gaps["the time was up before the end of the input"] += 1
                return
            chunks.append(chunk)
            yield Job("", _fingerprint, (goal, chunk), isolate=goal.has_user_file)

    by_chunk = {}
    for position, result, _ in as_completed(jobs(), replace(execution, deadline=None)):
        raise_failures([result])
        if result.value is None:
            record.gaps[result.note] += 1
            continue
        by_chunk[position], sizes = result.value
        record.searched.update({("input", int(n)): int(sizes[n]) for n in np.flatnonzero(sizes)})
    batches = _colliding([chunks[i] for i in sorted(by_chunk)], [by_chunk[i] for i in sorted(by_chunk)])
    examinations = [
        _job(goal, graphs.digest(), Collection.take, (graphs, np.arange(len(graphs)))) for graphs in batches
    ]
    results = run_jobs(examinations, execution, "groups")
    raise_failures(results)
    for result in results:
        record.add(result, goal.keep)
    return record


def examine(goal: HuntGoal, build: Callable[..., Collection], arguments: tuple[Any, ...], memory: float) -> Any:
    """The smallest witnesses in one batch. `test` runs only where `against` leaves graphs together."""
    graphs, settings = build(*arguments), goal.settings(memory)
    weak = classes(goal.against, graphs, settings, goal.chain)
    confused = recurring(weak.classes)
    strong = classes(goal.test, graphs.take(confused), settings, goal.chain)
    if weak.doubtful:
        return {"graphs": 0, "witnesses": [], "gap": weak.note or DOUBTFUL}
    distinct = confused[np.unique(number(weak.classes[confused], strong.classes)[0], return_index=True)[1]]
    distinct = np.sort(distinct[recurring(weak.classes[distinct])])
    alike = [[graphs[i] for i in distinct[members]] for members in groups(weak.classes[distinct])]
    smallest, unconfirmed = _witnesses(goal, alike, settings)
    witnesses = [(max(g.n, h.n), max(g.m, h.m), graph6.to_graph6(g), graph6.to_graph6(h)) for g, h in smallest]
    incomplete = [partition for partition in (strong, weak) if partition.doubtful or partition.failed_graphs]
    gap = (incomplete[0].note or DOUBTFUL) if incomplete else ""
    return {"graphs": len(graphs), "witnesses": witnesses, "gap": gap, "unconfirmed": unconfirmed}


def _witnesses(goal: HuntGoal, alike: list[list[Graph]], settings: Settings) -> tuple[list[tuple[Graph, Graph]], int]:
    """A pair from each of the smallest classes, and how many pairs a model's run in floats did not confirm."""
    witnesses: list[tuple[Graph, Graph]] = []
    unconfirmed = 0
    for first, *others in sorted(alike, key=lambda members: (members[0].n, members[0].m)):
        if len(witnesses) == goal.keep:
            break
        for other in others:
            if unconfirmed < _MOST_UNCONFIRMED and _confirmed(goal, first, other, settings):
                witnesses.append((first, other))
                break
            unconfirmed += 1
    return witnesses, unconfirmed


def _confirmed(goal: HuntGoal, first: Graph, second: Graph, settings: Settings) -> bool:
    if not goal.test.method.model:
        return True
    verdict = decide(goal.test, first, second, settings, goal.chain)
    return bool(verdict.distinguished) and verdict.confirmed is not False


@dataclass(frozen=True)
class _Chunk:
    """Part of the input. Lines of graph6 stay text, which is twenty times smaller, until a worker needs them."""

    content: Collection | bytes
    first_line: int
    options: ReadOptions

    def graphs(self) -> Collection:
        if isinstance(self.content, Collection):
            graphs = self.content
        else:
            graphs = graph6.parse(self.content.splitlines(), "standard input", self.options, self.first_line)
        if graphs.labelled:
            raise InputError(f"hunt writes graph6, which holds no labels; pass {option(ignore_labels=True)}")
        return graphs


def _chunks(source: Collection | BinaryIO, options: ReadOptions) -> Iterable[_Chunk]:
    if isinstance(source, Collection):
        yield _Chunk(source, 1, options)
        return
    line = 1
    while lines := list(islice(source, _GRAPHS_IN_CHUNK)):
        yield _Chunk(b"".join(lines), line, options)
        line += len(lines)


def _fingerprint(goal: HuntGoal, chunk: _Chunk, memory: float) -> tuple[np.ndarray, np.ndarray]:
    graphs = chunk.graphs()
    if not len(graphs):
        return np.zeros(0, np.uint64), np.zeros(0, np.int64)
    transformed = goal.chain.apply_all(graphs, memory)
    goal.against.require_meaning(bool(transformed.directed.any()))
    # The fingerprint of k-wl is that of 1-wl, which assumes nothing unless 1-wl is the test in question.
    settings = replace(goal.settings(memory), shortcuts=goal.test.power > 1)
    return fingerprints(goal.against, transformed, settings), np.bincount(graphs.sizes)


def _colliding(chunks: list[_Chunk], prints_by_chunk: list[np.ndarray]) -> list[Collection]:
    """The graphs that share a fingerprint, in batches that cut through no such group."""
    ordered = np.concatenate([np.zeros(0, np.uint64), *prints_by_chunk])
    ordered.sort()
    repeated, graphs, keys = np.unique(ordered[1:][ordered[1:] == ordered[:-1]]), [], []
    for chunk, chunk_prints in zip(chunks, prints_by_chunk, strict=True) if len(repeated) else ():
        place = np.minimum(np.searchsorted(repeated, chunk_prints), len(repeated) - 1)
        if len(hits := np.flatnonzero(repeated[place] == chunk_prints)):
            graphs += list(chunk.graphs().take(hits))
            keys.append(place[hits])
    if not graphs:
        return []
    everything, group = Collection.of(graphs), np.concatenate(keys)
    return [everything.take(part) for part in groups((np.cumsum(np.bincount(group)) // _GRAPHS_IN_CHUNK)[group])]


def _job(goal: HuntGoal, name: str, build: Callable[..., Collection], arguments: tuple[Any, ...]) -> Job:
    identity = repr((name, goal.test.digest, goal.against.digest, goal.chain.digest, goal.keep, goal.seed, goal.rounds))
    return Job(identity, examine, (goal, build, arguments), isolate=goal.has_user_file)


def _with_deadline(execution: Execution) -> Execution:
    return replace(execution, deadline=CLOCK.now() + execution.timeout) if execution.timeout else execution
