"""The tables of verdicts on pairs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.output.tables import Row, Table, by_part, tally_parts
from lgpe_cli.questions.depths import Depth
from lgpe_cli.questions.pairs.verdicts import Finding, Plan, rows_of
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

UPPER_BOUND = "For a model (generic), distinguished means not ruled out, so its count is a ceiling."
_UNCONFIRMED = "In a range, floats confirm the first number, and the truth lies between the two."

_Case = tuple[str, Chain, Depth]


def view(plan: Plan, each_pair: bool, as_matrix: bool) -> Callable[[Sequence[Finding]], Table]:
    """The function that makes the table which was asked for."""
    if as_matrix and (each_pair or sum(len(step.cases) for step in plan.steps) < 2):
        raise InputError(
            f"{option(matrix=True)} compares two tests or more, and does not go with {option(per_pair=True)}"
        )
    return per_pair if each_pair else matrix if as_matrix else counts


def per_pair(findings: Sequence[Finding]) -> Table:
    return Table(rows_of(findings), caption=UPPER_BOUND if _has_model(findings) else "")


def counts(findings: Sequence[Finding]) -> Table:
    """The pairs distinguished, by part and in all."""
    table, shown = [], []
    for (test, chain, depth), own in _by_case(findings).items():
        parts = tally_parts(rows_of(own), ("test", "line_graph"), tally)
        for row in parts:
            confirmed = {"confirmed": row.get("confirmed")} if _has_model(findings) else {}
            counted = {key: value for key, value in row.items() if key != "confirmed"}
            table.append(counted | chain.column | confirmed | depth.columns)
        evidence = parts[-1]["evidence"]
        label = test if evidence == "exact" else f"{test} ({evidence})"
        shown += [row | {"test": label, "on": chain.notation} | depth.columns for row in parts]
    keys = ("test", "on", *(findings[0].depth.swept if findings else ()))
    return _captioned(Table(table, by_part(shown, keys, _cell)), findings, ranges=True)


def matrix(findings: Sequence[Finding]) -> Table:
    """For each ordered two tests, the pairs that the first separates and the second does not."""
    verdicts = {case: [one.verdict.distinguished for one in own] for case, own in _by_case(findings).items()}
    several_chains = len({chain for _, chain, _ in verdicts}) > 1
    label = {
        (test, chain, depth): depth.label(f"{test} on {chain.notation}" if several_chains else test)
        for test, chain, depth in verdicts
    }
    table = []
    for_people: dict[_Case, Row] = {case: {"separated by": name} for case, name in label.items()}
    for first, second in product(verdicts, repeat=2):
        both = list(zip(verdicts[first], verdicts[second], strict=True))
        undecided = both.count((None, False)) + both.count((True, None)) + both.count((None, None))
        own = {"distinguished": both.count((True, False)), "undecided": undecided}
        for_people[first][f"not by {label[second]}"] = "" if first == second else _cell(own)
        if first != second:
            table.append(_matrix_row(first, second, own))
    return _captioned(Table(table, list(for_people.values())), findings)


def _matrix_row(first: _Case, second: _Case, counted: Row) -> Row:
    (test, chain, depth), (against, other, other_depth) = first, second
    row = {"test": test, "line_graph": chain.line_graphs, "against": against, "against_line_graph": other.line_graphs}
    return row | counted | chain.column | _against(other.column) | depth.columns | _against(other_depth.columns)


def _against(columns: Row) -> Row:
    return {f"against_{key}": value for key, value in columns.items()}


def _by_case(findings: Sequence[Finding]) -> dict[_Case, list[Finding]]:
    cases: dict[_Case, list[Finding]] = {}
    for finding in findings:
        cases.setdefault((finding.test.name, finding.chain, finding.depth), []).append(finding)
    return cases


def tally(rows: Sequence[Row]) -> Row:
    """Sum up rows of `per_pair`."""
    found = [row["distinguished"] for row in rows]
    numeric = any(row["evidence"] == "numeric" for row in rows)
    confirmed = {"confirmed": sum(row["confirmed"] is True for row in rows)} if "confirmed" in rows[0] else {}
    return {
        "pairs": len(rows),
        "distinguished": found.count(True),
        "undecided": found.count(None),
        "evidence": "numeric" if numeric else rows[0]["evidence"],
        **confirmed,
    }


def _cell(row: Row) -> str | int:
    count = row["distinguished"]
    if row.get("confirmed", count) != count:
        count = f"{row['confirmed']}–{count}"
    return f"{count} ?{row['undecided']}" if row["undecided"] else count


def _captioned(table: Table, findings: Sequence[Finding], ranges: bool = False) -> Table:
    sentences = []
    if any(finding.verdict.distinguished is None for finding in findings):
        sentences.append(f"A number after ? counts undecided pairs; {option(per_pair=True)} gives the reasons.")
    if _has_model(findings):
        sentences.append(UPPER_BOUND)
    if ranges and any(finding.verdict.confirmed is False for finding in findings):
        sentences.append(_UNCONFIRMED)
    return replace(table, caption=" ".join(sentences))


def _has_model(findings: Sequence[Finding]) -> bool:
    return any(finding.has_ceiling for finding in findings)
