"""What each submodule returns, compared between two graphs without regard to the order of the nodes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import _disable_current_modes

from lgpe_cli.models.ceiling.subject import CodedGraph, Subject
from lgpe_cli.models.networks.user import UserModel
from lgpe_cli.residues import shadows, sparse
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.operators.reductions import total
from lgpe_cli.residues.values import Pass


@dataclass(frozen=True)
class Step:
    """One call of a submodule, with a fingerprint of the multiset of the floats that it returned."""

    name: str
    fingerprint: tuple[bytes, ...]


def differences(subject: Subject, first: CodedGraph, second: CodedGraph, draws: Draws) -> list[tuple[str, bool]]:
    """Each call of a submodule on the first graph, in the order of return, and whether the second graph's differs."""
    ours, theirs = _trace(subject, first, draws), _trace(subject, second, draws)
    our_calls, their_calls = _by_name(ours), _by_name(theirs)
    # A loop over the nodes makes the same calls in another order, which is no difference.
    differing = {name for name, calls in our_calls.items() if sorted(calls) != sorted(their_calls.get(name, []))}
    result = []
    for step in ours:
        remaining = their_calls.get(step.name)
        counterpart = remaining.pop(0) if remaining else None
        result.append((step.name, step.name in differing and step.fingerprint != counterpart))
    return result


def _by_name(steps: list[Step]) -> dict[str, list[tuple[bytes, ...]]]:
    calls: dict[str, list[tuple[bytes, ...]]] = {}
    for step in steps:
        calls.setdefault(step.name, []).append(step.fingerprint)
    return calls


def _trace(subject: Subject, given: CodedGraph, draws: Draws) -> list[Step]:
    run, steps = Pass(draws), list[Step]()

    def record(name: str, module: nn.Module, arguments: Any, result: Any) -> None:
        with torch._C.DisableTorchFunction(), _disable_current_modes():
            values = [shadows.read(sparse.stored(tensor), run) for tensor in _floats(result)]
            steps.append(Step(name, tuple(total(value.image("trace")).residues.tobytes() for value in values)))

    own = subject.module.module if isinstance(subject.module, UserModel) else subject.module
    hooks = [
        module.register_forward_hook(partial(record, f"{name} ({type(module).__name__})"))
        for name, module in own.named_modules()
        if name and not isinstance(module, torch.jit.ScriptModule)
    ]
    try:
        subject.output(given, run)
    finally:
        for hook in hooks:
            hook.remove()
    return steps


def _floats(result: Any) -> Iterator[Tensor]:
    if hasattr(result, "to_dict"):  # PyTorch Geometric's `Data`.
        result = result.to_dict()
    if isinstance(result, Mapping):
        result = list(result.values())
    if isinstance(result, list | tuple):
        for member in result:
            yield from _floats(member)
    elif isinstance(result, Tensor) and result.is_floating_point():
        yield result
