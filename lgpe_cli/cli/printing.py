"""Where a command's answer goes, and in which format. Each kind of output has its own options."""

import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.options import Seeded
from lgpe_cli.support.files import note_output
from lgpe_cli.support.options import option_group, setting
from lgpe_cli.support.spelling import flag

if TYPE_CHECKING:
    from lgpe_cli.api.graphs import EncodedGraphs
    from lgpe_cli.api.research import HuntOutput
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.output.tables import Table
    from lgpe_cli.runs.store import Store


@option_group
class Printer:
    """For a command whose answer is one line, such as a path, or only notes."""

    def prepare(self) -> "Store | None":
        """Refuse, before any work, output that could not be written. Returns the file of the result, if any."""
        return None

    def show(self, printed: Any) -> None:
        if printed is not None:
            print(printed)


@option_group
class FilePrinter(Printer, Seeded):
    """For output that may go to a file. A record beside the file has the command and its seed."""

    out: str | None = setting("Write here. A run that was cut short resumes.", "FILE")
    force: bool = setting("Replace a file that lgpe did not write.", default=False)

    def prepare(self) -> "Store | None":
        return self.store

    @cached_property
    def store(self) -> "Store | None":
        return self.open_store(self.out, "out")

    @property
    def path(self) -> Path | None:
        return self.store.path if self.store else None

    def open_store(self, name: str | None, keyword: str) -> "Store | None":
        """Check that the file which an option names may be written. None is standard output."""
        from lgpe_cli.runs.store import Store

        if name is None or name == "-":
            return None
        store = Store(Path(name), shlex.join(["lgpe", *sys.argv[1:]]), self.seed, self.force, flag(keyword))
        store.check()
        for path in (store.path, store.record_path, store.journal_path):
            note_output(path, flag(keyword))
        return store


@option_group
class TablePrinter(FilePrinter):
    """For a table."""

    output_format: str | None = setting(
        "table, csv, tsv, markdown, latex or json. By default, as the file's extension says, or table.", "F"
    )

    def prepare(self) -> "Store | None":
        from lgpe_cli.output.tables import choose_format

        choose_format(self.output_format, self.path)
        return self.store

    def show(self, printed: Any) -> None:
        show_table(printed, self.store, self.output_format)


@option_group
class AuditPrinter(TablePrinter):
    """For a table whose caption the user must see, even where the table goes to a file or has no caption."""

    def show(self, printed: "Table") -> None:
        from lgpe_cli.output.tables import choose_format

        super().show(printed)
        if self.store or choose_format(self.output_format, None) not in ("table", "markdown"):
            tell([printed.caption])


@option_group
class HuntPrinter(TablePrinter):
    """For witnesses as graph6, or a table if a format is asked for."""

    def show(self, printed: "HuntOutput") -> None:
        from lgpe_cli.output.tables import choose_format

        if printed.witnesses is None or self.output_format or choose_format(None, self.path) != "table":
            super().show(printed.table)
        else:
            deliver("".join(f"{a}\n{b}\n" for a, b in printed.witnesses).encode(), self.store)


@option_group
class CurvePrinter(TablePrinter):
    """For a table, and the learning curve behind it."""

    curve: str | None = setting("Write the errors after each epoch here.", "FILE")

    def prepare(self) -> "Store | None":
        store = super().prepare()
        self.open_store(self.curve, "curve")
        return store

    def show(self, printed: "tuple[Table, Table]") -> None:
        table, curve = printed
        super().show(table)
        if self.curve:
            show_table(curve, self.open_store(self.curve, "curve"))


@option_group
class GraphPrinter(FilePrinter):
    """For graphs."""

    output_format: str | None = setting(
        "graph6, sparse6, edgelist, csv, tsv or graphml. By default, as the file's extension says, or graph6.", "F"
    )

    def show(self, printed: "Collection") -> None:
        from lgpe_cli.formats import file_content

        content, notes = file_content(printed, self.path or "", self.output_format)
        tell(notes)
        deliver(content, self.store)


@option_group
class EncodingPrinter(FilePrinter):
    """For the values of an encoding."""

    output_format: str | None = setting(
        "npz, npy, or a table's format. By default, as the file's extension says, or csv.", "F"
    )

    def prepare(self) -> "Store | None":
        from lgpe_cli.output import export

        export.format_for(self.output_format, self.path)
        return self.store

    def show(self, printed: "EncodedGraphs") -> None:
        from lgpe_cli.output import export

        format = export.format_for(self.output_format, self.path)
        deliver(export.content(printed.graphs, printed.values, printed.is_absolute, format), self.store)


def show_table(table: "Table", store: "Store | None", format: str | None = None) -> None:
    from lgpe_cli.output.tables import choose_format, for_terminal, render

    format = choose_format(format, store.path if store else None)
    if format == "table" and not store and sys.stdout.isatty():
        print(for_terminal(table, shutil.get_terminal_size().columns), end="")
    else:
        deliver(render(table, format).encode(), store)


def deliver(content: bytes, store: "Store | None") -> None:
    """Write to the file, or else to standard output."""
    if store:
        store.write(content)
        tell([f"wrote {store.path}"])
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def tell(messages: Iterable[str]) -> None:
    """Print messages to standard error, each on one line and with no control characters."""
    for message in messages:
        print("".join(c if c.isprintable() else repr(c)[1:-1] for c in message), file=sys.stderr)
