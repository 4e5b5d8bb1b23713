"""Operators that only copy entries. PyTorch's own operator moves the residues as it would the floats."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues.domains import Sign
from lgpe_cli.residues.draws import contiguous
from lgpe_cli.residues.refusal import learned_index
from lgpe_cli.residues.values import Value, common_height, common_sign, uniform


def move(name: str, *data: int) -> Callable[..., Value]:
    """The rule for an operator whose arguments at the positions `data` hold what it copies. It may also fill in 0."""
    operator = getattr(torch.ops.aten, name)

    def rule(*arguments: Any, **keywords: Any) -> Value:
        first = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
        numbers = {i: first.lift(x) for i, x in enumerate(arguments) if i in data and isinstance(x, int | float)}
        fixed_arguments = {i: positions(x) for i, x in enumerate(arguments) if i not in data}
        sources = [*numbers.values()]
        for i in data:
            if i < len(arguments) and i not in numbers:
                sources += arguments[i] if isinstance(arguments[i], list) else [arguments[i]]

        def moved(part: Callable[[Value], np.ndarray]) -> np.ndarray:
            """Apply the operator to one array of each source."""
            given = []
            for i, argument in enumerate(arguments):
                if i in fixed_arguments:
                    given.append(fixed_arguments[i])
                elif i in numbers:
                    given.append(part(numbers[i]).item())
                elif isinstance(argument, list):
                    given.append([_tensor(part(x)) for x in argument])
                else:
                    given.append(_tensor(part(argument)))
            return operator(*given, **keywords).numpy()

        residues = np.stack([moved(_draw(draw)) for draw in range(first.run.draws.count)])
        learned: bool | np.ndarray = not all(source.fixed for source in sources)
        if learned and not all(source.learned is True for source in sources):
            learned = uniform(moved(lambda x: np.broadcast_to(x.learned, x.shape)))
        special = moved(Value.specials) if any(source.special is not None for source in sources) else None
        partial = max(source.partial for source in sources)
        sign = common_sign(sources)
        if sign is Sign.POSITIVE and not residues[0].all():
            sign = Sign.NOT_NEGATIVE
        return Value(first.run, residues, common_height(sources), learned, partial, special, proved_sign=sign)

    return rule


def positions(argument: Any) -> Any:
    """An index, a mask or a list of them as PyTorch takes it. It must be the same for all weights."""
    if isinstance(argument, list):
        return [positions(x) for x in argument]
    if not isinstance(argument, Value):
        return argument
    if not argument.exact:
        raise learned_index()
    return torch.tensor(argument.floats, dtype=argument.dtype)


def _draw(draw: int) -> Callable[[Value], np.ndarray]:
    return lambda x: x.residues[draw]


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(contiguous(np.asarray(array)))
