"""A tiny exact run with a known answer, before the first model is trusted to it.

The exact run rests on private names of PyTorch, and on the name of PyTorch Geometric's softmax. Another version of
either library could change those in silence, and the verdicts with them.
"""

import re
import sys
from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np
import torch
from torch import Tensor

from lgpe_cli.residues import shadows
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import ExactRun, ExactValue
from lgpe_cli.support.errors import InputError, excerpt

SUPPORTED_VERSIONS = {"PyTorch": ("2.4.1", "2.14.1"), "PyTorch Geometric": ("2.6.0", "2.8.1")}
"""The least and the newest, on which `tests/versions.sh` runs. A still newer one is taken if it passes here."""


def require_working_libraries() -> None:
    """Refuse a PyTorch, or an imported PyTorch Geometric, with which the exact run does not work.

    Each library is tested once in a process, so call this again after importing a model's code.
    """
    _require_working("PyTorch", torch, _cancels_weights)
    if geometric := sys.modules.get("torch_geometric"):
        _require_working("PyTorch Geometric", geometric, _softmax_sums_to_one)


@cache
def _require_working(name: str, library: ModuleType, passes_test: Callable[[], bool]) -> None:
    if fault := _fault(library.__version__, SUPPORTED_VERSIONS[name][0], passes_test):
        supported = " and ".join(f"{key} {least} to {newest}" for key, (least, newest) in SUPPORTED_VERSIONS.items())
        raise InputError(f"{name} {library.__version__} {fault}; lgpe supports {supported}")


def _fault(version: str, least_version: str, passes_test: Callable[[], bool]) -> str | None:
    if _version_numbers(version) < _version_numbers(least_version):
        return "is too old"
    try:
        return None if passes_test() else "gives a wrong answer in the self-test of the exact run"
    except Exception as error:
        return f"breaks the self-test of the exact run ({type(error).__name__}: {excerpt(error)})"


def _version_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _cancels_weights() -> bool:
    """Whether (10w + 1)/10 − w is exactly 1/10, by way of a cast, a view and a write in place. No float is that."""

    def tenth(weights: Tensor) -> Tensor:
        result = (10 * weights).float()
        result.view(-1).add_(1)
        return result / 10 - weights

    result = _run_on_weights(tenth)
    return not result.fixed and bool((result * 10).equals(1).all())


def _softmax_sums_to_one() -> bool:
    """It does only if the exact run has found and dropped the 10⁻¹⁶ that PyTorch Geometric adds to the divisor."""
    from torch_geometric.utils import softmax

    result = _run_on_weights(lambda scores: softmax(scores, torch.zeros(len(scores), dtype=torch.long)).sum())
    return bool(result.equals(1))


def _run_on_weights(function: Callable[[Tensor], Tensor]) -> ExactValue:
    run = ExactRun(Draws(1, np.random.default_rng(0), with_roots=False))
    weights = torch.ones(3, dtype=torch.float64)
    shadows.make_weight(weights, "weights", run.draws)
    with following(run):
        result = function(weights)
    return shadows.read(result, run)
