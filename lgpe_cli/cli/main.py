"""The command `lgpe`."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from lgpe_cli.cli import audit, catalogue, check, compare, encode, graphs, pairs, patterns, place, properties, research
from lgpe_cli.cli.help import Command, commands_by_job
from lgpe_cli.cli.options import NUMBERING
from lgpe_cli.cli.process import one_line_failures, standard_streams, telling_remarks
from lgpe_cli.runs.progress import announce_compiling
from lgpe_cli.support.files import note_input, one_use_each
from lgpe_cli.support.own_process import take_over_process
from lgpe_cli.support.threads import ONE_THREAD
from lgpe_cli.support.version import VERSION

_PAPERS = "Train, and reproduce the papers"
JOBS = {
    "Check a model": {"check": Command(check.check, "torch_geometric.nn:GATConv")},
    "Find the ceiling of a model or a test": {
        "run-benchmarks": Command(pairs.run_benchmarks, "--model mine=my_model.py:Net --out table.tex"),
        "run-brec": Command(pairs.run_brec, "--test 3-wl --line-graph 0 --line-graph 1"),
        "run-csl": Command(compare.run_csl, "--test spd-wl --test rd-wl"),
        "run-pairs": Command(pairs.run_pairs, "exp --test 1-wl --test spd-wl"),
        "compare": Command(compare.compare, "shrikhande rook:4 --plot pair.png"),
        "place": Command(place.place, "rd-wl --against spd-wl --against 3-wl"),
        "patterns": Command(patterns.patterns, "--test 3-wl --pattern cycle:8"),
    },
    "Audit a data set": {
        "audit": Command(audit.audit, "clintox.csv --skip-invalid --target CT_TOX"),
        "census": Command(compare.census, "graph8c --test 1-wl --rounds 2 --rounds 3"),
        "colours": Command(compare.colours, "path:4 --test 1-wl"),
        "inspect": Command(properties.inspect, "petersen"),
    },
    "Study the tests": {
        "demo": Command(pairs.demo, "--test rd-wl --per-pair"),
        "dimension": Command(pairs.dimension, "--brec --part str"),
        "hunt": Command(research.hunt, "--test 3-wl --against rd-wl --family furer"),
        "hierarchy": Command(place.hierarchy, "--plot hierarchy.pdf"),
    },
    "Graphs, encodings and names": {
        "generate": Command(graphs.generate, "random-regular 10 3 --count 50 --out cubic.g6"),
        "line-graph": Command(graphs.line_graph, "petersen --times 2"),
        "encode": Command(encode.encode, "cycle:5 --pe rd --exact"),
        "download": Command(catalogue.download, "brec"),
        "list": Command(catalogue.list_all, "tests"),
    },
    _PAPERS: {
        "verify": Command(research.verify, "whitney"),
        "report": Command(research.report, "results"),
    },
}
COMMANDS = {name: command for commands in JOBS.values() for name, command in commands.items()}


def _version(wanted: bool) -> None:
    if wanted:
        print(f"lgpe {VERSION}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def _app(arguments: list[str]) -> typer.Typer:
    """Typer sets up every command that it is given, so it is given only the one that is named, if one is."""
    listed = {job: list(commands) for job, commands in JOBS.items()}
    listed[_PAPERS].insert(0, "train")
    app = typer.Typer(
        cls=commands_by_job(listed),
        epilog="`lgpe COMMAND --help` has its options and an example.",
        help=f"Which graphs can this test, positional encoding or model tell apart?\n\n{NUMBERING}",
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    named = [name for name in arguments[:1] if name in COMMANDS]
    for name in named or COMMANDS:
        COMMANDS[name].add_to(app, name)
    if not named:
        from lgpe_cli.cli import train

        app.add_typer(train.app, name="train")
    return app


def main() -> None:
    os.environ.update(ONE_THREAD)
    take_over_process()
    atexit.register(gc.freeze)
    sys.set_int_max_str_digits(0)  # The order of a group may have more than 4,300 digits.
    with (
        one_line_failures(),
        standard_streams(),
        telling_remarks(),
        one_use_each(),
        announce_compiling(may_refuse=True),
    ):
        if os.path.isfile("/dev/stdin"):
            note_input("/dev/stdin")
        _app(sys.argv[1:])(prog_name="lgpe")
