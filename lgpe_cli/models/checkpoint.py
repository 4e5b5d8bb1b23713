"""A user's file of trained weights, as PyTorch or safetensors saves it. No code that the file names is ever run."""

import io
import pickle
import re
from collections import Counter, OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from lgpe_cli.models.spec import Checkpoint
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.remarks import remark
from lgpe_cli.support.spelling import option

_SAVE_ALONE = "save the weights alone, with torch.save(model.state_dict(), FILE)"
_NAMED_KEYS = 3
_DEEPEST_ENTRY = 4
_COMPILED = "_orig_mod."
"""What `torch.compile` puts into the keys of the module that it wraps, which may be any part of a model."""
_OF_A_LOSS = re.compile(r"(.*\.)?(pos_weight|\w*(loss|criterion)\w*\.weight)")
"""The weights of classes, which a loss within the trained module keeps as buffers."""
_DAMAGED = (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, OSError, TypeError, AttributeError)


@dataclass(frozen=True)
class _Candidate:
    """The keys with one prefix in one dictionary of the file. `path` leads to that, as in `['ema']`."""

    path: str
    entry: Mapping[str, Any]
    prefix: str
    matches: int
    """How many of the model's keys it has."""

    @property
    def state(self) -> dict[str, Any]:
        return {key.removeprefix(self.prefix): x for key, x in self.entry.items() if key.startswith(self.prefix)}

    def __str__(self) -> str:
        return " ".join(filter(None, [self.path, self.prefix and f"{self.prefix}*"])) or "the top level"


def load_checkpoint(checkpoint: Checkpoint, module: nn.Module) -> None:
    """Give the module these weights. It keeps its precision, unless they are in float64."""
    own_keys = {key.replace(_COMPILED, ""): key for key in module.state_dict()}
    chosen = _choose(checkpoint, list(own_keys))
    state = {own_keys.get(key, key): value for key, value in chosen.state.items()}
    state = {key: value for key, value in state.items() if key in own_keys.values() or not _OF_A_LOSS.fullmatch(key)}
    _load_state(state, module, checkpoint.name)
    left_out = [key for key, x in chosen.entry.items() if isinstance(x, Tensor) and not key.startswith(chosen.prefix)]
    if left_out:
        remark([f"{checkpoint.name}: the model's weights are {chosen}; not used: {_some(left_out)}"])


def _load_state(state: Mapping[str, Any], module: nn.Module, name: str) -> None:
    precision = next((x.dtype for x in state.values() if isinstance(x, Tensor) and x.is_floating_point()), None)
    try:
        report = (module.double() if precision == torch.float64 else module).load_state_dict(state, strict=False)
    except RuntimeError as error:
        cause = " ".join(str(error).splitlines()[1].split()) if "\n" in str(error) else error
        raise InputError(f"{name} does not fit the model: {cause} {option('model_arg')} sets its sizes") from None
    # A weight that the model has under two names is saved by safetensors under just one.
    tensors = module.state_dict(keep_vars=True)
    loaded = {id(tensor) for key, tensor in tensors.items() if key in state}
    missing = [key for key in report.missing_keys if key not in tensors or id(tensors[key]) not in loaded]
    for keys, fault in ((missing, "lacks"), (report.unexpected_keys, "has weights that the model lacks:")):
        if keys:
            raise InputError(f"{name} {fault} {_some(keys)}; {option('model_arg')} sets the model's depth and options")


def _some(keys: list[str]) -> str:
    return ", ".join(keys[:_NAMED_KEYS]) + (", …" if len(keys) > _NAMED_KEYS else "")


def _choose(checkpoint: Checkpoint, model_keys: list[str]) -> _Candidate:
    """The one entry and prefix that hold all the model's keys, or else those that hold the most."""
    content, left_out_objects = _read(checkpoint)
    entries = dict(_entries(content))
    candidates = [
        _Candidate(path, entry, prefix, matches)
        for path, entry in entries.items()
        for prefix, matches in _prefixes(entry, set(model_keys)).items()
    ]
    if not candidates:
        if left_out_objects and not entries:
            raise _holds_objects(checkpoint)
        found = _some([key for entry in entries.values() for key in entry]) or "no tensors"
        raise InputError(f"{checkpoint.name} has none of the model's keys ({_some(model_keys)}); it holds {found}")
    most = max(candidate.matches for candidate in candidates)
    best, *rivals = (candidate for candidate in candidates if candidate.matches == most)
    if rivals and 2 * most > len(model_keys):
        places = _some([str(candidate) for candidate in (best, *rivals)])
        advice = "save the one that you mean alone, with torch.save(WEIGHTS, FILE)"
        raise InputError(f"{checkpoint.name} holds the model's weights more than once, in {places}; {advice}")
    # A module's extra state may be any object, and must not arrive with parts of it left out.
    if left_out_objects and not all(isinstance(best.state[key], Tensor) for key in best.state.keys() & model_keys):
        raise _holds_objects(checkpoint)
    return best


def _entries(content: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each dictionary with named tensors in it, and the path to it. Scripts keep the weights beside other things."""
    if isinstance(content, Mapping):
        entry = {key.replace(_COMPILED, ""): value for key, value in content.items() if isinstance(key, str)}
        if any(isinstance(value, Tensor) for value in entry.values()):
            yield path, entry
    if depth < _DEEPEST_ENTRY and isinstance(content, Mapping | list | tuple):
        for key, value in content.items() if isinstance(content, Mapping) else enumerate(content):
            if isinstance(value, Mapping | list | tuple):
                yield from _entries(value, f"{path}[{key!r}]", depth + 1)


def _prefixes(entry: Mapping[str, Any], model_keys: set[str]) -> Counter[str]:
    """How many of the model's keys stand behind each prefix. A wrapper, such as `DataParallel`, adds its name."""
    matches: Counter[str] = Counter()
    for key in entry:
        starts = [0, *(dot.end() for dot in re.finditer(r"\.", key))]
        matches.update(key[:start] for start in starts if key[start:] in model_keys)
    return matches


class _LeftOut:
    """Stands in for each class and function that a file names and PyTorch does not allow. It keeps nothing."""

    def __new__(cls, *arguments: Any) -> Any:
        # A kind of dictionary is made with no arguments and then filled, which PyTorch does only for its own kinds.
        return super().__new__(cls) if arguments else OrderedDict()

    def __setstate__(self, state: Any) -> None:
        pass


def _read(checkpoint: Checkpoint) -> tuple[Any, bool]:
    """The file's content, and whether objects in it were left out, such as a NumPy number or a script's arguments."""
    if checkpoint.content[8:9] == b"{":  # The length of a header, and then the header as JSON.
        return _read_safetensors(checkpoint), False
    try:
        return _read_weights_only(checkpoint), False
    except _DAMAGED:
        pass
    try:
        names = torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(checkpoint.content))
        with torch.serialization.safe_globals([(_LeftOut, name) for name in names]):
            return _read_weights_only(checkpoint), True
    except _DAMAGED:
        raise _holds_objects(checkpoint) from None


def _read_weights_only(checkpoint: Checkpoint) -> Any:
    return torch.load(io.BytesIO(checkpoint.content), map_location="cpu", weights_only=True)


def _read_safetensors(checkpoint: Checkpoint) -> dict[str, Tensor]:
    try:
        import safetensors.torch
    except ImportError:
        raise InputError(f"{checkpoint.name}: reading this file needs safetensors: pip install safetensors") from None
    try:
        return dict(sorted(safetensors.torch.load(checkpoint.content).items()))
    except (safetensors.SafetensorError, KeyError) as error:
        raise InputError(f"{checkpoint.name} is no whole safetensors file: {error}") from None


def _holds_objects(checkpoint: Checkpoint) -> InputError:
    return InputError(
        f"{checkpoint.name} is no state dictionary, or holds objects that are never loaded; {_SAVE_ALONE}"
    )
