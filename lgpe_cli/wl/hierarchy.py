"""The theorems that order the tests. Every shortcut, and every arrow of the diagram, comes from this table."""

from dataclasses import dataclass

from lgpe_cli.wl.tests import Test, wl

LARGE = 256
"""From this many nodes on, colour refinement and BLISS cost little beside a dense test."""


@dataclass(frozen=True)
class Theorem:
    """Whatever `weaker` tells apart, `stronger` does too; and conversely if `equal`."""

    weaker: str
    stronger: str
    source: str
    equal: bool = False
    connected: bool = False
    """Whether it is proved for connected graphs only."""


LADDER = "Cai, Fürer and Immerman 1992: (k+1)-WL is at least as strong as k-WL"
AWARE = "Black et al., Theorem 4.15"
_FIRST_ROUND = "the first round sees the multiset of values"
_ALGEBRA = "the stable 3-WL colours span an algebra that holds the matrix and all its functions"
_FUNCTION = "the weaker encoding's entries are functions of the stronger one's"
_DIAGONAL = "the weaker encoding is a function of K(u,v), K(u,u) and K(v,v), and one round sees the diagonal"
_SPECTRAL = "Black et al., Theorem 4.2"

# For undirected graphs. A stack of powers stands for all its powers: up to the (2n − 1)-th decide the rest.
THEOREMS = (
    Theorem("1-wl", "3-wl", LADDER),
    Theorem("3-wl", "4-wl", LADDER),
    Theorem("4-wl", "5-wl", LADDER),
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
    Theorem("biharmonic-wl", "eigenspaces-wl", _DIAGONAL),
    *(Theorem(f"{name}-wl", "3-wl", _ALGEBRA) for name in ("eigenspaces", "adj-powers", "rrwp")),
)


def with_all_powers(name: str, k: str) -> str:
    """A name from the table, with k as the highest power if it is a stack of powers."""
    return name.replace("powers", f"powers:{k}").replace("rrwp", f"rrwp:{k}")


def weaker_tests(test: Test, n: int, directed: bool) -> list[tuple[Test, str]]:
    """The cheaper tests whose "distinguished" proves that of `test`, in the order to try them, with their sources."""
    if test.kind == "folklore":
        return [(wl(k), LADDER) for k in (1, *range(3, min(test.k, n) + 1)) if k > 1 or n >= LARGE]
    shows_edges = test.stack and any(not m.user and m.builtin.shows_edges for m in test.stack.members)
    if test.kind == "nodes" and not test.sparse and shows_edges and not directed and n >= LARGE:
        return [(wl(1), AWARE)]
    return []
