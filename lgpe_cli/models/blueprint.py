"""All that it takes to make a model's module again, the same every time."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.models.checkpoint import load_checkpoint
from lgpe_cli.models.network import built_in_network
from lgpe_cli.models.source import Built, build_source
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape
from lgpe_cli.residues.precision import in_precision


@dataclass(frozen=True)
class Blueprint:
    spec: ModelSpec
    shape: Shape
    dtype: torch.dtype = torch.float64
    device: str = "cpu"
    state: Mapping[str, Any] | None = None
    """For a module with lazy layers, the weights that they made on their first graph."""

    def build(self) -> Built:
        """A module in evaluation mode. Any random constants in it are drawn from one seed."""
        spec = self.spec
        with fixed_seeds(), in_precision(self.dtype):
            built = (
                build_source(spec, self.shape) if spec.code else Built(built_in_network(spec, self.shape), spec.model)
            )
        if spec.usage.checkpoint:
            load_checkpoint(spec.usage.checkpoint, built.module)
        precision = next((x.dtype for x in built.module.parameters() if x.is_floating_point()), self.dtype)
        convert(built.module, self.dtype, self.device)
        if self.state:
            built.module.load_state_dict(self.state)
        built.module.eval()
        return replace(built, precision=precision)


def convert(module: nn.Module, dtype: torch.dtype, device: str) -> None:
    """Put the module in this precision and on this device, with the tensors that it keeps outside its buffers."""
    for part in module.to(device, dtype).modules():
        for name, x in vars(part).items():
            if isinstance(x, Tensor) and not nn.parameter.is_lazy(x):
                vars(part)[name] = x.detach().to(device, dtype if x.is_floating_point() else None)


@contextmanager
def fixed_seeds() -> Iterator[None]:
    """Seed the global generators, and put them back afterwards."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            random.seed(0)
            np.random.seed(0)
            torch.default_generator.manual_seed(0)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
