"""One equivariant convolution of e3nn. It needs no example, and no glue.

lgpe check examples/packages/e3nn_model.py:model
"""

from e3nn import o3
from torch import nn
from torch_geometric.nn import global_add_pool


class Convolution(nn.Module):
    def __init__(self):
        super().__init__()
        hidden = "2x0e + 2x1o + 1x2e"
        self.embedding = nn.Embedding(10, 2)
        self.harmonics = o3.SphericalHarmonics("0e + 1o + 2e", normalize=True)
        self.message = o3.FullyConnectedTensorProduct("2x0e", self.harmonics.irreps_out, hidden)
        self.mix = o3.Linear(hidden, hidden)
        self.square = o3.FullyConnectedTensorProduct(hidden, hidden, "1x0e")

    def forward(self, z, pos, edge_index, batch):
        source, target = edge_index
        messages = self.message(self.embedding(z)[source], self.harmonics(pos[source] - pos[target]))
        features = self.mix(global_add_pool(messages, target, size=len(z)))
        return {"energy": global_add_pool(self.square(features, features), batch), "features": features}


model = Convolution()
