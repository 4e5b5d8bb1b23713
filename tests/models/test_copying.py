import pytest
import torch
from torch import nn

from lgpe_cli.models.copying import convert, copied


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(2, 2)
        self.last_row = self.linear.weight.detach()[1]
        self.then = lambda x, scale=2: scale * self.linear(x)
        self.register_forward_hook(lambda module, arguments, output: output + self.linear.bias)

    def forward(self, x):
        return self.then(x) + self.last_row


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_lambdas_hooks_and_detached_views_follow_the_weights_of_the_copy(dtype):
    original, x = Net(), torch.ones(2)
    before = original(x)
    duplicate = copied(original, "net")
    convert(duplicate, dtype, "cpu")
    for parameter in duplicate.parameters():
        nn.init.ones_(parameter)
    assert duplicate(x.to(dtype)).tolist() == [2 * 3 + 1 + 1] * 2
    assert torch.equal(original(x), before)


@pytest.mark.filterwarnings("ignore")
def test_the_parameters_of_a_torchscript_submodule_stay_trainable():
    duplicate = copied(nn.Sequential(torch.jit.script(nn.Linear(2, 2))), "net")
    duplicate(torch.ones(2)).sum().backward()
    assert [parameter.grad.sum().item() for parameter in duplicate.parameters()] == [4, 2]
