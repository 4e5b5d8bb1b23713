"""A small MACE, with its energy and forces. Its `positions`, `shifts` and `cell` have their roles by name.

lgpe check examples/packages/mace_model.py:model --like examples/packages/mace_model.py:examples
"""

import mace  # noqa: F401  # It must come before e3nn 0.4, which cannot load its constants otherwise.

# isort: split
import numpy as np
import torch
from ase.build import bulk, molecule
from e3nn import o3
from mace import data, modules, tools
from torch_geometric.data import Data

CUTOFF = 3.0
ELEMENTS = [1, 6, 8]

model = modules.MACE(
    r_max=CUTOFF,
    num_bessel=4,
    num_polynomial_cutoff=5,
    max_ell=2,
    interaction_cls=modules.RealAgnosticResidualInteractionBlock,
    interaction_cls_first=modules.RealAgnosticInteractionBlock,
    num_interactions=2,
    num_elements=len(ELEMENTS),
    hidden_irreps=o3.Irreps("4x0e + 4x1o"),
    MLP_irreps=o3.Irreps("4x0e"),
    atomic_energies=np.zeros(len(ELEMENTS)),
    avg_num_neighbors=4,
    atomic_numbers=ELEMENTS,
    correlation=2,
    gate=torch.nn.functional.silu,
)


def as_data(atoms):
    graph = data.AtomicData.from_config(data.config_from_atoms(atoms), tools.AtomicNumberTable(ELEMENTS), CUTOFF)
    tensors = {key: graph[key] for key in ("edge_index", "node_attrs", "positions", "shifts", "cell")}
    return Data(**tensors, num_nodes=len(atoms))


diamond = bulk("C")
diamond.rattle(0.1)
examples = [as_data(molecule("CH3CH2OH")), as_data(diamond)]
