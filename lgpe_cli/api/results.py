"""What the functions return: values that a notebook shows as the command's table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.keywords import with_keywords
from lgpe_cli.output.notebook import html_result, html_table, plain_result, plain_table
from lgpe_cli.output.tables import Table
from lgpe_cli.questions.census import census, scores
from lgpe_cli.questions.pairs import comparison
from lgpe_cli.questions.pairs.tallies import UPPER_BOUND
from lgpe_cli.support.files import atomic

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame

Plot = bool | str | Path | None
"""True draws the command's figure, and the name of a file saves it there too."""

_COUNTS = ("items", "classes", "undistinguished_pairs", "isomorphic_pairs", "failures")


@dataclass(frozen=True, repr=False)
class Comparison(comparison.Comparison):
    """One pair under several tests: `distinguished` by test, `isomorphic`, the `rows`, `notes` and any `figure`."""

    figure: "Figure | None" = field(default=None, compare=False)

    def __repr__(self) -> str:
        return plain_result(plain_table(in_keywords(self.table())), self.notes)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return html_result(html_table(in_keywords(self.table())), self.notes, self.figure)


@dataclass(frozen=True, repr=False)
class Census(census.Census):
    __doc__ = census.Census.__doc__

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
        return Table([known], caption=UPPER_BOUND if self.evidence == "generic" else "")


def as_frame(
    table: Table,
    notes: Sequence[str] = (),
    figure: "Figure | None" = None,
    types: Mapping[str, str] | None = None,
    **attrs: Any,
) -> "Frame":
    """The table for pandas, which is imported only now. `types` fixes those of columns that may have gaps."""
    from lgpe_cli.api.frames import frame_of

    frame = frame_of(in_keywords(table), types or {}, figure)
    frame.attrs |= {"notes": tuple(notes), **attrs}
    return frame


def in_keywords(table: Table) -> Table:
    return replace(table, caption=with_keywords(table.caption))


def painter(plot: Plot) -> Callable[[Callable[[], "Figure"]], "Figure | None"]:
    """A function that draws and saves as `plot` asks. A file that cannot take a picture is refused before any work."""
    if not plot:
        return lambda draw: None
    if plot is True:
        return lambda draw: draw()
    from lgpe_cli.output import pictures

    path = Path(plot)
    format = pictures.image_format(path)

    def paint(draw: Callable[[], "Figure"]) -> "Figure":
        figure = draw()
        with atomic(path) as stream:
            stream.write(pictures.image(figure, format))
        return figure

    return paint
