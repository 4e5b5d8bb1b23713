import numpy as np
import pytest

from lgpe_cli.models.encoded import encode
from lgpe_cli.models.inputs import Features
from lgpe_cli.models.network import build, evaluate, seeded
from lgpe_cli.models.spec import ModelSpec


@pytest.fixture
def network_and_batch():
    """A model's new network, and one padded batch of some graphs for it."""

    def built(spec, graphs):
        values = encode(graphs, spec.encoding)
        features = Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)
        with seeded(spec, 0):
            return build(spec, features.shape(16)), features.batch(graphs, values, spec.recipe.dtype, "cpu")

    return built


@pytest.fixture
def embed():
    """An untrained model's outputs on some graphs, taken in one padded batch or one by one."""

    def outputs(model, pe, graphs, together=False, task="pairs", preset="default", **changes):
        spec = ModelSpec.parse(task, model, pe, preset, {"dtype": "float64"} | changes)
        values = encode(graphs, spec.encoding)
        features = Features.of(graphs, values, spec.encoding, standardise=spec.recipe.standardise)
        with seeded(spec, 0):
            network = build(spec, features.shape(16))
        parts = [slice(None)] if together else [slice(i, i + 1) for i in range(len(graphs))]
        return np.concatenate(
            [evaluate(network, features.batch(graphs[p], values[p], "float64", "cpu")) for p in parts]
        )

    return outputs
