"""Which graphs a model cannot tell apart, whatever its weights."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import numpy as np

from lgpe_cli.arithmetic.modular import Unlucky
from lgpe_cli.arithmetic.numbering import in_order
from lgpe_cli.graphs.collection import recurring
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.ceiling import invariance
from lgpe_cli.models.ceiling.admission import admit
from lgpe_cli.models.ceiling.subject import CodedGraph, Residues, Subject
from lgpe_cli.models.ceiling.trace import differences
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.residues.bound import draws_needed
from lgpe_cli.residues.draws import MAX_DRAWS, Draws, NeedsRoots
from lgpe_cli.residues.values import Pass
from lgpe_cli.wl.refine import Refined

_FIRST_DRAWS = 2
"""One draw is too few for all but the tiniest runs, and two are enough for most."""

_ATTEMPTS = 4
"""The error bound allows for so many runs on a pair."""

_CHECKED_OF_EACH_SIZE = 16
"""How many of the graphs that are hashed are also relabelled."""


def classes(spec: ModelSpec, graphs: Sequence[Graph], rng: np.random.Generator, memory: float | None = None) -> Refined:
    """Number the graphs from 0, so that no weights separate two with one number.

    For any two graphs, that is wrong with a chance below 2⁻⁴⁰. A model that gives no such promise is `Refused`.
    """
    subject = admit(spec, graphs, memory)
    inputs = subject.inputs(graphs, rng)
    numbers = np.zeros(len(graphs), np.int64)
    count = _FIRST_DRAWS
    with_roots = False
    for _ in range(_ATTEMPTS):
        doubtful = recurring(numbers).tolist()
        try:
            outputs = _checked_outputs(subject, [inputs[i] for i in doubtful], Draws(count, rng, with_roots), rng)
        except Unlucky:
            continue
        except NeedsRoots:
            with_roots = True
            continue
        found = dict(zip(doubtful, outputs, strict=True))
        numbers = in_order((old, i in found and found[i].words) for i, old in enumerate(numbers.tolist()))
        ledgers = [found[i].ledger for i in recurring(numbers).tolist()]
        needed = draws_needed(ledgers, with_roots) if ledgers else 0
        if needed <= count:
            return Refined(numbers, numeric=any(given.codes and given.codes.numeric for given in inputs))
        if needed > MAX_DRAWS:
            raise subject.refused(
                "it multiplies or divides so often, with no activation in between, that no error bound holds"
            )
        count = int(needed)
    raise Unlucky


def hashes(spec: ModelSpec, graphs: Sequence[Graph], seed: int, memory: float | None = None) -> np.ndarray:
    """A uint64 for each graph, from one draw. It is equal for two that `classes` leaves together, in any process.

    The graphs must have no labels, and the model no encoding.
    """
    subject = admit(spec, graphs, memory)
    rng = np.random.default_rng(seed)
    draws = Draws(1, rng)
    subject.draw_weights(draws)
    result = np.zeros(len(graphs), np.uint64)
    checked = Counter[int]()
    for i, given in enumerate(subject.inputs(graphs, rng)):
        words = subject.output(given, Pass(draws)).words
        result[i] = int.from_bytes(hashlib.blake2b(words, digest_size=8).digest())
        if checked[given.graph.n] < _CHECKED_OF_EACH_SIZE:
            checked[given.graph.n] += 1
            invariance.check_graph(subject, given, words, draws, rng)
    return result


def last_difference(
    spec: ModelSpec, first: Graph, second: Graph, rng: np.random.Generator, memory: float | None = None
) -> str:
    """Where a model that does not distinguish two graphs loses their difference, as a phrase."""
    subject = admit(spec, [first, second], memory)
    draws = Draws(_FIRST_DRAWS, rng)
    subject.draw_weights(draws)
    one, other = subject.inputs([first, second], rng)
    calls = differences(subject, one, other, draws)
    differing = [i for i, (_, differs) in enumerate(calls) if differs]
    if not differing:
        return "the graphs differ after no submodule"
    last = differing[-1]
    after = f"and no longer after {calls[last + 1][0]}" if last + 1 < len(calls) else "which is the last to run"
    return f"the graphs last differ after the submodule {calls[last][0]}, {after}"


def _checked_outputs(
    subject: Subject, inputs: list[CodedGraph], draws: Draws, rng: np.random.Generator
) -> list[Residues]:
    """Each graph's output. Where outputs differ, the numbering of the nodes must not be the cause."""
    subject.draw_weights(draws)
    outputs = [subject.output(given, Pass(draws)) for given in inputs]
    representatives = {output.words: given for output, given in zip(outputs, inputs, strict=True)}
    if len(representatives) > 1:
        for words, given in representatives.items():
            invariance.check_graph(subject, given, words, draws, rng)
    return outputs
