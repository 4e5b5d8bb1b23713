"""The checks `inputs`, `weights` and `outputs`: what never reaches an output, and which tensors were not looked at."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lgpe_cli.checks.finding import Finding, Result, not_run
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import INDEX_ROLES, Role, Tensors
from lgpe_cli.models.batch import ModelFailed, blaming
from lgpe_cli.models.calls import parameters_of
from lgpe_cli.models.eigenvectors import EIGENVALUES
from lgpe_cli.models.inputs import LINKS, InputFormat
from lgpe_cli.models.model import Model
from lgpe_cli.models.weights import PERTURBATIONS

_MOST_HALVINGS = 5


def unread_inputs(tester: ModelTester) -> Finding:
    """The attributes, the encoding or the arcs themselves, if other values give the same output."""
    model = tester.model
    names = [name for name in tester.typical_tensors.attributes if name != LINKS]
    if model.spec.eigenvectors:  # A model need not read both, and the encoding has its own line below.
        names = [name for name in names if name not in ("ape", EIGENVALUES)]
    if tester.examples_are_made_up:  # Of what we made up, the model need only read what it asks for.
        names = [name for name in names if name in parameters_of(model.module)[0]]
    unread = [name for name in names if not reads_attribute(tester, name)]
    gets_arcs_by_an_encoding = model.spec.encoding or model.inputs.solved_by_pre_transform
    has_arcs = any(graph.m for graph in tester.samples.users_graphs)
    with_fewer_arcs = partial(_without_arcs_at_first_node, model.inputs)
    if has_arcs and not gets_arcs_by_an_encoding and not _is_changed_by(tester, with_fewer_arcs):
        unread.append("edge_index")
    if ignores_encoding(tester):
        unread.append(f"the encoding {model.spec.pe}")
    return _note_on(unread, tester, "other values give the same output")


def unread_weights(tester: ModelTester) -> Finding:
    """The parameters that never reach an output. Those without a gradient are tried with other values."""
    if tester.model.weights.loose:  # A backward pass would write their gradients, and they may be the user's own.
        return not_run("gradients must hold first")
    try:
        suspects = list(without_gradient(tester, or_zero=True))
    except ModelFailed as failure:
        if tester.facts.no_exact_run:
            return not_run(f"the model has neither gradients nor an exact run: {failure}")
        suspects = [name for name, _ in tester.model.module.named_parameters() if name in tester.model.weights.start]
    where = "an output that was checked" if tester.model.unread_outputs else "the output"
    return _note_on(unread_among(tester, suspects), tester, f"these parameters never reach {where}")


def unread_outputs(tester: ModelTester) -> Finding:
    """The further tensors that no check has looked at."""
    model = tester.model
    if model.unread_outputs:
        reason = "not checked, as each holds integers or has no row for each graph, node, arc or link"
        return Finding(Result.NOTE, where=", ".join(model.unread_outputs), remark=reason)
    return Finding(Result.HOLDS, remark=f"all {len(model.outputs)} tensors were checked")


def with_one_output(tester: ModelTester) -> str:
    """Why `outputs` does not apply to the model, if it does not."""
    return "the model returns one tensor" if len(tester.model.outputs) + len(tester.model.unread_outputs) == 1 else ""


def reads_attribute(tester: ModelTester, name: str) -> bool:
    return _is_changed_by(tester, lambda graph: graph.with_attributes({name: _other_values(graph, name)}))


def ignores_encoding(tester: ModelTester) -> bool:
    if tester.model.spec.encoding is None:
        return False
    names = [tester.model.inputs.encoding_name, *([EIGENVALUES] if tester.model.spec.eigenvectors else [])]

    def with_other_encoding(graph: Tensors) -> Tensors:
        return graph.with_attributes({name: 2 * graph.attributes[name] + 1 for name in names})

    return not _is_changed_by(tester, with_other_encoding)


def unread_among(tester: ModelTester, names: Sequence[str]) -> list[str]:
    """Those of these weights for which other values leave every output as it is, to the last bit."""
    if not names:
        return []
    graphs = tester.for_snapshot(tester.ordinary_graphs())
    expected = list(tester.snapshot(tester.model, graphs))

    def search(suspects: Sequence[str], halvings: int) -> list[str]:
        if all(a == b for a, b in zip(expected, tester.snapshot(tester.model, graphs, suspects), strict=True)):
            return list(suspects)
        if len(suspects) == 1 or halvings == _MOST_HALVINGS:
            return []
        middle = len(suspects) // 2
        return search(suspects[:middle], halvings + 1) + search(suspects[middle:], halvings + 1)

    return search(names, 0)


def without_gradient(tester: ModelTester, or_zero: bool) -> list[str]:
    """The parameters that get no gradient at some random weights, or also those that get one of exactly 0."""
    model = tester.model.in_own_precision().fresh(with_gradients=True)
    model.perturb_weights(PERTURBATIONS[0])
    probes = tester.facts.probes
    reached = set()
    for batch in [probes] if tester.facts.shares_batches else [[graph] for graph in probes[:3]]:
        for name, gradient in parameter_gradients(model, batch).items():
            if gradient is not None and not (or_zero and not gradient.any()):
                reached.add(name)
    return [name for name, x in model.module.named_parameters() if x.requires_grad and name not in reached]


def parameter_gradients(model: Model, batch: Sequence[Graph]) -> dict[str, Tensor | None]:
    """Through all outputs in evaluation mode, for a model that is `fresh(with_gradients=True)`."""
    arguments = model.arguments_for(model.inputs.for_floats(batch))
    with KeepingGraphs():
        outputs = model.output_tensors(model.result(arguments))
    return gradients_of(model, outputs)


def gradients_of(model: Model, tensors: Sequence[Tensor]) -> dict[str, Tensor | None]:
    """For each trainable parameter, the gradient of a random sum of these results of the model."""
    rng, tensors = np.random.default_rng(0), [tensor for tensor in tensors if tensor.requires_grad]
    directions = [torch.from_numpy(np.asarray(rng.normal(size=x.shape))).to(x.dtype) for x in tensors]
    model.module.zero_grad()
    with blaming(model.label, "in its backward pass"), model.precision():
        torch.autograd.backward(tensors, directions)
    parameters = [(name, x) for name, x in model.module.named_parameters() if x.requires_grad]
    return {name: None if x.grad is None else x.grad.to_dense() for name, x in parameters}


class KeepingGraphs(TorchFunctionMode):
    """A potential takes its forces by `autograd.grad`, and keeps their graph only if it is told to. Here it does."""

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        keywords = dict(kwargs or {})
        if function is torch.autograd.grad:
            keywords |= {"create_graph": True, "retain_graph": True}
        return function(*args, **keywords)


def _note_on(unread: list[str], tester: ModelTester, remark: str) -> Finding:
    if not unread:
        return Finding(Result.HOLDS, tester.evidence)
    if tester.model.weights.loose:  # Other values of a loose tensor might let them through.
        return not_run("gradients must hold first")
    return Finding(Result.NOTE, tester.evidence, where=", ".join(unread), remark=remark)


def _is_changed_by(tester: ModelTester, change: Callable[[Tensors], Tensors]) -> bool:
    """Whether this change of the probes moves any output at all. One that changes no probe is not held against it."""
    graphs = tester.for_snapshot(tester.ordinary_graphs())
    changed = list(map(change, graphs))
    if all(one.digest() == other.digest() for one, other in zip(graphs, changed, strict=True)):
        return True
    snapshots = zip(tester.snapshot(tester.model, graphs), tester.snapshot(tester.model, changed), strict=True)
    return any(before != after or not any(before) for before, after in snapshots)


def _other_values(graph: Tensors, name: str) -> np.ndarray:
    """Integers may index a table, so they only become 0, or 1 where they were 0. Numbers of nodes change places."""
    array = graph.attributes[name]
    if array.dtype.kind == "f":
        return array + np.random.default_rng(0).integers(1, 4, array.shape) / 4
    if name not in graph.with_role(*INDEX_ROLES):
        return (array == 0).astype(array.dtype)
    rolled = np.roll(array, 1)
    if name in graph.with_role(Role.NODE_INDEX) and array.size:  # Rolling alone may give the same faces.
        rolled.flat[0] = (rolled.flat[0] + 1) % graph.n
    return rolled


def _without_arcs_at_first_node(inputs: InputFormat, graph: Tensors) -> Tensors:
    return inputs.with_true_counts(graph.with_arcs_in(np.flatnonzero((graph.edge_index != 0).all(axis=0))))
