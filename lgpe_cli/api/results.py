"""What the functions return: values that a notebook shows as the command's table."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lgpe_cli.output.notebook import html_result, html_table, plain_result, plain_table
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.census import census, scores
from lgpe_cli.questions.census.layout import laid_out
from lgpe_cli.questions.pairs import comparison
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND
from lgpe_cli.support.spelling import options_as_keywords

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COUNTS = ("items", "classes", "undistinguished_pairs", "isomorphic_pairs", "failures")


@dataclass(frozen=True, repr=False)
class Comparison(comparison.PairComparison):
    """One pair under several tests: `distinguished` by test, `isomorphic`, the `rows`, `notes` and any `figure`."""

    figure: "Figure | None" = field(default=None, compare=False)

    def table(self) -> Table:
        with options_as_keywords():
            return super().table()

    def __repr__(self) -> str:
        return plain_result(plain_table(self.table()), self.notes)

    def _repr_html_(self) -> str:
        return html_result(html_table(self.table()), self.notes, self.figure)


@dataclass(frozen=True, repr=False)
class Census(census.ItemClasses):
    __doc__ = census.ItemClasses.__doc__

    test: str = ""

    def __repr__(self) -> str:
        return plain_result(plain_table(self._table()), self.notes)

    def _repr_html_(self) -> str:
        return html_result(html_table(self._table()), self.notes)

    def _table(self) -> Table:
        row = {"test": self.test, "level": str(self.level)} | {name: getattr(self, name) for name in _COUNTS}
        row |= {name: scores.shown(name, score) for name, score in self.scores.items()}
        row |= {"evidence": self.evidence, "confirmed": self.confirmed, "note": self.note or None}
        known = {name: value for name, value in row.items() if value is not None}
        caption = UPPER_BOUND if self.evidence == "generic" and self.classes else ""
        return laid_out(Table([known | self.control_columns], caption=caption))
