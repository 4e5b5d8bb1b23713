from pathlib import Path

import pytest

from lgpe_cli.checks import invariance
from lgpe_cli.models.spec import ModelSpec


@pytest.fixture(autouse=True)
def few_small_graphs(monkeypatch):
    """All 52 would cost each model here a second."""
    monkeypatch.setattr(invariance, "ALWAYS_TRIED", 3)


@pytest.fixture(scope="session")
def zoo():
    """A model for one of the models in zoo.py."""
    source = Path(__file__).with_name("zoo.py")

    def spec(pe=None, pre_transform=None, **arguments):
        transform = pre_transform and f"{source}:{pre_transform}"
        return ModelSpec.parse("pairs", f"mine={source}:factory", pe, arguments=arguments, pre_transform=transform)

    return spec
