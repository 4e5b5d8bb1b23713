"""The functions that read, make, write, describe, transform and encode graphs."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from lgpe_cli.api.keywords import Chaining, Encodings, Limits, Reading, Understanding, public, with_keywords
from lgpe_cli.api.request import Request
from lgpe_cli.api.results import as_frame, painter
from lgpe_cli.datasets import sources
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.encodings.weights import reading_options
from lgpe_cli.formats import file_content
from lgpe_cli.formats.notes import Caveat
from lgpe_cli.formats.objects import holds_text, is_single
from lgpe_cli.graphs import line
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.questions.encoding import draw_first, to_encode
from lgpe_cli.runs.jobs import raise_failures
from lgpe_cli.support.errors import InputError, require_count
from lgpe_cli.support.files import atomic

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame


class Encoding(Encodings, Chaining, Reading):
    """The keywords of `encode`."""


class Inspecting(Limits, Reading):
    """The keywords of `inspect`."""


@public
def read_graphs(source: Any, **options: Unpack[Reading]) -> Collection:
    """The graphs of a file, of any other source that the command line takes, such as `"brec:110"`, or of objects.

    >>> read_graphs("petersen")[0]
    Graph(10 nodes, 15 edges)
    """
    request = Request(options)
    graphs = request.graphs(source)
    return replace(graphs, notes=request.notes())


@public
def write_graphs(graphs: Any, path: str | Path, format: str | None = None, **options: Unpack[Understanding]) -> None:
    """Save one graph or several, in the format that the extension names. A format refuses what it cannot hold.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graphs(["claw", "cycle:3"], f"{folder}/pair.g6")
    ...     Path(folder, "pair.g6").read_text().split()
    ['Cs', 'Bw']
    """
    collection = Request(options).graphs(graphs)
    content, notes = file_content(collection, path, format)
    _warn_of_caveats([*collection.notes, *notes])
    with atomic(Path(path)) as stream:
        stream.write(content)


@public
def generate(family: str, *arguments: str | float, count: int = 1, **options: Unpack[Reading]) -> Collection:
    """The graphs or pairs of a known family; `count` of them if it is random. `catalogue("families")` lists them.

    >>> generate("random-regular", 10, 3, count=5)
    Collection(5 graphs)
    """
    graphs = Request(options).sources().generate(family, list(map(str, arguments)), require_count("count", count))
    return Collection.of(graphs)


@public
def download(name: str, source: str | Path | None = None) -> Path:
    """Fetch and verify a data set, or take it from the copy at `source`. Other functions do this on first use."""
    return sources.download(name, None, None if source is None else str(source))


@public
def catalogue(kind: str | None = None) -> "Frame":
    """The table of `lgpe list`: the tests, encodings, transforms, models, families and formats, or one `kind`.

    >>> "complement" in catalogue("transforms")["name"].tolist()
    True
    """
    from lgpe_cli.questions.catalogue import listing

    return as_frame(listing(kind))


@public
def inspect(graphs: Any, **options: Unpack[Inspecting]) -> "Frame":
    """Structural properties of each graph, with the columns of `lgpe inspect`.

    >>> inspect(["petersen", "claw"])["automorphisms"].tolist()
    [120, 6]
    """
    from lgpe_cli.questions.inspection import inspect_all

    request = Request(options)
    table, results = inspect_all(request.graphs(graphs), request.limits())
    raise_failures(results)
    return as_frame(table, request.notes())


@public
def encode(
    graph: Any, pe: str, *, exact: bool = False, plot: str | Path | None = None, **options: Unpack[Encoding]
) -> Any:
    """An array (n, c) for an absolute encoding and (n, n, c) for a relative one; for several graphs, a list.

    With `exact` the entries are `Fraction`s. Between components `spd` and `rd` are infinite. An encoding sees no
    labels. Those made from A, P and L use the edges' weights, and the others refuse them; `simplify=True` drops them.
    A `Graph` has labels only, which `edge_label="weight"` takes for weights. `plot` is a file for a heat map of the
    first graph's values.

    >>> encode("cycle:4", "rd", exact=True)[0, 1, 0]
    Fraction(3, 4)
    """
    if plot is True:
        raise InputError("an array has no place for a figure, so plot= takes the name of a file here")
    request, paint = Request(options), painter(plot)
    stack, chain, asked = parse_stack(pe, request.encodings()), request.chain(), request.sources().options
    given = graph
    if not chain.transforms:
        given = graph if asked.asks_for("edge", "weight") else _without_labels(graph)
        request = Request({**options, **reading_options(asked)})
    graphs, weights = to_encode(_one_or_several(given, request), chain)
    if plot:
        from lgpe_cli.output.pictures import require_drawable

        require_drawable(graphs[0].n)
    encoded = encode_all(stack, graphs, exact, weights)
    paint(lambda: draw_first(stack.name, graphs, encoded[0]))
    return encoded[0].array if is_single(graph) else [values.array for values in encoded]


@public
def line_graph(graph: Any, times: int = 1, *, inverse: bool = False, **options: Unpack[Reading]) -> Graph | list[Graph]:
    """The iterated line graph as a `Graph`; for several graphs, a list. With `inverse`, a list of all their roots.

    Its nodes are the edges of the graph before, in lexicographic order. It warns if it leaves an attribute out, or
    reads a matrix or an `edge_index` as arcs.

    >>> line_graph("claw")
    Graph(3 nodes, 3 edges)
    >>> sorted(root.n for root in line_graph("cycle:3", inverse=True))
    [3, 4]
    """
    graphs, times = _one_or_several(graph, Request(options)), require_count("times", times)
    _warn_of_caveats(graphs.notes)
    if inverse:
        from lgpe_cli.graphs.root import iterated_roots

        return [root for g in graphs for root in iterated_roots(g, times)]
    transformed = list(line.line_graphs(graphs, times))
    return transformed[0] if is_single(graph) else transformed


def _one_or_several(graph: Any, request: Request) -> Collection:
    return request.sources().single(graph) if is_single(graph) else request.sources().collection(graph)


def _without_labels(given: Any) -> Any:
    """The labels of our own graphs answer to any name, and so would pass for weights."""
    if isinstance(given, Graph | Collection):
        return replace(given, node_labels=None, edge_labels=None)
    if is_single(given) or holds_text(given) or hasattr(given, "to_data_list"):
        return given
    return [_without_labels(member) if isinstance(member, Graph) else member for member in given]


def _warn_of_caveats(notes: Iterable[str]) -> None:
    """For the functions whose result has no place for notes."""
    for note in notes:
        if isinstance(note, Caveat):
            # The caller is above this function, the public one and its decorator.
            warnings.warn(with_keywords(str(note)), stacklevel=4)
