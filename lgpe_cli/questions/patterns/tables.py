"""The answers as tables: how many patterns of each size a test can count, or one row a pattern."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.patterns.questions import Count, Named
from lgpe_cli.questions.patterns.search import NO, NO_WITNESS, YES, Answer, Search

_BY_SIZE = "The patterns for which no witness says no."
_UNPROVED = "No theorem says yes for those in brackets."
_PER_PATTERN = "The test gives one colour to both sides of a witness, but their counts differ."


def by_size(patterns: Sequence[Named], inquiries: Sequence[Search]) -> Table:
    rows, for_people = [], []
    for inquiry in inquiries:
        for nodes in sorted({named.pattern.n for named in patterns}):
            own = [named.pattern for named in patterns if named.pattern.n == nodes]
            words = {count: Counter(inquiry.answers[pattern, count].word for pattern in own) for count in Count}
            size = {"nodes": nodes, "patterns": len(own)}
            not_refuted = {count.value: len(own) - words[count][NO] for count in Count}
            proved = {f"proved_{count}": words[count][YES] for count in Count}
            rows.append({"test": inquiry.test.name} | size | not_refuted | proved | _chain_columns(inquiry))
            for_people.append(
                _heading(inquiry, inquiries) | size | {count.value: _tally(words[count]) for count in Count}
            )
    unproved = any(answer.word == NO_WITNESS for inquiry in inquiries for answer in inquiry.answers.values())
    return Table(rows, for_people, f"{_BY_SIZE} {_UNPROVED}" if unproved else _BY_SIZE)


def per_pattern(patterns: Sequence[Named], inquiries: Sequence[Search]) -> Table:
    rows, for_people = [], []
    for inquiry in inquiries:
        for named in patterns:
            homomorphisms = inquiry.answers[named.pattern, Count.HOMOMORPHISMS]
            subgraphs = inquiry.answers[named.pattern, Count.SUBGRAPHS]
            name = {"pattern": named.name}
            root = {} if named.root is None else {"root": named.root}
            words = {"homomorphisms": homomorphisms.word, "subgraphs": subgraphs.word}
            grounds = _grounds(subgraphs, "", named) | _grounds(homomorphisms, "homomorphism_", named)
            rows.append({"test": inquiry.test.name} | name | words | grounds | root | _chain_columns(inquiry))
            in_words = {"reason": _reason(homomorphisms, subgraphs), "witness": grounds["witness"]}
            for_people.append(_heading(inquiry, inquiries) | name | root | words | in_words)
    has_witness = any(row["witness"] for row in rows)
    return Table(rows, for_people, _PER_PATTERN if has_witness else "")


def notes(inquiries: Sequence[Search]) -> list[str]:
    """Where a search that found nothing left pairs undecided."""
    found = []
    for inquiry in inquiries:
        if cut_short := sum(a.word == NO_WITNESS and a.undecided > 0 for a in inquiry.answers.values()):
            found.append(
                f"{inquiry.test.name} on {inquiry.chain.notation}: some pairs stayed undecided for {cut_short} of the "
                f"answers '{NO_WITNESS}'"
            )
    return found


def _chain_columns(inquiry: Search) -> Row:
    return {"line_graph": inquiry.chain.line_graphs, **inquiry.chain.column}


def _heading(inquiry: Search, inquiries: Sequence[Search]) -> Row:
    if all(other.chain.notation == "G" for other in inquiries):
        return {"test": inquiry.test.name}
    return {"test": inquiry.test.name, "on": inquiry.chain.notation}


def _tally(words: Counter[str]) -> str:
    not_refuted = words[YES] + words[NO_WITNESS]
    return f"{not_refuted} ({words[NO_WITNESS]})" if words[NO_WITNESS] else str(not_refuted)


def _grounds(answer: Answer, prefix: str, named: Named) -> Row:
    """The columns that back one answer."""
    clash = answer.clash
    columns: Row = {"witness": _spaced(map(to_graph6, answer.witness or ()))}
    if named.root is not None:
        columns["witness_nodes"] = _spaced(clash.nodes if clash and clash.nodes else ())
    columns["counts"] = _spaced(clash.counts if clash else ())
    columns["evidence"] = clash.evidence if clash else ""
    columns["theorem"] = "; ".join(answer.theorems)
    columns["searched"] = answer.decided if answer.word == NO_WITNESS else None
    columns["undecided"] = answer.undecided if answer.word == NO_WITNESS else None
    return {prefix + name: value for name, value in columns.items()}


def _reason(homomorphisms: Answer, subgraphs: Answer) -> str:
    """Why the subgraphs have their answer, and each theorem behind a `yes`."""
    parts = []
    if clash := subgraphs.clash:
        first, second = clash.counts
        where = f" at the nodes {clash.nodes[0]} and {clash.nodes[1]}" if clash.nodes else ""
        evidence = "" if clash.evidence == "exact" else f" ({clash.evidence})"
        parts.append(f"{first} copies against {second}{where}{evidence}")
    elif not subgraphs.theorems:
        undecided = f", and {subgraphs.undecided} more undecided" if subgraphs.undecided else ""
        parts.append(f"no witness among {subgraphs.decided} pairs{undecided}")
    return "; ".join(dict.fromkeys([*parts, *subgraphs.theorems, *homomorphisms.theorems]))


def _spaced(values: Iterable[object]) -> str:
    return " ".join(map(str, values))
