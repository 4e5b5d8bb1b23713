"""What a claim is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.papers.claims.corpus import Corpus


class Case(NamedTuple):
    """Graphs that meet a claim's hypothesis, and whether its conclusion holds. It may stand for several such cases."""

    holds: bool
    graphs: tuple[Graph, ...]
    weight: int = 1


Check = Callable[[Corpus], Iterable[Case]]


@dataclass(frozen=True)
class Claim:
    """A theorem must hold in every case, and an example in some. An erratum, a statement as printed, must fail."""

    name: str
    source: str
    statement: str
    check: Check
    kind: Literal["theorem", "example", "erratum"] = "theorem"
    correction: str = ""


def collector(claims: list[Claim], paper: str) -> Callable[..., Callable[[Check], Check]]:
    """A decorator that files a check as a claim of `paper`. The function's name and docstring state it."""

    def claim(place: str, example: bool = False, correction: str = "") -> Callable[[Check], Check]:
        def file(check: Check) -> Check:
            name, statement = check.__name__.replace("_", "-"), " ".join((check.__doc__ or "").split())
            kind: Literal["theorem", "example", "erratum"] = (
                "erratum" if correction else "example" if example else "theorem"
            )
            claims.append(Claim(name, f"{paper}, {place}", statement, check, kind, correction))
            return check

        return file

    return claim
