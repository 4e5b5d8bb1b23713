"""Following each operator that PyTorch runs: read its operands, apply its rule on residues, and write the results."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues import shadows, sparse
from lgpe_cli.residues.by_rows import by_distinct_rows
from lgpe_cli.residues.calls import Call, signature, tensors_among
from lgpe_cli.residues.decompositions import decomposition, require_agreement
from lgpe_cli.residues.draws import NeedsRoots
from lgpe_cli.residues.escapes import Guarding
from lgpe_cli.residues.operators.decisions import COUNTS
from lgpe_cli.residues.operators.functions import require_visible_domain
from lgpe_cli.residues.operators.reductions import total
from lgpe_cli.residues.precision import call_wide, float64_constructors
from lgpe_cli.residues.refusal import Stopped, Unfollowed, uncovered
from lgpe_cli.residues.rows import Rows
from lgpe_cli.residues.torch_internals import (
    DispatchMode,
    composite_implementation,
    stored_values,
    with_function_modes,
    without_function_modes,
    without_modes,
)
from lgpe_cli.residues.values import ExactRun, Value
from lgpe_cli.support.errors import TooLarge, excerpt

_INDEX_ARGUMENTS = ("index", "indices")
_UNINITIALISED = ("empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided")
_ENDING = (Unfollowed, Unlucky, NeedsRoots, TooLarge, MemoryError)
"""What ends a run, even if the model catches it."""

_AS_COMPUTED = object()
"""In place of a value: PyTorch's own result is exact."""

_INT32_BITS = 31


@contextmanager
def following(run: ExactRun, memory: float | None = None) -> Iterator[None]:
    """Within this, PyTorch's results get exact values. A stop of the run gets out even if it was caught inside."""
    run.memory = min(filter(None, (run.memory, memory)), default=None)
    mode = _Following(run)
    try:
        with torch.no_grad(), float64_constructors(), np.errstate(all="ignore"), Guarding(run, mode.follow), mode:
            yield
    except Exception:
        if not run.stopped:
            raise
    if run.stopped:
        raise run.stopped


def fingerprint(tensor: Tensor, run: ExactRun) -> bytes:
    """Of the multiset of a tensor's entries. It may be called while a run is followed, and is no part of that run."""
    with without_modes():
        return total(shadows.read(stored_values(tensor), run).image("fingerprint")).residues.tobytes()


class _Following(DispatchMode):
    def __init__(self, run: ExactRun) -> None:
        super().__init__()
        self.run = run
        self.decomposing: list[Any] = []
        """The operators whose decompositions are running. The first is the one that the model called."""

    def __torch_dispatch__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if types and any(kind.__torch_dispatch__ is not Tensor.__torch_dispatch__ for kind in types):
            return NotImplemented  # Such a subclass first turns the call into calls on plain tensors.
        if steps := composite_implementation(function):
            return self._step_by_step(steps, args, kwargs or {})
        return self.follow(function, args, kwargs or {})

    def follow(self, function: Any, arguments: tuple, keywords: dict) -> Any:
        if signature(function).view and arguments[0].layout == torch.strided:
            return call_wide(function, arguments, keywords)
        try:
            with without_function_modes():  # Under TorchScript or a backward pass, the guard would see our own steps.
                return self._follow(Call(function, arguments, keywords))
        except Unfollowed as reason:
            raise self.run.stop(Stopped(signature([*self.decomposing, function][0]).name, reason)) from None
        except _ENDING as error:
            raise self.run.stop(error) from None

    def _follow(self, call: Call) -> Any:
        _require_evaluation(call)
        if not call.inputs or (call.operator is not None and call.operator.rule is None):
            return _without_rule(call)
        if _plain(call.inputs) and _keeps_exact(call):
            return call.result
        if call.operator is None and not (all(value.exact for value in self._inputs(call)) and _keeps_exact(call)):
            return self._decomposed(call)

        with _blaming_the_rule(call):
            rows = by_distinct_rows(call, self.run)
            if rows is not None:
                return _write_rows(call, rows, self.run)

            operands = call.operands_with(partial(_read, call, self.run))
            if call.signature.key == "mul" and call.arguments[0] is call.arguments[1]:  # A square is not negative.
                operands["other"] = operands["self"]
            result = call.result  # Only now, since it may overwrite an operand.
            for target, value in zip(call.targets, _apply(call, operands, self.run), strict=True):
                _write(call, target, value, self.run)
            return result

    def _inputs(self, call: Call) -> Iterator[Value]:
        return (shadows.read(stored_values(tensor), self.run) for tensor in call.inputs)

    def _step_by_step(self, steps: Callable[..., Any], arguments: tuple, keywords: dict) -> Any:
        with with_function_modes(), Guarding(self.run, self.follow), self:
            return steps(*arguments, **keywords)

    def _decomposed(self, call: Call) -> Any:
        """The operator itself still makes the results, so that they are new tensors with its own strides."""
        steps = decomposition(call.function)
        if steps is None or call.function in self.decomposing:
            raise uncovered()
        for value in self._inputs(call):
            require_visible_domain(value)
            if value.special is not None:
                raise Unfollowed("is not covered for entries that are not finite")
        targets = [] if call.written else call.targets

        def into_targets(*arguments: Any, **keywords: Any) -> Any:
            results = steps(*arguments, **keywords)
            if not targets:
                return results
            for target, result in zip(targets, tensors_among([results]), strict=True):
                with without_modes():
                    require_agreement(target, result, by_floats=not self.run.has_blanks)
                target.copy_(result)
            return call.result

        self.decomposing.append(call.function)
        try:
            with _blaming_the_rule(call):
                return self._step_by_step(into_targets, call.arguments, call.keywords)
        finally:
            self.decomposing.pop()


def _require_evaluation(call: Call) -> None:
    if call.signature.random and call.operands.get("training", "training" not in call.signature.names):
        raise Unfollowed("draws random numbers in evaluation mode")
    if call.written and any(shadows.is_weight(stored_values(tensor)) for tensor in call.written):
        raise Unfollowed("writes to a weight in evaluation mode")


def _without_rule(call: Call) -> Any:
    """The result of an operator that reads no values."""
    result = call.result
    if call.signature.key in _UNINITIALISED:
        return result.zero_()
    if isinstance(result, Tensor) and result.layout != torch.strided and _plain([result]) and not _plain(call.inputs):
        raise Unfollowed("makes a sparse tensor in a way that the exact run does not cover")
    return result


def _read(call: Call, run: ExactRun, name: str, operand: Tensor) -> Any:
    if operand.layout != torch.strided:
        entries = sparse.read(operand, run)
        return entries if call.operator is None or call.operator.sparse else sparse.dense(entries)
    if name in _INDEX_ARGUMENTS and shadows.shadow_of(operand) is None:
        return operand
    return shadows.read(operand, run)


def _apply(call: Call, operands: dict[str, Any], run: ExactRun) -> tuple:
    """A value for each target."""
    run.require_room(sum(stored_values(target).numel() for target in call.targets))
    if _keeps_exact(call) and _all_exact(operands):
        return (_AS_COMPUTED,) * len(call.targets)
    return call.by_rule(operands)


def _write(call: Call, target: Tensor, value: Any, run: ExactRun) -> None:
    if value is None:
        shadows.make_opaque(target, run.draws)
    elif value is _AS_COMPUTED:
        shadows.write(stored_values(target), run.constant(stored_values(target).numpy(force=True)))
    elif target.layout != torch.strided:
        sparse.write(target, run.constant(value) if isinstance(value, np.ndarray) else value)
    elif isinstance(value, np.ndarray):
        _overrule(target, value, run)
    else:
        value = sparse.dense(value)
        _require_type(call, target.dtype, value)
        if value.fixed and target.dtype == torch.bool:
            _overrule(target, np.asarray(~value.equals_zero()), run)
        else:
            shadows.write(target, value)


def _write_rows(call: Call, results: list[Rows | None], run: ExactRun) -> Any:
    if (
        run.spares_floats
        and all(rows is None or rows.table.learned is True for rows in results)
        and call.spare_floats()
    ):
        run.has_blanks = True
    else:
        run.require_room(0, other_words=sum(math.prod(rows.shape) for rows in results if rows))
    result = call.result
    for target, rows in zip(call.targets, results, strict=True):
        if rows is None:
            shadows.make_opaque(target, run.draws)
        else:
            _require_type(call, target.dtype, rows.table)
            shadows.write_rows(target, rows)
    return result


def _overrule(target: Tensor, decision: np.ndarray, run: ExactRun) -> None:
    """An exact decision takes the place of the one that the floats took."""
    target.copy_(torch.tensor(decision))
    shadows.write(target, run.constant(target.numpy(force=True)))


def _require_type(call: Call, dtype: torch.dtype, value: Value) -> None:
    if dtype == torch.bool:
        if not (call.operator and call.operator.truth):
            raise Unfollowed("is not covered for truth values that depend on the weights")
    elif not (value.fixed or dtype.is_floating_point or dtype in COUNTS):
        raise Unfollowed(f"gives {dtype} that depends on the weights")
    elif not value.fixed and dtype == torch.int32 and value.height.bound >= _INT32_BITS:
        raise Unfollowed(f"gives {dtype} that depends on the weights and may overflow")


@contextmanager
def _blaming_the_rule(call: Call) -> Iterator[None]:
    try:
        yield
    except _ENDING:
        raise
    except Exception as error:
        _ = call.result  # If the arguments are at fault, PyTorch raises its own error here.
        raise Unfollowed(f"is not covered in this form ({type(error).__name__}: {excerpt(error)})") from None


def _plain(tensors: list[Tensor]) -> bool:
    """Whether none has a shadow, so that all are exact as they stand."""
    return not any(map(shadows.shadow_of, map(stored_values, tensors)))


def _keeps_exact(call: Call) -> bool:
    """Whether PyTorch's own results are exact if the inputs are."""
    if call.operator and not call.operator.rounds:
        return True
    return not any(target.is_floating_point() or target.is_complex() for target in call.targets)


def _all_exact(operands: Any) -> bool:
    if isinstance(operands, dict | list):
        return all(map(_all_exact, operands.values() if isinstance(operands, dict) else operands))
    if isinstance(operands, sparse.Entries):
        return operands.values.exact
    return not isinstance(operands, Value) or operands.exact
