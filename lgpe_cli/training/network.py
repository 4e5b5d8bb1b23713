"""A model as training takes it: a module from a `Batch` to one vector a graph, built reproducibly."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.batch import Fields, ModelFailed, explained
from lgpe_cli.models.blueprint import convert
from lgpe_cli.models.discovery import Found, Wanted, discover
from lgpe_cli.models.features import Features
from lgpe_cli.models.inputs import Inputs, tensors_of
from lgpe_cli.models.model import Rows
from lgpe_cli.models.network import built_in_network, inner_shape, with_learned_encoding
from lgpe_cli.models.source import build_source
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
    found: Found | None
    """How a user's model is called."""

    @classmethod
    def of(
        cls, spec: ModelSpec, graphs: Sequence[Graph], features: Features, out: int, device: str = "cpu"
    ) -> "Trainable":
        found = None
        if spec.code:
            wanted = Wanted(out, dtype=getattr(torch, spec.recipe.dtype), device=device)
            found = discover(Inputs.of(spec, graphs, features), graphs, wanted)
            if (level := found.runner.model.level) is not Rows.GRAPH:
                cause = f"{spec.label} has a row for each {level.value}, and training needs graphs"
                raise InputError(f"{cause}; pool them with {option('call')}")
            head = "" if found.width == out else f"; a learned linear map takes its width from {found.width} to {out}"
            remark([found.note + head])
        return cls(spec, features, features.shape(out), device, found)

    def network(self) -> nn.Module:
        """A new one, with weights drawn from PyTorch's current random state."""
        if self.found:
            network: nn.Module = UserNetwork(self.found, self.shape.out)
        else:
            network = built_in_network(self.spec, inner_shape(self.spec, self.shape))
        return with_learned_encoding(self.spec, network).to(self.device, getattr(torch, self.spec.recipe.dtype))

    def batch(self, graphs: Sequence[Graph], values: Sequence[np.ndarray], prepared: Sequence[Fields] = ()) -> Batch:
        """`values` are those of the encoding. A caller may have `prepared` the graphs before."""
        batch = self.features.batch(graphs, values, self.spec.recipe.dtype, self.device)
        if self.found is None:
            return batch
        return replace(batch, graphs=tuple(prepared or map(self.prepared, graphs, values)))

    def prepared(self, graph: Graph, value: np.ndarray) -> Fields:
        """One graph as a user's model gets it."""
        assert self.found
        runner = self.found.runner
        given = runner.inputs.given(graph)
        if self.spec.encoding is None:
            return runner.prepared(tensors_of(given))
        return runner.prepared(runner.inputs.with_encoding(given, self.features.standardised(value, graph.n)))


class UserNetwork(nn.Module):
    """A user's module, called in its own way. If its width is not the task's, a linear map follows."""

    def __init__(self, found: Found, out: int) -> None:
        super().__init__()
        self.runner = found.runner
        blueprint = found.runner.blueprint
        self.module = build_source(blueprint.spec, blueprint.shape).module
        convert(self.module, blueprint.dtype, blueprint.device)
        self.head = nn.Identity() if found.width == out else nn.Linear(found.width, out)
        # Keeping code that says `.float()` in float64 slows every operator, so that begins only once the code fails.
        self.precision = default_dtype

    def forward(self, batch: Batch) -> Tensor:
        graphs = batch.graphs
        if self.runner.inputs.spec.kind == "spe":  # It has only now been computed.
            sizes = [graph["num_nodes"] for graph in graphs]
            graphs = tuple(
                g | {"rpe": psi[:n, :n].flatten(0, 1)} for g, psi, n in zip(graphs, batch.rpe, sizes, strict=True)
            )
        try:
            output = self._output(graphs)
        except ModelFailed:
            if self.precision is in_precision:
                raise
            self.precision = in_precision
            output = self._output(graphs)
        if len(graphs) > 1 and output.shape[:1] != (len(graphs),):
            raise ModelFailed(
                f"{self.runner.label} returned the shape {tuple(output.shape)} for a batch of {len(graphs)} graphs"
            )
        return self.head(output.reshape(len(graphs), -1))

    def _output(self, graphs: Sequence[Fields]) -> Tensor:
        model = self.runner.model
        with explained(self.runner.label, f"when called {model.call.text}"), self.precision(self.runner.dtype):
            return model.output(model.call.apply(self.module, model.call.collate(graphs)))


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
