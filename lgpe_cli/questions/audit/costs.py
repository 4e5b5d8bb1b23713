"""What a layer takes in a model that a test bounds, for n nodes, m edges and l links."""

from typing import NamedTuple

from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.wl.method import Test

_COSTS = (
    ("m", ("1-wl",)),
    ("Σd²", ()),  # Message passing on the line graph, whose edges number about the sum of the squared degrees.
    ("m", ("ψ+adj-wl",)),
    ("m + ld", ("ncn",)),
    ("m + l", ("elph:k",)),
    ("ls", ("seal:h",)),
    ("lsd", ("lglp:h",)),
    ("n²", ("ψ", "ψ-wl", "ψ-2wl")),
    ("nm", ("swl-vs", "swl-sv", "pswl", "gswl", "sswl", "lfwl", "slfwl")),
    ("m²", ("i2-wl",)),
    ("n³", ("3-wl",)),
)
"""Cheapest first, counting what is computed beforehand. d is a degree, and s the edges of the subgraph at a link."""
_ON_LINE_GRAPH = 1


class Cost(NamedTuple):
    rank: int
    text: str


def cost(test: Test, chain: Chain) -> Cost:
    """Blank and last for a user's code, and for a test whose cost depends on what the graphs contain."""
    known = (Cost(rank, text) for rank, (text, names) in enumerate(_COSTS) if test.method.name in names)
    own = Cost(len(_COSTS), "") if test.method.code else next(known, Cost(len(_COSTS), ""))
    if test.method.name == "k-wl" and not test.method.code:
        own = own._replace(text=f"n^{test.number}")
    if not chain.changes_graphs:
        return own
    if own.rank == 0 and chain.notation == "L(G)":
        return Cost(_ON_LINE_GRAPH, _COSTS[_ON_LINE_GRAPH][0])
    return Cost(own.rank + len(_COSTS) * max(chain.line_graphs, 1), own.text and f"{own.text} of {chain.notation}")
