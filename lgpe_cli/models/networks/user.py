"""A user's own module, dense or from PyTorch Geometric."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.models.batch import Batch, Shape
from lgpe_cli.models.geometric import collate, explained
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.usercode import UserCode

_FORMATS = ("dense", "pyg")


class UserModel(nn.Module):
    """Calls `factory(in_dim, out_dim, **arguments)`, and gives the module batches in the format that it reads.

    Any absolute encoding is appended to `x`. A factory that names `ape_dim`, `rpe_dim` or `edge_dim` gets them too.
    """

    def __init__(
        self, shape: Shape, code: UserCode, arguments: Mapping[str, Any], has_pre_transform: bool = False
    ) -> None:
        super().__init__()
        self.source = code.spec
        self.out = shape.out
        with explained(self.source, "building the model"):
            factory = code.function()
            offered = {"ape_dim": shape.ape, "rpe_dim": shape.rpe, "edge_dim": shape.edge_labels}
            widths = {key: offered[key] for key in inspect.signature(factory).parameters if key in offered}
            self.module = factory(shape.x + shape.ape, shape.out, **widths, **arguments)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{code.spec} returned {type(self.module).__name__}, not a torch.nn.Module")
        likely = "pyg" if has_pre_transform or _passes_messages(self.module) else "dense"
        self.format = getattr(self.module, "batch_format", likely)
        if self.format not in _FORMATS:
            raise unknown("batch_format", self.format, _FORMATS)
        if has_pre_transform and self.format == "dense":
            raise InputError(f"{code.spec} asks for dense batches, and --pre-transform makes PyTorch Geometric's")

    def forward(self, batch: Batch) -> Tensor:
        with explained(self.source, f"on a {self.format} batch"):
            if self.format == "pyg":
                out = self.module(collate(batch))
            else:
                out = self.module(replace(batch, x=torch.cat([batch.x, batch.ape], -1)))
        wanted = (len(batch), self.out)
        if not isinstance(out, Tensor) or out.shape != wanted or not out.is_floating_point():
            came = f"{out.dtype} of shape {tuple(out.shape)}" if isinstance(out, Tensor) else type(out).__name__
            raise InputError(f"{self.source} must return one vector a graph, floats of shape {wanted}, not {came}")
        return out


def _passes_messages(module: nn.Module) -> bool:
    layers = sys.modules.get("torch_geometric.nn")
    return layers is not None and any(isinstance(part, layers.MessagePassing) for part in module.modules())
