"""The options that say how jobs run and where their output goes."""

import math
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lgpe_cli.cli.options import Force, Out, Seed, tell
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.files import note_output

if TYPE_CHECKING:
    from lgpe_cli.output.tables import Table
    from lgpe_cli.runs.jobs import Execution
    from lgpe_cli.runs.store import Store

_SIZE = r"(?P<number>\d+\.?\d*(e\d{1,2})?)\s*((?P<prefix>[kmgt])(?P<binary>i?))?b?"
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4}


@dataclass(frozen=True)
class Output:
    """Where a table goes."""

    format: Annotated[
        str | None, Option(metavar="F", help="table, csv, tsv, markdown, latex or json. [default: by --out, or table]")
    ] = None
    out: Out = None
    force: Force = False
    seed: Seed = 0

    def __post_init__(self) -> None:
        from lgpe_cli.output.tables import choose_format

        choose_format(self.format, self.out)
        open_store(self.out, self.force, self.seed)

    def show(self, table: "Table") -> None:
        show_table(table, open_store(self.out, self.force, self.seed), self.format)


@dataclass(frozen=True)
class Run(Output):
    """How to run many jobs, and where their table goes."""

    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Worker processes. [default: your cores]")] = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Time limit for one pair.")] = None
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="Limit for all workers, such as 8GB. [default: most of what is free]")
    ] = None

    def execution(self) -> "Execution":
        from lgpe_cli.runs.jobs import Execution

        store = open_store(self.out, self.force, self.seed)
        return Execution(self.jobs, self.scheduler, time_limit(self.timeout), _bytes(self.memory), store, progress=True)


def open_store(out: Path | None, force: bool, seed: int, option: str = "--out") -> "Store | None":
    """Check, before any work, that the file which `option` names may be written. None is standard output."""
    from lgpe_cli.runs.store import Store

    if out is None or str(out) == "-":
        return None
    store = Store(out, shlex.join(["lgpe", *sys.argv[1:]]), seed, force, option)
    store.check()
    for path in (out, store.record_path, store.journal_path):
        note_output(path, option)
    return store


def show_table(table: "Table", store: "Store | None", format: str | None = None) -> None:
    from lgpe_cli.output.tables import choose_format, render, rich_table

    format = choose_format(format, store.path if store else None)
    if format == "table" and not store and sys.stdout.isatty():
        from rich.console import Console

        Console().print(rich_table(table))
    else:
        deliver(render(table, format).encode(), store)


def deliver(content: bytes, store: "Store | None") -> None:
    if store:
        store.write(content)
        tell([f"wrote {store.path}"])
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def time_limit(seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError("--timeout takes a positive number of seconds")
    return seconds


def _bytes(size: str | None) -> float | None:
    if size is None:
        return None
    match = re.fullmatch(_SIZE, size.strip().lower())
    if not match or not float(match["number"]):
        raise InputError(f"--memory takes a size such as 500MB or 8GiB, not {size!r}")
    base = 1024 if match["binary"] else 1000
    return float(match["number"]) * base ** _POWERS.get(match["prefix"], 0)
