"""The command `lgpe`."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from lgpe_cli.cli import audit, catalogue, check, compare, encode, graphs, pairs, patterns, place, properties, research
from lgpe_cli.cli.options import NUMBERING, expanded
from lgpe_cli.cli.process import one_line_failures, standard_streams, telling_remarks
from lgpe_cli.runs.progress import announce_compiling
from lgpe_cli.support.files import note_input, one_use_each
from lgpe_cli.support.garbage import collect_seldom
from lgpe_cli.support.threads import ONE_THREAD
from lgpe_cli.support.version import VERSION

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": pairs.demo,
    "check": check.check,
    "run-benchmarks": pairs.run_benchmarks,
    "run-brec": pairs.run_brec,
    "run-pairs": pairs.run_pairs,
    "run-csl": compare.run_csl,
    "compare": compare.compare,
    "audit": audit.audit,
    "census": compare.census,
    "colours": compare.colours,
    "dimension": pairs.dimension,
    "encode": encode.encode,
    "line-graph": graphs.line_graph,
    "inspect": properties.inspect,
    "generate": graphs.generate,
    "verify": research.verify,
    "hunt": research.hunt,
    "place": place.place,
    "patterns": patterns.patterns,
    "hierarchy": place.hierarchy,
    "report": research.report,
    "download": catalogue.download,
    "list": catalogue.list_all,
}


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
    app = typer.Typer(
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
        app.command(name)(expanded(COMMANDS[name]))
    if not named:
        from lgpe_cli.cli import train

        app.add_typer(train.app, name="train")
    return app


def main() -> None:
    os.environ.update(ONE_THREAD)
    collect_seldom()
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
