"""Code that takes another path under `torch.no_grad()`, where its user validates it."""

import pytest
import torch
from checks.small_models import PATH, STAR, Net, classes, graph, result
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import global_add_pool
from torch_geometric.utils import to_dense_adj, to_dense_batch

from lgpe_cli import InputError, check, compare

pytestmark = pytest.mark.filterwarnings("ignore")


class Attention(nn.Module):
    """PyTorch's own layer, with a mask of the given kind."""

    batch_format = "pyg"

    def __init__(self, kind):
        super().__init__()
        torch.manual_seed(0)
        self.kind, self.embed = kind, nn.Linear(1, 4)
        self.layer = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)

    def forward(self, batch):
        x, real = to_dense_batch(self.embed(batch.x), batch.batch)
        adjacency = to_dense_adj(batch.edge_index, batch.batch, max_num_nodes=x.shape[1]).repeat_interleave(2, 0)
        masks = {"padding": None, "bias": adjacency, "neighbours": adjacency + torch.eye(x.shape[1]) == 0}
        padding = torch.where(real, 0, -torch.inf) if self.kind == "bias" else ~real
        return (self.layer(x, masks[self.kind], padding) * real[..., None]).sum(1)


def example(edge_index=PATH):
    return graph(edge_index, x=torch.tensor([[1.0], [2.0], [-1.0], [0.5]]))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize(("kind", "expected"), [("padding", "holds"), ("bias", "fails"), ("neighbours", "fails")])
def test_the_verdict_on_the_fast_path_is_that_of_plain_pytorch(kind, expected, dtype):
    model = Attention(kind).eval()
    batch = Batch.from_data_list([example(), Data(torch.ones(2, 1), PATH[:, :2])])
    with_gradients = model(batch)
    with torch.no_grad():
        assert torch.allclose(model(batch), with_gradients, atol=1e-4) == (expected == "holds")
    assert result("repeatable", model.to(dtype), like=example()) == expected


def test_a_refusal_names_the_switch_that_mends_it():
    def verdict():
        return compare(example(PATH), example(STAR), "m", model={"m": Attention("bias")}, weights="own")

    with pytest.raises(InputError, match=r"changes under torch.no_grad.*set_fastpath_enabled"):
        verdict()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        assert verdict().rows[0]["distinguished"]
    finally:
        torch.backends.mha.set_fastpath_enabled(True)


def test_chunks_that_only_a_large_graph_needs_are_tried():
    def forward(net, batch):
        rows = net.linear(batch.x)
        chunks = [rows] if torch.is_grad_enabled() else rows.split(32)
        return torch.cat([chunk.softmax(0) for chunk in chunks])

    row = check(Net(forward), only="repeatable").iloc[0]
    assert row["result"] == "fails" and "torch.no_grad()" in row["witness"]


def test_writing_into_the_input_only_at_inference_is_found():
    def forward(net, batch):
        return net.linear(batch.x + 1 if torch.is_grad_enabled() else batch.x.add_(1))

    assert result("repeatable", Net(forward), like=graph()) == "fails"


def test_a_model_that_needs_gradients_keeps_its_ceiling():
    def forward(net, batch):
        x = batch.x.clone().requires_grad_()
        energy = net.conv(x, batch.edge_index).square().sum()
        return global_add_pool(torch.autograd.grad(energy, x)[0].square(), batch.batch)

    assert classes(forward) == 2
