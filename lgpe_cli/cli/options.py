"""The options that commands share, each declared once.

A command names a group of options as one parameter, and `expanded` spreads it out for Typer. Nothing heavy is
imported until a command runs.
"""

import dataclasses
import functools
import inspect
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lgpe_cli.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.datasets.pairs import Pair
    from lgpe_cli.datasets.sources import Sources
    from lgpe_cli.encodings.user import UserEncoding
    from lgpe_cli.experiments.jobs import Execution
    from lgpe_cli.experiments.store import Store
    from lgpe_cli.experiments.tables import Table
    from lgpe_cli.experiments.verdicts import Plan
    from lgpe_cli.graphs.collection import Collection

NUMBERING = "Tests are numbered as in both papers: 1-wl = 2-wl is colour refinement, and (k+1)-wl = k-fwl."
SOURCE_HELP = "A file, FILE:3, - for standard input, graph6 text, brec, brec:98, csl, zinc, or a name such as cycle:6."

Source = Annotated[str, Argument(metavar="FILE", help=SOURCE_HELP)]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed of all randomness. No decided verdict depends on it.")]
DataDir = Annotated[
    Path | None, Option(envvar="LGPE_DATA", metavar="DIR", help="Where data sets live. [default: your cache folder]")
]
Out = Annotated[Path | None, Option(metavar="FILE", help="Write here. A run that was cut short resumes.")]
Force = Annotated[bool, Option("--force", help="Let --out replace a file that lgpe did not write.")]
LineGraphs = Annotated[
    list[int] | None,
    Option("--line-graph", min=0, max=10_000, metavar="N", help="Take the line graph N times first; repeatable."),
]
PerPair = Annotated[bool, Option("--per-pair", help="One row a pair, in place of counts.")]
Parts = Annotated[list[str] | None, Option("--part", metavar="PART", help="Only this part; repeatable.")]
PairIds = Annotated[str | None, Option("--pairs", metavar="IDS", help="Only these pairs, such as 0-59,380.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a figure into this .png, .svg or .pdf file.")]


@dataclass(frozen=True)
class Input:
    """How to read graphs."""

    input_format: Annotated[str | None, Option(metavar="NAME", help="The file's format, if its name hides it.")] = None
    ignore_labels: Annotated[bool, Option("--ignore-labels", help="Leave node and edge labels out.")] = False
    node_label: Annotated[str | None, Option(metavar="KEY", help="The attribute that labels nodes.")] = None
    edge_label: Annotated[str | None, Option(metavar="KEY", help="The attribute that labels edges.")] = None
    simplify: Annotated[bool, Option("--simplify", help="Drop self-loops, parallel edges and weights.")] = False
    directed: Annotated[bool | None, Option("--directed/--undirected", help="Overrule the file on direction.")] = None
    data_dir: DataDir = None

    def sources(self, seed: int = 0) -> "Sources":
        from lgpe_cli.datasets.sources import Sources
        from lgpe_cli.graphs.formats import ReadOptions

        labels = self.ignore_labels, self.node_label, self.edge_label
        return Sources(ReadOptions(self.input_format, *labels, self.simplify, self.directed), self.data_dir, seed, tell)

    def graphs(self, spec: str, seed: int = 0) -> "Collection":
        return self.sources(seed).graphs(spec)


@dataclass(frozen=True)
class Brec:
    """Which of BREC's pairs, under which headings."""

    part: Parts = None
    pairs: PairIds = None
    group: Annotated[str, Option(metavar="G", help="Count by parts, or as brec, black or yang-huang do.")] = "parts"
    data_dir: DataDir = None

    def load(self) -> list["Pair"]:
        from lgpe_cli.datasets import brec, pairs
        from lgpe_cli.errors import unknown

        for part in self.part or ():
            if part.lower() not in brec.PARTS:
                raise unknown("part", part, brec.PARTS)
        return brec.grouped(pairs.select(brec.load(self.data_dir), self.part or (), self.pairs), self.group)


@dataclass(frozen=True)
class Custom:
    """The user's own encodings."""

    rpe: Annotated[
        list[str] | None, Option(metavar="NAME=SOURCE", help="Your relative encoding: mine=my_file.py:function.")
    ] = None
    ape: Annotated[list[str] | None, Option(metavar="NAME=SOURCE", help="Your absolute encoding, likewise.")] = None

    def encodings(self) -> tuple["UserEncoding", ...]:
        from lgpe_cli.encodings.user import parse_all

        return parse_all(self.rpe or (), self.ape or ())


@dataclass(frozen=True)
class Tests(Custom):
    """Which tests to run."""

    test: Annotated[
        list[str] | None,
        Option(metavar="T", help=f"Such as 3-wl, rd-wl or rwse; repeatable. `lgpe list` has all. {NUMBERING}"),
    ] = None
    line_graph: LineGraphs = None
    rounds: Annotated[int | None, Option(min=0, metavar="N", help="Stop after N rounds of refinement.")] = None
    shortcuts: Annotated[bool, Option(help="Let theorems decide through cheaper tests.")] = True

    def plan(self, seed: int, tests: Sequence[str], line_graphs: Sequence[int] = (0,)) -> "Plan":
        """The plan, with these defaults where the user named no test or line graph."""
        from lgpe_cli.experiments.verdicts import Plan
        from lgpe_cli.wl.tests import Settings, parse_test

        custom = self.encodings()
        own = [encoding.name + ("" if encoding.absolute else "-wl") for encoding in custom]
        parsed = {test.name: test for test in (parse_test(name, custom) for name in self.test or [*tests, *own])}
        settings = Settings(seed, self.rounds, shortcuts=self.shortcuts)
        return Plan(list(parsed.values()), list(dict.fromkeys(self.line_graph or line_graphs)), settings)


@dataclass(frozen=True)
class Output:
    """Where a table goes."""

    format: Annotated[
        str | None, Option(metavar="F", help="table, csv, markdown, latex or json. [default: by --out, or table]")
    ] = None
    out: Out = None
    force: Force = False
    seed: Seed = 0

    def __post_init__(self) -> None:
        from lgpe_cli.experiments.tables import choose_format

        choose_format(self.format, self.out)
        open_store(self.out, self.force, self.seed)

    def show(self, table: "Table") -> None:
        from lgpe_cli.experiments.tables import choose_format, render, rich_table

        format = choose_format(self.format, self.out)
        if format == "table" and not self.out and sys.stdout.isatty():
            from rich.console import Console

            Console().print(rich_table(table))
        else:
            deliver(render(table, format).encode(), open_store(self.out, self.force, self.seed))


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
        from lgpe_cli.experiments.jobs import Execution

        if self.timeout is not None and not 0 < self.timeout < 1e9:
            raise InputError("--timeout takes a positive number of seconds")
        store = open_store(self.out, self.force, self.seed)
        return Execution(self.jobs, self.scheduler, self.timeout, _bytes(self.memory), store, progress=True)


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter that is a group of options by the group's fields."""
    parameters = list(inspect.signature(command).parameters.values())
    groups: dict[str, Any] = {p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)}
    flat = {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in groups}
    own = list(flat)
    for group in groups.values():
        for p in inspect.signature(group).parameters.values():
            flat.setdefault(p.name, p.replace(kind=p.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**given: Any) -> None:
        built = {
            name: group(**{f.name: given[f.name] for f in dataclasses.fields(group)}) for name, group in groups.items()
        }
        command(**{name: given[name] for name in own}, **built)

    run.__signature__ = inspect.Signature(list(flat.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: p.annotation for name, p in flat.items()}
    return run


def open_store(out: Path | None, force: bool, seed: int) -> "Store | None":
    from lgpe_cli.experiments.store import Store

    if out is None or str(out) == "-":
        return None
    store = Store(out, shlex.join(["lgpe", *sys.argv[1:]]), seed, force)
    store.check()
    return store


def deliver(content: bytes, store: "Store | None") -> None:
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


def _bytes(size: str | None) -> float | None:
    if size is None:
        return None
    match = re.fullmatch(r"(\d+\.?\d*(?:e\d{1,2})?)\s*(?:([kmgt])(i?))?b?", size.strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"--memory takes a size such as 500MB or 8GiB, not {size!r}")
    return float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
