"""Running a generated model in plain PyTorch. Nothing here imports lgpe."""

import inspect

import torch
from torch import nn
from torch_geometric.data import Batch

from .inputs import EXAMPLES


def call(module, batch):
    """The module's outputs, as a list."""
    names = inspect.signature(module.forward).parameters
    result = module(batch) if "data" in names else module(**{name: batch[name] for name in names if name in batch})
    if isinstance(result, torch.Tensor):
        return [result]
    return list(result.values() if isinstance(result, dict) else result)


def run(module, graphs):
    return call(module, Batch.from_data_list([graph.clone() for graph in graphs]))


def new_module(design, in_width=None):
    """The module as it is built, with any lazy weights filled in. It has not run yet."""
    module = design.build()
    if any(map(nn.parameter.is_lazy, module.parameters())):
        twin, example = design.build(), design.inputs.encoded_data(EXAMPLES[0])
        if in_width:
            example.x = torch.ones(example.num_nodes, in_width)
        run(twin, [example])
        module.load_state_dict(twin.state_dict())
    return module


@torch.no_grad()
def randomise(module, draw):
    """Draw anew what training can change: the parameters but for rows at `padding_idx`, and running statistics."""
    generator = torch.Generator().manual_seed(draw)
    scale = (0.7, 0.3, 1.5)[draw % 3]
    for parameter in module.parameters():
        parameter.copy_(scale * torch.randn(parameter.shape, generator=generator))
    for part in module.modules():
        if isinstance(part, nn.Embedding) and part.padding_idx is not None:
            part.weight[part.padding_idx] = 0
        if isinstance(part, nn.BatchNorm1d):
            part.running_mean.normal_(generator=generator)
            part.running_var.uniform_(0.5, 2, generator=generator)
    return module
