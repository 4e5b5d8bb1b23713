"""The table that papers on expressiveness give: BREC, CSL, EXP, SR25 and graph8c."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import comb
from pathlib import Path

from lgpe_cli.datasets import brec, csl, single_files
from lgpe_cli.datasets.pairs import Pair, consecutive
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.formats import ReadOptions
from lgpe_cli.graphs import families
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.census import as_census, survey_job
from lgpe_cli.questions.depths import Answer
from lgpe_cli.questions.pairs.tallies import tally
from lgpe_cli.questions.pairs.verdicts import Finding, Plan, rows_of, run_step
from lgpe_cli.questions.sweep import over_steps
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import unknown
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.tests import Test

DEFAULT_TESTS = ("1-wl", "spd-wl", "3-wl")
BENCHMARKS = {"brec": "BREC", "csl": "CSL", "exp": "EXP", "sr25": "SR25", "graph8c": "graph8c"}
"""Each name with its title."""

_CENSUS = "graph8c"
"""It has too many pairs to list."""
_UNLABELLED = ReadOptions(ignore_labels=True)
"""Only EXP has labels. Without them, a model whose inputs have a fixed width runs on all five."""
_CAPTION = "Failures: the pairs that are not distinguished, of the number in the heading."
_CEILING = "For a model (generic), no weights distinguish them."
_UNCONFIRMED = "In a range, the second number adds the pairs that floats do not confirm; the truth lies between."


def run_benchmarks(plan: Plan, execution: Execution, names: Sequence[str] = (), data_dir: Path | None = None) -> Answer:
    """A row for each case of the plan on each benchmark that is named, or on all five; and the jobs' results.

    >>> from lgpe_cli.wl.tests import parse_test
    >>> table, _ = run_benchmarks(Plan([parse_test("spd-wl")]), Execution(jobs=1), ["csl"])
    >>> table.shown
    [{'test': 'spd-wl', 'on': 'G', 'CSL failures (of 45)': 1}]
    """
    chosen = _chosen(names)
    pairs = [pair for name in chosen if name != _CENSUS for pair in _pairs(name, data_dir)]
    task = Task.of_all(single_files.load(_CENSUS, _UNLABELLED, data_dir)) if _CENSUS in chosen else None
    return over_steps(plan, lambda step: _run_step(pairs, task, step, execution))


def _chosen(names: Sequence[str]) -> list[str]:
    for name in names:
        if name.lower() not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
    return [name for name in BENCHMARKS if not names or name in map(str.lower, names)]


def _pairs(name: str, data_dir: Path | None) -> list[Pair]:
    """With the benchmark's name as their part. CSL has one graph of each class."""
    if name == "brec":
        return [replace(pair, part=name) for pair in brec.load(data_dir)]
    if name == "exp":
        return consecutive(single_files.load(name, _UNLABELLED, data_dir), name, name)
    graphs = map(families.csl, csl.SKIPS) if name == "csl" else single_files.load(name, _UNLABELLED, data_dir)
    return [Pair(i, name, *two) for i, two in enumerate(combinations(graphs, 2))]


def _run_step(pairs: Sequence[Pair], task: Task | None, plan: Plan, execution: Execution) -> Answer:
    surveys = [survey_job(task, plan, *case, execution) for case in plan.cases] if task else []
    findings, results = run_step(pairs, plan, execution, also=surveys)
    has_ceiling = any(test.method.evidence == "generic" for test in plan.tests)
    rows, shown = [], []
    for i, (test, chain) in enumerate(plan.cases):
        tallies = _of_pairs(findings[i * len(pairs) : (i + 1) * len(pairs)])
        if task:
            tallies[_CENSUS] = _of_census(task, test, chain, results[len(findings) + i])
        rows += [_row(test, chain, name, own, has_ceiling) for name, own in tallies.items()]
        shown.append(_for_people(test, chain, tallies))
    return Table(rows, shown, _caption(rows, has_ceiling)), results


def _of_pairs(findings: Sequence[Finding]) -> dict[str, Row]:
    """The tally of one case on each benchmark."""
    of_benchmark: dict[str, list[Finding]] = {}
    for finding in findings:
        of_benchmark.setdefault(finding.pair.part, []).append(finding)
    for name, own in of_benchmark.items():
        if first := next((finding for finding in own if finding.verdict.distinguished is None), None):
            _tell_undecided(first.test, first.chain, name, first.verdict.note)
    return {name: tally(rows_of(own)) for name, own in of_benchmark.items()}


def _of_census(task: Task, test: Test, chain: Chain, result: Result) -> Row:
    """A census with a note has left some graphs without a class, and so decides nothing here."""
    pairs, value = comb(len(task.graphs), 2), result.value or {"note": result.note}
    found = {"pairs": pairs, "evidence": value.get("evidence", test.method.evidence)}
    if "note" in value:
        _tell_undecided(test, chain, _CENSUS, value["note"])
        return found | {"distinguished": 0, "undecided": pairs}
    found |= {"distinguished": pairs - as_census(value, task, chain).undistinguished_pairs, "undecided": 0}
    if "pairs_within_confirmed" in value:
        found["confirmed"] = pairs - value["pairs_within_confirmed"]
    return found


def _tell_undecided(test: Test, chain: Chain, benchmark: str, reason: str) -> None:
    remark([f"{test.name} on {chain.notation} leaves pairs of {BENCHMARKS[benchmark]} undecided: {reason}"])


def _failures(counts: Row) -> int:
    """No two graphs of a pair are isomorphic, in any of the benchmarks."""
    return counts["pairs"] - counts["distinguished"] - counts["undecided"]


def _unconfirmed(counts: Row) -> int:
    return 0 if counts.get("confirmed") is None else counts["distinguished"] - counts["confirmed"]


def _row(test: Test, chain: Chain, benchmark: str, counts: Row, has_ceiling: bool) -> Row:
    return {
        "test": test.name,
        "line_graph": chain.line_graphs,
        "benchmark": benchmark,
        "pairs": counts["pairs"],
        "distinguished": counts["distinguished"],
        "failures": _failures(counts),
        "undecided": counts["undecided"],
        "evidence": counts["evidence"],
        **chain.column,
        **({"confirmed": counts.get("confirmed")} if has_ceiling else {}),
    }


def _for_people(test: Test, chain: Chain, tallies: dict[str, Row]) -> Row:
    evidence = ", ".join(sorted({counts["evidence"] for counts in tallies.values()} - {"exact"}))
    cells = {f"{BENCHMARKS[name]} failures (of {counts['pairs']:,})": _cell(counts) for name, counts in tallies.items()}
    return {"test": f"{test.name} ({evidence})" if evidence else test.name, "on": chain.notation, **cells}


def _cell(counts: Row) -> str | int:
    failures, unconfirmed = _failures(counts), _unconfirmed(counts)
    cell = f"{failures}–{failures + unconfirmed}" if unconfirmed else failures
    return f"{cell} ({counts['undecided']} undecided)" if counts["undecided"] else cell


def _caption(rows: Sequence[Row], has_ceiling: bool) -> str:
    sentences = [_CAPTION]
    if has_ceiling:
        sentences.append(_CEILING)
    if any(map(_unconfirmed, rows)):
        sentences.append(_UNCONFIRMED)
    return " ".join(sentences)
