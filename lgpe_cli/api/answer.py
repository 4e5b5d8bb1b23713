"""What passes between a command's function and the two interfaces."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lgpe_cli.api.frames import Frame
    from lgpe_cli.output.tables import Table
    from lgpe_cli.runs.store import Store
    from lgpe_cli.runs.worker import Result

Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Caller:
    """The interface through which the user came. The defaults are those of a call in Python."""

    is_command: bool = False
    store: "Store | None" = None
    """The file of the command's result, beside which its jobs are saved."""
    show_notes: Callable[[list[str]], None] | None = None
    """Gets each note as soon as it is made."""
    notes: dict[str, None] = field(default_factory=dict)
    """Those told so far, as a set that keeps their order."""

    def tell(self, notes: Iterable[str]) -> None:
        """Pass on notes for the user, such as how a file was understood. Each is told once."""
        new_notes = [note for note in dict.fromkeys(notes) if note not in self.notes]
        self.notes.update(dict.fromkeys(new_notes))
        if self.show_notes:
            self.show_notes(new_notes)


@dataclass(frozen=True)
class Answer(Generic[Returned]):
    """What a command found, for the command line to print or for a Python function to return."""

    printed: Any
    """What the command prints: a table, unless it has a printer of its own in `cli/printing.py`."""
    returned: "Callable[[tuple[str, ...], Figure | None], Returned]"
    """Makes what the Python function returns, from all the notes and any figure."""
    results: "Sequence[Result]" = ()
    """Those of its jobs. If one failed, the command still prints, and then both interfaces raise."""
    notes: Sequence[str] = ()
    """Those that belong under the table."""
    draw: "Callable[[], Figure] | None" = None
    """Makes the figure, if the option `plot` asks for one."""
    failures: Sequence[str] = ()
    """A line for each check or claim that failed. The command prints them and exits with 1; Python has the rows."""


def table_answer(
    table: "Table",
    results: "Sequence[Result]" = (),
    *,
    dtypes: Mapping[str, str] | None = None,
    attrs: Mapping[str, Any] | None = None,
    **details: Any,
) -> "Answer[Frame]":
    """The answer that Python gets as a `DataFrame` with these `attrs`. `dtypes` is for columns that may have gaps."""

    def as_frame(notes: tuple[str, ...], figure: "Figure | None") -> "Frame":
        from lgpe_cli.api.frames import frame_of

        frame = frame_of(table, dtypes or {}, figure)
        frame.attrs |= {"notes": notes, **(attrs or {})}
        return frame

    return Answer(table, as_frame, results, **details)
