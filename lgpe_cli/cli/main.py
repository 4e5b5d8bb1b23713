"""The command `lgpe`: the table of its commands, and its start."""

import atexit
import gc
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from lgpe_cli.api.options import NUMBERING
from lgpe_cli.cli.command import Command
from lgpe_cli.cli.help import commands_by_job, options_by_subject
from lgpe_cli.cli.printing import AuditPrinter, CurvePrinter, EncodingPrinter, GraphPrinter, HuntPrinter, Printer
from lgpe_cli.cli.process import one_line_failures, standard_streams, telling_remarks
from lgpe_cli.runs.progress import announce_compiling
from lgpe_cli.support.files import note_input, one_use_each
from lgpe_cli.support.own_process import take_over_process
from lgpe_cli.support.threads import ONE_THREAD
from lgpe_cli.support.version import VERSION

_PAPERS = "Train, and reproduce the papers"
JOBS = {
    "Check a model": {"check": Command("models.check", "torch_geometric.nn:GATConv")},
    "Find the ceiling of a model or a test": {
        "run-benchmarks": Command("pairs.run_benchmarks", "--model mine=my_model.py:Net --out table.tex"),
        "run-brec": Command("pairs.run_brec", "--test 3-wl --line-graph 0 --line-graph 1"),
        "run-csl": Command("tasks.run_csl", "--test spd-wl --test rd-wl"),
        "run-pairs": Command("pairs.run_pairs", "exp --test 1-wl --test spd-wl"),
        "compare": Command("pairs.compare", "shrikhande rook:4 --plot pair.png"),
        "place": Command("research.place", "rd-wl --against spd-wl --against 3-wl"),
        "patterns": Command("research.patterns", "--test 3-wl --pattern cycle:8"),
    },
    "Audit a data set": {
        "audit": Command("tasks.audit", "clintox.csv --skip-invalid --target CT_TOX", AuditPrinter),
        "census": Command("tasks.census", "graph8c --test 1-wl --rounds 2 --rounds 3"),
        "colours": Command("tasks.colours", "path:4 --test 1-wl"),
        "inspect": Command("graphs.inspect", "petersen"),
    },
    "Study the tests": {
        "demo": Command("pairs.demo", "--test rd-wl --per-pair"),
        "dimension": Command("pairs.dimension", "--brec --part str"),
        "hunt": Command("research.hunt", "--test 3-wl --against rd-wl --family furer", HuntPrinter),
        "hierarchy": Command("research.hierarchy", "--plot hierarchy.pdf"),
    },
    "Graphs, encodings and names": {
        "generate": Command("graphs.generate", "random-regular 10 3 --count 50 --out cubic.g6", GraphPrinter),
        "line-graph": Command("graphs.line_graph", "petersen --times 2", GraphPrinter),
        "encode": Command("graphs.encode", "cycle:5 --pe rd --exact", EncodingPrinter),
        "download": Command("graphs.download", "brec", Printer),
        "list": Command("graphs.catalogue", "tests"),
    },
    _PAPERS: {
        "verify": Command("research.verify", "whitney"),
        "report": Command("research.report", "results", Printer),
    },
}
COMMANDS = {name: command for commands in JOBS.values() for name, command in commands.items()}
TRAIN_COMMANDS = {
    "brec": Command("training.train_brec", "--model rpe-gt --pe rd --part basic"),
    "pairs": Command("training.train_pairs", "pairs.g6 --model ppgn --line-graph 1"),
    "csl": Command("training.train_csl", "--model ape-gt --pe rwse --seeds 1"),
    "zinc": Command("training.train_zinc", "--model rpe-gt --pe rd --bonds --out zinc.csv", CurvePrinter),
}


def _version(wanted: bool) -> None:
    if wanted:
        print(f"lgpe {VERSION}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    pass


def _app(arguments: Sequence[str]) -> typer.Typer:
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
    train = typer.Typer(
        cls=commands_by_job({"Commands": list(TRAIN_COMMANDS)}),
        help="Train a model, and show it beside its exact ceiling.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    if arguments and arguments[0] in COMMANDS:  # Typer sets up every command that it is given, which takes time.
        _add_commands(app, {arguments[0]: COMMANDS[arguments[0]]}, arguments)
        return app
    _add_commands(app, COMMANDS, arguments)
    _add_commands(train, TRAIN_COMMANDS, arguments)
    app.add_typer(train, name="train")
    return app


def _add_commands(app: typer.Typer, commands: Mapping[str, Command], arguments: Sequence[str]) -> None:
    """A command that the arguments do not name is only listed, and so needs no options."""
    for name, command in commands.items():
        function = command.for_typer() if name in arguments else lambda: None
        app.command(name, cls=options_by_subject(command), help=command.help)(function)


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
