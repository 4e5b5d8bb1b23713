from dataclasses import replace

import numpy as np
import pytest
import torch

from lgpe_cli.residues import shadows
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.operators import sparse
from lgpe_cli.residues.values import ExactRun


@pytest.fixture(scope="session")
def draws():
    return Draws(2, np.random.default_rng(0))


@pytest.fixture(scope="session")
def on_residues(draws):
    """Run a function of tensors. Their residues are their own values, but they count as depending on weights."""

    def call(function, *arrays, learned=True):
        run = ExactRun(draws)
        tensors = [torch.tensor(array, dtype=torch.float64) for array in arrays]
        for tensor in tensors if learned else ():
            shadows.write(tensor, replace(run.constant(tensor.numpy()), learned=True, floats=None))
        with following(run):
            result = function(*tensors)
        if result.layout != torch.strided:
            return sparse.dense(sparse.read(result, run))
        return shadows.read(result, run)

    return call
