"""Which columns of a table are the ends of its edges. A table that could be read in another way is refused."""

from collections.abc import Sequence

import numpy as np

from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.fields import SAMPLE_ROWS, Rows, are_numbers, is_entry, is_number
from lgpe_cli.formats.headers import RELATION_HEADING, counts_rows, end_columns, numbers_columns
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.names import whole_numbers
from lgpe_cli.formats.notes import counted, listed
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_CHECKED_ROWS = 10


def wanted_columns(columns: str | Sequence[str | int] | None) -> list[str]:
    """The two names or positions that the user gave; none if there were none."""
    if columns is None:
        return []
    wanted = [str(part).strip() for part in (columns.split(",") if isinstance(columns, str) else columns)]
    if len(wanted) != 2 or not all(wanted) or wanted[0] == wanted[1]:
        raise InputError(
            f"{option('columns')} takes two different names or positions, such as 2,3, not {excerpt(columns)}"
        )
    return wanted


def chosen_places(wanted: list[str], rows: Rows, header: list[str]) -> tuple[int, int]:
    """Digits are positions from 1, unless one of the two can only be a name, as in pandas' `0,1`."""
    positions = {str(j + 1): j for j in range(rows.width)}
    if all(word in positions for word in wanted):
        return positions[wanted[0]], positions[wanted[1]]
    places = []
    for word in wanted:
        key = find_key(word, header)
        if key is None and word not in positions:
            found = f"1 to {rows.width}" + (f", or {listed(filter(None, header))}" if header else "")
            raise rows.error(0, f"there is no column {excerpt(word)}; the columns are {found}")
        places.append(positions[word] if key is None else header.index(key))
    return places[0], places[1]


def implied_places(rows: Rows, header: list[str], certain: bool) -> tuple[int, int]:
    """The ends that the header names, or else the first two columns after any index, if they can be nothing else.

    The table is `certain` to be an edge list if its producer says so.
    """
    indexed = header[:1] == [""]
    data = rows.without_first_column() if indexed else rows
    if places := end_columns(header):
        if len(wide := np.flatnonzero(rows.sizes > len(header))):
            found = f"{counted(rows.sizes[wide[0]], 'field')}, where the header has {len(header)}"
            raise rows.error(
                wide[0], f"{found}; quote a name that holds the separator, or pass {option(columns='A,B')}"
            )
        if (indexed or data.width > 2) and _is_square(data) and {*map(parse_label, _cells(data))} <= {0, 1}:
            raise _refusal(data, indexed)
        return places
    if not indexed:
        _require_two_fields(rows)
    weighted = find_key("weight", header[2 + indexed : 3 + indexed])
    triples = _may_be_triples(data, header[indexed:])
    fits = certain or weighted or (not triples and _can_only_be_edges(data, indexed))
    if not fits or (indexed and (data.sizes.min() < 2 or _lists_neighbours(rows))):
        raise _refusal(data, indexed, triples)
    return (1, 2) if indexed else (0, 1)


def _require_two_fields(rows: Rows) -> None:
    if not len(short := np.flatnonzero(rows.sizes < 2)):
        return
    readings = []
    if _is_distinct(rows.column(0)):
        readings.append(f"{option(format='adjlist')} for an adjacency list")
    if short[0] == 0 and are_numbers(rows.row(0)):
        readings.append(f"{option(format='dgcnn')} for DGCNN's text")
    if short.tolist() == [0]:
        readings.append(f"{option(header=True)} to skip this line")
    raise rows.error(short[0], f"1 field, but an edge needs two nodes{_advice(readings)}")


def _may_be_triples(rows: Rows, header: list[str]) -> bool:
    """Whether the rows may start with a head, a relation and a tail, as a knowledge graph's are."""
    if rows.sizes.min() < 3 or _is_square(rows):
        return False
    if len(header) > 1 and RELATION_HEADING.fullmatch(header[1]):
        return True
    sample = rows[:SAMPLE_ROWS]
    firsts, middles, lasts = (set(sample.column(j)) for j in range(3))
    if are_numbers(lasts) and not (all(map(str.isdecimal, lasts)) and any(map(is_number, firsts))):
        return False  # Fractions, or numbers beside words, are weights.
    ends_share_names = len(firsts & lasts) > len(firsts & middles)
    if are_numbers(middles) and are_numbers(lasts):
        # Weights share values with nodes by chance. Relations are few, and numbered from 0 or 1.
        are_codes = all(cell.isdecimal() and float(cell) <= 1.25 * len(middles) for cell in middles)
        far_fewer = 2 * len(middles) <= min(len(firsts), len(lasts))
        return (ends_share_names and len(middles) < len(lasts)) or (are_codes and far_fewer)
    if are_numbers(middles):
        return not any(map(is_number, firsts | lasts))
    repeats_as_relations_do = len(middles) < len(sample) and len(middles) <= len(lasts)
    return firsts.isdisjoint(middles) and (repeats_as_relations_do or (ends_share_names and lasts != {"1"}))


def _can_only_be_edges(rows: Rows, indexed: bool) -> bool:
    if rows.width == 2:
        return not (indexed and _is_square(rows))
    return rows.width == 3 and not _is_square(rows) and _third_is_an_attribute(rows, indexed)


def _lists_neighbours(rows: Rows) -> bool:
    """Whether the first rows are those of an adjacency list: each node in them has a row that names theirs in turn."""
    index = rows.column(0)
    for i in range(min(len(rows), _CHECKED_ROWS)):
        node, *neighbours = map(parse_label, rows.row(i))
        for neighbour in neighbours:
            own = np.flatnonzero(index == str(neighbour))
            if not len(own) or neighbour == node or node not in map(parse_label, rows.row(own[0])[1:]):
                return False
    return True


def _third_is_an_attribute(rows: Rows, indexed: bool) -> bool:
    """Whether the last of three columns holds weights or labels, and not nodes."""
    values = set(rows.column(2)) - {""}
    sample = rows[:SAMPLE_ROWS]
    tails, heads = set(sample.column(0)), set(sample.column(1))
    if _differ_in_kind(values, tails, heads):
        return True
    complete = bool((rows.sizes == 3).all())
    constant = complete and len(rows) > 1 and len(set(map(parse_label, values))) == 1
    apart = len(tails) == len(sample) or (are_numbers(heads) and not any(map(is_number, tails)))
    identifiers = apart and tails.isdisjoint(heads) and not heads.isdisjoint(values)
    if not indexed and (identifiers or counts_rows(rows.column(0))):
        # The first column may be an index, unless the others would then make a loop of a weight that is always 1.
        return constant and parse_label(rows.row(0)[2]) == 1 and "1" in heads
    if constant:
        return True
    nodes = {*rows.column(0), *rows.column(1)}
    if not are_numbers(values):
        return complete and values.isdisjoint(nodes)
    # Two rows may be an edge_index. Rows of unequal length may be an adjacency list, if no first node repeats.
    if len(rows) <= 2 or (not complete and _is_distinct(rows.column(0))):
        return False
    return not set(map(parse_label, values)) <= set(map(parse_label, nodes))


def _differ_in_kind(values: set[str], tails: set[str], heads: set[str]) -> bool:
    """Numbers beside nodes that are words, or words or fractions beside nodes that are whole numbers."""
    if are_numbers(values) and not any(map(is_number, heads)):
        return not any(map(is_number, tails))
    if whole_numbers(list(tails | heads)) is None:
        return False
    if are_numbers(values):
        return any(isinstance(parse_label(value.replace(",", ".")), float) for value in values)
    return not any(map(is_number, values))


def _refusal(rows: Rows, indexed: bool, triples: bool = False) -> InputError:
    """The option for each reading that fits. Any index has been set aside, but counts as column 1."""
    distinct = _is_distinct(rows.column(0)[1:])
    readings = []
    if triples:
        readings.append(f"{option(columns='2,4' if indexed else '1,3')} for a relation between two nodes")
    if _is_square(rows) or _is_square(rows.without_first_column()):
        readings.append(f"{option(format='matrix')} for an adjacency matrix")
    if indexed or distinct:
        readings.append(f"{option(format='adjlist')} for an adjacency list")
    if len(rows) == 2 or (len(rows) == 3 and numbers_columns(rows.row(0))):
        readings.append(f"{option(format='edge-index')} for an edge_index")
    if not indexed or rows.width == 1:
        readings.append(f"{option(columns='1,2')} for edges in the first two columns")
    if rows.width + indexed > 2:
        readings.append(f"{option(columns='2,3')} for edges after an index")
    shape = f"{counted(len(rows), 'row')} of up to {counted(rows.width + indexed, 'field')}"
    return rows.error(0, f"nothing says how to read {shape}{_advice(readings)}")


def _advice(readings: list[str]) -> str:
    return "; pass " + ", or ".join(readings) if readings else ""


def _is_distinct(column: np.ndarray) -> bool:
    return len(set(column)) == len(column)


def _is_square(rows: Rows) -> bool:
    """A square of numbers; or one with a zero diagonal, below a row of names."""
    n = rows.width
    if len(rows) == n + 1:
        rows = rows[1:]
        if any(parse_label(rows.column(i)[i]) for i in range(n)):
            return False
    return len(rows) == n and all(map(is_entry, _cells(rows)))


def _cells(rows: Rows) -> set[str]:
    return {cell for i in range(len(rows)) for cell in rows.row(i)}
