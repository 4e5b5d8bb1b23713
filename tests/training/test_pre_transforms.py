import numpy as np
import pytest

from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.models.encoded import encode
from lgpe_cli.models.options import ModelOptions
from lgpe_cli.models.request import model_specs
from lgpe_cli.support.errors import InputError
from lgpe_cli.training.paired import COPIES, compare
from lgpe_cli.training.supervised import Task, fit

PAIR = families.cycle(6), disjoint_union([families.cycle(3)] * 2)
SOURCE = """
import torch
from torch_geometric import transforms
from torch_geometric.data import Data
from torch_geometric.nn import global_add_pool

walks = transforms.AddRandomWalkPE(3, attr_name=None)
eigenvectors = transforms.AddLaplacianEigenvectorPE(2, attr_name=None, is_undirected=True)

def counted(data):
    counted.calls = getattr(counted, "calls", 0) + 1
    return data

class Rooted(Data):
    def __inc__(self, key, value, *args, **kwargs):
        return self.num_nodes if key == "roots" else super().__inc__(key, value, *args, **kwargs)

def rooted(data):
    return Rooted(x=walks(data).x.float(), roots=torch.arange(data.num_nodes))

def forgetful(data):
    data.x = data.x + 1

def broken(data):
    return data.weights

class Sum(torch.nn.Linear):
    def __init__(self, in_dim, out_dim):
        super().__init__(in_dim, out_dim)

    def forward(self, batch):
        batch.x = super().forward(batch.x).tanh()
        return global_add_pool(batch.x[batch.roots] if "roots" in batch else batch.x, batch.batch)
"""


@pytest.fixture
def spec(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(SOURCE)

    def with_transform(name, task="pairs", **changes):
        return model_specs(
            [("", f"{path}:Sum")],
            ModelOptions(pre_transform=f"{path}:{name}"),
            task=task,
            changes={"epochs": 2} | changes,
        )[0]

    return with_transform


@pytest.mark.parametrize("name", ["walks", "rooted"])
def test_a_pre_transform_may_widen_x_and_return_a_subclass_that_batches_in_its_own_way(spec, name):
    assert compare(spec(name), *PAIR).after.distinguished


def test_a_pre_transform_meets_each_relabelling_once(spec):
    counting = spec("counted")
    assert not compare(counting, *PAIR).after.distinguished
    trials = 10  # On small graphs, to find out how the model is called.
    assert 5 * COPIES <= counting.pre_transform.function().calls <= 5 * COPIES + trials


def test_a_pre_transform_that_is_not_invariant_trains_reproducibly_and_finds_nothing_in_one_graph(spec):
    first, again = (compare(spec("eigenvectors"), PAIR[0], PAIR[0]) for _ in range(2))
    assert first == again
    assert first.after.reliable
    assert not first.after.distinguished


def test_a_pre_transform_reaches_a_supervised_model(spec):
    graphs, index = [*PAIR] * 4, np.arange(8)
    task = Task(graphs, encode(graphs, None), index % 2, index[:6], index[:0], index[6:])
    assert fit(spec("walks", "csl", epochs=60, learning_rate=0.1), task).test == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("forgetful", "must return a Data, not NoneType"), ("broken", "failed on a graph: AttributeError at mine.py")],
)
def test_a_broken_pre_transform_is_refused_in_one_line(spec, name, message):
    with pytest.raises(InputError, match=message):
        compare(spec(name), *PAIR)


def test_the_digest_follows_the_pre_transform(spec):
    assert spec("walks").digest != spec("rooted").digest


def test_a_built_in_model_takes_no_pre_transform():
    with pytest.raises(InputError, match="model of your own"):
        model_specs([("", "gin")], ModelOptions(pre_transform=str))
