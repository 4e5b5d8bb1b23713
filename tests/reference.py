"""The tests and encodings as the papers define them, slow enough to check by eye."""

from collections import Counter
from fractions import Fraction
from itertools import product

import mpmath
import networkx as nx
import numpy as np

from lgpe_cli.formats.objects import as_collection
from lgpe_cli.formats.options import DEFAULTS
from lgpe_cli.graphs.graph import Graph


def first_round(graphs, initial, update, rounds=None):
    """The first round in which the two graphs' histograms differ, or None."""
    colourings, done = [initial(g) for g in graphs], 0
    while Counter(colourings[0].values()) == Counter(colourings[1].values()):
        before, table = {c for own in colourings for c in own.values()}, {}
        if done == rounds:
            return None
        colourings = [
            {t: table.setdefault((c[t], update(g, c, t)), len(table)) for t in c}
            for g, c in zip(graphs, colourings, strict=True)
        ]
        if len(table) == len(before):
            return None
        done += 1
    return done


def multiset(items):
    return frozenset(Counter(items).items())


def label(g, v):
    return None if g.node_labels is None else g.node_labels[v]


def arcs(g):
    labels = [None] * g.m if g.edge_labels is None else g.edge_labels.tolist()
    found = {tuple(edge): ("arc", own) for edge, own in zip(g.edges.tolist(), labels, strict=True)}
    return found if g.directed else found | {(v, u): own for (u, v), own in found.items()}


def atomic(k):
    def initial(g):
        a = arcs(g)
        return {
            t: (tuple(label(g, v) for v in t), tuple((u == v, a.get((u, v))) for u in t for v in t))
            for t in product(range(g.n), repeat=k)
        }

    return initial


def replaced(t, i, w):
    return (*t[:i], w, *t[i + 1 :])


def colour_refinement(g, h, rounds=None):
    links = {x: arcs(x) for x in (g, h)}

    def update(x, c, v):
        a = links[x]
        return multiset((c[w], a.get((v, w)), a.get((w, v))) for w in range(x.n) if (v, w) in a or (w, v) in a)

    return first_round((g, h), lambda x: {v: label(x, v) for v in range(x.n)}, update, rounds)


def folklore(k, g, h, rounds=None):
    def update(x, c, t):
        return multiset(tuple(c[replaced(t, i, w)] for i in range(k)) for w in range(x.n))

    return first_round((g, h), atomic(k), update, rounds)


def oblivious(k, g, h):
    def update(x, c, t):
        return tuple(multiset(c[replaced(t, i, w)] for w in range(x.n)) for i in range(k))

    return first_round((g, h), atomic(k), update)


def augmented(psi, g, h, rounds=None):
    """Definition 3.3. `psi(g)` maps pairs of nodes to values."""
    values = {x: psi(x) for x in (g, h)}

    def update(x, c, v):
        return multiset((c[u], values[x][v, u]) for u in range(x.n))

    return first_round((g, h), lambda x: {v: label(x, v) for v in range(x.n)}, update, rounds)


def two_wl(psi, g, h, rounds=None):
    """Definition 3.4; with no rounds, the bare multiset."""

    def initial(x):
        return {(u, v): (label(x, u), label(x, v), value) for (u, v), value in psi(x).items()}

    def update(x, c, t):
        return tuple(multiset(c[replaced(t, i, w)] for w in range(x.n)) for i in range(2))

    return first_round((g, h), initial, update, rounds)


def values(name, g):
    """A built-in encoding by its formula in 60 digits, rounded to 40: a tuple for each node or ordered pair."""
    name, _, k = name.partition(":")
    k = k or (g.n if name == "spd" else 20)
    with mpmath.workdps(60):
        stack = _matrices(name, int(k), g)
        entry = lambda u, v: tuple(_rounded(m[u, v]) for m in stack)  # noqa: E731
        if name in ("degree", "rwse", "hkdiag"):
            return {v: entry(v, v) for v in range(g.n)}
        return {(u, v): entry(u, v) for u in range(g.n) for v in range(g.n)}


def _rounded(x):
    return np.inf if x == mpmath.inf else Fraction(int(mpmath.nint(x * 10**40)), 10**40)


def _matrices(name, k, g):
    n, a = g.n, mpmath.matrix(g.dense().tolist())
    degrees, eye = g.degrees().tolist(), mpmath.eye(g.n)
    d, inverse = mpmath.diag(degrees), mpmath.diag([x and mpmath.mpf(1) / x for x in degrees])
    half = inverse.apply(mpmath.sqrt)
    plain = {"adj": a, "adj-rw": inverse * a, "adj-sym": half * a * half, "lap": d - a, "identity": eye, "degree": d}
    plain |= {"lap-rw": eye - plain["adj-rw"], "lap-sym": eye - plain["adj-sym"]}

    def entrywise(f):
        return mpmath.matrix([[f(u, v) for v in range(n)] for u in range(n)])

    if name in plain:
        return [plain[name]]
    if name in ("rwse", "rrwp") or name.endswith("-powers"):
        return [plain.get(name.removesuffix("-powers"), plain["adj-rw"]) ** i for i in range(name == "rwse", k + 1)]
    if name == "magnetic":
        mean = (a + a.T) / 2
        phased = entrywise(lambda u, v: mpmath.expjpi(mpmath.sign(a[v, u] - a[u, v]) / 2) * mean[u, v])
        m = mpmath.diag([sum(mean[u, :]) for u in range(n)]) - phased
        return [m.apply(mpmath.re), m.apply(mpmath.im)]
    hops = dict(nx.all_pairs_shortest_path_length(g.to_networkx(), k if name == "spd" else None))
    if name == "spd":
        return [entrywise(lambda u, v: hops[u].get(v, mpmath.inf))]
    spectrum, z = mpmath.eigsy(d - a)

    def kernel(f):
        return z * mpmath.diag([f(x) if x > 1e-30 else 0 for x in spectrum]) * z.T

    def squared(m):
        return entrywise(lambda u, v: max(m[u, u] + m[v, v] - 2 * m[u, v], 0))

    def distance(m):
        return squared(m).apply(lambda x: mpmath.sqrt(x) if x > 1e-55 else 0)

    heat = [kernel(lambda x, t=t: mpmath.exp(-t * x)) for t in range(1, k + 1)]
    resistance = squared(kernel(lambda x: 1 / x))
    return {
        "pinv": lambda: [kernel(lambda x: 1 / x)],
        "rd": lambda: [entrywise(lambda u, v: resistance[u, v] if v in hops[u] else mpmath.inf)],
        "biharmonic": lambda: [distance(kernel(lambda x: x**-2))],
        "heat": lambda: heat,
        "hkdiag": lambda: heat,
        "diffusion": lambda: list(map(distance, heat)),
        "eigenspaces": lambda: [eye, *heat],
    }[name]()


def as_graph(obj, options=DEFAULTS):
    (graph,) = as_collection([obj], options)
    return graph


def random_graph(rng, n, p=0.4, directed=False, labels=False):
    a = rng.random((n, n)) < p
    edges = np.argwhere(a & ~np.eye(n, dtype=bool) if directed else np.triu(a, 1))
    if not labels:
        return Graph.from_edges(n, edges, directed)
    edge_labels = rng.integers(2, size=len(edges)) if labels == "both" else None
    return Graph.from_edges(n, edges, directed, rng.choice(["a", "b"], n), edge_labels)


def close_pairs(seed, count, sizes, directed=False, labels=False):
    """Pairs that take some rounds to tell apart, if any: two lifts of one graph, or two edges swapped."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        n = int(rng.choice(sizes))
        g = random_graph(rng, n if i % 2 else max(n // 2, 1), 0.5 if i % 2 else 0.8, directed, labels)
        yield (g, _swapped(g, rng).shuffled(rng)) if i % 2 else (_lift(g, rng), _lift(g, rng).shuffled(rng))


def _swapped(g, rng):
    edges = g.edges.copy()
    for _ in range(10 if g.m > 1 else 0):
        i, j = rng.choice(g.m, 2, replace=False)
        (a, b), (c, d) = edges[i], edges[j]
        if len({a, b, c, d}) == 4 and not g.dense()[a, d] and not g.dense()[c, b]:
            edges[i, 1], edges[j, 1] = d, b
            break
    return Graph.from_edges(g.n, edges, g.directed, g.node_labels, g.edge_labels)


def _lift(g, rng):
    twist = rng.integers(2, size=g.m)
    edges = np.concatenate([2 * g.edges + np.column_stack([0 * twist + b, twist ^ b]) for b in (0, 1)])
    node_labels = None if g.node_labels is None else np.repeat(g.node_labels, 2)
    edge_labels = None if g.edge_labels is None else np.tile(g.edge_labels, 2)
    return Graph.from_edges(2 * g.n, edges, g.directed, node_labels, edge_labels)
