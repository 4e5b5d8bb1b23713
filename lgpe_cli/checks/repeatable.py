"""The check `repeatable`: one input gives one output, whatever ran before, and training changes nothing but weights."""

import copy
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.checks.comparison import ROUNDING, SMALLEST_CHANGE, Gap, largest_difference, with_weights
from lgpe_cli.checks.finding import Finding, KnownFacts, Result, Witness, describe, not_run
from lgpe_cli.checks.submodules import PRE_TRANSFORM, are_close, where_runs_part
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.checks.unwritten_memory import reads_unwritten_memory
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ModelFailed, attributes_by_name
from lgpe_cli.models.model import Model, NoExactRun, are_finite
from lgpe_cli.models.outputs import GraphOutputs, float_tensors
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS, PYTORCHS_ATTRIBUTES, RUNNING_STATISTICS, WeightPerturbation
from lgpe_cli.residues.values import ExactRun

NOT_TRAINED = "raises in training mode, so what training would write to its buffers is not known"

_REPEATS_IF_RANDOM = 300
_REPEATS_ON_LARGE_GRAPHS = 10
_OWN_PROBES = 2
_NODES_OF_PATH_AND_STAR = 4
_TRAINING_PASSES = 3
_FAR = 2**7 * 3**2 * 5**4 * 7
"""How far a long training might take a number that a few passes have changed. The usual periods all divide it."""

ModuleState = dict[tuple[str, str], Any]
"""The numbers and tensors that the submodules keep beside their weights, by submodule and name."""


def repeatable(tester: ModelTester) -> Finding:
    """Unless the fault is of a kind that the other checks can get round, the finding has no probes for them."""
    graphs = _first_graphs(tester)
    if not graphs:
        return not_run("the model gave no finite output on any graph that was tried")
    draws_numbers, model = False, None
    for perturbation in tester.perturbations[:2]:
        used_model, model = model, _new_model(tester, perturbation)
        expected, draws_numbers = _first_call(model, graphs[0])
        fault = _changes_by_itself(model, graphs[0], expected, _REPEATS_IF_RANDOM if draws_numbers else 1)
        for other in graphs[1:]:
            fault = fault or _keeps_a_cache(tester, perturbation, graphs[0], other, expected)
        if used_model:
            fault = fault or _keeps_old_weights(used_model, perturbation, graphs[0], expected)
        if perturbation is tester.perturbations[:2][-1]:
            fault = fault or _keeps_a_cache_by_size(tester, perturbation)
        if fault and fault.witness:
            return replace(
                fault, witness=replace(fault.witness, recipe=with_weights(fault.witness.recipe, perturbation))
            )

    probes = tester.accepted(tester.samples.probes) or tester.accepted(tester.samples.own_graphs(_OWN_PROBES))
    # A model may sample only where a node has many neighbours.
    fault, draws_on_others = changes_when_run_again(tester, [*probes[-1:], *tester.few_examples()])
    if fault := fault or reads_unwritten_memory(tester, graphs[0]):
        return fault
    draws_numbers |= draws_on_others
    tester = replace(tester, facts=KnownFacts(tuple(probes or graphs)))
    tester = replace(tester, facts=replace(tester.facts, no_exact_run=_why_no_exact_run(tester)))
    finding = _writes_its_input(tester) or (None if tester.model.spec.trained else _changed_by_training(tester))
    if finding and finding.fails:
        return replace(finding, facts=tester.facts)
    facts = finding.facts if finding and finding.facts else tester.facts
    remarks = ["it draws random numbers in evaluation mode, though its output never moved"] if draws_numbers else []
    if tester.examples and (written := _written_in_training(tester)):
        remarks.append(f"in training mode it writes to its input {written}, which spoils a graph that is used again")
    remarks += [finding.remark] if finding and finding.remark else []
    result = Result.NOTE if remarks else Result.HOLDS
    remarks += [f"there is no exact run: {facts.no_exact_run}"] if facts.no_exact_run else []
    evidence = "numeric" if facts.no_exact_run else "exact"
    return Finding(result, evidence, remark="; ".join(remarks), facts=facts)


# In evaluation mode.


def changes_when_run_again(tester: ModelTester, graphs: Sequence[Graph]) -> tuple[Finding | None, bool]:
    """A finding for the first of these graphs whose output does; and whether the model drew random numbers."""
    draws_numbers = False
    for graph in tester.accepted(graphs):
        model = tester.model.in_own_precision()
        expected, draws_here = _first_call(model, graph)
        draws_numbers |= draws_here
        if fault := _changes_by_itself(model, graph, expected, _REPEATS_ON_LARGE_GRAPHS if draws_here else 1):
            return fault, draws_numbers
    return None, draws_numbers


def _first_graphs(tester: ModelTester) -> list[Graph]:
    """Two graphs on which a module that has seen no other gives finite outputs; or one, or none."""

    def own_graphs() -> Iterator[Graph]:
        yield from () if accepted else tester.samples.own_graphs(_OWN_PROBES)

    accepted: list[Graph] = []
    for graph in chain(tester.samples.probes, own_graphs()):
        model = _new_model(tester, AS_BUILT)
        with suppress(ModelFailed):
            accepted += [graph] if are_finite(model.floats(model.inputs.for_floats([graph]))[0]) else []
        if len(accepted) == 2:
            break
    return accepted


def _new_model(tester: ModelTester, perturbation: WeightPerturbation) -> Model:
    """An untouched module in its own precision, which has seen no graph."""
    model = replace(tester.model, dtype=tester.model.own_dtype).fresh()
    model.perturb_weights(perturbation)
    return model


def _first_call(model: Model, graph: Graph) -> tuple[GraphOutputs, bool]:
    """The outputs, and whether random numbers were drawn. A solver in the pre-transform may draw its own."""
    tensors = model.inputs.for_floats([graph])
    random_state = _random_state()
    arguments = model.arguments_for(tensors)
    if model.inputs.solved_by_pre_transform:
        random_state = _random_state()
    return model.floats_from(arguments, tensors)[0], _random_state() != random_state


def _random_state() -> tuple:
    numpy_state = np.random.get_state(legacy=False)["state"]  # type: ignore[call-overload]
    return torch.get_rng_state().numpy().tobytes(), numpy_state["key"].tobytes(), numpy_state["pos"], random.getstate()


def _gap_from(expected: GraphOutputs, model: Model, graph: Sequence[Tensors], arguments: Any = None) -> Gap | None:
    """How far one more call is from the expected outputs, if further than rounding. One that raises is far."""
    try:
        outputs = model.floats(graph) if arguments is None else model.floats_from(arguments, graph)
    except ModelFailed:
        return Gap(np.inf)
    gap = largest_difference(expected, outputs[0])
    return gap if gap.share > ROUNDING else None


def _changes_by_itself(model: Model, graph: Graph, expected: GraphOutputs, repeats: int) -> Finding | None:
    tensors = model.inputs.for_floats([graph])
    for _ in range(repeats):
        if gap := _gap_from(expected, model, tensors):
            cause = "it draws random numbers in evaluation mode, or keeps a state"
            where = where_runs_part(model, [graph], [graph], are_close)
            if where == PRE_TRANSFORM:
                cause = "the pre-transform gives other values each time; eigenvectors need an attribute of their own"
            sentence = f"its output on {describe(graph)} changes when it runs again: {cause}"
            witness = Witness((graph,), sentence, "run it twice" if repeats == 1 else f"run it {repeats} times")
            return Finding(Result.FAILS, "numeric", gap.size, where, witness)
    return None


def _keeps_a_cache(
    tester: ModelTester, perturbation: WeightPerturbation, graph: Graph, other: Graph, expected: GraphOutputs
) -> Finding | None:
    model = _new_model(tester, perturbation)
    before = _state_of(model.module)
    with suppress(ModelFailed):
        model.floats(model.inputs.for_floats([other]))
    gap = _gap_from(expected, model, model.inputs.for_floats([graph]))
    if not gap:
        return None
    cause = "it keeps a cache, as GCNConv(cached=True) does"
    sentence = f"its output on {describe(graph)} changes when {describe(other)} ran before: {cause}"
    witness = Witness((graph, other), sentence, "run the first on a new model, and on one that has run the second")
    kept = [key for key, value in _state_of(model.module).items() if key not in before and isinstance(value, tuple)]
    return Finding(Result.FAILS, "numeric", gap.size, _names(kept), witness)


def _keeps_a_cache_by_size(tester: ModelTester, perturbation: WeightPerturbation) -> Finding | None:
    """On two graphs with as many nodes and as many edges; and on two with as many nodes only."""
    graphs = [*tester.samples.probes, *tester.samples.small_graphs(_NODES_OF_PATH_AND_STAR)]
    pairs = [(graph, other) for graph, other in combinations(graphs, 2) if graph.n == other.n]
    pairs.sort(key=lambda pair: (pair[0].degrees().max() != pair[1].degrees().max(), pair[0].m))
    best_by_kind = {graph.m == other.m: (graph, other) for graph, other in pairs}
    for graph, other in best_by_kind.values():
        with suppress(ModelFailed):
            expected = _first_call(_new_model(tester, perturbation), graph)[0]
            if are_finite(expected) and (fault := _keeps_a_cache(tester, perturbation, graph, other, expected)):
                return fault
    return None


def _keeps_old_weights(
    used_model: Model, perturbation: WeightPerturbation, graph: Graph, expected: GraphOutputs
) -> Finding | None:
    """A model that has run must follow its weights as a new one does. Otherwise no other weights could be tried."""
    used_model.perturb_weights(perturbation)
    gap = _gap_from(expected, used_model, used_model.inputs.for_floats([graph]))
    if not gap:
        return None
    cause = "it keeps what it computed from them; clear that in an override of train()"
    sentence = f"its output on {describe(graph)} changes when it ran before with other weights: {cause}"
    witness = Witness((graph,), sentence, "run it on a new model, and on one that ran before it got those weights")
    return Finding(Result.FAILS, "numeric", gap.size, witness=witness)


def _writes_its_input(tester: ModelTester) -> Finding | None:
    """Each call gets a new batch around the same tensors, so binding `batch.x` anew is no fault."""
    graph = tester.facts.probes[0]
    for perturbation in tester.perturbations[:2]:
        tester.model.perturb_weights(perturbation)
        model = tester.model.in_own_precision()
        tensors = model.inputs.for_floats([graph])
        arguments = model.arguments_for(tensors)
        expected = model.floats_from(copy.copy(arguments), tensors)[0]
        if gap := _gap_from(expected, model, tensors, copy.copy(arguments)):
            sentence = f"its output on {describe(graph)} changes when it runs again: it writes to its input"
            witness = Witness((graph,), sentence, with_weights("run it twice on the same tensors", perturbation))
            return Finding(Result.FAILS, "numeric", gap.size, _written_by_call(model, graph), witness)
    return None


def _written_by_call(model: Model, graph: Graph, training: bool = False) -> str:
    """The names of the tensors of its batch that one call changes in place."""
    arguments = model.arguments_for(model.inputs.for_floats([graph]))
    tensors = _tensors_by_name(arguments)
    before = {name: _content(tensor) for name, tensor in tensors.items()}
    with suppress(ModelFailed):
        model.result(arguments, training)
    return ", ".join(name for name, tensor in tensors.items() if _content(tensor) != before[name])


def _tensors_by_name(batch: Any) -> dict[str, Tensor]:
    members = attributes_by_name(batch) if isinstance(batch, dict) or hasattr(batch, "to_dict") else vars(batch)
    return {name: value for name, value in members.items() if isinstance(value, Tensor)}


def _why_no_exact_run(tester: ModelTester) -> str:
    """Two runs get the same residues but other floats. If their outputs differ, floats got past the exact run."""
    model = tester.model
    if any(weight.is_complex() for weight in model.weights.start.values()):
        return "it has complex weights"
    model.draw_weights(tester.draws)
    reason = ""
    for graph in tester.for_residues(tester.facts.probes[:3]):
        try:
            runs = []
            for placeholder, perturbation in enumerate((AS_BUILT, PERTURBATIONS[1])):
                model.perturb_weights(perturbation)
                runs += model.residues([graph], ExactRun(tester.draws), placeholder)
        except (NoExactRun, ModelFailed) as stop:
            reason = reason or str(stop)
            continue
        return "" if all(map(np.array_equal, *runs)) else "it takes values from outside PyTorch's operators"
    return reason


# In training mode.


def _changed_by_training(tester: ModelTester) -> Finding | None:
    """A few passes in training mode, and then what many might do. What only residues show costs the exact run."""
    graph = tester.facts.probes[0]
    trained = tester.model.fresh(with_gradients=True)
    for batch in filter(None, (tester.with_targets(), tester.facts.probes[:2], [graph])):
        # A table that grows on demand does so now, and not in training.
        with suppress(ModelFailed):
            trained.floats(trained.inputs.for_floats(batch))
    trained.perturb_weights(PERTURBATIONS[0])  # A frozen copy may follow the weights, as a moving average does.
    before = _state_of(trained.module) | _frozen_parameters(trained.module)
    has_trained = _some_training(tester, trained)
    after = _state_of(trained.module) | _frozen_parameters(trained.module)
    changed = [key for key, value in after.items() if not _is_same(before.get(key), value)]
    for parameter in trained.module.parameters():
        parameter.requires_grad = False

    def stages() -> Iterator[str]:
        yield f"{_TRAINING_PASSES} passes"
        if changed:
            _push_far(trained.module, changed)
            yield "many passes"
            trained.perturb_weights(PERTURBATIONS[0])
            _some_training(tester, trained)  # A counter may only now end a warm-up, or start a periodic update.
            yield "many passes"

    finding = None
    for passes in stages():
        with suppress(ModelFailed):  # A number that was pushed may be out of its range.
            finding = _differs_after_training(tester, trained, graph) or finding
        if finding and finding.fails:
            when = f"{passes} in training mode have run and the weights are put back"
            recipe = with_weights(f"run it before and after {passes} in training mode", PERTURBATIONS[0])
            witness = Witness((graph,), f"its output on {describe(graph)} changes when {when}", recipe)
            return replace(finding, where=_names(changed), witness=witness)
    return finding if has_trained else replace(finding or Finding(Result.NOTE), remark=f"it {NOT_TRAINED}")


def _some_training(tester: ModelTester, model: Model) -> bool:
    """Whether any of its passes ran."""
    batches = [graphs for graphs in (tester.facts.probes[:2], tester.with_targets()) if graphs]
    passes = [_train(model, graphs) or _train(model, graphs[:1]) for graphs in _TRAINING_PASSES * batches]
    return any(passes)


def _written_in_training(tester: ModelTester) -> str:
    """A loader copies the graphs for each batch, so this harms only training on one large graph."""
    model, graph = _new_model(tester, AS_BUILT), tester.facts.probes[-1]
    return "" if _written_by_call(model, graph) else _written_by_call(model, graph, training=True)


def _train(model: Model, graphs: Sequence[Graph]) -> bool:
    """One pass forward and backward. Training has its own messages, and what it wrote before a failure counts."""
    try:
        result = model.result(model.arguments_for(model.inputs.for_floats(graphs)), training=True)
        with suppress(RuntimeError), model.precision(), torch.enable_grad():
            torch.stack([output.sum() for output in float_tensors(result)]).sum().backward()
    except ModelFailed:
        return False
    return True


def _differs_after_training(tester: ModelTester, trained: Model, graph: Graph) -> Finding | None:
    residues_differ = False
    if not tester.facts.no_exact_run:
        coded = tester.for_residues([graph])
        before, after = (next(tester.snapshot(model, coded)) for model in (tester.model, trained))
        if before == after:
            return None
        residues_differ = all(before + after)
    tensors = trained.inputs.for_floats([graph])
    for perturbation in (*PERTURBATIONS[:2], AS_BUILT):
        for model in (tester.model, trained):
            model.perturb_weights(perturbation)
        gap = largest_difference(tester.model.floats(tensors)[0], trained.floats(tensors)[0])
        if gap.share > (
            ROUNDING if tester.model.own_dtype != torch.float64 or not residues_differ else SMALLEST_CHANGE
        ):
            return Finding(Result.FAILS, "exact" if residues_differ else "numeric", gap.size)
    if not residues_differ:
        return None
    reason = "training changes more than its weights, though by less than floats show"
    return Finding(Result.HOLDS, facts=replace(tester.facts, no_exact_run=reason))


def _state_of(module: nn.Module) -> ModuleState:
    state = {}
    for prefix, part in module.named_modules():
        buffers = [(name, x) for name, x in part.named_buffers(recurse=False) if name not in RUNNING_STATISTICS]
        for name, value in (*buffers, *vars(part).items()):
            if name not in PYTORCHS_ATTRIBUTES and value is not None:
                state[prefix, name] = (value, _content(value)) if isinstance(value, Tensor) else value
    return state


def _frozen_parameters(module: nn.Module) -> ModuleState:
    return {
        (prefix, name): _content(parameter)
        for prefix, part in module.named_modules()
        for name, parameter in part.named_parameters(recurse=False)
        if not parameter.requires_grad and not nn.parameter.is_lazy(parameter)
    }


def _content(tensor: Tensor) -> bytes:
    """What shows a write in place, also one through `.data`."""
    return tensor.detach().to_dense().contiguous().reshape(-1).view(torch.uint8).numpy(force=True).tobytes()


def _is_same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if type(old) is tuple and type(new) is tuple:
        return len(old) == len(new) and all(map(_is_same, old, new))
    return isinstance(new, int | float | bytes | str) and type(old) is type(new) and old == new


def _names(keys: Sequence[tuple[str, str]]) -> str:
    return ", ".join(".".join(filter(None, key)) for key in keys)


def _push_far(module: nn.Module, changed: Sequence[tuple[str, str]]) -> None:
    """A counter, which is one whole number, then reaches `_FAR` at the next pass but one."""
    for prefix, name in changed:
        part = module.get_submodule(prefix)
        value: Any = getattr(part, name)
        if type(value) is Tensor and value.layout == torch.strided and value.dtype != torch.bool:
            value = value.detach()
        elif type(value) not in (int, float):
            continue
        is_counter = torch.as_tensor(value).numel() == 1 and bool(abs(value) % 1 == 0)
        setattr(part, name, value * 0 + (_FAR - 2) if is_counter else value + _FAR)
