"""Hold lgpe's verdicts on a model against plain PyTorch.

1. No "not distinguished" is overturned by random weights, or by training on the gap.
2. Each `confirmed` shows in float32.
3. No graph is distinguished from its renumbering, whose real features are computed anew.

The items are the graphs of `PAIRS`, or their nodes or links, numbered in the order of one batch.
"""

import copy
from dataclasses import dataclass, field

import torch
from torch_geometric.data import Batch

from lgpe_cli import InputError, RunError, census, run_pairs

from . import plain
from .faults import FAULTS
from .inputs import PAIRS

_DRAWINGS = [drawing for pair in PAIRS.values() for drawing in pair]
_CAUSES_OF_NO_CENSUS = ("floats leave some together",)
_TRAINING_STEPS = 100
_DRAWS_TO_OVERTURN = 3
_DRAWS_TO_CONFIRM = 60
_FLOAT64_NOISE = 1e-8
_FLOAT32_STEP = 2e-7
"""These two are shares of the largest output."""


@dataclass
class Claims:
    """What lgpe says about pairs of items."""

    alike: list[tuple[int, int]] = field(default_factory=list)
    distinguished: list[tuple[int, int]] = field(default_factory=list)
    confirmed: list[tuple[int, int]] = field(default_factory=list)
    confirmed_classes: int = 0
    """A census confirms a number of classes, and does not say which."""


def problems_with_verdicts(design, counts):
    try:
        claims = (_claims_on_graphs if design.level == "graph" else _claims_on_nodes_or_links)(design, counts)
    except InputError as refusal:
        counts["verdicts: models refused"] += 1
        if not design.fault or FAULTS[design.fault].result != "fails":
            yield f"refused: {refusal}"
        return
    yield from problems_with_claims(design, claims)


def problems_with_claims(design, claims):
    if wrong := set(claims.distinguished) & set(renumbered_items(design)):
        yield f"distinguished from its renumbering: the items {sorted(wrong)}"
    if wrong := overturned_by_random_weights(design, claims.alike):
        yield f"overturned by random weights: the items {wrong[:3]}"
    if wrong := overturned_by_training(design, claims.alike):
        yield f"overturned by training: the items {wrong[:3]}"
    if not confirmations_show(design, claims):
        yield f"confirmed, and not shown in float32: {claims.confirmed or claims.confirmed_classes}"


def _claims_on_graphs(design, counts):
    pairs = [tuple(map(design.inputs.data, pair)) for pair in PAIRS.values()]
    table = run_pairs(pairs, "generated", model={"generated": design.build()}, pe=design.inputs.encoding)
    claims = Claims()
    for row in table.to_dict("records"):
        items = 2 * row["pair"], 2 * row["pair"] + 1
        if row["distinguished"] is True:
            verdict = "confirmed" if row["confirmed"] is True else "distinguished, not confirmed"
            claims.distinguished.append(items)
            claims.confirmed += [items] if verdict == "confirmed" else []
        elif row["distinguished"] is False:
            verdict = "not distinguished"
            claims.alike.append(items)
        else:
            verdict = "undecided"
        counts[f"pairs of graphs: {verdict}"] += 1
    return claims


def _claims_on_nodes_or_links(design, counts):
    graphs = [design.inputs.data(drawing) for drawing in _DRAWINGS]
    try:
        found = census(
            graphs, "generated", model={"generated": design.build()}, pe=design.inputs.encoding, level=design.level
        )
    except RunError as error:
        if not any(cause in str(error) for cause in _CAUSES_OF_NO_CENSUS):
            raise
        counts["nodes and links: censuses undecided"] += 1
        return Claims()
    labels = found.labels.tolist()
    claims = Claims(confirmed_classes=found.confirmed or 0)
    claims.alike = [(labels.index(label), item) for item, label in enumerate(labels) if label >= 0]
    claims.alike = [(first, item) for first, item in claims.alike if first != item]
    claims.distinguished = [(a, b) for a, b in renumbered_items(design) if labels[a] != labels[b] >= 0 <= labels[a]]
    counts["nodes and links: not distinguished from an earlier one"] += len(claims.alike)
    counts["nodes and links: classes confirmed"] += claims.confirmed_classes
    counts["nodes and links: with no class"] += sum(label < 0 for label in labels)
    return claims


def renumbered_items(design):
    """The items of the last pair of graphs, each with its copy."""
    order = PAIRS["renumbered"][1].order
    if design.level == "node":
        start = sum(len(drawing.graph) for drawing in _DRAWINGS[:-2])
        return [(start + node, start + len(order) + place) for place, node in enumerate(order)]
    per_graph = 2 if design.level == "link" else 1
    start = per_graph * (len(_DRAWINGS) - 2)
    return [(start + item, start + per_graph + item) for item in range(per_graph)]


def _batch(design, dtype):
    return Batch.from_data_list([design.inputs.encoded_data(drawing, dtype) for drawing in _DRAWINGS])


def _rows(module, batch):
    """A verdict is about the first output, and any others of real numbers with a row for the same items."""
    first, *others = plain.call(module, batch)
    alike = [other.flatten(1) for other in others if other.is_floating_point() and other.shape[:1] == first.shape[:1]]
    return torch.cat([first, *alike], 1)


def _rows_in_float64(module, batch):
    return _rows(copy.deepcopy(module).double(), batch).detach()


def _separated(module, batch, pairs):
    """The pairs with a gap in float64, where neither the features nor the arithmetic have float32's rounding."""
    rows = _rows_in_float64(module, batch)
    noise = _FLOAT64_NOISE * rows.nan_to_num(0, 0, 0).abs().max().clamp(min=1)
    return [(a, b) for a, b in pairs if (rows[a] - rows[b]).abs().max() > noise]


def overturned_by_random_weights(design, alike):
    module, batch = plain.new_module(design), _batch(design, torch.float64)
    for draw in range(_DRAWS_TO_OVERTURN if alike else 0):
        if separated := _separated(plain.randomise(module, draw), batch, alike):
            return separated
    return []


def overturned_by_training(design, alike):
    """Train the module as it was built, in float32. The loss is a signed gap, since a square has no slope at 0."""
    if not alike:
        return []
    module, batch = plain.new_module(design), _batch(design, torch.float32)
    first, second = torch.tensor(alike).T
    directions = torch.randn(len(alike), _rows(module, batch).size(1), generator=torch.Generator().manual_seed(0))
    optimiser = torch.optim.Adam(module.parameters(), lr=0.01, fused=True)
    for _ in range(_TRAINING_STEPS):
        rows = _rows(module, batch)
        optimiser.zero_grad()
        (directions * (rows[first] - rows[second])).sum().backward()
        optimiser.step()
    return _separated(module, _batch(design, torch.float64), alike)


def confirmations_show(design, claims):
    """Whether random weights give a gap in float32 that is no noise, as float64 gives nearly the same."""
    module = plain.new_module(design)
    batch32, batch64 = _batch(design, torch.float32), _batch(design, torch.float64)
    shown = False
    for draw in range(_DRAWS_TO_CONFIRM):
        plain.randomise(module, draw)
        rows32, rows64 = _rows(module, batch32).detach(), _rows_in_float64(module, batch64)
        gaps32, gaps64 = rows32[:, None] - rows32[None], rows64[:, None] - rows64[None]
        is_visible = gaps64.abs() > _FLOAT32_STEP * rows64.abs()
        shown = shown | (is_visible & ((gaps32 - gaps64).abs() < gaps64.abs() / 4)).any(-1)
        classes = len(shown.unique(dim=0))
        if all(shown[a, b] for a, b in claims.confirmed) and classes >= claims.confirmed_classes:
            return True
    return False
