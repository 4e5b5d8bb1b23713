"""The commands that write graphs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lgpe_cli.cli.options import Force, Out, Seed, Source, tell
from lgpe_cli.cli.reading import Input
from lgpe_cli.cli.running import deliver, open_store
from lgpe_cli.support.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.graphs.graph import Graph


@dataclass(frozen=True)
class GraphOutput:
    """Where graphs go."""

    format: Annotated[
        str | None,
        Option(metavar="F", help="graph6, sparse6, edgelist, csv, tsv or graphml. [default: by --out, or graph6]"),
    ] = None
    out: Out = None
    force: Force = False
    seed: Seed = 0

    def write(self, graphs: Iterable["Graph"]) -> None:
        from lgpe_cli.formats import file_content
        from lgpe_cli.graphs.collection import Collection

        store = open_store(self.out, self.force, self.seed)
        graphs = graphs if isinstance(graphs, Collection) else Collection.of(graphs)
        content, notes = file_content(graphs, self.out or "", self.format)
        tell(notes)
        deliver(content, store)


def line_graph(
    file: Source,
    source: Input,
    output: GraphOutput,
    times: Annotated[int, Option(min=0, max=10_000, metavar="N", help="How often; 0 only converts the file.")] = 1,
    inverse: Annotated[bool, Option("--inverse", help="Write every root of each graph instead.")] = False,
) -> None:
    """Write the line graphs, or their roots."""
    from lgpe_cli.graphs.line import line_graphs
    from lgpe_cli.graphs.root import iterated_roots

    graphs = source.graphs(file, output.seed)
    if not inverse:
        output.write(line_graphs(graphs, times))
        return
    found = []
    for i, g in enumerate(graphs):
        try:
            found += (own := iterated_roots(g, times))
        except InputError as error:
            raise InputError(f"{file}, graph {i}: {error}") from error
        if len(own) > 1:
            tell([f"graph {i} has {len(own)} roots, since a triangle is the line graph of a triangle and of a claw"])
    output.write(found)


def generate(
    family: Annotated[str, Argument(metavar="FAMILY", help="Such as cfi, paley or random-regular; see `lgpe list`.")],
    source: Input,
    output: GraphOutput,
    arguments: Annotated[list[str] | None, Argument(metavar="[ARGUMENT]...", help="The family's parameters.")] = None,
    count: Annotated[int, Option(min=1, max=10**7, metavar="N", help="How many to draw from a random family.")] = 1,
) -> None:
    """Write graphs or pairs of a known family."""
    output.write(source.sources(output.seed).generate(family, arguments or [], count))
