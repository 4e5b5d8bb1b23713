"""The three tables of verdicts on pairs: a row for each pair, counts by part, and a matrix of tests against tests."""

from collections.abc import Callable, Sequence
from itertools import product

from lgpe_cli.output.tables import Row, Table, by_part, tally_parts
from lgpe_cli.questions.pairs.verdicts import PairVerdict, rows_of
from lgpe_cli.questions.plan import Case, Plan
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

UPPER_BOUND = "For a model (generic), distinguished means not ruled out, so its count is a ceiling."
_UNCONFIRMED = "In a range, floats confirm the first number, and the truth lies between the two."


def choose_table(plan: Plan, per_pair: bool, matrix: bool) -> Callable[[Sequence[PairVerdict]], Table]:
    """The function that makes the table which was asked for."""
    if matrix and (per_pair or len(plan.cases) < 2):
        cause = f"{option(matrix=True)} compares two tests or more"
        raise InputError(f"{cause}, and does not go with {option(per_pair=True)}")
    if per_pair:
        return per_pair_table
    return matrix_table if matrix else counts_table


def per_pair_table(findings: Sequence[PairVerdict]) -> Table:
    return Table(rows_of(findings), caption=UPPER_BOUND if shows_ceiling(findings) else "")


def counts_table(findings: Sequence[PairVerdict]) -> Table:
    """The pairs distinguished, by part and in all."""
    rows, rows_for_people, has_ceiling = [], [], _has_ceiling(findings)
    for case, case_findings in by_case(findings).items():
        part_rows = tally_parts(rows_of(case_findings), ("test", "line_graph"), tally)
        for row in part_rows:
            confirmed = {"confirmed": row.get("confirmed")} if has_ceiling else {}
            counts = {column: value for column, value in row.items() if column != "confirmed"}
            rows.append(counts | case.chain.column | confirmed | case.depth.columns)
        evidence = part_rows[-1]["evidence"]
        label = case.test.name if evidence == "exact" else f"{case.test.name} ({evidence})"
        rows_for_people += [row | {"test": label, "on": case.chain.notation} | case.depth.columns for row in part_rows]
    naming_columns = ("test", "on", *(findings[0].case.depth.swept if findings else ()))
    return Table(rows, by_part(rows_for_people, naming_columns, _cell), _caption(findings, has_ranges=True))


def matrix_table(findings: Sequence[PairVerdict]) -> Table:
    """For each ordered two cases, the pairs that the first separates and the second does not."""
    verdicts = {
        case: [finding.verdict.distinguished for finding in case_findings]
        for case, case_findings in by_case(findings).items()
    }
    has_several_chains = len({case.chain for case in verdicts}) > 1

    def label(case: Case) -> str:
        return case.depth.label(f"{case.test.name} on {case.chain.notation}" if has_several_chains else case.test.name)

    rows = []
    rows_for_people: dict[Case, Row] = {case: {"separated by": label(case)} for case in verdicts}
    for first, second in product(verdicts, repeat=2):
        both = list(zip(verdicts[first], verdicts[second], strict=True))
        undecided = both.count((None, False)) + both.count((True, None)) + both.count((None, None))
        counts = {"distinguished": both.count((True, False)), "undecided": undecided}
        rows_for_people[first][f"not by {label(second)}"] = "" if first is second else _cell(counts)
        if first is not second:
            rows.append(_matrix_row(first, second, counts))
    return Table(rows, list(rows_for_people.values()), _caption(findings))


def by_case(findings: Sequence[PairVerdict]) -> dict[Case, list[PairVerdict]]:
    grouped: dict[Case, list[PairVerdict]] = {}
    for finding in findings:
        grouped.setdefault(finding.case, []).append(finding)
    return grouped


def tally(rows: Sequence[Row]) -> Row:
    """Sum up rows that each hold one pair's verdict."""
    verdicts = [row["distinguished"] for row in rows]
    is_numeric = any(row["evidence"] == "numeric" for row in rows)
    confirmed = {"confirmed": sum(row["confirmed"] is True for row in rows)} if "confirmed" in rows[0] else {}
    return {
        "pairs": len(rows),
        "distinguished": verdicts.count(True),
        "undecided": verdicts.count(None),
        "evidence": "numeric" if is_numeric else rows[0]["evidence"],
        **confirmed,
    }


def _matrix_row(first: Case, second: Case, counts: Row) -> Row:
    return {
        "test": first.test.name,
        "line_graph": first.chain.line_graphs,
        "against": second.test.name,
        "against_line_graph": second.chain.line_graphs,
        **counts,
        **first.chain.column,
        **_against(second.chain.column),
        **first.depth.columns,
        **_against(second.depth.columns),
    }


def _against(columns: Row) -> Row:
    return {f"against_{name}": value for name, value in columns.items()}


def _cell(row: Row) -> str | int:
    count = row["distinguished"]
    if row.get("confirmed", count) != count:
        count = f"{row['confirmed']}–{count}"
    return f"{count} ?{row['undecided']}" if row["undecided"] else count


def _caption(findings: Sequence[PairVerdict], has_ranges: bool = False) -> str:
    sentences = []
    if any(finding.verdict.distinguished is None for finding in findings):
        sentences.append(f"A number after ? counts undecided pairs; {option(per_pair=True)} gives the reasons.")
    if shows_ceiling(findings):
        sentences.append(UPPER_BOUND)
    if has_ranges and any(finding.verdict.confirmed is False for finding in findings):
        sentences.append(_UNCONFIRMED)
    return " ".join(sentences)


def shows_ceiling(findings: Sequence[PairVerdict]) -> bool:
    """Whether `UPPER_BOUND` is about any verdict. A model's numeric verdicts rest on floats, and give no ceiling."""
    verdicts = (finding.verdict for finding in findings)
    return any(verdict.evidence == "generic" and verdict.distinguished is not None for verdict in verdicts)


def _has_ceiling(findings: Sequence[PairVerdict]) -> bool:
    return any(finding.case.has_ceiling for finding in findings)
