"""A model that is ready for some graphs, and those graphs with their real numbers made comparable."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.ceiling.classes import (
    ModelClasses,
    RoundingDoubt,
    bounds_for_given_weights,
    clearly_separated,
    under_all_weights,
)
from lgpe_cli.ceiling.eigenvectors import graphs_without_verdicts
from lgpe_cli.ceiling.items import Items
from lgpe_cli.ceiling.required_checks import CheckedModel, checked_model
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.real_tensors import fractional_attributes, grouped_features
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.tensors import GEOMETRIC_ROLES, Role, Tensors
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.inputs import FeatureSource, tensors_of
from lgpe_cli.models.outputs import RowKind
from lgpe_cli.models.reading import require_none_named, require_none_read
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError, TooLarge
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.method import Settings

_TOLERANCES_DISAGREE = "some real features are so close that their difference may be rounding"
_MERGED = "some values of {!r} count as equal, since real features are compared at about the precision of float32"


@dataclass(frozen=True)
class Question:
    checked: CheckedModel
    graphs: Sequence[Graph]
    """With the tensors that the model gets. Real features that differ only by rounding have been made equal."""
    rng: np.random.Generator
    rounded: frozenset[int] = frozenset()
    """The graphs with real features, labels or eigenvectors, or with coordinates that are read and not whole."""
    doubt: RoundingDoubt = RoundingDoubt()  # noqa: RUF009 (it is frozen)
    merged_in_doubt: frozenset[int] = frozenset()
    """The graphs with a real label that was taken as equal to another, though it may differ."""

    def whole_graphs(self) -> Items:
        model = self.checked.model
        if model.row_kind is RowKind.LINK:
            raise InputError(f"{model.label} has a row for each link; ask about links, with {option(level='link')}")
        counted_rows = [model.nodes_with_rows(tensors_of(graph)) for graph in self.graphs] if model.node_types else None
        return replace(Items.whole_graphs(self.graphs), counted_rows=counted_rows)

    def classes(self, items: Items, pairs: np.ndarray | None = None) -> ModelClasses:
        """Of all items, or within each of their `pairs`. A graph that lacks memory may get more in another job."""
        items = replace(items, rounded=self.rounded)
        spec = self.checked.model.spec
        left_out = graphs_without_verdicts(spec, self.graphs, self.checked.takes_any_basis)
        start = items.set_apart(np.zeros(len(items), np.int64) if pairs is None else pairs, list(left_out))
        if not spec.trained:
            classes = under_all_weights(self.checked, items, start, self.doubt, self.rng)
        elif pairs is None:
            classes = bounds_for_given_weights(self.checked, items, start, self.rng)
        else:
            classes = clearly_separated(self.checked, items, start, self.rng)
        for failure in classes.failed.values():
            if isinstance(failure, TooLarge):
                raise failure
        self.checked.require_no_state_left()
        in_doubt = self.merged_in_doubt.intersection(items.still_together(classes.ceiling))
        undecided = dict.fromkeys(in_doubt, _TOLERANCES_DISAGREE) | classes.undecided
        return replace(classes, failed=classes.failed | left_out, undecided=undecided)


@contextmanager
def asking(
    spec: ModelSpec, groups: Sequence[Collection], settings: Settings, level: RowKind = RowKind.GRAPH
) -> Iterator[Question]:
    """About the graphs of all groups in turn. Real numbers are compared within a group, since only its graphs are.

    The caller's random state is left as it was.
    """
    graphs: list[Graph] = []
    with_real_labels: set[int] = set()
    merged_in_doubt: set[int] = set()
    for group in groups:
        if not (spec.reads_tensors and group.tensors is not None) and has_reals(group):
            numbers = range(len(graphs), len(graphs) + len(group))
            rounded = roundings(group)
            with_real_labels.update(numbers)
            for i, coarse, fine in zip(numbers, rounded.coarse, rounded.fine, strict=True):
                merged_in_doubt.update([i] if not rounded.agree and coarse.digest() != fine.digest() else [])
            group = rounded.coarse  # One-hot, the least difference would be as large as any.
        graphs += group
    with fixed_seeds():
        checked = checked_model(spec, graphs, level, settings.memory)
        inputs = checked.model.inputs
        # The model may have been checked on other graphs, which had no targets or masks.
        require_none_named(inputs, checked.model.module, graphs)
        require_none_read(checked.model, graphs)
        question = Question(
            checked,
            list(map(inputs.with_tensors, graphs)),
            np.random.default_rng(settings.seed),
            frozenset(range(len(graphs)) if spec.eigenvectors else with_real_labels),
            merged_in_doubt=frozenset(merged_in_doubt),
        )
        reads_own_tensors = inputs.source is FeatureSource.OWN_TENSORS
        yield _with_grouped_features(question, list(map(len, groups))) if reads_own_tensors else question


def _with_grouped_features(question: Question, group_sizes: Sequence[int]) -> Question:
    graphs, coarse_graphs = list(question.graphs), list(question.graphs)
    rounded = set(question.rounded)
    reasons: dict[int, str] = {}
    for end, size in zip(np.cumsum(group_sizes).tolist(), group_sizes, strict=True):
        members = range(end - size, end)
        if not any(fractional_attributes(tensors_of(graphs[i]), Role.FEATURE) for i in members):
            continue
        rounded.update(members)
        grouped = grouped_features([tensors_of(graphs[i]) for i in members])
        for i, fine, coarse in zip(members, grouped.fine, grouped.coarse or grouped.fine, strict=True):
            remark(_MERGED.format(name) for name in _changed_attributes(tensors_of(graphs[i]), fine))
            graphs[i], coarse_graphs[i] = replace(graphs[i], tensors=fine), replace(graphs[i], tensors=coarse)
        reasons |= dict.fromkeys(members if grouped.coarse else (), _TOLERANCES_DISAGREE)

    has_inexact_coordinates = False
    for i, graph in enumerate(graphs if question.checked.reads_coordinates else ()):
        if names := fractional_attributes(tensors_of(graph), *GEOMETRIC_ROLES):
            rounded.add(i)
            reasons[i] = f"the rounding of {' and '.join(names)} may be all that differs"
            has_inexact_coordinates = True
    doubt = RoundingDoubt(reasons, None if has_inexact_coordinates else coarse_graphs)
    return replace(question, graphs=graphs, rounded=frozenset(rounded), doubt=doubt)


def _changed_attributes(given: Tensors, grouped: Tensors) -> list[str]:
    arrays = given.attributes
    changed = ((name, x) for name, x in grouped.attributes.items() if x is not arrays[name])
    return [name for name, x in changed if not np.array_equal(x, arrays[name], equal_nan=True)]
