"""The families by name, with their arguments as text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lgpe_cli.graphs import corners
from lgpe_cli.graphs.families import classic, random, strongly_regular, twisted
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError, unknown

Load = Callable[[str], Graph]


@dataclass(frozen=True)
class Family:
    """`usage` is the name and the parameters: BASE is a graph, [X] is optional, and X... is one number or more."""

    usage: str
    builder: Callable[..., Graph | tuple[Graph, Graph]]
    formula: str
    random: bool = False
    pair: bool = False

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    @property
    def parameters(self) -> list[str]:
        return self.usage.split()[1:]


def _circulant(n: int, *skips: int) -> Graph:
    return classic.circulant(n, skips)


def _pyrochlore(n: int, *skips: int) -> Graph:
    return classic.pyrochlore(n, skips)


def _strands(m: int, *lengths: int) -> tuple[Graph, Graph]:
    return twisted.li_pair(m, lengths)


def _corners(i: int) -> tuple[Graph, Graph]:
    by_number = {1: corners.ADJACENCY, 2: corners.RANDOM_WALK, 3: corners.LAPLACIAN}
    if i not in by_number:
        raise InputError(f"the pairs are numbered 1, 2 and 3, not {i}")
    return corners.corner_pair([by_number[i]] * 3)


def _cayley(a: int, b: int, *steps: int) -> Graph:
    return classic.cayley([a, b], [steps[i : i + 2] for i in range(0, len(steps), 2)])


_FAMILIES = [
    Family("cfi BASE", twisted.cfi_pair, "Cai-Fürer-Immerman gadgets over BASE, untwisted and twisted", pair=True),
    Family("furer BASE", twisted.furer_pair, "the same without link nodes between the gadgets", pair=True),
    Family("li M", twisted.li_pair, "Wentao Li's two lifts of K_M with edges and doubled 2-paths", pair=True),
    Family(
        "strands M LENGTH...", _strands, "the same with paths of any lengths; a negative one crosses over", pair=True
    ),
    Family("corners I", _corners, "lifts that hide a twist from all powers of A (I = 1), P (2) or L (3)", pair=True),
    Family("csl SKIP [N]", classic.csl, "i ~ i ± 1 and i ± SKIP modulo N, which is 41 by default"),
    Family("circulant N SKIP...", _circulant, "i ~ i ± SKIP modulo N"),
    Family("cayley A B STEP...", _cayley, "x ~ x ± s in Z_A × Z_B; each two STEP numbers are one s"),
    Family("pyrochlore N SKIP...", _pyrochlore, "the line graph of i ~ i′ and i ~ (i + SKIP)′ modulo N"),
    Family("paley Q", strongly_regular.paley, "x ~ y when x − y is a square in GF(Q), for a prime power Q ≡ 1 mod 4"),
    Family("rook N", strongly_regular.rook, "K_N □ K_N: srg(N², 2N − 2, N − 2, 2)"),
    Family("shrikhande", strongly_regular.shrikhande, "srg(16, 6, 2, 2), like rook:4"),
    Family("triangular N", strongly_regular.triangular, "L(K_N): srg(N(N − 1)/2, 2N − 4, N − 2, 4)"),
    Family("chang I", strongly_regular.chang, "srg(28, 12, 6, 4), like triangular:8, for I = 1, 2 or 3"),
    Family("latin N", strongly_regular.latin, "the Latin square graph of Z_N: srg(N², 3N − 3, N, 6)"),
    Family("random-latin N", strongly_regular.random_latin, "the graph of a random Latin square", random=True),
    Family("random-regular N D", random.random_regular, "a random D-regular graph on N nodes", random=True),
    Family("random-lift BASE K", random.random_lift, "a random K-fold cover of BASE", random=True),
    Family("cycle N", classic.cycle, "C_N"),
    Family("path N", classic.path, "the path on N nodes"),
    Family("complete N", classic.complete, "K_N"),
    Family("empty N", classic.empty, "N isolated nodes"),
    Family("complete-bipartite A B", classic.complete_bipartite, "K_A,B"),
    Family("star N", classic.star, "K_1,N: a centre and N leaves"),
    Family("claw", classic.claw, "K_1,3"),
    Family("wheel N", classic.wheel, "a hub joined to every node of C_N"),
    Family("grid A B", classic.grid, "P_A □ P_B"),
    Family("prism N", classic.prism, "C_N □ K_2"),
    Family("hypercube D", classic.hypercube, "the D-bit words, adjacent when they differ in one bit"),
    Family("petersen", classic.petersen, "the 2-subsets of a 5-set, adjacent when disjoint: srg(10, 3, 0, 1)"),
]
FAMILIES = {family.name: family for family in _FAMILIES}


def build(name: str, arguments: Sequence[str], rng: np.random.Generator, load: Load) -> list[Graph]:
    """The graph or the pair of a family, from arguments as typed. `load` turns the text for BASE into a graph."""
    if name not in FAMILIES:
        raise unknown("family", name, FAMILIES)
    family = FAMILIES[name]
    bases = family.parameters.count("BASE")
    words = [*arguments[:bases], *(word for argument in arguments[bases:] for word in argument.split(","))]
    least = sum(not parameter.startswith("[") for parameter in family.parameters)
    too_many = len(words) > len(family.parameters) and not family.usage.endswith("...")
    if len(words) < least or too_many:
        raise InputError(f"{name}: wrong number of arguments; the usage is '{family.usage}'")
    values: list[Any] = [*map(load, words[:bases]), *(_integer(word, family) for word in words[bases:])]
    try:
        built = family.builder(*values, *([rng] if family.random else []))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return [built] if isinstance(built, Graph) else list(built)


def named(spec: str, rng: np.random.Generator, load: Load) -> list[Graph] | None:
    """The graphs that a name such as `petersen`, `grid:3,4` or `cfi:complete:4` stands for; None if it is no family.

    BASE takes all the text that later parameters leave, so `random-lift:grid:3,4,2` is a 2-lift of `grid:3,4`.
    """
    name, _, rest = spec.partition(":")
    if name not in FAMILIES:
        return None
    parameters = FAMILIES[name].parameters
    arguments = rest.rsplit(",", len(parameters) - 1) if "BASE" in parameters else [rest]
    return build(name, arguments if rest else [], rng, load)


def _integer(word: str, family: Family) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,100}\s*", word):
        raise InputError(f"{family.name}: {word!r} is not a whole number; the usage is '{family.usage}'")
    return int(word)
