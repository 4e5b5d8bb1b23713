"""A model as training takes it: a module from a `Batch` to one vector a graph, built reproducibly."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import ModelFailed, TorchGraph, blaming
from lgpe_cli.models.building import build, built_in_network, inner_shape, with_learned_encoding
from lgpe_cli.models.candidates import Purpose
from lgpe_cli.models.copying import convert
from lgpe_cli.models.features import Features
from lgpe_cli.models.inputs import InputFormat, tensors_of
from lgpe_cli.models.model import Model
from lgpe_cli.models.outputs import RowKind
from lgpe_cli.models.resolving import resolve
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Batch, Shape
from lgpe_cli.residues.precision import default_dtype, in_precision
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option


@dataclass(frozen=True)
class Trainable:
    """Makes the networks and the batches of one model on one task."""

    spec: ModelSpec
    features: Features
    shape: Shape
    device: str
    users_model: Model | None
    """How a user's model is built and called."""

    @classmethod
    def of(
        cls, spec: ModelSpec, graphs: Sequence[Graph], features: Features, out: int, device: str = "cpu"
    ) -> "Trainable":
        model = None
        if spec.code:
            purpose = Purpose(out, dtype=getattr(torch, spec.recipe.dtype), device=device)
            model = resolve(InputFormat.of(spec, graphs, features), graphs, purpose)
            model, about_outputs = model.with_outputs_for(RowKind.GRAPH)
            if model.row_kind is not RowKind.GRAPH:
                cause = f"{spec.label} has a row for each {model.row_kind.value}, and training needs graphs"
                raise InputError(f"{cause}; pool them with {option('call')}")
            width = _output_width(model)
            head = "" if width == out else f"; a learned linear map takes its width from {width} to {out}"
            remark([model.describe() + about_outputs + head])
        return cls(spec, features, features.shape(out), device, model)

    def network(self) -> nn.Module:
        """A new one, with weights drawn from PyTorch's current random state."""
        dtype = getattr(torch, self.spec.recipe.dtype)
        if self.users_model:
            network: nn.Module = UserNetwork(self.users_model, self.shape.out)
        else:
            network = built_in_network(self.spec, inner_shape(self.spec, self.shape))
        network = with_learned_encoding(self.spec, network)
        convert(network, dtype, self.device)
        return network

    def batch(
        self, graphs: Sequence[Graph], values: Sequence[np.ndarray], prepared: Sequence[TorchGraph] = ()
    ) -> Batch:
        """`values` are those of the encoding. A caller may have `prepared` the graphs before."""
        batch = self.features.batch(graphs, values, self.spec.recipe.dtype, self.device)
        if self.users_model is None:
            return batch
        return replace(batch, graphs=tuple(prepared or map(self.prepared, graphs, values)))

    def prepared(self, graph: Graph, value: np.ndarray) -> TorchGraph:
        """One graph as a user's model gets it."""
        model = self.users_model
        assert model
        graph = model.inputs.with_tensors(graph)
        if self.spec.encoding_of_each_run is None:
            return model.torch_graph(tensors_of(graph))
        return model.torch_graph(model.inputs.with_encoding(graph, self.features.standardised(value, graph.n)))


class UserNetwork(nn.Module):
    """A user's module, called in its own way. If its width is not the task's, a linear map follows."""

    def __init__(self, model: Model, out: int) -> None:
        super().__init__()
        self.model = model
        self.module = build(model.spec, model.shape).module
        width = _output_width(model)
        self.head = nn.Identity() if width == out else nn.Linear(width, out)
        # Keeping code that says `.float()` in float64 slows every operator, so that begins only once the code fails.
        self.precision = default_dtype

    def forward(self, batch: Batch) -> Tensor:
        graphs = batch.graphs
        if self.model.spec.kind == "spe":  # It has only now been computed.
            sizes = [graph["num_nodes"] for graph in graphs]
            graphs = tuple(
                g | {"rpe": psi[:n, :n].flatten(0, 1)} for g, psi, n in zip(graphs, batch.rpe, sizes, strict=True)
            )
        try:
            outputs = self._outputs(graphs)
        except ModelFailed:
            if self.precision is _widening:
                raise
            self.precision = _widening
            outputs = self._outputs(graphs)
        for output in outputs:
            if len(graphs) > 1 and output.shape[:1] != (len(graphs),):
                shape = tuple(output.shape)
                raise ModelFailed(f"{self.model.label} returned the shape {shape} for a batch of {len(graphs)} graphs")
        return self.head(torch.cat([output.reshape(len(graphs), -1) for output in outputs], dim=1))

    def _outputs(self, graphs: Sequence[TorchGraph]) -> list[Tensor]:
        model = self.model
        with blaming(model.label, f"when called {model.call.description}"), self.precision(model.dtype):
            return model.output_tensors(model.call.apply(self.module, model.call.collate(graphs, model.spec.roles)))


def _output_width(model: Model) -> int:
    return sum(math.prod(output.row_shape) for output in model.outputs)


@contextmanager
def _widening(dtype: torch.dtype) -> Iterator[None]:
    """The backward pass runs outside the block, so a narrow constant that it will need is saved wide."""

    def widened(tensor: Tensor) -> Tensor:
        return (tensor.to(dtype) if tensor.is_floating_point() else tensor).detach()

    with in_precision(dtype), torch.autograd.graph.saved_tensors_hooks(widened, lambda tensor: tensor):
        yield


@contextmanager
def seeded(spec: ModelSpec, *keys: int) -> Iterator[np.random.Generator]:
    """Seed PyTorch from the keys, and make the recipe's precision its default, as a user's own constants expect."""
    rng = np.random.default_rng([key % 2**64 for key in keys])
    seed = int(rng.integers(2**62))
    torch.manual_seed(seed)
    if spec.code:  # A user's model or pre-transform may draw from the other two global generators.
        random.seed(seed)
        np.random.seed(seed % 2**32)
    with default_dtype(getattr(torch, spec.recipe.dtype)):
        yield rng


def evaluate(model: nn.Module, batch: Batch) -> np.ndarray:
    """The model's outputs, (graph, channel), without dropout or gradients."""
    model.eval()
    with torch.no_grad():
        out = model(batch).cpu()
    return (out if out.dtype == torch.float64 else out.float()).numpy()
