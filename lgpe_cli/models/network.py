"""Building a model's network and running it, reproducibly."""

import importlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from lgpe_cli.models.batch import Batch, Shape
from lgpe_cli.models.catalogue import MODELS
from lgpe_cli.models.networks import spe
from lgpe_cli.models.networks.user import UserModel
from lgpe_cli.models.published import conversions
from lgpe_cli.models.spec import ModelSpec


def build(spec: ModelSpec, shape: Shape) -> nn.Module:
    """A new network, with weights drawn from PyTorch's current random state."""
    inner = inner_shape(spec, shape)
    if spec.code:
        model: nn.Module = UserModel(inner, spec.code, spec.arguments, bool(spec.pre_transform))
    else:
        package = "published" if spec.as_published else "networks"
        module, name = MODELS[spec.model].network.split(".")
        model = getattr(importlib.import_module(f"lgpe_cli.models.{package}.{module}"), name)(inner, spec.recipe)
    if spec.kind == "spe":
        f = conversions.EigenvalueDeepSets(spec.recipe) if spec.as_published else spe.EigenvalueDeepSets()
        model = spe.SPE(model, f)
    return model.to(getattr(torch, spec.recipe.dtype))


def inner_shape(spec: ModelSpec, shape: Shape) -> Shape:
    """What the model itself is given, once a learned encoding has been computed."""
    if spec.kind != "spe":
        return shape
    return replace(shape, rpe=spec.recipe.deepset_channels if spec.as_published else spe.CHANNELS)


@contextmanager
def seeded(spec: ModelSpec, *keys: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch from the keys, and make the recipe's precision its default, as a user's own constants expect."""
    rng = np.random.default_rng([key % 2**64 for key in keys])
    seed = int(rng.integers(2**62))
    torch.manual_seed(seed)
    if spec.code:  # A user's model or pre-transform may draw from the other two global generators.
        random.seed(seed)
        np.random.seed(seed % 2**32)
    before = torch.get_default_dtype()
    torch.set_default_dtype(getattr(torch, spec.recipe.dtype))
    try:
        yield rng
    finally:
        torch.set_default_dtype(before)


def evaluate(model: nn.Module, batch: Batch) -> np.ndarray:
    """The model's outputs, (graph, channel), without dropout or gradients."""
    model.eval()
    with torch.no_grad():
        out = model(batch).cpu()
    return (out if out.dtype == torch.float64 else out.float()).numpy()
