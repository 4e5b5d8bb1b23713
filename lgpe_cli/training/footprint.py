"""How much memory a network needs, on a processor or a GPU."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from lgpe_cli.models.building import inner_shape
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Shape, relative_channels
from lgpe_cli.networks.catalogue import MODELS
from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.support.errors import require_memory
from lgpe_cli.training.devices import is_gpu

_USER_FLOATS = 64  # A guess at what a user's model keeps for each pair of nodes.
_NODE_FLOATS = 16  # What a layer keeps for each node and channel.
_WEIGHT_MATRICES = 32  # A layer's square matrices, with their gradients and Adam's two moments.
# The pairs of nodes to evaluate together: few enough for a processor's cache, and enough to fill a GPU.
_CPU_NODE_PAIRS = 2**14
_GPU_NODE_PAIRS = 2**21


@dataclass(frozen=True)
class Footprint:
    """About how many bytes a model takes on graphs of some size."""

    what: str
    nodes: int
    weights: float
    stored_graph: float
    """The input of one graph."""
    running_graph: float
    """What the network holds for one graph in a training step."""
    forward_graph: float
    """The same if no backward pass follows, so that each layer's tensors are freed in turn."""

    @classmethod
    def of(cls, spec: ModelSpec, shape: Shape, nodes: int) -> "Footprint":
        recipe = spec.recipe
        size = np.dtype(recipe.dtype).itemsize
        channels = relative_channels(inner_shape(spec, shape))

        def floats_held(recipe: Recipe) -> float:
            kept = _USER_FLOATS if spec.code else MODELS[spec.model].floats(recipe, channels)
            return nodes**2 * (kept + 2 * channels) + nodes * _NODE_FLOATS * recipe.layers * recipe.width

        running = floats_held(recipe)
        forward = floats_held(replace(recipe, layers=1, egn_layers=1))
        stored = nodes**2 * (1 + shape.rpe + shape.edge_labels) + nodes * (shape.x + shape.ape)
        weights = _WEIGHT_MATRICES * recipe.layers * recipe.width**2
        what = f"training {spec.label} on graphs of {nodes} nodes"
        return cls(what, nodes, size * weights, size * stored, size * running, size * forward)

    def require_room(self, running: int, stored: int, device: str, memory: float | None, backward: bool = True) -> None:
        """Refuse to run the network on so many graphs, with the inputs of `stored` graphs at hand, unless it fits."""
        resting = self.weights + stored * self.stored_graph
        peak = resting + running * (self.running_graph if backward else self.forward_graph)
        if is_gpu(device):
            require_memory(self.what, resting, memory)
            require_memory(f"{self.what}, on the GPU,", peak, _free_on_gpu(device))
        else:
            require_memory(self.what, peak, memory)

    def graphs_at_once(self, stored: int, device: str) -> int:
        """How many graphs to evaluate together. On a GPU they are no more than fit beside the `stored` inputs."""
        node_pairs = max(1, self.nodes**2)
        if not is_gpu(device):
            return max(1, _CPU_NODE_PAIRS // node_pairs)
        room = _free_on_gpu(device) - self.weights - stored * self.stored_graph
        fitting = int(room / max(1.0, self.stored_graph + self.running_graph))
        return max(1, min(fitting, _GPU_NODE_PAIRS // node_pairs))


def _free_on_gpu(device: str) -> int:
    """What the driver has free, and what PyTorch has kept from earlier jobs."""
    return torch.cuda.mem_get_info(torch.device(device).index)[0] + torch.cuda.memory_reserved(device)
