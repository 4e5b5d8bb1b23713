"""The claims of Black et al. on how encodings and tests compare."""

import hashlib
from collections.abc import Hashable, Iterator
from itertools import chain

import numpy as np

from lgpe_cli.arithmetic.numbering import mix
from lgpe_cli.encodings.constructions import ape_to_rpe
from lgpe_cli.encodings.matrices import MATRICES
from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.papers.claims.claim import Case, Claim, collector
from lgpe_cli.papers.claims.corpus import Corpus, is_connected
from lgpe_cli.papers.claims.order import check_theorems
from lgpe_cli.papers.claims.strength import Classifier, at_least, equal, separated
from lgpe_cli.questions.hierarchy.suite import separating_pairs
from lgpe_cli.wl.hierarchy import THEOREMS

_HIERARCHY_NODES = 64

CLAIMS: list[Claim] = []
claim = collector(CLAIMS, "Black et al.")


@claim("Section A.1", example=True)
def refinement_adds_power(corpus: Corpus) -> Iterator[Case]:
    """RPE-augWL tells apart graphs that the multiset of the encoding's values does not."""
    return separated(at_least("adj", "adj-wl", corpus.plain))


@claim("Theorem 3.5")
def augwl_equals_2wl(corpus: Corpus) -> Iterator[Case]:
    """For a pseudo-symmetric ψ, ψ-WL and ψ-2-WL are equally strong, with node features too."""
    for psi in ("adj", "spd", "rd", "rrwp+rrwp.T"):
        yield from equal(f"{psi}-wl", f"{psi}-2wl", corpus.undirected)
    for psi in ("magnetic", "adj+adj.T"):
        yield from equal(f"{psi}-wl", f"{psi}-2wl", corpus.directed)


@claim("Theorem 3.5", example=True)
def augwl_needs_pseudo_symmetry(corpus: Corpus) -> Iterator[Case]:
    """Without pseudo-symmetry ψ-2-WL can be stronger than ψ-WL: take a directed graph's A."""
    return separated(at_least("adj-wl", "adj-2wl", corpus.directed))


@claim("Lemma 3.7 and Theorem 3.8")
def ape_to_rpe_keeps_power(corpus: Corpus) -> Iterator[Case]:
    """For a suitable f, 2-WL on f(φ(u)) + f(φ(v)) is exactly as strong as the multiset of φ."""
    small = [g for g in corpus.undirected if g.n <= 5]
    for phi in ("degree", "rwse:2"):
        yield from equal(phi, "summed-2wl", small, UserEncoding("summed", ape_to_rpe(phi)))


@claim("Lemma 3.9 and Theorem 3.10")
def rpe_to_ape_keeps_power(corpus: Corpus) -> Iterator[Case]:
    """Without node features, a 2-EGN turns a pseudo-symmetric, diagonally aware ψ into an APE as strong as ψ-WL."""
    for psi in ("adj+identity", "spd"):
        yield from equal(f"{psi}-wl", _egn(psi), [g for g in corpus.plain if g.n <= 40])
    yield from equal("adj+adj.T+identity-wl", _egn("adj+adj.T+identity"), [g.unlabelled() for g in corpus.directed])


@claim("Theorem 3.10", correction="ψ must be pseudo-symmetric: a 2-EGN also sums columns.")
def rpe_to_ape_as_printed(corpus: Corpus) -> Iterator[Case]:
    """For any diagonally aware ψ, no APE that a 2-EGN makes of ψ is stronger than ψ-WL."""
    return at_least("adj+identity-wl", _egn("adj+identity"), corpus.directed)


@claim("Example 1", example=True)
def features_favour_rpe(corpus: Corpus) -> Iterator[Case]:
    """With node features, ψ-2-WL can tell apart graphs that the 2-EGN's APE does not."""
    return separated(at_least(_egn("adj+identity"), "adj+identity-2wl", corpus.featured))


@claim("Theorem 4.2")
def spectral_distance_and_kernel(corpus: Corpus) -> Iterator[Case]:
    """On connected graphs, Dᶠ-WL is at least as strong as Kᶠ-WL, and Kᶠ-WL with the diagonal as strong as Dᶠ-WL."""
    for distance, kernel in (("diffusion", "heat"), ("rd", "pinv")):
        yield from at_least(f"{distance}-wl", f"{kernel}-wl", _connected(corpus))
        yield from at_least(f"{kernel}+identity-wl", f"{distance}-wl", _connected(corpus))


@claim("Corollary 4.3")
def resistance_equals_pseudoinverse(corpus: Corpus) -> Iterator[Case]:
    """On connected graphs, RD-WL and L⁺-WL are equally strong."""
    return equal("rd-wl", "pinv-wl", _connected(corpus))


@claim("Theorem 4.4")
def spe_bounds_resistance(corpus: Corpus) -> Iterator[Case]:
    """WL on the eigenspace projections, which is SPE's ceiling, is at least as strong as RD-WL."""
    return at_least("eigenspaces-wl", "rd-wl", corpus.plain)


@claim("Theorems 4.6 and 4.9")
def powers_bound_kernels(corpus: Corpus) -> Iterator[Case]:
    """The powers of L up to 2n − 1, and the heat kernels with I, are each at least as strong as any spectral kernel."""
    for kernel in ("heat", "pinv"):
        yield from at_least("lap-powers:{k}-wl", f"{kernel}-wl", corpus.undirected)
    yield from at_least("heat+identity-wl", "pinv-wl", corpus.undirected)


@claim("Theorem 4.8")
def normalised_powers_bound_kernels(corpus: Corpus) -> Iterator[Case]:
    """On connected graphs, the powers of D^-½AD^-½ up to 2n − 1 bound the normalised Laplacian's spectral kernels."""

    def kernel(a: np.ndarray) -> np.ndarray:
        values, vectors = np.linalg.eigh(parse_stack("lap-sym").floating(a[None])[0, ..., 0])
        return vectors[:, 1:] / (1 + values[1:]) @ vectors[:, 1:].T

    return at_least("adj-sym-powers:{k}-wl", "kernel-wl", _connected(corpus), UserEncoding("kernel", kernel))


@claim("Proposition 4.10")
def six_matrices_equal_wl(corpus: Corpus) -> Iterator[Case]:
    """A, L, and their symmetric and random-walk normalisations each give a test as strong as WL."""
    # Twice the matrix, since `adj-wl` alone would run as colour refinement and so assume the claim.
    return chain.from_iterable(equal("1-wl", f"{m.name}+{m.name}-wl", corpus.undirected) for m in MATRICES)


@claim("Proposition 4.11")
def magnetic_adds_nothing(corpus: Corpus) -> Iterator[Case]:
    """(D*, A, Aᵀ)-WL is at least as strong as WL on the magnetic Laplacian."""
    total = UserEncoding("total", lambda a: np.diag((a + a.T).sum(axis=1)))
    return at_least("total+adj+adj.T-wl", "magnetic-wl", corpus.directed, total)


@claim("Proposition 4.14", correction="Values must tell edges from non-edges across graphs, not only within one.")
def awareness_within_one_graph_as_printed(corpus: Corpus) -> Iterator[Case]:
    """If ψ tells edges from non-edges within each graph, ψ-WL is at least as strong as WL."""

    def rarer(a: np.ndarray) -> np.ndarray:
        others = 1 - a - np.eye(len(a), dtype=int)
        return (a if a.sum() <= others.sum() else others) + 2 * np.eye(len(a), dtype=int)

    return at_least("rarer-wl", "1-wl", [g for g in corpus.plain if 4 <= g.n <= 5], UserEncoding("rarer", rarer))


@claim("Theorem 4.15")
def aware_at_least_wl(corpus: Corpus) -> Iterator[Case]:
    """If ψ is combinatorially aware, ψ-WL is at least as strong as WL."""
    stacks = ("spd", "rrwp", "rd+adj", "heat+adj", "lap-powers:2", "magnetic")
    return chain.from_iterable(at_least(f"{psi}-wl", "1-wl", corpus.undirected) for psi in stacks)


@claim("Figure 2, and the other arrows of `lgpe hierarchy`")
def hierarchy(corpus: Corpus) -> Iterator[Case]:
    """Each test is at least as strong as those below it in the hierarchy."""
    suite = [g for pair in separating_pairs() for g in (pair.a, pair.b)]
    most_nodes = min(_HIERARCHY_NODES, max(g.n for g in corpus.undirected))
    return check_theorems(THEOREMS, [g for g in (*corpus.undirected, *suite) if g.n <= most_nodes])


def _connected(corpus: Corpus) -> list[Graph]:
    return list(filter(is_connected, corpus.undirected))


def _egn(psi: str) -> Classifier:
    """The multiset of (feature, APE) from a 2-EGN in exact arithmetic, with an injective activation.

    Of the 15 maps, it has those that carry information: the entry, its transpose, and for either node the diagonal
    and the sums of row and column. The rest are sums of these over all nodes, which the multiset holds anyway.
    """
    stack = parse_stack(psi)

    def invariant(g: Graph) -> Hashable:
        entries = stack.floating(g.dense()[None])[0].reshape(g.n**2, -1)
        x = np.frombuffer(b"".join(hashlib.blake2b(e.tobytes(), digest_size=8).digest() for e in entries), np.uint64)
        x = x.reshape(g.n, g.n)
        for _ in range(g.n + 1):
            own = mix(mix(mix(x.diagonal().copy()) + x.sum(axis=0)) + x.sum(axis=1))
            x = mix((3 * x + 5 * x.T + own[:, None] + mix(own)).ravel()).reshape(g.n, g.n)
        features = [""] * g.n if g.node_labels is None else map(repr, g.node_labels)
        return tuple(sorted(zip(features, x.diagonal().tolist(), strict=True)))

    return invariant
