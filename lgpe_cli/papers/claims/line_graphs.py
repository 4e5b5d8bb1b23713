"""The claims of Yang and Huang."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import product

import numpy as np

from lgpe_cli.graphs import families, properties, root
from lgpe_cli.graphs.collection import Collection, groups
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import least_size, line_graph
from lgpe_cli.graphs.symmetry import has_induced, isomorphic, isomorphism_classes
from lgpe_cli.papers.claims.claim import Case, Claim, collector
from lgpe_cli.papers.claims.corpus import Corpus, is_connected
from lgpe_cli.papers.claims.strength import at_least

CLAIMS: list[Claim] = []
claim = collector(CLAIMS, "Yang and Huang")
_LINE_EDGES = 200_000


@claim("Section 3", correction="L(G) has as many nodes as G has edges.")
def line_size_as_printed(corpus: Corpus) -> Iterator[Case]:
    """L(G) has as many edges as G has nodes."""
    return (Case(line_graph(g).m == g.n, (g,)) for g in corpus.connected if g.n >= 3)


@claim("Lemma 3.1")
def line_degrees(corpus: Corpus) -> Iterator[Case]:
    """L(G) has a node for each edge uv, of degree d(u) + d(v) − 2."""
    for g in corpus.plain:
        yield Case(np.array_equal(line_graph(g).degrees(), g.degrees()[g.edges].sum(axis=1) - 2), (g,))


@claim("Theorem 3.2")
def whitney(corpus: Corpus) -> Iterator[Case]:
    """Two connected graphs have isomorphic line graphs only if they are isomorphic, or the triangle and the claw."""
    for group in _same_line_graph(corpus.connected, 1):
        yield Case(len(group) == 1 or [_shape(g) for g in group] == ["C3", "claw"], group[:2], len(group))


@claim("Theorem 3.2", example=True)
def whitney_exception(corpus: Corpus) -> Iterator[Case]:
    """Two connected graphs that are not isomorphic can have one line graph."""
    return (Case(len(group) > 1, group[:2], len(group)) for group in _same_line_graph(corpus.connected, 1))


@claim("Appendix C")
def beineke(corpus: Corpus) -> Iterator[Case]:
    """A graph is a line graph exactly if it has none of Beineke's nine graphs as an induced subgraph."""
    for g in (g for g in corpus.plain if g.n <= 40):
        has_root = root.is_line_graph(g) and isomorphic(line_graph(root.roots(g)[0]), g)
        yield Case(has_root != any(has_induced(g, pattern) for pattern in root.BEINEKE.values()), (g,))


@claim("Appendix C")
def beineke_minimal(corpus: Corpus) -> Iterator[Case]:
    """Beineke's nine are exactly the graphs that are no line graphs, but become one when any node is removed."""
    for g in (g for g in corpus.plain if g.n <= 10 and not root.is_line_graph(g)):
        rests = (np.delete(np.delete(g.dense(), v, 0), v, 1) for v in range(g.n))
        minimal = all(root.is_line_graph(Graph.from_adjacency(rest)) for rest in rests)
        yield Case(minimal == any(isomorphic(g, pattern) for pattern in root.BEINEKE.values()), (g,))


@claim("Corollary 3.3")
def line_claw_free(corpus: Corpus) -> Iterator[Case]:
    """A line graph has no induced claw."""
    return (Case(properties.is_claw_free(line_graph(g)), (g,)) for g in corpus.plain)


@claim("Corollary 4.2", correction="It holds under the hypothesis of Corollary 4.6, which bars short paths.")
def injective_as_printed(corpus: Corpus) -> Iterator[Case]:
    """Every iterated line graph tells apart connected graphs other than the claw."""
    graphs = [g for g in corpus.connected if g.n <= 7 and _shape(g) != "claw"]
    return (Case(len(group) == 1, group[:2], len(group)) for group in _same_line_graph(graphs, 2))


@claim("Theorem 4.1 and Corollary 4.6")
def injective(corpus: Corpus) -> Iterator[Case]:
    """Lⁿ is injective on graphs with no component that is a claw or a path of up to n nodes; here for n = 1, 2."""
    for times in (1, 2):
        barred = {"claw", *(f"P{k + 1}" for k in range(times))}
        graphs = [g for g in corpus.plain if g.m <= 60 and not barred & set(_shapes(g))]
        yield from (Case(len(group) == 1, group[:2], len(group)) for group in _same_line_graph(graphs, times))


@claim("Theorem 4.3")
def cfi_no_line_graph(corpus: Corpus) -> Iterator[Case]:
    """A CFI graph whose base has a node of degree 3 or more is not a line graph."""
    return (
        Case(bool(root.forbidden_subgraph(g)), (g,)) for base, g in _cfi_graphs(corpus) if base.degrees().max() >= 3
    )


@claim("Section 5.2", correction="Theorem 4.3 needs a base node of degree 3 or more; BREC has bases without one.")
def cfi_as_summarised(corpus: Corpus) -> Iterator[Case]:
    """No CFI graph is a line graph."""
    return (Case(not root.is_line_graph(g), (g,)) for _, g in _cfi_graphs(corpus))


@claim("Section 4.2.3")
def regularity_kept(corpus: Corpus) -> Iterator[Case]:
    """The line graph of a regular graph is regular."""
    return (Case(properties.is_regular(line_graph(g)), (g,)) for g in corpus.plain if properties.is_regular(g))


@claim("Theorem 4.4")
def strong_regularity_with_triangle(corpus: Corpus) -> Iterator[Case]:
    """If G is connected, strongly regular and not complete, and has a triangle, L(G) is not strongly regular."""
    for g in filter(_strongly_regular, corpus.connected):
        if 2 * g.m < g.n * (g.n - 1) and has_induced(g, families.cycle(3)):
            yield Case(not _strongly_regular(line_graph(g)), (g,))


@claim("Theorem 4.5", correction="One of G, L(G) and L²(G) is not strongly regular.")
def strong_regularity_as_printed(corpus: Corpus) -> Iterator[Case]:
    """For connected G other than C3, C4 and C5, L(G) or L²(G) is not strongly regular."""
    for g in _transformable(corpus.connected):
        if g.n >= 4 and _shape(g) not in ("C4", "C5"):
            yield Case(not all(_strongly_regular(line_graph(g, times)) for times in (1, 2)), (g,))


@claim("Theorem 4.5 and Corollary 4.7")
def strong_regularity_lost(corpus: Corpus) -> Iterator[Case]:
    """Unless G is C4, C5 or a union of triangles, one of G, L(G) and L²(G) is not strongly regular, or has no node."""
    for g in _transformable(corpus.plain):
        if set(shapes := _shapes(g)) != {"C3"} and shapes not in (["C4"], ["C5"]):
            yield Case(not all(_strongly_regular(line_graph(g, times)) for times in (0, 1, 2)), (g,))


@claim("Appendix D.2", correction="λ and μ may be 0, as they are in its examples C5, K5 and Petersen's graph.")
def positive_parameters_as_printed(corpus: Corpus) -> Iterator[Case]:
    """The strongly regular graphs of Figure 7 have positive λ and μ."""
    for g in (families.cycle(5), families.complete(5), families.petersen()):
        yield Case(min(properties.strongly_regular_parameters(g) or (0,)) > 0, (g,))


@claim("Appendix D.4", correction="The two graphs must have the same parameters.")
def isoregular_as_printed(corpus: Corpus) -> Iterator[Case]:
    """3-WL does not tell apart strongly regular graphs of one size."""
    return at_least(lambda g: 0, "3-wl", list(filter(_strongly_regular, corpus.plain)))


@claim("Theorems D.1 and D.3, Appendix D.4")
def isoregular(corpus: Corpus) -> Iterator[Case]:
    """(k+1)-WL does not tell apart k-isoregular graphs with the same parameters; here for k = 1, 2, 3."""
    for k in (1, 2, 3):
        found = {g: str(sorted(own.items())) for g in corpus.plain if (own := properties.isoregular_parameters(g, k))}
        yield from at_least(found.get, f"{k + 1}-wl", list(found))


@claim("Appendix A", correction="Each position of the tuple needs a multiset of its own.")
def pooled_wl_as_printed(corpus: Corpus) -> Iterator[Case]:
    """Pooling the colours of all positions into one set gives k-WL; here for k = 2."""
    seen: dict[Hashable, int] = {}

    def pooled(g: Graph) -> Hashable:
        c = (g.dense() + 2 * np.eye(g.n, dtype=int)).tolist()
        for _ in range(g.n**2):
            sets = {(u, v): frozenset([*c[u], *(row[v] for row in c)]) for u, v in product(range(g.n), repeat=2)}
            c = [[seen.setdefault((c[u][v], sets[u, v]), len(seen) + 3) for v in range(g.n)] for u in range(g.n)]
        return tuple(sorted(colour for row in c for colour in row))

    return at_least(pooled, "2-wl", [g for g in corpus.plain if g.n <= 6])


def _strongly_regular(g: Graph) -> bool:
    return g.n > 0 and properties.strongly_regular_parameters(g) is not None


def _transformable(graphs: Sequence[Graph]) -> list[Graph]:
    return [g for g in graphs if least_size(g, 2)[1] <= _LINE_EDGES]


def _same_line_graph(graphs: Sequence[Graph], times: int) -> list[tuple[Graph, ...]]:
    kinds = isomorphism_classes(Collection.of(line_graph(g, times) for g in graphs))
    return [tuple(graphs[i] for i in group) for group in groups(kinds)]


def _cfi_graphs(corpus: Corpus) -> Iterator[tuple[Graph, Graph]]:
    bases = (g for g in corpus.plain if 3 <= g.n <= 6 and is_connected(g))
    return ((base, g) for base in bases for g in families.cfi_pair(base))


def _shape(g: Graph) -> str:
    return _shapes(g)[0]


def _shapes(g: Graph) -> list[str]:
    """Each component as a path `P3`, a cycle `C3`, the `claw`, or `other`."""
    shapes = []
    for nodes in groups(g.components()):
        degrees = sorted(g.degrees()[nodes].tolist())
        thin = f"{'C' if degrees[0] == 2 else 'P'}{len(nodes)}"
        shapes.append(thin if degrees[-1] <= 2 else "claw" if degrees == [1, 1, 1, 3] else "other")
    return shapes
