"""A model's verdicts on pairs of graphs."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from lgpe_cli.ceiling.admission import ALONE_NOTE
from lgpe_cli.ceiling.classes import ModelClasses
from lgpe_cli.ceiling.loss import last_difference
from lgpe_cli.ceiling.question import Question, asking
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.reals import nearly_isomorphic
from lgpe_cli.graphs.tensor_labels import labelled_by_tensors
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.wl.decide import Verdict
from lgpe_cli.wl.method import Evidence, Settings
from lgpe_cli.wl.partition import ISOMORPHIC

_REASONS = {
    True: "random weights separate the graphs in float64 too",
    False: "not ruled out, but no random weights that were tried separate the graphs in float64",
}


def verdicts(spec: ModelSpec, pairs: Sequence[Collection], settings: Settings, explain: bool = False) -> list[Verdict]:
    """Pairs that the model reads in one way run together. With `explain`, each verdict says why."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for i, pair in enumerate(pairs):
        alike[_kind(spec, pair)].append(i)
    found: dict[int, Verdict] = {}
    for same in alike.values():
        with asking(spec, Collection.of(graph for i in same for graph in pairs[i]), settings) as question:
            classes = question.classes(question.whole_graphs(), np.repeat(np.arange(len(same)), 2))
            for place, i in enumerate(same):
                found[i] = _verdict(spec, question, classes, 2 * place, pairs[i], explain)
    return [found[i] for i in range(len(pairs))]


def _kind(spec: ModelSpec, pair: Collection) -> Hashable:
    """One-hot labels are numbered among the graphs at hand, so a pair's verdict must not meet other labels."""
    directed = bool(pair.directed.any())
    if spec.reads_tensors and pair.tensors is not None:
        return directed, frozenset(name for graph in pair if graph.tensors for name in graph.tensors.attributes)
    return directed, *(frozenset(() if own is None else own.tolist()) for own in (pair.node_labels, pair.edge_labels))


def _verdict(
    spec: ModelSpec, question: Question, found: ModelClasses, first: int, pair: Collection, explain: bool
) -> Verdict:
    second = first + 1
    evidence: Evidence = (
        "trained" if spec.usage.trained else "numeric" if found.numeric or question.rounded else "generic"
    )
    undecided = Verdict(None, evidence, nodes=int(pair.sizes[0]))
    for side, graph in zip("AB", (first, second), strict=True):
        if graph in found.failed:
            return replace(undecided, note=f"on graph {side}, {found.failed[graph]}")
    if stop := found.open.get(first) or found.open.get(second):
        if nearly_isomorphic(labelled_by_tensors(pair) if spec.reads_tensors else pair):
            return replace(undecided, distinguished=False, note=ISOMORPHIC, isomorphic=True)
        return replace(
            undecided, evidence="numeric", note=f"floats show no difference, and there is no exact run: {stop}"
        )

    apart = bool(found.ceiling[first] != found.ceiling[second])
    confirmed = None if spec.usage.trained or not apart else bool(found.confirmed[first] != found.confirmed[second])
    notes = [ALONE_NOTE] if spec.usage.alone else []
    if explain and confirmed is not None:
        notes.append(_REASONS[confirmed])
    elif explain and not spec.usage.trained:
        graphs = question.graphs
        notes.append(last_difference(question.admitted.runner, graphs[first], graphs[second], question.rng))
    return replace(undecided, distinguished=apart, confirmed=confirmed, note="; ".join(notes))
