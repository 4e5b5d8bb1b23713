"""Split graphs of one size into the classes that a test cannot tell apart, cheap sound steps first."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from lgpe_cli.encodings import codes as coding
from lgpe_cli.encodings.codes import Codes
from lgpe_cli.encodings.encoding import diagonal
from lgpe_cli.encodings.numbering import split
from lgpe_cli.errors import free_memory, require_memory
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.line import lift, line_graph
from lgpe_cli.graphs.symmetry import automorphism_generators, isomorphism_classes
from lgpe_cli.wl import higher, orbits, relative, sparse, three
from lgpe_cli.wl.duplicates import first_alike
from lgpe_cli.wl.hierarchy import LARGE, weaker_tests
from lgpe_cli.wl.refine import Outcome, Rule, refine
from lgpe_cli.wl.tests import Settings, Test

ISOMORPHIC = "isomorphic"
_SYMMETRY_NODES = 72
"""Below this size BLISS costs more than it saves 3-WL."""
_RULES: dict[str, Callable[[Collection, Codes], Rule]] = {
    "multiset": relative.multiset_rule,
    "nodes": relative.augmented_rule,
    "pairs": relative.two_wl_rule,
}


@dataclass(frozen=True)
class Batch:
    """Graphs of one size. They are `times`-fold line graphs of `roots`, whose symmetries are cheaper to find."""

    graphs: Collection
    roots: Collection
    times: int
    known: dict[int, np.ndarray] = field(default_factory=dict)

    def take(self, index: np.ndarray) -> "Batch":
        if len(index) == len(self.graphs):
            return self
        known = {new: self.known[old] for new, old in enumerate(index.tolist()) if old in self.known}
        return Batch(self.graphs.take(index), self.roots.take(index), self.times, known)

    def generators(self) -> list[np.ndarray]:
        for i in range(len(self.roots)):
            if i not in self.known:
                g = self.roots[i]
                self.known[i] = automorphism_generators(g)
                for step in range(self.times):
                    g = line_graph(g) if step else g
                    self.known[i] = lift(g, self.known[i])
        return [self.known[i] for i in range(len(self.roots))]


@dataclass(frozen=True)
class Partition:
    classes: np.ndarray
    round: int | None = None
    """The first round that split any class, unless a shortcut was at work."""
    note: str = ""
    """The shortcut that settled the last graphs."""
    numeric: bool = False
    doubtful: bool = False
    """Whether the classes change with the tolerance for floating-point noise."""


@dataclass(frozen=True)
class Run:
    """One test, run as it is defined."""

    outcome: Outcome
    rule: Rule | None = None
    numeric: bool = False
    doubtful: bool = False
    pair_colours: Callable[[], np.ndarray] | None = None
    """After 3-WL, the stable colours of the graphs that still share a class."""


def partition(test: Test, batch: Batch, settings: Settings) -> Partition:
    b, n = len(batch.graphs), int(batch.graphs.sizes[0])
    if not n or b < 2:
        return Partition(np.zeros(b, np.int32), note=ISOMORPHIC)
    settings = with_memory(settings)
    classes, count, twin, left = np.zeros(b, np.int32), 1, np.arange(b), np.arange(b)
    start: np.ndarray | None = None
    result = Partition(classes)
    for step in _plan(test, n, bool(batch.graphs.directed.any()), settings):
        if step is None:
            # The roots are cheaper, but may differ where line graphs agree (Whitney); no k could tell those apart.
            first = first_alike(isomorphism_classes(batch.graphs if test.k > 3 else batch.roots))
            twin[left], keep, result = left[first], first == np.arange(len(left)), Partition(classes, note=ISOMORPHIC)
        else:
            if test.k > 2 and not step.sparse and n > higher.MAX_NODES:
                higher.check_size(n, test.k, settings.memory or 0)
            done = run(step, batch, settings, start)
            own, keep = classes[left], np.ones(len(left), bool)
            count, classes[left] = split(own, count, done.outcome.classes), own
            direct = step is test and start is None
            note = "" if direct else f"already by {step.name}" if step is not test else "started from 3-wl's colours"
            result = Partition(classes, done.outcome.round if direct else None, note, done.numeric, done.doubtful)
            if step is not test and done.pair_colours:
                keep = np.isin(np.arange(len(left)), done.outcome.last.members)
                start = np.zeros((len(left), n, n), np.int32) if keep.any() else None
                if start is not None:
                    start[keep] = done.pair_colours()
        keep &= np.bincount(classes[left][keep], minlength=count)[classes[left]] > 1
        if step is test or not keep.any():
            break
        left, batch, start = left[keep], batch.take(np.flatnonzero(keep)), None if start is None else start[keep]
    return replace(result, classes=classes[twin])


def run(test: Test, batch: Batch, settings: Settings, start: np.ndarray | None = None, watch: str | None = None) -> Run:
    """Run one test with no shortcut. `start` holds pair colours that `test` is known to reach."""
    graphs, rng, settings = batch.graphs, np.random.default_rng(settings.seed), with_memory(settings)
    n = int(graphs.sizes[0])
    require_memory(f"{test.name} on {n} nodes", least_memory(test, n, len(graphs.edges), graphs), settings.memory)
    if test.coded is None:
        return _run(test, batch, None, settings, rng, start, watch)
    result = None
    for codes in coding.refinements(test.coded, graphs, rng):
        latest = replace(_run(test, batch, codes, settings, rng, start, watch), numeric=codes.numeric)
        found = len(np.unique(latest.outcome.classes))
        if result and codes.doubtful:
            return replace(result, doubtful=found > len(np.unique(result.outcome.classes)))
        result = latest
        if found == len(graphs) and not watch:
            break
    assert result
    return result


def least_memory(test: Test, n: float, edges: float, graphs: Collection) -> float:
    """A floor on the bytes that `test` needs on graphs like these with n nodes each, and `edges` in all."""
    b = len(graphs)
    needed = coding.memory(test.coded, n, b) if test.coded else 0
    if test.sparse:
        return needed + sparse.memory(b * n, edges)
    if test.kind == "folklore":
        return needed + three.least_memory(n, b)
    on_nodes = test.kind == "multiset" and test.stack and test.stack.absolute and graphs.edge_labels is None
    return needed + (0 if on_nodes else 12 if test.kind == "nodes" else 60) * b * float(n) ** 2


def with_memory(settings: Settings) -> Settings:
    return settings if settings.memory else replace(settings, memory=free_memory())


def _plan(test: Test, n: int, directed: bool, settings: Settings) -> list[Test | None]:
    """The steps in order. None is the check for isomorphism, which proves "not distinguished"."""
    if not settings.shortcuts:
        return [test]
    weaker = [] if settings.rounds is not None else [step for step, _ in weaker_tests(test, n, directed)]
    worth_it = test.kind == "folklore" and (test.k > 2 or n >= LARGE) and n <= higher.MAX_NODES
    cheap = [step for step in weaker if step.k <= 2]
    return [*cheap, *([None] if worth_it else []), *weaker[len(cheap) :], test]


def _run(
    test: Test,
    batch: Batch,
    codes: Codes | None,
    settings: Settings,
    rng: np.random.Generator,
    start: np.ndarray | None,
    watch: str | None,
) -> Run:
    graphs, n, memory = batch.graphs, int(batch.graphs.sizes[0]), settings.memory or 0
    if test.sparse:
        return Run(sparse.refine_sparse(graphs, codes, test.stack is None, settings.rounds, watch))
    if test.kind != "folklore":
        assert codes
        rule = _RULES[test.kind](graphs, codes)
        return Run(refine(rule, rng, settings.rounds, watch), rule)
    pays = (test.k > 2 or _SYMMETRY_NODES <= n <= orbits.MAX_NODES) and not test.has_user_code
    symmetric = pays if settings.symmetry is None else settings.symmetry
    if test.k == 2:
        wl3 = three.ThreeWL(three.atomic_types(graphs, codes), batch.generators() if symmetric else None, rng, memory)
        outcome = refine(wl3.rule, rng, settings.rounds, watch)
        return Run(outcome, wl3.rule, pair_colours=lambda: wl3.pair_colours(outcome.last))
    higher.check_size(n, test.k, memory)
    types = three.atomic_types(graphs, codes) if start is None else start
    ranks = np.zeros((len(graphs), n), np.int32) if start is None else np.ascontiguousarray(diagonal(start))
    generators = batch.generators() if symmetric else [np.empty((0, n), np.int32)] * len(graphs)
    rule = higher.folklore_rule(types, ranks, generators, test.k, rng, memory)
    return Run(refine(rule, rng, settings.rounds, watch), rule)
