from dataclasses import fields
from pathlib import Path

import networkx as nx
import pytest
import torch

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.request import require_effect, why_unused
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.catalogue import MODELS, NETWORK_SETTINGS
from lgpe_cli.networks.recipes import Recipe
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.network import seeded

DENSE = f"{Path(__file__).parents[2]}/examples/dense_model.py:factory"
GRAPHS = [Graph.from_edges(7, list(nx.lollipop_graph(4, 3).edges)), families.cycle(7)]
ENCODINGS = {"none": None, "absolute": "rwse:3", "relative": "rd", "spe": "spe"}
# Two values of each setting that shapes a network or its input.
VALUES = {
    "heads": (2, 1),
    "kernels": (2, 3),
    "hidden": (4, 5),
    "egn_layers": (1, 2),
    "combine": ("add", "concat"),
    "readout": ("sum", "normalised"),
    "activation": ("gelu", "sin"),
    "gain": (1.0, 2.0),
    "dropout": (0.1, 0.5),
    "standardise": (True, False),
    "degrees": (False, True),
    "deepset_layers": (2, 3),
    "deepset_width": (4, 5),
    "deepset_channels": (2, 3),
    "conversion_activation": ("gelu", "sin"),
}


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize(("model", "kind"), [(model, kind) for model in MODELS for kind in MODELS[model].ceilings])
def test_a_setting_is_accepted_just_where_it_changes_the_output(model, kind, preset, network_and_batch):
    usual = {"layers": 2, "width": 4, "dtype": "float64"} | {key: values[0] for key, values in VALUES.items()}

    def spec(**changes):
        return ModelSpec.parse("pairs", model, ENCODINGS[kind], preset, usual | changes)

    def output_in_training(changed):
        network, batch = network_and_batch(changed, GRAPHS)
        with seeded(changed, 0):  # The same dropout each time.
            return network(batch)

    before = output_in_training(spec())
    changing = [k for k, (_, v) in VALUES.items() if not torch.equal(output_in_training(spec(**{k: v})), before)]
    assert [key for key in VALUES if not why_unused(key, spec())] == changing


def test_every_setting_is_tried_above_or_applies_to_all_models():
    everywhere = {"published", "dtype", "layers", "width", "epochs", "batch", "loss_threshold"}
    optimiser = {"schedule", "warmup", "clip", "learning_rate", "weight_decay"}
    assert {field.name for field in fields(Recipe)} == VALUES.keys() | everywhere | optimiser
    assert VALUES.keys() - {"standardise"} == NETWORK_SETTINGS


def require(key, value, models, pe=None, preset="default", task="pairs"):
    specs = [ModelSpec.parse(task, model, pe, preset, arguments={key: value}) for model in models]
    require_effect([key], specs)
    return specs


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (("readout", "sum", ["ppgn"], None, "paper"), "ppgn has only activation, gain$"),
        (("heads", 2, ["ppgn", "gin"]), "ppgn has only activation, gain; gin has only readout$"),
        (("degrees", True, ["rpe-gt"], "rd"), "rpe-gt has it only with --preset paper"),
        (("combine", "concat", ["ape-gt"], "rwse", "paper"), "ape-gt has it only without --preset paper"),
        (("standardise", False, ["gin", "ppgn"]), "nothing: there is no --pe to standardise$"),
        (("clip", 1, ["gin"]), "needs schedule=linear or schedule=epochwise"),
        (("readout", "first", ["rpe-gt"], "rd"), "for the transformers of --preset paper"),
        (("readout", "first", ["ape-gt", "gin"], "rwse", "paper"), "for the transformers of --preset paper"),
    ],
)
def test_the_refusal_says_why(request_, message):
    with pytest.raises(InputError, match=message):
        require(*request_)


def test_a_setting_that_reaches_one_of_the_models_is_accepted():
    assert require("heads", 2, ["gin", "ape-gt"], "rwse")[1].recipe.heads == 2
    assert require("heads", 2, ["gin", DENSE])[1].arguments == {"heads": 2}
    assert require("clip", 1, ["gin"], task="zinc")[0].recipe.clip == 1
