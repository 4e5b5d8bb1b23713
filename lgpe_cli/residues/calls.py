"""One call of one of PyTorch's operators."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from lgpe_cli.residues.blanks import blank_result
from lgpe_cli.residues.operators.table import OPERATORS, Operator
from lgpe_cli.residues.precision import call_wide
from lgpe_cli.residues.refusal import Unfollowed, uncovered
from lgpe_cli.residues.torch_internals import schema_of

_LARGE = 2**14
_NOT_YET_RUN = object()


@dataclass(frozen=True)
class Signature:
    """What an exact run needs to know of one overload of an operator."""

    name: str
    key: str
    """Its name in the tables."""
    operator: Operator | None
    names: tuple[str, ...]
    written: tuple[str, ...]
    outputs: tuple[str, ...]
    """The arguments that only receive a result, such as `out`."""
    view: bool
    pointwise: bool
    random: bool


@cache
def signature(function: Any) -> Signature:
    schema = schema_of(function)
    name = schema.name.replace("::", ".")
    key = name.removeprefix("aten.").removesuffix("_")
    return Signature(
        name,
        key,
        OPERATORS.get(key),
        tuple(argument.name for argument in schema.arguments),
        tuple(argument.name for argument in schema.arguments if argument.alias_info and argument.alias_info.is_write),
        tuple(argument.name for argument in schema.arguments if argument.is_out),
        view=function.is_view or torch.Tag.inplace_view in function.tags,
        pointwise=torch.Tag.pointwise in function.tags and key != "equal",
        random=key not in OPERATORS and torch.Tag.nondeterministic_seeded in function.tags,
    )


class Call:
    def __init__(self, function: Any, arguments: tuple, keywords: dict) -> None:
        self.function, self.arguments, self.keywords = function, arguments, keywords
        self.signature = signature(function)
        self.operator = self.signature.operator
        self.operands = dict(zip(self.signature.names, arguments, strict=False), **keywords)
        self.inputs = tensors_among(self.operands.values())
        self.written = tensors_among(map(self.operands.get, self.signature.written))
        for name in self.signature.outputs:
            self.operands.pop(name, None)
        self._result: Any = _NOT_YET_RUN

    @property
    def result(self) -> Any:
        """PyTorch's own. The operator runs, and overwrites what it writes to, when this is first asked for."""
        if self._result is _NOT_YET_RUN:
            self._result = call_wide(self.function, self.arguments, self.keywords)
        return self._result

    def spare_floats(self) -> bool:
        """For results whose floats mean nothing: give them none, if the operator would take long. Says whether so."""
        if not any(tensor.numel() >= _LARGE for tensor in self.inputs):
            return False
        blank = blank_result(self.function, self.arguments, self.keywords, bool(self.written))
        if blank is not None:
            self._result = blank
        return blank is not None

    @property
    def targets(self) -> list[Tensor]:
        """The tensors that get new values."""
        return self.written or tensors_among([self.result])

    def by_rule(self, operands: dict[str, Any]) -> tuple:
        """What the rule gives each target, with these in place of the call's own operands."""
        if self.operator is None or self.operator.rule is None:
            raise uncovered()
        positional = len(self.arguments)
        if not _accepts(self.operator.rule, positional, tuple(operands)[positional:]):
            raise Unfollowed(f"is not covered with the arguments {', '.join(operands)}")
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
    found = []
    for argument in arguments:
        if isinstance(argument, Tensor):
            found.append(argument)
        elif isinstance(argument, (list, tuple)):
            found += [member for member in argument if isinstance(member, Tensor)]
    return found


@cache
def _accepts(rule: Any, positional: int, keywords: tuple[str, ...]) -> bool:
    try:
        inspect.signature(rule).bind(*range(positional), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True
