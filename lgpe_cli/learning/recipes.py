"""Sizes and training settings: our defaults and the published ones. Nothing here imports PyTorch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from lgpe_cli.errors import InputError, unknown

PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Recipe:
    """How to build a model and train it. `published` selects BREC's own statistic and PPGN."""

    published: bool = False
    dtype: str = "float64"
    epochs: int = 20
    batch: int = 16
    layers: int = 6
    width: int = 32
    heads: int = 4
    kernels: int = 16
    hidden: int = 8  # The channels for each pair of nodes: in f₁ and f₂, and in the 2-EGN.
    egn_layers: int = 4
    combine: str = "add"
    readout: str = "sum"
    activation: str = "gelu"
    gain: float = 1.0
    dropout: float = 0.0
    schedule: str = "plateau"  # Adam, slowed when the loss stalls; or `linear`: AdamW, warm-up, decay and clipping.
    warmup: float = 0.05
    learning_rate: float = 1e-4
    weight_decay: float = 1e-4


_OPTIMISED = {"schedule": "linear", "learning_rate": 1e-3, "weight_decay": 0.01, "dtype": "float32"}
_BLACK = {**_OPTIMISED, "published": True, "dropout": 0.1}
_SHALLOW = {"layers": 1, "kernels": 8, "activation": "sin", "gain": 30.0, "readout": "normalised"}
_BREC = {"published": True, "dtype": "float32"}

# For each task and preset, the settings of every model ("*"), and then those that one model changes.
# Sines of a high gain act as a hash: what separates two CFI graphs cancels in any function of low degree.
RECIPES: dict[tuple[str, str], dict[str, dict[str, Any]]] = {
    ("pairs", "default"): {
        "*": {},
        "ppgn": {"layers": 6, "width": 8, "activation": "sin", "gain": 15.0},
        "ape-gt": {"layers": 2, "learning_rate": 1e-3},
        "rpe-gt": {"layers": 4, "kernels": 8, "activation": "sin", "gain": 5000.0, "learning_rate": 1e-3},
        "egn-ape-gt": {"layers": 2, "hidden": 8, "activation": "sin", "gain": 20.0, "learning_rate": 1e-3},
        "deepset-rpe-gt": {"layers": 2, "kernels": 4, "learning_rate": 1e-3},
    },
    ("pairs", "paper"): {
        "*": _BREC,
        "ppgn": {"layers": 5, "activation": "relu", "batch": 32},
        "ape-gt": {**_BLACK, "epochs": 25, "warmup": 0.2},
        "rpe-gt": {**_BLACK, "epochs": 100, "layers": 10, "heads": 2, "hidden": 16},
        "egn-ape-gt": {**_BLACK, "epochs": 25, "warmup": 0.2, "heads": 2, "hidden": 32},
        "deepset-rpe-gt": {**_BLACK, "epochs": 50, "warmup": 0.1, "layers": 4, "heads": 2, "kernels": 8},
    },
    ("csl", "default"): {
        "*": {**_OPTIMISED, **_SHALLOW, "epochs": 25, "batch": 12, "learning_rate": 3e-3},
        "ppgn": {"layers": 3, "width": 8, "gain": 5.0},
        "egn-ape-gt": {"egn_layers": 1, "hidden": 16, "gain": 40.0},
        "deepset-rpe-gt": {"kernels": 4, "gain": 20.0},
    },
    ("csl", "paper"): {
        "*": {**_BLACK, "epochs": 1000, "layers": 3, "width": 72, "kernels": 128, "hidden": 128},
        "ppgn": {"layers": 5, "width": 32, "activation": "relu"},
        "egn-ape-gt": {"width": 8, "hidden": 16, "batch": 32, "learning_rate": 0.01},
    },
    ("zinc", "default"): {
        "*": {**_OPTIMISED, "epochs": 40, "batch": 32, "layers": 4, "width": 64, "hidden": 16},
        "ppgn": {"width": 32},
        "rpe-gt": {"activation": "sin", "gain": 15.0, "learning_rate": 2e-3},
        "egn-ape-gt": {"activation": "sin", "gain": 3.0, "egn_layers": 3},
    },
    ("zinc", "paper"): {
        "*": {**_BLACK, "epochs": 1000, "batch": 32, "layers": 14, "width": 80, "heads": 8, "hidden": 16},
        "ppgn": {"layers": 5, "width": 32, "activation": "relu"},
        "egn-ape-gt": {"layers": 8, "egn_layers": 6, "hidden": 48},
    },
}
# What changes for a task, preset and model on line graphs, with bond features, or with the learned encoding.
VARIANTS: dict[tuple[str, str, str, str], dict[str, Any]] = {
    ("pairs", "paper", "ppgn", "line graph"): {"batch": 4},
    ("csl", "default", "egn-ape-gt", "spe"): {"gain": 6.0},
    ("zinc", "paper", "rpe-gt", "bonds"): {"hidden": 64},
    ("zinc", "paper", "egn-ape-gt", "bonds"): {"hidden": 64},
}
CHOICES = {
    "dtype": ("float32", "float64"),
    "combine": ("add", "concat"),
    "readout": ("sum", "normalised"),
    "activation": ("gelu", "relu", "sin"),
    "schedule": ("plateau", "linear"),
}
_FRACTIONS = ("dropout", "warmup")
_MAY_BE_ZERO = ("epochs", "weight_decay", *_FRACTIONS)


def recipe_for(
    task: str, preset: str, model: str, changes: Mapping[str, Any] | None = None, variants: Iterable[str] = ()
) -> Recipe:
    """A preset's recipe for `pairs`, `csl` or `zinc`, with the user's changes."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    table = RECIPES[task, preset]
    recipe = Recipe(**table["*"] | table.get(model, {}))
    for variant in variants:
        recipe = replace(recipe, **VARIANTS.get((task, preset, model, variant), {}))
    recipe = replace(recipe, **{key: _checked(key, value) for key, value in (changes or {}).items()})
    if model.endswith("-gt") and (recipe.width % recipe.heads or recipe.width < 2):
        raise InputError(f"the width, {recipe.width}, must be 2 or more and a multiple of the {recipe.heads} heads")
    if task == "pairs" and recipe.batch % 2:
        raise InputError(f"a batch holds pairs, so its size cannot be {recipe.batch}")
    return recipe


def _checked(key: str, value: Any) -> Any:
    kinds = {field.name: field.type for field in fields(Recipe) if field.name != "published"}
    if key not in kinds:
        raise unknown("setting", key, kinds)
    if key in CHOICES:
        if value not in CHOICES[key]:
            raise unknown(key, value, CHOICES[key])
        return value
    whole = kinds[key] is int
    if type(value) not in ((int,) if whole else (int, float)):
        raise InputError(f"{key} must be {'an integer' if whole else 'a number'}, not {value!r}")
    if not 0 <= value < (1 if key in _FRACTIONS else float("inf")) or (value == 0 and key not in _MAY_BE_ZERO):
        raise InputError(f"{key} cannot be {value}")
    return value
