"""The table of built-in models. Nothing here imports PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass

from lgpe_cli.networks.recipes import Recipe

SPE_FORMULA = "V diag(f(Λ)) Vᵀ for L = V diag(Λ) Vᵀ, with f a learned DeepSets network; only as the encoding of a model"

# The settings of `Recipe` that each part of a network reads. Every model also has `layers` and `width`.
_ACTIVATION = {"activation", "gain"}
_TRANSFORMER = {"heads", "dropout", "readout"}
_PAIR_FUNCTIONS = {"kernels", "hidden", *_ACTIVATION}
_EGN = {"egn_layers", "hidden"}
_PUBLISHED_TRANSFORMER = {"degrees", *_TRANSFORMER}
_CONVERSION = {"conversion_activation", "gain"}
DEEPSET_SETTINGS = {"deepset_layers", "deepset_width", "deepset_channels", *_CONVERSION}
"""Those of the published f of `deepset-rpe-gt`, and of `spe` with any model."""


@dataclass(frozen=True)
class Model:
    formula: str
    network: str
    """The class, below `networks` and, if it has a published form, below `networks.published`."""
    ceilings: dict[str, str]
    """The exact test that bounds it, for each kind of encoding that it takes: none, absolute, relative or spe."""
    floats: Callable[[Recipe, int], float]
    """About how many numbers a training step keeps for each pair of nodes, given the encoding's channels."""
    settings: set[str]
    """The settings that the network reads."""
    published_settings: set[str] | None
    """The same for its published form, or None if it has none."""
    edge_labels: bool = True


def _attention(r: Recipe, channels: int = 0) -> float:
    kernel_sets = 2 * r.layers if r.published else 1  # Each of the published f₁ and f₂ has kernels of its own.
    modified = 5 * kernel_sets * channels * r.kernels + r.layers * (4 * r.hidden + 4 * r.heads) if channels else 0
    return 5 * r.layers * r.heads + modified


def _egn(r: Recipe, channels: int) -> float:
    return _attention(r) + 10 * r.egn_layers * r.hidden


MODELS = {
    "ppgn": Model(
        "X ← m₃[X | m₁(X) · m₂(X)], with a matrix product in each channel",
        "ppgn.PPGN",
        {"none": "3-wl", "absolute": "{pe}-3wl", "relative": "{pe}-3wl", "spe": "eigenspaces-3wl"},
        lambda r, _: r.width * (12 * r.layers if r.published else 2 * r.layers + 24),
        settings=_ACTIVATION,
        published_settings=_ACTIVATION,
    ),
    "gin": Model(
        "x(u) ← MLP((1 + ε) x(u) + Σ x(v) over the neighbours v)",
        "gin.GIN",
        {"none": "1-wl", "absolute": "{pe}+adj-wl"},
        lambda r, channels: 2 + channels,
        settings={"readout"},
        published_settings=None,
    ),
    "ape-gt": Model(
        "a transformer on X + φ, or on [X | φ]",
        "transformer.ApeGT",
        {"absolute": "{pe}"},
        lambda r, _: _attention(r),
        settings=_TRANSFORMER | _ACTIVATION | {"combine"},
        published_settings=_PUBLISHED_TRANSFORMER,
        edge_labels=False,
    ),
    "rpe-gt": Model(
        "a transformer with the attention f₁(ψ) ⊙ softmax(QKᵀ/√d + f₂(ψ))",
        "transformer.RpeGT",
        {"absolute": "{pe}-wl", "relative": "{pe}-wl", "spe": "eigenspaces-wl"},
        _attention,
        settings=_TRANSFORMER | _PAIR_FUNCTIONS,
        published_settings=_PUBLISHED_TRANSFORMER | _PAIR_FUNCTIONS,
    ),
    "egn-ape-gt": Model(
        "ape-gt with φ = g(ψ), for a 2-EGN g",
        "transformer.EgnApeGT",
        {"absolute": "{pe}+identity-2wl", "relative": "{pe}+identity-2wl", "spe": "eigenspaces-wl"},
        _egn,
        settings=_TRANSFORMER | _EGN | _ACTIVATION | {"combine"},
        published_settings=_PUBLISHED_TRANSFORMER | _EGN | _CONVERSION,
    ),
    "deepset-rpe-gt": Model(
        "rpe-gt with ψ(u, v) = f(φ(u)) + f(φ(v))",
        "transformer.DeepSetRpeGT",
        {"absolute": "{pe}"},
        lambda r, _: _attention(r, r.deepset_channels if r.published else 4),
        settings=_TRANSFORMER | _PAIR_FUNCTIONS,
        published_settings=_PUBLISHED_TRANSFORMER | _PAIR_FUNCTIONS | DEEPSET_SETTINGS,
        edge_labels=False,
    ),
}

NETWORK_SETTINGS = {key for model in MODELS.values() for key in model.settings | (model.published_settings or set())}
"""The settings that some networks have and others lack."""
