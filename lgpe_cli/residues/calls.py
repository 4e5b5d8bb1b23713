"""One call of one of PyTorch's operators: its operands, its rule, and PyTorch's own result or a blank in its place."""

import inspect
import math
import mmap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

from lgpe_cli.residues.operators.table import OPERATORS, Operator
from lgpe_cli.residues.precision import call_in_float64
from lgpe_cli.residues.stops import UnsupportedOperation, uncovered_operator_error
from lgpe_cli.residues.torch_internals import schema_of

FEWEST_ENTRIES_FOR_A_BLANK = 2**14
"""On smaller operands, PyTorch computes the floats sooner than a blank is made."""

_NOT_YET_RUN = object()


@dataclass(frozen=True)
class OperatorSignature:
    """What an exact run needs to know of one overload of an operator."""

    name: str
    key: str
    """Its name in the table of operators: `add` for both `aten.add` and `aten.add_`."""
    operator: Operator | None
    """Its entry in that table."""
    names: tuple[str, ...]
    """The names of all its arguments."""
    written: tuple[str, ...]
    """The arguments that it overwrites."""
    outputs: tuple[str, ...]
    """The arguments that only receive a result, such as `out`."""
    view: bool
    pointwise: bool
    random: bool


@cache
def signature(overload: Any) -> OperatorSignature:
    schema = schema_of(overload)
    name = schema.name.replace("::", ".")
    key = name.removeprefix("aten.").removesuffix("_")
    return OperatorSignature(
        name,
        key,
        OPERATORS.get(key),
        tuple(argument.name for argument in schema.arguments),
        tuple(argument.name for argument in schema.arguments if argument.alias_info and argument.alias_info.is_write),
        tuple(argument.name for argument in schema.arguments if argument.is_out),
        view=overload.is_view or torch.Tag.inplace_view in overload.tags,
        pointwise=torch.Tag.pointwise in overload.tags and key != "equal",
        random=key not in OPERATORS and torch.Tag.nondeterministic_seeded in overload.tags,
    )


class OperatorCall:
    """`operands` has the arguments by name, `inputs` the tensors among them, and `written` those it overwrites."""

    def __init__(self, overload: Any, arguments: tuple, keywords: dict) -> None:
        self.overload, self.arguments, self.keywords = overload, arguments, keywords
        self.signature = signature(overload)
        self.operator = self.signature.operator
        self.operands = dict(zip(self.signature.names, arguments, strict=False), **keywords)
        self.inputs = tensors_among(self.operands.values())
        self.written = tensors_among(map(self.operands.get, self.signature.written))
        for name in self.signature.outputs:
            self.operands.pop(name, None)
        self._result: Any = _NOT_YET_RUN

    @property
    def result(self) -> Any:
        """PyTorch's result. The operator runs, and overwrites what it writes to, when this is first asked for."""
        if self._result is _NOT_YET_RUN:
            self._result = call_in_float64(self.overload, self.arguments, self.keywords)
        return self._result

    def use_blank_result(self) -> bool:
        """Give the result zeros for floats, if the operator would take long to compute them. Returns whether it did."""
        if not any(tensor.numel() >= FEWEST_ENTRIES_FOR_A_BLANK for tensor in self.inputs):
            return False
        blank = _blank_result(self.overload, self.arguments, self.keywords, bool(self.written))
        if blank is not None:
            self._result = blank
        return blank is not None

    @property
    def targets(self) -> list[Tensor]:
        """The tensors that get new values."""
        return self.written or tensors_among([self.result])

    def by_rule(self, operands: dict[str, Any]) -> tuple:
        """The rule's value for each target, on these exact operands."""
        if self.operator is None or self.operator.rule is None:
            raise uncovered_operator_error()
        positional = len(self.arguments)
        if not _accepts(self.operator.rule, positional, tuple(operands)[positional:]):
            raise UnsupportedOperation(f"is not covered with the arguments {', '.join(operands)}")
        values = self.with_operands(self.operator.rule, operands)
        return values if isinstance(values, tuple) else (values,)

    def with_operands(self, function: Callable[..., Any], operands: dict[str, Any]) -> Any:
        """Call a function with each operand by position or by keyword, as the operator was."""
        positional = len(self.arguments)
        if positional == len(operands):
            return function(*operands.values())
        return function(*list(operands.values())[:positional], **dict(list(operands.items())[positional:]))

    def operands_with(self, stand_in: Callable[[str, Tensor], Any]) -> dict[str, Any]:
        """The operands, with what `stand_in` makes of each tensor and its name."""
        operands = dict(self.operands)
        for name, operand in self.operands.items():
            if isinstance(operand, Tensor):
                operands[name] = stand_in(name, operand)
            elif type(operand) is list:
                operands[name] = [stand_in(name, x) if isinstance(x, Tensor) else x for x in operand]
        return operands


def tensors_among(arguments: Iterable[Any]) -> list[Tensor]:
    """The tensors among the arguments, and in those that are lists."""
    tensors = []
    for argument in arguments:
        if isinstance(argument, Tensor):
            tensors.append(argument)
        elif isinstance(argument, (list, tuple)):
            tensors += [member for member in argument if isinstance(member, Tensor)]
    return tensors


@cache
def _accepts(rule: Any, positional: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(rule).bind(*range(positional), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


# Blank results: PyTorch's own shapes, strides and types, with no float computed.


class _Layout(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype


def _blank_result(overload: Any, arguments: tuple, keywords: dict, in_place: bool) -> Any:
    """Zeros, or the first argument as it is. None if the operator must run, as it must to raise its own error."""
    layouts = _result_layouts(overload, _as_layouts(arguments), _as_layouts(tuple(keywords.items())))
    if layouts is None:
        return None
    if in_place:
        return arguments[0]
    return _zeros(layouts) if isinstance(layouts, _Layout) else tuple(map(_zeros, layouts))


@lru_cache(maxsize=256)
def _result_layouts(overload: Any, arguments: tuple, keywords: tuple) -> Any:
    """PyTorch's meta device works out shapes, strides and types without any data."""
    try:
        return _as_layouts(overload(*_as_meta_tensors(arguments), **dict(_as_meta_tensors(keywords))))
    except Exception:
        return None


def _as_layouts(x: Any) -> Any:
    if isinstance(x, Tensor):
        return _Layout(x.shape, x.stride(), x.dtype)
    if isinstance(x, (list, tuple)):
        return tuple(map(_as_layouts, x))
    return _TypedNumber(x, type(x)) if isinstance(x, (int, float)) else x


class _TypedNumber(NamedTuple):
    """A cache would take 1 and 1.0 for the same, though they give results of different types."""

    value: float
    kind: type


def _as_meta_tensors(x: Any) -> Any:
    if isinstance(x, _Layout):
        return torch.empty_strided(x.shape, x.strides, dtype=x.dtype, device="meta")
    if isinstance(x, _TypedNumber):
        return x.value
    return list(map(_as_meta_tensors, x)) if isinstance(x, tuple) else x


def _zeros(layout: _Layout) -> Tensor:
    """Newly mapped pages hold zeros, and take neither time nor memory until they are written to."""
    pages = mmap.mmap(-1, max(1, math.prod(layout.shape) * layout.dtype.itemsize), access=mmap.ACCESS_COPY)
    memory = torch.frombuffer(pages, dtype=torch.uint8).untyped_storage()
    return torch.empty(0, dtype=layout.dtype).set_(memory, 0, layout.shape, layout.strides)
