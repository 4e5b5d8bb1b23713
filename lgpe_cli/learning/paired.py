"""BREC's reliable paired comparison: train a new model to part two graphs, then test whether it does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from lgpe_cli.errors import RunError
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.learning import statistic
from lgpe_cli.learning.batch import Batch
from lgpe_cli.learning.encoded import encode
from lgpe_cli.learning.inputs import Features
from lgpe_cli.learning.learner import Learner
from lgpe_cli.learning.network import build, evaluate, graphs_at_once, require_room, seeded
from lgpe_cli.learning.optimiser import Optimiser

COPIES = 32
DIMENSION = 16
GOOD_ENOUGH = 0.2
_DITHER = 8 * np.finfo(float).eps

Copies = Callable[[list[tuple[int, int]]], Batch]
"""Makes the batch of the given (set, copy) numbers. Even sets relabel the first graph, and odd ones the second."""


@dataclass(frozen=True)
class Outcome:
    before: statistic.Comparison
    after: statistic.Comparison
    epochs: int
    loss: float | None


def compare(
    learner: Learner, g: Graph, h: Graph, keys: tuple[int, ...] = (0,), device: str = "cpu", memory: float | None = None
) -> Outcome:
    """Run the protocol on one pair. The `keys` seed the weights and the relabellings."""
    learner.check([g, h])
    recipe, n = learner.recipe, max(g.n, h.n)
    features = Features.of([g, h], encode([g, h], learner.encoding, memory), learner.encoding)
    shape = features.shape(DIMENSION)
    trained, stored = (2, 6) if _one_copy_suffices(learner) else (min(recipe.batch, 2 * COPIES), 4 * COPIES)
    require_room(learner, shape, n, trained, stored, device, memory)
    copies = _copies(learner, (g, h), features, keys, device)
    with seeded(learner, *keys):
        model = build(learner, shape).to(device)
        before = _test(model, copies, recipe.published, graphs_at_once(n, device))
        epochs, loss = _train(model, copies, learner)
        after = _test(model, copies, recipe.published, graphs_at_once(n, device)) if epochs else before
    return Outcome(before, after, epochs, loss)


def _copies(
    learner: Learner, pair: tuple[Graph, Graph], features: Features, keys: tuple[int, ...], device: str
) -> Copies:
    def make(numbers: list[tuple[int, int]]) -> Batch:
        rngs = [np.random.default_rng([*(key % 2**64 for key in keys), *number, 1]) for number in numbers]
        graphs = [pair[which % 2].shuffled(rng) for (which, _), rng in zip(numbers, rngs, strict=True)]
        # Encoding comes after relabelling: a rounding error made once and then permuted would pass for a difference.
        values = encode(graphs, learner.encoding)
        if not learner.recipe.published:
            # Some rounding errors are the same under every relabelling. A shift of their size turns them into noise.
            shifts = (_DITHER * features.size * rng.standard_normal(len(features.size)) for rng in rngs)
            values = [value + shift if value.size else value for value, shift in zip(values, shifts, strict=True)]
        return features.batch(graphs, values, learner.recipe.dtype, device)

    return make


def _one_copy_suffices(learner: Learner) -> bool:
    """An invariant model without dropout gets the same gradient from every relabelling."""
    return learner.invariant and not learner.recipe.dropout and not learner.recipe.published


def _train(model: nn.Module, copies: Copies, learner: Learner) -> tuple[int, float | None]:
    """Minimise the cosine between the two graphs' embeddings, on sets 0 and 1. Returns the epochs and last loss."""
    recipe = learner.recipe
    if not recipe.epochs or not any(p.requires_grad for p in model.parameters()):
        return 0, None
    numbers = [(which, copy) for copy in range(COPIES) for which in (0, 1)]
    starts = range(0, len(numbers), recipe.batch)
    if _one_copy_suffices(learner):
        batches = [copies(numbers[:2])] * len(starts)
    else:
        batches = [copies(numbers[start : start + recipe.batch]) for start in starts]
    optimiser, epochs, mean = Optimiser(model, recipe, len(batches)), 0, 1.0
    model.train()
    while epochs < recipe.epochs and mean >= GOOD_ENOUGH:
        losses = []
        for batch in batches:
            out = model(batch)
            loss = nn.functional.cosine_embedding_loss(out[0::2], out[1::2], -out.new_ones(len(batch) // 2))
            optimiser.step(loss)
            losses.append(loss.detach())
        epochs, mean = epochs + 1, torch.stack(losses).mean().item()
        optimiser.end_epoch(mean)
    return epochs, mean


def _test(model: nn.Module, copies: Copies, published: bool, at_once: int) -> statistic.Comparison:
    """Compare the two graphs, and the first with itself.

    BREC tests on the copies that it trained on. We take new ones, which a model that is not invariant cannot have
    learned by heart.
    """

    def embed(which: int) -> np.ndarray:
        numbers = [(which, copy) for copy in range(COPIES)]
        out = np.concatenate([evaluate(model, copies(numbers[i : i + at_once])) for i in range(0, COPIES, at_once)])
        if not np.isfinite(out).all():
            raise RunError("the model's output is not finite")
        return out

    first, again = embed(2), embed(4)
    return statistic.judge((embed(0), embed(1)) if published else (first, embed(3)), (first, again), published)
