import numpy as np
import pytest

from lgpe_cli.learning.encoded import encode
from lgpe_cli.learning.inputs import Features
from lgpe_cli.learning.learner import Learner
from lgpe_cli.learning.network import build, evaluate, seeded


@pytest.fixture
def network_and_batch():
    """A learner's new network, and one padded batch of some graphs for it."""

    def built(learner, graphs):
        values = encode(graphs, learner.encoding)
        features = Features.of(graphs, values, learner.encoding, standardise=learner.recipe.standardise)
        with seeded(learner, 0):
            return build(learner, features.shape(16)), features.batch(graphs, values, learner.recipe.dtype, "cpu")

    return built


@pytest.fixture
def embed():
    """An untrained model's outputs on some graphs, taken in one padded batch or one by one."""

    def outputs(model, pe, graphs, together=False, task="pairs", preset="default", **changes):
        learner = Learner.parse(task, model, pe, preset, {"dtype": "float64"} | changes)
        values = encode(graphs, learner.encoding)
        features = Features.of(graphs, values, learner.encoding, standardise=learner.recipe.standardise)
        with seeded(learner, 0):
            network = build(learner, features.shape(16))
        parts = [slice(None)] if together else [slice(i, i + 1) for i in range(len(graphs))]
        return np.concatenate(
            [evaluate(network, features.batch(graphs[p], values[p], "float64", "cpu")) for p in parts]
        )

    return outputs
