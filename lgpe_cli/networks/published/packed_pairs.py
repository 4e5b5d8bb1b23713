"""The layers of `networks/egn.py` without padding: the real pairs of nodes of a whole batch, in one list."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lgpe_cli.networks.egn import Equivariant


def _sum_by(x: Tensor, owner: Tensor, owners: int) -> Tensor:
    """For each owner, the sum of the rows of x that it owns."""
    return x.new_zeros(owners, x.shape[1]).index_add_(0, owner, x)


@dataclass(frozen=True)
class PackedPairs:
    """How the pairs (u, v) and the nodes of a batch belong together. Both are numbered as a mask selects them."""

    u: Tensor
    """Each pair's first node."""
    v: Tensor
    """Each pair's second node."""
    transposed: Tensor
    """For each pair (u, v), the number of (v, u)."""
    diagonal: Tensor
    """For each node u, the number of (u, u)."""
    graph: Tensor
    """Each node's graph."""
    sizes: Tensor
    """The nodes of each graph."""

    @classmethod
    def of(cls, mask: Tensor) -> "PackedPairs":
        """`mask` is (graph, node), and true on real nodes."""
        real = mask[:, :, None] & mask[:, None, :]
        node_numbers = mask.flatten().cumsum(0).view_as(mask) - 1
        pair_numbers = real.flatten().cumsum(0).view_as(real) - 1
        graph, row, column = real.nonzero(as_tuple=True)
        return cls(
            u=node_numbers[graph, row],
            v=node_numbers[graph, column],
            transposed=pair_numbers[graph, column, row],
            diagonal=pair_numbers.diagonal(dim1=1, dim2=2)[mask],
            graph=mask.nonzero()[:, 0],
            sizes=mask.sum(1),
        )

    def contractions(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """From x, (pair, channel): each node's 3 vectors, and the 2 scalars of its graph. See `egn.contractions`."""
        n = self.sizes[self.graph, None]
        diagonal = x.index_select(0, self.diagonal)
        row_means = _sum_by(x, self.u, len(n)) / n
        column_means = _sum_by(x, self.v, len(n)) / n
        graph_sums = _sum_by(torch.cat([diagonal, row_means], 1), self.graph, len(self.sizes))
        return torch.cat([diagonal, row_means, column_means], 1), graph_sums.index_select(0, self.graph) / n

    def equivariant(self, layer: Equivariant, x: Tensor) -> Tensor:
        """What the layer computes, for x of the shape (pair, channel). Its `matrices` must have no bias."""
        vectors, scalars = self.contractions(x)
        rows, columns, diagonal = layer.vectors(vectors).chunk(3, -1)
        everywhere, on_diagonal = layer.scalars(scalars).chunk(2, -1)
        of_same, of_transposed = layer.matrices.weight.chunk(2)
        # The terms are added in place: the time goes into moving these large tensors through memory.
        y = (rows + everywhere).index_select(0, self.u)
        y += columns.contiguous().index_select(0, self.v)
        y.addmm_(x, of_same.T)
        y.addmm_(x.index_select(0, self.transposed), of_transposed.T)
        return y.index_add_(0, self.diagonal, diagonal + on_diagonal)
