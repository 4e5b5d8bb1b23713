"""The two published ways to take a step."""

from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.errors import RunError
from lgpe_cli.learning.recipes import Recipe

_CLIP = 5.0


class Optimiser:
    """`plateau` is BREC's: Adam, slowed when the loss stalls. `linear` is Black et al.'s: AdamW with clipped
    gradients, and a rate that rises during the warm-up and then falls to zero."""

    def __init__(self, model: nn.Module, recipe: Recipe, steps_per_epoch: int) -> None:
        self.recipe, self.steps, self.total = recipe, 0, recipe.epochs * steps_per_epoch
        self.parameters = list(model.parameters())
        kind = torch.optim.AdamW if recipe.schedule == "linear" else torch.optim.Adam
        self.adam = kind(self.parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)
        self.plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(self.adam)

    def step(self, loss: Tensor) -> None:
        self.adam.zero_grad()
        loss.backward()
        if self.recipe.schedule == "linear":
            nn.utils.clip_grad_norm_(self.parameters, _CLIP, foreach=True)
            rise = (self.steps + 1) / max(1.0, self.recipe.warmup * self.total)
            fall = (1 - self.steps / self.total) / (1 - self.recipe.warmup)
            self.adam.param_groups[0]["lr"] = self.recipe.learning_rate * min(1.0, rise, fall)
        self.adam.step()
        self.steps += 1

    def end_epoch(self, loss: float) -> None:
        if not abs(loss) < float("inf"):
            raise RunError(f"training diverged: the loss is {loss}")
        if self.recipe.schedule == "plateau":
            self.plateau.step(loss)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "plateau": self.plateau.state_dict(), "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.plateau.load_state_dict(state["plateau"])
        self.steps = state["steps"]
