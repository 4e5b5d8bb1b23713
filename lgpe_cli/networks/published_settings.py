"""The settings of `--preset paper`, from the authors' configuration files. Nothing here imports PyTorch."""

from typing import Any

Settings = dict[str, Any]

_BREC = {"published": True, "dtype": "float32"}
_PPGN = {"layers": 5, "width": 32, "activation": "relu"}
_BLACK = {
    **_BREC,
    "schedule": "epochwise",
    "learning_rate": 1e-3,
    "weight_decay": 0.01,
    "dropout": 0.1,
    "readout": "first",
    "standardise": False,
}
# On BREC their program never clips, whatever its configuration says.
_BLACK_ON_PAIRS = {**_BLACK, "clip": 0.0}
_BREC_WARMUP_EPOCHS = 5
_CSL_WARMUP_EPOCHS = 50


def _on_pairs(epochs: int, layers: int, heads: int, **others: Any) -> Settings:
    return {"epochs": epochs, "warmup": _BREC_WARMUP_EPOCHS / epochs, "layers": layers, "heads": heads, **others}


def _small_on_csl(epochs: int, **others: Any) -> Settings:
    schedule = {"epochs": epochs, "warmup": _CSL_WARMUP_EPOCHS / epochs, "learning_rate": 0.01}
    return {**schedule, "batch": 32, "width": 8, **others}


# For each task, the settings of every model ("*"), and then those that one model changes. A transformer has those
# for RD, or for RWSE if it takes an absolute encoding.
RECIPES: dict[str, dict[str, Settings]] = {
    "pairs": {
        "*": _BREC,
        "ppgn": {**_PPGN, "batch": 32},
        "ape-gt": _BLACK_ON_PAIRS | _on_pairs(25, layers=6, heads=4),
        "rpe-gt": _BLACK_ON_PAIRS | _on_pairs(100, layers=10, heads=2, kernels=16, hidden=16),
        "egn-ape-gt": _BLACK_ON_PAIRS | _on_pairs(25, layers=6, heads=2, egn_layers=4, hidden=32),
        "deepset-rpe-gt": _BLACK_ON_PAIRS | _on_pairs(50, layers=4, heads=2, kernels=8, hidden=8),
    },
    "csl": {
        "*": {**_BLACK, "epochs": 1000, "layers": 3, "width": 72, "kernels": 128, "hidden": 128, "degrees": True},
        "ppgn": _PPGN,
        "ape-gt": _small_on_csl(2000, layers=4, width=64, degrees=False, standardise=True),
        "egn-ape-gt": _small_on_csl(2000, egn_layers=4, hidden=16),
        "deepset-rpe-gt": _small_on_csl(2000, layers=4, kernels=8, hidden=64, deepset_layers=3, deepset_channels=8),
    },
    "zinc": {
        "*": {
            **_BLACK,
            **{"epochs": 1000, "batch": 32, "layers": 14, "width": 80, "heads": 8, "hidden": 16, "degrees": True},
            **{"deepset_layers": 3, "deepset_width": 64},
        },
        "ppgn": _PPGN,
        "egn-ape-gt": {"layers": 8, "egn_layers": 6, "hidden": 48},
    },
}

# What changes for a task and a model with another encoding, on line graphs, or with bond features.
# In an RPE-GT, `hidden` is the number of kernels times the channels of ψ.
VARIANTS: dict[tuple[str, str, str], Settings] = {
    ("pairs", "ppgn", "line graph"): {"batch": 4, "learning_rate": 5e-4},
    ("pairs", "ape-gt", "hkdiag"): _on_pairs(50, layers=8, heads=2),
    ("pairs", "deepset-rpe-gt", "hkdiag"): _on_pairs(125, layers=6, heads=8, kernels=4, hidden=4, deepset_layers=6),
    ("pairs", "rpe-gt", "spd"): _on_pairs(150, layers=10, heads=4, kernels=8, hidden=8, learning_rate=0.0577),
    ("pairs", "rpe-gt", "spe"): _on_pairs(50, layers=4, heads=2, deepset_layers=5, deepset_width=8),
    ("pairs", "rpe-gt", "adj-powers"): _on_pairs(50, layers=8, heads=8, kernels=4, hidden=80),
    ("pairs", "rpe-gt", "adj"): _on_pairs(100, layers=12, heads=4, kernels=4, hidden=4),
    ("pairs", "egn-ape-gt", "spd"): _on_pairs(150, layers=10, heads=4, learning_rate=0.0577),
    ("pairs", "egn-ape-gt", "spe"): _on_pairs(75, layers=8, heads=4, hidden=8, deepset_width=8),
    ("pairs", "egn-ape-gt", "adj-powers"): _on_pairs(125, layers=8, heads=8, egn_layers=6),
    ("pairs", "egn-ape-gt", "adj"): _on_pairs(50, layers=2, heads=4, egn_layers=2, hidden=16),
    ("csl", "rpe-gt", "spe"): _small_on_csl(1000, kernels=32, hidden=32),
    ("csl", "rpe-gt", "adj-powers"): _small_on_csl(1000, kernels=32, hidden=160),
    ("csl", "egn-ape-gt", "adj-powers"): _small_on_csl(1000),
    ("csl", "egn-ape-gt", "adj"): _small_on_csl(1000, batch=16, width=72, egn_layers=2, hidden=64, learning_rate=1e-3),
    ("zinc", "rpe-gt", "bonds"): {"hidden": 64},
    ("zinc", "egn-ape-gt", "bonds"): {"hidden": 64},
}
