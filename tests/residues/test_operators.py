"""Each operator, against exact fractions or against its definition."""

import copy
import math
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch
from torch import nn
from torch._decomp import decomposition_table
from torch.nn import functional as F

from lgpe_cli.residues.calls import OperatorCall
from lgpe_cli.residues.operators.table import OPERATORS
from lgpe_cli.residues.precision import default_dtype
from lgpe_cli.residues.stops import ExactRunStopped

pytestmark = pytest.mark.filterwarnings("ignore:Sparse", "ignore:index_reduce")

aten = torch.ops.aten
INF = math.inf
RNG = np.random.default_rng(0)
A, B = RNG.choice([-3, -2, -1.5, -1, 0.5, 1, 2, 3], (2, 4, 4))
ROWS = torch.tensor([2, 0, 2, 1])
INDEX = torch.tensor([[0, 1, 1, 3], [2, 2, 0, 3], [0, 1, 2, 3]])
MASK = torch.tensor(RNG.random((4, 4)) < 0.5) | torch.eye(4, dtype=torch.bool)
ARCS = torch.tensor([[3, 0, 1, 1], [1, 2, 0, 3]])


def coo(a, arcs=ARCS):
    return torch.sparse_coo_tensor(arcs, a[0], (4, 4))


def write_through_a_view(a, b):
    x = torch.zeros(4, 4)
    row = x[1]
    x.diagonal().add_(a[0])
    x.T[2:] *= b[:2]
    x[ROWS[:2], 1] = b[3, :2]
    return x + row


def write_to_out(a, b):
    out = torch.empty(0)
    torch.mm(a, b, out=out)
    return out


def in_inference_mode(a, b):
    with torch.inference_mode():
        c = F.linear(a, b).T
        return F.dropout(c.reshape(16).float(), training=False) / torch.tensor([3.0]) + c.contiguous().flatten()


def bags(table, mode, **options):
    return F.embedding_bag(ROWS, table, torch.tensor([0, 0, 3]), mode=mode, **options)


def in_windows(pool, x, *more):
    """With many shapes of window."""
    settings = product((2, 3), (1, 2, 3), (0, 1))
    return torch.cat([pool(x, *each, *more).flatten() for each in settings])


RATIONAL = {
    "inference mode": in_inference_mode,
    "data": lambda a, b: nn.Parameter(a).data * b.data,
    "decompositions": lambda a, b: a.cumprod(1) + b.nansum(0) + F.mse_loss(a, b) + a.rot90() + a.addr(b[0], b[1]),
    "cross products": lambda a, b: torch.linalg.cross(a[:, :3], b[:, 1:]),
    "bags": lambda a, b: bags(a, "sum", per_sample_weights=b[0]) + bags(b, "mean", padding_idx=0),
    "bags of a parameter": lambda a, b: bags(nn.Parameter(a), "mean", include_last_offset=False).detach(),
    "means of windows": lambda a, b: torch.cat(
        [in_windows(F.avg_pool2d, a[None], *flags) for flags in product((False, True), repeat=2)]
    ),
    "means in other dimensions": lambda a, b: (
        F.avg_pool1d(a, 2)
        + F.adaptive_avg_pool1d(b, 3)[:, :2]
        + F.avg_pool3d(b.view(1, 2, 2, 4), 2, divisor_override=3)
    ),
    "add": lambda a, b: torch.add(a, b[0], alpha=0.25) + 3,
    "subtract": lambda a, b: torch.sub(a, b[:, :1], alpha=3) + (2 - b) - (-a),
    "multiply and divide": lambda a, b: a * b / 7 + a / b + 2 / a,
    "fused": lambda a, b: a.addcmul(a, b, value=2).addcdiv(b, a, value=-1).lerp(b, 0.25),
    "powers": lambda a, b: a**5 + b**-2 + a**0 + b.square() + a ** torch.tensor(2.0),
    "in place": lambda a, b: a.mul_(b).add_(1).div_(b).neg_().sub_(b),
    "views": write_through_a_view,
    "out": write_to_out,
    "copies": lambda a, b: a.T.contiguous().float().double() + copy.deepcopy(b) + a.T.reshape(16).view(4, 4),
    "overwrite": lambda a, b: torch.cat([a.clone().copy_(b[0]), a.clone().fill_(b[0, 1]), b.zero_(), a.fill_(0.5)]),
    "makers": lambda a, b: a.new_ones(4) + torch.zeros_like(a) + torch.full_like(a, 2) + torch.ones_like(b) * a,
    "joins": lambda a, b: torch.cat([torch.stack([a, torch.eye(4)]).flatten(), torch.block_diag(a, b).flatten()]),
    "index": lambda a, b: a[ROWS][:, ROWS] + b.index_select(1, ROWS) + a.take(ROWS) + F.embedding(ROWS, b),
    "unsafe index": lambda a, b: aten._unsafe_index(a, [ROWS]),
    "gather": lambda a, b: a.gather(1, INDEX),
    "masks": lambda a, b: torch.cat([a[MASK], b.masked_select(MASK), a.masked_scatter(MASK, b).flatten()]),
    "reorder": lambda a, b: a.flip(0).roll(1, 1) + b[:2].repeat(2, 1) + a.tril() + b.triu(1) + a[0].diag_embed(),
    "view copies": lambda a, b: torch.view_copy(torch.diagonal_copy(a) + torch.narrow_copy(b, 0, 1, 1), (2, 2)),
    "embed": lambda a, b: a.slice_scatter(b[:2], end=2).select_scatter(b[3], 1, 0).diagonal_scatter(b[2]),
    "pad": lambda a, b: F.pad(a, (1, 0, 0, 2), value=0.5) + F.pad(b, (0, 1, 1, 1)),
    "index writes": lambda a, b: a.index_copy(0, ROWS[:2], b[:2]).index_fill(1, ROWS[:1], -2.5),
    "where": lambda a, b: torch.where(MASK, a, b) + a.masked_fill(MASK[0], 0.5) + torch.where(MASK, 2.0, b),
    "sums": lambda a, b: a.sum() + a.sum(0) + b.sum(-1, keepdim=True) + b.mean() + a[:3].mean(0) + a.trace(),
    "products along an axis": lambda a, b: a.prod(1) + b[0].prod(),
    "running sums": lambda a, b: a.cumsum(0) + b.cumsum(-1),
    "variances": lambda a, b: a.var(1) + b.var(0, unbiased=False) + sum(torch.var_mean(a, 0)) + a.var(),
    "scatter": lambda a, b: a.scatter(0, INDEX[:1], b) + a.scatter(1, INDEX, 2.0) + a.scatter_add(1, INDEX, b),
    "scatter mean": lambda a, b: a.scatter_reduce(1, INDEX, b, "mean", include_self=False),
    "scatter product": lambda a, b: a.scatter_reduce(0, INDEX, b, "prod") + a.scatter_reduce(0, INDEX, b, "mean"),
    "index sums": lambda a, b: a.index_add(0, ROWS, b, alpha=2) + a.index_reduce(1, ROWS, b, "mean"),
    "index put": lambda a, b: a.index_put((ROWS,), b, accumulate=True) + a.index_put((MASK,), b[0, 0]),
    "index put inside": lambda a, b: aten._index_put_impl_(a, [None, ROWS], b, True),
    "weighted counts": lambda a, b: torch.bincount(ROWS, a[0], minlength=5),
    "segments": lambda a, b: torch.segment_reduce(a, "mean", offsets=torch.tensor([0, 3, 3, 4]), initial=0),
    "matrices": lambda a, b: (
        a @ b.T + a @ b[0] + a[0] @ b[1].add(a[2].vdot(b[2])) + torch.stack([a, b]) @ torch.stack([b, a])
    ),
    "long rows": lambda a, b: a.flatten().repeat(9)[None, :-3] @ b.flatten().repeat(9)[:-3, None],
    "affine": lambda a, b: F.linear(a, b, b[0]) + a.addmm(a, b, beta=0.5, alpha=3) + a[0].addmv(a, b[1]),
    "batched affine": lambda a, b: torch.baddbmm(b[0], a[None], b[None], beta=2),
    "einsum": lambda a, b: torch.einsum("ij,jk,ik->k", a, b, a) + torch.einsum("ii->i", b),
    "inverses": lambda a, b: torch.stack([a, b]).inverse().flatten(0, 1).T[:, 2:6],
    "solutions": lambda a, b: (
        torch.linalg.solve(a, b) + torch.linalg.solve(a, b[0]) + torch.linalg.solve(a, b, left=False)
    ),
    "bilinear": lambda a, b: F.bilinear(a, b, torch.stack([a, b]), b[0, :2]),
    "1×1 convolution": lambda a, b: F.conv2d(a.view(1, 4, 2, 2), b.view(4, 4, 1, 1), b[0]),
    "convolution": lambda a, b: F.conv2d(a.view(1, 2, 2, 4), b.view(4, 1, 2, 2), None, (1, 2), 1, (2, 1), groups=2),
    "convolution in one dimension": lambda a, b: F.conv1d(a[None], b.view(2, 4, 2), b[0, :2], padding=1),
    "sparse by dense": lambda a, b: torch.sparse.mm(coo(a), b) + coo(b).t() @ a + a.addmm(coo(a), b) + b @ coo(a),
    "repeated positions": lambda a, b: coo(a, ARCS // 2) @ b + coo(b, ARCS // 2).coalesce().to_dense(),
    "compressed": lambda a, b: coo(a).to_sparse_csr() @ b + coo(b).to_sparse_csc().to_dense(),
    "compressed from parts": lambda a, b: torch.sparse_csr_tensor([0, 1, 1, 3, 4], [1, 0, 2, 2], a[0], (4, 4)) @ b,
    "sparse mean": lambda a, b: torch.sparse.mm(coo(a).to_sparse_csr(), b, "mean"),
    "sparse by sparse": lambda a, b: torch.sparse.mm(coo(a), coo(b).transpose(0, 1)),
    "sparse arithmetic": lambda a, b: (coo(a).clone() * 0.5 + coo(b)).coalesce().values(),
    "sparse sums": lambda a, b: torch.sparse.sum(coo(a), 1),
    "made sparse": lambda a, b: (MASK / 3).to_sparse() @ a,
    "ties": lambda a, b: (a >= a) * b + (a != a) + (a < INF) * a + a.isnan() + a.isinf() + a.nan_to_num(),
    "one candidate": lambda a, b: a[:1].expand(3, 4).amax(0) + b.masked_fill(~torch.eye(4).bool(), INF).amin(1),
    "infinities": lambda a, b: (a.masked_fill(MASK, -INF) * -2 + b).nan_to_num(posinf=7),
    "zero over zero": lambda a, b: ((a * MASK) / MASK).nan_to_num(nan=5),
    "equal scores": lambda a, b: (a[:, :1] + torch.where(MASK, 0, -INF)).softmax(1) @ b,
    "landmarks": lambda a, b: (a * 0).relu() + (a * 0).exp() + (a * 0 + 1).log() + (a - INF).sigmoid(),
}

# Functions of values that depend on no weight, and which floats get slightly wrong.
FIXED = {
    "roots": lambda a, b: (a.abs() * 6).sqrt() * (a.abs() * 24).rsqrt() + (b.abs() * 62).pow(1.5).square(),
    "root of zero": lambda a, b: (MASK * 5.0).pow(-0.5).nan_to_num(posinf=0).square(),
    "ties after rounding": lambda a, b: (a / 49 * 49 == a) * 1.0 + (a / 49 * 49 < a),
    "order": lambda a, b: (a / 3 > b / 7) * 1.0 + (a / 3 <= 0.4) * 2 + (a / 3).sign() + (b / 3).sgn(),
    "steps": lambda a, b: (a / 7).floor() + (b / 7).ceil() + (a / 7).round() + (b / 0.7).trunc() + (a / 0.7).long(),
    "truth": lambda a, b: (a / 3 * MASK).bool() * 1.0 + (a / 3 * MASK).any(0) + (a / 3 * MASK).all(),
    "positions": lambda a, b: (a / 3 * MASK).nonzero().double(),
    "exact selections": lambda a, b: a.sort(1).values + b.argmax(0) + a.clamp(min=0) + float(a.max()) + b.unique()[0],
}


def each(names, call):
    return {name: partial(call, name) for name in names.split()}


RANDOM = {
    **each("relu hardtanh leaky_relu elu celu selu gelu silu mish softplus", lambda name, a, b: getattr(F, name)(a)),
    **each("softshrink hardshrink hardsigmoid hardswish logsigmoid glu", lambda name, a, b: getattr(F, name)(a)),
    **each("abs sigmoid tanh exp exp2 expm1 erf erfc sin cos sinc", lambda name, a, b: getattr(a, name)()),
    **each("atan sinh cosh asinh floor ceil round trunc sign", lambda name, a, b: getattr(a, name)()),
    **each("log log2 log10 log1p logit tan asin acos atanh", lambda name, a, b: getattr(a / 8 + 0.5, name)()),
    **each("sqrt rsqrt", lambda name, a, b: getattr(a + 4, name)()),
    **each("eq ne lt le gt ge maximum minimum", lambda name, a, b: getattr(a, name)(b) * 1.0),
    **each("remainder fmod floor_divide atan2 cdist", lambda name, a, b: getattr(torch, name)(a, b)),
    **each("hypot logaddexp xlogy", lambda name, a, b: getattr(torch, name)(a, b.abs())),
    "acosh": lambda a, b: (a + 5).acosh(),
    "other arguments": lambda a, b: F.leaky_relu(a, 0.1) - F.leaky_relu(a, 0.2) + a.clamp(min=1) - a.clamp(max=1),
    "mean slope": lambda a, b: F.rrelu(a) + F.rrelu(b * 1, 0.1, 0.3, inplace=True),
    "both extremes": lambda a, b: sum(a.aminmax(dim=1)),
    "narrow counts": lambda a, b: (1 - (a > 0).int()).long() * b,
    "largest in bags": lambda a, b: bags(a, "max"),
    "largest in windows": lambda a, b: torch.cat([in_windows(F.max_pool1d, a, 1, ceil) for ceil in (False, True)]),
    "largest in other windows": lambda a, b: (
        F.max_pool2d(a[None], 2, 1, 0, 2) + F.adaptive_max_pool1d(b, 3)[:2, 1:] + F.max_pool3d(b.view(1, 2, 2, 4), 2)
    ),
    "largest in a volume": lambda a, b: F.adaptive_max_pool3d(a.view(1, 2, 2, 4), (1, 2, 3)),
    "threshold": lambda a, b: F.threshold(a, 0.7, 5),
    "learned slope": lambda a, b: F.prelu(a, b[0]),
    "powers": lambda a, b: a.abs() ** b + 2**a + b.abs() ** 0.3 + a.div(b, rounding_mode="floor"),
    "clamps": lambda a, b: a.clamp(b, b + 1) + a.clamp_min(0.3) + b.clamp_max(0.3),
    "logic": lambda a, b: ((a > 0) & (b > 0) | ~(a > b) ^ (b < 1)) * 1.0,
    "logic of floats": lambda a, b: a.relu().logical_and(b).logical_or(b.relu().logical_not()).logical_xor(a > 1) * 1.0,
    "counts": lambda a, b: (a > 0).sum(0) + (a > 2).any(1) + (b > -3).all(0) * 1.0,
    "choice": lambda a, b: torch.where(a > b, a, b * 2) + a.masked_fill(b < 0, 3),
    "assignment by a mask": lambda a, b: a.index_put((b < 0,), torch.tensor(4.0)),
    "extremes": lambda a, b: a.amax(0) + b.amin(1) + a.max(1).values + b.min(0).values + a.min() + b.max(),
    "masked maximum": lambda a, b: a.masked_fill(~MASK, -INF).amax(1),
    "scattered extremes": lambda a, b: a.scatter_reduce(1, INDEX, b, "amax", include_self=False),
    "extremes of segments": lambda a, b: torch.segment_reduce(a, "amax", lengths=torch.tensor([3, 1])),
    "sparse maximum": lambda a, b: torch.sparse.mm(coo(a).to_sparse_csr(), b, "amax"),
    "ranks": lambda a, b: a.sort(1).values + b.sort(0, descending=True).values,
    "some ranks": lambda a, b: a.topk(2).values.T + b.kthvalue(2).values + a.median(0).values + b.median(),
    "spreads": lambda a, b: a.std(0) + sum(torch.std_mean(b, 1)),
    "norms": lambda a, b: a.norm(dim=1) + b.norm(1, 0) + a.norm(INF, 0) + b.norm(3) + a.relu().norm(0),
    "distances by products": lambda a, b: aten._euclidean_dist(a, b),
    "unit length": lambda a, b: F.normalize(a) + torch._weight_norm(a, b[:, :1], 0),
    "softmax": lambda a, b: a.softmax(0) + b.log_softmax(1) + a.logsumexp(1),
    "attention": lambda a, b: F.scaled_dot_product_attention(a[None, None], b[None, None], a[None, None], MASK),
    "norms of layers": lambda a, b: F.layer_norm(a, (4,), b[0], b[1]) + F.group_norm(a[None], 2, b[2], b[3])[0],
    "norms of batches": lambda a, b: F.batch_norm(a, b[0], b[1] + 4, b[2], b[3]) + F.instance_norm(a[None])[0],
}
if hasattr(aten, "_safe_softmax"):  # From PyTorch 2.5 on.
    RANDOM["safe softmax"] = lambda a, b: aten._safe_softmax(b, 0)


def standardised(x, dim):
    return (x - x.mean(dim, keepdim=True)) * (x.var(dim, unbiased=False, keepdim=True) + 1e-5).rsqrt()


def attention(q, k, v, allowed):
    weights = (q @ k.mT / 2).exp() * allowed
    return weights / weights.sum(-1, keepdim=True) @ v


DEFINITIONS = {
    "layer norm": (lambda a, b: F.layer_norm(a, (4,), b[0], b[1]), lambda a, b: standardised(a, 1) * b[0] + b[1]),
    "batch norm": (
        lambda a, b: F.batch_norm(a, b[0], b[1] + 4, b[2], b[3]),
        lambda a, b: (a - b[0]) * (b[1] + 4 + 1e-5).rsqrt() * b[2] + b[3],
    ),
    "instance norm": (lambda a, b: F.instance_norm(a[None])[0], lambda a, b: standardised(a, 1)),
    "group norm": (
        lambda a, b: F.group_norm(a[None], 2, b[0], b[1])[0],
        lambda a, b: standardised(a.view(2, 8), 1).view(4, 4) * b[0, :, None] + b[1, :, None],
    ),
    "masked attention": (
        lambda a, b: F.scaled_dot_product_attention(a[None, None], b[None, None], a[None, None], MASK)[0, 0],
        lambda a, b: attention(a, b, a, MASK),
    ),
    "causal attention": (
        lambda a, b: F.scaled_dot_product_attention(*(x[None, None] for x in (a, b, a)), is_causal=True)[0, 0],
        lambda a, b: attention(a, b, a, torch.ones(4, 4).tril()),
    ),
    "a maximum sees a set": (lambda a, b: a.amax(1), lambda a, b: torch.cat([a.flip(1), a[:, :2]], 1).amax(1)),
    "a scattered maximum is a maximum": (
        lambda a, b: a.amax(0),
        lambda a, b: b.index_reduce(0, torch.zeros(4, dtype=torch.long), a, "amax", include_self=False)[0],
    ),
    "a sort sees a multiset": (lambda a, b: a.sort().values, lambda a, b: a.flip(1).topk(4).values.flip(1)),
}


def in_floats(function, *arrays):
    with default_dtype(torch.float64):
        return function(*(torch.tensor(array) for array in arrays)).to_dense().double().numpy()


def residues_of(fractions, draws):
    """In Montgomery's form, by Python's integers."""
    return [[x.numerator * pow(x.denominator, -1, p) * 2**64 % p for x in fractions] for p in draws.primes]


def as_fractions(floats):
    """Every result here has a small denominator, so its float names it."""
    fractions = [Fraction(x).limit_denominator(10**5) for x in floats.ravel().tolist()]
    assert np.allclose(np.array(fractions, float), floats.ravel(), rtol=1e-13, atol=1e-13)
    return fractions


@pytest.mark.parametrize("learned", [True, False])
@pytest.mark.parametrize("name", RATIONAL)
def test_a_rational_operator_gives_the_residues_of_the_exact_fractions(name, learned, on_residues, draws):
    expected = in_floats(RATIONAL[name], A, B)
    value = on_residues(RATIONAL[name], A, B, learned=learned)
    assert value.shape == expected.shape
    assert value.residues.reshape(draws.count, -1).tolist() == residues_of(as_fractions(expected), draws)


@pytest.mark.parametrize("name", FIXED)
def test_what_depends_on_no_weight_is_decided_as_in_exact_arithmetic(name, on_residues, draws):
    # Some multiple of 1/49 is rounded, so PyTorch's own answer for the ties is not the exact one.
    expected = np.ones((4, 4)) if name == "ties after rounding" else in_floats(FIXED[name], A, B)
    value = on_residues(FIXED[name], A, B, learned=False)
    assert value.residues.reshape(draws.count, -1).tolist() == residues_of(as_fractions(expected), draws)


@pytest.mark.parametrize("name", RANDOM)
def test_a_random_function_gives_equal_residues_only_where_the_floats_are_equal(name, on_residues):
    rng = np.random.default_rng(1)
    seen = {}
    for _ in range(40):
        inputs = np.stack([A, B])
        inputs[tuple(rng.integers(inputs.shape))] = rng.choice([-3, -1, 0.5, 1, 3])
        floats = in_floats(RANDOM[name], *inputs).ravel()
        residues = on_residues(RANDOM[name], *inputs).residues.reshape(2, -1)
        for residue, value in zip(map(tuple, residues.T), floats, strict=True):
            assert seen.setdefault(residue, value) == pytest.approx(value, abs=1e-6)
    assert len({round(value, 6) for value in seen.values()}) > 1


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_layer_equals_its_definition(name, on_residues):
    layer, definition = DEFINITIONS[name]
    assert np.allclose(in_floats(layer, A, B), in_floats(definition, A, B))
    assert np.array_equal(on_residues(layer, A, B).residues, on_residues(definition, A, B).residues)


def caught(a, b):
    try:
        return a * a.sum().item()
    except Exception:
        return a


REFUSED = [
    ("aten.linalg_eigh|aten._linalg_eigh", "does not cover", lambda a, b: torch.linalg.eigvalsh(a)),
    ("aten._fft_r2c", "does not cover", lambda a, b: torch.fft.rfft(torch.ones(4)).real),
    ("aten.round", "with the arguments", lambda a, b: a.round(decimals=1)),
    ("aten.index", "takes an index", lambda a, b: a[b[0].topk(2).indices]),
    ("aten.index", "takes an index", lambda a, b: a[b > 0]),
    ("aten.gather", "takes an index", lambda a, b: a.gather(1, b.max(1, keepdim=True).indices)),
    ("aten.index_select", "takes an index", lambda a, b: a.index_select(0, (b[0] > 0).long())),
    ("aten._to_sparse", "takes an index", lambda a, b: a.relu().to_sparse()),
    ("aten._to_copy", "casts to an integer", lambda a, b: a.long()),
    ("aten.argmax", "reads out", lambda a, b: a.argmax()),
    ("aten.argmin", "reads out", lambda a, b: a.argmin()),
    ("aten.nonzero", "reads out", lambda a, b: a.nonzero()),
    ("aten._unique2", "reads out", lambda a, b: a.unique()),
    ("aten.unique_dim", "reads out", lambda a, b: a.unique(dim=0)),
    ("aten.unique_consecutive", "reads out", lambda a, b: a.unique_consecutive()),
    ("aten.bucketize", "reads out", lambda a, b: torch.bucketize(a, torch.arange(3.0))),
    ("aten.searchsorted", "reads out", lambda a, b: torch.searchsorted(torch.arange(3.0), a)),
    ("aten.equal", "reads out", lambda a, b: a * torch.equal(a, b)),
    ("aten.allclose", "reads out", lambda a, b: a * torch.allclose(a, b)),
    ("aten._local_scalar_dense", "reads out", lambda a, b: torch.arange(a.abs().sum())),
    ("item()", "reads out", caught),
    ("item()", "reads out", lambda a, b: a * (torch.ones(()) / 3).item()),
    ("__bool__()", "reads out", lambda a, b: a if a.sum() > 0 else b),
    ("tolist()", "reads out", lambda a, b: torch.tensor(a.tolist())),
    ("numpy()", "reads out", lambda a, b: torch.from_numpy(a.numpy())),
    ("__array__()", "reads out", lambda a, b: torch.from_numpy(np.tanh(np.asarray(a)))),
    ("tensor()", "reads out", lambda a, b: torch.tensor([a.sum(), b.sum()])),
    ("__index__()|__float__()", "reads out", lambda a, b: torch.DoubleTensor([a.sum()])),
    ("apply_()", "reads out", lambda a, b: a.apply_(math.tanh)),
    ("aten.add", "another type", lambda a, b: a.view(torch.int64) + 1),
    ("aten.add", "truth values", lambda a, b: (a > 0) + (b > 0)),
    ("aten.bitwise_and", "bits", lambda a, b: (a > 0).sum() & 1),
    ("aten.masked_fill", "infinity", lambda a, b: a.masked_fill(b > 0, -INF)),
    ("aten.div", "infinity", lambda a, b: a / torch.zeros(4)),
    ("aten.linalg_inv_ex", "singular", lambda a, b: torch.linalg.inv_ex(a[:1].expand(4, 4))[0]),
    ("aten.mm", "infinity", lambda a, b: a @ torch.full((4, 4), INF)),
    ("aten.isnan", "whether a value is finite", lambda a, b: a.sqrt().isnan()),
    ("aten.nan_to_num", "whether a value is finite", lambda a, b: (a / b).nan_to_num()),
    ("aten.isnan", "whether a value is finite", lambda a, b: torch.full((2,), -2.0).log().isnan()),
    ("aten.ne", "may be NaN", lambda a, b: (a * b.relu() / b.relu()).ne(a)),
    ("aten.gt", "may be NaN", lambda a, b: a * b.relu() / b.relu() > 0),
    ("aten.sign", "may be NaN", lambda a, b: (a.log() * 0).sign()),
    ("aten.sort", "may be NaN", lambda a, b: (a / b).sort()),
    ("aten.nansum", "whether a value is finite", lambda a, b: a.log().nansum()),
    ("aten.cumprod", "may be NaN", lambda a, b: (a * b / b).cumprod(0)),
    ("aten.cumprod", "not finite", lambda a, b: a.masked_fill(MASK, INF).cumprod(0)),
    ("aten.fmax", "does not cover", lambda a, b: a.fmax(b)),
    ("aten._embedding_bag_forward_only", "may be NaN", lambda a, b: bags(a.log(), "max")),
    ("aten.mul", "may overflow", lambda a, b: (a > 0).int() * 2**20 * 2**20),
    ("aten.rrelu_with_noise", "random numbers", lambda a, b: F.rrelu(a, training=True)),
    ("aten.rand_like", "random numbers", lambda a, b: torch.rand_like(a)),
    ("aten.bernoulli_", "random numbers", lambda a, b: F.dropout(a)),
    ("aten.normal_", "random numbers", lambda a, b: nn.init.normal_(torch.empty(3))),
]


@pytest.mark.parametrize(("operator", "reason", "function"), REFUSED)
def test_what_cannot_be_followed_is_refused_by_name(operator, reason, function, on_residues):
    with pytest.raises(ExactRunStopped) as stop:
        on_residues(function, A, B)
    assert stop.value.operator in operator.split("|")
    assert reason in stop.value.reason


def test_every_rule_of_the_table_is_tested(on_residues, monkeypatch):
    applied, by_rule = set(), OperatorCall.by_rule

    def recording(call, operands):
        applied.add(call.signature.key)
        return by_rule(call, operands)

    monkeypatch.setattr(OperatorCall, "by_rule", recording)
    for function in (*RATIONAL.values(), *RANDOM.values()):
        on_residues(function, A, B)
    for function in FIXED.values():
        on_residues(function, A, B, learned=False)
    refused = {operator.removeprefix("aten.") for operator, _, _ in REFUSED}
    own = {name for name, operator in OPERATORS.items() if operator.rule and hasattr(aten, name)}
    assert own - applied - refused == set()


def test_a_decomposition_that_computes_something_else_is_not_trusted(on_residues, monkeypatch):
    monkeypatch.setitem(decomposition_table, aten.cumprod.default, torch.cumsum)
    with pytest.raises(ExactRunStopped, match="another result"):
        on_residues(lambda a: a.cumprod(0), A)


def test_the_part_of_a_joined_tensor_that_no_weight_reached_can_still_be_an_index(on_residues):
    def by_label(a, b):
        return b[torch.cat([torch.eye(4).flip(0), a], 1)[:, :4].argmax(1)]

    assert np.array_equal(on_residues(by_label, A, B).residues, on_residues(lambda a, b: b.flip(0), A, B).residues)


def test_a_comparison_too_close_for_the_floats_is_not_taken_from_them(on_residues):
    assert not on_residues(lambda a: a / 3 + 1e-20 > a / 3, A, learned=False).fixed


def test_a_comparison_of_a_value_that_may_be_undefined_is_no_tie(on_residues):
    assert not on_residues(lambda a: a.log() != a.log(), A).fixed


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a / (a.square().mean(0) + 1e-5).sqrt(),
        lambda a: F.normalize(a),
        lambda a: a / (a * a + 1),
        lambda a: a.clamp(min=1e-5).sqrt() * a,
        lambda a: a / (a.relu() + 1).log().exp(),
        lambda a: a.exp() / a.exp().sum(0),
    ],
)
def test_a_division_by_what_is_always_positive_leaves_a_value_defined(function, on_residues):
    assert not on_residues(function, A).partial


@pytest.mark.parametrize(
    "divisor",
    [
        lambda a: a.relu(),
        lambda a: a.square().sum(0),
        lambda a: a.exp() - 1,
        lambda a: a.clamp(min=1).neg() + 5,
        lambda a: a.exp().index_put((ROWS[:1],), a[0]),
        lambda a: a.exp() + torch.zeros(4, 4).index_add(0, ROWS, a),
    ],
)
def test_a_division_by_what_may_vanish_does_not(divisor, on_residues):
    assert on_residues(lambda a: a / divisor(a), A).partial
