"""The RPE-GT in a form that a GPU can record and replay: no shape in `run` depends on a value, and none is read back.

It computes the same function of the same weights. A GPU has time for the padding, and none for many small kernels. The
attention does not depend on X, so that of all the layers is computed at once.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding, pad

from lgpe_cli.networks.batch import Batch
from lgpe_cli.networks.published.attention import tabulate
from lgpe_cli.networks.published.layers import distinct_rows
from lgpe_cli.networks.published.transformer import RpeGT


def table(batch: Batch) -> tuple[Tensor, Tensor]:
    """The distinct rows of ψ, (row, channel), and the row of each pair, (graph, node, node).

    Unused rows fill the table up to a power of two, so that many batches have one shape.
    """
    rows, row_of_pair = distinct_rows(batch.relative())
    length = 2 ** len(rows).bit_length()
    return pad(rows, (0, 0, 0, length - len(rows))), row_of_pair


def run(network: RpeGT, batch: Batch, rows: Tensor, row_of_pair: Tensor) -> Tensor:
    """What `network(batch)` returns, given the batch's `table`."""
    x, mask = network.token.nodes(batch)
    psi = network.token.in_table(rows, row_of_pair)
    assert psi.index is not None
    layers: list[Any] = list(network.transformer.layers)
    for layer, attention in zip(layers, _attentions(layers, psi.rows, psi.index, mask), strict=True):
        x = layer.attend(x, attention)
    return network.transformer.read_out(x, mask)


def _attentions(layers: Sequence[Any], rows: Tensor, row_of_pair: Tensor, mask: Tensor) -> Tensor:
    """A after its dropout, as (layer, graph, head, node, node)."""
    functions = [layer.f1 for layer in layers] + [layer.f2 for layer in layers]
    f1, f2 = _look_up(tabulate(functions, rows), row_of_pair, mask).chunk(2)
    scores = f2.masked_fill(~mask[:, None, None], torch.finfo(f2.dtype).min)
    return layers[0].dropout(f1 * scores.softmax(-1))


def _look_up(tables: Tensor, row_of_pair: Tensor, mask: Tensor) -> Tensor:
    """From (function, head, row) to (function, graph, head, node, node)."""
    functions, heads, rows = tables.shape
    # The gradients of one row are added one after another. So the padding, whose values do not matter, reads all rows.
    any_row = torch.arange(row_of_pair.numel(), device=mask.device).view_as(row_of_pair) % rows
    index = torch.where(mask[:, :, None] & mask[:, None], row_of_pair, any_row)
    values = embedding(index, tables.flatten(0, 1).T.contiguous()).unflatten(-1, (functions, heads))
    return values.permute(3, 0, 4, 1, 2).contiguous()
