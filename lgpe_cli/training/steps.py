"""One step of training on a batch of labelled graphs: directly, or replayed on a GPU."""

from collections.abc import Callable

from torch import Tensor, nn

from lgpe_cli.networks.batch import Batch
from lgpe_cli.networks.published import fixed_shapes
from lgpe_cli.networks.published.transformer import RpeGT
from lgpe_cli.training.devices import is_gpu
from lgpe_cli.training.optimiser import Optimiser
from lgpe_cli.training.replay import Replayed

Step = Callable[[Batch, Tensor], Tensor]
"""Moves the weights, given a batch and its targets, and returns the loss."""


def is_replayed(model: nn.Module, device: str) -> bool:
    """The other networks choose shapes by the values in a batch, or may do so."""
    return is_gpu(device) and isinstance(model, RpeGT)


def training_step(model: nn.Module, optimiser: Optimiser, device: str) -> Step:
    if is_replayed(model, device):
        assert isinstance(model, RpeGT)
        return _replayed_step(model, optimiser, device)

    def step(batch: Batch, targets: Tensor) -> Tensor:
        loss = _loss(model(batch), targets)
        optimiser.step(loss)
        return loss.detach()

    return step


def _replayed_step(model: RpeGT, optimiser: Optimiser, device: str) -> Step:
    """The forward and backward passes are replayed. Adam is not, since its rate changes."""

    def loss_and_gradients(targets: Tensor, rows: Tensor, row_of_pair: Tensor, *tensors: Tensor) -> list[Tensor]:
        loss = _loss(fixed_shapes.run(model, Batch.of(tensors), rows, row_of_pair), targets)
        optimiser.find_gradients(loss)
        return [loss.detach(), *(weights.grad for weights in optimiser.parameters if weights.grad is not None)]

    replayed = Replayed(loss_and_gradients, device)

    def step(batch: Batch, targets: Tensor) -> Tensor:
        loss, *gradients = replayed(targets, *fixed_shapes.table(batch), *batch.tensors())
        for weights, gradient in zip(optimiser.parameters, gradients, strict=True):
            weights.grad = gradient
        optimiser.update()
        return loss.clone()

    return step


def _loss(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean absolute error for real targets, and the cross-entropy for classes."""
    if targets.is_floating_point():
        return nn.functional.l1_loss(outputs[:, 0], targets)
    return nn.functional.cross_entropy(outputs, targets)
