"""The command that writes encodings."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from lgpe_cli.cli.choosing import Encodings
from lgpe_cli.cli.options import Force, OneTransform, Out, Plot, Seed, Source, tell
from lgpe_cli.cli.reading import Input
from lgpe_cli.cli.running import deliver, open_store


def encode(
    file: Source,
    pe: Annotated[str, Option(metavar="NAME", help="An encoding, such as rd, rwse:8 or spd+rd.")],
    custom: Encodings,
    source: Input,
    exact: Annotated[bool, Option("--exact", help="Write fractions; for the rational encodings.")] = False,
    line_graph: Annotated[int, Option(min=0, max=10_000, metavar="N", help="Take the line graph N times first.")] = 0,
    transform: OneTransform = None,
    plot: Plot = None,
    format: Annotated[
        str | None, Option(metavar="F", help="npz, npy, or a table's format. [default: by --out, or csv]")
    ] = None,
    out: Out = None,
    force: Force = False,
    seed: Seed = 0,
) -> None:
    """Write an encoding as tidy CSV or as NumPy arrays."""
    from lgpe_cli.datasets.chains import parse_chain
    from lgpe_cli.encodings.stack import parse_stack
    from lgpe_cli.encodings.values import encode_all
    from lgpe_cli.encodings.weights import reading_options
    from lgpe_cli.output import export
    from lgpe_cli.questions.encoding import draw_first, to_encode

    stack = parse_stack(pe, custom.encodings())
    store = open_store(out, force, seed)
    format = export.format_for(format, out)
    if not transform:
        source = replace(source, **reading_options(source.sources().options))
    graphs, weights = to_encode(source.graphs(file, seed), parse_chain(transform, line_graph))
    if plot:
        from lgpe_cli.output import pictures

        image_format, picture = pictures.image_format(plot), open_store(plot, force, seed, "--plot")
        pictures.require_drawable(graphs[0].n)
    encoded = encode_all(stack, graphs, exact, weights)
    if weights is not None:
        tell(["the encoding uses the weights (--simplify drops them)"])
    notes = [f"graph {i}: {values.note}" for i, values in enumerate(encoded) if values.note]
    tell(notes if len(notes) <= 10 else [*notes[:9], f"and likewise for {len(notes) - 9} more graphs"])
    deliver(export.content(graphs, encoded, stack.absolute, format), store)
    if plot:
        deliver(pictures.image(draw_first(stack.name, graphs, encoded[0]), image_format), picture)
