"""The graphs that `lgpe encode` encodes, and its picture."""

from typing import TYPE_CHECKING

import numpy as np

from lgpe_cli.encodings.encoding import Values
from lgpe_cli.encodings.weights import edge_weights
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def to_encode(graphs: Collection, chain: Chain) -> tuple[Collection, np.ndarray | None]:
    """What the chain makes of the graphs, and the weights of its edges. Under a transform, labels are no weights."""
    weights = None if chain.transforms else edge_weights(graphs)
    if weights is not None and chain.line_graphs:
        raise InputError(f"the graph has weights, but its line graph has none; {option(simplify=True)} drops them")
    return chain.apply_all(graphs), weights


def draw_first(name: str, graphs: Collection, values: Values) -> "Figure":
    """A heat map of the first graph's values."""
    from lgpe_cli.output.pictures import heat_map

    return heat_map(graphs[0], values, f"{name} of graph 0" if len(graphs) > 1 else name)
