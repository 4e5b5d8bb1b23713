"""The Laplacian eigenvectors that a model gets, from `lappe` or from a pre-transform.

A solver may return any signs and bases. So they are computed once for each graph and kept among its tensors, where
they move along with the nodes as any feature does.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from lgpe_cli.encodings.stack import Member, eigenvectors_of
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role, Tensors
from lgpe_cli.models.batch import ModelFailed, as_torch_graph, pre_transformed
from lgpe_cli.residues.precision import default_dtype
from lgpe_cli.support.usercode import UserCode

EIGENVALUES = "eigenvalues"


def with_eigenvectors(tensors: Tensors, graph: Graph, encoding: Member) -> Tensors:
    """With `ape` and `eigenvalues`, both (nodes, k). Eigenvalues that count as repeated are made equal."""
    solved = eigenvectors_of(graph, encoding)
    eigenspace = np.cumsum([0, *~solved.same_as_next[:-1]])
    values = solved.values[np.searchsorted(eigenspace, eigenspace)]
    tensors = tensors.with_nodes(**{"ape": solved.vectors, EIGENVALUES: np.tile(values, (graph.n, 1))})
    return tensors.with_roles({"ape": Role.EIGENVECTORS})


def with_eigenvectors_of(pre_transform: UserCode, tensors: Tensors, names: Sequence[str], dtype: str) -> Tensors:
    """With these attributes as the pre-transform makes them. If it fails, it will do so again when the model runs."""
    given = replace(tensors, nodes={name: column for name, column in tensors.nodes.items() if name not in names})
    precision = getattr(torch, dtype)
    try:
        with torch.no_grad(), default_dtype(precision):
            made = pre_transformed(pre_transform, as_torch_graph(given, precision), torch.float64)
    except ModelFailed:
        return given
    with_row_for_each_node = [name for name in names if name in made and made[name].shape[:1] == (tensors.n,)]
    return given.with_nodes(**{name: made[name].numpy(force=True) for name in with_row_for_each_node})
