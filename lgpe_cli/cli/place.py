"""The commands that put tests in order of strength."""

from typing import Annotated

from typer import Argument, Option

from lgpe_cli.cli.choosing import CustomAndModels
from lgpe_cli.cli.options import Plot, tell
from lgpe_cli.cli.running import Run, deliver, open_store


def place(
    test: Annotated[str, Argument(metavar="TEST", help="A built-in test, or the name of your own.")],
    custom: CustomAndModels,
    run: Run,
    against: Annotated[
        list[str] | None, Option(metavar="T", help="Set it against this test; repeatable. [default: every family]")
    ] = None,
    connected: Annotated[bool, Option("--connected", help="Ask about connected graphs only.")] = False,
    max_nodes: Annotated[int | None, Option(min=1, metavar="N", help="Try only the pairs up to this size.")] = None,
    plot: Plot = None,
) -> None:
    """Where a test sits among the known ones, with the smallest witness found in each direction.

    A witness is a proof. Its absence is one only where a theorem says so, and the column `proved` tells which.
    By default --memory is 2GB, and --timeout is 10 for built-in tests that are none of the families.
    """
    from lgpe_cli.questions.hierarchy.place import Scope, place_among
    from lgpe_cli.runs.jobs import raise_failures
    from lgpe_cli.wl.tests import parse_test

    own = custom.custom()
    tested, *others = (parse_test(name, own) for name in (test, *(against or ())))
    if plot:
        from lgpe_cli.output import pictures
        from lgpe_cli.output.diagram import draw
        from lgpe_cli.questions.hierarchy.place_diagram import diagram

        format, picture = pictures.image_format(plot), open_store(plot, run.force, run.seed, "--plot")
    placement = place_among(tested, others, Scope(connected, max_nodes), run.seed, run.execution())
    run.show(placement.table())
    tell(placement.messages())
    if plot:
        deliver(pictures.image(draw(diagram(placement)), format), picture)
    raise_failures(placement.results)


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
