"""What a test is: a method, with its number and the encodings in front of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import Any, Protocol

import numpy as np

from lgpe_cli.encodings.codes import Codes
from lgpe_cli.encodings.stack import Stack
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.transforms import Chain
from lgpe_cli.support.errors import InputError, free_memory, require_count
from lgpe_cli.support.spelling import option
from lgpe_cli.wl.refine import Refined, Refinement, Stop
from lgpe_cli.wl.results import Evidence, Partition, Verdict
from lgpe_cli.wl.transformed import Transformed

LARGE = 256
"""From this many nodes on, colour refinement and BLISS cost little beside a dense test."""
MAX_NUMBER = 10_000


class Takes(Enum):
    """Which encodings may stand in front of a method."""

    NOTHING = auto()
    ABSOLUTE = auto()
    ANY = auto()
    ADJACENCY = auto()  # `adj`, which the method reads off the edges, and any absolute ones.


class Reach(Enum):
    """What the colour of a cell depends on. It decides how colours are compared between graphs of different sizes."""

    WHOLE_GRAPH = auto()  # After one round, each colour tells the number of nodes.
    COMPONENTS = auto()  # Only the components of its nodes.
    ONE_COMPONENT = auto()  # The same, and no cell spans two components, so a disjoint union costs nothing more.


@dataclass(frozen=True)
class Theorem:
    """Whatever `weaker` tells apart, `stronger` does too; and conversely if `equal`.

    A method's name with its letter, such as `cell-wl:k`, stands for it with any number.
    """

    weaker: str
    stronger: str
    source: str
    equal: bool = False
    connected: bool = False
    """Whether it is proved for connected graphs only."""
    directed: bool = False
    """Whether it holds for directed graphs too."""


@dataclass(frozen=True)
class Settings:
    """How to run a test. Only `rounds` can change a decided verdict."""

    seed: int = 0
    rounds: int | None = None
    memory: float | None = None
    """A limit in bytes; by default most of what is free."""
    shortcuts: bool = True
    symmetry: bool | None = None
    """Whether to compute one tuple of each orbit; by default where that pays."""

    def __post_init__(self) -> None:
        require_count("seed", self.seed)
        require_count("rounds", self.rounds or 0)

    def with_memory(self) -> "Settings":
        return self if self.memory else replace(self, memory=free_memory())


@dataclass(frozen=True)
class Extent:
    """What the memory of a test depends on, known before the graphs are built."""

    graphs: int
    nodes: float
    """In each graph."""
    edges: float
    """In all of them."""
    edge_labels: bool

    @classmethod
    def of(cls, graphs: Collection) -> "Extent":
        return cls(len(graphs), float(graphs.sizes.max()), len(graphs.edges), graphs.edge_labels is not None)


@dataclass(frozen=True)
class About:
    """What `lgpe list` and the hierarchy say of a method."""

    formula: str
    source: str = ""
    bounds: str = ""
    """The published models that can tell apart no more than it does."""
    theorems: tuple[Theorem, ...] = ()
    examples: tuple[int, ...] = ()
    """The numbers with which it stands in the hierarchy."""


@dataclass(frozen=True)
class Cost:
    power: int | None = 2
    """It has about n to this power cells; None if the power depends on its number, and is `power_offset` more."""
    power_offset: int = 0
    memory: Callable[["Test", Extent], float] | None = None
    """A floor on the bytes that it needs. It may raise `TooLarge` itself, and `set_up` checks the rest."""


@dataclass(frozen=True)
class Shortcuts:
    """The cheaper ways to some of its verdicts, and where they pay."""

    fingerprint: Callable[["Test", Collection, Settings], np.ndarray] | None = None
    """A uint64 for each graph, equal in any process for any two that the test leaves together."""
    sees_triples: bool = False
    """Whether it keeps up with 3-WL round by round, so that the costlier `folklore_hash` holds for it."""
    screen_from: int | None = None
    """From how many nodes on `1-wl` is worth trying first, if a theorem allows it."""
    isomorphism_from: int | None = None
    """From how many nodes on the check for isomorphism is."""
    quick_work: int = 0
    """If it uses symmetry: up to what product of orbits and n to its power a round takes ten milliseconds or so."""
    warm_start: bool = False
    """Whether it reaches the stable colours of `3-wl`, and can start from them."""


@dataclass(frozen=True)
class Code:
    """The user's code behind a method."""

    digest: str
    """A checksum of the code and its settings."""
    from_file: bool = False
    """Whether it comes from a file, and so always runs in a worker process."""


class Answers(Protocol):
    """What a model says of graphs. In a `Partition` of it, the `note` names any graphs on which it fails."""

    @property
    def evidence(self) -> Evidence: ...

    @property
    def reads_tensors(self) -> bool:
        """Whether graphs that come as tensors reach it as they are, and not by their labels."""

    def check_chain(self, graphs: Collection, chain: Chain) -> None:
        """Refuse a transform after which the model would not get what it expects."""

    def verdicts(self, pairs: Sequence[Collection], settings: Settings, explain: bool = False) -> list[Verdict]: ...

    def graph_classes(self, graphs: Collection, settings: Settings) -> Partition: ...

    def node_classes(self, graphs: Collection, settings: Settings) -> Partition: ...

    def link_classes(self, graphs: Collection, links: np.ndarray, settings: Settings) -> Partition:
        """Each row of `links` is the number of a graph and two of its nodes."""


@dataclass(frozen=True)
class Method:
    """One entry of the table of tests.

    The defaults assume nothing, as suits a user's rule or model. `built_in` has those of a refinement of colours.
    """

    name: str
    """As `lgpe list` shows it. `h`, `k` or `r` alone between dashes and colons stands for a number, and `ψ` for
    encodings that must be given."""
    about: About
    set_up: Callable[["Problem"], Refinement | Refined]
    """The cells and their update, for the shared loop; or else the finished result."""
    least_number: int | None = None
    takes: Takes = Takes.NOTHING
    directed: bool = True
    """Whether it has a meaning on directed graphs."""
    counts_nodes: bool = False
    """Whether it tells apart all graphs of different sizes. If so, `set_up` gets graphs of one size, not 0."""
    reach: Reach = Reach.WHOLE_GRAPH
    cost: Cost = field(default_factory=Cost)
    shortcuts: Shortcuts = field(default_factory=Shortcuts)
    code: Code | None = None
    model: Answers | None = None
    """For a model, which answers by its own runs and refines no colours."""
    links: Callable[["LinkProblem"], Iterator[np.ndarray]] | None = None
    """For a test that colours only links: their classes, at each round if the problem stops at the start."""

    @property
    def evidence(self) -> Evidence:
        return self.model.evidence if self.model else "exact"


def built_in(name: str, formula: str, set_up: Callable[["Problem"], Refinement | Refined], **more: Any) -> Method:
    """A method that takes any encoding, counts nodes, and on large graphs lets `1-wl` go first.

    `more` has fields of `Method`, `About`, `Cost` and `Shortcuts` alike.
    """
    given: dict[str, Any] = {"formula": formula, "takes": Takes.ANY, "counts_nodes": True, "screen_from": LARGE} | more

    def part(kind: type) -> Any:
        return kind(**{own.name: given.pop(own.name) for own in fields(kind) if own.name in given})

    about, cost, shortcuts = part(About), part(Cost), part(Shortcuts)
    return Method(name, about, set_up, cost=cost, shortcuts=shortcuts, **given)


@dataclass(frozen=True)
class Test:
    __test__ = False  # Not a case for pytest to collect.

    name: str
    method: Method
    number: int = 0
    stack: Stack | None = None

    @property
    def power(self) -> int:
        """The test has about n to this power cells."""
        return self.method.cost.power or self.number + self.method.cost.power_offset

    @property
    def computed_stack(self) -> Stack | None:
        """The encodings whose values must be computed."""
        if self.stack is None or self.method.takes is not Takes.ADJACENCY:
            return self.stack
        absolute = tuple(member for member in self.stack.members if member.absolute)
        return Stack(absolute) if absolute else None

    @property
    def has_user_encoding(self) -> bool:
        return self.stack is not None and any(member.user for member in self.stack.members)

    @property
    def has_user_file(self) -> bool:
        return bool(self.method.code and self.method.code.from_file) or (
            self.stack is not None and self.stack.has_user_file
        )

    @property
    def digest(self) -> str:
        code = self.method.code.digest if self.method.code else ""
        return repr((self.method.name, code, self.number, self.stack and self.stack.digest))

    @property
    def directed(self) -> bool:
        """Whether it has a meaning on directed graphs."""
        members = self.stack.members if self.stack else ()
        return self.method.directed and all(member.encoding.directed for member in members)

    def check_chain(self, graphs: Collection, chain: Chain) -> None:
        if self.method.model:
            self.method.model.check_chain(graphs, chain)

    def require_meaning(self, directed: bool) -> None:
        """On graphs, nodes or pairs of nodes."""
        if self.method.links:
            raise only_links(self)
        if directed and not self.method.directed:
            raise InputError(f"{self.name} has no meaning on a directed graph; pass {option(directed=False)}")
        if self.stack:
            self.stack.require_meaning(directed)


def only_links(test: Test) -> InputError:
    return InputError(
        f"{test.name} colours only links; use it in census, colours or audit, with {option(level='link')}"
    )


@dataclass(frozen=True)
class Problem:
    """All that a method is given."""

    test: Test
    transformed: Transformed
    codes: Codes | None
    """The values of the encodings in front."""
    settings: Settings
    rng: np.random.Generator
    stop: Stop = Stop.WHEN_APART
    start: np.ndarray | None = None
    """For a warm start, the stable colours (b, n, n) of `3-wl` without any encoding."""

    @property
    def graphs(self) -> Collection:
        return self.transformed.graphs

    @property
    def n(self) -> int:
        return int(self.graphs.node_ptr[1])

    @property
    def memory(self) -> float:
        """The limit in bytes."""
        return self.settings.memory or free_memory()

    @property
    def title(self) -> str:
        """What a refusal calls this job."""
        return f"{self.test.name} on {self.n} nodes"

    def generators(self, pays: bool) -> list[np.ndarray] | None:
        """Automorphisms of each graph, if symmetry is to be used. A user's encoding is not trusted to keep them."""
        wanted = self.settings.symmetry
        if wanted is None:
            wanted = pays and not self.test.has_user_encoding
        return self.transformed.generators() if wanted else None


@dataclass(frozen=True, kw_only=True)
class LinkProblem(Problem):
    """Some links of one undirected graph, which is the disjoint union of those that were asked about."""

    links: np.ndarray
    """A row of two nodes for each."""
    sizes: np.ndarray
    """For each link, the number of nodes of the graph that it came from."""

    @property
    def graph(self) -> Graph:
        return self.graphs[0]
