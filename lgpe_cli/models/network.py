"""The built-in networks, and the learned encoding in front of any model."""

import importlib
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks import spe
from lgpe_cli.networks.batch import Shape
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.networks.published import conversions


def built_in_network(spec: ModelSpec, shape: Shape) -> nn.Module:
    """A new network for an `inner_shape`, with weights drawn from PyTorch's current random state."""
    package = "lgpe_cli.networks.published" if spec.as_published else "lgpe_cli.networks"
    module, name = MODELS[spec.model].network.split(".")
    return getattr(importlib.import_module(f"{package}.{module}"), name)(shape, spec.recipe)


def with_learned_encoding(spec: ModelSpec, network: nn.Module) -> nn.Module:
    if spec.kind != "spe":
        return network
    f = conversions.EigenvalueDeepSets(spec.recipe) if spec.as_published else spe.EigenvalueDeepSets()
    return spe.SPE(network, f)


def fixed_spectral_encoding(spec: ModelSpec, features: Features, graph: Graph, spectrum: np.ndarray) -> np.ndarray:
    """What the learned encoding gives for one setting of its weights, the same every time."""
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        encoder = with_learned_encoding(spec, nn.Identity()).double().eval()
        return encoder(features.batch([graph], [spectrum], "float64", "cpu")).rpe[0, : graph.n, : graph.n].numpy()


def encoding_channels(spec: ModelSpec, features: Features) -> int:
    shape = inner_shape(spec, features.shape(0))
    return shape.ape + shape.rpe


def inner_shape(spec: ModelSpec, shape: Shape) -> Shape:
    """What the model itself is given, once a learned encoding has been computed."""
    if spec.kind != "spe":
        return shape
    return replace(shape, rpe=spec.recipe.deepset_channels if spec.as_published else spe.CHANNELS)
