"""What `runs`, `finite` and `gradients` try in training mode, where dropout and a batch's statistics come into play.

Only ordinary graphs are tried, on which the model works in evaluation mode. Each trial gets a new module, since
training changes it.
"""

from dataclasses import replace

from torch import Tensor

from lgpe_cli.checks.finding import Finding, Result, Witness, describe, output_called
from lgpe_cli.checks.reach import parameter_gradients
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.building import fixed_seeds
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import not_finite_among, returned_tensors

_DRAWS_OF_DROPOUT = 5
_RAISED_BY_OPERATORS = (RuntimeError, IndexError)
"""Any other exception may only say that training needs targets, which a model does not get."""


def crash_in_training(tester: ModelTester) -> Finding | None:
    model, batch = _model_and_batch(tester)
    failure = _outputs(model, batch)
    if not isinstance(failure, ModelFailed):
        return None
    is_fault = isinstance(failure.__cause__, _RAISED_BY_OPERATORS) and not tester.examples_are_made_up
    what_happens = f"it raises on {_subject(batch)}: {failure.cause}"
    return _finding(batch, what_happens, Result.FAILS if is_fault else Result.NOTE)


def nan_in_training(tester: ModelTester) -> Finding | None:
    model, batch = _model_and_batch(tester)
    for _ in range(_DRAWS_OF_DROPOUT):
        outputs = _outputs(model, batch)
        if not isinstance(outputs, ModelFailed) and (names := not_finite_among(outputs)):
            output = output_called(names[0]) if len(model.outputs) > 1 else "its output"
            return _finding(batch, f"{output} on {_subject(batch)} holds NaN or ∞")
    return None


def broken_gradient_in_training(tester: ModelTester) -> Finding | None:
    """Raises `ModelFailed` if the backward pass does."""
    model, batch = _model_and_batch(tester)
    with fixed_seeds():
        outputs = _outputs(model, batch)
    if isinstance(outputs, ModelFailed) or len(outputs) < len(model.outputs) or not_finite_among(outputs):
        return None
    with fixed_seeds():  # The same dropout, under which the outputs are finite.
        broken = not_finite_among(parameter_gradients(model, batch, training=True))
    what_happens = f"on {_subject(batch)} its output is finite, and the gradient of these parameters is not"
    return _finding(batch, what_happens, where=", ".join(broken)) if broken else None


def _model_and_batch(tester: ModelTester) -> tuple[Model, Case]:
    """Some of the user's graphs, and ours where those are few. A model that takes no batch gets the first."""
    usual = [] if tester.examples_are_made_up else tester.accepted(tester.few_examples()[::-1])
    usual += tester.facts.probes[::-1] if len(usual) < 2 else ()
    model = replace(tester.model, dtype=tester.model.own_dtype).fresh(with_gradients=True)
    return model, tuple(usual if tester.facts.shares_batches else usual[:1])


def _outputs(model: Model, batch: Case) -> dict[str, Tensor] | ModelFailed:
    """Those of the checked outputs that it returns in training mode too; or what it raises."""
    if not batch:
        return {}
    try:
        returned = returned_tensors(model.result(model.arguments_for(model.inputs.for_floats(batch)), training=True))
    except ModelFailed as failure:
        return failure
    return {output.name: returned[output.name] for output in model.outputs if output.name in returned}


def _subject(batch: Case) -> str:
    return describe(batch[0]) if len(batch) == 1 else f"a batch of {len(batch)} graphs"


def _finding(batch: Case, what_happens: str, result: Result = Result.FAILS, where: str = "") -> Finding:
    recipe = "run them as one batch after model.train(); with dropout, that may take a few runs"
    witness = Witness(batch, f"in training mode, {what_happens}", recipe)
    return Finding(result, "numeric", where=where, witness=witness, is_breakdown=True)
