"""What a check found, with its witness."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lgpe_cli.graphs.graph import Graph

_DESCRIBED_NODES = 7
_MOST_PASTED_VALUES = 5000


class Result(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOTE = "note"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Witness:
    """Graphs on which a fault shows, with the tensors that the model got."""

    graphs: tuple[Graph, ...]
    words: str
    """What was done to the first, such as "the nodes are renumbered [1, 0, 2]"."""
    recipe: str
    """How to see the fault, given the list of the graphs."""

    @property
    def sentence(self) -> str:
        return f"its output on {describe(self.graphs[0])} changes when {self.words}"

    @property
    def code(self) -> str:
        """Python that makes the list of the graphs, given `torch` and `Data`."""
        return f"[{', '.join(map(as_code, self.graphs))}]  # {self.recipe}"


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    evidence: str = ""
    """`exact` if residues decide it, and `numeric` if only floats do."""
    change: float | None = None
    """How far the output moves in float64."""
    where: str = ""
    """The first submodule at fault, or the attributes or parameters that a note is about."""
    witness: Witness | None = None
    remark: str = ""
    """What there is to say where there is no witness."""
    residues_differ: bool = False
    """Whether it holds only to rounding, so that an exact run would see differences that floats do not have."""
    noise: float = 0
    """If it holds only in floats, the largest change that was seen, as a share of the output."""

    @property
    def fails(self) -> bool:
        return self.result is Result.FAILS

    @property
    def sentence(self) -> str:
        said = self.witness.sentence if self.witness else self.remark
        return f"{said}; it begins in {self.where}" if self.where and self.witness else said


def describe(graph: Graph) -> str:
    """A small graph in full, and a large one by its size."""
    if graph.n > _DESCRIBED_NODES:
        return f"a graph of {graph.n} nodes and {graph.m} edges"
    link = "→" if graph.directed else "–"
    edges = ", ".join(f"{u}{link}{v}" for u, v in graph.edges.tolist())
    nodes = "1 node" if graph.n == 1 else f"{graph.n} nodes"
    return f"the graph of {nodes} with edges {edges}" if edges else f"the graph of {nodes} and no edge"


def as_code(graph: Graph) -> str:
    """A `Data` that can be pasted."""
    tensors = graph.tensors
    if tensors is None:
        return f"Data(edge_index={_as_tensor(graph.arcs().T.astype(np.int64))}, num_nodes={graph.n})"
    arrays = {"edge_index": tensors.edge_index} | tensors.attributes
    if sum(array.size for array in arrays.values()) > _MOST_PASTED_VALUES:
        return repr(f"{describe(graph)}, with too many features to print")
    arguments = [f"{name}={_as_tensor(array)}" for name, array in arrays.items()]
    return f"Data({', '.join(arguments if 'x' in arrays else [*arguments, f'num_nodes={graph.n}'])})"


def _as_tensor(array: np.ndarray) -> str:
    kind = "" if array.dtype.kind == "f" else f", dtype=torch.{array.dtype}"
    if not array.size:
        return f"torch.empty({array.shape}{kind})"
    return f"torch.tensor({array.tolist()}{'' if array.dtype == np.int64 else kind})"
