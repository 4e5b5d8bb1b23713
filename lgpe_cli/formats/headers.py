"""What the first row and the first column of a table are: data, a header, or a row index."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lgpe_cli.formats.fields import SAMPLE_ROWS, SPACES, Rows, are_numbers, is_number
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.table import TextTable
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_NOUN = r"(?:node|vertex|id|name|label|index)*"
# The words for the two ends, from the surest pair to the least sure.
_END_WORDS = [
    (re.compile(source), re.compile(target))
    for source, target in (
        ("source", "target"),
        (f"{_NOUN}(source|src|from){_NOUN}", f"{_NOUN}(target|tgt|trg|dst|dest|destination|to){_NOUN}"),
        ("u", "v"),
        (
            f"{_NOUN}(source|src|from|tail|origin|start|parent|sender){_NOUN}",
            f"{_NOUN}(target|tgt|trg|dst|dest|destination|to|head|end|child|receiver){_NOUN}",
        ),
    )
]
_SERIES_STEM = re.compile(rf"{_NOUN}|[vnux]|protein|gene|user|person|character|author|atom|col(umn)?")
RELATION_HEADING = re.compile(
    r"(predicate|property|r|rel|relation(ship)?|interaction|(edge|link|rel|relation)?[ _.-]?type)([ _.-]?id)?",
    re.IGNORECASE,
)
_SERIES = ("012", "123", "abc")
_LETTER_PAIRS = (["i", "j"], ["x", "y"], ["s", "t"])


def end_columns(fields: Sequence[str]) -> tuple[int, int] | None:
    """The places of the source and the target, if the fields are a header that names them."""
    words = _words(fields)
    if words[:2] in _LETTER_PAIRS and "z" not in words and "k" not in words:
        return 0, 1
    for tier, patterns in enumerate(_END_WORDS):
        if tier == len(_END_WORDS) - 1 and (series := _series_of_two(words)):
            return series
        source, target = ([i for i, word in enumerate(words) if pattern.fullmatch(word)] for pattern in patterns)
        if source and target:
            # "head" and "tail" name the ends of an arc both ways round, so the one that comes first is the source.
            either_way = words[target[0]] == "head" and target[0] < source[0]
            return (target[0], source[0]) if either_way else (source[0], target[0])
    return None


def is_letter_pair(fields: Sequence[str]) -> bool:
    """Whether a header starts as `x,y` does, which may name other things than the ends of edges."""
    return _words(fields[:2]) in _LETTER_PAIRS


def _words(fields: Sequence[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", field).casefold() for field in fields]


def _series_of_two(words: list[str]) -> tuple[int, int] | None:
    """The places of names such as node1 and node2, unless their series goes on."""
    for stem in dict.fromkeys(word[:-1] for word in words if len(word) > 1 and _SERIES_STEM.fullmatch(word[:-1])):
        endings = "".join(sorted(word[-1] for word in words if len(word) > 1 and word[:-1] == stem))
        if any(endings == series[:2] for series in _SERIES):
            return words.index(stem + endings[0]), words.index(stem + endings[1])
    return None


def counts_rows(column: Sequence[str] | np.ndarray) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …"""
    start = parse_label(column[0]) if len(column) else None
    return start in (0, 1) and all(parse_label(cell) == i for i, cell in enumerate(column, int(start == 1)))


def numbers_columns(row: list[str]) -> bool:
    """Whether a row is the header that pandas gives to columns without names."""
    return row == [str(j) for j in range(len(row))]


def indexed_header(table: TextTable, headed: bool | None) -> list[str] | None:
    """The header, with an empty first name, if the first column is a row index. Its name may be left out."""
    first, below = table.rows.row(0), table.rows[1:]
    if headed is False or not below:
        return None
    if not first[0]:
        return first
    if len(first) < 2 or below.width != len(first) + 1:
        return None
    if any(map(is_number, first)) and not (headed and numbers_columns(first)):
        return None
    index = below.column(0)
    if sorted(index) == sorted(first) or (table.quoted and len(set(index)) == len(index) and all(index)):
        return ["", *first]
    # A third column that has nothing in common with the second may as well be a weight that the header left out.
    weighted = len(first) == 2 and set(below.column(1)).isdisjoint(below.column(2))
    return ["", *first] if counts_rows(index) and not weighted else None


def repeats_in_first_column(header: list[str], below: Rows) -> bool:
    """Whether the rows bear the names of the columns, as those of an adjacency matrix do."""
    return len(below) == len(header) - 1 and sorted(below.column(0)) == sorted(header[1:])


class Judgement(NamedTuple):
    """Whether the first row of an edge list is certainly a header; and if it is in doubt, the cause."""

    is_header: bool
    doubt: str = ""


_HEADER = Judgement(True)
_EDGE = Judgement(False)


def judge_first_row(rows: Rows, places: tuple[int, int]) -> Judgement:
    first = rows.row(0)
    if len(first) <= max(places):
        return _in_doubt("this line has no edge")
    ends = [first[j] for j in places]
    if len(rows) == 1:
        return _judge_only_row(rows, ends)
    if all(map(is_number, ends)):
        return _in_doubt(_doubt_about_numbers(rows, places))
    if end_columns(first) is not None:
        return _judge_usual_names(rows, places, ends)
    return _judge_other_words(rows, places, ends)


def _in_doubt(cause: str) -> Judgement:
    return Judgement(False, cause)


def _judge_only_row(rows: Rows, ends: list[str]) -> Judgement:
    if end_columns(rows.row(0)) is None or _is_numbered(ends[0]) or _is_bare_letter(ends[0], rows):
        return _EDGE
    return _HEADER


def _judge_usual_names(rows: Rows, places: tuple[int, int], ends: list[str]) -> Judgement:
    """The first row has names that the columns of an edge list often have."""
    recurs = _recurs(ends, rows, places)
    like_nodes = _looks_like_nodes(ends, rows, places)
    if not recurs and (not like_nodes or ends == ["u", "v"]):
        return _HEADER
    if like_nodes and _is_numbered(ends[0]):  # As in `v1 v2` above `v2 v3`.
        return _EDGE
    if recurs and _is_bare_letter(ends[0], rows):  # As in `x y` above `y z`.
        return _EDGE
    return _in_doubt(f"{_both(ends)} could name columns or nodes")


def _judge_other_words(rows: Rows, places: tuple[int, int], ends: list[str]) -> Judgement:
    first, below = rows.row(0), rows[1:]
    recurs = _recurs(ends, rows, places)
    if not any(map(is_number, first)):
        others = [j for j, word in enumerate(first) if word and j not in places]
        above_numbers = [first[j] for j in others if are_numbers(below.column(j))]
        if not recurs and (above_numbers or are_numbers(_some_nodes(rows, places))):
            return _HEADER
        if above_numbers:
            return _in_doubt(f"{excerpt(above_numbers[0])} is above numbers")
    if recurs or _looks_like_nodes(ends, rows, places):
        return _EDGE
    return _in_doubt(f"{_both(ends)} occur nowhere else")


def _recurs(ends: list[str], rows: Rows, places: tuple[int, int]) -> bool:
    """Whether a later row has one of these as a node."""
    below = rows[1:]
    return any(end in below.column(j) for j in places for end in ends)


def _looks_like_nodes(ends: list[str], rows: Rows, places: tuple[int, int]) -> bool:
    nodes = _some_nodes(rows, places)
    return not are_numbers(nodes) and set(map(_shape, ends)) <= set(map(_shape, nodes))


def _some_nodes(rows: Rows, places: tuple[int, int]) -> set[str]:
    sample = rows[1:][:SAMPLE_ROWS]
    return {cell for j in places for cell in sample.column(j)}


def _is_numbered(name: str) -> bool:
    return is_number(name[-1:])


def _is_bare_letter(name: str, rows: Rows) -> bool:
    return len(name) == 1 and rows.delimiter == SPACES


def _both(ends: list[str]) -> str:
    return f"{excerpt(ends[0])} and {excerpt(ends[1])}"


def _doubt_about_numbers(rows: Rows, places: tuple[int, int]) -> str:
    """Two kinds of header are numbers: the counts of nodes and edges, and pandas' numbers for columns."""
    if counted_nodes(rows, places) is not None:
        return "these numbers fit the counts of nodes and edges"
    first, below = rows.row(0), rows[1:]
    if not numbers_columns(first):
        return ""
    # These are also the commonest first edges. `0,1` and `0 1 2` pass for edges where the nodes go on from them.
    neighbours = {"0", "1", "2"} if len(first) == 2 else {"0"} if rows.delimiter == SPACES else set()
    goes_on = below.width <= len(first) and any(not neighbours.isdisjoint(below.column(j)) for j in places)
    return "" if goes_on else "these may be the numbers that pandas gives to columns"


def counted_nodes(rows: Rows, places: tuple[int, int]) -> int | None:
    """The number of nodes, if the first row fits the counts of nodes and of the rows below it."""
    *sizes, m = map(parse_label, rows.row(0))
    if not sizes or len(set(sizes)) > 1 or m != len(rows) - 1 or not isinstance(n := sizes[0], int):
        return None
    nodes = set(map(parse_label, {*rows[1:].column(places[0]), *rows[1:].column(places[1])}))
    fit = all(isinstance(v, int) and 0 <= v <= n for v in nodes) and not {0, n} <= nodes
    return n if fit else None


def refusal(rows: Rows, cause: str) -> InputError:
    return rows.error(
        0, f"{cause}; pass {option(header=True)} if this line is a header, or {option(header=False)} if it is not"
    )


def _shape(name: str) -> str:
    """What the names of one series, such as n1, n2, … or a, b, …, have in common."""
    return "a" if len(name) == 1 and name.isalpha() else re.sub(r"[0-9]+|(?<=[\s_])[A-Za-z]$", "0", name)
