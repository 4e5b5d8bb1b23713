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


@pytest.mark.parametrize("is_frozen", [False, True])
def test_layers_that_are_tied_by_their_memory_stay_tied(is_frozen):
    layers = nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 2))
    layers[0].requires_grad_(not is_frozen)
    layers[0].weight.data = layers[1].weight.data.T
    duplicate = copied(layers, "net")
    convert(duplicate, torch.float64, "cpu")
    nn.init.normal_(duplicate[1].weight)
    assert torch.equal(duplicate[0].weight, duplicate[1].weight.T)
    assert not torch.equal(duplicate[1].weight.float(), layers[1].weight)


def test_parts_of_one_block_of_memory_are_not_tied():
    module, (first, second) = nn.Module(), torch.arange(4.0).chunk(2)
    module.weight, module.constant, module.last = nn.Parameter(second), first, second[1:]
    duplicate = copied(module, "net")
    convert(duplicate, torch.float64, "cpu")
    nn.init.constant_(duplicate.weight, 9)
    assert duplicate.constant.tolist() == [0, 1]
    assert duplicate.last.tolist() == [9]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_an_array_on_the_memory_of_a_weight_follows_it(dtype):
    layer = nn.Linear(2, 2)
    layer.row, layer.constant = layer.weight.detach()[1].numpy(), torch.zeros(2).numpy()
    duplicate = copied(layer, "net")
    convert(duplicate, dtype, "cpu")
    nn.init.constant_(duplicate.weight, 9)
    assert (duplicate.row.tolist(), duplicate.constant.tolist()) == ([9, 9], [0, 0])
    assert layer.row.tolist() == layer.weight[1].tolist() != [9, 9]
