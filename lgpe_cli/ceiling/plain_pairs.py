"""Which pairs of plain graphs a model separates, with constant features of the kind that it was checked on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lgpe_cli.ceiling.classes import RoundingDoubt, under_all_weights
from lgpe_cli.ceiling.items import Items
from lgpe_cli.ceiling.required_checks import CheckedModel, is_barred_by
from lgpe_cli.checks.eigenvectors import eigenvectors_that_are_read, without_eigenvectors
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.reach import reads_attribute
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import GEOMETRIC_ROLES, INDEX_ROLES, Tensors
from lgpe_cli.models.batch import ALONE
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.inputs import LENT_TO_ARCS, LENT_TO_NODES, LINKS, first_row, tensors_of
from lgpe_cli.models.outputs import RowKind


def why_no_verdicts(tester: ModelTester, findings: dict[str, Finding]) -> Finding | None:
    """A finding that says why the model has no verdicts on plain graphs, if it has none."""
    if tester.model.row_kind is RowKind.LINK:
        return Finding(Result.NOT_RUN, remark="the model answers for links", applies=False)
    if not tester.facts.probes:
        return Finding(Result.NOT_RUN, remark="repeatable must hold first")
    if not without_eigenvectors(tester) and eigenvectors_that_are_read(tester):
        return Finding(Result.NOT_RUN, remark="with eigenvectors, few of its small pairs have a verdict", applies=False)
    probe = tensors_of(tester.facts.probes[0])
    if probe.schema:
        return Finding(Result.NOT_RUN, remark="the model gets types, and the pairs have none", applies=False)
    # Any further attribute may be an encoding of the graph, for which a constant cannot stand in.
    further = [name for name in (*probe.nodes, *probe.arcs) if name not in (*LENT_TO_NODES, *LENT_TO_ARCS)]
    for name in dict.fromkeys([*probe.with_role(*GEOMETRIC_ROLES, *INDEX_ROLES), *probe.pairs, *further]):
        if name == LINKS or reads_attribute(tester, name):
            return Finding(Result.NOT_RUN, remark=f"the model gets {name}, and the pairs have none", applies=False)
    for name in ("repeatable", "node-order"):
        if findings[name].result is Result.NOT_RUN or is_barred_by(findings[name]):
            return Finding(Result.NOT_RUN, remark=f"{name} must hold first")
    if tester.model.weights.loose:
        return Finding(Result.NOT_RUN, remark="gradients must hold first")
    return None


def separates(checked: CheckedModel, pairs: Sequence[tuple[Graph, Graph]]) -> list[bool | None]:
    """Whether some weights separate each pair in the model's own precision; None if that is only not ruled out."""
    example = tensors_of(checked.tester.facts.probes[-1])
    graphs = [replace(graph, tensors=_with_constant_features(graph, example)) for pair in pairs for graph in pair]
    items = Items.whole_graphs(list(map(checked.model.inputs.with_sorted_arcs, graphs)))
    with fixed_seeds():
        start = np.repeat(np.arange(len(pairs)), 2)
        classes = under_all_weights(checked, items, start, RoundingDoubt(), np.random.default_rng(0))
    undecided = {*classes.failed, *classes.undecided}

    def verdict(a: int, b: int) -> bool | None:
        if {a, b} & undecided:
            return None
        if classes.ceiling[a] == classes.ceiling[b]:
            # A model for graphs of one size may run on a batch of others by chance.
            return False if len(checked.tester.accepted([items.graphs[a], items.graphs[b]], ALONE)) == 2 else None
        return True if classes.confirmed[a] != classes.confirmed[b] else None

    return [verdict(a, a + 1) for a in range(0, len(items), 2)]


def _with_constant_features(graph: Graph, example: Tensors) -> Tensors:
    """With one row of the example on all nodes, and one on all arcs. An arc has the weight 1."""
    edge_index = graph.edge_index()
    nodes = {name: _fullest_row(column, graph.n) for name, column in example.nodes.items()}
    arcs = {name: _fullest_row(column, edge_index.shape[1]) for name, column in example.arcs.items()}
    if "edge_weight" in arcs:
        arcs["edge_weight"] = np.ones_like(arcs["edge_weight"])
    return Tensors(graph.n, edge_index, nodes, arcs, graph_attributes=example.graph_attributes)


def _fullest_row(column: np.ndarray, times: int) -> np.ndarray:
    """A sum of zeros counts nothing, so a model would lose a round on such features."""
    zeros = (column == 0).sum(axis=tuple(range(1, column.ndim)))
    return first_row(column[np.argsort(zeros, kind="stable")], times)
