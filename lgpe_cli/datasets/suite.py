"""The built-in suite: pairs on each side of 3-WL and 4-WL."""

from itertools import combinations

from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.graph import disjoint_union


def load() -> list[Pair]:
    """A CFI pair over a base graph of treewidth t (here `tw`) takes (t+1)-WL."""
    parts = {
        "regular": [
            (f.cycle(6), disjoint_union([f.cycle(3)] * 2)),
            (f.prism(3), f.complete_bipartite(3, 3)),
            (f.prism(5), f.petersen()),
            (f.csl(2), f.csl(3)),
        ],
        "shrikhande": [(f.shrikhande(), f.rook(4))],
        "chang": list(combinations([f.triangular(8), f.chang(1), f.chang(2), f.chang(3)], 2)),
        "cfi-tw2": [f.cfi_pair(base) for base in (f.complete_bipartite(2, 3), f.grid(2, 3))],
        "cfi-tw3": [f.cfi_pair(base) for base in (f.complete(4), f.complete_bipartite(3, 3))],
        "cfi-tw4": [f.cfi_pair(f.complete(5))],
    }
    listed = [(part, pair) for part, pairs in parts.items() for pair in pairs]
    return [Pair(i, part, *pair) for i, (part, pair) in enumerate(listed)]
