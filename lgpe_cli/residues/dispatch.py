"""Following each operator that PyTorch runs: read its operands, apply its rule on residues, and write the results."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues import shadows
from lgpe_cli.residues.by_rows import by_distinct_rows
from lgpe_cli.residues.calls import OperatorCall, signature, tensors_among
from lgpe_cli.residues.draws import NeedsRoots
from lgpe_cli.residues.escapes import EscapeGuard
from lgpe_cli.residues.operators import sparse
from lgpe_cli.residues.operators.decisions import COUNT_DTYPES
from lgpe_cli.residues.operators.functions import require_visible_domain
from lgpe_cli.residues.operators.reductions import total
from lgpe_cli.residues.precision import call_in_float64, float64_constructors
from lgpe_cli.residues.rows import DistinctRows
from lgpe_cli.residues.stops import ExactRunStopped, UnsupportedOperation, uncovered_operator_error
from lgpe_cli.residues.torch_internals import (
    DispatchMode,
    composite_implementation,
    registered_decomposition,
    stored_values,
    with_function_modes,
    without_function_modes,
    without_modes,
)
from lgpe_cli.residues.values import ExactRun, ExactValue
from lgpe_cli.support.errors import TooLarge, excerpt

_INDEX_ARGUMENTS = ("index", "indices")
_UNINITIALISED = ("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")
_ERRORS_THAT_END_A_RUN = (UnsupportedOperation, Unlucky, NeedsRoots, TooLarge, MemoryError)
"""Each ends the run even if the model catches it."""

_AS_COMPUTED = object()
"""In place of a value: PyTorch's own result is exact."""

_INT32_BITS = 31


@contextmanager
def following(run: ExactRun, memory: float | None = None) -> Iterator[None]:
    """Within this block, each result of PyTorch gets its exact value, which `shadows.read` gives.

    Gradients are off, until the block turns them on. An error that stopped the run is raised even if the model caught
    it. `memory` is a further limit, in bytes.
    """
    run.memory = min(filter(None, (run.memory, memory)), default=None)
    mode = _FollowingMode(run)
    try:
        with torch.no_grad(), float64_constructors(), np.errstate(all="ignore"), EscapeGuard(run, mode.follow), mode:
            yield
    except Exception:
        if not run.stopped:
            raise
    if run.stopped:
        raise run.stopped


def fingerprint(tensor: Tensor, run: ExactRun) -> bytes:
    """A hash of the multiset of a tensor's entries. It may be taken inside `following`, which does not see it."""
    with without_modes():
        return total(shadows.read(stored_values(tensor), run).image("fingerprint")).residues.tobytes()


class _FollowingMode(DispatchMode):
    """Gets each operator that PyTorch is about to run, runs it, and records the exact values of its results."""

    def __init__(self, run: ExactRun) -> None:
        super().__init__()
        self.run = run
        self.decomposing: list[Any] = []
        """The operators whose decompositions are running. The first is the one that the model called."""

    def __torch_dispatch__(self, overload: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if types and any(subclass.__torch_dispatch__ is not Tensor.__torch_dispatch__ for subclass in types):
            return NotImplemented  # Such a subclass first turns the call into calls on plain tensors.
        if steps := composite_implementation(overload):
            return self._step_by_step(steps, args, kwargs or {})
        return self.follow(overload, args, kwargs or {})

    def follow(self, overload: Any, arguments: tuple, keywords: dict) -> Any:
        """Run one operator. A view needs no rule, since it shares the shadow of its storage."""
        if signature(overload).view and arguments[0].layout == torch.strided:
            return call_in_float64(overload, arguments, keywords)
        try:
            with without_function_modes():  # Under TorchScript or a backward pass, the guard would see these steps.
                return self._follow(OperatorCall(overload, arguments, keywords))
        except UnsupportedOperation as reason:
            raise self.run.stop(ExactRunStopped(signature([*self.decomposing, overload][0]).name, reason)) from None
        except _ERRORS_THAT_END_A_RUN as error:
            raise self.run.stop(error) from None

    def _follow(self, call: OperatorCall) -> Any:
        _require_repeatable(call)
        if not call.inputs or (call.operator is not None and call.operator.rule is None):
            return _without_rule(call)
        if _have_no_shadows(call.inputs) and _rounds_nothing(call):
            return call.result
        if call.operator is None and not (
            all(value.exact for value in self._input_values(call)) and _rounds_nothing(call)
        ):
            return self._by_decomposition(call)

        with _blaming_the_rule(call):
            rows = by_distinct_rows(call, self.run)
            if rows is not None:
                return _write_rows(call, rows, self.run)

            operands = call.operands_with(partial(_read_operand, call, self.run))
            if call.signature.key == "mul" and call.arguments[0] is call.arguments[1]:  # A square is not negative.
                operands["other"] = operands["self"]
            result = call.result  # Only now, since it may overwrite an operand.
            for target, value in zip(call.targets, _apply_rule(call, operands, self.run), strict=True):
                _write_result(call, target, value, self.run)
            return result

    def _input_values(self, call: OperatorCall) -> Iterator[ExactValue]:
        return (shadows.read(stored_values(tensor), self.run) for tensor in call.inputs)

    def _step_by_step(self, steps: Callable[..., Any], arguments: tuple, keywords: dict) -> Any:
        """Run a function that calls other operators, and follow each of those."""
        with with_function_modes(), EscapeGuard(self.run, self.follow), self:
            return steps(*arguments, **keywords)

    def _by_decomposition(self, call: OperatorCall) -> Any:
        """Follow an operator that has no rule through simpler operators.

        The operator itself still makes the results, so that they are new tensors with the strides that it chooses.
        """
        steps = _decomposition_of(call.overload)
        if steps is None or call.overload in self.decomposing:
            raise uncovered_operator_error()
        for value in self._input_values(call):
            require_visible_domain(value)
            if value.special is not None:
                raise UnsupportedOperation("is not covered for entries that are not finite")
        targets = [] if call.written else call.targets

        def into_targets(*arguments: Any, **keywords: Any) -> Any:
            results = steps(*arguments, **keywords)
            if not targets:
                return results
            for target, result in zip(targets, tensors_among([results]), strict=True):
                with without_modes():
                    _require_agreement(target, result, compares_floats=not self.run.has_blank_floats)
                target.copy_(result)
            return call.result

        self.decomposing.append(call.overload)
        try:
            with _blaming_the_rule(call):
                return self._step_by_step(into_targets, call.arguments, call.keywords)
        finally:
            self.decomposing.pop()


def _require_repeatable(call: OperatorCall) -> None:
    if call.signature.random and call.operands.get("training", "training" not in call.signature.names):
        raise UnsupportedOperation("draws random numbers in evaluation mode")
    if call.written and any(shadows.is_weight(stored_values(tensor)) for tensor in call.written):
        raise UnsupportedOperation("writes to a weight in evaluation mode")


def _without_rule(call: OperatorCall) -> Any:
    """The result of an operator that reads no values."""
    result = call.result
    if call.signature.key in _UNINITIALISED:
        return result.zero_()
    if (
        isinstance(result, Tensor)
        and result.layout != torch.strided
        and _have_no_shadows([result])
        and not _have_no_shadows(call.inputs)
    ):
        raise UnsupportedOperation("makes a sparse tensor in a way that the exact run does not cover")
    return result


def _read_operand(call: OperatorCall, run: ExactRun, name: str, operand: Tensor) -> Any:
    """What a rule gets for a tensor: its exact value, its sparse entries, or an index as it stands."""
    if operand.layout != torch.strided:
        entries = sparse.read(operand, run)
        return entries if call.operator is None or call.operator.sparse else sparse.dense(entries)
    if name in _INDEX_ARGUMENTS and shadows.shadow_of(operand) is None:
        return operand
    return shadows.read(operand, run)


def _apply_rule(call: OperatorCall, operands: dict[str, Any], run: ExactRun) -> tuple:
    """The exact value of each tensor that the call makes or overwrites."""
    run.require_room(sum(stored_values(target).numel() for target in call.targets))
    if _rounds_nothing(call) and _all_exact(operands):
        return (_AS_COMPUTED,) * len(call.targets)
    return call.by_rule(operands)


def _write_result(call: OperatorCall, target: Tensor, value: Any, run: ExactRun) -> None:
    """Record what a rule gave: a value, an array for a decision that is certain, or None if it cannot be followed."""
    if value is None:
        shadows.make_opaque(target, run.draws)
    elif value is _AS_COMPUTED:
        shadows.write(stored_values(target), run.constant(stored_values(target).numpy(force=True)))
    elif target.layout != torch.strided:
        sparse.write(target, run.constant(value) if isinstance(value, np.ndarray) else value)
    elif isinstance(value, np.ndarray):
        _overrule_floats(target, value, run)
    else:
        value = sparse.dense(value)
        _require_type_can_hold(call, target.dtype, value)
        if value.fixed and target.dtype == torch.bool:
            _overrule_floats(target, np.asarray(~value.equals_zero()), run)
        else:
            shadows.write(target, value)


def _write_rows(call: OperatorCall, results: list[DistinctRows | None], run: ExactRun) -> Any:
    """Record results that are kept by distinct rows, and return PyTorch's result or a blank in its place."""
    floats_mean_nothing = all(rows is None or rows.table.learned is True for rows in results)
    if run.allows_blank_floats and floats_mean_nothing and call.use_blank_result():
        run.has_blank_floats = True
    else:
        run.require_room(0, other_numbers=sum(math.prod(rows.shape) for rows in results if rows))
    result = call.result
    for target, rows in zip(call.targets, results, strict=True):
        if rows is None:
            shadows.make_opaque(target, run.draws)
        else:
            _require_type_can_hold(call, target.dtype, rows.table)
            shadows.write_rows(target, rows)
    return result


def _overrule_floats(target: Tensor, decision: np.ndarray, run: ExactRun) -> None:
    """An exact decision takes the place of the one that the floats took."""
    target.copy_(torch.tensor(decision))
    shadows.write(target, run.constant(target.numpy(force=True)))


def _require_type_can_hold(call: OperatorCall, dtype: torch.dtype, value: ExactValue) -> None:
    if dtype == torch.bool:
        if not (call.operator and call.operator.truth):
            raise UnsupportedOperation("is not covered for truth values that depend on the weights")
    elif not (value.fixed or dtype.is_floating_point or dtype in COUNT_DTYPES):
        raise UnsupportedOperation(f"gives {dtype} that depends on the weights")
    elif not value.fixed and dtype == torch.int32 and value.height.bound >= _INT32_BITS:
        raise UnsupportedOperation(f"gives {dtype} that depends on the weights and may overflow")


@contextmanager
def _blaming_the_rule(call: OperatorCall) -> Iterator[None]:
    """A rule that raises on a valid call stops the run, so that the model is not blamed."""
    try:
        yield
    except _ERRORS_THAT_END_A_RUN:
        raise
    except Exception as error:
        _ = call.result  # If the arguments are at fault, PyTorch raises its own error here.
        if any(isinstance(operand, complex) for operand in call.operands.values()):
            raise UnsupportedOperation("is not covered for complex numbers") from None
        raise UnsupportedOperation(f"is not covered in this form ({type(error).__name__}: {excerpt(error)})") from None


def _have_no_shadows(tensors: list[Tensor]) -> bool:
    """Whether all the tensors are exact as they stand."""
    return not any(map(shadows.shadow_of, map(stored_values, tensors)))


def _rounds_nothing(call: OperatorCall) -> bool:
    """Whether PyTorch's own results are exact if the inputs are."""
    if call.operator and not call.operator.rounds:
        return True
    return not any(target.is_floating_point() or target.is_complex() for target in call.targets)


def _all_exact(operands: Any) -> bool:
    if isinstance(operands, dict | list):
        return all(map(_all_exact, operands.values() if isinstance(operands, dict) else operands))
    if isinstance(operands, sparse.SparseEntries):
        return operands.values.exact
    return not isinstance(operands, ExactValue) or operands.exact


# Operators without a rule, which run as several others.

_DECOMPOSITION_TOLERANCE = 1e-6


def _decomposition_of(overload: Any) -> Callable[..., Any] | None:
    """Another way to compute the operator's results. It may differ from the operator at NaN and ∞."""
    return _OUR_DECOMPOSITIONS.get(overload) or registered_decomposition(overload)


def _require_agreement(expected: Tensor, decomposed: Tensor, compares_floats: bool) -> None:
    """A decomposition is not trusted where its floats show that it computes something else."""
    alike = (expected.shape, expected.dtype, expected.layout) == (decomposed.shape, decomposed.dtype, decomposed.layout)
    if not alike or (
        compares_floats
        and not torch.allclose(expected, decomposed, _DECOMPOSITION_TOLERANCE, _DECOMPOSITION_TOLERANCE, equal_nan=True)
    ):
        raise UnsupportedOperation("is not covered in this form, in which its decomposition gives another result")


def _rrelu_in_evaluation(
    x: Tensor, noise: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, *training: Any, inplace: bool = False
) -> Tensor:
    """In evaluation mode its random slope is the mean one."""
    return functional.leaky_relu(x, (lower + upper) / 2, inplace)


_OUR_DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    torch.ops.aten.rrelu_with_noise.default: _rrelu_in_evaluation,
    torch.ops.aten.rrelu_with_noise_.default: partial(_rrelu_in_evaluation, inplace=True),
}
