"""A layer of egnn-pytorch that sends messages only along edges. As `call` runs it, it has a real fault.

lgpe check examples/packages/egnn_model.py:model --call examples/packages/egnn_model.py:call
lgpe check examples/packages/egnn_model.py:model --call examples/packages/egnn_model.py:call_with_loops

The layer keeps as many entries for each node as the fullest row of the matrix has, and one of them is always the node
itself. So unless the diagonal is set, a node of the batch's largest degree loses one of its neighbours.
"""

import torch
from egnn_pytorch import EGNN
from torch_geometric.utils import to_dense_adj, to_dense_batch

model = EGNN(dim=4, only_sparse_neighbors=True)


def call(egnn, batch, loops=False):
    x, mask = to_dense_batch(batch.x, batch.batch)
    pos, _ = to_dense_batch(batch.pos, batch.batch)
    adjacency = to_dense_adj(batch.edge_index, batch.batch).bool()
    if loops:
        adjacency |= torch.eye(x.shape[1], dtype=torch.bool)
    x, pos = egnn(x, pos, mask=mask, adj_mat=adjacency)
    return {"x": x[mask], "pos": pos[mask]}


def call_with_loops(egnn, batch):
    return call(egnn, batch, loops=True)
