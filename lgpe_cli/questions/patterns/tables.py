"""The answers as tables: how many patterns of each size a test can count, or one row a pattern."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from lgpe_cli.formats.graph6 import to_graph6
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.questions.patterns.questions import Count, NamedPattern
from lgpe_cli.questions.patterns.search import NO, NO_WITNESS, YES, CountEvidence, Inquiry
from lgpe_cli.questions.plan import join_tables

_BY_SIZE = "The patterns for which no witness says no."
_UNPROVED = "No theorem says yes for those in brackets."
_PER_PATTERN = "The test gives one colour to both sides of a witness, but their counts differ."


def patterns_table(patterns: Sequence[NamedPattern], inquiries: Sequence[Inquiry], per_pattern: bool) -> Table:
    """For each case a row for each size of pattern, or for each pattern."""
    has_transforms = any(inquiry.case.chain.notation != "G" for inquiry in inquiries)
    tables = []
    for inquiry in inquiries:
        test, chain = inquiry.case.test, inquiry.case.chain
        table = _by_pattern(patterns, inquiry) if per_pattern else _by_size(patterns, inquiry)
        rows = [{"test": test.name} | row | {"line_graph": chain.line_graphs} | chain.column for row in table.rows]
        heading = {"test": test.name, "on": chain.notation} if has_transforms else {"test": test.name}
        tables.append(Table(rows, [heading | row for row in table.shown or ()], table.caption))
    return join_tables([inquiry.case.depth for inquiry in inquiries], tables)


def _by_size(patterns: Sequence[NamedPattern], inquiry: Inquiry) -> Table:
    rows, for_people = [], []
    for nodes in sorted({named.pattern.n for named in patterns}):
        of_size = [named.pattern for named in patterns if named.pattern.n == nodes]
        words = {count: Counter(inquiry.answers[pattern, count].word for pattern in of_size) for count in Count}
        size: Row = {"nodes": nodes, "patterns": len(of_size)}
        not_refuted = {count.value: len(of_size) - words[count][NO] for count in Count}
        proved = {f"proved_{count}": words[count][YES] for count in Count}
        rows.append(size | not_refuted | proved)
        for_people.append(size | {count.value: _tally(words[count]) for count in Count})
    has_unproved = any(answer.word == NO_WITNESS for answer in inquiry.answers.values())
    return Table(rows, for_people, f"{_BY_SIZE} {_UNPROVED}" if has_unproved else _BY_SIZE)


def _by_pattern(patterns: Sequence[NamedPattern], inquiry: Inquiry) -> Table:
    rows, for_people = [], []
    for named in patterns:
        homomorphisms = inquiry.answers[named.pattern, Count.HOMOMORPHISMS]
        subgraphs = inquiry.answers[named.pattern, Count.SUBGRAPHS]
        name = {"pattern": named.name}
        root = {} if named.root is None else {"root": named.root}
        words = {"homomorphisms": homomorphisms.word, "subgraphs": subgraphs.word}
        grounds = _grounds(subgraphs, "", named) | _grounds(homomorphisms, "homomorphism_", named)
        rows.append(name | words | grounds | root)
        in_words = {"reason": _reason(homomorphisms, subgraphs), "witness": grounds["witness"]}
        for_people.append(name | root | words | in_words)
    has_witness = any(row["witness"] for row in rows)
    return Table(rows, for_people, _PER_PATTERN if has_witness else "")


def undecided_notes(inquiries: Sequence[Inquiry]) -> Iterator[str]:
    """Where a search that found nothing left pairs undecided."""
    for inquiry in inquiries:
        cut_short = [answer for answer in inquiry.answers.values() if answer.word == NO_WITNESS and answer.undecided]
        if cut_short:
            subject = f"{inquiry.case.test.name} on {inquiry.case.chain.notation}"
            yield f"{subject}: some pairs stayed undecided for {len(cut_short)} of the answers '{NO_WITNESS}'"


def _tally(words: Counter[str]) -> str:
    not_refuted = words[YES] + words[NO_WITNESS]
    return f"{not_refuted} ({words[NO_WITNESS]})" if words[NO_WITNESS] else str(not_refuted)


def _grounds(answer: CountEvidence, prefix: str, named: NamedPattern) -> Row:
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


def _reason(homomorphisms: CountEvidence, subgraphs: CountEvidence) -> str:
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
