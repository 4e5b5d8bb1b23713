"""Read graphs with their weights, which the readers hand over as the labels of the edges."""

from fractions import Fraction
from typing import Any

import numpy as np

from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.errors import InputError, excerpt


def reading_options(asked: ReadOptions) -> dict[str, Any]:
    """An encoding sees no labels, so they have no say in whether the graph is directed. Weights do."""
    weighted = not asked.simplify or asked.asks_for("edge", "weight")
    return {"ignore_labels": True, "node_label": None, "edge_label": ["weight"] if weighted else None}


def edge_weights(graphs: Collection) -> np.ndarray | None:
    """The numbers that label the edges of graphs read with `reading_options`; None if all are 1."""
    if graphs.edge_labels is None:
        return None
    weights = np.where(np.equal(graphs.edge_labels, np.array(None)), 1, graphs.edge_labels)
    for weight in set(weights.tolist()):
        if not isinstance(weight, int | float | Fraction) or not -1e300 < weight < 1e300:
            raise InputError(f"an edge has the weight {excerpt(weight)}, which is not one finite number")
    return weights if (weights != 1).any() else None
