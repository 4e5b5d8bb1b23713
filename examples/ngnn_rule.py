"""NGNN as BREC ran it: lgpe run-brec --rule ngnn=examples/ngnn_rule.py:as_in_brec --test ngnn

BREC's script passes --h=1 --layers=6 --node_label=no (GitHub, GraphPKU/BREC, NestedGNN/test_BREC_search_ngnn.py).
"""

from collections.abc import Iterator

import networkx as nx


def nested(g: nx.Graph, radius: int, layers: int) -> Iterator[tuple]:
    """Message passing in the ball round each node, whose root is not marked; then one sum over all the balls.

    A rule runs until it is stable. To stop after some layers, each has its own cells, which see the layer before.
    """
    for root in g:
        ball = set(nx.single_source_shortest_path_length(g, root, radius))
        for v in ball:
            neighbours = [w for w in g[v] if w in ball]
            yield (0, root, v), (0, g.nodes[v].get("label"))
            for layer in range(1, layers + 1):
                before = layer - 1
                yield (layer, root, v), layer, [(before, root, v)], [(before, root, w) for w in neighbours]


def as_in_brec(g: nx.Graph) -> Iterator[tuple]:
    return nested(g, radius=1, layers=6)
