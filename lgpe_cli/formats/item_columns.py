"""Which columns of a table of items name the nodes. A table that could be read in another way is refused.

Where nodes are numbers, so are row numbers, relations and classes. So a column is not taken for nodes merely because
the graph has nodes of its names: no other column may have as good a claim.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lgpe_cli.formats import headers
from lgpe_cli.formats.attributes import find_key
from lgpe_cli.formats.labels import parse_label
from lgpe_cli.formats.notes import listed
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_NODE_HEADING = re.compile(r"(node|vertex)[ _.-]?(id|name|index|idx)?", re.IGNORECASE)
_NAME_HEADINGS = (re.compile("id", re.IGNORECASE), re.compile("name", re.IGNORECASE))
_INDEX_HEADING = re.compile(r"|#|index|unnamed: 0", re.IGNORECASE)
_ROW_HEADING = re.compile(r"((row|edge|link|pair|sample)[ _.-]?)?(id|idx|no|nr|num|number|row)", re.IGNORECASE)
_TARGET_HEADING = re.compile(
    r"(.*[ _.-])?(y|labels?|class|category|rating|score|weight|sign|split|fold|year|time|timestamp)", re.IGNORECASE
)
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class ItemColumns:
    """The columns of a table of items. `header` is empty if there is none."""

    source: str
    header: list[str]
    cells: Sequence[Sequence[object]]
    free: list[int]
    """The places of the columns that say neither the graph nor a target that the user asked for."""
    names_nodes: Callable[[int], bool]
    """Whether most cells of the column at a place are the names of nodes."""

    def is_headed(self, place: int, heading: re.Pattern[str]) -> bool:
        return bool(self.header and heading.fullmatch(self.header[place]))

    def is_headed_otherwise(self, place: int) -> bool:
        """Whether the heading says that a column holds no nodes. Beside an `x`, a `y` may name a link's other end."""
        words = [word.casefold() for word in self.header]
        return bool(words) and heads_a_column(words[place]) and not (words[place] == "y" and "x" in words)

    def values(self, place: int) -> set[object]:
        return {parse_label(cell) if isinstance(cell, str) else cell for cell in set(self.cells[place])}

    def title(self, place: int) -> str:
        return f"column {excerpt(self.header[place]) if self.header and self.header[place] else place + 1}"


def advice(arity: int) -> str:
    if arity == 1:
        return f"name the column of nodes with {option(item_columns='A')}"
    return f"name the two columns of nodes with {option(item_columns='A,B')}"


def wanted_item_columns(given: str | int | Sequence[str | int] | None, arity: int) -> list[str]:
    """The names or positions that the user gave; none if there were none."""
    if given is None:
        return []
    parts = str(given).split(",") if isinstance(given, str | int) else given
    wanted = [str(part).strip() for part in parts]
    if len(set(wanted)) != len(wanted) or len(wanted) != arity or not all(wanted):
        needed = "one name or position for nodes" if arity == 1 else "two different names or positions for links"
        raise InputError(f"{option('item_columns')} takes {needed}, not {excerpt(given)}")
    return wanted


def is_header(fields: list[str]) -> bool:
    """Whether a row has the words that head a table of items."""
    headings = (_NODE_HEADING, *_NAME_HEADINGS)
    return any(heading.fullmatch(word) for heading in headings for word in fields) or bool(headers.end_columns(fields))


def heads_nodes(header: list[str]) -> bool:
    """Whether a header plainly has a column of nodes, or the two ends of links."""
    has_ends = bool(headers.end_columns(header)) and not headers.is_letter_pair(header)
    return has_ends or any(map(_NODE_HEADING.fullmatch, header))


def heads_a_column(word: str) -> bool:
    """Whether a word usually heads a column of targets or of relations."""
    return bool(_TARGET_HEADING.fullmatch(word) or headers.RELATION_HEADING.fullmatch(word))


def chosen_columns(table: ItemColumns, wanted: list[str]) -> list[int]:
    """Digits are positions from 1, unless one of them can only be a name, as in pandas' `0,1`."""
    positions = {str(place + 1): place for place in range(len(table.cells))}
    if all(word in positions for word in wanted):
        return [positions[word] for word in wanted]
    places = []
    for word in wanted:
        key = find_key(word, table.header)
        if key is None and word not in positions:
            found = f"1 to {len(positions)}" + (f", or {listed(filter(None, table.header))}" if table.header else "")
            raise InputError(f"{table.source}: there is no column {excerpt(word)}; the columns are {found}")
        places.append(positions[word] if key is None else table.header.index(key))
    return places


def node_column(table: ItemColumns) -> int:
    """The column that is headed as nodes are, or else the first, unless another could as well list the nodes."""
    for place in table.free:
        if table.is_headed(place, _NODE_HEADING):
            return place
    named = [place for heading in _NAME_HEADINGS for place in table.free if table.is_headed(place, heading)]
    if not named and headers.end_columns(table.header) and not headers.is_letter_pair(table.header):
        raise InputError(f"{table.source}: lists links; pass {option(level='link')}, or {advice(1)}")
    chosen = (named or table.free)[0]
    if table.is_headed(chosen, _TARGET_HEADING) and len(table.free) > 1:
        raise _refusal(table, f"{table.title(chosen)} is headed as targets are", 1)
    may_count_rows = table.is_headed(chosen, _INDEX_HEADING) and len(table.free) > 2
    if may_count_rows and headers.counts_rows(list(map(str, table.cells[chosen]))):
        raise _refusal(table, "the first column may hold nodes or count rows", 1)
    for rival in _rivals(table, [chosen]):
        # No node is listed twice, and classes repeat.
        if len(table.values(rival)) >= _NEARLY_ALL * len(table.cells[rival]) and not _is_binary(table, rival):
            raise _refusal(table, f"{table.title(rival)} names nodes too", 1)
    return chosen


def link_columns(table: ItemColumns) -> list[int]:
    """The two columns that are headed as ends are, or else the first two after any index, if no other could be one."""
    if ends := headers.end_columns(table.header):
        # In `source,destination,target`, the last column may hold what is to be predicted.
        for rival in _rivals(table, ends):
            is_headed_as_end = headers.end_columns([table.header[ends[0]], table.header[rival]])
            if (is_headed_as_end or _is_binary(table, ends[1])) and not _holds_classes(table, rival, ends):
                raise _refusal(table, f"{table.title(rival)} names nodes too", 2)
        return list(ends)
    indexed = table.is_headed(table.free[0], _INDEX_HEADING) and len(table.free) > 2
    chosen = table.free[1:3] if indexed else table.free[:2]
    for place in chosen if len(table.free) > 2 else ():
        if table.is_headed_otherwise(place):
            raise _refusal(table, f"{table.title(place)} is not headed as nodes are", 2)
    for rival in _rivals(table, chosen):
        if indexed and rival == table.free[0]:
            may_be_end = _holds_classes(table, chosen[1], [rival, chosen[0]])
        else:
            may_be_end = table.is_headed(chosen[0], _ROW_HEADING) or not _holds_classes(table, rival, chosen)
        if may_be_end:
            raise _refusal(table, f"{table.title(rival)} names nodes too", 2)
    return chosen


def _rivals(table: ItemColumns, chosen: Sequence[int]) -> list[int]:
    """The other columns that name nodes, and whose headings do not say that they hold something else."""
    others = (place for place in table.free if place not in chosen)
    return [place for place in others if not table.is_headed_otherwise(place) and table.names_nodes(place)]


def _is_binary(table: ItemColumns, place: int) -> bool:
    return table.values(place) <= {0, 1, -1, None}


def _holds_classes(table: ItemColumns, place: int, ends: Sequence[int]) -> bool:
    """Whether a column has 0 and 1; or else the numbers from 0 or 1 up, and far fewer values than either end has."""
    if _is_binary(table, place):
        return True
    values = table.values(place) - {None}
    numbers_classes = all(isinstance(value, int) and value <= 2 * len(values) for value in values)
    return numbers_classes and all(2 * len(values) <= len(table.values(end)) for end in ends)


def _refusal(table: ItemColumns, cause: str, arity: int) -> InputError:
    return InputError(f"{table.source}: {cause}; {advice(arity)}")
