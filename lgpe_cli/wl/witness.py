"""Why a test tells two graphs apart: the round, and a colour that they have in different numbers."""

from dataclasses import replace

import numpy as np

from lgpe_cli.encodings.stack import Stack
from lgpe_cli.encodings.values import encode_all
from lgpe_cli.errors import TooLarge
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.wl.decide import Verdict, prepare, verdict
from lgpe_cli.wl.partition import Batch, Run, run, with_memory
from lgpe_cli.wl.tests import Settings, Test

_NOUNS = {1: "node", 2: "ordered pair", 3: "ordered triple"}
_FRACTION_NODES = 64
_VALUE_NODES = 400
_CHANNELS_SHOWN = 6


def explain(test: Test, g: Graph, h: Graph, settings: Settings | None = None, times: int = 0) -> Verdict:
    """`verdict`, with the exact round and a witness wherever the test, run with no shortcut, fits in memory."""
    settings = with_memory(settings or Settings())
    found = verdict(test, g, h, settings, times)
    if not found.distinguished or isinstance(batch := prepare(test, g, h, settings, times), Verdict):
        return found
    try:
        done = run(test, batch, settings, watch="split")
        return replace(found, round=done.outcome.round, note=_witness(test, batch, done, settings))
    except TooLarge:
        return found


def node_colours(test: Test, g: Graph, h: Graph, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """The final colour of each node of both graphs, numbered by one table."""
    if g.n != h.n or not g.n:  # No colour is shared, since the test can count.
        own = [node_colours(test, x, x, settings)[0] if x.n else np.zeros(0, np.int64) for x in (g, h)]
        return own[0], own[1] + own[0].max(initial=0) + 1
    graphs = Collection.of([g, h])
    done = run(test, Batch(graphs, graphs, 0), settings, watch="stable")
    state, rule = done.outcome.last, done.rule
    first, second = (state.colours[state.rows(i)].ravel()[rule.diagonal(i) if rule else slice(None)] for i in (0, 1))
    return first, second


def _witness(test: Test, batch: Batch, done: Run, settings: Settings) -> str:
    stack = None
    if test.coded and batch.graphs.sizes[0] <= _VALUE_NODES:
        bare = (
            done
            if test.kind == "multiset"
            else run(Test("", "multiset", 0, test.coded), batch, settings, watch="split")
        )
        if bare.outcome.round is not None:
            done, stack = bare, test.coded
    side, nodes, counts, shape = _odd_colour(done)
    g = batch.graphs[side]
    noun = _NOUNS.get(len(nodes), f"ordered {len(nodes)}-tuple")
    names = [str(v if g.names is None else g.names[v]) for v in nodes]
    like = f"node {names[0]}" if len(nodes) == 1 else f"({', '.join(names)})"
    what = f"coloured like {like}"
    if stack:
        if shape == "symmetric":
            noun, counts = "pair", counts // 2
        elif shape == "diagonal":
            noun = "node"
        what = ("with " if noun == "node" else "of nodes at ") + _value(stack, g, nodes)
        what += f" and the labels of {like}" if batch.graphs.labelled else ""
    elif test.sparse and not test.coded and done.outcome.round == 1 and not (g.directed or batch.graphs.labelled):
        what = f"of degree {g.degrees()[nodes[0]]}"
    elif len(nodes) == 1 and done.outcome.round == 0 and g.node_labels is not None and not test.coded:
        what = f"labelled {g.node_labels[nodes[0]]}"
    own, other = counts[side], counts[1 - side]
    return f"{own} {noun}{'s' * int(own != 1)} {what} against {other or 'none'} ({'AB'[side]} against {'BA'[side]})"


def _odd_colour(done: Run) -> tuple[int, tuple[int, ...], np.ndarray, str]:
    """The graph that has more of some colour, a tuple of that colour, both counts, and the shape of its class."""
    state = done.outcome.last
    counts = np.zeros((2, state.count), np.int64)
    for i in (0, 1):
        np.add.at(counts[i], state.colours[state.rows(i)], state.weights[state.rows(i), None])
    odd = np.flatnonzero(counts[0] != counts[1])
    # The plainest witness is a colour that the second graph lacks altogether.
    colour = odd[np.lexsort((counts[:, odd].max(axis=0), counts[0, odd] == 0, counts[:, odd].min(axis=0)))[0]]
    side = int(counts[1, colour] > counts[0, colour])
    cells = np.flatnonzero(state.colours[state.rows(side)] == colour).tolist()
    locate = done.rule.locate if done.rule else lambda graph, cell: (cell,)
    tuples = [locate(side, cell) for cell in cells[: _VALUE_NODES**2]]
    loops = {len(set(nodes)) == 1 for nodes in tuples}
    shape = "diagonal" if loops == {True} else "symmetric" if loops == {False} and tuples[0][::-1] in tuples else ""
    return side, tuples[0], counts[:, colour], shape


def _value(stack: Stack, g: Graph, nodes: tuple[int, ...]) -> str:
    parts = []
    for member in stack.members:
        if member.absolute and len(set(nodes)) > 1:
            continue
        rational = not member.user and member.builtin.fractions is not None and g.n <= _FRACTION_NODES
        (values,) = encode_all(Stack((member,)), Collection.of([g]), exact=rational)
        entry = values.array[nodes[: values.array.ndim - 1]].tolist()
        shown = [f"{round(x, 14) + 0:.6g}" if isinstance(x, float) else str(x) for x in entry[:_CHANNELS_SHOWN]]
        text = shown[0] if len(entry) == 1 else f"({', '.join(shown)}{', …' * (len(entry) > len(shown))})"
        parts.append(f"{(not member.user and member.builtin.noun) or member} {text}")
    return " and ".join(parts) or "an edge"
