"""Exact tests over pairs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby, product
from typing import Any

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import exact_nodes
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row
from lgpe_cli.questions.depths import Depth
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.decide import Verdict, decide_transformed, transform_pair
from lgpe_cli.wl.tests import Settings, Test, only_models
from lgpe_cli.wl.witness import explain

_CHUNK = 100
"""So many pairs go to a model at once, unless each has a time limit of its own."""


@dataclass(frozen=True)
class Plan:
    """Each test, after each chain of transforms."""

    tests: Sequence[Test]
    chains: Sequence[Chain] = (UNCHANGED,)
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)
    depth: Depth = Depth()  # noqa: RUF009
    """Where it stands in a sweep."""
    sweep: tuple["Plan", ...] = ()
    """A plan for each of several depths, which run in its place."""

    @property
    def steps(self) -> Sequence["Plan"]:
        return self.sweep or (self,)

    @property
    def cases(self) -> list[tuple[Test, Chain]]:
        assert not self.sweep, "a sweep runs step by step"
        return list(product(self.tests, self.chains))

    @property
    def only_models(self) -> bool:
        return only_models(self.tests)

    def identity(self, test: Test, chain: Chain) -> str:
        return repr((test.digest, chain.digest, self.settings.seed, self.settings.rounds, self.settings.shortcuts))


@dataclass(frozen=True)
class Finding:
    """What one test found on one pair."""

    pair: Pair
    test: Test
    chain: Chain
    verdict: Verdict
    seconds: float
    depth: Depth = Depth()  # noqa: RUF009 (it is frozen)

    def row(self) -> Row:
        nodes = self.verdict.nodes
        if nodes is None and not self.chain.transforms:
            nodes = exact_nodes(self.pair.a, self.chain.line_graphs)
        return {
            "pair": self.pair.id,
            "part": self.pair.part,
            "test": self.test.name,
            "line_graph": self.chain.line_graphs,
            "distinguished": self.verdict.distinguished,
            "evidence": self.verdict.evidence,
            "round": self.verdict.round,
            "seconds": round(self.seconds, 4),
            "note": self.verdict.note,
            "nodes": nodes,
        }

    @property
    def has_ceiling(self) -> bool:
        """Whether "distinguished" only means not ruled out, and so needs confirming."""
        return self.test.method.evidence == "generic"


def rows_of(findings: Sequence[Finding], more: Row | None = None) -> list[Row]:
    """A row for each finding, with any further columns. `confirmed` is there only beside a model's ceiling."""
    rows = [finding.row() | (more or {}) | finding.chain.column for finding in findings]
    if any(finding.has_ceiling for finding in findings):
        rows = [row | {"confirmed": finding.verdict.confirmed} for row, finding in zip(rows, findings, strict=True)]
    return [row | finding.depth.columns for row, finding in zip(rows, findings, strict=True)]


def run_pairs(
    pairs: Sequence[Pair], plan: Plan, execution: Execution, witnesses: bool = False
) -> tuple[list[Finding], list[Result]]:
    """A finding for each test, depth, chain and pair, and the jobs' results behind them."""
    found = [own for step in plan.steps for own in zip(*run_step(pairs, step, execution, witnesses), strict=True)]
    if plan.sweep:
        names = [test.name for test in plan.tests]
        found.sort(key=lambda own: names.index(own[0].test.name))
    return [finding for finding, _ in found], [result for _, result in found]


def run_step(
    pairs: Sequence[Pair], plan: Plan, execution: Execution, witnesses: bool = False, also: Sequence[Job] = ()
) -> tuple[list[Finding], list[Result]]:
    """The same at one depth. Other jobs `also` use the workers, which take seconds to start; their results go last."""
    own = pair_jobs(pairs, plan, witnesses)
    results = {} if witnesses or execution.timeout else _in_chunks(own, also, execution)
    jobs = [*own, *also]
    left = [i for i in range(len(jobs)) if i not in results]
    if left or not results:
        results.update(zip(left, run_jobs([jobs[i] for i in left], execution), strict=True))
    findings = [
        Finding(pair, test, chain, as_verdict(results[i], test), results[i].seconds, plan.depth)
        for i, ((test, chain), pair) in enumerate(product(plan.cases, pairs))
    ]
    return findings, [results[i] for i in range(len(jobs))]


def _in_chunks(jobs: Sequence[Job], also: Sequence[Job], execution: Execution) -> dict[int, Result]:
    """The results of the jobs of models, which run faster on many pairs at once. A chunk that fails gives none."""
    of_models = [i for i, job in enumerate(jobs) if job.arguments[0].method.model]
    chunks = []
    for _, same_case in groupby(of_models, key=lambda i: (id(jobs[i].arguments[0]), jobs[i].arguments[4])):
        places = list(same_case)
        chunks += [places[start : start + _CHUNK] for start in range(0, len(places), _CHUNK) if len(places) > 1]
    if not chunks:
        return {}
    chunk_jobs = [_chunk_job([jobs[i] for i in own]) for own in chunks]
    done = run_jobs([*chunk_jobs, *also], execution, "chunks of pairs")
    results = dict(enumerate(done[len(chunks) :], len(jobs)))
    for chunk, result in zip(chunks, done, strict=False):
        for i, verdict in zip(chunk, result.value or (), strict=False):
            results[i] = replace(result, value=verdict, seconds=result.seconds / len(chunk))
    return results


def _chunk_job(jobs: Sequence[Job]) -> Job:
    test, _, _, settings, chain, _ = jobs[0].arguments
    pairs = [job.arguments[1:3] for job in jobs]
    identity = " ".join(job.identity for job in jobs)
    return Job(identity, judge_chunk, (test, pairs, settings, chain), sum(job.cost for job in jobs), jobs[0].isolate)


def pair_jobs(pairs: Sequence[Pair], plan: Plan, witnesses: bool = False) -> list[Job]:
    directed = any(g.directed for pair in pairs for g in (pair.a, pair.b))
    for test, chain in plan.cases:
        if not chain.transforms:  # A user's transform may drop the direction.
            test.require_meaning(directed)
    # A witness names nodes, so it depends on their names.
    digests = [f"{pair.digest()} {_names(pair)}" if witnesses else pair.digest() for pair in pairs]
    sizes = {chain: [min(chain.rough_nodes(pair.a), 1e9) for pair in pairs] for chain in plan.chains}
    return [
        Job(
            f"{plan.identity(test, chain)} {digest}",
            judge,
            (test, pair.a, pair.b, plan.settings, chain, witnesses),
            cost=float(n) ** min(test.power + 1, 8),
            isolate=test.has_user_file or chain.has_user_file,
        )
        for test, chain in plan.cases
        for pair, digest, n in zip(pairs, digests, sizes[chain], strict=True)
    ]


def judge(test: Test, g: Graph, h: Graph, settings: Settings, chain: Chain, witness: bool, memory: float) -> Any:
    settings = replace(settings, memory=memory)
    if witness:
        return asdict(explain(test, g, h, settings, chain))
    return asdict(decide_transformed(test, transform_pair(test, g, h, settings, chain), settings))


def judge_chunk(test: Test, pairs: Sequence[Sequence[Graph]], settings: Settings, chain: Chain, memory: float) -> Any:
    assert test.method.model
    settings = replace(settings, memory=memory)
    transformed = [transform_pair(test, g, h, settings, chain).graphs for g, h in pairs]
    return [asdict(verdict) for verdict in test.method.model.verdicts(transformed, settings)]


def as_verdict(result: Result, test: Test) -> Verdict:
    """What a job of `pair_jobs` found."""
    return Verdict(**result.value) if result.value else Verdict(None, test.method.evidence, note=result.note)


def _names(pair: Pair) -> list[Any]:
    return [None if g.names is None else g.names.tolist() for g in (pair.a, pair.b)]
