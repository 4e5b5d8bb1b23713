"""The checks that a model passes, once in each process, before anything is said about what it tells apart."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from lgpe_cli.ceiling.eigenvectors import NO_EXACT_RUN, require_verdicts_possible
from lgpe_cli.checks.after_training import NOT_TRAINED
from lgpe_cli.checks.batches import in_this_batch
from lgpe_cli.checks.finding import Finding, Result
from lgpe_cli.checks.gaps import ROUNDING, SMALLEST_CHANGE, largest_difference
from lgpe_cli.checks.ordering import moved_by_rounding, node_order
from lgpe_cli.checks.output_sizes import with_output_sizes
from lgpe_cli.checks.reach import ignores_encoding, reads_attribute
from lgpe_cli.checks.repeatable import changes_when_run_again
from lgpe_cli.checks.soundness import LOOSE
from lgpe_cli.checks.table import CHECKS, run_checks
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import GEOMETRIC_ROLES, Tensors
from lgpe_cli.models.batch import ALONE
from lgpe_cli.models.inputs import FeatureSource, InputFormat, tensors_of
from lgpe_cli.models.model import Failure, Model, run_each
from lgpe_cli.models.outputs import GraphOutputs, RowKind
from lgpe_cli.models.resolving import resolve_for_questions
from lgpe_cli.models.samples import Samples
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, tensors_by_name
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option

ALONE_NOTE = "for batches of one graph"

_CACHED_MODELS = 8
_ABOVE_NOISE = 100
_MOST_NOISE = 0.01
_NAMES_SHOWN = 3
_GRAPHS_RUN_AGAIN = 2
_MOST_NODES_RENUMBERED = 1000
_MOVED_BY_ROUNDING = (
    "gives some of these graphs another output when they are renumbered, as at a tie; that counts as no difference"
)
_REFUSALS = {
    "repeatable": "is not repeatable",
    "node-order": "depends on the order of the nodes",
    "batch": "depends on its batch",
}


@dataclass(frozen=True)
class ProbeRun:
    """A small graph, and what the model gives it at one fixed setting of the weights."""

    graph: Tensors
    outputs: GraphOutputs | Failure

    @classmethod
    def of(cls, tester: ModelTester, graph: Tensors) -> "ProbeRun":
        tester.model.perturb_weights(tester.main_perturbation)
        return cls(graph, run_each([graph], tester.model.floats, ALONE)[0])

    def is_repeated_by(self, tester: ModelTester) -> bool:
        before, now = self.outputs, self.of(tester, self.graph).outputs
        if isinstance(before, tuple) and isinstance(now, tuple):
            return largest_difference(tester.model.outputs, before, now).share <= ROUNDING
        return type(before) is type(now)


@dataclass(frozen=True)
class CheckedModel:
    """A model that has passed the checks, with only its main outputs. `tester.facts` has what the checks showed."""

    tester: ModelTester
    reads_coordinates: bool = False
    """Whether positions or vectors reach its output."""
    remarks: tuple[str, ...] = ()
    takes_any_basis: bool = False
    """Whether it passes `basis`."""
    probe_run: ProbeRun | None = None
    """From before the model ran the user's graphs."""
    most_tries: int = len(PERTURBATIONS)
    """How many random settings of the weights may try to confirm a difference."""
    counts_of_draws: set[int] = field(default_factory=set)
    """How many draws its exact runs have needed so far. A later run begins with as many, and so seldom starts again."""

    @property
    def model(self) -> Model:
        return self.tester.model

    @property
    def no_exact_run(self) -> str:
        return self.tester.facts.no_exact_run

    @property
    def smallest_gap(self) -> float:
        """The least share of its output that counts as a difference in floats."""
        return max(SMALLEST_CHANGE, min(_MOST_NOISE, _ABOVE_NOISE * self.tester.facts.noise))

    def with_model(self, model: Model) -> "CheckedModel":
        return replace(self, tester=replace(self.tester, model=model))

    def in_float64(self) -> "CheckedModel":
        """As if its user ran it in float64."""
        return self.with_model(replace(self.model, own_dtype=self.model.dtype))

    def require_repeatable_on(self, graphs: Sequence[Graph]) -> None:
        """For graphs with no exact run, which would have stopped at random numbers. Samplers begin at the hubs.

        A note says if their numbering moves the output, as it does where rounding makes a tie.
        """
        with_hubs = sorted(graphs, key=lambda graph: -graph.degrees().max(initial=0))[:_GRAPHS_RUN_AGAIN]
        if fault := changes_when_run_again(self.tester, with_hubs)[0]:
            _require_pass(self.model.label, "repeatable", fault)
        if any(moved_by_rounding(self.tester, graph) for graph in with_hubs if graph.n <= _MOST_NODES_RENUMBERED):
            remark([f"{self.model.label} {_MOVED_BY_ROUNDING}"])

    def require_no_state_left(self) -> None:
        """A running maximum may have moved on just one of the graphs, and so changed the outputs of all after it."""
        if self.probe_run and not self.probe_run.is_repeated_by(self.tester):
            cause = "its output on a small graph has changed since it ran your graphs, so it keeps a state"
            raise InputError(f"{self.model.label} {_REFUSALS['repeatable']}: {cause}")

    def require_independence_in(self, batch: Sequence[Graph]) -> None:
        """For a batch in which a graph has other residues than alone: if floats differ too, refuse the model."""
        _require_pass(self.model.label, "batch", in_this_batch(self.tester, tuple(batch)))

    def require_invariance_on(self, graph: Graph) -> None:
        """For a graph whose residues change with its numbering: if floats do too, refuse the model."""
        _require_pass(self.model.label, "node-order", node_order(self.tester, [graph]))


_checked_models: dict[Hashable, CheckedModel] = {}


def checked_model(spec: ModelSpec, graphs: Sequence[Graph], level: RowKind, memory: float | None) -> CheckedModel:
    """The model, ready for these graphs. One on which the promise could not be kept raises `InputError`."""
    inputs = InputFormat.of(spec, graphs, memory=memory)
    key = (spec.digest, level, _kind_of_input(inputs, graphs))
    if key not in _checked_models:
        checked = _resolved_and_checked(inputs, graphs, level)
        if len(_checked_models) == _CACHED_MODELS:
            del _checked_models[next(iter(_checked_models))]
        _checked_models[key] = checked
    checked = _checked_models[key]
    model = checked.model
    if model.built.is_factory:
        inputs.require_choice_of_features(graphs)
    remark(checked.remarks)
    for_these_graphs = replace(model.inputs, features=inputs.features, placements=inputs.placements, memory=memory)
    return checked.with_model(replace(model, inputs=for_these_graphs))


def is_barred_by(finding: Finding) -> bool:
    """A crash or a NaN gives no wrong number: it only leaves that graph undecided."""
    return finding.fails and not finding.is_breakdown


def _kind_of_input(inputs: InputFormat, graphs: Sequence[Graph]) -> Hashable:
    """What the module and its call depend on."""
    shape = replace(inputs.features.shape(0), nodes=1)
    directions = any(graph.directed for graph in graphs), inputs.acyclic_shape
    if inputs.source is not FeatureSource.OWN_TENSORS:
        return inputs.source, shape, directions
    columns, schemas = set(), set()
    for tensors in (graph.tensors.with_placements(inputs.placements) for graph in graphs if graph.tensors):
        schemas.add(tensors.schema)
        for name, array in tensors.attributes.items():
            has_rows = name in tensors.nodes or name in tensors.arcs
            columns.add((name, array.dtype.kind, array.shape[1:] if has_rows else ()))
    common_schema = inputs.template and inputs.template.schema
    return frozenset(columns), frozenset(schemas), common_schema, shape.ape, shape.rpe, directions


def _resolved_and_checked(inputs: InputFormat, graphs: Sequence[Graph], level: RowKind) -> CheckedModel:
    spec = inputs.spec
    model, about_outputs = resolve_for_questions(inputs, graphs, level).with_outputs_for(level)
    if model.weights.loose:
        raise InputError(f"{spec.label} has weights that no ceiling would cover, {_some(model.weights.loose)}: {LOOSE}")
    if late := model.weights.made_by_first_call:
        raise InputError(f"{spec.label} makes {_some(late)} only as it runs; run it once, and pass the module itself")
    samples = Samples.of(model.inputs, graphs)
    model = with_output_sizes(model, samples.probes)
    tester = ModelTester(model, samples)
    if spec.trained:
        tester = replace(tester, perturbations=[AS_BUILT])
    required = [name for name, check in CHECKS.items() if check.ceiling_rests_on_it]
    required = [name for name in required if not (name == "batch" and spec.options.alone)]
    findings, facts = run_checks(tester, [*required, "arc-order", *(("sign", "basis") if spec.eigenvectors else ())])
    for name in required:
        _require_pass(spec.label, name, findings[name])
    tester = replace(tester, facts=facts)
    require_verdicts_possible(tester, findings)
    if spec.eigenvectors:
        tester = replace(tester, facts=replace(facts, no_exact_run=NO_EXACT_RUN))
    takes_any_basis = "basis" in findings and findings["basis"].result is Result.HOLDS
    coordinates = tensors_of(facts.probes[0]).with_role(*GEOMETRIC_ROLES)
    remarks = [model.describe() + about_outputs] if spec.code else []
    reads_coordinates = any(reads_attribute(tester, name) for name in coordinates)
    remarks += _caveats(tester, findings)
    probe_run = ProbeRun.of(tester, *model.inputs.for_floats(facts.probes[:1]))
    return CheckedModel(tester, reads_coordinates, tuple(remarks), takes_any_basis, probe_run)


def _require_pass(label: str, name: str, finding: Finding) -> None:
    """A model that takes no batch runs alone. Any other check that could not run is no pass."""
    if finding.result is Result.NOT_RUN and name != "batch":
        raise InputError(f"{label} cannot be checked, and so has no ceiling: {finding.remark}")
    if is_barred_by(finding):
        way_out = f"; {option(alone=True)} gives its answer {ALONE_NOTE}" if name == "batch" else ""
        raise InputError(f"{label} {_REFUSALS.get(name, f'fails {name}')}: {finding.sentence}{way_out}")


def _caveats(tester: ModelTester, findings: dict[str, Finding]) -> list[str]:
    model = tester.model
    caveats = []
    if model.spec.options.alone:
        caveats.append(f"ran on each graph alone, so its answer holds only {ALONE_NOTE}")
    elif findings["batch"].result is Result.NOT_RUN:
        caveats.append("takes no batch, so it ran on each graph alone")
    elif findings["batch"].remark:
        caveats.append(f"ran on each graph alone, and its answer is certain only then: {findings['batch'].remark}")
    if findings["node-order"].result is Result.NOTE:
        caveats.append(f"may depend on the order of the nodes in other graphs: {findings['node-order'].remark}")
    if NOT_TRAINED in findings["repeatable"].remark:
        caveats.append(NOT_TRAINED)
    if breakdown := next((finding for finding in findings.values() if finding.is_breakdown), None):
        caveats.append(f"fails on some graphs: {breakdown.words}")
    if is_barred_by(findings["arc-order"]):
        caveats.append("depends on the order of the arcs, so its answer holds only for sorted arcs")
    if tester.facts.no_exact_run:
        caveats.append(f"has no exact run, so floats can only show what it separates: {tester.facts.no_exact_run}")
    if ignores_encoding(tester):
        caveats.append(f"ignores its encoding: {model.spec.pe} never reaches the output")
    has_edge_labels = model.inputs.source is FeatureSource.LABELS and "edge_attr" in tester.typical_tensors.arcs
    if has_edge_labels and model.spec.code and not reads_attribute(tester, "edge_attr"):
        caveats.append(
            "ignores the edge labels, which it gets one-hot in edge_attr; edge_weight comes only with tensors"
        )
    tensors = tensors_by_name(model.module)
    constants = [name for name, x in tensors.items() if x.is_floating_point() and name not in model.weights.start]
    if constants and model.spec.code and not model.spec.trained:
        caveats.append(
            f"keeps the values of its buffers and frozen parameters, which are no weights: {_some(constants)}"
        )
    return [f"{model.label} {caveat}" for caveat in caveats]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else "")
