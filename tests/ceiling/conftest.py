from pathlib import Path

import pytest

from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs


@pytest.fixture(scope="session")
def zoo():
    """A model for one of the models in zoo.py."""
    source = Path(__file__).with_name("zoo.py")

    def spec(pe=None, pre_transform=None, **arguments):
        transform = pre_transform and f"{source}:{pre_transform}"
        options = ModelOptions(pe=[pe] if pe else (), model_arg=arguments, pre_transform=transform)
        return model_specs([("mine", f"{source}:factory")], options)[0]

    return spec
