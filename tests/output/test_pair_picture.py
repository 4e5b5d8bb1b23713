import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation
from torch_geometric.data import Data

from lgpe_cli import compare

FLAT = np.array([[0, 0, 0], [1, 0, 0], [1.5, 2, 0], [4, 2, 0]])


def chain(points):
    return Data(edge_index=torch.tensor([[0, 1, 1, 2, 2, 3], [1, 0, 2, 1, 3, 2]]), pos=torch.tensor(points))


@pytest.mark.parametrize("points", [FLAT[:, :2], FLAT, Rotation.from_rotvec([1, 2, 3]).apply(FLAT) + 7])
def test_nodes_are_drawn_at_the_distances_of_their_positions(points):
    figure = compare(chain(points), chain(2 * points), "1-wl", plot=True).figure
    for axes, scale in zip(figure.axes, (1, 2), strict=True):
        (drawn,) = (shapes.get_offsets() for shapes in axes.collections if len(shapes.get_offsets()) == 4)
        assert pdist(drawn) == pytest.approx(scale * pdist(FLAT)) and axes.get_aspect() == 1
