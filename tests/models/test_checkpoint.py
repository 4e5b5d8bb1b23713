import io
from argparse import Namespace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel

from lgpe_cli import InputError
from lgpe_cli.models.checkpoint import load_checkpoint
from lgpe_cli.models.spec import Checkpoint


def network(layers=2, width=3):
    return nn.Sequential(*(nn.Linear(width, width) for _ in range(layers)), nn.BatchNorm1d(width, affine=False))


def prefixed(prefix, state):
    return {prefix + key: value for key, value in state.items()}


def loaded(content, module=None):
    if not isinstance(content, bytes):
        torch.save(content, stream := io.BytesIO())
        content = stream.getvalue()
    module = network() if module is None else module
    load_checkpoint(Checkpoint.of("best.pt", content), module)
    return module


class Settings(dict):
    pass


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


SAVED = {
    "alone": lambda state: state,
    "safetensors": safetensors.torch.save,
    "under any name": lambda state: {"net": state, "epoch": 3, "rng": torch.get_rng_state()},
    "nested": lambda state: {"models": {"student": state, "critic": nn.Linear(1, 1).state_dict()}},
    "in a list": lambda state: [state, torch.optim.Adam(network().parameters()).state_dict()],
    "beside numbers": lambda state: {"model": state, "auc": np.float64(0.9), "losses": np.ones(3)},
    "beside arguments": lambda state: {"model": state, "args": Namespace(data=Path("x"), at=datetime(2020, 1, 1))},
    "beside dictionaries": lambda state: {"model": state, "cfg": Settings(a=1)},
    "lightning": lambda state: {"state_dict": prefixed("model.", state) | {"loss.pos_weight": torch.ones(1).double()}},
    "with its loss": lambda state: {"criterion.weight": torch.ones(2).double()} | state,
    "compiled and parallel": lambda state: prefixed("_orig_mod.module.", state),
    "compiled in part": lambda state: {key.replace("1.", "1._orig_mod."): x for key, x in state.items()},
}


@pytest.mark.parametrize("way", SAVED)
def test_the_weights_are_found_however_a_script_saved_them(way):
    state = dict(network().state_dict())
    torch.testing.assert_close(dict(loaded(SAVED[way](state)).state_dict()), state, rtol=0, atol=0)


def test_averaged_weights_are_loaded():
    averaged = AveragedModel(network())
    assert torch.equal(loaded(averaged.state_dict())[0].weight, averaged.module[0].weight)


def test_tied_weights_are_saved_once_by_safetensors(tmp_path):
    trained, fresh = network(), network()
    for module in (trained, fresh):
        module[1].weight = module[0].weight
    safetensors.torch.save_model(trained, tmp_path / "tied")
    assert torch.equal(loaded((tmp_path / "tied").read_bytes(), fresh)[1].weight, trained[1].weight)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda state: {"state_dict": state, "ema": state}, r"more than once, in \['state_dict'\], \['ema'\]"),
        (lambda state: prefixed("a.", state) | prefixed("b.", state), r"more than once, in a\.\*, b\.\*"),
        (lambda state: prefixed("net.", state | {"3.weight": torch.ones(1)}), "the model lacks: 3.weight"),
        (lambda state: network(layers=1).state_dict(), "lacks 1.weight"),
        (lambda state: network(width=4).state_dict(), "does not fit"),
        (lambda state: nn.Linear(1, 1).state_dict(), "none of the model's keys"),
        (lambda state: {"model": network()}, "objects that are never loaded"),
        (lambda state: safetensors.torch.save(state)[:-4], "no whole safetensors file"),
        (lambda state: b"epoch,loss\n", "no state dictionary"),
    ],
)
def test_weights_that_are_not_plainly_the_models_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        loaded(content(dict(network().state_dict())))


def test_what_a_file_names_is_never_called_and_stays_forbidden(tmp_path):
    allowed = set(torch.serialization.get_safe_globals())
    loaded({"model": network().state_dict(), "extra": Trap(tmp_path / "ran")})
    assert not (tmp_path / "ran").exists() and set(torch.serialization.get_safe_globals()) == allowed


@pytest.mark.parametrize("built", [torch.float32, torch.float64])
@pytest.mark.parametrize("saved", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_a_narrow_file_does_not_narrow_the_module(built, saved):
    module = loaded(network().to(saved).state_dict(), network().to(built))
    assert module[0].weight.dtype == torch.promote_types(built, saved)
