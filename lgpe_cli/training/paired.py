"""BREC's reliable paired comparison: train a new model to part two graphs, then test whether it does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.batch import Batch
from lgpe_cli.support.errors import RunError
from lgpe_cli.training import statistic
from lgpe_cli.training.devices import gpu_memory_errors
from lgpe_cli.training.footprint import Footprint
from lgpe_cli.training.network import Trainable, evaluate, seeded
from lgpe_cli.training.optimiser import Optimiser

COPIES = 32
DIMENSION = 16
_DITHER = 8 * np.finfo(float).eps
_JUST_BELOW_ZERO = -1e-6  # At a cosine of exactly 0 the loss is 0, but its gradient is not.

# The sets of relabellings. Even ones relabel the first graph, and odd ones the second.
_TRAINING_SETS = (0, 1)
_NEW_SETS = (2, 3)
_CONTROL_SET = 4

# An untrained model whose output is not finite separates nothing. The published PPGN is one, on large graphs.
_OVERFLOWED = statistic.Judgement(np.nan, np.nan, distinguished=False, missed=False)

Number = tuple[int, int]
"""A set, and a copy within it."""


@dataclass(frozen=True)
class Outcome:
    before: statistic.Judgement | None
    """The verdict of the untrained model, if it was tested."""
    after: statistic.Judgement
    epochs: int
    loss: float | None


@dataclass(frozen=True)
class Copies:
    """The relabellings of a pair. Each is made when it is wanted, and is the same every time."""

    trainable: Trainable
    pair: tuple[Graph, Graph]
    keys: tuple[int, ...]
    prepared: dict[Number, Any] = field(default_factory=dict)
    """A pre-transform may be slow or random, so it meets each copy once."""

    @property
    def spec(self) -> ModelSpec:
        return self.trainable.spec

    def batch(self, numbers: list[Number]) -> Batch:
        rngs = [np.random.default_rng([*(key % 2**64 for key in self.keys), *number, 1]) for number in numbers]
        graphs = [self.pair[which % 2].shuffled(rng) for (which, _), rng in zip(numbers, rngs, strict=True)]
        # Encoding comes after relabelling: a rounding error made once and then permuted would pass for a difference.
        values = encode(graphs, self.spec.encoding)
        if not self.spec.recipe.published:
            values = [self._dithered(value, rng) for value, rng in zip(values, rngs, strict=True)]
        if not self.spec.pre_transform:
            return self.trainable.batch(graphs, values)
        for number, graph, value in zip(numbers, graphs, values, strict=True):
            if number not in self.prepared:
                self.prepared[number] = self.trainable.prepared(graph, value)
        return self.trainable.batch(graphs, values, [self.prepared[number] for number in numbers])

    def _dithered(self, value: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Some rounding errors are the same under every relabelling. A shift of their size turns them into noise."""
        size = self.trainable.features.size
        return value + _DITHER * size * rng.standard_normal(len(size)) if value.size else value


@gpu_memory_errors()
def compare(
    spec: ModelSpec,
    g: Graph,
    h: Graph,
    keys: tuple[int, ...] = (0,),
    device: str = "cpu",
    memory: float | None = None,
    untrained: bool = True,
) -> Outcome:
    """Run the protocol on one pair. The `keys` seed the weights and the relabellings.

    With `untrained`, the model is also tested before its training.
    """
    spec.require_all_visible([g, h])
    values = encode([g, h], spec.encoding, memory)
    features = Features.of([g, h], values, spec.encoding, standardise=spec.recipe.standardise)
    shape = features.shape(DIMENSION)
    at_once, require_room_for_backward = _plan_memory(spec, Footprint.of(spec, shape, max(g.n, h.n)), device, memory)
    copies = Copies(Trainable.of(spec, [g, h], features, DIMENSION, device), (g, h), keys)
    with seeded(spec, *keys):
        model = copies.trainable.network()
        before = _test(model, copies, at_once) if untrained else None
        epochs, loss = _train(model, copies, require_room_for_backward)
        after = before if untrained and not epochs else _test(model, copies, at_once)
    if after is None:
        raise RunError("the model's output is not finite")
    return Outcome((before or _OVERFLOWED) if untrained else None, after, epochs, loss)


def _plan_memory(
    spec: ModelSpec, footprint: Footprint, device: str, memory: float | None
) -> tuple[int, Callable[[], None]]:
    """Refuse a pair unless its forward passes fit.

    Returns how many graphs a test takes at once, and the same check for a backward pass, which a pair may never need.
    """
    if _one_copy_suffices(spec):
        trained = stored = 2
    else:
        stored = 2 * COPIES
        trained = min(spec.recipe.batch, stored)
    at_once = min(COPIES, footprint.graphs_at_once(stored, device))
    backward = not _may_skip_backward(spec)
    footprint.require_room(max(trained, at_once), stored + at_once, device, memory, backward)
    return at_once, cache(lambda: footprint.require_room(trained, stored, device, memory))


def _one_copy_suffices(spec: ModelSpec) -> bool:
    """An invariant model without dropout gets the same gradient from every relabelling."""
    return spec.invariant and not spec.recipe.dropout and not spec.recipe.published


def _training_batches(copies: Copies) -> list[Batch]:
    """The steps of one epoch. In each batch the two graphs take turns."""
    size = copies.spec.recipe.batch
    numbers = [(which, copy) for copy in range(COPIES) for which in _TRAINING_SETS]
    starts = range(0, len(numbers), size)
    if _one_copy_suffices(copies.spec):
        return [copies.batch(numbers[:2])] * len(starts)
    return [copies.batch(numbers[start : start + size]) for start in starts]


def _train(model: nn.Module, copies: Copies, require_room: Callable[[], None]) -> tuple[int, float | None]:
    """Minimise the cosine between the two graphs' embeddings. Returns the epochs used and the last loss.

    `require_room` refuses the pair if a backward pass would not fit in memory.
    """
    recipe = copies.spec.recipe
    if not recipe.epochs or not any(p.requires_grad for p in model.parameters()):
        return 0, None
    batches = _training_batches(copies)
    optimiser = Optimiser(model, recipe, len(batches))
    model.train()
    # Trying a step without its backward pass costs a forward pass, so we try only while the loss stays 0.
    expect_zero_loss = _may_skip_backward(copies.spec)
    for epoch in range(1, recipe.epochs + 1):
        losses = []
        for batch in batches:
            if expect_zero_loss and _loss_is_flat_zero(model, batch):
                optimiser.step_with_zero_gradient()
                losses.append(batch.x.new_zeros(()))
                continue
            require_room()
            loss = _cosine_loss(model(batch))
            optimiser.step(loss)
            losses.append(loss.detach())
            expect_zero_loss = _may_skip_backward(copies.spec) and loss.item() == 0
        mean_loss = torch.stack(losses).mean().item()
        optimiser.end_epoch(mean_loss)
        if mean_loss < recipe.loss_threshold:
            return epoch, mean_loss
    return recipe.epochs, mean_loss


def _cosine_loss(embeddings: Tensor, margin: float = 0.0) -> Tensor:
    """The mean of max(0, cos(a, b) − margin), where the embeddings a and b of the two graphs take turns."""
    first, second = embeddings[0::2], embeddings[1::2]
    return nn.functional.cosine_embedding_loss(first, second, -first.new_ones(len(first)), margin=margin)


def _may_skip_backward(spec: ModelSpec) -> bool:
    """A user's model may have unused parameters, or state that `_loss_is_flat_zero` cannot put back."""
    return not spec.code


def _loss_is_flat_zero(model: nn.Module, batch: Batch) -> bool:
    """Run a step's forward pass, keeping nothing for a backward pass, and say whether all its cosines are negative.

    If they are, the loss and its gradient are exactly 0. If not, the pass is undone, so that it can be run again: the
    statistics of batch normalisation and the random state of dropout are put back.
    """
    device = batch.x.device
    generator = torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
    random_state = generator.get_state()
    buffers = [buffer.clone() for buffer in model.buffers()]
    # Under `no_grad` PyTorch would choose other kernels, which round differently. These hooks drop what it saves.
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: None, lambda nothing: nothing):
        if _cosine_loss(model(batch), _JUST_BELOW_ZERO).item() == 0:
            return True
    generator.set_state(random_state)
    for buffer, saved in zip(model.buffers(), buffers, strict=True):
        buffer.copy_(saved)
    return False


def _test(model: nn.Module, copies: Copies, at_once: int) -> statistic.Judgement | None:
    """Compare the two graphs, and the first with itself. There is no comparison if an output is not finite.

    BREC tests on the copies that it trained on. We take new ones, which a model that is not invariant cannot have
    learned by heart.
    """
    published = copies.spec.recipe.published
    compared = _TRAINING_SETS if published else _NEW_SETS
    controls = (_NEW_SETS[0], _CONTROL_SET)
    embeddings = {}
    for which in dict.fromkeys(controls + compared):
        numbers = [(which, copy) for copy in range(COPIES)]
        batches = (copies.batch(numbers[start : start + at_once]) for start in range(0, COPIES, at_once))
        embeddings[which] = np.concatenate([evaluate(model, batch) for batch in batches])
        if not np.isfinite(embeddings[which]).all():
            return None
    pair = embeddings[compared[0]], embeddings[compared[1]]
    same = embeddings[controls[0]], embeddings[controls[1]]
    return statistic.judge(pair, same, published)
