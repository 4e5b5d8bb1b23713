from torch import nn


class Network(nn.Module):
    def __init__(self, in_dim, out_dim):
        super().__init__()
        self.first, self.second = nn.Linear(in_dim, 4), nn.Linear(4, out_dim)

    def forward(self, batch):
        x = (batch.adjacency @ self.first(batch.x)).tanh()
        return (self.second(batch.adjacency @ x).tanh() * batch.mask[..., None]).sum(1)
