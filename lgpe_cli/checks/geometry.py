"""The checks `rotation`, `translation` and `reflection`, for a model that gets positions or vectors.

Coordinates are first put on a fine grid that a rational rotation takes to other dyadic fractions, so that no input is
rounded, not even in float32.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lgpe_cli.checks.comparison import FLOATS, Comparison, Trial, compare, fault_of_rounding, upset_by_rounding
from lgpe_cli.checks.finding import Finding, Result, not_run
from lgpe_cli.checks.gaps import ROUNDING
from lgpe_cli.checks.motions import BY_SOME_MAP, MOST_GRAPHS_FOR_ONE_MAP, RigidMotion, shifts_along, turns_along
from lgpe_cli.checks.reach import reads_attribute
from lgpe_cli.checks.screening import also_on_other_examples, one_by_one, screen
from lgpe_cli.checks.shrinking import Case
from lgpe_cli.checks.submodules import have_same_entries
from lgpe_cli.checks.tester import ModelTester
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.tensors import GEOMETRIC_ROLES, Role, Tensors
from lgpe_cli.models.inputs import tensors_of
from lgpe_cli.models.outputs import Output, RowKind
from lgpe_cli.support.spelling import option

_ROTATIONS = {2: (np.array([[3, -4], [4, 3]]), 5), 3: (np.array([[1, -4, 8], [8, 4, 1], [-4, 7, 4]]), 9)}
"""By dimension, as a matrix of integers and their denominator."""
_SHIFT = np.array([43, -77, 101]) / 32
"""Exact in floats, and no multiple of a unit cell or a voxel that a model is likely to have."""
_FAR_SHIFT = np.array([75, 150, 300])
"""It takes the origin to a wall of most boxes of a round size, be they centred on the origin or begin there."""
_SHRINKING = 32
_MANY_MOTIONS = 32
_FEW_MOTIONS = 3
_MOST_NODES_FOR_MANY_MOTIONS = 64
_MOST_SUSPECTS = 8
_GRID_BITS = 12
"""The grid's step is about so many binary places below the largest coordinate."""
_FAR_FROM_ORIGIN = 64
"""In widths of the graph. Points as far out as those of a map would fall together on the grid, so they are moved in."""


def rotation(tester: ModelTester) -> Finding:
    """Each output stays, turns as vectors or matrices do, or turns by some orthogonal map that serves all graphs."""
    dimension = _dimension(tester, *GEOMETRIC_ROLES)
    finding = _on_all_examples(tester, _rotation_in(dimension), _under_turn(tester, _rotation_in(dimension)))
    if finding.witness:
        hints = [_hint(name) for name in _may_be_vectors(tester, dimension)]
        return replace(finding, witness=finding.witness.with_hints(hints))
    finding = _unless_rounding_shows(tester, _random_rotations(dimension), finding)
    return _unless_left_unturned(tester, dimension, finding)


def reflection(tester: ModelTester) -> Finding:
    """The same for a mirror. That mirror images differ may well be meant."""
    dimension = _dimension(tester, *GEOMETRIC_ROLES)
    mirror = _mirror(np.array([1, 2, 2])[:dimension])  # It is oblique, and has the denominator of the rotation.
    # A change of sign is an orthogonal map too. So what a rotation leaves alone must stay in the mirror.
    rotated = compare(tester, _cases(tester, dimension)[:1], partial(_moved_copies, _rotation_in(dimension)))
    scalars = frozenset(name for name, way in rotated.ways.items() if way == "stays")
    finding = _under_turn(tester, replace(mirror, scalar_outputs=scalars))
    return _unless_left_unturned(tester, dimension, finding)


def translation(tester: ModelTester) -> Finding:
    """Each channel stays, or is a coordinate of a point and moves along, as the point's other coordinates do."""
    dimension = _dimension(tester, Role.POSITION)
    near = RigidMotion("shifted", np.eye(dimension, dtype=int), 1, _SHIFT[:dimension])
    far = replace(near, shift=_FAR_SHIFT[:dimension])

    def shifted_copies(graphs: Case) -> list[Trial]:
        return [*_moved_copies(near, graphs), *_moved_copies(far, graphs)]

    finding = compare(tester, _cases(tester, dimension), shifted_copies).finding
    shifts = [replace(near, shift=factor * near.shift) for factor in (1, -3, 5)]
    return _unless_rounding_shows(tester, shifts, _on_all_examples(tester, near, finding))


def without_coordinates(tester: ModelTester) -> str:
    """Why no turn applies to the model, if none does."""
    return "" if _dimension(tester, *GEOMETRIC_ROLES) else "the model gets no 2D or 3D positions or vectors"


def without_positions(tester: ModelTester) -> str:
    return "" if _dimension(tester, Role.POSITION) else "the model gets no 2D or 3D positions"


def _on_all_examples(tester: ModelTester, motion: RigidMotion, finding: Finding) -> Finding:
    def each_on_grid(graphs: list[Graph]) -> list[Case]:
        return [(_on_grid(graph, motion.dimension),) for graph in graphs]

    return also_on_other_examples(tester, finding, partial(_moved_copies, motion), each_on_grid)


def _unless_rounding_shows(tester: ModelTester, motions: Sequence[RigidMotion], finding: Finding) -> Finding:
    """The grid spares a model all rounding of its inputs, and breaks their ties. The user's own graphs do neither.

    Three atoms in a line may get a cosine above 1 in only one turn of ten, so a few small graphs get many turns.
    """
    if finding.result is not Result.HOLDS:
        return finding

    def moved_copies(graphs: Case, count: int = len(motions)) -> list[Trial]:
        gets_many = graphs[0].n <= _MOST_NODES_FOR_MANY_MOTIONS and not tester.examples_are_made_up
        return [
            trial for one in motions[: count if gets_many else _FEW_MOTIONS] for trial in _moved_copies(one, graphs)
        ]

    def suspects_among(graphs: list[Graph]) -> list[Case]:
        return upset_by_rounding(tester, one_by_one(graphs), partial(moved_copies, count=_FEW_MOTIONS))

    suspects = upset_by_rounding(tester, one_by_one(tester.few_examples()), moved_copies)
    suspects += screen(tester, tester.screened_examples, suspects_among)[0]
    return fault_of_rounding(tester, suspects[:_MOST_SUSPECTS], moved_copies) or finding


def _unless_left_unturned(tester: ModelTester, dimension: int, finding: Finding) -> Finding:
    """A model may get its geometry from features that were computed from the positions. Those do not turn here."""
    if finding.result is not Result.HOLDS or tester.examples_are_made_up:
        return finding
    hints = [_hint(name) for name in _may_be_vectors(tester, dimension) if name in _real_features(tester)]
    if any(reads_attribute(tester, name) for name in tester.typical_tensors.with_role(*GEOMETRIC_ROLES)):
        return replace(finding, result=Result.NOTE, remark="; ".join([finding.remark, *hints])) if hints else finding
    if any(reads_attribute(tester, name) for name in _real_features(tester)):
        return not_run(
            "; ".join(["no position or vector was seen to reach the output, and features do not turn", *hints])
        )
    return finding


def _real_features(tester: ModelTester) -> list[str]:
    """The features that hold fractions, and that the user has not declared to be features."""
    features = tester.typical_tensors.with_role(Role.FEATURE).items()
    reals = [name for name, array in features if array.dtype.kind == "f" and (array % 1).any()]
    return [name for name in reals if name not in tester.model.spec.roles]


def _may_be_vectors(tester: ModelTester, dimension: int) -> list[str]:
    features = tester.typical_tensors.with_role(Role.FEATURE).items()
    alike = [name for name, array in features if array.dtype.kind == "f" and array.shape[1:][-1:] == (dimension,)]
    return [name for name in alike if reads_attribute(tester, name)]


def _hint(name: str) -> str:
    return f"if {name} holds vectors, pass {option(roles={name: Role.VECTOR.value})}"


def _rotation_in(dimension: int) -> RigidMotion:
    return RigidMotion("rotated", *_ROTATIONS[dimension], np.zeros(dimension, int))


def _random_rotations(dimension: int) -> list[RigidMotion]:
    """Each is a mirror in a random plane, and then one in the first axis."""
    normals = np.random.default_rng(0).integers(-99, 100, (_MANY_MOTIONS, dimension))
    signs = np.array([-1, 1, 1])[:dimension, None]
    return [replace(mirror, participle="rotated", matrix=signs * mirror.matrix) for mirror in map(_mirror, normals)]


def _mirror(normal: np.ndarray) -> RigidMotion:
    denominator = int(normal @ normal)
    matrix = denominator * np.eye(len(normal), dtype=int) - 2 * np.outer(normal, normal)
    return RigidMotion("mirrored", matrix, denominator, np.zeros(len(normal), int))


def _dimension(tester: ModelTester, *roles: Role) -> int:
    """How many coordinates the attributes with these roles have; 0 if there are none of 2 or 3."""
    arrays = tester.typical_tensors.with_role(*roles).values()
    return max((array.shape[-1] for array in arrays if array.ndim and array.shape[-1] in _ROTATIONS), default=0)


def _under_turn(tester: ModelTester, motion: RigidMotion) -> Finding:
    trials_of = partial(_moved_copies, motion)
    comparison = compare(tester, _cases(tester, motion.dimension), trials_of)
    if comparison.finding.result is not Result.HOLDS:
        return comparison.finding
    if graphs := _graphs_that_fix_the_map(tester, comparison, motion.dimension):
        on_many = compare(tester, [graphs], trials_of).finding
        if on_many.fails:
            return on_many
    several = len(comparison.ways) > 1
    ways = [f"{name if several else 'it'} {way}" for name, way in comparison.ways.items()]
    return replace(comparison.finding, remark="; ".join(filter(None, [*ways, comparison.finding.remark])))


def _cases(tester: ModelTester, dimension: int) -> list[Case]:
    """All probes together, so that an output must agree in one way on all of them; and then each example."""
    probes, examples = (
        tester.accepted([_on_grid(graph, dimension) for graph in graphs])
        for graphs in (sorted(tester.facts.probes, key=lambda graph: graph.n), tester.few_examples())
    )
    # If we make the positions up, we do not know the model's unit of length, nor so its cutoff.
    shrunken = tester.accepted([_shrunken(graph) for graph in probes[-1:] if tester.examples_are_made_up])
    return [case for case in (tuple(probes), *((graph,) for graph in (*examples, *shrunken))) if case]


def _shrunken(graph: Graph) -> Graph:
    tensors = tensors_of(graph)
    smaller = {name: array / _SHRINKING for name, array in tensors.with_role(*GEOMETRIC_ROLES).items()}
    return replace(graph, tensors=tensors.with_attributes(smaller))


def _graphs_that_fix_the_map(tester: ModelTester, comparison: Comparison, dimension: int) -> Case:
    """Enough graphs to give more rows than channels, in each output that turns by a map that we do not know."""
    needed = [
        int(np.prod(output.row_shape)) // _rows_of_one_graph(output, tester.typical_tensors) + 1
        for output in tester.model.outputs
        if comparison.ways[output.name] == BY_SOME_MAP
    ]
    graphs = tester.samples.varied_graphs(min(max(needed, default=0), MOST_GRAPHS_FOR_ONE_MAP))
    return tuple(tester.accepted([_on_grid(graph, dimension) for graph in graphs]))


def _rows_of_one_graph(output: Output, graph: Tensors) -> int:
    """A small typed graph may have only one node of the output's type."""
    return 1 if output.store else max(1, output.row_kind.count(graph))


def _coordinates(graph: Graph, dimension: int, *roles: Role) -> dict[str, np.ndarray]:
    arrays = tensors_of(graph).with_role(*roles)
    return {name: array for name, array in arrays.items() if array.shape[-1:] == (dimension,)}


def _on_grid(graph: Graph, dimension: int) -> Graph:
    """All of a graph's coordinates get one grid, so that a shift which is a lattice vector stays one."""
    arrays = _coordinates(graph, dimension, *GEOMETRIC_ROLES)
    for name in _coordinates(graph, dimension, Role.VECTOR).keys() & tensors_of(graph).nodes.keys():
        if not arrays[name].any():  # No turn changes the velocities of particles at rest.
            arrays[name] = np.random.default_rng(graph.n).normal(size=arrays[name].shape)
    positions = _coordinates(graph, dimension, Role.POSITION)
    points = np.concatenate([np.zeros((0, dimension)), *(x.reshape(-1, dimension) for x in positions.values())])
    if len(points) and np.abs(points).max() > _FAR_FROM_ORIGIN * np.ptp(points, axis=0).max() > 0:
        arrays |= {name: array - points[0] for name, array in positions.items()}
    largest = max(np.abs(array).max(initial=0) for array in arrays.values()) or 1
    step = _ROTATIONS[dimension][1] * 2.0 ** (np.floor(np.log2(largest)) - _GRID_BITS)
    snapped = {name: np.rint(array / step) * step for name, array in arrays.items()}
    return replace(graph, tensors=tensors_of(graph).with_attributes(snapped))


def _moved_copies(motion: RigidMotion, graphs: Case) -> Iterator[Trial]:
    def moved(graph: Graph) -> Graph:
        arrays = _coordinates(graph, motion.dimension, *GEOMETRIC_ROLES)
        turned = {name: array @ motion.matrix.T / motion.denominator for name, array in arrays.items()}
        shifted = {name: turned[name] + motion.shift for name in _coordinates(graph, motion.dimension, Role.POSITION)}
        return replace(graph, tensors=tensors_of(graph).with_attributes(turned | shifted))

    roles = (Role.POSITION,) if motion.shift.any() else GEOMETRIC_ROLES
    names = list(_coordinates(graphs[0], motion.dimension, *roles))
    what_differs = f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} {motion.participle}"
    expectation = partial(shifts_along if motion.shift.any() else turns_along, motion)
    matrix = f"the matrix {motion.matrix.tolist()} / {motion.denominator}"
    how = f"by {motion.shift.tolist() if motion.shift.any() else matrix}"
    recipe = f"{'one graph' if len(graphs) == 1 else f'{len(graphs)} graphs'}, and the same after {what_differs} {how}"

    def correspond(before: np.ndarray, after: np.ndarray) -> bool:
        if before.shape != after.shape or not before.ndim or not before.size:
            return have_same_entries(before, after)
        first, second = (np.nan_to_num(x, posinf=0, neginf=0).reshape(len(x), -1) for x in (before, after))
        ways = expectation(Output("", RowKind.NODE, before.shape[1:]), first, second, FLOATS)
        return min(distance.max() for distance in ways.values()) <= ROUNDING * np.abs(first).max()

    yield Trial(graphs, tuple(map(moved, graphs)), expectation, what_differs, recipe, correspond)
