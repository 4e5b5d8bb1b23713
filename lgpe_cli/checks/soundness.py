"""The checks `runs`, `finite` and `gradients`. Each runs the untouched module, with its first weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, not_run, output_called
from lgpe_cli.checks.reach import parameter_gradients, unread_among, without_gradient
from lgpe_cli.checks.shrinking import Case, shrinking
from lgpe_cli.checks.submodules import where_run_breaks
from lgpe_cli.checks.tester import ModelTester, exception_on
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.model import Model, are_finite
from lgpe_cli.models.outputs import returned_tensors
from lgpe_cli.models.weights import AS_BUILT, trainable_parameters

LOOSE = (
    "these tensors need gradients and reach the output, but are not among parameters(); "
    "keep each in an nn.Parameter or nn.ModuleList, and take views of a parameter in forward"
)

_SMALL_GRAPHS_UP_TO = 4
_TRAINED_ALONE = 2
_POINTS_IN_A_LINE = np.array([[-1, 1, 2], [0, 1, 2], [1, 1, 2]])
_RUN_IT = "run the model on it"


def runs(tester: ModelTester) -> Finding:
    """The model raises on none of the user's graphs. If it raises only on one of ours, that is a note."""
    own = _untouched(tester)
    users_graphs = [] if tester.examples_are_made_up else tester.examples
    ours = [*_small_graphs(tester), *(tester.examples if tester.examples_are_made_up else ())]
    for result, graphs in ((Result.FAILS, users_graphs), (Result.NOTE, ours)):
        for graph in graphs:
            # A module that keeps a cache is blamed for that by `repeatable`, so a new one has to raise too.
            if exception_on(own, [graph]) and (exception := exception_on(own.fresh(), [graph])):
                return replace(_crash(own.fresh(), graph, exception), result=result)
    return Finding(Result.HOLDS, "numeric")


def finite(tester: ModelTester) -> Finding:
    """Finite inputs give no NaN or ∞. In a tensor that is not checked, such as a loss, they are a note."""
    own = _untouched(tester)
    note, some_graph_ran = None, False
    for graph in filter(_has_finite_inputs, [*_small_graphs(tester), *tester.examples]):
        names = _not_finite(own, graph)
        some_graph_ran |= names is not None
        checked = [output.name for output in own.outputs if output.name in (names or ())]
        if checked:
            return _nan(own, graph, checked[0])
        if names and not note:
            note = replace(_nan(own, graph, names[0]), result=Result.NOTE)
    if not some_graph_ran:
        return not_run("the model raised on every graph with finite inputs")
    return _nan_in_training(tester) or note or Finding(Result.HOLDS, "numeric")


def gradients(tester: ModelTester) -> Finding:
    """An optimiser over `parameters()` gets a finite gradient for all that the outputs depend on."""
    model = tester.model
    if model.weights.loose:
        return Finding(Result.FAILS, "numeric", where=", ".join(model.weights.loose), remark=LOOSE)
    trainable = _untouched(tester).fresh(with_gradients=True)
    try:
        broken = _first_broken_gradient(tester, trainable)
        if broken and broken.fails:
            return broken
        suspects = without_gradient(tester, or_zero=False)
    except ModelFailed as failure:
        return not_run(str(failure))
    if broken:
        return broken
    unread = unread_among(tester, suspects)
    if detached := [name for name in suspects if name not in unread]:
        remark = "these parameters reach the output and get no gradient, so training never changes them"
        return Finding(Result.NOTE, "numeric", where=", ".join(detached), remark=remark)
    return Finding(Result.HOLDS, "numeric")


def without_parameters(tester: ModelTester) -> str:
    """Why `gradients` does not apply to the model, if it does not."""
    has_some = tester.model.weights.loose or trainable_parameters(tester.model.module)
    return "" if has_some else "the model has no parameters"


def _untouched(tester: ModelTester) -> Model:
    tester.model.perturb_weights(AS_BUILT)
    return tester.model.in_own_precision()


def _small_graphs(tester: ModelTester) -> list[Graph]:
    return [*_corner_cases(tester), *tester.samples.probes]


def _corner_cases(tester: ModelTester) -> list[Graph]:
    """The tiniest graphs; and with positions, three points in a line, as in CO₂, where an angle has no gradient."""
    graphs = tester.samples.small_graphs(_SMALL_GRAPHS_UP_TO)
    for graph in [graph for graph in graphs if graph.n == 3 and graph.m > 1]:
        tensors = tensors_of(graph)
        positions = {name: x for name, x in tensors.with_role(Role.POSITION).items() if x.shape in ((3, 2), (3, 3))}
        in_a_line = {name: _POINTS_IN_A_LINE[:, : x.shape[1]].astype(x.dtype) for name, x in positions.items()}
        graphs += [replace(graph, tensors=tensors.with_attributes(in_a_line))] if in_a_line else []
    return graphs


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


def _not_finite(model: Model, *batch: Graph, training: bool = False) -> list[str] | None:
    """The names of the returned tensors that hold NaN or ∞; None if the model raises."""
    try:
        returned = returned_tensors(model.result(model.arguments_for(model.inputs.for_floats(batch)), training))
    except ModelFailed:
        return None
    return [name for name, tensor in returned.items() if not torch.isfinite(tensor).all()]


def _nan(model: Model, graph: Graph, name: str) -> Finding:
    (graph,) = shrinking(model.inputs, (graph,), lambda case: name in (_not_finite(model, case[0]) or ()))[-1]
    where, output = where_run_breaks(model, [graph]), "its output"
    if len(model.outputs) + len(model.unread_outputs) > 1:
        where, output = f"{name}, in {where}", output_called(name)
    witness = Witness((graph,), f"{output} on {describe(graph)} holds NaN or ∞", _RUN_IT)
    return Finding(Result.FAILS, "numeric", where=where, witness=witness, is_breakdown=True)


def _nan_in_training(tester: ModelTester) -> Finding | None:
    """Dropout and the statistics of a batch can give NaN that evaluation never shows. Tiny graphs are not tried."""
    usual = tester.accepted([*tester.samples.probes, *tester.few_examples()])
    batches = [tuple(usual)] if tester.facts.shares_batches else [(graph,) for graph in usual[:_TRAINED_ALONE]]
    model = _untouched(tester).fresh()
    for batch in filter(None, batches):
        names = _not_finite(model, *batch, training=True) or ()
        if checked := [output.name for output in model.outputs if output.name in names]:
            output = output_called(checked[0]) if len(model.outputs) > 1 else "its output"
            subject = describe(batch[0]) if len(batch) == 1 else f"a batch of {len(batch)} graphs"
            sentence = f"in training mode, {output} on {subject} holds NaN or ∞"
            witness = Witness(batch, sentence, "run them as one batch after model.train(); dropout may need a few runs")
            return Finding(Result.FAILS, "numeric", witness=witness, is_breakdown=True)
    return None


def _with_broken_gradient(model: Model, batch: Sequence[Graph]) -> list[str]:
    """The parameters whose gradient on this batch is not finite."""
    by_name = parameter_gradients(model, batch)
    return [name for name, gradient in by_name.items() if gradient is not None and not torch.isfinite(gradient).all()]


def _first_broken_gradient(tester: ModelTester, model: Model) -> Finding | None:
    """A further output, such as a pooled adjacency, may have no meaning on our tiniest graphs. That is a note."""

    def breaks_on(graphs: Sequence[Graph], tried: Model) -> Finding | None:
        accepted = tester.accepted(graphs)
        for case in [tuple(accepted)] if tester.facts.shares_batches else [(graph,) for graph in accepted]:
            for output in tried.outputs if case and _with_broken_gradient(tried, case) else ():
                if _with_broken_gradient(through_one := replace(model, outputs=(output,)), case):
                    return _broken_gradient(through_one, case, is_one_of_several=len(model.outputs) > 1)
        return None

    usual = [*tester.samples.probes, *tester.few_examples()]
    every_graph = [*_corner_cases(tester), *usual]
    finding = breaks_on(every_graph, model)
    if finding is None or len(model.outputs) == 1:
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
    witness = Witness(case, sentence, f"run them as one batch, and call backward() on the sum of {output}")
    where = ", ".join(_with_broken_gradient(model, case))
    return Finding(Result.FAILS, "numeric", where=where, witness=witness, is_breakdown=True)
