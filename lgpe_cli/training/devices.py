"""Where a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option


def choose_device(name: str) -> str:
    """`auto` is CUDA where there is one. Any other name is checked."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise InputError(f"training cannot use the device {name!r}; choose auto, cpu or cuda")
    try:
        torch.ones(1, device=name).cpu()
    except (RuntimeError, AssertionError):
        raise InputError(f"PyTorch cannot use the device {name!r} here; try {option(device='auto')}") from None
    return name


def is_gpu(device: str) -> bool:
    return device.startswith("cuda")


def hardware(device: str) -> str:
    return torch.cuda.get_device_name(device) if is_gpu(device) else device


@contextmanager
def gpu_memory_errors() -> Iterator[None]:
    """Turn a full GPU into a `MemoryError`, which leaves one job undecided and fails nothing."""
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise MemoryError from error
