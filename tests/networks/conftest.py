import numpy as np
import pytest

from lgpe_cli.models.encoded import encode
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.training.network import Trainable, evaluate, seeded


@pytest.fixture
def network_and_batch():
    """A model's new network, and one padded batch of some graphs for it."""

    def built(spec, graphs):
        values = encode(graphs, spec.encoding)
        features = Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)
        trainable = Trainable.of(spec, graphs, features, 16)
        with seeded(spec, 0):
            return trainable.network(), trainable.batch(graphs, values)

    return built


@pytest.fixture
def embed():
    """An untrained model's outputs on some graphs, taken in one padded batch or one by one."""

    def outputs(model, pe, graphs, together=False, task="pairs", preset="default", **changes):
        spec = ModelSpec.parse(task, model, pe, preset, {"dtype": "float64"} | changes)
        values = encode(graphs, spec.encoding)
        features = Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)
        trainable = Trainable.of(spec, graphs, features, 16)
        with seeded(spec, 0):
            network = trainable.network()
        parts = [slice(None)] if together else [slice(i, i + 1) for i in range(len(graphs))]
        return np.concatenate([evaluate(network, trainable.batch(graphs[p], values[p])) for p in parts])

    return outputs
