"""The command that describes graphs."""

from typing import Annotated

from typer import Option

from lgpe_cli.cli.options import Source
from lgpe_cli.cli.reading import Input
from lgpe_cli.cli.running import Output, time_limit


def inspect(
    file: Source,
    source: Input,
    output: Output,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="Time limit for one graph.")] = None,
) -> None:
    """Structural properties of each graph."""
    from lgpe_cli.questions.inspection import inspect_all
    from lgpe_cli.runs.jobs import Execution, raise_failures

    execution = Execution(jobs=1, timeout=time_limit(timeout), progress=True)
    table, results = inspect_all(source.graphs(file, output.seed), execution)
    output.show(table)
    raise_failures(results)
