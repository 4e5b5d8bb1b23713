"""What `runs`, `finite` and `gradients` try in training mode, where dropout and a batch's statistics come into play.

Only ordinary graphs are tried, on which the model works in evaluation mode. Each trial gets a new module, since
training changes it.
"""

import re
from contextlib import nullcontext, suppress
from dataclasses import replace

import numpy as np
import torch

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, output_called
from lgpe_cli.checks.reach import KeepingGraphs, gradients_of
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.calls import parameters_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import float_tensors, not_finite_among, returned_tensors
from lgpe_cli.models.weights import PERTURBATIONS, loose_tensor_paths

_DRAWS_OF_DROPOUT = 5
_MOST_DRAWS_FOR_A_GRADIENT = 20
"""A layer that training skips at random gets its gradient within so many steps."""
_TRAINING_FLAGS = {"training", "train", "create_graph"}
"""Parameters of `forward` by which a training loop tells a potential to keep the graph of its forces."""
_SLIPS = (RuntimeError, IndexError, NameError, AttributeError)
_LACKS_AN_ATTRIBUTE = re.compile("NoneType|Storage' object|Batch' object")
"""Any other exception, or one that says this, may only mean that training needs more than the graphs have."""


def crash_in_training(tester: ModelTester) -> Finding | None:
    _, batch, failure = _model_and_batch(tester)
    if failure is None:
        return None
    is_slip = isinstance(failure.__cause__, _SLIPS) and not _LACKS_AN_ATTRIBUTE.search(failure.cause)
    result = Result.FAILS if is_slip and not tester.examples_are_made_up else Result.NOTE
    return _finding(batch, f"it raises on {_subject(batch)}: {failure.cause}", result)


def nan_in_training(tester: ModelTester) -> Finding | None:
    """In a tensor that is not checked, such as a loss, NaN is a note."""
    model, batch, failure = _model_and_batch(tester)
    for _ in range(_DRAWS_OF_DROPOUT if batch and not failure else 0):
        with suppress(ModelFailed):
            for name in _not_finite(model, batch, _step(model, batch))[:1]:
                is_checked = name in [output.name for output in model.outputs]
                output = "its output" if is_checked and len(model.outputs) == 1 else output_called(name)
                what_happens = f"{output} on {_subject(batch)} holds NaN or ∞"
                return _finding(batch, what_happens, Result.FAILS if is_checked else Result.NOTE)
    return None


def loose_in_training(tester: ModelTester) -> tuple[str, ...]:
    """The loose tensors that only training reads, such as a mask token."""
    model, batch, failure = _model_and_batch(tester)
    with suppress(ModelFailed):
        if batch and not failure:
            return loose_tensor_paths(model.module, *(float_tensors(_step(model, batch)) for _ in range(2)))
    return ()


def broken_gradient_in_training(tester: ModelTester) -> Finding | None:
    """Through a tensor that is not checked it is a note. Raises `ModelFailed` if the backward pass does."""
    model, batch, failure = _model_and_batch(tester)
    checked_names = {output.name for output in model.outputs}
    for _ in range(_DRAWS_OF_DROPOUT if batch and not failure else 0):
        random_state = torch.get_rng_state()
        returned = _step(model, batch)
        is_finite = not _not_finite(model, batch, returned)
        if is_finite and (broken := not_finite_among(gradients_of(model, float_tensors(returned)))):
            torch.set_rng_state(random_state)  # The same dropout again.
            checked = [tensor for name, tensor in _step(model, batch).items() if name in checked_names]
            result = Result.FAILS if not_finite_among(gradients_of(model, checked)) else Result.NOTE
            what_happens = f"on {_subject(batch)} its output is finite, and the gradient of these parameters is not"
            return _finding(batch, what_happens, result, ", ".join(broken))
        if torch.equal(random_state, torch.get_rng_state()):  # Another step would be the same.
            break
    return None


def untrained_parameters(tester: ModelTester) -> list[str] | None:
    """Those that no step of training gives a gradient. None if the model cannot be run in training mode."""
    model, batch, failure = _model_and_batch(tester)
    if failure or not batch:
        return None
    model.perturb_weights(PERTURBATIONS[0])
    untrained = [name for name, parameter in model.module.named_parameters() if parameter.requires_grad]
    for _ in range(_MOST_DRAWS_FOR_A_GRADIENT):
        gradients = gradients_of(model, float_tensors(_step(model, batch)))
        if not (untrained := [name for name in untrained if gradients[name] is None]):
            break
    return untrained


def _model_and_batch(tester: ModelTester) -> tuple[Model, Case, ModelFailed | None]:
    """A new module, a batch for it, and what it raises on that. If it needs them, the graphs come with their targets.

    The batch has some of the user's graphs, and ours where those are few. A model that takes no batch gets the first.
    """
    usual = [] if tester.examples_are_made_up else tester.accepted(tester.few_examples()[::-1])
    usual += tester.facts.probes[::-1] if len(usual) < 2 else ()
    model = replace(tester.model, dtype=tester.model.own_dtype).fresh(with_gradients=True)
    batch: Case = ()
    failure = None
    for graphs in filter(None, (usual, tester.with_targets())):
        batch = tuple(graphs if tester.facts.shares_batches else graphs[:1])
        try:
            _step(model, batch)
            return model, batch, None
        except ModelFailed as error:
            failure = error
    return model, batch, failure


def _step(model: Model, batch: Case) -> dict[str, torch.Tensor]:
    """All that it returns in training mode, which may be more than in evaluation."""
    arguments = model.arguments_for(model.inputs.for_floats(batch))
    waits_to_be_told = not _TRAINING_FLAGS.isdisjoint(parameters_of(model.module)[1])
    with KeepingGraphs() if waits_to_be_told else nullcontext():
        return returned_tensors(model.result(arguments, training=True))


def _not_finite(model: Model, batch: Case, returned: dict[str, torch.Tensor]) -> list[str]:
    """The names of the returned tensors that hold NaN or ∞. The padding of a checked output does not count."""
    names = not_finite_among(returned)
    for output in model.outputs:
        if output.is_padded and output.name in names:
            rows = output.split(returned[output.name].numpy(force=True), model.inputs.for_floats(batch))
            names = [name for name in names if name != output.name or not np.isfinite(np.concatenate(rows)).all()]
    return names


def _subject(batch: Case) -> str:
    return describe(batch[0]) if len(batch) == 1 else f"a batch of {len(batch)} graphs"


def _finding(batch: Case, what_happens: str, result: Result, where: str = "") -> Finding:
    recipe = "run them as one batch after model.train(); with dropout, that may take a few runs"
    witness = Witness(batch, f"in training mode, {what_happens}", recipe)
    return Finding(result, "numeric", where=where, witness=witness, is_breakdown=True)
