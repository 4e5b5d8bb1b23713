"""Building a learner's network and running it, reproducibly and within the memory."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from lgpe_cli.errors import InputError, require_memory
from lgpe_cli.learning.batch import Batch, Shape, relative_channels
from lgpe_cli.learning.catalogue import MODELS
from lgpe_cli.learning.learner import Learner
from lgpe_cli.learning.models import spe
from lgpe_cli.learning.models.user import UserModel

_USER_FLOATS = 64  # A guess at what a user's model keeps for each pair of nodes.
_NODE_FLOATS = 16  # What a layer keeps for each node and channel.


def build(learner: Learner, shape: Shape) -> nn.Module:
    """A new network, with weights drawn from PyTorch's current random state."""
    inner = _inner(learner, shape)
    if learner.code:
        model: nn.Module = UserModel(inner, learner.code, learner.arguments)
    else:
        module, name = MODELS[learner.model].network.split(".")
        model = getattr(importlib.import_module(f"lgpe_cli.learning.models.{module}"), name)(inner, learner.recipe)
    model = spe.SPE(model) if learner.kind == "spe" else model
    return model.to(getattr(torch, learner.recipe.dtype))


def _inner(learner: Learner, shape: Shape) -> Shape:
    return replace(shape, rpe=spe.CHANNELS) if learner.kind == "spe" else shape


def choose_device(name: str) -> str:
    """`auto` is CUDA where there is one. Any other name is checked."""
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch cannot use the device {name!r} here; try auto, cpu or cuda") from None
    return name


def hardware(device: str) -> str:
    return torch.cuda.get_device_name(device) if device.startswith("cuda") else device


@contextmanager
def seeded(learner: Learner, *keys: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch from the keys, and make the recipe's precision its default, as a user's own constants expect."""
    rng, before = np.random.default_rng([key % 2**64 for key in keys]), torch.get_default_dtype()
    torch.manual_seed(int(rng.integers(2**62)))
    torch.set_default_dtype(getattr(torch, learner.recipe.dtype))
    try:
        yield rng
    finally:
        torch.set_default_dtype(before)


def warm_up() -> None:
    """The first optimiser that is built takes seconds, to import a compiler that we never use."""
    torch.optim.Adam([torch.zeros(1)])


def require_room(
    learner: Learner, shape: Shape, n: int, trained: int, stored: int, device: str, memory: float | None
) -> None:
    """Refuse a step on `trained` graphs of n nodes, with the inputs of `stored` graphs at hand, unless it fits."""
    recipe, channels = learner.recipe, relative_channels(_inner(learner, shape))
    floats = _USER_FLOATS if learner.code else MODELS[learner.model].floats(recipe, channels)
    step = trained * (n * n * (floats + 2 * channels) + n * _NODE_FLOATS * recipe.layers * recipe.width)
    inputs = stored * n * (n * (1 + shape.rpe + shape.edge_labels) + shape.x + shape.ape)
    weights = 32 * recipe.layers * recipe.width**2
    size, what = np.dtype(recipe.dtype).itemsize, f"training {learner.model} on graphs of {n} nodes"
    on_gpu = device.startswith("cuda")
    require_memory(what, size * (inputs + weights + (0 if on_gpu else step)), memory)
    if on_gpu:
        free = torch.cuda.mem_get_info(torch.device(device).index)[0] + torch.cuda.memory_reserved(device)
        require_memory(f"{what}, on the GPU,", size * (inputs + weights + step), free)


def graphs_at_once(n: int, device: str) -> int:
    """How many graphs of n nodes to evaluate together: few enough for a processor's cache, enough to fill a GPU."""
    return max(1, (2**14 if device == "cpu" else 2**21) // max(1, n * n))


def evaluate(model: nn.Module, batch: Batch) -> np.ndarray:
    """The model's outputs, without dropout or gradients."""
    model.eval()
    with torch.no_grad():
        out = model(batch).cpu()
    return (out if out.dtype == torch.float64 else out.float()).numpy()
