"""What a model is given of each graph: its own tensors, an example's features, or its labels, one-hot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Columns, Tensors, common_kinds
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.usage import Feed
from lgpe_cli.support.errors import InputError

LINKS = "edge_label_index"
_LENT_TO_NODES = ("x", "z")
_LENT_TO_ARCS = ("edge_attr", "edge_type", "edge_weight")


class Origin(Enum):
    """Where the features come from."""

    OWN = auto()
    EXAMPLE = auto()
    LABELS = auto()


@dataclass(frozen=True)
class Form:
    """The choices about its input that a model leaves open, and that a trial settles."""

    width: int = 0
    """The least channels of an `x` that we make. With 0, graphs that came as tensors and without `x` get none."""
    links: bool = False
    """Whether it gets `edge_label_index`."""
    by_heads: bool = False
    """Whether the arcs are sorted by their heads, as against their tails."""
    encoding_in_x: bool = False
    """Whether an absolute encoding is appended to `x`."""


@dataclass(frozen=True)
class Inputs:
    """How the graphs of one question reach one model."""

    spec: ModelSpec
    origin: Origin
    features: Features
    kinds: Mapping[str, str]
    """The `common_kinds` of the graphs' own attributes."""
    form: Form = Form()

    @classmethod
    def of(
        cls, spec: ModelSpec, graphs: Sequence[Graph], features: Features | None = None, memory: float | None = None
    ) -> Inputs:
        spec.check(graphs)
        origin = _origin(spec, graphs)
        if features is None:
            values = encode(graphs, spec.encoding, memory)
            features = Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)
        return cls(spec, origin, features, common_kinds([graph.tensors for graph in graphs if graph.tensors]))

    def given(self, graph: Graph) -> Graph:
        """The graph with the tensors that the model gets, but for any encoding."""
        if self.origin is Origin.OWN:
            tensors = self._own(graph)
        elif self.origin is Origin.EXAMPLE:
            tensors = self._like_example(graph)
        else:
            tensors = self.one_hot(graph)
        return self.sorted(replace(graph, tensors=tensors))

    def sorted(self, graph: Graph) -> Graph:
        return replace(graph, tensors=tensors_of(graph).with_sorted_arcs(self.form.by_heads))

    def relabelled(self, given: Graph, new: np.ndarray) -> Graph:
        """Another numbering of a graph that was `given`, with its arcs sorted again."""
        return self.sorted(given.relabelled(new))

    def with_links(self, given: Graph, links: np.ndarray) -> Graph:
        """`links` has two rows. A model that takes none does not get them."""
        if not self.form.links:
            return given
        tensors = tensors_of(given)
        return replace(given, tensors=replace(tensors, indices={**tensors.indices, LINKS: links}))

    def with_encoding(self, given: Graph, values: np.ndarray) -> Tensors:
        """The graph's tensors with these values or codes of its encoding, which have an axis for the channels."""
        tensors = tensors_of(given)
        if self.features.absolute:
            return tensors.with_nodes(ape=values)
        return replace(tensors, pairs={**tensors.pairs, "rpe": values})

    def one_hot(self, graph: Graph) -> Tensors:
        x, edge_attr = self.features.one_hot(graph)
        if x.shape[1] < self.form.width:
            unlabelled = len(self.features.node_labels) <= 1
            x = np.pad(x, ((0, 0), (0, self.form.width - x.shape[1])), constant_values=float(unlabelled))
        return Tensors(graph.n, _edge_index(graph), {"x": x}, {"edge_attr": edge_attr} if edge_attr.shape[1] else {})

    def _own(self, graph: Graph) -> Tensors:
        tensors = graph.tensors.with_kinds(self.kinds) if graph.tensors else Tensors(graph.n, _edge_index(graph))
        if "x" in tensors.nodes or not self.form.width:
            return tensors
        return tensors.with_nodes(x=np.ones((graph.n, self.form.width)))

    def _like_example(self, graph: Graph) -> Tensors:
        examples = [tensors_of(example) for example in self.spec.usage.like]
        edge_index = graph.tensors.edge_index if graph.tensors else _edge_index(graph)
        with_nodes = next((example for example in examples if example.n), examples[0])
        with_arcs = next((example for example in examples if example.edge_index.size), examples[0])
        nodes = _first_rows(with_nodes.nodes, _LENT_TO_NODES, graph.n)
        arcs = _first_rows(with_arcs.arcs, _LENT_TO_ARCS, edge_index.shape[1])
        return self._own(replace(graph, tensors=Tensors(graph.n, edge_index, nodes, arcs)))


def tensors_of(given: Graph) -> Tensors:
    assert given.tensors is not None
    return given.tensors


def require_choice_of_features(inputs: Inputs, graphs: Sequence[Graph]) -> None:
    """A function of two widths may have been written for either."""
    if inputs.origin is not Origin.OWN or inputs.spec.usage.says_how:
        return
    for graph in graphs:
        own, one_hot = tensors_of(inputs.given(graph)), inputs.one_hot(graph).with_sorted_arcs()
        expected = one_hot.attributes if "x" in own.nodes else one_hot.arcs
        same = own.attributes.keys() == expected.keys() and np.array_equal(own.edge_index, one_hot.edge_index)
        if not same or not all(np.array_equal(own.attributes[name], column) for name, column in expected.items()):
            raise InputError(
                f"{inputs.spec.label} may expect these graphs' own tensors or their labels, one-hot, and the two "
                "differ; pass --features own or --features one-hot"
            )


def _origin(spec: ModelSpec, graphs: Sequence[Graph]) -> Origin:
    usage = spec.usage
    if spec.code is None or usage.features is Feed.ONE_HOT:
        return Origin.LABELS
    with_attributes = [graph.tensors is not None and bool(graph.tensors.attributes) for graph in graphs]
    if usage.like:
        if any(with_attributes) or any(graph.labelled for graph in graphs):
            raise InputError(
                "--like is for graphs without labels, and these have some; pass --ignore-labels, or drop it"
            )
        return Origin.EXAMPLE
    if any(graph.labelled and graph.tensors is None for graph in graphs):
        if any(with_attributes):
            raise InputError("some graphs come as tensors and others have only labels; pass --features one-hot")
        if usage.features is Feed.OWN or (usage.trained and len({*_labels(graphs)}) > 1):
            way_out = "--featuriser makes them from SMILES, and --features one-hot gives the model the labels"
            raise InputError(f"{spec.label} needs its own features, and these graphs do not come as tensors; {way_out}")
        return Origin.LABELS
    return Origin.OWN if any(graph.tensors for graph in graphs) else Origin.LABELS


def _labels(graphs: Sequence[Graph]) -> list:
    columns = [labels for graph in graphs for labels in (graph.node_labels, graph.edge_labels) if labels is not None]
    return [label for labels in columns for label in labels.tolist()]


def _edge_index(graph: Graph) -> np.ndarray:
    return graph.arcs().T.astype(np.int64)


def _first_rows(columns: Columns, names: Sequence[str], count: int) -> dict[str, np.ndarray]:
    rows = {}
    for name in names:
        if name in columns:
            column = columns[name]
            first = column[:1] if len(column) else np.zeros((1, *column.shape[1:]), column.dtype)
            rows[name] = np.repeat(first, count, axis=0)
    return rows
