"""The checks `sign` and `basis`: which eigenvectors a solver happens to return must not matter."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lgpe_cli.checks.comparison import Trial, compare, rows_stay
from lgpe_cli.checks.finding import Finding, not_run
from lgpe_cli.checks.ordering import rows_move_along
from lgpe_cli.checks.reach import reads_attribute
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.encodings.eigenvectors import REPEATED_WITHIN
from lgpe_cli.graphs.families import circulant, complete, cycle, path, star
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.support.spelling import option

_TURN = np.array([[3, 4], [-4, 3]])
_TURN_DENOMINATOR = 5
_GRID_STEP = _TURN_DENOMINATOR * 2.0**-22
"""The turn takes entries on this grid to numbers that float32 holds exactly."""
_LARGEST_RESIDUAL = 1e-4
_ROUNDING_OF_A_SOLVER = 1e-2
_MOST_NODES_WITH_TIES = 3
_NODES_OF_A_MIRRORED_PATH = 6


def sign(tester: ModelTester) -> Finding:
    """Negating any one column changes nothing."""
    largest_first = sorted(tester.facts.probes, key=lambda graph: -graph.n)
    # On tiny graphs and paths an eigenvector's entries cancel exactly, which defeats a rule that picks a sign.
    tiny = tester.accepted(tester.samples.small_graphs(_MOST_NODES_WITH_TIES))
    tiny += tester.accepted(tester.samples.with_edges_of([path(_NODES_OF_A_MIRRORED_PATH)]))
    # On a graph with too few nodes, the last columns are only padding.
    columns = _column_count(tester)
    filling = tester.samples.with_edges_of([path(columns + 2)] if columns >= largest_first[0].n else [])
    graphs = [*largest_first[:2][::-1], *tiny, *tester.accepted(filling), *tester.few_examples()[-1:]]
    graphs = [graph for graph in graphs if _eigenvectors(graph)]
    if not graphs:
        return not_run("the pre-transform's eigenvectors have no row for each node of the graph that it was given")
    return compare(tester, [(graph,) for graph in graphs], partial(_negated_columns, tester)).finding


def basis(tester: ModelTester) -> Finding:
    """Turning two columns of one eigenvalue among themselves changes nothing."""
    inputs = tester.model.inputs
    if not inputs.spec.eigenvectors and not inputs.solved_by_pre_transform:
        ways = f"{option(pe='lappe')} or {option('pre_transform')}"
        return not_run(f"it needs the eigenvectors of graphs of its own, from {ways}")
    columns = _column_count(tester)
    if columns == 1:
        return replace(not_run("one eigenvector has no basis to choose"), applies=False)
    graphs = tester.accepted(tester.samples.with_edges_of(_with_repeated_eigenvalues(columns)) if columns else [])
    trials_of = partial(_turned_columns, tester)
    if not (cases := [(graph,) for graph in graphs if any(trials_of((graph,)))]):
        return not_run("on none of our graphs did the model run with two eigenvectors of one eigenvalue")
    finding = compare(tester, cases, trials_of).finding
    if finding.fails or not inputs.solved_by_pre_transform:
        return finding

    # The pre-transform may go on to scale the solver's columns in a way that depends on their basis.
    cycles = tester.samples.with_edges_of([cycle(max(columns + more, 3)) for more in (-1, 0, 1, 2)])
    cases = [(graph,) for graph in tester.accepted(cycles)]
    solved_anew = compare(tester, cases, partial(_solved_anew, tester), _ROUNDING_OF_A_SOLVER).finding
    return solved_anew if solved_anew.fails else finding


def without_eigenvectors(tester: ModelTester) -> str:
    """Why neither check applies to the model, if that is so."""
    names = [*tester.typical_tensors.with_role(Role.EIGENVECTORS), *tester.model.inputs.solved_by_pre_transform]
    return "" if names else "the model gets no eigenvectors"


def eigenvectors_that_are_read(tester: ModelTester) -> list[str]:
    """Their names. Those that a pre-transform could not be made to keep count as read."""
    kept = _eigenvectors(tester.facts.probes[0])
    names = dict.fromkeys([*kept, *tester.model.inputs.solved_by_pre_transform])
    return [name for name in names if name not in kept or reads_attribute(tester, name)]


def _eigenvectors(graph: Graph) -> dict[str, np.ndarray]:
    tensors = tensors_of(graph)
    arrays = tensors.with_role(Role.EIGENVECTORS)
    return {name: array for name, array in arrays.items() if name in tensors.nodes and array.ndim > 1}


def _column_count(tester: ModelTester) -> int:
    return max((array.shape[1] for array in _eigenvectors(tester.facts.probes[0]).values()), default=0)


def _with_repeated_eigenvalues(columns: int) -> list[Graph]:
    """All Laplacians have the same eigenvectors on a regular graph, and for the repeated eigenvalue of a star.

    In the last two, all columns can be turned. On the regular graphs, pooling can hide that.
    """
    n = max(columns + 1, 5)
    return [cycle(n), circulant(n + 2, [1, 2]), complete(n), star(n)]


def _negated_columns(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    for name, solved in _eigenvectors(graph).items():
        vectors = solved.astype(np.float32).astype(solved.dtype)  # The last digits of float64 would break its ties.
        for column in range(vectors.shape[1]):
            if np.nan_to_num(vectors[:, column]).any():
                negated = vectors.copy()
                negated[:, column] *= -1
                yield _trial(tester, graph, name, vectors, negated, f"column {column} of {name} is negated")


def _turned_columns(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    for name, vectors in _eigenvectors(graph).items():
        if vectors[0, 0].size > 1:
            continue
        values = _eigenvalues(graph, vectors.reshape(vectors.shape[:2]))
        on_grid = np.rint(vectors / _GRID_STEP) * _GRID_STEP
        for column in np.flatnonzero(np.abs(np.diff(values)) < REPEATED_WITHIN).tolist():
            turned = on_grid.copy()
            turned[:, column : column + 2] = np.einsum("va...,ab->vb...", on_grid[:, column : column + 2], _TURN)
            turned[:, column : column + 2] /= _TURN_DENOMINATOR
            what_differs = f"columns {column} and {column + 1} of {name}, which share an eigenvalue, are turned"
            yield _trial(tester, graph, name, on_grid, turned, what_differs)


def _solved_anew(tester: ModelTester, case: Case) -> Iterator[Trial]:
    (graph,) = case
    if np.ptp(graph.degrees()) or any(_cuts_an_eigenspace(graph, vectors) for vectors in _eigenvectors(graph).values()):
        return
    new_numbers = np.random.default_rng(graph.n).permutation(graph.n)
    other = tester.model.inputs.renumbered_for_run(graph, new_numbers)
    yield Trial(
        first=case,
        second=(other,),
        expectation=partial(rows_move_along, graph, other, new_numbers),
        what_differs="the nodes are renumbered, and the pre-transform finds another basis",
        recipe=f"one graph, and the same renumbered {new_numbers.tolist()}, with the pre-transform's eigenvectors",
        correspond=None,
    )


def _cuts_an_eigenspace(graph: Graph, vectors: np.ndarray) -> bool:
    """Whether the columns span only a part of the eigenspace of some eigenvalue."""
    kept = _eigenvalues(graph, vectors.reshape(graph.n, -1))
    spectrum = np.linalg.eigvalsh(np.diag(graph.degrees()) - graph.dense())
    return any(
        np.sum(np.abs(kept - value) < _LARGEST_RESIDUAL) < np.sum(np.abs(spectrum - value) < _LARGEST_RESIDUAL)
        for value in kept[np.isfinite(kept)]
    )


def _eigenvalues(graph: Graph, vectors: np.ndarray) -> np.ndarray:
    """Each column's Rayleigh quotient under D − A; or NaN if it is no eigenvector."""
    images = graph.degrees()[:, None] * vectors - graph.sparse() @ vectors
    with np.errstate(invalid="ignore", divide="ignore"):
        values = (vectors * images).sum(0) / (vectors**2).sum(0)
    residuals = np.linalg.norm(images - values * vectors, axis=0)
    return np.where(residuals < _LARGEST_RESIDUAL * graph.n * np.linalg.norm(vectors, axis=0), values, np.nan)


def _trial(tester: ModelTester, graph: Graph, name: str, one: np.ndarray, other: np.ndarray, what: str) -> Trial:
    first, second = (replace(graph, tensors=tensors_of(graph).with_attributes({name: x})) for x in (one, other))
    recipe = f"one graph, and the same after {what}"
    inputs = tester.model.inputs
    if name in inputs.solved_by_pre_transform:
        recipe += f"; put this {name} in place of the pre-transform's"
    elif name == "ape" and inputs.encoding_in_x:
        recipe += "; append ape to x"
    return Trial((first,), (second,), rows_stay, what, recipe, correspond=None)
