"""Run a function on a GPU from a recording of its kernels, a CUDA graph.

A step of a small network has hundreds of kernels, and Python takes far longer to start each than the GPU to run it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor


@dataclass(frozen=True)
class _Recording:
    """The kernels always read and write these same tensors."""

    kernels: Any
    inputs: list[Tensor]
    outputs: list[Tensor]


class Replayed:
    """A function of tensors, recorded once for each set of input shapes. The next call may overwrite its outputs.

    It must not read a value back from the GPU, since no Python runs in a replay.
    """

    def __init__(self, function: Callable[..., list[Tensor]], device: str) -> None:
        self.function = function
        self.device = device
        self.stream = torch.cuda.Stream(device)  # The default stream cannot be recorded.
        self.memory_pool = torch.cuda.graph_pool_handle()  # One recording runs at a time, so all share their memory.
        self.recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    def __call__(self, *inputs: Tensor) -> list[Tensor]:
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(self.device):
            if shapes not in self.recordings:
                outputs = self._run_directly(inputs)
                self.recordings[shapes] = self._record(inputs)
                return outputs
            recording = self.recordings[shapes]
            for recorded, given in zip(recording.inputs, inputs, strict=True):
                recorded.copy_(given)
            recording.kernels.replay()
            return recording.outputs

    def _run_directly(self, inputs: tuple[Tensor, ...]) -> list[Tensor]:
        """This first run also lets CUDA's libraries set themselves up, which they cannot do in a recording."""
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            outputs = self.function(*inputs)
        torch.cuda.current_stream().wait_stream(self.stream)
        return outputs

    def _record(self, inputs: tuple[Tensor, ...]) -> _Recording:
        """No kernel runs while it is recorded."""
        kernels = torch.cuda.CUDAGraph()
        own_inputs = [tensor.clone() for tensor in inputs]
        with torch.cuda.graph(kernels, self.memory_pool, self.stream):
            outputs = self.function(*own_inputs)
        return _Recording(kernels, own_inputs, outputs)
