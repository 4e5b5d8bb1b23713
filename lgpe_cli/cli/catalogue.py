"""The commands that say what there is, and fetch it."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from lgpe_cli.cli.options import NUMBERING, DataDir
from lgpe_cli.cli.running import Output


def download(
    name: Annotated[str, Argument(metavar="NAME", help="brec, csl, exp, sr25, graph8c or zinc.")],
    source: Annotated[str | None, Option("--from", metavar="DIR_OR_URL", help="Take it from this copy.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Fetch and verify a data set. Other commands do this on first use."""
    from lgpe_cli.datasets import download, sources

    print(sources.download(name, download.data_folder(data_dir), source))


def list_all(
    output: Output,
    kind: Annotated[
        str | None, Argument(metavar="[KIND]", help="tests, encodings, transforms, models, families or formats.")
    ] = None,
) -> None:
    """The tests, encodings, transforms, models, families and file formats."""
    from lgpe_cli.questions.catalogue import listing

    table = listing(kind)
    output.show(replace(table, caption=f"{NUMBERING} {table.caption}"))
