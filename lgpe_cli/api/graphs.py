"""The commands that read, make, write, describe, transform and encode graphs."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lgpe_cli.api.answer import Answer, Caller, table_answer
from lgpe_cli.api.options import (
    NUMBERING,
    DataFolder,
    Limits,
    OwnEncodings,
    Reading,
    Seeded,
    Transforming,
    graphs_argument,
)
from lgpe_cli.formats.options import Understanding
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.options import REQUIRED, FileName, argument, command_options, group_from, setting
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame
    from lgpe_cli.encodings.encoding import Values
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.graphs.graph import Graph

_MOST_NOTES = 10


@command_options
class ReadGraphsOptions(Reading):
    source: Any = graphs_argument()


def read_graphs(options: ReadGraphsOptions, caller: Caller) -> "Answer[Collection]":
    """The graphs of a file, of any other source that the command line takes, or of objects.

    >>> from lgpe_cli import read_graphs
    >>> read_graphs("petersen")[0]
    Graph(10 nodes, 15 edges)
    """
    graphs = options.read_graphs(options.source, caller)
    return Answer(graphs, lambda notes, _: replace(graphs, notes=notes))


@command_options
class WriteGraphsOptions(Understanding, Seeded):
    """The options of `write_graphs`. Its `format` is that of the output, so it is not a `Reading`."""

    graphs: Any = graphs_argument()
    path: FileName = setting("The file to write. It replaces any that is there.", default=REQUIRED)
    format: str | None = setting("graph6, sparse6, edgelist, csv, tsv or graphml. By default, as the extension says.")


def write_graphs(options: WriteGraphsOptions, caller: Caller) -> Answer[None]:
    """Save one graph or several. A format refuses what it cannot hold.

    >>> import tempfile
    >>> from lgpe_cli import write_graphs
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graphs(["claw", "cycle:3"], f"{folder}/pair.g6")
    ...     Path(folder, "pair.g6").read_text().split()
    ['Cs', 'Bw']
    """
    from lgpe_cli.formats import file_content
    from lgpe_cli.support.files import atomic

    path = Path(options.path)
    graphs = group_from(options, Reading, format=None).read_graphs(options.graphs, caller)
    content, notes = file_content(graphs, path, options.format)
    _warn_of_caveats([*graphs.notes, *notes])
    with atomic(path) as stream:
        stream.write(content)
    return Answer(None, lambda *_: None)


@command_options
class GenerateOptions(Reading):
    family: str = argument("Such as cfi, paley or random-regular; see `lgpe list`.", "FAMILY")
    arguments: Sequence[str | float] = argument(
        "The family's parameters.", "[ARGUMENT]...", default=(), repeatable=True, takes_the_rest=True
    )
    _: KW_ONLY
    count: int = setting("How many to draw from a random family.", "N", default=1, least=1, most=10**7)


def generate(options: GenerateOptions, caller: Caller) -> "Answer[Collection]":
    """Graphs or pairs of a known family.

    >>> from lgpe_cli import generate
    >>> generate("random-regular", 10, 3, count=5)
    Collection(5 graphs)
    """
    from lgpe_cli.graphs.collection import Collection

    arguments = [str(parameter) for parameter in options.arguments]
    graphs = Collection.of(options.sources(caller).generate(options.family, arguments, options.count))
    return Answer(graphs, lambda *_: graphs)


@command_options
class DownloadOptions(DataFolder):
    name: str = argument("brec, csl, exp, sr25, graph8c or zinc.", "NAME")
    source: FileName | None = setting("Take it from the copy in this folder or at this address.", "DIR_OR_URL")


def download(options: DownloadOptions, caller: Caller) -> Answer[Path]:
    """Fetch and verify a data set. Other commands do this on first use."""
    from lgpe_cli.datasets import sources

    source = None if options.source is None else str(options.source)
    folder = sources.download(options.name, options.data_folder, source)
    return Answer(folder, lambda *_: folder)


@command_options
class CatalogueOptions:
    kind: str | None = argument("tests, encodings, transforms, models, families or formats.", "[KIND]", default=None)


def catalogue(options: CatalogueOptions, caller: Caller) -> "Answer[Frame]":
    """The tests, encodings, transforms, models, families and file formats.

    >>> from lgpe_cli import catalogue
    >>> "complement" in catalogue("transforms")["name"].tolist()
    True
    """
    from lgpe_cli.questions.catalogue import listing

    table = listing(options.kind)
    return table_answer(replace(table, caption=f"{NUMBERING} {table.caption}"))


@command_options
class InspectOptions(Reading, Limits):
    graphs: Any = graphs_argument()
    _: KW_ONLY
    pe: str | None = setting("lappe:k or lappe-sym:k, to say which choices a solver has for them.", "NAME")
    timeout: float | None = setting("Time limit for one graph, in seconds.", "SECONDS")


def inspect(options: InspectOptions, caller: Caller) -> "Answer[Frame]":
    """Structural properties of each graph.

    >>> from lgpe_cli import inspect
    >>> inspect(["petersen", "claw"])["automorphisms"].tolist()
    [120, 6]
    """
    from lgpe_cli.questions.inspection import inspect_all

    execution = replace(options.execution(caller), store=None)  # Its jobs have no keys, so none may be saved.
    return table_answer(*inspect_all(options.read_graphs(options.graphs, caller), execution, options.pe))


@command_options
class EncodeOptions(Reading, OwnEncodings, Transforming):
    graph: Any = graphs_argument()
    pe: str = setting("An encoding, such as rd, rwse:8 or spd+rd.", "NAME", default=REQUIRED)
    _: KW_ONLY
    exact: bool = setting("Give fractions; for the rational encodings.", default=False)
    plot: FileName | None = setting("Draw the first graph's values into this .png, .svg or .pdf file.", "FILE")


@dataclass(frozen=True)
class EncodedGraphs:
    """What `lgpe encode` writes."""

    graphs: "Collection"
    values: "Sequence[Values]"
    is_absolute: bool


def encode(options: EncodeOptions, caller: Caller) -> Answer[Any]:
    """An encoding, as tidy CSV or as NumPy arrays.

    Between components spd and rd are infinite. An encoding sees no labels. Those made from A, P and L use the edges'
    weights, and the others refuse them.

    In Python it is an array (n, c) for an absolute encoding and (n, n, c) for a relative one; for several graphs, a
    list. A `Graph` has labels only, which `edge_label="weight"` takes for weights.

    >>> from lgpe_cli import encode
    >>> encode("cycle:4", "rd", exact=True)[0, 1, 0]
    Fraction(3, 4)
    """
    from lgpe_cli.encodings.stack import parse_stack
    from lgpe_cli.encodings.values import encode_all
    from lgpe_cli.encodings.weights import edge_weights, reading_options

    if options.plot is True:
        raise InputError(f"an array has no place for a figure, so {option('plot')} takes the name of a file here")
    stack, chain, given = parse_stack(options.pe, options.encodings()), options.one_chain(), options.graph
    if not chain.transforms:
        given = given if options.asks_for("edge", "weight") else _without_labels(given)
        options = replace(options, **reading_options(options))
    graphs = options.read_graphs(given, caller)
    weights = None if chain.transforms else edge_weights(graphs)  # Under a transform, labels are no weights.
    if weights is not None and chain.line_graphs:
        raise InputError(f"the graph has weights, but its line graph has none; {option(simplify=True)} drops them")
    graphs = chain.apply_all(graphs)
    if options.plot:
        from lgpe_cli.output.pictures import heat_map, require_drawable

        require_drawable(graphs[0].n)
    encoded = encode_all(stack, graphs, options.exact, weights)

    if weights is not None:
        caller.tell([f"the encoding uses the weights ({option(simplify=True)} drops them)"])
    notes = [f"graph {i}: {values.note}" for i, values in enumerate(encoded) if values.note]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES - 1 :] = [f"and likewise for {len(notes) - _MOST_NOTES + 1} more graphs"]
    caller.tell(notes)
    title = f"{stack.name} of graph 0" if len(graphs) > 1 else stack.name
    return Answer(
        EncodedGraphs(graphs, encoded, stack.absolute),
        lambda *_: _one_or_list(options.graph, [values.array for values in encoded]),
        draw=lambda: heat_map(graphs[0], encoded[0], title),
    )


@command_options
class LineGraphOptions(Reading):
    graph: Any = graphs_argument()
    times: int = setting("How often; 0 only converts the graphs.", "N", default=1, least=0, most=10**4)
    _: KW_ONLY
    inverse: bool = setting("Give every root of each graph instead.", default=False)


def line_graph(options: LineGraphOptions, caller: Caller) -> "Answer[Graph | list[Graph]]":
    """The line graphs, or their roots.

    A line graph's nodes are the edges of the graph before, in lexicographic order.

    In Python it is a `Graph`; for several graphs, or for roots, a list. It warns if it leaves an attribute out, or
    reads a matrix or an `edge_index` as arcs.

    >>> from lgpe_cli import line_graph
    >>> line_graph("claw")
    Graph(3 nodes, 3 edges)
    >>> sorted(root.n for root in line_graph("cycle:3", inverse=True))
    [3, 4]
    """
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.graphs.line import line_graphs

    graphs = options.read_graphs(options.graph, caller)
    if not caller.is_command:
        _warn_of_caveats(graphs.notes)
    if options.inverse:
        roots = _all_roots(graphs, options, caller)
        return Answer(Collection.of(roots), lambda *_: roots)
    transformed = line_graphs(graphs, options.times)
    return Answer(transformed, lambda *_: _one_or_list(options.graph, list(transformed)))


def _all_roots(graphs: "Collection", options: LineGraphOptions, caller: Caller) -> "list[Graph]":
    from lgpe_cli.graphs.root import iterated_roots

    source = f"{options.graph}, " if isinstance(options.graph, str | PathLike) else ""
    all_roots = []
    for i, graph in enumerate(graphs):
        try:
            roots = iterated_roots(graph, options.times)
        except InputError as error:
            raise InputError(f"{source}graph {i}: {error}") from error
        if len(roots) > 1:
            cause = "a triangle is the line graph of a triangle and of a claw"
            caller.tell([f"graph {i} has {len(roots)} roots, since {cause}"])
        all_roots += roots
    return all_roots


def _one_or_list(given: Any, per_graph: list[Any]) -> Any:
    """A caller who gave one graph gets one result, and who gave a list or a file of several gets a list."""
    from lgpe_cli.formats.objects import is_single

    return per_graph[0] if is_single(given) and len(per_graph) == 1 else per_graph


def _without_labels(given: Any) -> Any:
    """The labels of our own graphs answer to any name, and so would pass for weights."""
    from lgpe_cli.formats.objects import holds_text, is_single
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.graphs.graph import Graph

    if isinstance(given, Graph | Collection):
        return replace(given, node_labels=None, edge_labels=None)
    if is_single(given) or holds_text(given) or hasattr(given, "to_data_list"):
        return given
    return [_without_labels(member) if isinstance(member, Graph) else member for member in given]


def _warn_of_caveats(notes: Iterable[str]) -> None:
    """For the Python functions whose result has no place for notes."""
    from lgpe_cli.formats.notes import Caveat

    for note in notes:
        if isinstance(note, Caveat):
            # The user's code is above this function, the command's function and its two wrappers.
            warnings.warn(str(note), stacklevel=5)
