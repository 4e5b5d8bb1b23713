"""A user's file of trained weights."""

import io
import pickle
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.models.usage import Checkpoint
from lgpe_cli.support.errors import InputError

_USUAL_KEYS = ("state_dict", "model_state_dict", "model_state", "model")
"""Under which training scripts keep the weights, beside the optimiser's state."""
_NAMED_KEYS = 3


def load_checkpoint(checkpoint: Checkpoint, module: nn.Module) -> None:
    """Give the module these weights, in their own precision."""
    state = _without_prefix(_state(checkpoint), module)
    precision = next((x.dtype for x in state.values() if isinstance(x, Tensor) and x.is_floating_point()), None)
    try:
        report = module.to(precision).load_state_dict(state, strict=False)
    except RuntimeError as error:
        cause = " ".join(str(error).splitlines()[1].split()) if "\n" in str(error) else error
        raise InputError(f"{checkpoint.name} does not fit the model: {cause} --model-arg sets its sizes") from None
    for keys, fault in ((report.missing_keys, "lacks"), (report.unexpected_keys, "has weights that the model lacks:")):
        if keys:
            named = ", ".join(keys[:_NAMED_KEYS]) + (", …" if len(keys) > _NAMED_KEYS else "")
            raise InputError(f"{checkpoint.name} {fault} {named}; --model-arg sets the model's depth and options")


def _state(checkpoint: Checkpoint) -> Mapping[str, Any]:
    try:
        content = torch.load(io.BytesIO(checkpoint.content), map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, OSError):
        advice = "save the weights alone, with torch.save(model.state_dict(), FILE)"
        raise InputError(
            f"{checkpoint.name} is no state dictionary, or holds objects that are never loaded; {advice}"
        ) from None
    if isinstance(content, Mapping):
        content = next((content[key] for key in _USUAL_KEYS if isinstance(content.get(key), Mapping)), content)
    if not isinstance(content, Mapping) or not any(isinstance(x, Tensor) for x in content.values()):
        raise InputError(f"{checkpoint.name} holds no state dictionary, by itself or under {', '.join(_USUAL_KEYS)}")
    return content


def _without_prefix(state: Mapping[str, Any], module: nn.Module) -> Mapping[str, Any]:
    """A wrapper, such as `DataParallel` or `torch.compile`, puts its own name in front of every key."""
    wanted = module.state_dict().keys()
    shortened = {str(key).partition(".")[2]: value for key, value in state.items()}
    return shortened if state.keys() != wanted and len(state) == len(wanted) and shortened.keys() == wanted else state
