"""Following each operator that PyTorch runs by its rule on residues."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.residues import shadows, sparse
from lgpe_cli.residues.draws import NeedsRoots
from lgpe_cli.residues.escapes import Guarding
from lgpe_cli.residues.operators.reductions import total
from lgpe_cli.residues.operators.table import OPERATORS, Operator
from lgpe_cli.residues.precision import call_wide, default_dtype
from lgpe_cli.residues.refusal import Stopped, Unfollowed
from lgpe_cli.residues.values import ExactRun, Value
from lgpe_cli.support.errors import TooLarge, excerpt, require_memory

_INDEX_ARGUMENTS = ("index", "indices")
_UNINITIALISED = ("empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided")
_ENDING = (Unfollowed, Unlucky, NeedsRoots, TooLarge, MemoryError)
"""What ends a run, even if the model catches it."""

_WORKING_COPIES = 6
"""About how many arrays of residues a rule holds at once, each as large as its result."""


@dataclass(frozen=True)
class Signature:
    """What the dispatcher needs to know of one overload of an operator."""

    name: str
    operator: Operator | None
    names: tuple[str, ...]
    written: tuple[str, ...]
    outputs: tuple[str, ...]
    """The arguments that only receive a result, such as `out`."""
    view: bool
    random: bool


@cache
def signature(function: Any) -> Signature:
    schema = function._schema
    name = schema.name.replace("::", ".")
    operator = OPERATORS.get(name.removeprefix("aten.").removesuffix("_"))
    view = function.is_view or torch.Tag.inplace_view in function.tags
    return Signature(
        name,
        operator,
        tuple(argument.name for argument in schema.arguments),
        tuple(argument.name for argument in schema.arguments if argument.alias_info and argument.alias_info.is_write),
        tuple(argument.name for argument in schema.arguments if argument.is_out),
        view,
        operator is None and torch.Tag.nondeterministic_seeded in function.tags,
    )


@contextmanager
def following(run: ExactRun, memory: float | None = None) -> Iterator[None]:
    """Within this, PyTorch's results get exact values. A stop of the run gets out even if it was caught inside."""
    mode = _Following(run, memory)
    try:
        with torch.no_grad(), default_dtype(torch.float64), np.errstate(all="ignore"), Guarding(run, mode.follow), mode:
            yield
    except Exception:
        if not run.stopped:
            raise
    if run.stopped:
        raise run.stopped


def fingerprint(tensor: Tensor, run: ExactRun) -> bytes:
    """Of the multiset of a tensor's entries. It may be called while a run is followed, and is no part of that run."""
    with torch._C.DisableTorchFunction(), _disable_current_modes():
        return total(shadows.read(sparse.stored(tensor), run).image("fingerprint")).residues.tobytes()


class _Following(TorchDispatchMode):
    def __init__(self, run: ExactRun, memory: float | None = None) -> None:
        super().__init__()
        self.run, self.memory = run, memory

    def __torch_dispatch__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        if types and set(types) != {Tensor}:  # A subclass first turns the call into calls on plain tensors.
            return NotImplemented
        return self.follow(function, args, kwargs or {})

    def follow(self, function: Any, arguments: tuple, keywords: dict) -> Any:
        call = signature(function)
        try:
            return self._follow(function, call, arguments, keywords)
        except Unfollowed as reason:
            raise self.run.stop(Stopped(call.name, reason)) from None
        except _ENDING as error:
            raise self.run.stop(error) from None

    def _follow(self, function: Any, call: Signature, arguments: tuple, keywords: dict) -> Any:
        if call.view and arguments[0].layout == torch.strided:
            return call_wide(function, arguments, keywords)
        if call.random:
            raise Unfollowed("draws random numbers in evaluation mode")
        inputs = _tensors([*arguments, *keywords.values()])
        if not inputs or (call.operator is not None and call.operator.rule is None):
            return _without_rule(call, inputs, call_wide(function, arguments, keywords))

        given = dict(zip(call.names, arguments, strict=False)) | keywords
        targets = _tensors([given.get(name) for name in call.written])
        if any(shadows.is_weight(sparse.stored(target)) for target in targets):
            raise Unfollowed("writes to a weight in evaluation mode")
        plain = _plain(inputs)
        if call.operator is None and not plain and not all(self._is_exact(tensor) for tensor in inputs):
            raise _uncovered()
        if targets:  # The operands must be read before they are overwritten.
            if plain and _keeps_exact(call, targets):
                return call_wide(function, arguments, keywords)
            operands = self._operands(call, given)
            result = call_wide(function, arguments, keywords)
        else:
            result = call_wide(function, arguments, keywords)
            targets = _tensors(result if isinstance(result, tuple) else [result])
            if plain and _keeps_exact(call, targets):
                return result
            operands = self._operands(call, given)

        try:
            self._give_values(call, operands, len(arguments), targets)
        except _ENDING:
            raise
        except Exception as error:  # PyTorch has accepted the arguments, so the fault is the rule's.
            raise Unfollowed(f"is not covered in this form ({type(error).__name__}: {excerpt(error)})") from None
        return result

    def _give_values(self, call: Signature, operands: dict[str, Any], positional: int, targets: list[Tensor]) -> None:
        entries = sum(sparse.stored(target).numel() for target in targets)
        require_memory("the exact run", 8 * _WORKING_COPIES * self.run.draws.count * entries, self.memory)
        if _keeps_exact(call, targets) and _all_exact(operands):
            for target in map(sparse.stored, targets):
                shadows.write(target, self.run.constant(target.numpy(force=True)))
            return
        values = _apply(call, operands, positional)
        for target, value in zip(targets, values if isinstance(values, tuple) else (values,), strict=True):
            self._record(call, target, value)

    def _is_exact(self, tensor: Tensor) -> bool:
        return shadows.read(sparse.stored(tensor), self.run).exact

    def _operands(self, call: Signature, given: dict[str, Any]) -> dict[str, Any]:
        return {name: self._operand(call, name, x) for name, x in given.items() if name not in call.outputs}

    def _operand(self, call: Signature, name: str, argument: Any) -> Any:
        if type(argument) is list:
            return [self._operand(call, name, x) for x in argument]
        if not isinstance(argument, Tensor):
            return argument
        if argument.layout != torch.strided:
            entries = sparse.read(argument, self.run)
            return entries if call.operator is None or call.operator.sparse else sparse.dense(entries)
        if name in _INDEX_ARGUMENTS and shadows.shadow_of(argument) is None:
            return argument
        return shadows.read(argument, self.run)

    def _record(self, call: Signature, target: Tensor, value: Value | sparse.Entries | np.ndarray | None) -> None:
        if value is None:
            shadows.make_opaque(target, self.run.draws)
            return
        if target.layout != torch.strided:
            sparse.write(target, self.run.constant(value) if isinstance(value, np.ndarray) else value)
            return
        if isinstance(value, Value) and target.dtype == torch.bool:
            if not (call.operator and call.operator.truth):
                raise Unfollowed("is not covered for truth values that depend on the weights")
            if value.fixed:
                value = np.asarray(~value.equals_zero())
        if isinstance(value, np.ndarray):  # An exact decision overrules the one that the floats took.
            target.copy_(torch.tensor(value))
            value = self.run.constant(target.numpy(force=True))
        value = sparse.dense(value)
        if not value.fixed and not target.is_floating_point() and target.dtype not in (torch.bool, torch.int64):
            raise Unfollowed(f"gives {target.dtype} that depends on the weights")
        shadows.write(target, value)


def _tensors(arguments: Sequence[Any]) -> list[Tensor]:
    """The tensors among the arguments, and in those that are lists."""
    found = []
    for argument in arguments:
        if type(argument) in (list, tuple):
            found += [member for member in argument if isinstance(member, Tensor)]
        elif isinstance(argument, Tensor):
            found.append(argument)
    return found


def _without_rule(call: Signature, inputs: list[Tensor], result: Any) -> Any:
    """The result of an operator that reads no values."""
    if call.name.removeprefix("aten.") in _UNINITIALISED:
        return result.zero_()
    if isinstance(result, Tensor) and result.layout != torch.strided and _plain([result]) and not _plain(inputs):
        raise Unfollowed("makes a sparse tensor in a way that the exact run does not cover")
    return result


def _plain(tensors: list[Tensor]) -> bool:
    """Whether none has a shadow, so that all are exact as they stand."""
    return not any(shadows.shadow_of(sparse.stored(tensor)) for tensor in tensors)


def _keeps_exact(call: Signature, results: list[Tensor]) -> bool:
    """Whether PyTorch's own results are exact if the inputs are."""
    if call.operator and not call.operator.rounds:
        return True
    return not any(result.is_floating_point() or result.is_complex() for result in results)


def _all_exact(operands: Any) -> bool:
    if isinstance(operands, dict | list):
        return all(map(_all_exact, operands.values() if isinstance(operands, dict) else operands))
    if isinstance(operands, sparse.Entries):
        return operands.values.exact
    return not isinstance(operands, Value) or operands.exact


def _apply(call: Signature, operands: dict[str, Any], positional: int) -> Any:
    if call.operator is None or call.operator.rule is None:
        raise _uncovered()
    arguments = list(operands.values())[:positional]
    keywords = dict(list(operands.items())[positional:])
    if not _accepts(call.operator.rule, positional, tuple(keywords)):
        raise Unfollowed(f"is not covered with the arguments {', '.join(operands)}")
    return call.operator.rule(*arguments, **keywords)


@cache
def _accepts(rule: Any, positional: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(rule).bind(*range(positional), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _uncovered() -> Unfollowed:
    return Unfollowed("is an operator that the exact run does not cover")
