"""Why a model has no exact run."""

import sys
from types import FrameType

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

_LIBRARIES = {"lgpe_cli", "numpy", "torch", "torch_geometric", *sys.stdlib_module_names} - {"__main__"}
_DESCRIBED_NODES = 7


class Refused(InputError):
    """A model on which the promise could not be kept. It can still be trained."""


class Unfollowed(Exception):
    """A step that residues cannot follow. Its text goes on from the name of the operator."""


class Stopped(Refused):
    """The end of a run at such a step."""

    def __init__(self, operator: str, reason: object) -> None:
        super().__init__(operator, str(reason))
        self.operator = operator
        self.reason = str(reason)


def learned_index() -> Unfollowed:
    return Unfollowed("takes an index or a selection that depends on the weights, on an encoding or on rounding")


def is_library(frame: FrameType) -> bool:
    """Any other package may be the model's own, even if it is installed."""
    return frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES


def describe(graph: Graph) -> str:
    """A small graph in full, and a large one by its size."""
    if graph.n > _DESCRIBED_NODES:
        return f"a graph of {graph.n} nodes and {graph.m} edges"
    link = "→" if graph.directed else "–"
    edges = ", ".join(f"{u}{link}{v}" for u, v in graph.edges.tolist())
    nodes = "1 node" if graph.n == 1 else f"{graph.n} nodes"
    text = f"the graph of {nodes} with edges {edges}" if edges else f"the graph of {nodes} and no edge"
    for kind, labels in (("node", graph.node_labels), ("edge", graph.edge_labels)):
        if labels is not None and len(labels):
            text += f" and {kind} labels {labels.tolist()}"
    return text
