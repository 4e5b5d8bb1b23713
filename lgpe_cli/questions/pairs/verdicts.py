"""The verdict of each case of a plan on each of many pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import exact_nodes
from lgpe_cli.output.tables import Row
from lgpe_cli.questions.plan import Case, Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.decide import decide_transformed, transform_pair
from lgpe_cli.wl.results import Verdict
from lgpe_cli.wl.tests import Test
from lgpe_cli.wl.witness import explain

UNCONFIRMED = "not ruled out for the model, but not confirmed in its own precision"
_PAIRS_IN_CHUNK = 100
"""So many pairs go to a model at once, unless each has a time limit of its own."""


@dataclass(frozen=True)
class PairVerdict:
    """What one case made of one pair."""

    pair: Pair
    case: Case
    verdict: Verdict
    seconds: float

    def row(self) -> Row:
        nodes, chain = self.verdict.nodes, self.case.chain
        if nodes is None and not chain.transforms:
            nodes = exact_nodes(self.pair.a, chain.line_graphs)
        return {
            "pair": self.pair.id,
            "part": self.pair.part,
            "test": self.case.test.name,
            "line_graph": chain.line_graphs,
            "distinguished": self.verdict.distinguished,
            "evidence": self.verdict.evidence,
            "round": self.verdict.round,
            "seconds": round(self.seconds, 4),
            "note": self.verdict.note,
            "nodes": nodes,
        }


def rows_of(findings: Sequence[PairVerdict], more_columns: Row | None = None) -> list[Row]:
    """A row for each verdict. `confirmed` is there only beside a model's ceiling."""
    has_ceiling = any(finding.case.has_ceiling for finding in findings)
    rows = []
    for finding in findings:
        confirmed = {"confirmed": finding.verdict.confirmed} if has_ceiling else {}
        case = finding.case
        rows.append(finding.row() | (more_columns or {}) | case.chain.column | confirmed | case.depth.columns)
    return rows


def run_pairs(
    pairs: Sequence[Pair], plan: Plan, execution: Execution, witnesses: bool = False, other_jobs: Sequence[Job] = ()
) -> tuple[list[PairVerdict], list[Result]]:
    """A verdict for each case and pair, and the jobs' results behind them. With `witnesses`, each says why.

    `other_jobs` share the workers, which take seconds to start. Their results come last.
    """
    jobs = [*pair_jobs(pairs, plan.cases, witnesses), *other_jobs]
    # Both `results` and `left` go by a job's position in `jobs`.
    results = {} if witnesses or execution.timeout else _run_models_in_chunks(pairs, plan.cases, jobs, execution)
    left = [i for i in range(len(jobs)) if i not in results]
    if left or not results:
        results.update(zip(left, run_jobs([jobs[i] for i in left], execution), strict=True))
    findings = [
        PairVerdict(pair, case, as_verdict(results[i], case.test), results[i].seconds)
        for i, (case, pair) in enumerate(product(plan.cases, pairs))
    ]
    return findings, [results[i] for i in range(len(jobs))]


def pair_jobs(pairs: Sequence[Pair], cases: Sequence[Case], witnesses: bool = False) -> list[Job]:
    """A job for each case and pair, case by case."""
    directed = any(graph.directed for pair in pairs for graph in (pair.a, pair.b))
    for case in cases:
        if not case.chain.transforms:  # A user's transform may drop the direction.
            case.test.require_meaning(directed)
    # A witness names nodes, so it depends on their names.
    keys = [f"{pair.digest()} {_node_names(pair)}" if witnesses else pair.digest() for pair in pairs]
    chains = dict.fromkeys(case.chain for case in cases)
    sizes = {chain: [chain.rough_nodes(pair.a) for pair in pairs] for chain in chains}
    return [
        case.job(judge, key, pair.a, pair.b, witnesses, cost=rough_cost(case.test, nodes))
        for case in cases
        for pair, key, nodes in zip(pairs, keys, sizes[case.chain], strict=True)
    ]


def rough_cost(test: Test, nodes: float) -> float:
    """The work of one round on graphs of so many nodes, by which jobs are ordered. The caps keep it finite."""
    return float(min(nodes, 1e9)) ** min(test.power + 1, 8)


def as_verdict(result: Result, test: Test) -> Verdict:
    """What a job of `pair_jobs` found. One that gave no value leaves its pair undecided."""
    return Verdict(**result.value) if result.value else Verdict(None, test.method.evidence, note=result.note)


def decide_case(case: Case, a: Graph, b: Graph, memory: float) -> Verdict:
    settings = case.settings_within(memory)
    return decide_transformed(case.test, transform_pair(case.test, a, b, settings, case.chain), settings)


def judge(case: Case, a: Graph, b: Graph, with_witness: bool, memory: float) -> dict[str, Any]:
    """The job for one pair: its `Verdict` as JSON."""
    if with_witness:
        return vars(explain(case.test, a, b, case.settings_within(memory), case.chain))
    return vars(decide_case(case, a, b, memory))


def judge_chunk(case: Case, pairs: Sequence[tuple[Graph, Graph]], memory: float) -> list[dict[str, Any]]:
    """The job of a model for many pairs."""
    model, settings = case.test.method.model, case.settings_within(memory)
    assert model
    transformed = [transform_pair(case.test, a, b, settings, case.chain).graphs for a, b in pairs]
    return [vars(verdict) for verdict in model.verdicts(transformed, settings)]


def _run_models_in_chunks(
    pairs: Sequence[Pair], cases: Sequence[Case], jobs: Sequence[Job], execution: Execution
) -> dict[int, Result]:
    """A model runs faster on many pairs at once, so do its `jobs` in chunks, and beside them any that are no pair's.

    The results go by position in `jobs`. A chunk that fails gives none, and its pairs are left to run one by one.
    """
    chunk_jobs, positions_by_chunk = [], []
    for case_number, case in enumerate(cases):
        if not case.test.method.model or len(pairs) < 2:
            continue
        for start in range(0, len(pairs), _PAIRS_IN_CHUNK):
            graphs = [(pair.a, pair.b) for pair in pairs[start : start + _PAIRS_IN_CHUNK]]
            first = case_number * len(pairs) + start
            singles = jobs[first : first + len(graphs)]
            identity, cost = " ".join(job.identity for job in singles), sum(job.cost for job in singles)
            chunk_jobs.append(replace(case.job(judge_chunk, "", graphs, cost=cost), identity=identity))
            positions_by_chunk.append(range(first, first + len(graphs)))
    if not chunk_jobs:
        return {}

    first_other = len(cases) * len(pairs)
    finished = run_jobs([*chunk_jobs, *jobs[first_other:]], execution, "chunks of pairs")
    results = dict(enumerate(finished[len(chunk_jobs) :], first_other))
    for positions, result in zip(positions_by_chunk, finished, strict=False):
        for position, verdict in zip(positions, result.value or (), strict=False):
            results[position] = replace(result, value=verdict, seconds=result.seconds / len(positions))
    return results


def _node_names(pair: Pair) -> list[Any]:
    return [None if graph.names is None else graph.names.tolist() for graph in (pair.a, pair.b)]
