"""Refusing a `--model-arg` that would change nothing. Its run would pass for an ablation that made no difference."""

from collections.abc import Iterable, Sequence

from lgpe_cli.errors import InputError
from lgpe_cli.learning.catalogue import DEEPSET_SETTINGS, MODELS, NETWORK_SETTINGS
from lgpe_cli.learning.learner import Learner

_ADAMW_SETTINGS = ("warmup", "clip")


def require_effect(keys: Iterable[str], learners: Sequence[Learner]) -> None:
    """Each setting must reach at least one of a command's models."""
    for key in keys:
        reasons = [why_unused(key, learner) for learner in learners]
        if all(reasons):
            raise InputError(f"--model-arg {key} would change nothing: {'; '.join(dict.fromkeys(reasons))}")


def why_unused(key: str, learner: Learner) -> str:
    """Why this setting does not reach the learner, or nothing if it does. A user's factory gets them all."""
    if learner.code:
        return ""
    if key == "standardise" and learner.encoding is None:
        return "there is no --pe to standardise"
    if key in _ADAMW_SETTINGS and learner.recipe.schedule == "plateau":
        return "it needs schedule=linear or schedule=epochwise"
    if key not in NETWORK_SETTINGS:
        return ""

    own = _network_settings(learner, learner.as_published)
    if key in own:
        return ""
    if key in _network_settings(learner, not learner.as_published):
        return f"{learner.model} has it only {'without' if learner.as_published else 'with'} --preset paper"
    return f"{learner.model} has only {', '.join(own)}"


def _network_settings(learner: Learner, published: bool) -> list[str]:
    model = MODELS[learner.model]
    if not published or model.published_settings is None:
        return sorted(model.settings)
    of_encoding = DEEPSET_SETTINGS if learner.kind == "spe" else set()
    return sorted(model.published_settings | of_encoding)
