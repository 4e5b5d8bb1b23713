"""The first submodule in which two runs in floats part."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed
from lgpe_cli.models.model import tensors_in
from lgpe_cli.models.runner import Runner

OWN_FORWARD = "forward"
_TOLERANCE = 1e-7

Agree = Callable[[np.ndarray, np.ndarray], bool]


@dataclass(frozen=True)
class Step:
    """Floats that went into a submodule or came out of it, and the module whose own code made them."""

    maker: str
    arrays: list[np.ndarray]


def first_at_fault(runner: Runner, first: tuple[Graph, ...], second: tuple[Graph, ...], agree: Agree) -> str:
    """`agree` says whether an array of the run on the first batch corresponds to that of the run on the second."""
    for ours, theirs in zip(_steps(runner, first), _steps(runner, second), strict=False):
        if ours.maker != theirs.maker:
            break
        if not all(agree(a, b) for a, b in zip(ours.arrays, theirs.arrays, strict=False)):
            return ours.maker
    return OWN_FORWARD


def are_close(a: np.ndarray, b: np.ndarray) -> bool:
    return a.shape == b.shape and np.allclose(a, b, rtol=0, atol=_allowed(a), equal_nan=True)


def have_same_entries(a: np.ndarray, b: np.ndarray) -> bool:
    return are_close(np.sort(a, axis=None), np.sort(b, axis=None))


def are_among(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether each finite entry of a is in b."""
    wanted, present = a[np.isfinite(a)], np.sort(np.append(b[np.isfinite(b)], np.inf))
    return bool((present[np.searchsorted(present, wanted - _allowed(a))] <= wanted + _allowed(a)).all())


def _allowed(a: np.ndarray) -> float:
    return _TOLERANCE * float(np.abs(a[np.isfinite(a)]).max(initial=1))


def submodules(module: nn.Module) -> dict[str, nn.Module]:
    """Those that take hooks, by the names that messages give them."""
    named = ((name, part) for name, part in module.named_modules() if name)
    return {
        f"{name} ({type(part).__name__})": part for name, part in named if not isinstance(part, torch.jit.ScriptModule)
    }


def _steps(runner: Runner, batch: tuple[Graph, ...]) -> list[Step]:
    steps: list[Step] = []
    running = [OWN_FORWARD]

    def enter(name: str, module: nn.Module, arguments: Any) -> None:
        steps.append(Step(running[-1], _arrays(arguments)))
        running.append(name)

    def leave(module: nn.Module, arguments: Any, result: Any) -> None:
        steps.append(Step(running.pop(), _arrays([result])))

    with ExitStack() as hooks, suppress(ModelFailed):
        for name, part in submodules(runner.module).items():
            hooks.enter_context(part.register_forward_pre_hook(partial(enter, name)))
            hooks.enter_context(part.register_forward_hook(leave))
        runner.floats(runner.with_values(batch))
    return steps


def _arrays(values: Any) -> list[np.ndarray]:
    return [tensor.numpy(force=True).copy() for tensor in tensors_in(values)]
