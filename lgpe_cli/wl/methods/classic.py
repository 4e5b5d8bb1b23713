"""The Weisfeiler–Leman tests, numbered so that 1-wl = 2-wl is colour refinement and (k+1)-wl = k-fwl."""

import numpy as np

from lgpe_cli.graphs.collection import Collection
from lgpe_cli.wl import higher, orbits, sparse, three, tuples
from lgpe_cli.wl.fingerprint import borrowed_hash, colour_refinement_hash, encoding_hash
from lgpe_cli.wl.method import LARGE, Extent, Problem, Reach, Settings, Takes, Test, Theorem, built_in
from lgpe_cli.wl.refine import Refined, Refinement
from lgpe_cli.wl.types import atomic_types

LADDER = "Cai, Fürer and Immerman 1992: (k+1)-WL is at least as strong as k-WL"
_SOURCE = "Cai, Fürer and Immerman 1992"
_SYMMETRY_NODES = 72
"""Below this size BLISS costs more than it saves 3-WL."""


def colour_refinement(problem: Problem) -> Refined:
    return sparse.refine_sparse(problem.graphs, problem.codes, True, problem.settings.rounds, problem.stop)


def three_wl(problem: Problem) -> Refinement:
    generators = problem.generators(pays=_SYMMETRY_NODES <= problem.n <= orbits.MAX_NODES)
    types = atomic_types(problem.graphs, problem.codes)
    plain = not (problem.codes or problem.graphs.labelled or problem.graphs.directed.any())
    return three.ThreeWL(types, plain, generators, problem.rng, problem.memory).refinement()


def _pair_memory(test: Test, extent: Extent) -> float:
    return three.least_memory(extent.nodes, extent.graphs)


def _weaker_hash(test: Test, graphs: Collection, settings: Settings) -> np.ndarray:
    if test.stack and settings.shortcuts:
        return encoding_hash(test, graphs, settings)
    return borrowed_hash(test, graphs, settings)


METHODS = (
    built_in(
        "1-wl",
        "colour refinement: c(v) ← (c(v), {{c(w) : w next to v}}); also called 2-wl and 1-fwl",
        colour_refinement,
        source="Weisfeiler and Leman 1968",
        bounds="GIN, GCN, GAT, PNA; GraphSAGE without sampling or an LSTM",
        takes=Takes.ABSOLUTE,
        reach=Reach.ONE_COMPONENT,
        power=1,
        memory=sparse.memory,
        fingerprint=colour_refinement_hash,
        screen_from=None,
    ),
    built_in(
        "3-wl",
        "2-fwl: c(u,v) ← (c(u,v), {{(c(u,w), c(w,v)) : w}}); ψ-3wl starts it from ψ",
        three_wl,
        source=_SOURCE,
        bounds="PPGN and 3-IGN, on the edges and labels alone",
        theorems=(Theorem("1-wl", "3-wl", LADDER, directed=True),),
        memory=_pair_memory,
        fingerprint=_weaker_hash,
        sees_triples=True,
        isomorphism_from=LARGE,
        quick_work=2 * 10**8,
    ),
    built_in(
        "k-wl",
        "(k−1)-fwl, the same on tuples of k − 1 nodes: 4-wl, 5-wl, …",
        higher.folklore,
        source=_SOURCE,
        bounds="k-IGN; k-GNNs on sets of up to k − 1 nodes",
        theorems=(Theorem("3-wl", "4-wl", LADDER, directed=True), Theorem("4-wl", "5-wl", LADDER, directed=True)),
        least_number=4,
        examples=(4, 5),
        power=None,
        power_offset=-1,
        memory=tuples.least_memory,
        fingerprint=_weaker_hash,
        sees_triples=True,
        isomorphism_from=0,
        quick_work=10**7,
        warm_start=True,
    ),
)
