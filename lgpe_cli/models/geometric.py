"""A batch as PyTorch Geometric's objects, and a user's pre-transform of them."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import torch

from lgpe_cli.models.batch import Batch
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.usercode import UserCode, running_user_code


def explained(source: str, when: str) -> AbstractContextManager[None]:
    """Guard a call of a user's model or pre-transform. A full GPU is no fault of theirs."""
    return running_user_code(f"{source} failed {when}", InputError, (torch.cuda.OutOfMemoryError,))


def separate(batch: Batch) -> list[Any]:
    """Each graph as a `Data` without padding.

    Any absolute encoding is appended to `x`. A relative one has a row for each column of `rpe_index`.
    """
    data = _data_module()
    x = torch.cat([batch.x, batch.ape], -1)
    graphs = []
    for i, n in enumerate(batch.mask.sum(1).tolist()):
        edge_index = batch.adjacency[i].nonzero().T
        graph = data.Data(x=x[i, :n], edge_index=edge_index, ape=batch.ape[i, :n])
        if batch.edge_labels.shape[-1]:
            graph.edge_attr = batch.edge_labels[i, edge_index[0], edge_index[1]]
        if batch.rpe.shape[-1]:
            graph.rpe_index = batch.mask.new_ones(n, n).nonzero().T
            graph.rpe = batch.rpe[i, :n, :n].flatten(0, 1)
        graphs.append(graph)
    return graphs


def collate(batch: Batch) -> Any:
    """A new PyTorch Geometric `Batch` of these graphs, which a model is free to change."""
    graphs: Sequence[Any] = batch.transformed or separate(batch)
    return _data_module().Batch.from_data_list(list(graphs)).to(batch.mask.device)


def pre_transform(code: UserCode, graph: Any) -> Any:
    """A user's function of one `Data`. It runs on the processor, and its floats get the precision of the model."""
    dtype = graph.x.dtype
    with explained(code.spec, "on a graph"):
        result = code.function()(graph.clone().cpu())
    if not isinstance(result, _data_module().Data):
        raise InputError(f"the pre-transform {code.spec} must return a Data, not {type(result).__name__}")
    return result.apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)


def pre_transformed(code: UserCode | None, batch: Batch) -> Batch:
    """The batch with each graph's pre-transform, if there is one."""
    if code is None:
        return batch
    return replace(batch, transformed=tuple(pre_transform(code, graph) for graph in separate(batch)))


def _data_module() -> Any:
    try:
        from torch_geometric import data
    except ModuleNotFoundError:
        raise InputError("this needs PyTorch Geometric: pip install torch-geometric") from None
    return data
