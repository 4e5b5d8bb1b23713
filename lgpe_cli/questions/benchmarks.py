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
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.census.census import as_item_classes, census_job, pairs_within
from lgpe_cli.questions.pairs.tallies import by_case, tally
from lgpe_cli.questions.pairs.verdicts import PairVerdict, rows_of, run_pairs
from lgpe_cli.questions.plan import Case, Plan, TableAndResults
from lgpe_cli.runs.jobs import Execution
from lgpe_cli.runs.worker import Result
from lgpe_cli.support.errors import unknown
from lgpe_cli.support.remarks import remark

DEFAULT_TESTS = ("1-wl", "spd-wl", "3-wl")
BENCHMARKS = {"brec": "BREC", "csl": "CSL", "exp": "EXP", "sr25": "SR25", "graph8c": "graph8c"}
"""Each name with its title."""

_BY_CENSUS = "graph8c"
"""This benchmark has too many pairs to list, so a census counts them."""
_UNLABELLED = ReadOptions(ignore_labels=True)
"""Only EXP has labels. Without them, a model whose inputs have a fixed width runs on all five."""
_CAPTION = "Failures: the pairs that are not distinguished, of the number in the heading."
_CEILING = "For a model (generic), no weights distinguish them."
_UNCONFIRMED = "In a range, the second number adds the pairs that floats do not confirm; the truth lies between."


def run_benchmarks(
    plan: Plan, execution: Execution, names: Sequence[str] = (), data_dir: Path | None = None
) -> TableAndResults:
    """A row for each case of the plan on each benchmark that is named, or on all five; and the jobs' results.

    >>> from lgpe_cli.wl.tests import parse_test
    >>> table, _ = run_benchmarks(Plan.of([parse_test("spd-wl")]), Execution(jobs=1), ["csl"])
    >>> table.shown
    [{'test': 'spd-wl', 'on': 'G', 'CSL failures (of 45)': 1}]
    """
    chosen = _chosen_benchmarks(names)
    pairs = [pair for name in chosen if name != _BY_CENSUS for pair in _pairs_of(name, data_dir)]
    task = Task.of_all(single_files.load(_BY_CENSUS, _UNLABELLED, data_dir)) if _BY_CENSUS in chosen else None
    census_jobs = [census_job(task, case, execution) for case in plan.cases] if task else []
    findings, results = run_pairs(pairs, plan, execution, other_jobs=census_jobs)

    tables, findings_by_case, census_results = [], by_case(findings), results[len(findings) :]
    for i, case in enumerate(plan.cases):
        tallies = _tallies_on_pairs(findings_by_case.get(case, []))
        if task:
            tallies[_BY_CENSUS] = _tally_on_census(task, case, census_results[i])
        rows = [_row(case, name, counts, plan.has_ceiling) for name, counts in tallies.items()]
        tables.append(Table(rows, [_for_people(case, tallies)], _caption(rows)))
    return plan.join_tables(tables), results


def _chosen_benchmarks(names: Sequence[str]) -> list[str]:
    for name in names:
        if name.lower() not in BENCHMARKS:
            raise unknown("benchmark", name, BENCHMARKS)
    return [name for name in BENCHMARKS if not names or name in map(str.lower, names)]


def _pairs_of(name: str, data_dir: Path | None) -> list[Pair]:
    """With the benchmark's name as their part. CSL has one graph of each class."""
    if name == "brec":
        return [replace(pair, part=name) for pair in brec.load(data_dir)]
    if name == "exp":
        return consecutive(single_files.load(name, _UNLABELLED, data_dir), name, name)
    graphs = map(families.csl, csl.SKIPS) if name == "csl" else single_files.load(name, _UNLABELLED, data_dir)
    return [Pair(i, name, *two_graphs) for i, two_graphs in enumerate(combinations(graphs, 2))]


def _tallies_on_pairs(findings: Sequence[PairVerdict]) -> dict[str, Row]:
    """The tally of one case on each benchmark."""
    by_benchmark: dict[str, list[PairVerdict]] = {}
    for finding in findings:
        by_benchmark.setdefault(finding.pair.part, []).append(finding)
    for name, benchmark_findings in by_benchmark.items():
        undecided = [finding for finding in benchmark_findings if finding.verdict.distinguished is None]
        if undecided:
            _tell_undecided(undecided[0].case, name, undecided[0].verdict.note)
    return {name: tally(rows_of(benchmark_findings)) for name, benchmark_findings in by_benchmark.items()}


def _tally_on_census(task: Task, case: Case, result: Result) -> Row:
    """A census with a note has left some graphs without a class, and so decides nothing here."""
    pairs, value = comb(len(task.graphs), 2), result.value or {"note": result.note}
    counts = {"pairs": pairs, "evidence": value.get("evidence", case.test.method.evidence)}
    if "note" in value:
        _tell_undecided(case, _BY_CENSUS, value["note"])
        return counts | {"distinguished": 0, "undecided": pairs}
    counts |= {"distinguished": pairs - pairs_within(as_item_classes(value, task, case).labels), "undecided": 0}
    if "pairs_within_confirmed" in value:
        counts["confirmed"] = pairs - value["pairs_within_confirmed"]
    return counts


def _tell_undecided(case: Case, benchmark: str, reason: str) -> None:
    subject = f"{case.test.name} on {case.chain.notation}"
    remark([f"{subject} leaves pairs of {BENCHMARKS[benchmark]} undecided: {reason}"])


def _failures(counts: Row) -> int:
    """No two graphs of a pair are isomorphic, in any of the benchmarks."""
    return counts["pairs"] - counts["distinguished"] - counts["undecided"]


def _unconfirmed(counts: Row) -> int:
    return 0 if counts.get("confirmed") is None else counts["distinguished"] - counts["confirmed"]


def _row(case: Case, benchmark: str, counts: Row, has_ceiling: bool) -> Row:
    return {
        "test": case.test.name,
        "line_graph": case.chain.line_graphs,
        "benchmark": benchmark,
        "pairs": counts["pairs"],
        "distinguished": counts["distinguished"],
        "failures": _failures(counts),
        "undecided": counts["undecided"],
        "evidence": counts["evidence"],
        **case.chain.column,
        **({"confirmed": counts.get("confirmed")} if has_ceiling else {}),
    }


def _for_people(case: Case, tallies: dict[str, Row]) -> Row:
    evidence = ", ".join(sorted({counts["evidence"] for counts in tallies.values()} - {"exact"}))
    cells = {f"{BENCHMARKS[name]} failures (of {counts['pairs']:,})": _cell(counts) for name, counts in tallies.items()}
    return {
        "test": f"{case.test.name} ({evidence})" if evidence else case.test.name,
        "on": case.chain.notation,
        **cells,
    }


def _cell(counts: Row) -> str | int:
    failures, unconfirmed = _failures(counts), _unconfirmed(counts)
    cell = f"{failures}–{failures + unconfirmed}" if unconfirmed else failures
    return f"{cell} ({counts['undecided']} undecided)" if counts["undecided"] else cell


def _caption(rows: Sequence[Row]) -> str:
    sentences = [_CAPTION]
    if any(row["evidence"] == "generic" for row in rows):
        sentences.append(_CEILING)
    if any(map(_unconfirmed, rows)):
        sentences.append(_UNCONFIRMED)
    return " ".join(sentences)
