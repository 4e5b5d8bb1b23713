"""A model on Laplacian eigenvectors that no sign or basis can change. It gets them from `--pe lappe:8`."""

import torch
from torch import nn
from torch_geometric.utils import to_dense_batch


class Spe(nn.Module):
    """A sum over the entries of V φ(λ) Vᵀ."""

    def __init__(self):
        super().__init__()
        self.phi, self.entry = nn.Linear(1, 4), nn.Linear(4, 4)

    def forward(self, ape, eigenvalues, batch):
        vectors, is_node = to_dense_batch(ape, batch)
        values = to_dense_batch(eigenvalues, batch)[0][:, 0, :, None]
        kernel = torch.einsum("buk,bkc,bvk->buvc", vectors, self.phi(values).tanh(), vectors)
        is_pair = is_node[:, :, None] & is_node[:, None, :]
        return (self.entry(4 * kernel).tanh() * is_pair[..., None]).sum(dim=(1, 2))
