"""Whatever form a model gives its result, the checks find its rows."""

import pytest
import torch
from checks.small_models import PATH, STAR, Net, Summing, classes, graph, points, result
from torch_geometric.nn import global_add_pool
from torch_geometric.utils import to_dense_batch

from lgpe_cli import census, check

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("copies", [False, True])
def test_a_returned_data_counts_by_what_the_model_added_and_not_by_its_inputs(copies):
    def forward(net, batch):
        batch = batch.clone() if copies else batch
        batch.prediction = global_add_pool(net.conv(batch.x, batch.edge_index).tanh(), batch.batch)
        return batch

    assert classes(forward) == 2
    moved = [graph(pos=torch.full((4, 3), float(shift))) for shift in (0, 1)]
    assert census(moved, "m", model={"m": Net(forward)}).classes == 1


def test_a_result_with_slots_is_read():
    class Result:
        __slots__ = ("rows",)

    def forward(net, batch):
        with_slots = Result()
        with_slots.rows = net.conv(batch.x, batch.edge_index)
        return net.linear(batch.x), with_slots

    assert classes(forward) == 2


def test_rows_of_several_heads_count_for_their_graphs():
    def forward(net, batch):
        heads = global_add_pool(net.conv(batch.x, batch.edge_index).tanh(), batch.batch).expand(3, -1, -1)
        return global_add_pool(net.linear(batch.x), batch.batch), heads

    assert classes(forward) == 2


@pytest.mark.parametrize("root", range(4))
def test_a_row_at_a_root_is_no_row_for_each_node(root):
    def forward(net, batch):
        return net.conv(batch.x, batch.edge_index).repeat(1, 2)[batch.root_index]

    assert result("node-order", Net(forward), like=graph(root_index=torch.tensor([root]))) == "holds"


def test_flattened_rows_of_graphs_are_checked_in_a_batch():
    def pooled(net, batch):
        return global_add_pool(net.linear(batch.x).tanh(), batch.batch)

    def leaking(net, batch):
        return (pooled(net, batch) / batch.num_nodes).view(-1)

    assert result("batch", Net(leaking), like=graph()) == "fails"
    assert result("batch", Net(lambda net, batch: pooled(net, batch).view(-1)), like=graph()) == "holds"
    by_task = check(Net(lambda net, batch: pooled(net, batch).T.flatten()), like=graph(), skip="strength")
    assert by_task.set_index("check").loc["batch", "result"] == "not run"


def test_a_model_may_return_more_in_training():
    def forward(net, batch):
        return (net.linear(batch.x), batch.x) if net.training else net.linear(batch.x)

    assert result("repeatable", Net(forward), like=graph()) == "holds"


def test_a_returned_numpy_array_is_checked():
    def forward(net, batch):
        return net.linear(batch.x), batch.pos.square().numpy(force=True)

    assert result("rotation", Net(forward), like=points()) == "fails"


@pytest.mark.parametrize(("pool", "expected"), [(torch.sum, "holds"), (torch.mean, "fails")])
def test_a_list_with_an_entry_for_each_graph_is_checked_in_a_batch(pool, expected):
    def forward(net, batch):
        return list(pool(to_dense_batch(net.linear(batch.x), batch.batch)[0], 1))

    assert result("batch", Net(forward), like=graph()) == expected


@pytest.mark.parametrize("heads", [2, 3, 4])
def test_one_output_of_stacked_heads_is_checked_in_a_batch(heads):
    def forward(net, batch):
        return global_add_pool(net.linear(batch.x), batch.batch) * torch.arange(1, heads + 1)[:, None, None]

    assert result("batch", Net(forward), like=graph()) == "holds"


def test_a_model_that_gets_no_batch_may_pool_a_second_output():
    class Pooling(Summing):
        def forward(self, x, edge_index):
            return self.weight.T * x, super().forward(x, edge_index).tanh().sum(0, keepdim=True)

    assert census([graph(PATH), graph(STAR)], "m", model={"m": Pooling(1, 2)}).classes == 2


@pytest.mark.parametrize("channels", [0, slice(None)])
@pytest.mark.parametrize("is_sorted, rows", [(False, "node"), (True, "graph")])
def test_rows_that_are_padded_to_a_fixed_size_are_told_from_sorted_ones(channels, is_sorted, rows):
    def forward(net, batch):
        values = net.conv(batch.x, batch.edge_index).sigmoid()[:, channels]
        padded = to_dense_batch(values, batch.batch, max_num_nodes=20)[0]
        return padded.sort(1, descending=True).values if is_sorted else padded

    found = census([graph(PATH), graph(STAR)], "m", model={"m": Net(forward)})
    assert found.classes == 2
    assert any(note.endswith(f"with a row for each {rows}") for note in found.notes)
