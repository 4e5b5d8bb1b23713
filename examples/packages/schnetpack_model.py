"""SchNetPack's PaiNN, with its energy and forces.

lgpe check examples/packages/schnetpack_model.py:model --call examples/packages/schnetpack_model.py:call \
    --like examples/packages/schnetpack_model.py:examples
"""

import schnetpack as spk
import torch
from ase.build import bulk, molecule
from ase.neighborlist import neighbor_list
from torch_geometric.data import Data

CUTOFF = 3.0

model = spk.model.NeuralNetworkPotential(
    spk.representation.PaiNN(8, 2, spk.nn.GaussianRBF(6, CUTOFF), spk.nn.CosineCutoff(CUTOFF)),
    input_modules=[spk.atomistic.PairwiseDistances()],
    output_modules=[spk.atomistic.Atomwise(8, output_key="energy"), spk.atomistic.Forces()],
)


def call(potential, batch):
    keys = spk.properties
    atoms = {keys.Z: batch.z, keys.R: batch.pos, keys.idx_m: batch.batch}
    pairs = {keys.idx_i: batch.edge_index[0], keys.idx_j: batch.edge_index[1], keys.offsets: batch.shifts}
    return potential(atoms | pairs)


def as_data(atoms):
    first, second, cells_apart = map(torch.tensor, neighbor_list("ijS", atoms, CUTOFF))
    return Data(
        z=torch.tensor(atoms.numbers),
        pos=torch.tensor(atoms.positions).float(),
        edge_index=torch.stack([first, second]),
        shifts=cells_apart.float() @ torch.tensor(atoms.cell.array).float(),
    )


diamond = bulk("C")
diamond.rattle(0.1)
examples = [as_data(molecule("CH3CH2OH")), as_data(diamond)]
