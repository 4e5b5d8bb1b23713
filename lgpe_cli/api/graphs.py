"""The functions that read, write, transform and encode graphs."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lgpe_cli.api.arguments import (
    Functions,
    own_encodings,
    python_messages,
    sources_for,
)
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.encodings.weights import edge_weights, reading_options
from lgpe_cli.formats import file_content
from lgpe_cli.formats.notes import Caveat, in_python_terms
from lgpe_cli.formats.objects import holds_text, is_single
from lgpe_cli.graphs import line
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import require_count
from lgpe_cli.support.files import atomic
from lgpe_cli.wl.method import Test


@python_messages()
def read_graphs(source: Any, **options: Any) -> Collection:
    """The graphs of a file, of any other source that the command line takes, such as `"brec:110"`, or of objects.

    `options`, here and in the other functions, are `format`, `ignore_labels`, `node_label`, `edge_label`, `simplify`,
    `directed`, `columns`, `header`, `text_encoding`, `node_target`, `target`, `smiles_column` and `skip_invalid`.

    >>> read_graphs("petersen")[0]
    Graph(10 nodes, 15 edges)
    """
    return graphs_for(source, options)


def graphs_for(source: Any, options: dict[str, Any], tests: Sequence[Test] = ()) -> Collection:
    graphs = sources_for(options, tests).collection(source)
    return replace(graphs, notes=tuple(map(in_python_terms, graphs.notes)))


@python_messages()
def write_graphs(graphs: Any, path: str | Path, format: str | None = None, **options: Any) -> None:
    """Save one graph or several, in the format that the extension names. A format refuses what it cannot hold.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_graphs(["claw", "cycle:3"], f"{folder}/pair.g6")
    ...     Path(folder, "pair.g6").read_text().split()
    ['Cs', 'Bw']
    """
    collection = read_graphs(graphs, **options)
    content, notes = file_content(collection, path, format)
    _warn_of_caveats([*collection.notes, *notes])
    with atomic(Path(path)) as stream:
        stream.write(content)


@python_messages()
def encode(
    graph: Any, pe: str, *, exact: bool = False, rpe: Functions = None, ape: Functions = None, **options: Any
) -> Any:
    """An array (n, c) for an absolute encoding and (n, n, c) for a relative one; for several graphs, a list.

    With `exact` the entries are `Fraction`s. Between components `spd` and `rd` are infinite. An encoding sees no
    labels. Those made from A, P and L use the edges' weights, and the others refuse them; `simplify=True` drops them.
    A `Graph` has labels only, which `edge_label="weight"` takes for weights.

    >>> encode("cycle:4", "rd", exact=True)[0, 1, 0]
    Fraction(3, 4)
    """
    stack = parse_stack(pe, own_encodings(rpe, ape))
    asked = sources_for(options).options
    given = graph if asked.asks_for("edge", "weight") else _without_labels(graph)
    graphs = _one_or_several(given, options | reading_options(asked))
    arrays = [values.array for values in encode_all(stack, graphs, exact, edge_weights(graphs))]
    return arrays[0] if is_single(graph) else arrays


@python_messages()
def line_graph(graph: Any, times: int = 1, **options: Any) -> Graph | list[Graph]:
    """The iterated line graph as a `Graph`; for several graphs, a list.

    Its nodes are the edges of the graph before, in lexicographic order. It warns if it leaves an attribute out, or
    reads a matrix or an `edge_index` as arcs.

    >>> line_graph("claw")
    Graph(3 nodes, 3 edges)
    """
    graphs = _one_or_several(graph, options)
    _warn_of_caveats(graphs.notes)
    transformed = list(line.line_graphs(graphs, require_count("times", times)))
    return transformed[0] if is_single(graph) else transformed


def _one_or_several(graph: Any, options: dict[str, Any]) -> Collection:
    return sources_for(options).single(graph) if is_single(graph) else sources_for(options).collection(graph)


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
            warnings.warn(in_python_terms(str(note)), stacklevel=4)
