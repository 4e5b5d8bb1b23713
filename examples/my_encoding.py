"""lgpe run-brec --rpe common=examples/my_encoding.py:common_neighbours --test common-wl --test common+spd-wl"""

import numpy as np


def common_neighbours(a: np.ndarray) -> np.ndarray:
    """For each two nodes: whether they are adjacent, and how many neighbours they share.

    `a` is the adjacency matrix. Integers and fractions give exact verdicts; floats give numeric ones.
    """
    return np.stack([a, a @ a], axis=-1)
