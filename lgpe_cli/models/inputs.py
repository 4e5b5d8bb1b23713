"""What a model is given of each graph: its own tensors, an example's features, or its labels, one-hot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.acyclic import AcyclicShape
from lgpe_cli.graphs.graph import Graph, pick
from lgpe_cli.graphs.tensors import Columns, Tensors, common_placements
from lgpe_cli.graphs.tied_attributes import counting_attributes, has_unknown_rows, true_counts
from lgpe_cli.graphs.typed import TypedTensors
from lgpe_cli.graphs.undirected import remaining_direction
from lgpe_cli.models.building import inner_shape, with_learned_encoding
from lgpe_cli.models.eigenvectors import with_eigenvectors, with_eigenvectors_of
from lgpe_cli.models.encoded import encode, encoding_codes, require_exact_form
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import Feed, ModelSpec
from lgpe_cli.models.typed import template_for
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

_GRAPHS_LOOKED_AT = 200
LINKS = "edge_label_index"
LENT_TO_NODES = ("x", "z")
LENT_TO_ARCS = ("edge_attr", "edge_type", "edge_weight")
"""The features that an example lends to a graph without any, as constants."""


class FeatureSource(Enum):
    OWN_TENSORS = auto()
    EXAMPLE = auto()
    LABELS = auto()


@dataclass(frozen=True)
class InputFormat:
    """How the graphs of one question reach one model. The last six fields are settled by trying the model."""

    spec: ModelSpec
    source: FeatureSource
    features: Features
    placements: Mapping[str, str]
    """The `common_placements` of the graphs' own attributes."""
    memory: float | None = None
    template: TypedTensors | None = None
    """The `common_template` of the graphs, if the model gets them as typed ones."""
    counts: Mapping[str, str] = field(default_factory=dict)
    """The attributes that only count the nodes or the arcs, as `natoms` does, each with the name of its count."""
    can_be_cut: bool = True
    """Whether a part of a graph is a graph too: no attribute has rows for things that we do not know."""
    acyclic_shape: AcyclicShape | None = None
    """That of the graphs, if they have one."""
    x_width: int = 0
    """The least channels of an `x` that we make. With 0, graphs that came as tensors and without `x` get none."""
    has_links: bool = False
    """Whether the model gets `edge_label_index`."""
    sort_by_target: bool = False
    """Whether the arcs are sorted by their targets, as against their sources."""
    encoding_in_x: bool = False
    """Whether an absolute encoding is appended to `x`."""
    solved_by_pre_transform: tuple[str, ...] = ()
    """The eigenvectors that the pre-transform adds. They are kept from its first run on a graph."""
    takes_only_users_graphs: bool = False
    """Whether no graph may be drawn or cut for the model, as for one of a fixed size with `view(-1, 21, width)`."""

    @classmethod
    def of(
        cls, spec: ModelSpec, graphs: Sequence[Graph], features: Features | None = None, memory: float | None = None
    ) -> InputFormat:
        spec.require_all_visible(graphs)
        template = template_for(spec, graphs)
        source = _feature_source(spec, graphs)
        if features is None:
            require_exact_form(spec.encoding_of_each_run)
            if spec.eigenvectors:  # They are not scaled, so only their number matters here.
                values = [np.zeros((1, spec.eigenvectors.k))] * len(graphs)
            else:
                values = encode(graphs, spec.encoding, memory)
            features = Features.of(
                graphs, values, spec.encoding, standardise=spec.recipe.standardise
            ).in_natural_order()
        placements = common_placements([graph.tensors for graph in graphs if graph.tensors])
        inputs = cls(spec, source, features, placements, memory, template, acyclic_shape=AcyclicShape.of(graphs))
        if source is FeatureSource.OWN_TENSORS:
            inputs._require_direction_gone(graphs)
            if not template:
                own = [inputs._own_tensors(graph) for graph in graphs[:: max(1, len(graphs) // _GRAPHS_LOOKED_AT)]]
                inputs = replace(inputs, counts=counting_attributes(own), can_be_cut=not has_unknown_rows(own))
        return inputs

    def _require_direction_gone(self, graphs: Sequence[Graph]) -> None:
        """Where the tests ignore direction, a model must not see any."""
        for graph in graphs:
            must_be_undirected = graph.tensors is not None and graph.tensors.must_be_undirected
            if must_be_undirected and (cause := remaining_direction(self._own_tensors(graph))):
                raise InputError(f"{option(directed=False)} cannot be applied to what {self.spec.label} gets: {cause}")

    # A graph that has been through `with_tensors` holds what the model gets, but for the encoding of each run.

    def with_tensors(self, graph: Graph) -> Graph:
        if self.source is FeatureSource.OWN_TENSORS:
            tensors = self._own_tensors(graph)
        elif self.source is FeatureSource.EXAMPLE:
            tensors = self._own_tensors(replace(graph, tensors=self._lent_by_example(graph)))
        else:
            tensors = self._one_hot(graph)
        return self._with_own_eigenvectors(replace(graph, tensors=tensors.with_sorted_arcs(self.sort_by_target)))

    def subgraph(self, graph: Graph, kept_nodes: np.ndarray) -> Graph | None:
        """What these nodes, in rising order, induce. None if an attribute needs a node that is taken out."""
        tensors = tensors_of(graph).subgraph(kept_nodes) if self.can_be_cut else None
        if tensors is None:
            return None
        tensors = self.with_true_counts(tensors)
        kept_edges = np.isin(graph.edges, kept_nodes).all(axis=1)
        edges = np.searchsorted(kept_nodes, graph.edges[kept_edges]).astype(np.int32)
        labels = pick(graph.node_labels, kept_nodes), pick(graph.edge_labels, kept_edges)
        return self._with_own_eigenvectors(Graph(len(kept_nodes), edges, graph.directed, *labels, tensors=tensors))

    def with_true_counts(self, tensors: Tensors) -> Tensors:
        """For a graph that was made from the user's, and still has their counts."""
        if not self.counts:
            return tensors
        sizes, given = true_counts(tensors), tensors.attributes
        counted = {name: what for name, what in self.counts.items() if name in given}
        return tensors.with_attributes({name: np.full_like(given[name], sizes[what]) for name, what in counted.items()})

    def with_sorted_arcs(self, graph: Graph) -> Graph:
        return replace(graph, tensors=tensors_of(graph).with_sorted_arcs(self.sort_by_target))

    def renumbered(self, graph: Graph, new: np.ndarray) -> Graph:
        """The graph in which node v has the number `new[v]`, with its arcs sorted again."""
        return self.with_sorted_arcs(graph.relabelled(new))

    def renumbered_for_run(self, graph: Graph, new: np.ndarray) -> Graph:
        """The same, but with eigenvectors solved for anew. With no encoding, only the tensors need renumbering."""
        if self.spec.encoding or self.solved_by_pre_transform:
            return self._with_own_eigenvectors(self.renumbered(graph, new))
        return replace(graph, tensors=tensors_of(graph).relabelled(new).with_sorted_arcs(self.sort_by_target))

    def with_links(self, graph: Graph, links: np.ndarray) -> Graph:
        """`links` has two rows. A model that takes none does not get them."""
        if not self.has_links:
            return graph
        tensors = tensors_of(graph)
        return replace(graph, tensors=replace(tensors, graph_attributes={**tensors.graph_attributes, LINKS: links}))

    # The encoding comes last, since a run in floats and a run on residues need different forms of it.

    @property
    def encoding_name(self) -> str:
        return "ape" if self.features.absolute else "rpe"

    @property
    def encoding_channels(self) -> int:
        shape = inner_shape(self.spec, self.features.shape(0))
        return shape.ape + shape.rpe

    def for_floats(self, graphs: Sequence[Graph]) -> list[Tensors]:
        """The graphs' tensors with the floats of any encoding. Each is rounded as its own numbering has it."""
        if self.spec.encoding_of_each_run is None:
            return list(map(tensors_of, graphs))
        raw_values = encode(graphs, self.spec.encoding, self.memory)
        return list(map(self.with_encoding, graphs, map(self._encoding_values, graphs, raw_values)))

    def for_residues(self, graphs: Sequence[Graph], rng: np.random.Generator) -> tuple[list[Tensors], bool]:
        """The graphs' tensors with the exact codes of any encoding; and whether those rest on a tolerance."""
        if self.spec.encoding_of_each_run is None:
            return list(map(tensors_of, graphs)), False
        codes, is_numeric = encoding_codes(self.spec.encoding_of_each_run, graphs, rng, self.memory)
        return list(map(self.with_encoding, graphs, (array[..., None] for array in codes))), is_numeric

    def with_encoding(self, graph: Graph, values: np.ndarray) -> Tensors:
        """The graph's tensors with these values or codes of its encoding, which have an axis for the channels."""
        tensors = tensors_of(graph)
        if self.features.absolute:
            return tensors.with_nodes(ape=values)
        return replace(tensors, pairs={**tensors.pairs, "rpe": values})

    @property
    def leaves_features_open(self) -> bool:
        """A factory may have been written for either the graphs' own tensors or their labels."""
        return self.source is FeatureSource.OWN_TENSORS and not self.spec.says_which_features and not self.template

    def require_choice_of_features(self, graphs: Sequence[Graph]) -> None:
        """Where the choice for a factory is open, it must make no difference."""
        for graph in graphs if self.leaves_features_open else ():
            own, one_hot = self._own_tensors(graph).with_sorted_arcs(), self._one_hot(graph).with_sorted_arcs()
            expected = one_hot.attributes if "x" in own.nodes else one_hot.arcs
            same = own.attributes.keys() == expected.keys() and np.array_equal(own.edge_index, one_hot.edge_index)
            if not same or not all(np.array_equal(own.attributes[name], column) for name, column in expected.items()):
                raise InputError(
                    f"{self.spec.label} may expect these graphs' own tensors or their labels, one-hot, and the two "
                    f"differ; pass {option(features='own')} or {option(features='one-hot')}"
                )

    def _with_own_eigenvectors(self, graph: Graph) -> Graph:
        spec, names = self.spec, self.solved_by_pre_transform
        if spec.eigenvectors:
            graph = replace(graph, tensors=with_eigenvectors(tensors_of(graph), graph, spec.eigenvectors))
        if spec.pre_transform and names:
            tensors = with_eigenvectors_of(spec.pre_transform, tensors_of(graph), names, spec.default_dtype)
            graph = replace(graph, tensors=tensors.with_roles(spec.roles))
        return graph

    def _encoding_values(self, graph: Graph, raw_values: np.ndarray) -> np.ndarray:
        """Standardised; or for the learned `spe`, what one setting of its weights gives, the same every time."""
        if self.spec.kind != "spe":
            return self.features.standardised(raw_values, graph.n)
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            encoder = with_learned_encoding(self.spec, nn.Identity()).double().eval()
            batch = encoder(self.features.batch([graph], [raw_values], "float64", "cpu"))
        return batch.rpe[0, : graph.n, : graph.n].numpy()

    def _one_hot(self, graph: Graph) -> Tensors:
        x, edge_attr = self.features.one_hot(graph)
        if x.shape[1] < self.x_width:
            unlabelled = len(self.features.node_labels) <= 1
            if self.spec.trained and not unlabelled:
                cause = f"{self.spec.label} takes {self.x_width} features, and these graphs have {x.shape[1]} labels"
                raise InputError(
                    f"{cause}, so its weights may expect them in other columns; give the graphs as tensors"
                )
            x = np.pad(x, ((0, 0), (0, self.x_width - x.shape[1])), constant_values=float(unlabelled))
        return Tensors(graph.n, graph.edge_index(), {"x": x}, {"edge_attr": edge_attr} if edge_attr.shape[1] else {})

    def _own_tensors(self, graph: Graph) -> Tensors:
        tensors = (graph.tensors or Tensors(graph.n, graph.edge_index())).with_placements(self.placements)
        if self.spec.roles:
            tensors = tensors.with_roles(self.spec.roles)
        if self.template and isinstance(tensors, TypedTensors):
            tensors = tensors.with_schema_of(self.template)
        return tensors.with_constant_x(self.x_width) if self.x_width else tensors

    def _lent_by_example(self, graph: Graph) -> Tensors:
        examples = list(map(tensors_of, self.spec.examples))
        edge_index = graph.tensors.edge_index if graph.tensors else graph.edge_index()
        with_nodes = next((example for example in examples if example.n), examples[0])
        with_arcs = next((example for example in examples if example.arc_count), examples[0])
        nodes = _first_rows(with_nodes.nodes, LENT_TO_NODES, graph.n)
        return Tensors(graph.n, edge_index, nodes, _first_rows(with_arcs.arcs, LENT_TO_ARCS, edge_index.shape[1]))


def tensors_of(graph: Graph) -> Tensors:
    """For a graph that is known to have tensors."""
    assert graph.tensors is not None
    return graph.tensors


def first_row(column: np.ndarray, times: int) -> np.ndarray:
    """The first row so many times. A column with no rows gives zeros."""
    return np.repeat(column[:1] if len(column) else np.zeros((1, *column.shape[1:]), column.dtype), times, axis=0)


def _first_rows(columns: Columns, names: Sequence[str], times: int) -> dict[str, np.ndarray]:
    return {name: first_row(columns[name], times) for name in names if name in columns}


def _feature_source(spec: ModelSpec, graphs: Sequence[Graph]) -> FeatureSource:
    if not spec.reads_tensors:
        return FeatureSource.LABELS
    some_have_attributes = any(graph.tensors and graph.tensors.attributes for graph in graphs)
    one_hot = option(features="one-hot")
    if spec.examples:
        if some_have_attributes or any(graph.labelled for graph in graphs):
            way_out = f"pass {option(ignore_labels=True)}, or drop it"
            raise InputError(f"{option('like')} is for graphs without labels, and these have some; {way_out}")
        return FeatureSource.EXAMPLE
    if not any(graph.labelled and graph.tensors is None for graph in graphs):
        return FeatureSource.OWN_TENSORS if any(graph.tensors for graph in graphs) else FeatureSource.LABELS
    if some_have_attributes:
        raise InputError(f"some graphs come as tensors and others have only labels; pass {one_hot}")
    if spec.features is Feed.OWN or (spec.trained and len(_distinct_labels(graphs)) > 1):
        way_out = f"{option('featuriser')} makes them from SMILES, and {one_hot} gives the model the labels"
        raise InputError(f"{spec.label} needs its own features, and these graphs do not come as tensors; {way_out}")
    return FeatureSource.LABELS


def _distinct_labels(graphs: Sequence[Graph]) -> set:
    columns = [labels for graph in graphs for labels in (graph.node_labels, graph.edge_labels) if labels is not None]
    return {label for labels in columns for label in labels.tolist()}
