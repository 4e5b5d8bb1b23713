"""All the checks of one model, and its verdicts on plain graphs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lgpe_cli.ceiling.admission import Admitted, as_admitted
from lgpe_cli.ceiling.classes import under_all_weights
from lgpe_cli.ceiling.items import Items
from lgpe_cli.checks import geometry, invariance, reach
from lgpe_cli.checks.bench import Bench
from lgpe_cli.checks.examples import made_up_examples
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.promise import basics
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Columns, Tensors
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.blueprint import fixed_seeds
from lgpe_cli.models.calls import parameters_of
from lgpe_cli.models.discovery import Found, Wanted, discover
from lgpe_cli.models.inputs import Inputs, tensors_of
from lgpe_cli.models.model import Rows
from lgpe_cli.models.samples import Samples, first_row
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.usage import Feed
from lgpe_cli.support.remarks import remark


@dataclass(frozen=True)
class Examination:
    findings: dict[str, Finding]
    """By the name of the check."""
    admitted: Admitted | None
    """The model, if it has verdicts on plain graphs."""
    why_not: str = ""

    @property
    def evidence(self) -> str:
        return "numeric" if self.admitted and self.admitted.no_exact_run else "generic"

    @cached_property
    def _one_node(self) -> Tensors:
        """Drawn once, so that all pairs get the same features."""
        assert self.admitted
        return _one_node_like(tensors_of(self.admitted.samples.probes()[-1]))

    def separates(self, pairs: Sequence[tuple[Graph, Graph]]) -> list[bool | None]:
        """Whether some weights separate each pair, with constant features; None if that is only not ruled out."""
        assert self.admitted
        plain = [replace(graph, tensors=_constant(graph, self._one_node)) for pair in pairs for graph in pair]
        items = Items.whole([self.admitted.runner.inputs.sorted(graph) for graph in plain])
        start, rng = np.repeat(np.arange(len(pairs)), 2), np.random.default_rng(0)
        with fixed_seeds():
            found = under_all_weights(self.admitted, items, start, rng)
        undecided = {*found.failed, *found.open}

        def verdict(a: int, b: int) -> bool | None:
            if {a, b} & undecided:
                return None
            if found.ceiling[a] == found.ceiling[b]:
                return False
            return True if found.confirmed[a] != found.confirmed[b] else None

        return [verdict(a, a + 1) for a in range(0, len(items), 2)]


def examine(spec: ModelSpec, examples: Sequence[Graph] = (), memory: float | None = None) -> Examination:
    """The checks try small graphs, with attributes drawn from the examples or else made up."""
    with fixed_seeds():
        found, graphs = _discovered(spec, examples, Wanted(memory=memory))
        bench = Bench(found.runner, Samples.of(found.runner.inputs, graphs))
        checks = basics(bench)
        if checks.node_order.result is Result.HOLDS:  # Random features hide a tie that is broken by the nodes' numbers.
            tied = invariance.node_order(bench, bench.samples.with_ties())
            checks = replace(checks, node_order=tied) if tied.fails else checks
        findings = [checks.repeatable, checks.node_order, checks.arc_order, checks.batch]
        if checks.node_order.result is Result.NOT_RUN:
            later = (*geometry.CHECKS, "inputs", "weights")
            findings += [replace(checks.node_order, check=name) for name in later]
        else:
            findings += geometry.geometry(bench)
            findings += [
                reach.unread_inputs(bench, _promised(bench, made_up=not examples)),
                reach.unread_weights(bench),
            ]
    remark([found.note] if spec.code else [])
    by_name = {finding.check: finding for finding in findings}
    if why_not := _why_no_verdicts(by_name, bench):
        return Examination(by_name, None, why_not)
    return Examination(by_name, as_admitted(found, bench, checks))


def _discovered(spec: ModelSpec, examples: Sequence[Graph], wanted: Wanted) -> tuple[Found, Sequence[Graph]]:
    failures = []
    for graphs in [examples] if examples else ([graph] for graph in made_up_examples(spec)):
        own = spec
        if graphs[0].tensors and spec.usage.features is None:
            own = replace(spec, usage=replace(spec.usage, features=Feed.OWN))
        try:
            return discover(Inputs.of(own, graphs), graphs, wanted), graphs
        except ModelFailed as failure:
            failures.append(failure)
    raise failures[0]


def _promised(bench: Bench, made_up: bool) -> list[str]:
    """The attributes that the model is expected to read: all the user's, but of ours only those that it requires."""
    tensors = tensors_of(bench.probes[0])
    names = [*tensors.nodes, *tensors.arcs, *tensors.whole]
    return [name for name in names if name in parameters_of(bench.runner.module)[0]] if made_up else names


def _why_no_verdicts(findings: dict[str, Finding], bench: Bench) -> str:
    for check in ("repeatable", "node-order"):
        if findings[check].result is not Result.HOLDS:
            return f"{check} must hold first"
    if bench.runner.model.level is Rows.LINK:
        return "the model answers for links"
    return "the model gets pos, and the pairs have none" if "pos" in tensors_of(bench.probes[0]).nodes else ""


def _one_node_like(example: Tensors) -> Tensors:
    """A node with a loop of weight 1, and otherwise the example's fullest rows."""
    nodes = {name: _fullest_row(column) for name, column in example.nodes.items()}
    arcs = {name: _fullest_row(column) for name, column in example.arcs.items()}
    if "edge_weight" in arcs:
        arcs["edge_weight"] = np.ones_like(arcs["edge_weight"])
    return Tensors(1, np.zeros((2, 1), np.int64), nodes, arcs, whole=example.whole)


def _fullest_row(column: np.ndarray) -> np.ndarray:
    """A sum of zeros counts nothing, so a model would lose a round on such features."""
    zeros = (column == 0).sum(axis=tuple(range(1, column.ndim)))
    return column[[zeros.argmin()]]


def _constant(graph: Graph, example: Tensors) -> Tensors:
    """The graph with one row of the example on all nodes, and one on all arcs."""

    def repeated(columns: Columns, count: int) -> Columns:
        return {name: first_row(column, count) for name, column in columns.items()}

    edge_index = graph.arcs().T.astype(np.int64)
    arcs = repeated(example.arcs, edge_index.shape[1])
    return Tensors(graph.n, edge_index, repeated(example.nodes, graph.n), arcs, whole=example.whole)
