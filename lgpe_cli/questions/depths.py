"""The depth at which a row was found, and one table of the rows of several depths."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

from lgpe_cli.formats.notes import counted
from lgpe_cli.output.tables import Row, Table
from lgpe_cli.runs.worker import Result

Answer = tuple[Table, list[Result]]

_ROW_NAMES = ("test", "model", "on", "line_graph")


@dataclass(frozen=True)
class Depth:
    """The rounds of the tests and the layers of the models. Only those that are `swept` get a column."""

    rounds: int | None = None
    layers: int | None = None
    swept: tuple[str, ...] = ()

    @property
    def columns(self) -> Row:
        return {name: getattr(self, name) for name in self.swept}

    def label(self, name: str) -> str:
        """A test's name, told from the same test at another depth.

        >>> Depth(2, None, ("rounds", "layers")).label("1-wl"), Depth(2).label("1-wl")
        ('1-wl at 2 rounds', '1-wl')
        """
        counts = [counted(count, unit.removesuffix("s")) for unit, count in self.columns.items() if count is not None]
        return f"{name} at {' and '.join(counts)}" if counts else name


def each_depth(rounds: Sequence[int] | None, layers: Sequence[int] | None) -> list[Depth]:
    """Each number of rounds with each number of layers, once.

    >>> [depth.columns for depth in each_depth([1, 2, 1], [4])]
    [{'rounds': 1}, {'rounds': 2}]
    """
    given = {"rounds": _distinct(rounds), "layers": _distinct(layers)}
    swept = tuple(name for name, counts in given.items() if len(counts) > 1)
    return [Depth(first, second, swept) for first, second in product(given["rounds"], given["layers"])]


def _distinct(counts: Sequence[int] | None) -> Sequence[int | None]:
    return list(dict.fromkeys(counts)) if counts else [None]


def over_depths(depths: Sequence[Depth], ask: Callable[[Depth], Answer]) -> Answer:
    """Ask at each depth, and join the tables."""
    answers = [ask(depth) for depth in depths]
    return joined(depths, [table for table, _ in answers]), [result for _, results in answers for result in results]


def joined(depths: Sequence[Depth], tables: Sequence[Table]) -> Table:
    """The rows of one test stay together. Programs find the depth in the last columns, and people beside the test."""
    if not depths[0].swept:
        return tables[0]
    columns = dict.fromkeys(column for table in tables for row in table.rows for column in row)
    rows, shown = [], []
    for depth, table in zip(depths, tables, strict=True):
        rows += [columns | row | depth.columns for row in table.rows]
        for row in table.rows if table.shown is None else table.shown:
            shown.append({name: row[name] for name in _ROW_NAMES if name in row} | depth.columns | row)
    sentences = dict.fromkeys(sentence for table in tables for sentence in re.split(r"(?<=\.) ", table.caption))
    caption = " ".join(filter(None, sentences))
    return Table(_by_test(rows), _by_test(shown), caption, (*tables[0].columns, *depths[0].swept))


def _by_test(rows: Sequence[Row]) -> list[Row]:
    of_test: dict[str | None, list[Row]] = {}
    for row in rows:
        of_test.setdefault(row.get("test"), []).append(row)
    return [row for own in of_test.values() for row in own]
