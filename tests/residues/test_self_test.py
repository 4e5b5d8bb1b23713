import tomllib
import types
from pathlib import Path

import pytest
import torch
import torch_geometric

from lgpe_cli.residues import self_test, shadows
from lgpe_cli.support.errors import InputError

SUPPORTED = r"; lgpe supports PyTorch 2\.4\.1 to [\d.]+ and PyTorch Geometric 2\.6\.0 to [\d.]+$"


@pytest.fixture(autouse=True)
def first_use():
    self_test._require_working.cache_clear()


def test_the_installed_libraries_pass_once_and_draw_no_random_number(monkeypatch):
    state = torch.get_rng_state()
    self_test.require_working_libraries()
    assert torch.equal(torch.get_rng_state(), state)
    monkeypatch.delattr(self_test, "following")
    self_test.require_working_libraries()


@pytest.mark.parametrize(("library", "version"), [(torch_geometric, "2.5.3"), (torch, "2.3.1+cu121")])
def test_an_old_version_is_refused_in_one_line(library, version, monkeypatch):
    monkeypatch.setattr(library, "__version__", version)
    with pytest.raises(InputError, match=f"^PyTorch.* {version[:5]}.* is too old{SUPPORTED}"):
        self_test.require_working_libraries()


def test_a_softmax_that_has_moved_to_another_module_is_noticed(monkeypatch):
    softmax = torch_geometric.utils.softmax
    names = softmax.__globals__ | {"__name__": "torch_geometric.utils.elsewhere"}
    moved = types.FunctionType(softmax.__code__, names, argdefs=softmax.__defaults__)
    monkeypatch.setattr(torch_geometric.utils, "softmax", moved)
    with pytest.raises(InputError, match=f"^PyTorch Geometric .* gives a wrong answer .*{SUPPORTED}"):
        self_test.require_working_libraries()


def test_a_pytorch_whose_storages_lose_their_residues_is_noticed(monkeypatch):
    monkeypatch.setattr(shadows, "_attach", lambda tensor, shadow: None)
    with pytest.raises(InputError, match=f"^PyTorch 2.* gives a wrong answer .*{SUPPORTED}"):
        self_test.require_working_libraries()


def test_a_crash_of_the_test_is_blamed_on_the_library(monkeypatch):
    monkeypatch.delattr(torch_geometric.utils, "softmax")
    with pytest.raises(InputError, match=f"^PyTorch Geometric .* breaks .*ImportError.*{SUPPORTED}"):
        self_test.require_working_libraries()


def test_the_least_versions_are_those_that_pip_is_told():
    with open(Path(__file__).parents[2] / "pyproject.toml", "rb") as stream:
        extras = tomllib.load(stream)["project"]["optional-dependencies"]
    assert f"torch>={self_test.SUPPORTED_VERSIONS['PyTorch'][0]}" in extras["train"]
    assert f"torch-geometric>={self_test.SUPPORTED_VERSIONS['PyTorch Geometric'][0]}" in extras["dev"]
