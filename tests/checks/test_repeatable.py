"""What a model keeps between calls: caches, counters, random numbers and memory that it never wrote."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from checks.small_models import PATH, STAR, Gated, Net, classes, graph, result
from torch import nn
from torch_geometric.utils import to_undirected

from lgpe_cli import InputError, census, check, compare

pytestmark = pytest.mark.filterwarnings("ignore")


def test_a_parameter_that_the_first_call_makes_is_no_constant():
    def forward(net, batch):
        if not hasattr(net, "gate"):
            net.gate = nn.Parameter(torch.zeros(1))
        return net.gate * net.conv(batch.x, batch.edge_index)

    with pytest.raises(InputError, match="makes gate only as it runs"):
        classes(forward)


def test_a_table_that_grows_on_demand_is_no_state_of_training():
    def forward(net, batch):
        if len(getattr(net, "table", ())) < batch.num_nodes:
            net.table = torch.ones(batch.num_nodes, 1)
        return net.linear(net.table[: batch.num_nodes])

    assert result("repeatable", Net(forward), like=graph()) == "holds"


def test_a_model_that_samples_only_at_hubs_gets_no_verdict_on_them():
    def forward(net, batch):
        has_hub = batch.edge_index[1].bincount(minlength=1).max() > 10
        return net.linear(batch.x) * (torch.rand(()) if has_hub else 1)

    with pytest.raises(InputError, match="is not repeatable"):
        compare("wheel:14", "wheel:14", "m", model={"m": Net(forward)})


def test_a_cache_by_the_number_of_nodes_is_found():
    def forward(net, batch):
        cache = net.__dict__.setdefault("cache", {})
        return net.linear(batch.x) * cache.setdefault(batch.num_nodes, batch.num_edges)

    assert result("repeatable", Net(forward), like=graph()) == "fails"


def test_a_cache_by_the_numbers_of_nodes_and_arcs_is_found():
    def forward(net, batch):
        largest_degree = int(batch.edge_index[0].bincount(minlength=1).max())
        cache = net.__dict__.setdefault("cache", {})
        return net.linear(batch.x) * cache.setdefault((batch.num_nodes, batch.num_edges), largest_degree)

    assert result("repeatable", Net(forward), like=graph()) == "fails"


def test_what_eval_computes_from_the_weights_follows_them():
    class Precomputing(Gated):
        def eval(self):
            self.fixed = self.gate.detach().tanh()
            return super().eval()

    model = Precomputing(lambda net, batch: net.fixed * net.conv(batch.x, batch.edge_index)).eval()
    assert census([graph(PATH), graph(STAR)], "m", model={"m": model}).classes == 2


def test_a_cache_of_old_weights_is_not_repeatable():
    def forward(net, batch):
        if net.training or not hasattr(net, "cache"):
            net.cache = net.gate.detach().tanh()
        return net.cache * net.linear(batch.x)

    assert "before it got those weights" in check(Gated(forward), only="repeatable", like=graph())["witness"].item()


@pytest.mark.parametrize(
    ("is_time", "expected"),
    [(lambda step: step >= 150, "fails"), (lambda step: step % 100 == 0, "fails"), (lambda step: False, "holds")],
)
def test_what_a_counter_sets_off_late_in_training_is_found(is_time, expected):
    def forward(net, batch):
        if net.training:
            net.step += 1
            net.is_on = net.is_on or is_time(net.step)
        return net.linear(batch.x) * (1 + net.is_on)

    net = Net(forward)
    net.step, net.is_on = 0, False
    assert result("repeatable", net, like=graph()) == expected


@pytest.mark.parametrize(("allocate", "expected"), [(torch.empty_like, "fails"), (torch.zeros_like, "holds")])
def test_rows_that_are_never_written_are_not_repeatable(allocate, expected):
    def forward(net, batch):
        source, target = batch.edge_index
        return allocate(batch.x).index_reduce(0, target, batch.x[source], "amax", include_self=False)

    assert result("repeatable", Net(forward), like=graph()) == expected


def count_down(net):
    net.left = max(0, net.left - net.training)
    return net.left == 0


def count_down_in_place(net):
    return net.left_as_tensor.sub_(int(net.training)).clamp_(min=0).item() == 0


def count_in_a_dictionary(net):
    net.kept["steps"] += net.training
    return net.kept["steps"] > 100


def count_in_an_object(net):
    net.schedule.steps += net.training
    return net.schedule.steps > 100


def decay(net):
    net.rate *= 0.99 if net.training else 1
    return net.rate < 0.1


def keep_a_history(net):
    net.history += [0] * net.training
    return len(net.history) > 100


@pytest.mark.parametrize("is_read", [True, False])
@pytest.mark.parametrize(
    "is_warm", [count_down, count_down_in_place, count_in_a_dictionary, count_in_an_object, decay, keep_a_history]
)
def test_a_warm_up_is_found_however_it_is_counted(is_warm, is_read):
    net = Net(lambda net, batch: net.linear(batch.x) * (1 + (is_warm(net) and is_read)))
    net.left, net.left_as_tensor, net.rate, net.history = 100, torch.tensor(100), 1.0, []
    net.kept, net.schedule = {"steps": 0}, SimpleNamespace(steps=0)
    assert result("repeatable", net) == ("fails" if is_read else "holds")


@pytest.mark.parametrize(
    "generator, draw",
    [
        (random.Random(0), random.Random.random),
        (np.random.default_rng(42), np.random.Generator.random),
        (np.random.RandomState(0), np.random.RandomState.rand),
        (torch.Generator().manual_seed(0), lambda generator: torch.rand((), generator=generator).item()),
    ],
)
def test_a_rare_draw_from_a_generator_of_its_own_is_found(generator, draw):
    net = Net(lambda net, batch: net.linear(batch.x) * (draw(net.generator) > 0.03))
    net.generator = generator
    assert result("repeatable", net) == "fails"


def test_binding_an_input_anew_is_a_note_only_if_the_next_call_goes_wrong():
    def embedding(net, batch):
        batch.x = net.linear(batch.x)[:, :1]
        return batch.x

    def casting(net, batch):
        batch.x = batch.x.abs()
        return net.linear(batch.x)

    row = check(Net(embedding), only="repeatable", like=graph()).iloc[0]
    assert row["result"] == "note" and "binds x of its input anew" in row["witness"]
    assert result("repeatable", Net(casting), like=graph()) == "holds"


def star_of(n):
    return graph(to_undirected(torch.tensor([[0] * (n - 1), [*range(1, n)]])), x=torch.ones(n, 1))


@pytest.mark.parametrize("in_training_alone", [False, True])
def test_a_running_maximum_that_only_one_of_the_users_graphs_moves_is_found(in_training_alone):
    def forward(net, batch):
        if net.training or not in_training_alone:
            net.top = max(net.top, int(batch.edge_index[0].bincount(minlength=1).max()))
        return net.conv(batch.x, batch.edge_index) / net.top

    model = Net(forward)
    model.top = 50
    assert result("repeatable", model, like=[graph(), star_of(20)]) == "holds"
    assert result("repeatable", model, like=[graph(), star_of(60)]) == "fails"
    if not in_training_alone:
        with pytest.raises(InputError, match="is not repeatable"):
            census([graph(), star_of(60)], "m", model={"m": model})


@pytest.mark.parametrize("empty", [torch.Tensor, torch.empty])
@pytest.mark.parametrize("bias, expected", [("unwritten", "fails"), ("reset", "holds"), ("unused", "holds")])
def test_a_parameter_that_the_constructor_never_wrote_is_found(empty, bias, expected):
    class Biased(nn.Module):
        def __init__(self):
            super().__init__()
            self.linear, self.bias = nn.Linear(1, 3), nn.Parameter(empty(3))
            if bias == "reset":
                nn.init.uniform_(self.bias)

        def forward(self, x, edge_index):
            return self.linear(x) + (0 if bias == "unused" else self.bias)

    row = check(Biased, only="repeatable", like=graph()).iloc[0]
    assert row["result"] == expected
    assert expected == "holds" or row["where"] == "bias"


KEPT_OUTSIDE = """
import functools
import torch

SCALES, FIRST = {}, None
identity = functools.cache(lambda n: torch.eye(n))

def by_default(edge_index, scales=[]):
    scales.append(edge_index.numel())
    return scales[0]

def by_global(edge_index):
    global FIRST
    FIRST = FIRST or edge_index.numel()
    return FIRST

def adjacency(n, edge_index):
    matrix = identity(n)
    matrix[edge_index[0], edge_index[1]] = 1
    return matrix.sum(1, keepdim=True)

class Net(torch.nn.Linear):
    scales = {}

    def __init__(self):
        super().__init__(1, 2)

    def forward(self, x, edge_index):
        return super().forward(x) * (%s)
"""


@pytest.mark.parametrize(
    "scale, expected",
    [
        ("self.scales.setdefault('arcs', edge_index.numel())", "fails"),
        ("SCALES.setdefault(len(x), edge_index.numel())", "fails"),
        ("by_default(edge_index)", "fails"),
        ("by_global(edge_index)", "fails"),
        ("adjacency(len(x), edge_index)", "fails"),
        ("identity(len(x)).sum() * SCALES.setdefault(len(x), len(x))", "holds"),
    ],
)
def test_a_cache_outside_the_module_is_found(tmp_path, scale, expected):
    (tmp_path / "net.py").write_text(KEPT_OUTSIDE % scale)
    assert result("repeatable", f"{tmp_path / 'net.py'}:Net", like=graph()) == expected


@pytest.mark.parametrize("key, expected", [(torch.sum, "fails"), (torch.Tensor.tolist, "holds")])
def test_a_cache_whose_key_only_a_few_graphs_share_is_found(key, expected):
    def forward(net, batch):
        degrees = batch.edge_index[0].bincount(minlength=batch.num_nodes)[:, None]
        cache = net.__dict__.setdefault("cache", {})
        return net.linear(batch.x) * cache.setdefault(f"{batch.num_nodes} {key(batch.edge_index)}", degrees)

    assert result("repeatable", Net(forward), like=graph()) == expected


@pytest.mark.parametrize("first_best", [0, 1])
def test_training_that_records_the_best_of_its_branches_is_found(first_best):
    def forward(net, batch):
        branches = torch.stack([net.linear(batch.x)[:, :2], net.conv(batch.x, batch.edge_index)], -1)
        if net.training:
            net.best = int(net.scores.argmax())
        return branches @ net.scores.softmax(0) if net.training else branches[..., net.best]

    model = Net(forward)
    model.scores, model.best = nn.Parameter(9 * torch.eye(2)[first_best]), first_best
    with pytest.raises(InputError, match="is not repeatable"):
        compare(graph(PATH), graph(STAR), "m", model={"m": model})


def in_attribute(net, fill):
    if net.kept is None:
        net.kept = fill()
    return net.kept


def in_new_attribute(net, fill):
    if not hasattr(net, "late"):
        net.late = fill()
    return net.late


def in_dictionary(net, fill):
    if "gate" not in net.cache:
        net.cache["gate"] = fill()
    return net.cache["gate"]


@pytest.mark.parametrize("keep", [in_attribute, in_new_attribute, in_dictionary])
@pytest.mark.parametrize(
    "fill, expected",
    [
        (lambda net, batch: net.linear.bias.detach().tanh(), "fails"),
        (lambda net, batch: net.linear(batch.x).detach().square().sum(), "holds"),
        (lambda net, batch: torch.rand(()), "holds"),
        (lambda net, batch: torch.ones(()), "holds"),
    ],
)
def test_a_full_cache_of_the_weights_is_told_from_a_constant_that_the_first_call_set(keep, fill, expected):
    def forward(net, batch):
        return net.linear(batch.x) * keep(net, lambda: fill(net, batch))

    model = Net(forward)
    model.kept, model.cache = None, {}
    model(graph(STAR))
    assert result("repeatable", model, like=graph()) == expected


def test_a_lazy_parameter_that_forward_itself_makes_is_a_weight():
    def forward(net, batch):
        if nn.parameter.is_lazy(net.gate):
            net.gate.materialize((2,))
            nn.init.zeros_(net.gate)
        return net.gate * net.conv(batch.x, batch.edge_index)

    model = Net(forward)
    model.gate = nn.UninitializedParameter()
    assert census([graph(PATH), graph(STAR)], "m", model={"m": model}).classes == 2


class Unfreezing(Gated):
    def train(self, mode=True):
        self.gate.requires_grad_(mode)
        return super().train(mode)


class Merging(Net):
    """As a layer of LoRA, it adds its update to a frozen weight for evaluation."""

    def __init__(self, function):
        super().__init__(function)
        self.update, self.is_merged = nn.Parameter(torch.zeros(())), False
        self.gate = nn.Parameter(torch.zeros(()), requires_grad=False)

    def train(self, mode=True):
        if mode == self.is_merged:
            self.gate.data += -self.update.detach() if mode else self.update.detach()
            self.is_merged = not mode
        return super().train(mode)


@pytest.mark.parametrize("kind", [Unfreezing, Merging])
@pytest.mark.parametrize("training", [False, True])
def test_the_mode_in_which_a_model_comes_changes_no_answer(kind, training):
    model = kind(lambda net, batch: net.gate * net.conv(batch.x, batch.edge_index)).train(training)
    found = census([graph(PATH), graph(STAR)], "m", model={"m": model})
    assert (found.classes, found.confirmed) == (2, 2)
    assert model.training == training


@pytest.mark.parametrize("names, expected", [(("running_mean", "running_var"), "holds"), (("mu", "var"), "fails")])
def test_statistics_under_other_names_are_told_their_usual_ones(names, expected):
    def forward(net, batch):
        statistics = (getattr(net, name) for name in names)
        return nn.functional.batch_norm(net.conv(batch.x, batch.edge_index), *statistics, training=net.training)

    model = Net(forward)
    for name in names:
        model.register_buffer(name, torch.ones(2))
    row = check(model, only="repeatable", like=graph()).iloc[0]
    assert (row["result"], "named running_mean" in row["witness"]) == (expected, expected == "fails")


def doubles_isolated_nodes(batch, x):
    x[batch.edge_index[1].bincount(minlength=len(x)) == 0] *= 2


def moves_the_graphs_apart(batch, x):
    x += batch.batch[:, None]


@pytest.mark.parametrize("write", [doubles_isolated_nodes, moves_the_graphs_apart])
@pytest.mark.parametrize("copies, expected", [(False, "fails"), (True, "holds")])
def test_a_write_that_needs_an_isolated_node_or_a_batch_is_found(write, copies, expected):
    def forward(net, batch):
        x = batch.x.clone() if copies else batch.x
        write(batch, x)
        return net.linear(x)

    assert result("repeatable", Net(forward), like=graph()) == expected


@pytest.mark.parametrize("multiplies, expected", [(True, "fails"), (False, "holds")])
def test_unwritten_padding_is_not_mended_by_a_factor_of_zero(multiplies, expected):
    def forward(net, batch):
        sizes = batch.batch.bincount()
        mask = torch.arange(sizes.max()) < sizes[:, None]
        padded = batch.x.new_empty(*mask.shape, 3)
        padded[mask] = net.linear(batch.x)
        return (padded * mask[..., None] if multiplies else padded.masked_fill(~mask[..., None], 0)).sum(1)

    assert result("repeatable", Net(forward), like=graph()) == expected


def test_a_write_that_no_second_call_shows_is_a_note():
    (row,) = check(
        Net(lambda net, batch: net.linear(batch.x.relu_())), like=graph(x=-torch.ones(4, 1)), only="repeatable"
    ).itertuples()
    assert (row.result, row.witness) == ("note", "it writes to its input x, which spoils a graph that is used again")


class ActNorm(Net):
    def __init__(self, flag_is_saved):
        super().__init__(None)
        self.ready = torch.tensor(False)
        if flag_is_saved:
            del self.ready
            self.register_buffer("ready", torch.tensor(False))

    def forward(self, batch):
        if not self.ready:
            self.linear.bias.data -= self.linear(batch.x).detach().mean(0)
            self.ready.fill_(True)
        return self.conv(batch.x, batch.edge_index).sum(1, keepdim=True) * self.linear(batch.x)


def test_a_layer_may_initialise_itself_at_its_first_call_if_a_checkpoint_would_say_so():
    assert result("repeatable", ActNorm(flag_is_saved=True)) == "holds"
    assert census([graph(PATH), graph(STAR)], "m", model={"m": ActNorm(flag_is_saved=True)}).classes == 2
    assert result("repeatable", ActNorm(flag_is_saved=False)) == "fails"
