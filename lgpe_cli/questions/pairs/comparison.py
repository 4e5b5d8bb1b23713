"""One pair under several tests, with the reasons, and its picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.reals import has_reals, nearly_isomorphic
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND, shows_ceiling
from lgpe_cli.questions.pairs.verdicts import PairVerdict, rows_of, run_pairs
from lgpe_cli.questions.plan import Plan
from lgpe_cli.runs.jobs import Execution, Job, run_jobs
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import RunError
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.colours import NoColours, stable_node_colours
from lgpe_cli.wl.partition import ISOMORPHIC
from lgpe_cli.wl.tests import parse_test

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_DEFAULT_TESTS = ("1-wl", "spd-wl", "rwse", "rd-wl", "heat-wl", "3-wl", "4-wl")
_QUICK_NODES = 200
DEFAULT_SECONDS = 10
"""Above `_QUICK_NODES`, the time for each test that the user did not ask for by name."""
_BLISS_NODES = 2000
"""On larger graphs the check for isomorphism runs in a worker, for so many seconds."""
_BLISS_SECONDS = 6
_VERDICTS = {True: "distinguished", False: "not distinguished", None: "undecided"}


@dataclass(frozen=True)
class PairComparison:
    """`isomorphic` is None if BLISS ran out of time, or if it depends on the tolerance for real-valued labels."""

    isomorphic: bool | None
    findings: Sequence[PairVerdict]
    notes: tuple[str, ...] = ()
    """How the graphs were understood: the attributes that were used as labels, and those left out."""

    @property
    def rows(self) -> list[Row]:
        """With the columns of `lgpe compare --format csv`."""
        return rows_of(self.findings, {"isomorphic": self.isomorphic})

    @property
    def distinguished(self) -> dict[str, bool | None]:
        """Each test's verdict by its name, or in a sweep as "1-wl at 2 rounds"; None for undecided."""
        return {
            finding.case.depth.label(finding.case.test.name): finding.verdict.distinguished for finding in self.findings
        }

    def table(self) -> Table:
        for_people = [
            {
                "test": finding.case.test.name,
                "on": finding.case.chain.notation,
                **finding.case.depth.columns,
                "verdict": _VERDICTS[finding.verdict.distinguished],
                "evidence": finding.verdict.evidence,
                "round": finding.verdict.round,
                "why": finding.verdict.note,
            }
            for finding in self.findings
        ]
        caption = self._about_isomorphism()
        if shows_ceiling(self.findings):
            caption += f" {UPPER_BOUND}"
        return Table(self.rows, for_people, caption)

    def _about_isomorphism(self) -> str:
        if self.isomorphic is not None:
            return "The graphs are isomorphic." if self.isomorphic else "The graphs are not isomorphic."
        if any(has_reals(Collection.of([finding.pair.a, finding.pair.b])) for finding in self.findings):
            return "Whether the graphs are isomorphic was not settled: it takes too long, or depends on the tolerance."
        return f"Whether the graphs are isomorphic was not settled in time; {option('timeout')} gives it longer."

    def __bool__(self) -> bool:
        raise TypeError("a comparison is neither true nor false; ask for its distinguished[test] or isomorphic")


def default_tests(pair: Pair) -> list[str]:
    """The tests to run when none is named."""
    directed = pair.a.directed or pair.b.directed
    return [name for name in _DEFAULT_TESTS if not directed or parse_test(name).directed]


def default_limits(execution: Execution, pair: Pair, chains: Sequence[Chain]) -> Execution:
    """The limits for the default tests, the last of which would take hours on a large graph."""
    if execution.timeout or all(chain.rough_nodes(pair.a) <= _QUICK_NODES for chain in chains):
        return execution
    return replace(execution, timeout=DEFAULT_SECONDS)


def compare_pair(pair: Pair, plan: Plan, execution: Execution) -> tuple[PairComparison, list[Result]]:
    findings, results = run_pairs([pair], plan, execution, witnesses=True)
    proved_different = any(
        finding.verdict.distinguished and finding.verdict.evidence == "exact" for finding in findings
    )
    isomorphic = False if proved_different else _isomorphic(pair, plan, execution)
    if isomorphic and plan.cases[0].settings.shortcuts:
        findings = [_settled_by_isomorphism(finding) for finding in findings]
    if isomorphic is False and pair.a.n <= _BLISS_NODES:
        findings = [_with_whitney(finding) for finding in findings]
    return PairComparison(isomorphic, findings), results


def _settled_by_isomorphism(finding: PairVerdict) -> PairVerdict:
    """A model may have failed on the pair, or depend on the numbering. It says itself when isomorphism settles it."""
    if finding.verdict.distinguished is not None or finding.case.test.method.model:
        return finding
    return replace(finding, verdict=replace(finding.verdict, distinguished=False, note=ISOMORPHIC, isomorphic=True))


def _with_whitney(finding: PairVerdict) -> PairVerdict:
    """Say so if different graphs are left together because their line graphs are the same."""
    chain = finding.case.chain
    if finding.verdict.distinguished is not False or not chain.line_graphs or chain.transforms:
        return finding
    from lgpe_cli.graphs.root import whitney_exception

    reason = whitney_exception(finding.pair.a, finding.pair.b, chain.line_graphs)
    return replace(finding, verdict=replace(finding.verdict, note=reason)) if reason else finding


def _isomorphic(pair: Pair, plan: Plan, execution: Execution) -> bool | None:
    """If a model reads the graphs' own tensors, all of those must agree."""
    graphs = Collection.of([pair.a, pair.b])
    if any(test.method.model and test.method.model.reads_tensors for test in plan.tests):
        graphs = labelled_by_tensors(graphs)
    if pair.a.n <= _BLISS_NODES and not execution.timeout:
        return nearly_isomorphic(graphs)
    limits = Execution(jobs=1, timeout=execution.timeout or _BLISS_SECONDS)
    (result,) = run_jobs([Job("", _bliss, (graphs,))], limits)
    return result.value["isomorphic"] if result.value else None


def _bliss(pair: Collection, memory: float) -> dict[str, bool | None]:
    return {"isomorphic": nearly_isomorphic(pair)}


def draw_comparison(comparison: PairComparison) -> "Figure":
    """The pair as the first test that separates it sees it; or else the last test that was decided."""
    from lgpe_cli.output.pair_picture import NO_COLOUR, Panel, pair_picture
    from lgpe_cli.output.pictures import require_drawable

    decided = [finding for finding in comparison.findings if finding.verdict.distinguished is not None]
    if not decided:
        raise RunError("no test was decided, so there is nothing to draw")
    chosen = next((finding for finding in decided if finding.verdict.distinguished), decided[-1])
    case, pair = chosen.case, (chosen.pair.a, chosen.pair.b)
    require_drawable(max(map(case.chain.rough_nodes, pair)))
    graphs = case.chain.apply_all(Collection.of(pair))
    require_drawable(graphs.sizes.max())
    try:
        colours = stable_node_colours(case.test, graphs, case.settings)
    except NoColours:  # The edges that differ, and the reason, are still worth a picture.
        colours = [np.full(graph.n, NO_COLOUR) for graph in graphs]
    first, second = map(Panel, graphs, colours, chosen.verdict.witness)
    return pair_picture(first, second, _title(chosen), chosen.verdict.note)


def _title(finding: PairVerdict) -> str:
    case, verdict = finding.case, finding.verdict
    title = f"{case.depth.label(case.test.name)} on {case.chain.notation}: {_VERDICTS[verdict.distinguished]}"
    return f"{title} in round {verdict.round}" if verdict.distinguished and verdict.round is not None else title
