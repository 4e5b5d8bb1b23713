"""Sizes and training settings: our defaults, and the user's changes to a preset. Nothing here imports PyTorch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from lgpe_cli.networks import published_settings
from lgpe_cli.networks.published_settings import Settings
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option


@dataclass(frozen=True)
class Recipe:
    """How to build a model and train it. `published` selects BREC's own statistic and the authors' own models."""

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
    standardise: bool = True  # Whether each channel of the encoding is centred and scaled.
    schedule: str = "plateau"
    warmup: float = 0.05  # The share of the training in which the rate rises, unless the schedule is `plateau`.
    clip: float = 5.0  # The longest gradient, unless the schedule is `plateau`; 0 is no limit.
    learning_rate: float = 1e-4
    weight_decay: float = 1e-4
    loss_threshold: float = 0.2  # Training on a pair stops once an epoch's loss is below this.
    # The rest shape the published transformers only.
    degrees: bool = False  # Whether a node starts with an embedding of its degree.
    deepset_layers: int = 2  # These three size the f of `spe` and of `deepset-rpe-gt`.
    deepset_width: int = 32
    deepset_channels: int = 1
    conversion_activation: str = "relu"  # In that f, and in the 2-EGN.


_OPTIMISED = {"schedule": "linear", "learning_rate": 1e-3, "weight_decay": 0.01, "dtype": "float32"}
_SHALLOW = {"layers": 1, "kernels": 8, "activation": "sin", "gain": 30.0, "readout": "normalised"}

# For each task, the default settings of every model ("*"), and then those that one model changes.
# Sines of a high gain act as a hash: what separates two CFI graphs cancels in any function of low degree.
_DEFAULTS: dict[str, dict[str, Settings]] = {
    "pairs": {
        "*": {},
        "ppgn": {"layers": 6, "width": 8, "activation": "sin", "gain": 15.0},
        "ape-gt": {"layers": 2, "learning_rate": 1e-3},
        "rpe-gt": {"layers": 4, "kernels": 8, "activation": "sin", "gain": 5000.0, "learning_rate": 1e-3},
        "egn-ape-gt": {"layers": 2, "hidden": 8, "activation": "sin", "gain": 20.0, "learning_rate": 1e-3},
        "deepset-rpe-gt": {"layers": 2, "kernels": 4, "learning_rate": 1e-3},
    },
    "csl": {
        "*": {**_OPTIMISED, **_SHALLOW, "epochs": 25, "batch": 12, "learning_rate": 3e-3},
        "ppgn": {"layers": 3, "width": 8, "gain": 5.0},
        "egn-ape-gt": {"egn_layers": 1, "hidden": 16, "gain": 40.0},
        "deepset-rpe-gt": {"kernels": 4, "gain": 20.0},
    },
    "zinc": {
        "*": {**_OPTIMISED, "epochs": 40, "batch": 32, "layers": 4, "width": 64, "hidden": 16},
        "ppgn": {"width": 32},
        "rpe-gt": {"activation": "sin", "gain": 15.0, "learning_rate": 2e-3},
        "egn-ape-gt": {"activation": "sin", "gain": 3.0, "egn_layers": 3},
    },
}
# What changes for a task and a model with one encoding.
_DEFAULT_VARIANTS: dict[tuple[str, str, str], Settings] = {("csl", "egn-ape-gt", "spe"): {"gain": 6.0}}

PRESETS = {
    "default": (_DEFAULTS, _DEFAULT_VARIANTS),
    "paper": (published_settings.RECIPES, published_settings.VARIANTS),
}
_ACTIVATIONS = ("gelu", "relu", "sin")
CHOICES = {
    "dtype": ("float32", "float64"),
    "combine": ("add", "concat"),
    "readout": ("sum", "normalised", "first"),
    "activation": _ACTIVATIONS,
    "conversion_activation": _ACTIVATIONS,
    "schedule": ("plateau", "linear", "epochwise"),
}
_FRACTIONS = ("dropout", "warmup")
_MAY_BE_ZERO = ("epochs", "weight_decay", "loss_threshold", "clip", *_FRACTIONS)


def recipe_for(
    task: str, preset: str, model: str, changes: Mapping[str, Any] | None = None, variants: Iterable[str] = ()
) -> Recipe:
    """A preset's recipe for `pairs`, `csl` or `zinc`, with the user's changes."""
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    recipes, known_variants = PRESETS[preset]
    chosen = recipes[task]["*"] | recipes[task].get(model, {})
    for variant in variants:
        chosen |= known_variants.get((task, model, variant), {})
    changes = {key: _checked(key, value) for key, value in (changes or {}).items()}
    recipe = Recipe(**chosen | changes)
    if model.endswith("-gt") and (recipe.width % recipe.heads or recipe.width < 2):
        raise InputError(f"the width, {recipe.width}, must be 2 or more and a multiple of the {recipe.heads} heads")
    if task == "pairs" and recipe.batch % 2:
        raise InputError(f"a batch holds pairs, so its size cannot be {recipe.batch}")
    if task != "pairs" and "loss_threshold" in changes:
        raise InputError(f"{option('loss_threshold')} stops the training on a pair; {task} runs all its epochs")
    return recipe


def _checked(key: str, value: Any) -> Any:
    kinds = {field.name: field.type for field in fields(Recipe) if field.name != "published"}
    if key not in kinds:
        raise unknown("setting", key, kinds)
    if key in CHOICES:
        if value not in CHOICES[key]:
            raise unknown(key, value, CHOICES[key])
    elif kinds[key] is bool:
        if type(value) is not bool:
            raise InputError(f"{key} must be true or false, not {value!r}")
    else:
        _check_number(key, value, whole=kinds[key] is int)
    return value


def _check_number(key: str, value: Any, whole: bool) -> None:
    if type(value) not in ((int,) if whole else (int, float)):
        raise InputError(f"{key} must be {'an integer' if whole else 'a number'}, not {value!r}")
    limit = 1 if key in _FRACTIONS else float("inf")
    if not 0 <= value < limit or (value == 0 and key not in _MAY_BE_ZERO):
        raise InputError(f"{key} cannot be {value}")
