"""Chemprop's directed message passing. Its `rev_edge_index` numbers arcs, which a role must say.

lgpe check examples/packages/chemprop_model.py:model --call examples/packages/chemprop_model.py:call \
    --like examples/packages/chemprop_model.py:examples --role rev_edge_index=arc-index
"""

from types import SimpleNamespace

import torch
from chemprop import featurizers, models, nn
from rdkit import Chem
from torch_geometric.data import Data

model = models.MPNN(nn.BondMessagePassing(d_h=8), nn.MeanAggregation(), nn.RegressionFFN(input_dim=8, hidden_dim=8))


def call(mpnn, batch):
    arcs = {"E": batch.edge_attr, "edge_index": batch.edge_index, "rev_edge_index": batch.rev_edge_index}
    return mpnn(SimpleNamespace(V=batch.x, batch=batch.batch, **arcs))


class Molecule(Data):
    def __inc__(self, key, value, *args, **kwargs):
        """In a batch, PyTorch Geometric would shift this index by the number of nodes."""
        return self.num_edges if key == "rev_edge_index" else super().__inc__(key, value, *args, **kwargs)


def as_data(smiles):
    graph = featurizers.SimpleMoleculeMolGraphFeaturizer()(Chem.MolFromSmiles(smiles))
    return Molecule(
        x=torch.tensor(graph.V).float(),
        edge_attr=torch.tensor(graph.E).float(),
        edge_index=torch.tensor(graph.edge_index),
        rev_edge_index=torch.tensor(graph.rev_edge_index),
    )


examples = [as_data(smiles) for smiles in ("CC(=O)Oc1ccccc1C(=O)O", "CCO", "[Na+].[Cl-]")]
