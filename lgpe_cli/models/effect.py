"""Refusing a `--model-arg` that would change nothing. Its run would pass for an ablation that made no difference."""

from collections.abc import Iterable, Sequence

from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.networks.catalogue import DEEPSET_SETTINGS, MODELS, NETWORK_SETTINGS
from lgpe_cli.support.errors import InputError

_ADAMW_SETTINGS = ("warmup", "clip")


def require_effect(keys: Iterable[str], specs: Sequence[ModelSpec]) -> None:
    """Each setting must reach at least one of a command's models."""
    for key in keys:
        reasons = [why_unused(key, spec) for spec in specs]
        if all(reasons):
            raise InputError(f"--model-arg {key} would change nothing: {'; '.join(dict.fromkeys(reasons))}")


def why_unused(key: str, spec: ModelSpec) -> str:
    """Why this setting does not reach the model, or nothing if it does. A user's factory gets them all."""
    if spec.code:
        return ""
    if key == "standardise" and spec.encoding is None:
        return "there is no --pe to standardise"
    if key in _ADAMW_SETTINGS and spec.recipe.schedule == "plateau":
        return "it needs schedule=linear or schedule=epochwise"
    if key not in NETWORK_SETTINGS:
        return ""

    own = _network_settings(spec, spec.as_published)
    if key in own:
        return ""
    if key in _network_settings(spec, not spec.as_published):
        return f"{spec.model} has it only {'without' if spec.as_published else 'with'} --preset paper"
    return f"{spec.model} has only {', '.join(own)}"


def _network_settings(spec: ModelSpec, published: bool) -> list[str]:
    model = MODELS[spec.model]
    if not published or model.published_settings is None:
        return sorted(model.settings)
    of_encoding = DEEPSET_SETTINGS if spec.kind == "spe" else set()
    return sorted(model.published_settings | of_encoding)
