"""Graphs with made-up features, for checking a model that comes with no data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from lgpe_cli.graphs.families import cycle, wheel
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.blueprint import Blueprint
from lgpe_cli.models.calls import parameters_of, takes_whole_batch
from lgpe_cli.models.discovery import OUTPUT_WIDTH
from lgpe_cli.models.source import stated_widths
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape

_WIDTH = 4
_WIDTHS_TRIED = 3
_LABELS = 3
_OF_NODES = ("pos", "z", "normal")
_OF_ARCS = ("edge_attr", "edge_weight", "edge_type")
_GUESSES = ((), ("pos",), ("edge_attr",), ("pos", "z"), ("edge_weight",), ("edge_type",), ("pos", "z", "edge_attr"))
"""What a model that takes the whole batch may need beside `x`."""
_OGB_SHAPES = ((9,), (3,))
_SHAPES_OF_CATEGORIES = (((), ()), ((1,), ()), ((2,), (2,)), _OGB_SHAPES)
"""Those of a row of `x` and of `edge_attr`: two forms of ZINC, Hu et al.'s molecules, and OGB's."""


def made_up_examples(spec: ModelSpec) -> Iterator[Graph]:
    """Graphs of which the model may take one, the likeliest first. Our networks and a factory get labels."""
    graph = disjoint_union([wheel(8), cycle(7)])
    labelled = replace(graph, node_labels=(np.arange(graph.n) % _LABELS).astype(object))
    if spec.code is None:
        yield labelled
        return
    built = Blueprint(spec, Shape(_WIDTH, _WIDTH, 0, 0, OUTPUT_WIDTH, 1)).build()
    if built.is_factory and not spec.usage.says_how:
        yield labelled
    for shapes in _shapes_of_categories(built.module):
        yield replace(graph, tensors=_categories(graph, *shapes))
    widths = (
        [_WIDTH] if built.takes_width else list(dict.fromkeys([*stated_widths(built.module)[:_WIDTHS_TRIED], _WIDTH]))
    )
    for names in _attributes_to_try(built.module, guess=spec.usage.call is not None):
        for width in widths:
            for edge_width in _edge_widths(built.module, width) if "edge_attr" in names else [0]:
                yield replace(graph, tensors=_tensors(graph, names, width, edge_width))


def _shapes_of_categories(module: nn.Module) -> Sequence[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Narrow rows come first: an embedding takes rows that are too wide, and its columns may then pass for nodes."""
    tables = [[isinstance(child, nn.Embedding) for child in part.children()] for part in module.modules()]
    if [True] * _OGB_SHAPES[0][0] in tables:  # OGB's encoder reads as many columns as it gets.
        return (_OGB_SHAPES, *_SHAPES_OF_CATEGORIES)
    return _SHAPES_OF_CATEGORIES if any(map(any, tables)) else ()


def _attributes_to_try(module: nn.Module, guess: bool) -> list[tuple[str, ...]]:
    if guess or takes_whole_batch(module):
        return list(_GUESSES)
    required, optional = ([name for name in own if name in (*_OF_NODES, *_OF_ARCS)] for own in parameters_of(module))
    wanted = [name for name in optional if name != "edge_attr" or _stated_edge_widths(module)]
    return list(dict.fromkeys([(*required, *wanted), tuple(required), (*required, "edge_attr")]))


def _edge_widths(module: nn.Module, width: int) -> list[int]:
    return list(dict.fromkeys([*_stated_edge_widths(module)[:1], width, 1]))


def _stated_edge_widths(module: nn.Module) -> list[int]:
    widths = (getattr(part, name, None) for part in module.modules() for name in ("edge_dim", "dim"))
    return [width for width in widths if type(width) is int and width > 0]


def _tensors(graph: Graph, names: tuple[str, ...], width: int, edge_width: int) -> Tensors:
    """Small dyadic fractions, which are short to print and the same in any precision."""
    rng = np.random.default_rng(0)
    of_nodes = {
        "x": rng.integers(-8, 9, (graph.n, width)) / 4,
        "pos": rng.integers(-8, 9, (graph.n, 3)) / 8,
        "z": rng.integers(1, 9, graph.n),
        "normal": rng.integers(-8, 9, (graph.n, 3)) / 8,
    }
    of_edges = {
        "edge_attr": rng.integers(1, 8, (graph.m, edge_width)) / 8,
        "edge_weight": rng.integers(1, 8, graph.m) / 4,
        "edge_type": rng.integers(2, size=graph.m),
    }
    nodes = {name: column for name, column in of_nodes.items() if name in ("x", *names)}
    arcs = {name: np.concatenate([column, column]) for name, column in of_edges.items() if name in names}
    return Tensors(graph.n, graph.arcs().T.astype(np.int64), nodes, arcs)


def _categories(graph: Graph, node_shape: tuple[int, ...], edge_shape: tuple[int, ...]) -> Tensors:
    """Zeros and ones, which any embedding takes."""
    rng = np.random.default_rng(0)
    x, of_edges = rng.integers(2, size=(graph.n, *node_shape)), rng.integers(2, size=(graph.m, *edge_shape))
    arcs = {"edge_attr": np.concatenate([of_edges, of_edges])}
    return Tensors(graph.n, graph.arcs().T.astype(np.int64), {"x": x}, arcs)
