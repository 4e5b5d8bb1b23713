"""The checks `runs`, `finite` and `gradients`. Each runs the untouched module, with its first weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from torch import nn

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, not_run, output_called
from lgpe_cli.checks.reach import parameter_gradients, unread_among, without_gradient
from lgpe_cli.checks.screening import screen
from lgpe_cli.checks.shrinking import Case, shrinking
from lgpe_cli.checks.submodules import where_run_breaks
from lgpe_cli.checks.tester import ModelTester, exception_on
from lgpe_cli.checks.training_mode import (
    broken_gradient_in_training,
    crash_in_training,
    loose_in_training,
    nan_in_training,
    untrained_parameters,
)
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Model, are_finite
from lgpe_cli.models.outputs import not_finite_among, returned_tensors
from lgpe_cli.models.weights import trainable_parameters

LOOSE = (
    "these tensors need gradients and reach the output, but are not among parameters(); "
    "keep each in an nn.Parameter or nn.ModuleList, and take views of a parameter in forward"
)

_MADE_ANEW = "each call makes a new parameter, which no optimiser gets; make layers and parameters in __init__"
_SMALL_GRAPHS_UP_TO = 4
_SECONDS_FOR_FURTHER_EXAMPLES = 1
_POINTS_IN_A_LINE = np.array([[-1, 1, 2], [0, 1, 2], [1, 1, 2]])
_RUN_IT = "run the model on it"


def runs(tester: ModelTester) -> Finding:
    """The model raises on none of the user's graphs. If it raises only on one of ours, that is a note."""
    own = tester.untouched()
    suspects, scope = _suspect_examples(tester)
    users_graphs = [] if tester.examples_are_made_up else [*tester.examples, *suspects]
    ours = [*_small_graphs(tester), *(tester.examples if tester.examples_are_made_up else ())]
    for result, graphs in ((Result.FAILS, users_graphs), (Result.NOTE, ours)):
        for graph in graphs:
            # A module that keeps a cache is blamed for that by `repeatable`, so a new one has to raise too.
            if exception_on(own, [graph]) and (exception := exception_on(own.fresh(), [graph])):
                finding = replace(_crash(own.fresh(), graph, exception), result=result)
                return finding if finding.fails else _worse(finding, crash_in_training(tester)) or finding
    return crash_in_training(tester) or Finding(Result.HOLDS, "numeric", remark=scope)


def finite(tester: ModelTester) -> Finding:
    """Finite inputs give no NaN or ∞. In a tensor that is not checked, such as a loss, they are a note."""
    own = tester.untouched()
    note, some_graph_ran = None, False
    suspects, scope = _suspect_examples(tester)
    for graph in filter(_has_finite_inputs, [*_small_graphs(tester), *tester.examples, *suspects]):
        names = _not_finite(own, graph)
        some_graph_ran |= names is not None
        checked = [output.name for output in own.outputs if output.name in (names or ())]
        if checked:
            return _nan(own, graph, checked[0])
        if names and not note:
            note = replace(_nan(own, graph, names[0]), result=Result.NOTE)
    if not some_graph_ran:
        return not_run("the model raised on every graph with finite inputs")
    finding = _nan_at_inference(tester, own) or _worse(note or _nan_at_ties(tester, own), nan_in_training(tester))
    return finding or Finding(Result.HOLDS, "numeric", remark=scope)


def gradients(tester: ModelTester) -> Finding:
    """An optimiser over `parameters()` gets a finite gradient for all that the outputs depend on."""
    if loose := tester.model.weights.loose or loose_in_training(tester):
        return Finding(Result.FAILS, "numeric", where=", ".join(loose), remark=LOOSE)
    if tester.model.weights.some_are_made_anew:
        return Finding(Result.FAILS, "numeric", remark=_MADE_ANEW)
    trainable = tester.untouched().fresh(with_gradients=True)
    try:
        suspect_examples, scope = _examples_with_broken_gradient(tester, trainable)
        broken = _first_broken_gradient(tester, trainable, suspect_examples)
        if not (broken and broken.fails):
            broken = _worse(broken, broken_gradient_in_training(tester))
        if broken:
            return broken
        suspects = untrained_parameters(tester)
        if suspects is None:
            suspects = without_gradient(tester, or_zero=False)
    except ModelFailed as failure:
        return not_run(str(failure))
    unread = unread_among(tester, suspects)
    if detached := [name for name in suspects if name not in unread]:
        remark = "these parameters reach the output and get no gradient, so training never changes them"
        return Finding(Result.NOTE, "numeric", where=", ".join(detached), remark=remark)
    return Finding(Result.HOLDS, "numeric", remark=scope)


def without_parameters(tester: ModelTester) -> str:
    """Why `gradients` does not apply to the model, if it does not."""
    weights = tester.model.weights
    has_some = weights.loose or weights.some_are_made_anew or trainable_parameters(tester.model.module)
    return "" if has_some else "the model has no parameters"


def _worse(first: Finding | None, second: Finding | None) -> Finding | None:
    """Of a note and another finding, each of which may be missing."""
    return second if second and (second.fails or not first) else first


def _small_graphs(tester: ModelTester) -> list[Graph]:
    return [*_tiny_graphs(tester), *_points_in_a_line(tester), *tester.samples.probes]


def _tiny_graphs(tester: ModelTester) -> list[Graph]:
    """If we make the features up, also with equal ones, as on any graph without labels."""
    with_ties = tester.samples.graphs_with_ties() if tester.examples_are_made_up else []
    return [*tester.samples.small_graphs(_SMALL_GRAPHS_UP_TO), *with_ties]


def _ties_of_users_features(tester: ModelTester) -> list[Graph]:
    """The user's features may never be equal on two nodes, as coordinates are not. So a fault on these is a note."""
    return [] if tester.examples_are_made_up else tester.samples.graphs_with_ties()


def _as_note_on_ties(finding: Finding) -> Finding:
    assert finding.witness
    witness = replace(finding.witness, sentence=f"with equal features, {finding.witness.sentence}")
    return replace(finding, result=Result.NOTE, witness=witness)


def _points_in_a_line(tester: ModelTester) -> list[Graph]:
    """For a model that gets positions: three points in a line, as in CO₂, where an angle has no gradient."""
    graphs = []
    for graph in tester.samples.small_graphs(len(_POINTS_IN_A_LINE)):
        tensors = tensors_of(graph)
        positions = {name: x for name, x in tensors.with_role(Role.POSITION).items() if x.shape in ((3, 2), (3, 3))}
        dimension = min((x.shape[1] for x in positions.values()), default=0)
        for axis in range(dimension if graph.m > 1 else 0):  # Angles have their pole on one of the axes.
            points = np.roll(_POINTS_IN_A_LINE, axis, axis=1)
            in_a_line = {name: points[:, : x.shape[1]].astype(x.dtype) for name, x in positions.items()}
            graphs.append(replace(graph, tensors=tensors.with_attributes(in_a_line)))
    return graphs


def _suspect_examples(tester: ModelTester) -> tuple[list[Graph], str]:
    """Of the user's further graphs, those that give no finite output; and a remark if time ran out before the last."""

    def rejected_among(graphs: list[Graph]) -> list[Case]:
        accepted = set(tester.accepted(graphs))
        return [(graph,) for graph in graphs if graph not in accepted]

    suspects, scope = screen(tester, tester.further_examples, rejected_among, _SECONDS_FOR_FURTHER_EXAMPLES)
    return [graph for (graph,) in suspects], scope


def _crash(model: Model, graph: Graph, exception: ModelFailed) -> Finding:
    """A smaller graph counts only if the same line raises the same kind of exception."""

    def origin(failure: ModelFailed | None) -> list[str]:
        return str(failure).split(": ")[:2]

    def raises_alike(case: Case) -> bool:
        return origin(exception_on(model, case)) == origin(exception)

    (graph,) = shrinking(model.inputs, (graph,), raises_alike)[-1]
    cause = (exception_on(model, [graph]) or exception).cause
    witness = Witness((graph,), f"it raises on {describe(graph)}: {cause}", f"{_RUN_IT}: {cause}")
    return Finding(Result.FAILS, "numeric", where=where_run_breaks(model, [graph]), witness=witness, is_breakdown=True)


def _has_finite_inputs(graph: Graph) -> bool:
    arrays = graph.tensors.attributes.values() if graph.tensors else ()
    return are_finite(tuple(array for array in arrays if array.dtype.kind == "f"))


def _not_finite(model: Model, graph: Graph) -> list[str] | None:
    """The names of the returned tensors that hold NaN or ∞; None if the model raises."""
    try:
        returned = returned_tensors(model.result(model.arguments_for(model.inputs.for_floats([graph]))))
    except ModelFailed:
        return None
    return not_finite_among(returned)


def _nan(model: Model, graph: Graph, name: str) -> Finding:
    (graph,) = shrinking(model.inputs, (graph,), lambda case: name in (_not_finite(model, case[0]) or ()))[-1]
    where, output = where_run_breaks(model, [graph]), "its output"
    if len(model.outputs) + len(model.unread_outputs) > 1:
        where, output = f"{name}, in {where}", output_called(name)
    how = " under torch.no_grad()" if model.as_for_inference else ""
    witness = Witness((graph,), f"{output} on {describe(graph)} holds NaN or ∞{how}", _RUN_IT + how)
    return Finding(Result.FAILS, "numeric", where=where, witness=witness, is_breakdown=True)


def _nan_at_ties(tester: ModelTester, model: Model) -> Finding | None:
    for graph in filter(_has_finite_inputs, _ties_of_users_features(tester)):
        for name in (_not_finite(model, graph) or ())[:1]:
            return _as_note_on_ties(_nan(model, graph, name))
    return None


def _nan_at_inference(tester: ModelTester, model: Model) -> Finding | None:
    """The fast path of PyTorch's transformer layers reads a mask of floats as one of booleans."""
    if not any(isinstance(part, nn.MultiheadAttention) for part in model.module.modules()):
        return None
    fast = replace(model, as_for_inference=True)
    for graph in filter(_has_finite_inputs, tester.samples.probes):
        for output in model.outputs:
            if output.name in (_not_finite(fast, graph) or ()):
                return _nan(fast, graph, output.name)
    return None


def _with_broken_gradient(model: Model, batch: Sequence[Graph]) -> list[str]:
    """The parameters whose gradient on this batch is not finite."""
    return not_finite_among(parameter_gradients(model, batch))


def _batches_for_gradients(tester: ModelTester, graphs: Sequence[Graph]) -> list[Case]:
    """Of those of the graphs on which the outputs are finite."""
    accepted = tester.accepted(graphs)
    return [tuple(accepted)] if accepted and tester.facts.shares_batches else [(graph,) for graph in accepted]


def _examples_with_broken_gradient(tester: ModelTester, model: Model) -> tuple[list[Graph], str]:
    """Among all of the user's graphs, as time allows; and a remark if it ran out."""

    def suspects_among(graphs: list[Graph]) -> list[Case]:
        broken = [batch for batch in _batches_for_gradients(tester, graphs) if _with_broken_gradient(model, batch)]
        return [(graph,) for batch in broken for graph in batch if _with_broken_gradient(model, [graph])]

    suspects, scope = screen(tester, tester.screened_examples, suspects_among)
    return [graph for (graph,) in suspects], scope


def _first_broken_gradient(tester: ModelTester, model: Model, suspect_examples: Sequence[Graph]) -> Finding | None:
    """A further output, such as a pooled adjacency, may have no meaning on our tiniest graphs. That is a note."""

    def breaks_on(graphs: Sequence[Graph], tried: Model) -> Finding | None:
        for case in _batches_for_gradients(tester, graphs):
            for output in tried.outputs if _with_broken_gradient(tried, case) else ():
                if _with_broken_gradient(through_one := replace(model, outputs=(output,)), case):
                    return _broken_gradient(through_one, case, is_one_of_several=len(model.outputs) > 1)
        return None

    usual = [*_points_in_a_line(tester), *tester.samples.probes, *tester.few_examples(), *suspect_examples]
    every_graph = [*_tiny_graphs(tester), *usual]
    # Some operators have another kernel for few rows, as `cdist` has, whose backward pass may raise.
    finding = breaks_on(every_graph, model) or breaks_on(tester.samples.probes[:1], model)
    if finding is None:
        at_ties = breaks_on(_ties_of_users_features(tester), model)
        return _as_note_on_ties(at_ties) if at_ties else None
    if len(model.outputs) == 1:
        return finding
    failure = breaks_on(every_graph, replace(model, outputs=model.outputs[:1])) or breaks_on(usual, model)
    return failure or replace(finding, result=Result.NOTE)


def _broken_gradient(model: Model, case: Case, is_one_of_several: bool) -> Finding:
    """For a model that is left with one output."""

    def still_fails(batch: Case) -> bool:
        try:
            has_finite_outputs = all(map(are_finite, model.floats(model.inputs.for_floats(batch))))
            return has_finite_outputs and bool(_with_broken_gradient(model, batch))
        except ModelFailed:
            return False

    case = shrinking(model.inputs, case, still_fails)[-1]
    subject = describe(case[0]) if len(case) == 1 else f"a batch of {' and '.join(map(describe, case))}"
    output = output_called(model.outputs[0].name) if is_one_of_several else "its output"
    sentence = f"on {subject} {output} is finite, and the gradient of these parameters is not"
    recipe = f"run them as one batch: backward() on the sum of {output} gives NaN or ∞"
    witness = Witness(case, sentence, recipe)
    where = ", ".join(_with_broken_gradient(model, case))
    return Finding(Result.FAILS, "numeric", where=where, witness=witness, is_breakdown=True)
