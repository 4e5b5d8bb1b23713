"""Why a test tells two graphs apart: the round, and a colour that they have in different numbers."""

from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.encodings.stack import Member, Stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.reals import has_reals, roundings
from lgpe_cli.graphs.transforms import UNCHANGED, Chain
from lgpe_cli.support.errors import TooLarge
from lgpe_cli.wl.decide import Verdict, decide_transformed, transform_pair
from lgpe_cli.wl.method import Settings, Test
from lgpe_cli.wl.methods import METHODS
from lgpe_cli.wl.refine import Refined, Stop
from lgpe_cli.wl.run import run
from lgpe_cli.wl.transformed import Transformed

_NOUNS = {1: "node", 2: "ordered pair", 3: "ordered triple"}
_FRACTION_NODES = 64
_VALUE_NODES = 400
_CHANNELS_SHOWN = 6


@dataclass(frozen=True)
class _OddColour:
    """A colour of which the graph `side` has more cells than the other."""

    side: int
    more: int
    fewer: int
    cells: list[tuple[int, ...] | str]
    """Some of those cells."""

    @property
    def nodes(self) -> list[list[int]]:
        """For each graph, the nodes of the cell that stands for the colour."""
        nodes: list[list[int]] = [[], []]
        if isinstance(self.cells[0], tuple):
            nodes[self.side] = list(self.cells[0])
        return nodes

    def sentence(self, noun: str, what: str) -> str:
        plural = noun if self.more == 1 else f"{noun}s"
        sides = "A against B" if self.side == 0 else "B against A"
        return f"{self.more} {plural} {what} against {self.fewer or 'none'} ({sides})"


def explain(test: Test, g: Graph, h: Graph, settings: Settings | None = None, chain: Chain = UNCHANGED) -> Verdict:
    """The verdict, with the exact round and a witness wherever the test, run with no shortcut, fits in memory.

    A model also says where it loses the difference between graphs that it does not distinguish.
    """
    settings = (settings or Settings()).with_memory()
    pair = transform_pair(test, g, h, settings, chain)
    if test.method.model:
        return test.method.model.verdicts([pair.graphs], settings, explain=True)[0]
    found = decide_transformed(test, pair, settings)
    by_size = test.method.counts_nodes and len(set(pair.graphs.sizes)) > 1
    if by_size or not found.distinguished:
        return found
    if has_reals(pair.graphs):
        pair = pair.with_labels_of(roundings(pair.graphs).coarse)
    try:
        done = run(test, pair, settings, Stop.AT_FIRST_SPLIT)
        note, odd = _witness(test, pair, done, settings)
    except TooLarge:
        return found
    return replace(found, round=done.round, note=note, witness=odd.nodes if odd else found.witness)


def _witness(test: Test, pair: Transformed, done: Refined, settings: Settings) -> tuple[str, _OddColour | None]:
    """The reason in words, and the colour that it speaks of."""
    if done.last is None:
        return done.reason, None
    stack = test.computed_stack
    if stack and pair.graphs.sizes[0] <= _VALUE_NODES:
        bare = Test(stack.name, METHODS["ψ"], stack=stack)
        values = done if test.method == bare.method else run(bare, pair, settings, Stop.AT_FIRST_SPLIT)
        if odd := _odd_colour(values):
            return _about_values(stack, pair.graphs, odd), odd
    if odd := _odd_colour(done):
        return _about_colours(test, pair.graphs, done, odd), odd
    return "each colour is as frequent in both graphs, but the readout pools them differently", None


def _odd_colour(done: Refined) -> _OddColour | None:
    state, refinement = done.last, done.refinement
    assert state and refinement
    counts = np.zeros((2, state.count), np.int64)
    for i in (0, 1):
        np.add.at(counts[i], state.colours[state.rows(i)], state.weights[state.rows(i), None])
    odd = np.flatnonzero(counts[0] != counts[1])
    if not len(odd):
        return None
    # The plainest witness is a rare colour that the second graph lacks altogether.
    colour = odd[np.lexsort((counts[:, odd].max(axis=0), counts[0, odd] == 0, counts[:, odd].min(axis=0)))[0]]
    side = int(counts[1, colour] > counts[0, colour])
    cells = np.flatnonzero(state.colours[state.rows(side)] == colour)[: _VALUE_NODES**2]
    located = [refinement.locate(side, int(cells[0]))]
    if isinstance(located[0], tuple):  # A name is dear to find, since a rule must run again, and one is enough.
        located += [refinement.locate(side, cell) for cell in cells[1:].tolist()]
    return _OddColour(side, int(counts[side, colour]), int(counts[1 - side, colour]), located)


def _about_colours(test: Test, graphs: Collection, done: Refined, odd: _OddColour) -> str:
    assert done.refinement
    g, cell = graphs[odd.side], odd.cells[0]
    if isinstance(cell, str):
        return odd.sentence(done.refinement.noun, f"coloured like {cell}")
    noun = done.refinement.noun or _NOUNS.get(len(cell), f"ordered {len(cell)}-tuple")
    plain_nodes = noun == "node" and not test.computed_stack
    if plain_nodes and done.round == 0 and g.node_labels is not None:
        return odd.sentence(noun, f"labelled {g.node_labels[cell[0]]}")
    if plain_nodes and done.round == 1 and test.power == 1 and not (g.directed or graphs.labelled):
        return odd.sentence(noun, f"of degree {g.degrees()[cell[0]]}")
    return odd.sentence(noun, f"coloured like {_named(g, cell)}")


def _about_values(stack: Stack, graphs: Collection, odd: _OddColour) -> str:
    g, nodes = graphs[odd.side], odd.cells[0]
    assert isinstance(nodes, tuple)
    on_diagonal = {len(set(cell)) == 1 for cell in odd.cells}
    shown = [_value(member, g, nodes) for member in stack.members if not member.absolute or len(set(nodes)) == 1]
    what = " and ".join(shown) or "an edge"
    if graphs.labelled:
        what += f" and the labels of {_named(g, nodes)}"
    if on_diagonal == {True}:
        return odd.sentence("node", f"with {what}")
    if on_diagonal == {False} and nodes[::-1] in odd.cells:
        return replace(odd, more=odd.more // 2, fewer=odd.fewer // 2).sentence("pair", f"of nodes at {what}")
    return odd.sentence("ordered pair", f"of nodes at {what}")


def _named(g: Graph, nodes: tuple[int, ...]) -> str:
    names = [str(v if g.names is None else g.names[v]) for v in nodes]
    return f"node {names[0]}" if len(nodes) == 1 else f"({', '.join(names)})"


def _value(member: Member, g: Graph, nodes: tuple[int, ...]) -> str:
    as_fractions = member.encoding.rational and g.n <= _FRACTION_NODES
    (values,) = encode_all(Stack((member,)), Collection.of([g]), exact=as_fractions)
    entry = values.array[nodes[: values.array.ndim - 1]].tolist()
    shown = [f"{round(x, 14) + 0:.6g}" if isinstance(x, float) else str(x) for x in entry[:_CHANNELS_SHOWN]]
    if len(entry) > len(shown):
        shown.append("…")
    text = shown[0] if len(entry) == 1 else f"({', '.join(shown)})"
    return f"{member.encoding.noun or member} {text}"
