"""What a check found, with its witness."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.typed import TypedTensors

DESCRIBED_NODES = 7
"""A message spells out a graph of up to so many nodes."""
_MOST_PASTED_VALUES = 20_000


class Result(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    NOTE = "note"
    NOT_RUN = "not run"


@dataclass(frozen=True)
class Witness:
    """Graphs on which a fault shows, with the tensors that the model got."""

    graphs: tuple[Graph, ...]
    sentence: str
    """What goes wrong on them."""
    recipe: str
    """How to see the fault, given the list of the graphs."""

    @property
    def code(self) -> str:
        """Python that makes the list of the graphs, given `torch` and `Data` or `HeteroData`."""
        return f"[{', '.join(map(as_code, self.graphs))}]  # {self.recipe}"

    def with_hints(self, hints: Sequence[str]) -> "Witness":
        return Witness(self.graphs, "; ".join([self.sentence, *hints]), "; ".join([self.recipe, *hints]))


@dataclass(frozen=True)
class KnownFacts:
    """What the checks so far have shown of a model. Later checks rely on it, and so does its ceiling."""

    probes: tuple[Graph, ...] = ()
    """Graphs of a few sizes on which it gives finite outputs. There are none unless one input gives one output."""
    no_exact_run: str = ""
    """Why residues cannot be used, if so."""
    shares_batches: bool = False
    """Whether other graphs in a batch change nothing, not even a residue, so that graphs may run together."""
    noise: float = 0
    """The largest share of an output that renumbering was seen to change by rounding."""


@dataclass(frozen=True)
class Finding:
    result: Result
    evidence: str = ""
    """`exact` if residues decide it, and `numeric` if only floats do."""
    change: float | None = None
    """How far the output moves in float64."""
    where: str = ""
    """The first submodule at fault, or the attributes or parameters that the finding is about."""
    witness: Witness | None = None
    remark: str = ""
    """What there is to say where there is no witness."""
    is_breakdown: bool = False
    """Whether the failure is only a crash or a NaN. No run then gave a wrong number."""
    applies: bool = True
    """False for a check that has no meaning for this model, such as `rotation` with no positions."""
    facts: KnownFacts | None = None
    """What is known once this check has run, if it has added anything."""

    @property
    def fails(self) -> bool:
        return self.result is Result.FAILS

    @property
    def words(self) -> str:
        return self.witness.sentence if self.witness else self.remark

    @property
    def sentence(self) -> str:
        return f"{self.words}; it begins in {self.where}" if self.where and self.witness else self.words


def not_run(reason: str) -> Finding:
    return Finding(Result.NOT_RUN, remark=reason)


def output_called(name: str) -> str:
    """One of several outputs, as the subject of a sentence."""
    return f"its output {name.removeprefix('output ')}"


def describe_batch(graphs: Sequence[Graph]) -> str:
    return describe(graphs[0]) if len(graphs) == 1 else f"a batch of {len(graphs)} graphs"


def describe(graph: Graph) -> str:
    """A small graph in full, and a large one by its size."""
    if isinstance(graph.tensors, TypedTensors):
        return graph.tensors.describe(in_full=graph.n <= DESCRIBED_NODES)
    if graph.n > DESCRIBED_NODES:
        return f"a graph of {graph.n} nodes and {graph.m} edges"
    link = "→" if graph.directed else "–"
    edges = ", ".join(f"{u}{link}{v}" for u, v in graph.edges.tolist())
    nodes = "1 node" if graph.n == 1 else f"{graph.n} nodes"
    return f"the graph of {nodes} with edges {edges}" if edges else f"the graph of {nodes} and no edge"


def as_code(graph: Graph) -> str:
    """A `Data` that can be pasted."""
    tensors = graph.tensors
    if tensors is None:
        return f"Data(edge_index={_as_tensor(graph.edge_index())}, num_nodes={graph.n})"
    arrays = {"edge_index": tensors.edge_index} | tensors.attributes
    if sum(array.size for array in arrays.values()) > _MOST_PASTED_VALUES:
        return repr(f"{describe(graph)}, with too many features to print")
    if isinstance(tensors, TypedTensors):
        return f"HeteroData({_as_dictionary(tensors.as_mapping())})"
    arguments = [
        f"{name}={_as_tensor(array)}" + (".numpy()" if name in tensors.numpy_dtypes else "")
        for name, array in arrays.items()
    ]
    return f"Data({', '.join(arguments if 'x' in arrays else [*arguments, f'num_nodes={graph.n}'])})"


def _as_dictionary(value: dict | np.ndarray | int) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_as_dictionary(member)}" for key, member in value.items()) + "}"
    return _as_tensor(value) if isinstance(value, np.ndarray) else str(value)


def _as_tensor(array: np.ndarray) -> str:
    kind = "" if array.dtype.kind == "f" else f", dtype=torch.{array.dtype}"
    if not array.size:
        return f"torch.empty({array.shape}{kind})"
    return f"torch.tensor({array.tolist()}{'' if array.dtype == np.int64 else kind})"
