"""A part of `repeatable`: a model that has run must give what a new one gives."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.checks.finding import Finding, Result, Witness, describe
from lgpe_cli.checks.gaps import ROUNDING, Gap, largest_difference
from lgpe_cli.checks.module_state import ModuleState, changed_paths, emptied, random_state, state_of
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Tensors
from lgpe_cli.models.batch import ALONE, ModelFailed
from lgpe_cli.models.model import Failure, Model, are_finite, run_each
from lgpe_cli.models.outputs import GraphOutputs
from lgpe_cli.models.weights import AS_BUILT, WeightPerturbation

_NODES_OF_PATH_AND_STAR = 4
_NODES_OF_ALL_GRAPHS = 5
_MOST_NODES_OF_MANY_GRAPHS = 64


def new_model(tester: ModelTester, perturbation: WeightPerturbation) -> Model:
    """An untouched module in its own precision, which has seen no graph. Nor has its class or its file."""
    tester.model.shared_state.put_back()
    model = replace(tester.model, dtype=tester.model.own_dtype).fresh()
    model.perturb_weights(perturbation)
    return model


def first_call(model: Model, graph: Graph) -> tuple[GraphOutputs, bool]:
    """The outputs, and whether random numbers were drawn. A solver in the pre-transform may draw its own."""
    tensors = model.inputs.for_floats([graph])
    before = random_state(model.module)
    arguments = model.arguments_for(tensors)
    if model.inputs.solved_by_pre_transform:
        before = random_state(model.module)
    return model.floats_from(arguments, tensors)[0], random_state(model.module) != before


def gap_from(expected: GraphOutputs, model: Model, graph: Sequence[Tensors], arguments: Any = None) -> Gap | None:
    """How far one more call is from the expected outputs, if further than rounding. One that raises is far."""
    try:
        outputs = model.floats(graph) if arguments is None else model.floats_from(arguments, graph)
    except ModelFailed:
        return Gap(np.inf)
    gap = largest_difference(model.outputs, expected, outputs[0])
    return gap if gap.share > ROUNDING else None


def keeps_a_cache(
    tester: ModelTester, perturbation: WeightPerturbation, graph: Graph, other: Graph, expected: GraphOutputs
) -> Finding | None:
    model = new_model(tester, perturbation)
    before = state_of(model.module)
    with suppress(ModelFailed):
        model.floats(model.inputs.for_floats([other]))
    gap = gap_from(expected, model, model.inputs.for_floats([graph]))
    if not gap:
        return None
    cause = "it keeps a cache, as GCNConv(cached=True) does, or a running value"
    sentence = f"its output on {describe(graph)} changes when {describe(other)} ran before: {cause}"
    witness = Witness((graph, other), sentence, "run the first on a new model, and on one that has run the second")
    new_state = {path: entry for path, entry in state_of(model.module).items() if path not in before}
    kept = [path for path, entry in new_state.items() if isinstance(entry.value, Tensor | tuple)]
    return Finding(Result.FAILS, "numeric", gap.size, ", ".join(kept), witness)


def keeps_a_cache_by_size(tester: ModelTester, perturbation: WeightPerturbation) -> Finding | None:
    """On two graphs with as many nodes and as many edges; and on two with as many nodes only."""
    graphs = [*tester.samples.probes, *tester.samples.small_graphs(_NODES_OF_PATH_AND_STAR)]
    pairs = [(graph, other) for graph, other in combinations(graphs, 2) if graph.n == other.n]
    pairs.sort(key=lambda pair: (pair[0].degrees().max() != pair[1].degrees().max(), pair[0].m))
    best_by_kind = {graph.m == other.m: (graph, other) for graph, other in pairs}
    for graph, other in best_by_kind.values():
        with suppress(ModelFailed):
            expected = first_call(new_model(tester, perturbation), graph)[0]
            if are_finite(expected) and (fault := keeps_a_cache(tester, perturbation, graph, other, expected)):
                return fault
    return None


def confuses_two_graphs(tester: ModelTester, perturbation: WeightPerturbation, usual: Graph) -> Finding | None:
    """A model that keeps something may file it under a key that few graphs share. So it runs many, in two orders."""
    model = new_model(tester, perturbation)
    before = state_of(model.module)
    model.floats(model.inputs.for_floats([usual]))
    kept = changed_paths(before, state_of(model.module))
    if not kept and not tester.model.shared_state.has_changed():
        return None
    users_graphs = [graph for graph in tester.samples.own_graphs() if graph.n <= _MOST_NODES_OF_MANY_GRAPHS]
    graphs = [*tester.samples.small_graphs(_NODES_OF_ALL_GRAPHS), *users_graphs]

    def outputs_in(order: Sequence[Graph]) -> dict[Graph, GraphOutputs | Failure]:
        new = new_model(tester, perturbation)
        return {graph: run_each(new.inputs.for_floats([graph]), new.floats, ALONE)[0] for graph in order}

    forwards, backwards = outputs_in(graphs), outputs_in(graphs[::-1])
    for graph in graphs:
        first, second = forwards[graph], backwards[graph]
        if isinstance(first, tuple) and isinstance(second, tuple):
            gap = largest_difference(model.outputs, first, second)
            if gap.share > ROUNDING:
                sentence = f"its output on {describe(graph)} changes with the graphs that ran before: it keeps a cache"
                witness = Witness((graph,), sentence, "run it on a new model, and on one that has run many like it")
                return Finding(Result.FAILS, "numeric", gap.size, min(kept, default=""), witness)
    return None


def keeps_old_weights(
    used_model: Model, perturbation: WeightPerturbation, graph: Graph, expected: GraphOutputs
) -> Finding | None:
    """A model that has run must follow its weights as a new one does. Otherwise no other weights could be tried."""
    used_model.perturb_weights(perturbation)
    gap = gap_from(expected, used_model, used_model.inputs.for_floats([graph]))
    if not gap:
        return None
    witness = _witness_of_old_weights(graph, "run it on a new model, and on one that ran before it got those weights")
    return Finding(Result.FAILS, "numeric", gap.size, witness=witness)


def came_with_old_weights(model: Model, perturbation: WeightPerturbation, graph: Graph, other: Graph) -> Finding | None:
    """The same, for a module that ran before it was given to us. Its full cache looks like a constant, until emptied.

    What it fills from its first graph, or at random, may be meant to stay.
    """

    def outputs_after_refill(
        entries: ModuleState, remove: bool, first_graph: Graph, first_weights: WeightPerturbation
    ) -> GraphOutputs | None:
        with suppress(ModelFailed), emptied(entries, remove):
            with model.using_weights(model.weights.perturbed(first_weights)):
                model.floats(model.inputs.for_floats([first_graph]))
            return model.floats(model.inputs.for_floats([graph]))[0]
        return None

    for entries, remove in product(_arrays_by_name(model), (False, True)):
        stale = outputs_after_refill(entries, remove, graph, AS_BUILT)
        current = stale and outputs_after_refill(entries, remove, graph, perturbation)
        if not (stale and current) or (gap := largest_difference(model.outputs, current, stale)).share <= ROUNDING:
            continue
        from_other_graph = outputs_after_refill(entries, remove, other, perturbation)
        if from_other_graph and largest_difference(model.outputs, current, from_other_graph).share <= ROUNDING:
            where = ", ".join(entries)
            witness = _witness_of_old_weights(graph, f"run it as it is, and with {where} emptied")
            return Finding(Result.FAILS, "numeric", gap.size, where, witness)
    return None


def _witness_of_old_weights(graph: Graph, recipe: str) -> Witness:
    cause = "it keeps what it computed from them; clear that in an override of train()"
    sentence = f"its output on {describe(graph)} changes when it ran before with other weights: {cause}"
    return Witness((graph,), sentence, recipe)


def _arrays_by_name(model: Model) -> list[ModuleState]:
    """What might be a cache. Those of one name, which the layers of one class keep, go together."""
    by_name: dict[Any, ModuleState] = defaultdict(dict)
    for path, entry in state_of(model.module).items():
        members = entry.value if isinstance(entry.value, tuple | list) else [entry.value]
        has_fixed_types = isinstance(entry.holder, torch.jit.ScriptModule)
        if any(isinstance(member, Tensor | np.ndarray) for member in members) and not has_fixed_types:
            by_name[entry.key][path] = entry
    return list(by_name.values())
