"""What lets a model score without learning: test items that it was trained on, and links that it is shown as edges."""

import numpy as np

from lgpe_cli.arithmetic.numbering import number
from lgpe_cli.datasets.tasks import Task
from lgpe_cli.formats.notes import counted
from lgpe_cli.graphs.links import are_edges
from lgpe_cli.wl.colours import Level


def leak_sentence(task: Task, first_isomorphic: np.ndarray | None) -> str:
    """Empty if no leak is known. `first_isomorphic` has, for each item, the first that is isomorphic to it.

    A graph leaks by any isomorphic copy. A node or a link leaks only by itself: a symmetric one is other data.
    """
    leaks = [_about_edges(task), _about_repeats(task, first_isomorphic)]
    return f"Leak: {', and '.join(filter(None, leaks))}." if any(leaks) else ""


def _about_repeats(task: Task, first_isomorphic: np.ndarray | None) -> str:
    if task.is_test is None:
        return ""
    if task.listed is not None:
        identities = number(task.listed[:, 0], *np.sort(task.listed[:, 1:], axis=1).T)[0]
        fault = "also in the training split"
    else:
        assert task.graphs.numbers is not None
        identities = task.graphs.numbers if first_isomorphic is None else first_isomorphic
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
