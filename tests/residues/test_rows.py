"""A run by distinct rows, against the same run entry by entry."""

import math

import numpy as np
import pytest
import torch
from residues.test_operators import DEFINITIONS, RANDOM, RATIONAL, REFUSED, A, B
from torch.nn import functional as F

from lgpe_cli.residues import by_rows, calls, shadows
from lgpe_cli.residues.dispatch import following
from lgpe_cli.residues.rows import DistinctRows, distinct_multisets, distinct_tuples
from lgpe_cli.residues.stops import ExactRunStopped
from lgpe_cli.residues.values import ExactRun
from lgpe_cli.support.errors import TooLarge

pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:index_reduce")

aten = torch.ops.aten
RNG = np.random.default_rng(0)
KINDS, HOMES = torch.tensor(RNG.integers(3, size=(2, 12)))
SPREAD = HOMES[:, None].expand(12, 8)
REAL = torch.tensor(RNG.random((3, 4)) < 0.7) | torch.eye(3, 4, dtype=torch.bool)
LABELS = F.one_hot(KINDS, 8).double()


def attend(x, w, mask):
    q, k, v = (y.view(3, 4, 2, 4).transpose(1, 2) for y in (x, x @ w, x.relu()))
    return F.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).reshape(12, 8) @ w


def padded(x, w):
    out = torch.zeros(20, 8)
    out[torch.arange(12) + 3] = x
    return torch.cat([out @ w, x.view(3, 4, 8)[REAL], (out[:2] > 0) * 1.0])


def partly_written(x, w):
    shared, view = x.clone(), x[2:5]
    x[3] = w[0]
    later = x.clone()
    x[:, 1:3] += 1
    x[:4].relu_()
    return torch.cat([shared, later, view, x @ w])


def channels_first(x, w, arrange=lambda image: image):
    image = F.conv2d(arrange(x.view(2, 2, 3, 8).movedim(3, 1)), w[..., None, None], w[0])
    image = F.batch_norm(image.relu() * REAL[:2, :3], w[1], w[2] ** 2, w[3], w[4]) + w[5, :3] + w[6, :, None, None]
    joined = torch.cat([image, image @ image.mT @ image], 1)
    return torch.cat([F.conv2d(joined, w.view(4, 16, 1, 1)), joined[:, 2:5].tanh(), image.flip(2)], 1)


def by_channel(x, w):
    """Products of 8 matrices for each of 2 graphs, with few distinct rows."""
    distance = (torch.arange(6)[:, None] - torch.arange(6)) % 6
    pairs = x[torch.stack([distance, distance % 3])]
    left, right = (F.conv2d(pairs.movedim(3, 1), y[..., None, None]).contiguous() for y in (w, w.T))
    return (
        (left @ right.mT)[..., :5]
        + (left[..., :4] @ right[:, :, 2:])[..., :5]
        + torch.einsum("bikc,bkjc->bcij", pairs.relu(), pairs)[..., :5]
    )


def scattered(reduce, include_self):
    return lambda x, w: x[:5].scatter_reduce(0, SPREAD, x, reduce, include_self=include_self)


ON_ROWS = {
    "pointwise": lambda x, w: (x * x[:, :1] + w[0] - LABELS / 3).tanh() * (x > w[:1]) + x.float().add_(x[HOMES]),
    "broadcast": lambda x, w: (x[:, None] * x[None, :5]).sum(-1) + torch.where(REAL.view(12, 1), x, 2.0)[:, :5],
    "products": lambda x, w: torch.addmm(x, LABELS, w, beta=2) + torch.addmm(x[:, :1], x, w.T) + (w @ x.T).T,
    "one matrix for a batch": lambda x, w: torch.bmm(x.view(3, 4, 8).transpose(0, 1), w.expand(4, 8, 8)).flatten(0, 1),
    "along rows": lambda x, w: x.softmax(1) + x.amax(-1, keepdim=True) + x.norm(dim=1)[:, None] + x.mean(0),
    "norms": lambda x, w: (
        F.layer_norm(x, (8,), w[0], w[1]) + F.batch_norm(x, w[0], w[1] ** 2) + F.layer_norm(x, (12, 8))
    ),
    "other widths": lambda x, w: torch.cat([x.view(24, 4).relu(), x[:, 2:6] * 2, (x.view(6, 16) + 1)[:, 12:]]),
    "other strides": lambda x, w: (
        x.T.relu().T + x[:, ::2].exp().repeat(1, 2) + x[1:].flatten()[3:11] + x[:1].expand(12, 8)
    ),
    "permuted": lambda x, w: (x.view(3, 4, 8).transpose(0, 1) + 1).contiguous().view(12, 8) @ w,
    "selections": lambda x, w: x.index_select(0, HOMES) + x.gather(0, SPREAD) + F.embedding(KINDS, w) + x[:, HOMES[:8]],
    "selections inside": lambda x, w: x.view(2, 6, 8)[:, HOMES] + x.view(2, 6, 8).index_select(-2, KINDS),
    "joins": lambda x, w: torch.cat([torch.stack([x, x * 2], 1), torch.stack([x, LABELS], -1).mT, x[:, None]], -2),
    "labels beside weights": lambda x, w: w[torch.cat([LABELS, x], 1)[HOMES][:, :8].argmax(1)],
    "labels below weights": lambda x, w: w[torch.cat([LABELS, x])[KINDS].argmax(1)],
    "labels inside a step": lambda x, w: (torch.cat([LABELS * 4, x], 1)[:, :8] * 2).sqrt() ** 2 * x,
    "a decomposition": lambda x, w: torch.linalg.cross(x[:, :3].exp(), x[:, 5:] + 1) + F.huber_loss(x, x * 2),
    "padding": padded,
    "writes in place": partly_written,
    "sums": lambda x, w: torch.zeros(5, 8).scatter_add_(0, SPREAD, x) + x[:5].index_add(0, KINDS, LABELS),
    "sums inside": lambda x, w: x.view(2, 6, 8).index_add(1, HOMES[:6], x.view(2, 6, 8), alpha=1),
    **{f"{r} {own}": scattered(r, own) for r in ("sum", "mean", "amax", "amin", "prod") for own in (False, True)},
    "infinities": lambda x, w: x[:4].index_add(0, HOMES, x.masked_fill(KINDS[:, None] == 0, -math.inf)).exp(),
    "attention": lambda x, w: attend(x, w, None),
    "attention with padding": lambda x, w: attend(x, w, REAL[:, None, None]),
    "attention with a bias": lambda x, w: attend(x, w, x.view(3, 2, 4, 4)),
    "attention with a bias for each key": lambda x, w: attend(x, w, x[:3, None, None, :4]),
    "attention with one mask for all heads": lambda x, w: attend(x, w, torch.ones(4, 4).tril().bool()),
    "attention with masked queries": lambda x, w: attend(x, w, torch.where(REAL, 0, -math.inf)[:, None, :, None]),
    "channels first": lambda x, w: channels_first(x, w, torch.Tensor.contiguous),
    "products by channel": by_channel,
    "channels last": channels_first,
}


def described(value):
    learned = np.broadcast_to(value.learned, value.shape)
    return value.residues.tolist(), str(value.specials().tolist()), learned.tolist(), value.partial


@pytest.fixture
def rows_everywhere(monkeypatch):
    monkeypatch.setattr(by_rows, "FEWEST_ENTRIES", 0)
    monkeypatch.setattr(calls, "FEWEST_ENTRIES_FOR_A_BLANK", 0)


def on_weights(function, run, memory=None):
    w = torch.tensor(np.random.default_rng(0).normal(size=(8, 8)))
    shadows.make_weight(w, "w", run.draws)
    with following(run, memory):
        return function(LABELS @ w, w)


@pytest.mark.parametrize("allows_blank_floats", [False, True])
@pytest.mark.parametrize("name", ON_ROWS)
def test_distinct_rows_give_the_residues_of_all_rows(name, allows_blank_floats, draws, request):
    run = ExactRun(draws, allows_blank_floats=allows_blank_floats)
    expected = on_weights(ON_ROWS[name], run)
    request.getfixturevalue("rows_everywhere")
    result = on_weights(ON_ROWS[name], run)
    assert (result.shape, result.stride(), result.dtype) == (expected.shape, expected.stride(), expected.dtype)
    assert described(shadows.read(result, run)) == described(shadows.read(expected, run))


def from_rows(function):
    return lambda a, b: function(a[torch.arange(4)], b[torch.arange(4)])


def test_every_operator_gives_the_same_on_operands_that_are_kept_by_rows(on_residues, request):
    functions = RATIONAL | RANDOM | {name: layer for name, (layer, _) in DEFINITIONS.items()}
    operands = A[[0, 1, 0, 3]] + np.eye(4) * [0, 0, 0.25, 0], B[[2, 2, 1, 2]]
    inverts = ("inverses", "solutions")
    cases = [(name, (A, B) if name in inverts else operands) for name in functions]
    expected = [described(on_residues(functions[name], *given)) for name, given in cases]
    request.getfixturevalue("rows_everywhere")
    for (name, given), value in zip(cases, expected, strict=True):
        assert described(on_residues(from_rows(functions[name]), *given)) == value, name


def test_what_is_refused_entry_by_entry_is_refused_by_rows(on_residues, rows_everywhere):
    for _, reason, function in REFUSED:
        with pytest.raises(ExactRunStopped, match=reason):
            on_residues(from_rows(function), A, B)


def test_a_maximum_along_an_axis_is_not_taken_for_one_of_two_tensors():
    assert not any(
        calls.signature(f).pointwise for f in (aten.max.default, aten.max.dim, aten.min.dim, aten.equal.default)
    )


def test_a_wrong_call_raises_the_error_of_pytorch(draws, rows_everywhere):
    with pytest.raises(RuntimeError, match="must match"):
        on_weights(lambda x, w: x + x[:5], ExactRun(draws, allows_blank_floats=True))
    with pytest.raises(IndexError):
        on_weights(lambda x, w: x.index_select(0, KINDS + 11), ExactRun(draws, allows_blank_floats=True))


def test_messages_along_many_arcs_take_no_memory_for_their_residues(draws):
    arcs = torch.arange(50_000) % 12

    def passing(x, w):
        return torch.zeros(12, 8).index_add(0, arcs, x[arcs].relu())

    assert on_weights(passing, ExactRun(draws, allows_blank_floats=True), memory=10**6).shape == (12, 8)
    with pytest.raises(TooLarge):
        on_weights(lambda x, w: x[arcs].cumsum(0), ExactRun(draws), memory=10**6)


def test_merging_equal_rows_counts_every_entry_towards_the_bound(draws):
    run = ExactRun(draws)
    rows = DistinctRows.of(run.constant(np.tile([[1, 2**20], [3, 4]], (50, 1))))
    assert (rows.table.shape, run.compared.entries, run.compared.height) == ((2, 2), 200, 20)


@pytest.mark.parametrize("seed", range(20))
def test_tuples_and_multisets_are_numbered_as_they_appear(seed):
    def in_order(things):
        seen = {}
        return [seen.setdefault(thing, len(seen)) for thing in things]

    rng = np.random.default_rng(seed)
    indices = rng.integers(1 + seed % 7, size=(1 + seed % 3, 60))
    numbers, tuples = distinct_tuples(list(indices))
    assert numbers.tolist() == in_order(map(tuple, indices.T))
    assert np.array_equal(tuples[numbers], indices.T)
    group_index = rng.integers(30, size=60)
    multisets = [tuple(sorted(indices[0, group_index == home])) for home in range(32)]
    assert distinct_multisets(indices[0], group_index, 32)[0].tolist() == in_order(multisets)
