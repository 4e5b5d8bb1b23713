"""The link tests, written plainly from their definitions. A colour is a number from one table for all graphs."""

import math
from collections import Counter
from functools import cache
from itertools import count

import networkx as nx

_numbers = count()


@cache
def named(value):
    return next(_numbers)


def multiset(values):
    return frozenset(Counter(values).items())


def refined(g, start, rounds):
    colours = {v: named(start[v]) for v in g}
    for _ in range(rounds):
        seen = {v: multiset((g.edges[v, w].get("label"), colours[w]) for w in g[v]) for v in g}
        colours = {v: named((colours[v], seen[v])) for v in g}
    return colours


def labels(g):
    return dict(g.nodes(data="label"))


def ends(g, u, v, rounds):
    c = refined(g, labels(g), rounds)
    return multiset([c[u], c[v]])


def ncn(g, u, v, rounds):
    c = refined(g, labels(g), rounds)
    return multiset([c[u], c[v]]), multiset(c[w] for w in nx.common_neighbors(g, u, v))


def elph(k, g, u, v, rounds):
    c = refined(g, labels(g), rounds)
    d = {end: nx.single_source_shortest_path_length(g, end, k) for end in (u, v)}
    return multiset((c[a], c[b], multiset((d[a].get(w), d[b].get(w)) for w in g)) for a, b in ((u, v), (v, u)))


def enclosing(h, g, u, v):
    around = g.subgraph({*nx.ego_graph(g, u, h), *nx.ego_graph(g, v, h)}).copy()
    around.remove_edges_from([(u, v)])
    d = [nx.single_source_shortest_path_length(around.subgraph(set(around) - {b}), a) for a, b in ((u, v), (v, u))]
    return around, {w: (labels(g)[w], multiset(own.get(w, math.inf) for own in d)) for w in around}


def seal(h, g, u, v, rounds):
    return multiset(refined(*enclosing(h, g, u, v), rounds).values())


def lglp(h, g, u, v, rounds):
    around, start = enclosing(h, g, u, v)
    around.add_edge(u, v)
    line = nx.line_graph(around)
    colours = refined(line, {e: (around.edges[e].get("label"), multiset(start[w] for w in e)) for e in line}, rounds)
    return colours[(u, v) if (u, v) in line else (v, u)]


def marked_copies(g, u, v, rounds):
    return multiset(refined(g, {w: (labels(g)[w], w == a) for w in g}, rounds)[b] for a, b in ((u, v), (v, u)))
