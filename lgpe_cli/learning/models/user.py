"""A user's own module, dense or from PyTorch Geometric."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.errors import InputError, unknown
from lgpe_cli.learning.batch import Batch, Shape
from lgpe_cli.usercode import UserCode, explain

_FORMATS = ("dense", "pyg")


class UserModel(nn.Module):
    """Calls `factory(in_dim, out_dim, **arguments)`, and gives the module batches in the format that it reads.

    Any absolute encoding is appended to `x`. A factory that names `ape_dim`, `rpe_dim` or `edge_dim` gets them too.
    """

    def __init__(self, shape: Shape, code: UserCode, arguments: Mapping[str, Any]) -> None:
        super().__init__()
        self.source, self.out = code.spec, shape.out
        with self._explained("building the model"):
            factory = code.function()
            offered = {"ape_dim": shape.ape, "rpe_dim": shape.rpe, "edge_dim": shape.edge_labels}
            widths = {key: offered[key] for key in inspect.signature(factory).parameters if key in offered}
            self.module = factory(shape.x + shape.ape, shape.out, **widths, **arguments)
        if not isinstance(self.module, nn.Module):
            raise InputError(f"{code.spec} returned {type(self.module).__name__}, not a torch.nn.Module")
        self.format = getattr(self.module, "batch_format", "pyg" if _passes_messages(self.module) else "dense")
        if self.format not in _FORMATS:
            raise unknown("batch_format", self.format, _FORMATS)

    def forward(self, batch: Batch) -> Tensor:
        batch = replace(batch, x=torch.cat([batch.x, batch.ape], -1))
        with self._explained(f"on a {self.format} batch"):
            out = self.module(geometric(batch) if self.format == "pyg" else batch)
        wanted = (len(batch), self.out)
        if not isinstance(out, Tensor) or out.shape != wanted or not out.is_floating_point():
            came = f"{out.dtype} of shape {tuple(out.shape)}" if isinstance(out, Tensor) else type(out).__name__
            raise InputError(f"{self.source} must return one vector a graph, floats of shape {wanted}, not {came}")
        return out

    @contextmanager
    def _explained(self, when: str) -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (InputError, MemoryError, torch.cuda.OutOfMemoryError):
            raise
        except Exception as error:
            raise InputError(f"{self.source} failed {when}: {explain(error)}") from error


def geometric(batch: Batch) -> Any:
    """The same graphs as a PyTorch Geometric `Batch`. A relative encoding has a row for each column of `rpe_index`."""
    from torch_geometric import data

    graphs = []
    for i, n in enumerate(batch.mask.sum(1).tolist()):
        u, v = edges = batch.adjacency[i].nonzero().T
        graph = data.Data(x=batch.x[i, :n], edge_index=edges, ape=batch.ape[i, :n], num_nodes=n)
        if batch.edge_labels.shape[-1]:
            graph.edge_attr = batch.edge_labels[i, u, v]
        if batch.rpe.shape[-1]:
            graph.rpe_index = batch.mask.new_ones(n, n).nonzero().T
            graph.rpe = batch.rpe[i, :n, :n].flatten(0, 1)
        graphs.append(graph)
    return data.Batch.from_data_list(graphs)


def _passes_messages(module: nn.Module) -> bool:
    layers = sys.modules.get("torch_geometric.nn")
    return layers is not None and any(isinstance(part, layers.MessagePassing) for part in module.modules())
