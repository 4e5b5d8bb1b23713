"""The ways in which values leave a tensor without any operator, such as `item()` and `numpy()`.

The exact run would lose track of them, so only values that are exact as floats may leave.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from lgpe_cli.residues import shadows
from lgpe_cli.residues.calls import signature, tensors_among
from lgpe_cli.residues.operators.decisions import read_out
from lgpe_cli.residues.stops import ExactRunStopped, UnsupportedOperation
from lgpe_cli.residues.torch_internals import (
    also_in_backward_passes,
    extension_overload,
    stored_values,
    without_dispatch_modes,
)
from lgpe_cli.residues.values import ExactRun

_TO_NUMBERS = {Tensor.item, Tensor.tolist, Tensor.__bool__, Tensor.__int__, Tensor.__index__, Tensor.__float__}
_TO_MEMORY = {Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.__reduce_ex__}
_BY_CALLBACK = {Tensor.apply_, Tensor.map_, Tensor.map2_}
_FROM_LISTS = {torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor, Tensor.new}
_BACKWARD_PASSES = {torch.autograd.grad, torch.autograd.backward, Tensor.backward}
_GUARDED = {Tensor.__deepcopy__, *_BACKWARD_PASSES, *_TO_NUMBERS, *_TO_MEMORY, *_BY_CALLBACK, *_FROM_LISTS}


class EscapeGuard(TorchFunctionMode):
    """Sees each Python call on a tensor, and stops the run at one that would let an inexact value escape.

    Its mere presence also turns off PyTorch's fused paths for attention, so that the plain operators run.
    """

    def __init__(self, run: ExactRun, follow: Callable[[Any, tuple, dict], Any]) -> None:
        super().__init__()
        self.run = run
        self.follow = follow

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: dict | None = None) -> Any:
        kwargs = kwargs or {}
        if extension := extension_overload(function):
            return self._follow_extension(extension, args, kwargs)
        if function not in _GUARDED:
            return function(*args, **kwargs)
        if function is Tensor.__deepcopy__:  # PyTorch would copy the bytes of the storage.
            return args[0].detach().clone().requires_grad_(args[0].requires_grad)
        if function in _BACKWARD_PASSES:
            with also_in_backward_passes(self):
                return function(*args, **kwargs)
        if function in _TO_NUMBERS:
            self._require_exact(function, args[0])
        elif function in _FROM_LISTS:
            for argument in (*args, *kwargs.values()):
                if isinstance(argument, list | tuple):
                    self._require_exact(function, argument)
        elif function in _TO_MEMORY or function in _BY_CALLBACK:
            self._require_exact(function, args)
            if shadows.shadow_of(stored_values(args[0])):  # A write to this memory would go unseen.
                return self._on_copy(function, args, kwargs)
        return function(*args, **kwargs)

    def _follow_extension(self, overload: Any, arguments: tuple, keywords: dict) -> Any:
        """Another package's operator may read the floats in compiled code. So may the code for its gradient."""

        def stop(gradients: Any) -> None:
            raise self.run.stop(
                ExactRunStopped(signature(overload).name, "has a gradient that the exact run does not cover")
            )

        with without_dispatch_modes():
            result = self.follow(overload, arguments, keywords)
        for tensor in tensors_among([result]):
            if tensor.grad_fn is not None:
                tensor.grad_fn.register_prehook(stop)
        return result

    def _require_exact(self, function: Any, argument: Any) -> None:
        if isinstance(argument, list | tuple):
            for member in argument:
                if isinstance(member, Tensor | list | tuple):
                    self._require_exact(function, member)
        elif shadows.shadow_of(stored_values(argument)):
            try:
                with without_dispatch_modes():
                    if not shadows.read(stored_values(argument), self.run).exact:
                        read_out()
            except UnsupportedOperation as reason:
                raise self.run.stop(ExactRunStopped(f"{function.__name__}()", reason)) from None

    def _on_copy(self, function: Any, args: tuple, kwargs: dict) -> Any:
        """NumPy gets a read-only copy of a tensor that has a shadow."""
        if function not in (Tensor.numpy, Tensor.__array__):
            reason = "shares memory with values that depend on the weights"
            raise self.run.stop(ExactRunStopped(f"{function.__name__}()", reason))
        array = function(args[0].clone(), *args[1:], **kwargs)
        array.flags.writeable = False
        return array
