"""Pictures of one graph or pair."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from lgpe_cli.encodings.encoding import Values
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.output.export import node_names
from lgpe_cli.support.errors import InputError, unknown
from lgpe_cli.support.spelling import option

MAX_NODES = 2000
_NAMED_NODES = 60
_FORMATS = ("png", "svg", "pdf")


def image_format(path: Path) -> str:
    if (format := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise unknown("picture format", format, _FORMATS)
    return format


def image(figure: Figure, format: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(
        stream, format=format, dpi=130, bbox_inches="tight", metadata={"Software": None} if format == "png" else None
    )
    return stream.getvalue()


def require_drawable(nodes: float) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"{option('plot')} draws up to {MAX_NODES:,} nodes, not {nodes:,.0f}")


def heat_map(g: Graph, values: Values, title: str) -> Figure:
    """Nodes against channels for an absolute encoding, and a panel for each of the first channels of a relative one."""
    array, names = np.ma.masked_invalid(values.array.astype(float)), node_names(g)
    panels = (
        [array] if array.ndim == 2 else [array[..., c] for c in range(min(array.shape[2], 6))] or [array.sum(axis=2)]
    )
    across = min(len(panels), 3)
    figure = Figure(figsize=(4.8 * across, 4.2 * -(-len(panels) // across)), layout="constrained")
    for i, panel in enumerate(panels if g.n else ()):
        axes = figure.add_subplot(-(-len(panels) // across), across, i + 1)
        colours = matplotlib.colormaps["viridis"].with_extremes(bad="lightgrey")
        figure.colorbar(axes.imshow(panel, cmap=colours, aspect="auto", interpolation="nearest"), ax=axes)
        _ticks(axes.yaxis, names, 0)
        _ticks(axes.xaxis, values.channels if array.ndim == 2 else names, 90)
        if array.ndim == 3 and array.shape[2] > 1:
            axes.set_title(f"channel {values.channels[i]}", parse_math=False)
    figure.suptitle(f"{title} (grey is infinite)" if np.ma.is_masked(array) else title, parse_math=False)
    return figure


def _ticks(axis: Any, labels: Sequence[Any], rotation: int) -> None:
    if len(labels) <= _NAMED_NODES:
        axis.set_ticks(range(len(labels)), list(map(str, labels)), rotation=rotation, fontsize=7, parse_math=False)
