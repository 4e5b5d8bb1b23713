"""Long rows of real features, cut to the few that already set them apart.

Comparing reals within a tolerance costs time and memory for each number. But a row whose start differs from that of
every other row, even under the coarse tolerance, is alone whatever follows.
"""

from dataclasses import replace

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import label_codes
from lgpe_cli.graphs.real_rows import RealRow
from lgpe_cli.graphs.reals import is_fraction, roundings

_KEPT = 4


def with_short_labels(graphs: Collection) -> Collection:
    """The nodes' labels are equal, under either tolerance, just where they were."""
    if graphs.node_labels is None or not len(graphs.node_labels):
        return graphs
    rows = graphs.node_labels.tolist()
    if not all(type(row) in (tuple, RealRow) and len(row) == len(rows[0]) > 2 * _KEPT for row in rows):
        return graphs
    starts = np.fromiter((row[:_KEPT] for row in rows), object)
    if not any(is_fraction(value) for start in starts for value in start):
        return graphs
    rounded = roundings(replace(graphs, node_labels=starts, edge_labels=None)).coarse
    classes = label_codes(rounded.node_labels, len(rows))
    return replace(graphs, node_labels=np.where(np.bincount(classes)[classes] == 1, starts, graphs.node_labels))
