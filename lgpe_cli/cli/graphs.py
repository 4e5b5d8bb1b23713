"""The commands that write graphs, encodings and properties."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lgpe_cli.cli.options import Custom, Force, Input, Out, Output, Plot, Seed, Source, deliver, open_store, tell
from lgpe_cli.errors import InputError

if TYPE_CHECKING:
    from lgpe_cli.graphs.graph import Graph


@dataclass(frozen=True)
class GraphOutput:
    """Where graphs go."""

    format: Annotated[
        str | None, Option(metavar="F", help="graph6, sparse6, edgelist or graphml. [default: by --out, or graph6]")
    ] = None
    out: Out = None
    force: Force = False
    seed: Seed = 0

    def write(self, graphs: Iterable["Graph"]) -> None:
        from lgpe_cli.graphs.formats import format_of, write

        store = open_store(self.out, self.force, self.seed)
        content = write(graphs, (self.format or format_of(self.out or "") or "graph6").lower())
        if self.out and self.out.suffix.lower() == ".gz":
            import gzip

            content = gzip.compress(content, mtime=0)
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


def inspect(file: Source, source: Input, output: Output) -> None:
    """Structural properties of each graph."""
    from lgpe_cli.experiments.tables import Table
    from lgpe_cli.graphs.properties import describe

    rows = [{"graph": i, **describe(g)} for i, g in enumerate(source.graphs(file, output.seed))]
    upright = [{"property": key, "value": value} for key, value in rows[0].items() if key != "graph"]
    output.show(Table(rows, upright if len(rows) == 1 else None))


def generate(
    family: Annotated[str, Argument(metavar="FAMILY", help="Such as cfi, paley or random-regular; see `lgpe list`.")],
    source: Input,
    output: GraphOutput,
    arguments: Annotated[list[str] | None, Argument(metavar="[ARGUMENT]...", help="The family's parameters.")] = None,
    count: Annotated[int, Option(min=1, max=10**7, metavar="N", help="How many to draw from a random family.")] = 1,
) -> None:
    """Write graphs or pairs of a known family."""
    output.write(source.sources(output.seed).generate(family, arguments or [], count))


def encode(
    file: Source,
    pe: Annotated[str, Option(metavar="NAME", help="An encoding, such as rd, rwse:8 or spd+rd.")],
    custom: Custom,
    source: Input,
    exact: Annotated[bool, Option("--exact", help="Write fractions; for the rational encodings.")] = False,
    line_graph: Annotated[int, Option(min=0, max=10_000, metavar="N", help="Take the line graph N times first.")] = 0,
    plot: Plot = None,
    format: Annotated[
        str | None, Option(metavar="F", help="npz, or a table's format. [default: by --out, or csv]")
    ] = None,
    out: Out = None,
    force: Force = False,
    seed: Seed = 0,
) -> None:
    """Write an encoding as tidy CSV or as .npz."""
    from lgpe_cli.encodings.stack import parse_stack
    from lgpe_cli.encodings.values import encode_all
    from lgpe_cli.experiments import export
    from lgpe_cli.graphs.line import line_graphs

    stack, store, format = (
        parse_stack(pe, custom.encodings()),
        open_store(out, force, seed),
        export.format_for(format, out),
    )
    graphs = line_graphs(source.graphs(file, seed), line_graph)
    if plot:
        from lgpe_cli.experiments import plots

        image_format, picture = plots.image_format(plot), open_store(plot, force, seed)
        plots.require_drawable(graphs[0].n)
    encoded = encode_all(stack, graphs, exact, seed)
    notes = [f"graph {i}: {values.note}" for i, values in enumerate(encoded) if values.note]
    tell(notes if len(notes) <= 10 else [*notes[:9], f"and likewise for {len(notes) - 9} more graphs"])
    deliver(export.content(graphs, encoded, stack.absolute, format), store)
    if plot:
        title = stack.name + " of graph 0" * (len(graphs) > 1)
        deliver(plots.image(plots.heat_map(graphs[0], encoded[0], title), image_format), picture)
