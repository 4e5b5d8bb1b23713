"""The least k at which k-WL tells a pair apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.pairs.verdicts import as_verdict, pair_jobs
from lgpe_cli.questions.plan import Case, TableAndResults
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.wl.decide import Verdict
from lgpe_cli.wl.partition import ISOMORPHIC
from lgpe_cli.wl.tests import Settings, wl


@dataclass
class _Climb:
    """How far one pair has got: the last k that was tried, and its verdict."""

    pair: Pair
    chain: Chain
    k: int = 0
    verdict: Verdict = Verdict(False)  # noqa: RUF009 (it is frozen)
    seconds: float = 0

    @property
    def is_open(self) -> bool:
        return self.verdict.distinguished is False and not self.verdict.isomorphic

    def job(self, k: int, seed: int) -> Job:
        (job,) = pair_jobs([self.pair], [Case(wl(k), self.chain, Settings(seed))])
        return replace(job, spent=self.seconds)

    def row(self) -> Row:
        note = ISOMORPHIC if self.verdict.isomorphic else ""
        if self.verdict.distinguished is None:
            note = f"undecided, at least {self.k}: {self.verdict.note}"
        elif self.verdict.evidence == "numeric":
            note = f"{note}, numeric" if note else "numeric"
        return {
            "pair": self.pair.id,
            "part": self.pair.part,
            "dimension": self.k if self.verdict.distinguished else None,
            "note": note,
            "line_graph": self.chain.line_graphs,
            "at_least": None if self.verdict.isomorphic else self.k,
            **self.chain.column,
        }


def dimensions(pairs: Sequence[Pair], chains: Sequence[Chain], seed: int, execution: Execution) -> TableAndResults:
    """Climb k = 1, 3, 4, … with the pairs that are still open. The time limit is for all of a pair's steps."""
    climbs = [_Climb(pair, chain) for chain in chains for pair in pairs]
    all_results: list[Result] = []
    k = 1
    while open_climbs := [climb for climb in climbs if climb.is_open]:
        results = run_jobs([climb.job(k, seed) for climb in open_climbs], execution, f"{k}-wl")
        for climb, result in zip(open_climbs, results, strict=True):
            climb.k = k
            climb.verdict = as_verdict(result, wl(k))
            climb.seconds += result.seconds
        all_results += results
        k = max(k + 1, 3)
    return Table([climb.row() for climb in climbs]), all_results
