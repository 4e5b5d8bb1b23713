from pathlib import Path

import numpy as np
import pytest

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph, disjoint_union
from lgpe_cli.models.batch import geometric_batch
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.features import Features
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.network import Trainable
from lgpe_cli.training.paired import compare

EXAMPLES = Path(__file__).parents[2] / "examples"
DENSE, PYG = (f"{EXAMPLES / name}_model.py:factory" for name in ("dense", "pyg"))
PAIR = families.cycle(6), disjoint_union([families.cycle(3)] * 2)


@pytest.mark.parametrize(("model", "pe", "apart"), [(DENSE, None, True), (PYG, None, False), (PYG, "rwse:3", True)])
def test_the_examples_see_triangles_just_when_they_should(model, pe, apart):
    assert compare(ModelSpec.parse("pairs", model, pe, changes={"epochs": 1}), *PAIR).after.distinguished is apart


@pytest.mark.parametrize("model", [DENSE, PYG])
def test_the_examples_ignore_padding(embed, model):
    graphs = [families.path(2), families.cycle(5), families.empty(0)]
    np.testing.assert_allclose(embed(model, "degree", graphs), embed(model, "degree", graphs, True), atol=1e-12)


def test_a_geometric_batch_holds_the_edges_labels_and_encoding():
    graphs = [families.path(3), Graph.from_edges(2, [(1, 0)], True, edge_labels="a")]
    spec = ModelSpec.parse("pairs", PYG, "spd")
    values = encode(graphs, spec.encoding)
    trainable = Trainable.of(spec, graphs, Features.of(graphs, values, spec.encoding), 16)
    batch = geometric_batch(trainable.batch(graphs, values).graphs, {})
    assert batch.batch.tolist() == [0, 0, 0, 1, 1]
    assert batch.edge_index.T.tolist() == [[0, 1], [1, 0], [1, 2], [2, 1], [4, 3]]
    assert batch.edge_attr.flatten().tolist() == [0, 0, 0, 0, 1]
    assert batch.rpe_index[:, batch.rpe[:, 1] == 1].T.tolist() == [[3, 4]]


def test_a_factory_gets_the_widths_that_it_names_and_its_arguments(tmp_path):
    source = "import torch\ndef f(in_dim, out_dim, rpe_dim, width, k):\n    m = torch.nn.Module()\n"
    source += "    m.forward = lambda batch: batch.x.sum(1)\n"
    (tmp_path / "m.py").write_text(source + "    m.got = in_dim, out_dim, rpe_dim, width, k\n    return m\n")
    spec = ModelSpec.parse("pairs", f"{tmp_path}/m.py:f", "rrwp:2", changes={"width": 5}, arguments={"k": "x"})
    features = Features.of(PAIR, encode(PAIR, spec.encoding), spec.encoding)
    assert Trainable.of(spec, PAIR, features, 16).network().module.got == (1, 16, 3, 5, "x")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 3", "returned int, not a torch.nn.Module"),
        ("return 1 / 0", "ZeroDivisionError at m.py:5"),
        ("return M(lambda b: b.x)", "has a row for each node, and training needs graphs"),
        ("return M(lambda b: b.bonds)", "failed when called with a dense batch: AttributeError at m.py:5"),
    ],
)
def test_a_broken_model_is_refused_in_one_line(tmp_path, body, message):
    module = (
        "import torch\nclass M(torch.nn.Module):\n    def __init__(self, f): super().__init__(); self.forward = f\n"
    )
    (tmp_path / "m.py").write_text(f"{module}def f(in_dim, out_dim):\n    {body}\n")
    with pytest.raises(InputError, match=message):
        compare(ModelSpec.parse("pairs", f"{tmp_path}/m.py:f"), *PAIR)
