"""PyTorch Geometric's SGFormer, with an attention that no longer counts the padding of its batch.

lgpe check examples/mended_sgformer.py:MendedSGFormer
"""

import torch
from torch import Tensor
from torch_geometric.nn import SGFormer
from torch_geometric.nn.attention import SGFormerAttention


class AttentionWithinGraphs(SGFormerAttention):
    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        out = torch.zeros_like(x)
        for graph, real in enumerate(mask):
            out[graph, real] = super().forward(x[graph, real][None])[0]
        return out


class MendedSGFormer(SGFormer):
    def __init__(self, in_channels: int, hidden_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, hidden_channels, out_channels)
        attentions = self.trans_conv.attns
        for i in range(len(attentions)):
            attentions[i] = AttentionWithinGraphs(hidden_channels, head_channels=hidden_channels)
