"""Follow a witness of `lgpe check` as a reader would: paste its code, and do what its comment says.

Each function in `_RECIPES` gets the design, a maker of new modules, the pasted graphs and the parts of the comment.
It returns whether the fault shows, in float32.
"""

import json
import re
from functools import partial

import torch
from torch_geometric.data import Batch, Data

from . import plain

_NOISE = 3e-6
"""The share of an output's size that rounding in float32 may take."""
_RANDOM_DRAWS = 6
_ROW_COUNTS = {
    "graph": lambda data: 1,
    "node": lambda data: data.num_nodes,
    "link": lambda data: data.edge_label_index.size(1) if "edge_label_index" in data else 0,
}


def shows_its_fault(design, witness):
    graphs = eval(witness, {"torch": torch, "Data": Data})
    comment = witness.split("  # ", 1)[1]
    in_width = None if design.has_example else graphs[0].x.size(1)  # A lazy layer takes the width that lgpe chose.
    makers = [partial(plain.new_module, design, in_width)]
    if "with random weights" in comment:
        makers = [partial(_with_random_weights, makers[0], draw) for draw in range(_RANDOM_DRAWS)]
    for pattern, follow in _RECIPES.items():
        if match := re.match(pattern, comment):
            return any(follow(design, new, graphs, *match.groups()) for new in makers)
    raise ValueError(f"no reader for the recipe {comment!r}")


def _with_random_weights(new, draw):
    return plain.randomise(new(), draw)


def _outputs(module, graphs):
    """None if the module raises, or if an output is not finite."""
    try:
        outputs = plain.run(module, graphs)
    except (RuntimeError, IndexError):
        return None
    return outputs if all(output.isfinite().all() for output in outputs) else None


def _differ(first, second):
    if not first.numel():  # A graph of one node has no links.
        return False
    size = max(first.abs().max(), second.abs().max())
    return bool((first - second).abs().max() > _NOISE * size)


def _runs_differ(first, second):
    if first is None or second is None:
        return first is not second
    return any(_differ(a, b) for a, b in zip(first, second, strict=True))


def _selected(design, outputs, rows_by_level):
    """Some rows of each output. All outputs after the first have a row for each node."""
    if outputs is None:
        return None
    return [output[rows_by_level["node" if place else design.level]] for place, output in enumerate(outputs)]


def _breaks(design, new, graphs):
    return _outputs(new(), graphs) is None


def _gradient_breaks(design, new, graphs):
    module = new()
    outputs = _outputs(module, graphs)
    if outputs is None:
        return False
    sum(output.sum() for output in outputs).backward()
    return any(not weight.grad.isfinite().all() for weight in module.parameters() if weight.grad is not None)


def _changes_on_the_same_tensors(design, new, graphs):
    module, batch = new(), Batch.from_data_list(graphs)
    return _runs_differ(plain.call(module, batch), plain.call(module, batch))


def _changes_when_repeated(design, new, graphs, times):
    module = new()
    first = _outputs(module, graphs)
    return any(_runs_differ(first, _outputs(module, graphs)) for _ in range(int(times or 2) - 1))


def _remembers(design, new, graphs):
    used = new()
    plain.run(used, graphs[1:])
    return _runs_differ(_outputs(new(), graphs[:1]), _outputs(used, graphs[:1]))


def _changes_by_training_mode(design, new, graphs, passes):
    module = new()
    before = _outputs(module, graphs)
    for _ in range(int(passes) if passes.isdigit() else 1):
        plain.run(module.train(), graphs)
    statistics = {name: buffer for name, buffer in new().named_buffers() if ".running_" in name}
    module.load_state_dict(statistics, strict=False)  # They count as weights.
    return _runs_differ(before, _outputs(module.eval(), graphs))


def _changes_when_renumbered(design, new, graphs, numbers):
    numbers = torch.tensor(json.loads(numbers))
    first, second = graphs
    assert torch.equal(first.x, second.x[numbers]), "the features were not renumbered as the comment says"
    assert _arcs(numbers[first.edge_index]) == _arcs(second.edge_index), "nor were the arcs"
    in_first_order = {"node": numbers, "graph": slice(None), "link": slice(None)}
    return _runs_differ(_outputs(new(), [first]), _selected(design, _outputs(new(), [second]), in_first_order))


def _arcs(edge_index):
    return sorted(edge_index.T.tolist())


def _two_graphs_differ(design, new, graphs):
    first, second = graphs
    assert torch.equal(first.x, second.x) and _arcs(first.edge_index) == _arcs(second.edge_index)
    return _runs_differ(_outputs(new(), [first]), _outputs(new(), [second]))


def _changes_in_company(design, new, graphs, place):
    graph, *company = graphs
    earlier, later = company[: int(place)], company[int(place) :]
    own_rows = {}
    for level, row_count in _ROW_COUNTS.items():
        start = sum(map(row_count, earlier))
        own_rows[level] = slice(start, start + row_count(graph))
    alone, shared = _outputs(new(), [graph]), _outputs(new(), [*earlier, graph, *later])
    return _runs_differ(alone, _selected(design, shared, own_rows))


def _neither_stays_nor_moves(new, graphs, move):
    before, after = graphs[: len(graphs) // 2], graphs[len(graphs) // 2 :]
    for first, second in zip(before, after, strict=True):
        assert torch.allclose(move(first.pos), second.pos, atol=1e-4), "pos was not moved as the comment says"
    outputs = zip(_outputs(new(), before), _outputs(new(), after), strict=True)
    return any(_differ(a, b) and (a.size(-1) != 3 or _differ(move(a), b)) for a, b in outputs)


def _changes_when_turned(design, new, graphs, numerators, denominator):
    matrix = torch.tensor(json.loads(numerators)) / int(denominator)

    def turn(rows):
        return rows @ matrix.T if rows.dim() == 2 else matrix @ rows @ matrix.T

    return _neither_stays_nor_moves(new, graphs, turn)


def _changes_when_shifted(design, new, graphs, shift):
    return _neither_stays_nor_moves(new, graphs, lambda rows: rows + torch.tensor(json.loads(shift)))


_RECIPES = {
    r"run the model on it": _breaks,
    r"run them as one batch: backward\(\)": _gradient_breaks,
    r"run it twice on the same tensors": _changes_on_the_same_tensors,
    r"run it (?:twice|(\d+) times)": _changes_when_repeated,
    r"run the first on a new model, and on one that has run the second": _remembers,
    r"run it before and after (\w+) .*in training mode": _changes_by_training_mode,
    r"one graph, and the same renumbered (\[.*?\])": _changes_when_renumbered,
    r"one graph, with its (?:arcs in two orders|links both ways round)": _two_graphs_differ,
    r"run the first alone, and in a batch with the rest in which it has the place (\d+)": _changes_in_company,
    r"one graph, and the same after .*\bape\b": _two_graphs_differ,
    r".*, and the same after .* by the matrix (\[\[.*?\]\]) / (\d+)": _changes_when_turned,
    r".*, and the same after .* by (\[.*?\])": _changes_when_shifted,
}
