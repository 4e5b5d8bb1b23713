"""Making a witness small, by taking out graphs and nodes for as long as the fault stays."""

from collections.abc import Callable, Iterator

import numpy as np

from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.inputs import InputFormat

Case = tuple[Graph, ...]
"""The graphs that one trial of a check is made from."""

_MOST_ATTEMPTS = 150


def shrinking(inputs: InputFormat, case: Case, still_fails: Callable[[Case], bool]) -> list[Case]:
    """The case, and ever smaller ones that fail too. Each step takes out as large a part as will go."""
    cases, attempts = [case], 0
    while attempts < _MOST_ATTEMPTS:
        for smaller in _smaller_cases(inputs, cases[-1]):
            attempts += 1
            if still_fails(smaller):
                cases.append(smaller)
                break
            if attempts == _MOST_ATTEMPTS:
                break
        else:
            break
    return cases


def _smaller_cases(inputs: InputFormat, case: Case) -> Iterator[Case]:
    for kept in _remainders(len(case)):
        yield tuple(case[i] for i in kept)
    for position, graph in enumerate(case):
        for kept in _remainders(graph.n):
            if part := inputs.subgraph(graph, kept):
                yield (*case[:position], part, *case[position + 1 :])


def _remainders(count: int) -> Iterator[np.ndarray]:
    """What is left of so many things without one half, then without one quarter, and so on down to one thing."""
    length = count // 2
    while length:
        for start in reversed(range(0, count, length)):
            yield np.delete(np.arange(count), slice(start, start + length))
        length //= 2
