"""Faults that show only in training mode, and sound models that behave otherwise there."""

import pytest
import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import GraphConv, global_add_pool
from torch_geometric.utils import to_dense_batch

from lgpe_cli import InputError, census, check

pytestmark = pytest.mark.filterwarnings("ignore")

PATH = torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]])
EXAMPLE = Data(x=torch.ones(4, 1), edge_index=PATH)
WITH_TARGET = Data(x=torch.ones(4, 1), edge_index=PATH, y=torch.tensor([1]))


class Net(nn.Module):
    """A convolution. In training mode a function of the module, the rows and the batch follows."""

    def __init__(self, in_training):
        super().__init__()
        torch.manual_seed(0)
        self.in_training, self.conv = in_training, GraphConv(1, 2)
        self.tokens = [torch.zeros(2, requires_grad=True)]
        self.register_buffer("centre", torch.zeros(2))

    def forward(self, batch):
        rows = self.conv(batch.x, batch.edge_index).tanh() - self.centre
        return self.in_training(self, rows, batch) if self.training else rows


def result(name, in_training, like=EXAMPLE):
    return check(Net(in_training), like=like, only=name)["result"].item()


def dropout(rows):
    return nn.functional.dropout(rows.exp(), 0.5)


@pytest.mark.parametrize(
    ("name", "expected", "in_training"),
    [
        ("runs", "fails", lambda net, rows, batch: rows[:2] + batch.x),
        ("runs", "fails", lambda net, rows, batch: rows * net.misspelt),
        ("runs", "note", lambda net, rows, batch: rows + batch.y.sum()),
        ("finite", "fails", lambda net, rows, batch: 1 / dropout(rows).sum(1, keepdim=True) + rows),
        ("finite", "holds", lambda net, rows, batch: 1 / (dropout(rows).sum(1, keepdim=True) + 1e-6) + rows),
        ("finite", "note", lambda net, rows, batch: (rows, rows.sum() / 0)),
        ("gradients", "fails", lambda net, rows, batch: dropout(rows).square().sqrt()),
        ("gradients", "holds", lambda net, rows, batch: (dropout(rows).square() + 1e-6).sqrt()),
        ("gradients", "fails", lambda net, rows, batch: rows + net.tokens[0]),
        ("gradients", "note", lambda net, rows, batch: rows.detach()),
        ("repeatable", "note", lambda net, rows, batch: rows + batch.x.mul_(2).detach()),
        ("repeatable", "note", lambda net, rows, batch: rows + batch.y.sum()),
    ],
)
def test_what_only_training_does_gets_its_result(name, expected, in_training):
    assert result(name, in_training) == expected


def test_training_gets_the_targets_that_the_graphs_have():
    assert result("runs", lambda net, rows, batch: rows + batch.y.sum(), WITH_TARGET) == "holds"


def test_a_buffer_that_training_writes_from_the_targets_bars_a_ceiling():
    def in_training(net, rows, batch):
        net.centre = net.centre + batch.y.sum()
        return rows

    with pytest.raises(InputError, match="is not repeatable"):
        census([WITH_TARGET] * 2, "m", model={"m": Net(in_training)})
    notes = census([EXAMPLE] * 2, "m", model={"m": Net(in_training)}).notes
    assert any("raises in training mode" in note for note in notes)


def test_infinite_padding_is_no_fault():
    class Policy(nn.Linear):
        def forward(self, x, batch):
            scores, mask = to_dense_batch(super().forward(x)[:, 0], batch)
            return scores.masked_fill(~mask, -torch.inf).log_softmax(1)

    assert check(Policy(2, 1), only="finite")["result"].item() == "holds"


def test_a_gradient_that_only_evaluation_lacks_is_no_fault():
    class HardChoice(nn.Linear):
        def forward(self, x, batch):
            scores = super().forward(x)
            return global_add_pool(scores.softmax(1) if self.training else (scores > 0).to(x.dtype), batch)

    assert check(HardChoice(2, 2), only="gradients")["result"].item() == "holds"
