"""The ways to take a step."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.support.errors import RunError

_LAST_RATE = 1e-7


def stepwise_rate(recipe: Recipe, step: int, steps: int) -> float:
    """A rate that rises with each step of the warm-up, and then falls to zero."""
    rise = (step + 1) / max(1.0, recipe.warmup * steps)
    fall = (1 - step / steps) / (1 - recipe.warmup)
    return recipe.learning_rate * min(1.0, rise, fall)


def epochwise_rate(recipe: Recipe, epoch: int) -> float:
    """Black et al.'s rate, which changes once an epoch. Any warm-up starts with a whole epoch at rate 0."""
    warmup = round(recipe.warmup * recipe.epochs)
    if epoch < warmup:
        return recipe.learning_rate * epoch / warmup
    remaining = (recipe.epochs - epoch) / (recipe.epochs - warmup)
    return _LAST_RATE + (recipe.learning_rate - _LAST_RATE) * remaining


class Optimiser:
    """The schedule `plateau` is BREC's: Adam, slowed when the loss stalls. The others use AdamW, and may clip."""

    def __init__(self, model: nn.Module, recipe: Recipe, steps_per_epoch: int) -> None:
        self.recipe = recipe
        self.steps = 0
        self.steps_per_epoch = steps_per_epoch
        self.parameters = list(model.parameters())
        kind = torch.optim.Adam if recipe.schedule == "plateau" else torch.optim.AdamW
        self.adam = kind(self.parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(self.adam)

    def step(self, loss: Tensor) -> None:
        self.adam.zero_grad()
        loss.backward()
        self._update()

    def step_with_zero_gradient(self) -> None:
        """The weights move all the same, by their decay and by Adam's momentum."""
        for parameter in self.parameters:
            parameter.grad = torch.zeros_like(parameter)
        self._update()

    def _update(self) -> None:
        if self.recipe.schedule != "plateau":
            self.adam.param_groups[0]["lr"] = self._scheduled_rate()
            if self.recipe.clip:
                nn.utils.clip_grad_norm_(self.parameters, self.recipe.clip, foreach=True)
        self.adam.step()
        self.steps += 1

    def _scheduled_rate(self) -> float:
        if self.recipe.schedule == "linear":
            return stepwise_rate(self.recipe, self.steps, self.recipe.epochs * self.steps_per_epoch)
        return epochwise_rate(self.recipe, self.steps // self.steps_per_epoch)

    def end_epoch(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise RunError(f"training diverged: the loss is {loss}")
        if self.recipe.schedule == "plateau":
            self.plateau.step(loss)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "plateau": self.plateau.state_dict(), "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.plateau.load_state_dict(state["plateau"])
        self.steps = state["steps"]
