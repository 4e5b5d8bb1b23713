"""What lets a model score without learning: test items that it was trained on, and links that it is shown as edges."""

from importlib.util import find_spec

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.formats.chemistry import canonical_smiles
from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.links import are_edges
from lgpe_cli.graphs.tensors import Role
from lgpe_cli.support.remarks import remark
from lgpe_cli.wl.colours import Level
from lgpe_cli.wl.duplicates import first_alike

NOT_RULED_OUT = "leaked duplicates are not ruled out"


def can_leak_copies(task: Task) -> bool:
    """A graph leaks by any isomorphic copy. A node or a link leaks only by itself: a symmetric one is other data."""
    return task.is_test is not None and task.level is Level.GRAPH


def first_copies(task: Task, first_by_labels: np.ndarray | None) -> np.ndarray | None:
    """For each graph of a split, the first that is the same molecule, or else the same labelled graph; if known.

    Tensors cannot say that: a featuriser's may depend on how a molecule is spelled, and positions on the origin.
    """
    if not can_leak_copies(task):
        return None
    graphs = task.graphs
    if graphs.smiles is None or graphs.tensors is None:  # Our own labels of a molecule depend on no spelling.
        return first_by_labels
    if not find_spec("rdkit"):
        remark(["leaks go by the labels, and not by the SMILES, which need RDKit: pip install 'lgpe[chem]'"])
        return first_by_labels
    others = graphs.numbers if first_by_labels is None else first_by_labels
    assert others is not None
    molecules = zip(canonical_smiles(graphs.smiles.tolist()), others.tolist(), strict=True)
    return first_alike(np.array([molecule or f"graph {other}" for molecule, other in molecules], object))


def leak_sentence(task: Task, copies: np.ndarray | None) -> str:
    """Empty if no leak is known. `copies` is what `first_copies` gives."""
    leaks = [_about_edges(task), _about_repeats(task, copies)]
    if not any(leaks):
        return ""
    if copies is not None and _are_point_clouds(task):
        return f"Possible leak: {leaks[1]} if positions are left aside, as isomers would be."
    return f"Leak: {', and '.join(filter(None, leaks))}."


def tensors_sentence(task: Task, copies: np.ndarray | None, first_isomorphic: np.ndarray | None) -> str:
    """What the row of isomorphism has as `seen`, where it goes by tensors and so differs from the count of leaks."""
    if copies is None or first_isomorphic is None or task.seen(copies) == task.seen(first_isomorphic):
        return ""
    return f"By their tensors, {_about_repeats(task, first_isomorphic) or 'none is'}."


def _are_point_clouds(task: Task) -> bool:
    """With positions, and with no edges or SMILES to say which molecule each graph is."""
    graphs = task.graphs
    if graphs.smiles is not None or graphs.tensors is None or len(graphs.edges):
        return False
    return any(tensors.with_role(Role.POSITION) for tensors in graphs.tensors if tensors)


def _about_repeats(task: Task, copies: np.ndarray | None) -> str:
    if task.is_test is None:
        return ""
    if task.listed is not None:
        identities = number(task.listed[:, 0], *np.sort(task.listed[:, 1:], axis=1).T)[0]
        fault = "also in the training split"
    else:
        assert task.graphs.numbers is not None
        identities = task.graphs.numbers if copies is None else copies
        fault = "isomorphic to a training graph"
    return _how_many(task.seen(identities) or 0, task.scored_items, f"test {task.level}", fault)


def _about_edges(task: Task) -> str:
    """With a split, only the test links count: a model is rightly shown the training links."""
    if task.level is not Level.LINK or task.listed is None:
        return ""
    links, noun = task.scored(task.listed), "link" if task.is_test is None else "test link"
    targets = [] if task.targets is None else task.scored(task.targets).tolist()
    known = set(targets) - {None}
    # PyTorch Geometric gives 0 to the links that it samples as non-edges, and numbers the classes of the others from 1.
    if known and all(isinstance(target, int | float) for target in known):
        links, noun = links[np.array([bool(target and target > 0) for target in targets])], f"positive {noun}"
    return _how_many(int(are_edges(task.graphs, links).sum()), len(links), noun, "among the edges of the graph")


def _how_many(count: int, total: int, noun: str, fault: str) -> str:
    return f"{count:,} of the {counted(total, noun)} {'is' if count == 1 else 'are'} {fault}" if count else ""
