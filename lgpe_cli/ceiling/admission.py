"""The checks that a model passes, once in each process, before anything is said about it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import torch

from lgpe_cli.checks import invariance
from lgpe_cli.checks.bench import SMALLEST_CHANGE, Bench
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.promise import Basics, basics
from lgpe_cli.checks.reach import ignores_encoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batches import ALONE, Room
from lgpe_cli.models.codes import require_exact_form
from lgpe_cli.models.discovery import Found, Wanted, discover
from lgpe_cli.models.inputs import Inputs, Origin, require_choice_of_features
from lgpe_cli.models.runner import Runner
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.weights import NO_MOVE
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark

ROUNDED = (
    "it takes floats that were rounded outside PyTorch, or that depend on the order of the nodes by their rounding"
)
ALONE_NOTE = "for batches of one graph"

_KEPT_MODELS = 8
_ABOVE_NOISE = 100
_MOST_NOISE = 0.01


@dataclass(frozen=True)
class Admitted:
    """A model that has passed the checks."""

    runner: Runner
    samples: Samples
    no_exact_run: str
    """Why only floats can be used, if so."""
    together: bool
    """Whether several graphs may share a batch."""
    smallest_gap: float
    """The least share of its output that counts as a difference in floats."""
    precision: torch.dtype
    """That of the weights that it came with."""
    is_factory: bool
    remarks: tuple[str, ...] = ()

    def room(self, wanted: Room) -> Room:
        return wanted if self.together else ALONE

    def require_invariance_on(self, graph: Graph) -> None:
        """For a graph whose residues change with its numbering: if floats do too, refuse at the smallest example."""
        bench = Bench(self.runner, self.samples, takes_batches=self.together, together=self.together)
        found = invariance.node_order(bench, [graph] * 3)
        if found.fails:
            raise _depends_on_order(self.runner.label, found)


_admitted: dict[Hashable, Admitted] = {}


def admit(spec: ModelSpec, graphs: Sequence[Graph], links: bool = False, memory: float | None = None) -> Admitted:
    """The model, ready for these graphs. One on which the promise could not be kept raises `InputError`."""
    require_exact_form(spec.encoding)
    inputs = Inputs.of(spec, graphs, memory=memory)
    key = (spec.digest, links, _kind_of_input(inputs, graphs))
    if key not in _admitted:
        admitted = _checked(inputs, graphs, Wanted(links=links, memory=memory))
        if len(_admitted) == _KEPT_MODELS:
            del _admitted[next(iter(_admitted))]
        _admitted[key] = admitted
    admitted = _admitted[key]
    if admitted.is_factory:
        require_choice_of_features(inputs, graphs)
    remark(admitted.remarks)
    runner = admitted.runner
    return replace(
        admitted,
        runner=replace(
            runner, inputs=replace(runner.inputs, features=inputs.features, kinds=inputs.kinds), memory=memory
        ),
    )


def _kind_of_input(inputs: Inputs, graphs: Sequence[Graph]) -> Hashable:
    """What the module and its call depend on."""
    shape = replace(inputs.features.shape(0), nodes=1)
    directed = any(graph.directed for graph in graphs)
    if inputs.origin is not Origin.OWN:
        return inputs.origin, shape, directed
    own = (graph.tensors.with_kinds(inputs.kinds) for graph in graphs if graph.tensors)
    columns = (
        (name, x.dtype.kind, x.shape[1:] if name in (*t.nodes, *t.arcs) else ())
        for t in own
        for name, x in t.attributes.items()
    )
    return frozenset(columns), shape.ape, shape.rpe, directed


def _checked(inputs: Inputs, graphs: Sequence[Graph], wanted: Wanted) -> Admitted:
    usage = inputs.spec.usage
    found = discover(inputs, graphs, wanted)
    samples = Samples.of(found.runner.inputs, graphs)
    bench = Bench(found.runner, samples)
    if usage.trained:
        bench = Bench(found.runner, samples, [NO_MOVE], no_exact_run="the question is about given weights")
    checks = basics(bench, batches=not usage.alone, training=not usage.trained)
    _require_promise(inputs.spec.label, checks)
    admitted = as_admitted(found, bench, checks)
    return replace(admitted, remarks=(*([found.note] if inputs.spec.code else []), *_remarks(bench, checks)))


def as_admitted(found: Found, bench: Bench, checks: Basics) -> Admitted:
    """For a model that is repeatable and does not depend on the order of the nodes."""
    if checks.node_order.residues_differ:
        bench.no_exact_run = ROUNDED
    smallest_gap = max(SMALLEST_CHANGE, min(_MOST_NOISE, _ABOVE_NOISE * checks.node_order.noise))
    return Admitted(
        found.runner, bench.samples, bench.no_exact_run, bench.together, smallest_gap, found.precision, found.is_factory
    )


def _require_promise(label: str, checks: Basics) -> None:
    if checks.repeatable.result is not Result.HOLDS:
        raise InputError(f"{label} is not repeatable: {checks.repeatable.sentence}")
    if checks.node_order.fails:
        raise _depends_on_order(label, checks.node_order)
    if checks.batch.fails:
        way_out = f"--alone gives its answer {ALONE_NOTE}"
        raise InputError(f"{label} depends on its batch: {checks.batch.sentence}; {way_out}")


def _depends_on_order(label: str, found: Finding) -> InputError:
    return InputError(f"{label} depends on the order of the nodes: {found.sentence}")


def _remarks(bench: Bench, checks: Basics) -> list[str]:
    spec = bench.runner.inputs.spec
    remarks = []
    if spec.usage.alone:
        remarks.append(f"{spec.label} ran on each graph alone, so its answer holds only {ALONE_NOTE}")
    elif checks.batch.result is Result.NOT_RUN:
        remarks.append(f"{spec.label} takes no batch, so it ran on each graph alone")
    if checks.arc_order.fails:
        remarks.append(f"{spec.label} depends on the order of the arcs, so its answer holds only for sorted arcs")
    if bench.no_exact_run and not spec.usage.trained:
        remarks.append(
            f"{spec.label} has no exact run, so floats can only show what it separates: {bench.no_exact_run}"
        )
    if ignores_encoding(bench):
        remarks.append(f"{spec.label} ignores its encoding: --pe {spec.pe} never reaches the output")
    return remarks
