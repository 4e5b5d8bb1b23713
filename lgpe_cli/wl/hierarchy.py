"""The theorems that order the tests. Every shortcut, and every arrow of the diagram, comes from this table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from lgpe_cli.wl.method import Method, Test, Theorem
from lgpe_cli.wl.methods import METHODS
from lgpe_cli.wl.methods.classic import LADDER
from lgpe_cli.wl.tests import spelled

THIS_TEST = "the test in question"
AWARE = "Black et al., Theorem 4.15"
_FIRST_ROUND = "the first round sees the multiset of values"
ALGEBRA = "the stable 3-WL colours span an algebra that holds the matrix and all its functions"
_FUNCTION = "the weaker encoding's entries are functions of the stronger one's"
_DIAGONAL = "the weaker encoding is a function of K(u,v), K(u,u) and K(v,v), and one round sees the diagonal"
_MORE_COLOURS = "an encoding only adds colours"
_SEES_CYCLES = "the first round counts the cycles through each node"
_CLOSED_WALKS = "the marked node counts its own closed walks, weighted by degrees"
_COMMON_NEIGHBOURS = "the matrix and its square tell common neighbours, and so the cycles of up to four nodes"
_SEES_TRIANGLES = "a triangle sees the colours of its nodes, and they see it, through its edges"
_LOCAL_LADDER = "Zhang et al. 2024, Corollary 4.2"
_SPECTRAL = "Black et al., Theorem 4.2"

# A stack of powers stands for all its powers: up to the (2n − 1)-th decide the rest.
_ABOUT_ENCODINGS = (
    *(
        Theorem("1-wl", f"{matrix}-wl", "Black et al., Proposition 4.10", equal=True)
        for matrix in ("adj", "adj-sym", "adj-rw", "lap", "lap-sym", "lap-rw")
    ),
    Theorem("1-wl", "magnetic-wl", "on an undirected graph the magnetic Laplacian is L", equal=True),
    Theorem("identity-wl", "degree", "the identity sees only the number of nodes"),
    Theorem("degree", "1-wl", _FIRST_ROUND),
    Theorem("1-wl", "spd-wl", AWARE),
    Theorem("1-wl", "adj-powers-wl", AWARE),
    Theorem("1-wl", "rrwp-wl", AWARE),
    Theorem("identity-wl", "rwse", "the identity sees only the number of nodes"),
    Theorem("rwse", "rrwp-wl", _FIRST_ROUND),
    Theorem("degree", "hkdiag", "the diagonal of L is a function of that of the heat kernel"),
    Theorem("hkdiag", "heat-wl", _FIRST_ROUND),
    Theorem("degree", "spd-wl", _FIRST_ROUND),
    Theorem("identity-wl", "rd-wl", "the identity sees only the number of nodes"),
    Theorem("identity-wl", "biharmonic-wl", "the identity sees only the number of nodes"),
    Theorem("rd-wl", "pinv-wl", "Black et al., Corollary 4.3", equal=True, connected=True),
    Theorem("heat-wl", "diffusion-wl", _SPECTRAL, equal=True),
    Theorem("heat-wl", "eigenspaces-wl", "the projections sum to I, which a heat kernel's entries show", equal=True),
    Theorem("eigenspaces-wl", "lap-powers-wl", "Black et al., Theorem 4.6; " + _FUNCTION, equal=True),
    Theorem("rrwp-wl", "adj-rw-powers-wl", "one encoding under two names", equal=True),
    Theorem("rrwp-wl", "lap-rw-powers-wl", _FUNCTION, equal=True),
    Theorem("rrwp-wl", "adj-sym-powers-wl", "they differ by degrees, which one round sees", equal=True),
    Theorem("adj-sym-powers-wl", "lap-sym-powers-wl", _FUNCTION, equal=True),
    Theorem("spd-wl", "adj-powers-wl", "the distance is the least power with a non-zero entry"),
    Theorem("spd-wl", "rrwp-wl", "the distance is the least power with a non-zero entry"),
    Theorem("spd-wl", "eigenspaces-wl", "the distance is the least power of L with a non-zero entry"),
    Theorem("pinv-wl", "eigenspaces-wl", _FUNCTION),
    Theorem("rd-wl", "eigenspaces-wl", _DIAGONAL),
    Theorem("rd-wl", "rrwp-wl", "resistance is a commute time, which follows from the powers of P and the degrees"),
    Theorem("biharmonic-wl", "eigenspaces-wl", _DIAGONAL),
    Theorem("1-wl", "spd:2-wl", AWARE),
    Theorem("spd:2-wl", "spd-wl", _FUNCTION),
    Theorem("1-wl", "graphlets:3+adj-wl", _MORE_COLOURS),
    Theorem("graphlets:3+adj-wl", "cycles:3+adj-wl", "paths on three nodes follow from degrees", equal=True),
    Theorem("cycles:3+adj-wl", "cycles:4+adj-wl", _FUNCTION),
    Theorem("cycles:3+adj-wl", "loopy-wl:1", _SEES_CYCLES),
    Theorem("cycles:4+adj-wl", "loopy-wl:2", _SEES_CYCLES),
    Theorem("cycles:4+adj-wl", "graphlets:4+adj-wl", _FUNCTION),
    Theorem("cycles:3+adj-wl", "ball:1+adj-wl", _FUNCTION),
    Theorem("ball:1+adj-wl", "ball:2+adj-wl", _FUNCTION),
    *(Theorem(f"{name}-wl", "3-wl", ALGEBRA) for name in ("eigenspaces", "adj-powers", "rrwp")),
)

_BETWEEN_FAMILIES = (
    Theorem("rwse", "swl-vs", _CLOSED_WALKS),
    Theorem("hkdiag", "swl-vs", _CLOSED_WALKS),
    Theorem("cycles:4+adj-wl", "adj-powers-wl", _COMMON_NEIGHBOURS),
    Theorem("cycles:4+adj-wl", "eigenspaces-wl", _COMMON_NEIGHBOURS),
    Theorem("loopy-wl:1", "edge-wl", "an arc sees the colours of the nodes of each of its triangles"),
    Theorem("loopy-wl:1", "simplicial-wl", _SEES_TRIANGLES),
    Theorem("loopy-wl:1", "cell-wl:4", _SEES_TRIANGLES),
    Theorem("loopy-wl:2", "pswl", "the marked node counts its closed walks of up to four steps by their colours"),
    Theorem("edge-wl", "lfwl", "all that an arc uv sees is among the pairs (c(u,w), c(w,v)) for w in N[v]"),
    Theorem("cell-wl:4", "3-lwl", "three nodes of a square are held, and one slides along the diagonal, if any"),
    Theorem("graphlets:4+adj-wl", "3-lwl", "with two of its nodes held, the rest of a graphlet is a forest"),
    Theorem("graphlets:4+adj-wl", "ball:2+adj-wl", "only a path can leave the ball, and message passing counts those"),
)


def _with_number(theorem: Theorem, method: Method, number: int) -> Theorem:
    """The theorem with a number for the method's letter."""
    weaker, stronger = (
        spelled(name, number) if name == method.name else name for name in (theorem.weaker, theorem.stronger)
    )
    return replace(theorem, weaker=weaker, stronger=stronger)


_ABOUT_METHODS = (
    _with_number(theorem, method, number)
    for method in METHODS.values()
    for theorem in method.about.theorems
    for number in method.about.examples or (0,)
)
THEOREMS = (*dict.fromkeys(_ABOUT_METHODS), *_ABOUT_ENCODINGS, *_BETWEEN_FAMILIES)


def with_all_powers(name: str, k: str) -> str:
    """A name from the table, with k as the highest power if it is a stack of powers."""
    return name.replace("powers", f"powers:{k}").replace("rrwp", f"rrwp:{k}")


def weaker_names(test: Test, directed: bool) -> set[str]:
    """The names of the tests whose "distinguished" proves that of `test`, on connected graphs or not."""
    below: dict[str, list[str]] = {}
    for theorem in chain(THEOREMS, theorems_about(test)):
        if not theorem.connected and (theorem.directed or not directed):
            below.setdefault(theorem.stronger, []).append(theorem.weaker)
            if theorem.equal:
                below.setdefault(theorem.weaker, []).append(theorem.stronger)
    found: set[str] = set()
    pending = [THIS_TEST]
    while pending:
        new = set(below.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def theorems_about(test: Test) -> Iterator[Theorem]:
    """The instances that bear on `test` of the theorems that hold for any number or encoding. It is `THIS_TEST`."""
    method = test.method
    if method.code:  # A user's method may bear a built-in name, but no theorem is about it.
        return
    if "ψ" not in method.name:
        yield Theorem(spelled(method.name, test.number), THIS_TEST, _MORE_COLOURS, directed=True)
        yield from (_with_number(theorem, method, test.number) for theorem in method.about.theorems)
    if method.name == "k-wl":
        yield from (Theorem(f"{k - 1}-wl", f"{k}-wl", LADDER, directed=True) for k in range(4, test.number + 1))
    if method.name == "k-lwl" and test.number > 3:
        own = spelled(method.name, test.number)
        yield Theorem(f"{test.number}-wl", own, _LOCAL_LADDER)
        yield Theorem(own, f"{test.number + 1}-wl", _LOCAL_LADDER)
    if method.name == "ψ-wl" and test.stack and any(member.encoding.shows_edges for member in test.stack.members):
        yield Theorem("1-wl", THIS_TEST, AWARE)
