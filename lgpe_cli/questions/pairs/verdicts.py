"""Exact tests over pairs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import exact_nodes
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.output.tables import Row
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.decide import Verdict, decide_transformed, transform_pair
from lgpe_cli.wl.tests import Settings, Test
from lgpe_cli.wl.witness import explain


@dataclass(frozen=True)
class Plan:
    """Each test, after each chain of transforms."""

    tests: Sequence[Test]
    chains: Sequence[Chain] = (UNCHANGED,)
    settings: Settings = Settings()  # noqa: RUF009 (it is frozen)

    @property
    def cases(self) -> list[tuple[Test, Chain]]:
        return list(product(self.tests, self.chains))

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


def run_pairs(
    pairs: Sequence[Pair], plan: Plan, execution: Execution, witnesses: bool = False
) -> tuple[list[Finding], list[Result]]:
    """A finding for each test, chain and pair, and the jobs' results behind them."""
    results = run_jobs(pair_jobs(pairs, plan, witnesses), execution)
    findings = [
        Finding(pair, test, chain, as_verdict(result, test), result.seconds)
        for ((test, chain), pair), result in zip(product(plan.cases, pairs), results, strict=True)
    ]
    return findings, results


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


def as_verdict(result: Result, test: Test) -> Verdict:
    """What a job of `pair_jobs` found."""
    return Verdict(**result.value) if result.value else Verdict(None, test.method.evidence, note=result.note)


def _names(pair: Pair) -> list[Any]:
    return [None if g.names is None else g.names.tolist() for g in (pair.a, pair.b)]
