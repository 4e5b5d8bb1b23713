"""The commands that put tests in order of strength."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lgpe_cli.cli.choosing import CustomAndModels
from lgpe_cli.cli.options import Plot, Rounds, tell
from lgpe_cli.cli.running import Run, deliver, open_store
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.wl.tests import Test


def place(
    test: Annotated[str, Argument(metavar="TEST", help="A built-in test, or the name of your own.")],
    custom: CustomAndModels,
    run: Run,
    against: Annotated[
        list[str] | None, Option(metavar="T", help="Set it against this test; repeatable. [default: every family]")
    ] = None,
    connected: Annotated[bool, Option("--connected", help="Ask about connected graphs only.")] = False,
    max_nodes: Annotated[int | None, Option(min=1, metavar="N", help="Try only the pairs up to this size.")] = None,
    rounds: Rounds = None,
    plot: Plot = None,
) -> None:
    """Where a test sits among the known ones, with the smallest witness found in each direction.

    A witness is a proof. Its absence is one only where a theorem says so, and the column `proved` tells which.
    By default --memory is 2GB, and --timeout is 10 for built-in tests that are none of the families.
    """
    from lgpe_cli.questions.depths import each_depth
    from lgpe_cli.questions.hierarchy.place import Scope, place_at_depths
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.wl.tests import parse_test

    def tests_with(layers: int | None) -> list["Test"]:
        own = custom.with_layers(layers).custom()
        return [parse_test(name, own) for name in (test, *(against or ()))]

    if plot and len(each_depth(rounds, custom.layers)) > 1:
        raise InputError("--plot draws one depth; give --rounds and --layers once")
    if plot:
        from lgpe_cli.output import pictures
        from lgpe_cli.output.diagram import draw
        from lgpe_cli.questions.hierarchy.place_diagram import diagram

        format, picture = pictures.image_format(plot), open_store(plot, run.force, run.seed, "--plot")
    found = place_at_depths(tests_with, rounds, custom.layers, Scope(connected, max_nodes), run.seed, run.execution())
    run.show(found.table())
    tell(found.messages())
    if plot:
        (placement,) = found.at.values()
        deliver(pictures.image(draw(diagram(placement)), format), picture)
    raise_failures(found.results)


def hierarchy(run: Run, plot: Plot = None) -> None:
    """The theorems that order the built-in tests, with a witness for each strict step."""
    from lgpe_cli.questions.hierarchy.hierarchy import steps

    if plot:
        from lgpe_cli.output import pictures
        from lgpe_cli.output.hierarchy import hierarchy_picture

        format, picture = pictures.image_format(plot), open_store(plot, run.force, run.seed, "--plot")
    table = steps(run.seed, run.execution())
    run.show(table)
    if plot:
        deliver(pictures.image(hierarchy_picture(table.rows), format), picture)
