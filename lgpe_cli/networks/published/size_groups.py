"""The layers of `attention.py` in a fast form, for training on graphs of mixed sizes, such as molecules.

It computes the same function of the same weights, and saves time in three ways:

- Padding would nearly double the pairs of nodes. The graphs are split into groups by size, each with its own padding.
- ψ has few distinct rows. f₁ and f₂ of all the layers map each of them once, together.
- Dropout draws 16 random bits for an entry.

The attention A is held transposed, as (head, graph, v, u), since Vᵀ Aᵀ is twice as fast as A V for narrow heads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from lgpe_cli.networks.published.attention import Layer, PairValues, normal_density

_GROUPS = 3
_DRAWS = 2**16  # The values that one draw of dropout can take.


@dataclass(frozen=True)
class SizeGroup:
    """Graphs of about one size, padded to the largest of them."""

    graphs: Tensor
    """Their numbers in the batch."""
    mask: Tensor
    """(graph, node), true on real nodes."""

    def select_pairs(self, pairs: Tensor) -> Tensor:
        """The group's part of a tensor (graph, node, node, …)."""
        nodes = self.mask.shape[1]
        return pairs[self.graphs, :nodes, :nodes]


def run_layers(layers: Sequence[Any], x: Tensor, mask: Tensor, psi: PairValues | None) -> Tensor:
    """x, (graph, node, channel), after all the layers. What it holds in the padding has no meaning."""
    groups = _split_by_size(mask)
    # The nodes of all the groups go into one list, since only attention needs to know a node's graph.
    all_positions = torch.arange(mask.numel(), device=mask.device).view_as(mask)
    positions = torch.cat([all_positions[group.graphs, : group.mask.shape[1]].flatten() for group in groups])
    nodes = x.flatten(0, 1).index_select(0, positions)

    if psi is None:
        means = [_uniform_attention(group, layers[0].heads, x.dtype) for group in groups]
        for layer in layers:
            nodes = _run_layer(layer, nodes, means)
    else:
        rows, row_of_pair = _table_of_real_pairs(psi, mask)
        row_indices = [group.select_pairs(row_of_pair).mT.contiguous() for group in groups]
        f1_tables = _tabulate([layer.f1 for layer in layers], rows, padding=0.0)
        f2_tables = _tabulate([layer.f2 for layer in layers], rows, padding=torch.finfo(x.dtype).min)
        for layer, f1, f2 in zip(layers, f1_tables, f2_tables, strict=True):
            attentions = [_look_up(f1, index) * _look_up(f2, index).softmax(-2) for index in row_indices]
            nodes = _run_layer(layer, nodes, attentions)
    return torch.zeros_like(x).flatten(0, 1).index_copy(0, positions, nodes).view_as(x)


def _split_by_size(mask: Tensor) -> list[SizeGroup]:
    """The groups that have the fewest pairs of nodes, with their padding."""
    sorted_sizes, order = mask.sum(1).clamp(min=1).sort(stable=True)
    sizes = sorted_sizes.tolist()

    def padded_pairs(spans: list[tuple[int, int]]) -> int:
        return sum((end - start) * sizes[end - 1] ** 2 for start, end in spans)

    possible_cuts = [i for i in range(1, len(sizes)) if sizes[i] > sizes[i - 1]]
    choices = combinations(possible_cuts, min(_GROUPS - 1, len(possible_cuts)))
    best = min((list(pairwise([0, *cuts, len(sizes)])) for cuts in choices), key=padded_pairs)
    return [SizeGroup(order[start:end], mask[order[start:end], : sizes[end - 1]]) for start, end in best]


def _run_layer(layer: Layer, nodes: Tensor, attentions: Sequence[Tensor]) -> Tensor:
    """`Layer.forward` on (node, channel), given each group's Aᵀ."""
    rate = layer.dropout.p
    group_lengths = [attention.shape[1] * attention.shape[2] for attention in attentions]
    values = layer.w_v(layer.norm(nodes)).split(group_lengths)
    mixed = []
    for attention, value in zip(attentions, values, strict=True):
        heads, graphs, size, _ = attention.shape
        value_by_head = value.view(graphs, size, heads, -1).permute(2, 0, 3, 1)  # (head, graph, channel, node)
        mixed_by_head = value_by_head @ dropout(attention, rate)
        mixed.append(mixed_by_head.permute(1, 3, 0, 2).reshape_as(value))
    y = nodes + layer.w_o(torch.cat(mixed))
    norm, w1, activation, _, w2 = layer.feed_forward
    return y + w2(dropout(activation(w1(norm(y))), rate))


def dropout(x: Tensor, rate: float) -> Tensor:
    """Dropout at the multiple of 2⁻¹⁶ that is nearest to `rate`. One random integer of 64 bits serves four entries."""
    dropped = min(round(rate * _DRAWS), _DRAWS - 1)
    if not dropped:
        return x
    bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
    kept = draws.to(x.dtype).ge_(dropped - _DRAWS // 2)
    return x * kept.mul_(_DRAWS / (_DRAWS - dropped))


def _uniform_attention(group: SizeGroup, heads: int, dtype: torch.dtype) -> Tensor:
    weights = group.mask.to(dtype) / group.mask.sum(1, keepdim=True).clamp(min=1)
    return weights[None, :, :, None].expand(heads, -1, -1, group.mask.shape[1])


def _table_of_real_pairs(psi: PairValues, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Rows of ψ, (row, channel), and the row of each pair, (graph, node, node). Padding has the row after the last."""
    real = mask[:, :, None] & mask[:, None, :]
    if psi.index is not None:
        return psi.rows, psi.index.masked_fill(~real, len(psi.rows))
    rows = psi.rows[real]
    numbers = real.flatten().cumsum(0).view_as(real) - 1
    return rows, numbers.masked_fill(~real, len(rows))


def _tabulate(functions: Sequence[Any], rows: Tensor, padding: float) -> Tensor:
    """Each `PairFunction` on each row of ψ, as (function, head, row), with a last row that holds `padding`."""
    centres = torch.stack([f.centres for f in functions])
    widths = torch.stack([f.widths for f in functions])
    # (function, channel, kernel, row)
    densities = normal_density(rows.T[:, None], centres[..., None], widths[..., None])
    first_layers, activations, last_layers = zip(*(f.mlp for f in functions), strict=True)
    hidden = activations[0](_apply_each(first_layers, densities.flatten(1, 2)))
    return pad(_apply_each(last_layers, hidden), (0, 1), value=padding)


def _apply_each(linear_layers: Sequence[Any], inputs: Tensor) -> Tensor:
    """Each linear layer on its own input. Inputs and outputs are (layer, channel, row)."""
    weights = torch.stack([layer.weight for layer in linear_layers])
    biases = torch.stack([layer.bias for layer in linear_layers])
    return torch.baddbmm(biases[:, :, None], weights, inputs)


def _look_up(table: Tensor, index: Tensor) -> Tensor:
    """From (head, row) and (graph, node, node) to (head, graph, node, node)."""
    return table.gather(1, index.flatten().expand(len(table), -1)).unflatten(1, index.shape)
