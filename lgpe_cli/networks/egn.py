"""Second-order equivariant graph networks (Maron et al.; Definition A.2 of Black et al.)."""

import torch
from torch import Tensor, nn

from lgpe_cli.networks.layers import Activation, linear
from lgpe_cli.networks.recipes import Recipe


def contractions(x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The 3 vectors and 2 scalars that a matrix gives equivariantly, for each channel of x.

    x is (graph, node, node, channel), with zeros for padding. The vectors, (graph, node, 3 × channel), are its
    diagonal, row means and column means. The scalars, (graph, 1, 2 × channel), are the means of its diagonal and of
    all its entries.
    """
    n = mask.sum(1).clamp(min=1)[:, None, None]
    diagonal, rows, columns = x.diagonal(dim1=1, dim2=2).mT, x.sum(2) / n, x.sum(1) / n
    return torch.cat([diagonal, rows, columns], -1), torch.cat([diagonal, rows], -1).sum(1, keepdim=True) / n


class Equivariant(nn.Module):
    """The general equivariant linear layer from matrices to matrices, with its 15 maps and 2 biases.

    The matrix and its transpose make 2. Each of 3 vectors is laid along the rows, the columns or the diagonal: 9.
    Each of 2 scalars fills the matrix or the diagonal: 4.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.matrices = linear(inputs, 2 * outputs)
        self.vectors = linear(3 * inputs, 3 * outputs)
        self.scalars = linear(2 * inputs, 2 * outputs)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        vectors, scalars = contractions(x, mask)
        same, transposed = self.matrices(x).chunk(2, -1)
        rows, columns, diagonal = self.vectors(vectors).chunk(3, -1)
        everywhere, on_diagonal = self.scalars(scalars).chunk(2, -1)
        y = same + transposed.transpose(1, 2) + (rows + everywhere)[:, :, None] + columns[:, None]
        y.diagonal(dim1=1, dim2=2).add_((diagonal + on_diagonal).mT)
        return y


class EGN(nn.Module):
    """φ = h ∘ σ ∘ L ∘ … ∘ σ ∘ L (ψ): a relative encoding becomes an absolute one. h has the 5 maps to vectors."""

    def __init__(self, inputs: int, outputs: int, recipe: Recipe) -> None:
        super().__init__()
        hidden, layers = recipe.hidden, recipe.egn_layers
        self.activation = Activation(recipe.activation, recipe.gain)
        self.layers = nn.ModuleList(Equivariant(hidden if i else inputs, hidden) for i in range(layers))
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in range(layers))
        self.vectors, self.scalars = linear(3 * hidden, outputs), linear(2 * hidden, outputs)

    def forward(self, psi: Tensor, mask: Tensor) -> Tensor:
        real = (mask[:, :, None] & mask[:, None, :])[..., None].to(psi.dtype)
        x = psi * real
        for i, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            y = self.activation(norm(layer(x, mask))) * real
            x = x + y if i else y
        vectors, scalars = contractions(x, mask)
        return self.vectors(vectors) + self.scalars(scalars)
