"""Show a failure of `lgpe check` again in plain PyTorch, in float32, from nothing but its row of the table."""

import ast
import inspect
import re
from collections.abc import Mapping
from typing import Any

import torch
from catalogue import Entry
from torch import Tensor, nn
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.utils import to_dense_adj, to_dense_batch

CLEAR_CHANGE = 1e-4
WEIGHTS_TRIED = 8


def plain_change(entry: Entry, check: str, witness: str, where: str) -> float:
    """How far the output moves on the witness. A crash or a NaN that the check is about counts as infinite."""
    graphs = eval(witness, {"torch": torch, "Data": Data, "HeteroData": HeteroData})
    module = entry.build().eval()
    if check in ("runs", "finite", "gradients"):
        return torch.inf if _broken_check(entry, module, graphs) == check else 0
    for _ in range(WEIGHTS_TRIED):
        change = _change(entry, module, check, graphs, witness, where)
        if change > CLEAR_CHANGE or "random weights" not in witness:
            break
        for weight in module.parameters():
            weight.data += torch.randn_like(weight) / 2
    return change


def plain_call(entry: Entry, module: nn.Module, batch: Batch) -> Any:
    """The module's result, with each of its parameters taken from the batch by name."""
    if entry.call:
        return entry.call(module, batch)
    if entry.pre_transform:
        return module(batch)
    names = inspect.signature(module.forward).parameters
    if entry.is_typed:
        return module(batch.x_dict) if len(names) == 1 else module(batch.x_dict, batch.edge_index_dict)
    if "adj" in names:
        x, mask = to_dense_batch(batch.x, batch.batch)
        return module(x, to_dense_adj(batch.edge_index, batch.batch, max_num_nodes=x.shape[1]), mask)
    offered = batch.to_dict() | {"index": batch.batch}
    return module(**{name: offered[name] for name in names if name in offered and name != "ptr"})


def _outputs(entry: Entry, module: nn.Module, graphs: list[Data]) -> dict[str, Tensor]:
    """The tensors that the module returns on one batch, by the names that `where` gives them."""
    batch = Batch.from_data_list([entry.pre_transform(g.clone()) if entry.pre_transform else g for g in graphs])
    result = plain_call(entry, module, batch)
    if not isinstance(result, Mapping):
        result = {f"output {i}": part for i, part in enumerate(result if isinstance(result, tuple) else [result])}
    return {name: part for name, part in result.items() if isinstance(part, Tensor)}


def _broken_check(entry: Entry, module: nn.Module, graphs: list[Data]) -> str | None:
    """The first of `runs`, `finite` and `gradients` that fails on this batch."""
    try:
        outputs = _outputs(entry, module, graphs).values()
    except Exception:
        return "runs"
    if not all(output.isfinite().all() for output in outputs):
        return "finite"
    sum(output.sum() for output in outputs).backward()
    gradients = [weight.grad for weight in module.parameters() if weight.grad is not None]
    return None if all(gradient.isfinite().all() for gradient in gradients) else "gradients"


def _change(entry: Entry, module: nn.Module, check: str, graphs: list[Data], witness: str, where: str) -> float:
    """The largest difference between two runs that ought to agree."""

    def rows(batch: list[Data], module: nn.Module = module) -> Tensor | None:
        """Those of the output that `where` names, or else of the first. None if the run breaks down."""
        try:
            outputs = _outputs(entry, module, batch)
        except Exception:
            return None
        output = outputs.get(where.partition(", in ")[0], next(iter(outputs.values()))).detach().float()
        output = output.flatten(0, -2) if output.ndim > 1 else output.reshape(-1, 1)
        return output if output.isfinite().all() else None

    if check == "repeatable":
        for other in graphs[1:]:
            rows([other])
        first, second = rows(graphs[:1], entry.build().eval()), rows(graphs[:1])
    elif check == "batch":
        place = int(re.findall(r"the place (\d+)", witness)[0])
        first, second = rows(graphs[:1]), rows([*graphs[1 : place + 1], graphs[0], *graphs[place + 1 :]])
    else:  # The witness is some graphs, and then the changed copy of each.
        half = len(graphs) // 2
        first, second = rows(graphs[:half]), rows(graphs[half:])

    if first is None or second is None:
        return 0 if first is second else torch.inf
    if check == "batch":  # Each row is held against the nearest, so the true change is at least this.
        second = second[torch.cdist(first, second).argmin(1)]
    if check == "node-order" and len(first) == graphs[0].num_nodes and entry.family != "pool":
        second = second[ast.literal_eval(re.findall(r"renumbered (\[.*?\])", witness)[0])]
    elif check == "node-order":  # Sorted columns show a change that no reordering of the rows explains.
        first, second = first.sort(0).values, second.sort(0).values
    if check == "rotation":  # If the rows' inner products change, the output neither stays nor turns along.
        first, second = first @ first.T, second @ second.T
    return float((first - second).abs().max()) if first.shape == second.shape else torch.inf
