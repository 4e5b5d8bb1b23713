"""Following a run in floats through the submodules, to say in which of them a fault begins."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import float_tensors

PRE_TRANSFORM = "the pre-transform"

_OWN_FORWARD = "forward"
_TOLERANCE = 1e-7

Correspond = Callable[[np.ndarray, np.ndarray], bool]
"""Whether an array of one run is what the same step of another run makes us expect."""


@dataclass(frozen=True)
class _Step:
    """Floats that went into a submodule or came out of it, and the module whose own code made them."""

    maker: str
    arrays: list[np.ndarray]


def where_runs_part(model: Model, first: Sequence[Graph], second: Sequence[Graph], correspond: Correspond) -> str:
    """The first submodule in which the runs on two batches no longer correspond."""
    for ours, theirs in zip(_steps(model, first)[0], _steps(model, second)[0], strict=False):
        if ours.maker != theirs.maker:
            break
        if not all(correspond(a, b) for a, b in zip(ours.arrays, theirs.arrays, strict=False)):
            return ours.maker
    return _OWN_FORWARD


def where_run_breaks(model: Model, batch: Sequence[Graph]) -> str:
    """The submodule that raises, or else the first that makes NaN, or else ∞, which a mask may hold by right."""
    steps, unfinished = _steps(model, batch)
    if unfinished:
        return unfinished
    for is_broken in (np.isnan, np.isinf):
        for step in steps:
            if any(is_broken(array).any() for array in step.arrays):
                return step.maker
    return _OWN_FORWARD


def are_close(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and np.allclose(a, b, rtol=0, atol=_allowed_difference(a), equal_nan=True)


def have_same_entries(a: np.ndarray, b: np.ndarray) -> bool:
    return are_close(np.sort(a, axis=None), np.sort(b, axis=None))


def are_among(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether each finite entry of a is in b."""
    wanted, present = a[np.isfinite(a)], np.sort(np.append(b[np.isfinite(b)], np.inf))
    allowed = _allowed_difference(a)
    return bool((present[np.searchsorted(present, wanted - allowed)] <= wanted + allowed).all())


def submodules(module: nn.Module) -> dict[str, nn.Module]:
    """Those that take hooks, by the names that messages give them."""
    named = ((name, part) for name, part in module.named_modules() if name)
    return {
        f"{name} ({type(part).__name__})": part for name, part in named if not isinstance(part, torch.jit.ScriptModule)
    }


def _allowed_difference(array: np.ndarray) -> float:
    return _TOLERANCE * float(np.abs(array[np.isfinite(array)]).max(initial=1))


def _steps(model: Model, batch: Sequence[Graph]) -> tuple[list[_Step], str]:
    """The steps of one run; and if it raises, the submodule that was running."""
    steps: list[_Step] = []
    running = [_OWN_FORWARD]

    def enter(name: str, module: nn.Module, arguments: Any) -> None:
        steps.append(_Step(running[-1], _arrays(arguments)))
        running.append(name)

    def leave(module: nn.Module, arguments: Any, result: Any) -> None:
        steps.append(_Step(running.pop(), _arrays([result])))

    with ExitStack() as hooks, suppress(ModelFailed):
        for name, part in submodules(model.module).items():
            hooks.enter_context(part.register_forward_pre_hook(partial(enter, name)))
            hooks.enter_context(part.register_forward_hook(leave))
        tensors = model.inputs.for_floats(batch)
        running.append(PRE_TRANSFORM if model.spec.pre_transform else _OWN_FORWARD)
        arguments = model.arguments_for(tensors)
        if running.pop() == PRE_TRANSFORM:
            by_name = arguments.to_dict() if hasattr(arguments, "to_dict") else arguments
            steps.append(_Step(PRE_TRANSFORM, _arrays([by_name])))
        model.floats_from(arguments, tensors)
        return steps, ""
    return steps, running[-1]


def _arrays(values: Any) -> list[np.ndarray]:
    return [tensor.detach().double().numpy(force=True).copy() for tensor in float_tensors(values)]
