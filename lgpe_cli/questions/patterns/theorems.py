"""The theorems by which a test counts a pattern. docs/theory/proofs.md has the arguments for those with no citation."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from lgpe_cli.encodings.stack import Member
from lgpe_cli.graphs.counting import Host
from lgpe_cli.graphs.decompositions import RootedView
from lgpe_cli.graphs.families import cycle
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.graphs.patterns import ROOT, Pattern, images
from lgpe_cli.graphs.transforms import LINE, TRANSFORMS, Chain
from lgpe_cli.questions.hierarchy.proofs import Proofs
from lgpe_cli.questions.hunt.candidates import connected_graphs
from lgpe_cli.questions.patterns.questions import MOST_PATTERN_NODES, Count, CountQuestion, all_patterns, count_in
from lgpe_cli.wl.hierarchy import THEOREMS, weaker_names, with_all_powers
from lgpe_cli.wl.tests import Test, parse_test

_TREES = "Dell, Grohe and Rattan 2018"
_ZHANG = "Zhang et al. 2024, Theorems 3.4 and 3.7"
_BY_DEFINITION = "by definition"
_MOST_LINE_GRAPHS = 2
"""Only counts of small patterns pass through one, so little is left after two."""
MOST_EDGES = 6
"""The m of `LineGraphSpan`. There are 52 such graphs, and 142 patterns to count in their line graphs."""


@dataclass(frozen=True)
class CountingTheorem:
    """A test has one count of each pattern that `covers` accepts."""

    statement: str
    count: Count
    covers: Callable[[Pattern], bool]


class ProvedCounts:
    """What follows from some theorems about one test."""

    def __init__(self, theorems: Sequence[CountingTheorem]) -> None:
        self._theorems = theorems
        self._direct = cache(self._first_theorem)
        self._of_homomorphisms = cache(self._homomorphisms)

    def statements(self, question: CountQuestion) -> list[str]:
        """The theorems that answer `yes` together; none if they do not."""
        pattern, count = question
        if count is Count.HOMOMORPHISMS:
            return self._of_homomorphisms(pattern)
        return self._of_all(list(images(pattern))) or self._direct(pattern, count)

    def _homomorphisms(self, pattern: Pattern) -> list[str]:
        """They are the injective ones, and a linear combination of those of the smaller images."""
        if direct := self._direct(pattern, Count.HOMOMORPHISMS):
            return direct
        injective = self._direct(pattern, Count.SUBGRAPHS)
        return injective and self._of_all(list(images(pattern))[1:], injective)

    def _of_all(self, patterns: list[Pattern], given: Sequence[str] = ()) -> list[str]:
        used = list(given)
        for pattern in patterns:
            if not self._of_homomorphisms(pattern):
                return []
            used += self._of_homomorphisms(pattern)
        return list(dict.fromkeys(used))

    def _first_theorem(self, pattern: Pattern, count: Count) -> list[str]:
        for theorem in self._theorems:
            if theorem.count is count and theorem.covers(pattern):
                return [theorem.statement]
        return []


def proved_about(test: Test, chain: Chain, rounds: int | None) -> ProvedCounts:
    """What is proved about the patterns of G, when `test` runs on what `chain` makes of G.

    >>> proved_about(parse_test("3-wl"), Chain(), None).statements((Pattern.of(cycle(7)), Count.SUBGRAPHS))
    ['3-wl counts homomorphisms from patterns of treewidth up to 2 (Dvořák 2010)']
    """
    steps = [step for step in chain.transforms if step != TRANSFORMS["none"]]
    line_graphs = len(steps) + chain.line_graphs
    # No theorem is about a user's method, whatever its name, or about another transform than the line graph.
    if test.method.code or any(step != LINE for step in steps) or line_graphs > _MOST_LINE_GRAPHS:
        return ProvedCounts([])
    proved = ProvedCounts([*_direct_theorems(test, rounds), *_inherited_theorems(test, rounds)])
    for taken in range(line_graphs):
        proved = _through_line_graph(proved, counts_nodes=taken == 0 and test.method.counts_nodes)
    return proved


def _direct_theorems(test: Test, rounds: int | None) -> Iterator[CountingTheorem]:
    members = [member for member in test.stack.members if not member.user] if test.stack else []
    if rounds is None:
        yield from _method_theorems(test)
        if test.method.name == "ψ-wl":
            for member in members:
                yield from _relative_encoding_theorems(member)
    if test.method.name in ("1-wl", "ψ+adj-wl"):
        yield _tree_theorem(rounds)
    # The first colours hold an absolute encoding, and in these methods they are those of the nodes.
    if rounds is None or test.power == 1 or "ψ" in test.method.name:
        for member in members:
            yield from _absolute_encoding_theorems(member)


def _inherited_theorems(test: Test, rounds: int | None) -> Iterator[CountingTheorem]:
    """The hierarchy compares stable colours. Its proofs go node by node, but only within a component.

    A weaker test may see the other components where a stronger one does not. A connected pattern lies in its root's
    component, so rooted patterns are inherited all the same.
    """
    if rounds is not None:
        return
    names = [name for theorem in THEOREMS for name in (theorem.weaker, theorem.stronger)]
    names += sorted(weaker_names(test, directed=False))
    others = [parse_test(with_all_powers(name, str(MOST_PATTERN_NODES))) for name in dict.fromkeys(names)]
    order = Proofs([test, *others])
    for weaker in others:
        if sources := order.sources(weaker, test):
            step = f"{test.name} is at least as strong ({'; '.join(sources)})"
            for theorem in _direct_theorems(weaker, None):
                yield replace(theorem, statement=f"{theorem.statement}, and {step}")


def _tree_theorem(rounds: int | None) -> CountingTheorem:
    if rounds is None:
        return _homomorphisms("1-wl", "trees", _TREES, RootedView.is_tree)
    trees = f"trees of depth up to {rounds}"
    return _homomorphisms("1-wl", trees, _TREES, lambda shape: shape.is_tree() and shape.depth() <= rounds)


def _method_theorems(test: Test) -> Iterator[CountingTheorem]:
    match test.method.name:
        case "swl-vs":
            patterns = "patterns in which one node meets all cycles"
            yield _homomorphisms("swl-vs", patterns, _ZHANG, RootedView.root_meets_all_cycles)
        case "sswl":
            patterns = "patterns with a strong nested ear decomposition"
            yield _homomorphisms("sswl", patterns, _ZHANG, RootedView.has_strong_ears)
        case "slfwl":
            patterns = "patterns with an almost-strong nested ear decomposition"
            yield _homomorphisms("slfwl", patterns, _ZHANG, RootedView.has_almost_strong_ears)
        case "3-wl" | "k-wl":
            width = test.power
            patterns = f"patterns of treewidth up to {width}"
            yield _homomorphisms(
                f"{width + 1}-wl", patterns, "Dvořák 2010", partial(RootedView.has_treewidth, width=width)
            )
        case "loopy-wl:r":
            yield _cycles_theorem(f"loopy-wl:{test.number}", test.number + 2)


def _relative_encoding_theorems(member: Member) -> Iterator[CountingTheorem]:
    if member.name == "adj-powers":
        is_parallel_tree = partial(RootedView.is_parallel_tree, longest=member.k)
        yield _homomorphisms("adj-powers-wl", "parallel trees", "Gai et al. 2025, Theorem 3.3", is_parallel_tree)
    elif member.name in ("heat", "diffusion", "eigenspaces"):
        yield from _laplacian_theorems(f"{member.name}-wl", math.inf)
    elif member.name == "lap-powers":
        yield from _laplacian_theorems("lap-powers-wl", member.k)


def _laplacian_theorems(name: str, highest_power: float) -> Iterator[CountingTheorem]:
    if highest_power >= 2:
        patterns = "parallel trees with paths of up to 2 edges"
        source = "L, L² and the degrees give A and A²"
        yield _homomorphisms(name, patterns, source, partial(RootedView.is_parallel_tree, longest=2))
    if highest_power >= 3:
        yield _one_cycle_theorem(name, 5, "L³ gives A³ − ADA, and A² gives tr A³DA")


def _absolute_encoding_theorems(member: Member) -> Iterator[CountingTheorem]:
    k = member.k
    match member.name:
        case "degree":
            yield _homomorphisms("degree", "stars", "they number Σ d(v)ᵏ", RootedView.is_star)
        case "hkdiag":
            yield _homomorphisms("hkdiag", "stars", "the diagonal of L holds the degrees", RootedView.is_star)
            yield _one_cycle_theorem("hkdiag", 3, "tr L³ and the degrees give tr A³")
        case "cycles":
            yield _cycles_theorem(str(member), k)
        case "graphlets":
            yield _subgraphs(str(member), f"patterns of up to {k} nodes", lambda shape: shape.n <= k)
        case "ball":
            yield _subgraphs(str(member), f"patterns of radius up to {k}", lambda shape: shape.depth() <= k)


def _cycles_theorem(name: str, longest: int) -> CountingTheorem:
    return _subgraphs(name, f"cycles of up to {longest} nodes", lambda shape: shape.is_cycle() and shape.n <= longest)


def _one_cycle_theorem(name: str, length: int, source: str) -> CountingTheorem:
    """A trace says nothing of single nodes, so this is about the cycle without a root."""
    statement = f"{name} counts homomorphisms from the {length}-cycle ({source})"
    return CountingTheorem(statement, Count.HOMOMORPHISMS, lambda pattern: pattern == Pattern.of(cycle(length)))


def _through_line_graph(on_line_graph: ProvedCounts, counts_nodes: bool) -> ProvedCounts:
    """The counts in G that follow by linear algebra from those that are proved in L(G)."""
    asked = [(named.pattern, count) for named in all_patterns(MOST_EDGES, rooted=False) for count in Count]
    proved = [question for question in asked if on_line_graph.statements(question)]
    span = LineGraphSpan(proved, counts_nodes)
    used = dict.fromkeys(statement for question in proved for statement in on_line_graph.statements(question))
    statement = "a linear combination of counts in L(G), where " + ("; ".join(used) or "the test counts nodes")

    def covers(count: Count, pattern: Pattern) -> bool:
        return (pattern, count) in span

    return ProvedCounts([CountingTheorem(statement, count, partial(covers, count)) for count in Count])


def _homomorphisms(name: str, patterns: str, source: str, accepts: Callable[[RootedView], bool]) -> CountingTheorem:
    statement = f"{name} counts homomorphisms from {patterns} ({source})"
    return CountingTheorem(statement, Count.HOMOMORPHISMS, partial(_from_a_root, accepts))


def _subgraphs(name: str, patterns: str, accepts: Callable[[RootedView], bool]) -> CountingTheorem:
    return CountingTheorem(
        f"{name} counts {patterns} ({_BY_DEFINITION})", Count.SUBGRAPHS, partial(_from_a_root, accepts)
    )


def _from_a_root(accepts: Callable[[RootedView], bool], pattern: Pattern) -> bool:
    """A graph's count is the sum of those at its nodes, so a pattern without a root may take any."""
    roots = [ROOT] if pattern.rooted else range(pattern.n)
    return any(accepts(RootedView(pattern, root)) for root in roots)


class LineGraphSpan:
    """The linear combinations of some counts in L(G), and with `nodes` of its number of nodes.

    The patterns have up to m = `MOST_EDGES` nodes, and no root. A connected one lands in L(G) on a connected set of up
    to m edges of G. So its count is a linear combination of the numbers of copies in G of the connected graphs with up
    to m edges, as is any count in G of a pattern with up to m edges. Such a combination is known by its values on those
    graphs themselves. An identity that holds on these few therefore holds on all graphs.
    """

    def __init__(self, counts: Sequence[CountQuestion], nodes: bool) -> None:
        self._rows = [_counts_on_small_graphs(question, line_graphs=1) for question in counts]
        if nodes:
            self._rows.append([g.m for g in _small_graphs()])
        self._rank = _rank(self._rows)

    def __contains__(self, question: CountQuestion) -> bool:
        """Whether a count in G is among them."""
        if len(question[0].edges) > MOST_EDGES:
            return False
        return _rank([*self._rows, _counts_on_small_graphs(question, line_graphs=0)]) == self._rank


@cache
def _counts_on_small_graphs(question: CountQuestion, line_graphs: int) -> list[int]:
    return [count_in(host, question)[0] for host in _hosts(line_graphs)]


@cache
def _hosts(line_graphs: int) -> list[Host]:
    return [Host(line_graph(g, line_graphs)) for g in _small_graphs()]


@cache
def _small_graphs() -> list[Graph]:
    """A connected graph of n nodes and c independent cycles has n − 1 + c edges."""
    return [g for n in range(2, MOST_EDGES + 2) for g in connected_graphs(n, MOST_EDGES - (n - 1))]


def _rank(rows: list[list[int]]) -> int:
    from flint import fmpz_mat

    return int(fmpz_mat(rows).rank()) if rows else 0
