"""The check `repeatable`: one input gives one output, whatever ran before, and training changes nothing but weights."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from torch import Tensor

from lgpe_cli.checks.after_training import changed_by_training
from lgpe_cli.checks.caches import (
    came_with_old_weights,
    confuses_two_graphs,
    first_call,
    gap_from,
    keeps_a_cache,
    keeps_a_cache_by_size,
    keeps_old_weights,
    new_model,
)
from lgpe_cli.checks.comparison import with_weights
from lgpe_cli.checks.finding import Finding, KnownFacts, Result, Witness, describe, describe_batch, not_run
from lgpe_cli.checks.gaps import ROUNDING, Gap, largest_in_batch
from lgpe_cli.checks.inference import changes_without_gradients
from lgpe_cli.checks.module_state import bytes_of
from lgpe_cli.checks.submodules import PRE_TRANSFORM, are_close, where_runs_part
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.checks.unwritten_memory import is_built_unwritten, reads_unwritten_memory
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed, attributes_by_name
from lgpe_cli.models.model import Model, NoExactRun, are_finite
from lgpe_cli.models.outputs import GraphOutputs
from lgpe_cli.models.weights import AS_BUILT, PERTURBATIONS
from lgpe_cli.residues.values import ExactRun

_REPEATS_IF_RANDOM = 300
_REPEATS_ON_LARGE_GRAPHS = 10
_OWN_PROBES = 2


def repeatable(tester: ModelTester) -> Finding:
    """Unless the fault is of a kind that the other checks can get round, the finding has no probes for them."""
    if tester.examples and (unwritten := is_built_unwritten(tester)):  # A ceiling holds for any first weights.
        return unwritten
    graphs = _first_graphs(tester)
    if not graphs:
        return not_run("the model gave no finite output on any graph that was tried")
    draws_numbers, model = False, None
    for perturbation in tester.perturbations[:2]:
        used_model, model = model, new_model(tester, perturbation)
        expected, draws_numbers = first_call(model, graphs[0])
        fault = _changes_by_itself(model, graphs[0], expected, _REPEATS_IF_RANDOM if draws_numbers else 1)
        for other in graphs[1:]:
            fault = fault or keeps_a_cache(tester, perturbation, graphs[0], other, expected)
        if used_model:
            fault = fault or keeps_old_weights(used_model, perturbation, graphs[0], expected)
        if perturbation is tester.main_perturbation:
            for other in graphs[1:]:
                fault = fault or came_with_old_weights(model, perturbation, graphs[0], other)
            fault = fault or keeps_a_cache_by_size(tester, perturbation)
            fault = fault or confuses_two_graphs(tester, perturbation, graphs[0])
            for other in tester.few_examples():  # A running maximum may move only on a large or an unusual graph.
                fault = fault or keeps_a_cache(tester, perturbation, graphs[0], other, expected)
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
    finding = _writes_its_input(tester) or changes_without_gradients(tester)
    finding = finding or (None if tester.model.spec.trained else changed_by_training(tester))
    if finding and finding.fails:
        return replace(finding, facts=tester.facts)
    facts = finding.facts if finding and finding.facts else tester.facts
    remarks = ["it draws random numbers in evaluation mode, though its output never moved"] if draws_numbers else []
    if tester.examples and (writes := _harmless_write(tester)):
        remarks.append(f"{writes}, which spoils a graph that is used again")
    if tester.examples and (rebound := _bound_anew(tester)):
        remarks.append(
            f"it binds {rebound} of its input anew, so a second call on the same object gives another output"
        )
    remarks += [finding.remark] if finding and finding.remark else []
    result = Result.NOTE if remarks else Result.HOLDS
    remarks += [f"there is no exact run: {facts.no_exact_run}"] if facts.no_exact_run else []
    evidence = "numeric" if facts.no_exact_run else "exact"
    return Finding(result, evidence, remark="; ".join(remarks), facts=facts)


def changes_when_run_again(tester: ModelTester, graphs: Sequence[Graph]) -> tuple[Finding | None, bool]:
    """A finding for the first of these graphs whose output does; and whether the model drew random numbers."""
    draws_numbers = False
    for graph in tester.accepted(graphs):
        model = tester.model.in_own_precision()
        expected, draws_here = first_call(model, graph)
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
        model = new_model(tester, AS_BUILT)
        with suppress(ModelFailed):
            accepted += [graph] if are_finite(model.floats(model.inputs.for_floats([graph]))[0]) else []
        if len(accepted) == 2:
            break
    return accepted


def _changes_by_itself(model: Model, graph: Graph, expected: GraphOutputs, repeats: int) -> Finding | None:
    tensors = model.inputs.for_floats([graph])
    for _ in range(repeats):
        if gap := gap_from(expected, model, tensors):
            cause = "it draws random numbers in evaluation mode, or keeps a state"
            where = where_runs_part(model, [graph], [graph], are_close)
            if where == PRE_TRANSFORM:
                cause = "the pre-transform gives other values each time; eigenvectors need an attribute of their own"
            sentence = f"its output on {describe(graph)} changes when it runs again: {cause}"
            witness = Witness((graph,), sentence, "run it twice" if repeats == 1 else f"run it {repeats} times")
            return Finding(Result.FAILS, "numeric", gap.size, where, witness)
    return None


def _writes_its_input(tester: ModelTester) -> Finding | None:
    """A ceiling gives each call new tensors, and so needs less care than `check`."""
    usual = tester.facts.probes[0]
    for perturbation in tester.perturbations[:2]:
        tester.model.perturb_weights(perturbation)
        model = tester.model.in_own_precision()
        tries_many = tester.examples and perturbation is tester.main_perturbation
        for graphs in tester.alone_and_together(usual) if tries_many else [(usual,)]:
            if (gap := _gap_on_same_tensors(model, graphs)).share > ROUNDING:
                sentence = f"its output on {describe_batch(graphs)} changes when it runs again: it writes to its input"
                witness = Witness(graphs, sentence, with_weights("run it twice on the same tensors", perturbation))
                return Finding(Result.FAILS, "numeric", gap.size, _written_by_call(model, graphs), witness)
    return None


def _gap_on_same_tensors(model: Model, graphs: Sequence[Graph]) -> Gap:
    """Each call gets a new batch around them, so binding `batch.x` anew is no fault. A second that raises is far."""
    tensors, expected = model.inputs.for_floats(graphs), None
    try:
        arguments = model.arguments_for(tensors)
        expected = model.floats_from(copy.copy(arguments), tensors)
        return largest_in_batch(model.outputs, expected, model.floats_from(copy.copy(arguments), tensors))
    except ModelFailed:
        return Gap() if expected is None else Gap(np.inf)


def _bound_anew(tester: ModelTester) -> str:
    """The attributes that a call replaces, as in `data.x = self.embed(data.x)`, if the next call then goes wrong."""
    model, graph = new_model(tester, AS_BUILT), tester.facts.probes[0]
    tensors = model.inputs.for_floats([graph])
    arguments = model.arguments_for(tensors)
    before = _tensors_by_name(arguments)
    expected = model.floats_from(arguments, tensors)[0]
    rebound = [name for name, tensor in _tensors_by_name(arguments).items() if tensor is not before.get(name, tensor)]
    return ", ".join(rebound) if rebound and gap_from(expected, model, tensors, arguments) else ""


def _harmless_write(tester: ModelTester) -> str:
    """One that no second call in evaluation mode shows, as of `relu_`. A loader copies the graphs for each batch."""
    model, graph = new_model(tester, AS_BUILT), tester.facts.probes[-1]
    if written := _written_by_call(model, [graph]):
        return f"it writes to its input {written}"
    written = _written_by_call(model, [graph], training=True)
    return f"in training mode it writes to its input {written}" if written else ""


def _written_by_call(model: Model, graphs: Sequence[Graph], training: bool = False) -> str:
    """The names of the tensors of its batch that one call changes in place."""
    arguments = model.arguments_for(model.inputs.for_floats(graphs))
    tensors = _tensors_by_name(arguments)
    before = {name: bytes_of(tensor) for name, tensor in tensors.items()}
    with suppress(ModelFailed):
        model.result(arguments, training)
    return ", ".join(name for name, tensor in tensors.items() if bytes_of(tensor) != before[name])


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
