"""A model with the graphs that it is checked on: the user's examples, or else one with made-up features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from torch import nn

from lgpe_cli.checks.output_sizes import with_output_sizes
from lgpe_cli.checks.tester import ModelTester, affordable
from lgpe_cli.graphs.families import cycle, wheel
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.graphs.tensors import DEFAULT_ROLES, Role, Tensors
from lgpe_cli.models.building import build, fixed_seeds, stated_widths
from lgpe_cli.models.calls import parameters_of, takes_whole_batch
from lgpe_cli.models.candidates import OUTPUT_WIDTH, CannotRun
from lgpe_cli.models.inputs import InputFormat
from lgpe_cli.models.model import Model
from lgpe_cli.models.resolving import resolve_for_questions
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.spec import Feed, ModelSpec
from lgpe_cli.networks.batch import Shape

_UNUSUAL_GRAPHS = 8
_CLOSE_NODES = 41
_SPREAD_OF_THE_REST = 8
_WIDTH = 4
_WIDTHS_TRIED = 3
_LABELS = 3
_OF_ARCS = ("edge_attr", "edge_weight", "edge_type", "shifts")
_GUESSES = (
    (),
    ("pos",),
    ("edge_attr",),
    ("pos", "z"),
    ("edge_weight",),
    ("edge_type",),
    ("pos", "z", "edge_attr"),
    ("positions", "z"),
    ("coords", "z"),
)
"""What a model that takes the whole batch may need beside `x`."""
_OGB_SHAPES = ((9,), (3,))
_SHAPES_OF_CATEGORIES = (((), ()), ((1,), ()), ((2,), (2,)), _OGB_SHAPES)
"""Those of a row of `x` and of `edge_attr`: two forms of ZINC, Hu et al.'s molecules, and OGB's."""


def tester_for(spec: ModelSpec, examples: Sequence[Graph], memory: float | None = None) -> ModelTester:
    """Raises `InputError` if the model cannot be built or called."""
    with fixed_seeds():
        model, graphs = _resolved(spec, examples, memory)
        samples = Samples.of(model.inputs, graphs)
        tried, too_slow = affordable(model, samples.own_graphs())
        unusual = [graph for graph in _with_extreme_features(graphs) if graph.n <= tried[-1].n]
        model = with_output_sizes(model, samples.probes or tried)
        pooled = set(samples.users_graphs)
        quick = [graph for graph in graphs if graph.n <= tried[-1].n]
        return ModelTester(
            model,
            samples,
            examples=tried,
            examples_are_made_up=not examples,
            unusual_examples=list(map(samples.prepared, unusual)),
            further_examples=[graph for graph in quick if graph not in pooled] + too_slow,
            screened_examples=quick if len(graphs) > 1 else (),
        )


def _with_extreme_features(graphs: Sequence[Graph]) -> list[Graph]:
    """A few small graphs that between them have the rarest of the least and the greatest values of the features.

    A fault may need an ion, or a node of high degree, and most graphs have neither.
    """
    by_size = sorted(graphs, key=lambda graph: graph.n)
    extremes: dict[tuple, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for i, graph in enumerate(by_size if len(graphs) > 1 else ()):
        features = graph.tensors.with_role(Role.FEATURE) if graph.tensors else {}
        for name, array in (features | {"the degrees": graph.degrees()}).items():
            if array.size:
                rows = array.reshape(len(array) if array.ndim else 1, -1).astype(float)
                extremes[name, rows.shape[1]].append((i, np.concatenate([rows.max(axis=0), -rows.min(axis=0)])))
    holders: list[tuple[int, int]] = []
    for entries in extremes.values():
        numbers, values = zip(*entries, strict=True)
        attains = np.array(values) == np.max(values, axis=0)
        counts, first = attains.sum(axis=0).tolist(), attains.argmax(axis=0).tolist()
        holders += [(count, numbers[i]) for count, i in zip(counts, first, strict=True) if 0 < count < len(entries) / 2]
    rarest_first = dict.fromkeys(number for _, number in sorted(holders))
    return [by_size[number] for number in islice(rarest_first, _UNUSUAL_GRAPHS)]


def _resolved(spec: ModelSpec, examples: Sequence[Graph], memory: float | None) -> tuple[Model, Sequence[Graph]]:
    failures = []
    for graphs in [examples] if examples else ([graph] for graph in _made_up_graphs(spec)):
        fed = replace(spec, features=spec.features or Feed.OWN) if graphs[0].tensors else spec
        try:
            return resolve_for_questions(InputFormat.of(fed, graphs, memory=memory), graphs), graphs
        except CannotRun as failure:
            failures.append(failure)
    raise max(failures, key=lambda failure: failure.steps)


def _made_up_graphs(spec: ModelSpec) -> Iterator[Graph]:
    """Graphs of which the model may take one, the likeliest first. Our networks and a factory get labels.

    Each has 64 nodes, one of them of degree 40, since a model may keep only the first 32 neighbours.
    """
    graph = disjoint_union([wheel(40), cycle(23)])
    labelled = replace(graph, node_labels=(np.arange(graph.n) % _LABELS).astype(object))
    if spec.code is None:
        yield labelled
        return
    built = build(spec, Shape(_WIDTH, _WIDTH, 0, 0, OUTPUT_WIDTH, 1))
    module, roles = built.module, {**DEFAULT_ROLES, **spec.roles}
    if built.is_factory and not spec.says_which_features and not spec.roles:
        yield labelled
    name_lists = [(*names, *spec.roles) for names in _attributes_to_try(module, roles, guess=spec.call is not None)]
    stated = stated_widths(module)[:_WIDTHS_TRIED]
    if spec.eigenvectors:  # They may take up a part of x.
        stated += [width - spec.eigenvectors.k for width in stated if width > spec.eigenvectors.k]
    widths = [_WIDTH] if built.takes_input_width else list(dict.fromkeys([*stated, _WIDTH]))
    for shapes in _shapes_of_categories(module):
        for names in name_lists[:2]:
            yield replace(graph, tensors=_with_categories(_with_reals(graph, names, roles, 1, 1), *shapes))
    for names in name_lists:
        for width in widths:
            for edge_width in _edge_widths(module, width) if "edge_attr" in names else [0]:
                yield replace(graph, tensors=_with_reals(graph, names, roles, width, edge_width))


def _shapes_of_categories(module: nn.Module) -> Sequence[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Narrow rows come first: an embedding takes rows that are too wide, and its columns may then pass for nodes."""
    tables = [[isinstance(child, nn.Embedding) for child in part.children()] for part in module.modules()]
    if [True] * _OGB_SHAPES[0][0] in tables:  # OGB's encoder reads as many columns as it gets.
        return (_OGB_SHAPES, *_SHAPES_OF_CATEGORIES)
    return _SHAPES_OF_CATEGORIES if any(map(any, tables)) else ()


def _attributes_to_try(module: nn.Module, roles: dict[str, Role], guess: bool) -> list[tuple[str, ...]]:
    if guess or takes_whole_batch(module):
        return list(_GUESSES)
    known = {"z", *_OF_ARCS, *roles}
    required, optional = ([name for name in names if name in known] for names in parameters_of(module))
    wanted = [name for name in optional if name != "edge_attr" or _stated_edge_widths(module)]
    return list(dict.fromkeys([(*required, *wanted), tuple(required), (*required, "edge_attr")]))


def _edge_widths(module: nn.Module, width: int) -> list[int]:
    return list(dict.fromkeys([*_stated_edge_widths(module)[:1], width, 1, *stated_widths(module)[:_WIDTHS_TRIED]]))


def _stated_edge_widths(module: nn.Module) -> list[int]:
    widths = (getattr(part, name, None) for part in module.modules() for name in ("edge_dim", "dim"))
    return [width for width in widths if type(width) is int and width > 0]


def _with_reals(graph: Graph, names: Sequence[str], roles: dict[str, Role], width: int, edge_width: int) -> Tensors:
    """Dyadic fractions, the same in any precision. The coordinates are so fine that distances seldom tie.

    Most nodes lie within 3 of each other, and the rest beyond any usual cutoff.
    """
    rng = np.random.default_rng(0)

    def coordinates(*shape: int) -> np.ndarray:
        return rng.integers(-400, 401, (*shape, 3)) * 9 / 4096

    nodes = {"x": rng.integers(-8, 9, (graph.n, width)) / 4, "z": rng.integers(1, 9, graph.n)}
    edges = {
        "edge_attr": rng.integers(1, 8, (graph.m, edge_width)) / 8,
        "edge_weight": rng.integers(1, 8, graph.m) / 4,
        "edge_type": rng.integers(2, size=graph.m),
        "shifts": coordinates(graph.m),
    }
    whole_graph = {"cell": 9 * np.eye(3) + coordinates(3)} if "cell" in names else {}
    with_role = [name for name in names if roles.get(name) in (Role.POSITION, Role.VECTOR)]
    spread = np.where(np.arange(graph.n) < _CLOSE_NODES, 1, _SPREAD_OF_THE_REST)[:, None]
    nodes |= {name: spread * coordinates(graph.n) for name in with_role if name not in (*edges, *whole_graph)}
    nodes = {name: column for name, column in nodes.items() if name in ("x", *names)}
    arcs = {name: np.concatenate([column, column]) for name, column in edges.items() if name in names}
    return Tensors(graph.n, graph.edge_index(), nodes, arcs, graph_attributes=whole_graph)


def _with_categories(tensors: Tensors, node_shape: tuple[int, ...], edge_shape: tuple[int, ...]) -> Tensors:
    """With zeros and ones, which any embedding takes, as `x` and `edge_attr`."""
    rng = np.random.default_rng(0)
    x, of_edges = (
        rng.integers(2, size=(tensors.n, *node_shape)),
        rng.integers(2, size=(tensors.arc_count // 2, *edge_shape)),
    )
    return replace(tensors.with_nodes(x=x), arcs={**tensors.arcs, "edge_attr": np.concatenate([of_edges, of_edges])})
