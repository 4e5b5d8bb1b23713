"""Check each of PyTorch Geometric's layers, aggregations and models, and confirm each failure in plain PyTorch.

python results/pyg/survey.py results/pyg [NAME ...]
"""

import csv
import inspect
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import networkx as nx
import torch
import torch_geometric
from catalogue import DOCUMENTED, LEFT_OUT, WIDTH, Entry, layers, structural_transforms, with_features
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GraphConv
from torch_geometric.utils import from_networkx, to_dense_adj, to_dense_batch

import lgpe_cli

CHECKS = ("repeatable", "node-order", "arc-order", "batch", "rotation", "translation")
SMALLEST_CHANGE = 1e-9
WEIGHTS_TRIED = 8


class AfterConvolution(nn.Module):
    """A layer that may have no weights of its own, on features that have some."""

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry, self.convolution, self.layer = entry, GraphConv(WIDTH, WIDTH), entry.build()

    def forward(self, batch: Batch) -> Any:
        batch.x = self.convolution(batch.x, batch.edge_index).tanh()
        return plain_call(self.entry, self.layer, batch)


def example(entry: Entry) -> Data:
    graph = from_networkx(nx.wheel_graph(16))
    return with_features(graph, entry.needs, torch.arange(graph.num_nodes))


def plain_graphs(entry: Entry) -> list[Data]:
    """Small graphs with constant features and with two kinds of node, among them regular ones and two copies of one."""
    triangle = nx.cycle_graph(3)
    regular = [triangle, nx.disjoint_union(triangle, triangle), nx.cycle_graph(6), nx.complete_bipartite_graph(3, 3)]
    others = [nx.complete_graph(4), nx.circular_ladder_graph(3), nx.star_graph(3), *map(nx.path_graph, (4, 7, 8))]
    graphs = [from_networkx(nx.Graph(g.edges)) for g in (*regular, *others)]
    if "pos" in entry.needs:  # Two nodes cannot share a place.
        return [with_features(graph, entry.needs, torch.arange(graph.num_nodes)) for graph in graphs]
    return [with_features(g, entry.needs, torch.arange(g.num_nodes) % kinds) for kinds in (1, 2) for g in graphs]


def ceiling(entry: Entry) -> dict[str, Any]:
    """What `census` makes of it: its evidence, or why it is refused; and how many classes floats do not confirm."""
    options = {"model": {"m": entry.build()}, "call": entry.call, "pre_transform": entry.pre_transform}
    if entry.family in ("aggr", "norm", "pool"):
        options = {"model": {"m": AfterConvolution(entry)}}
    try:
        (row,) = lgpe_cli.census(plain_graphs(entry), ["m"], **options).to_dict("records")
    except lgpe_cli.InputError as refusal:
        return {"ceiling": "refused: " + str(refusal).removeprefix("m ").partition(":")[0]}
    return {"ceiling": row["evidence"], "unconfirmed": row["classes"] and row["classes"] - row["confirmed"]}


def checks(entry: Entry) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The entry's row of results, and a row for each of its failures."""
    options = {"call": entry.call, "pre_transform": entry.pre_transform}
    table = lgpe_cli.check(entry.build(), like=example(entry), **options).set_index("check")
    row = {name: table.at[name, "result"] for name in CHECKS}
    row |= {"evidence": table.at["node-order", "evidence"], "strength": table.at["strength", "witness"]}
    failures = []
    for name, found in table[table["result"] == "fails"].iterrows():
        change = plain_change(entry, name, found["witness"])
        said = {"change": found["change"], "change_in_plain_pytorch": float(f"{change:.2g}"), "where": found["where"]}
        documented = DOCUMENTED.get((entry.name, name), "")
        failures.append(
            {"name": entry.name, "check": name, "documented": documented, **said, "witness": found["witness"]}
        )
    return row, failures


def plain_change(entry: Entry, check: str, witness: str) -> float:
    """How far the output moves on a witness, in float32 and with nothing of lgpe's but the witness's text."""
    graphs = eval(witness, {"torch": torch, "Data": Data})
    module = entry.build().eval()
    for _ in range(WEIGHTS_TRIED):
        first, second = _two_runs(entry, module, check, graphs, witness)
        change = float((first - second).abs().nan_to_num(torch.inf).max()) if first.shape == second.shape else torch.inf
        if change > 1e-4:
            break
        for weight in module.parameters():
            weight.data += torch.randn_like(weight) / 2
    return change


def _two_runs(entry: Entry, module: nn.Module, check: str, graphs: list[Data], witness: str) -> tuple[Tensor, Tensor]:
    """Two outputs that ought to be equal."""
    if check == "repeatable":
        for other in graphs[1:]:
            _run(entry, module, [other])
        return _run(entry, entry.build().eval(), graphs[:1]), _run(entry, module, graphs[:1])
    alone = _run(entry, module, graphs[:1])
    if check == "batch":
        place = int(re.findall(r"the place (\d+)", witness)[0])
        rows = _run(entry, module, [*graphs[1 : place + 1], graphs[0], *graphs[place + 1 :]])
        return alone, rows[torch.cdist(alone, rows).argmin(1)]  # The nearest rows, so the change is at least this.
    other = _run(entry, module, graphs[1:])
    if check == "node-order":  # Sorted columns show a change that no reordering of the rows explains.
        return alone.sort(0).values, other.sort(0).values
    return alone, other


def _run(entry: Entry, module: nn.Module, graphs: list[Data]) -> Tensor:
    batch = Batch.from_data_list([entry.pre_transform(g.clone()) if entry.pre_transform else g for g in graphs])
    with torch.no_grad():
        result = plain_call(entry, module, batch)
    result = result[0] if isinstance(result, tuple) else result
    return result.reshape(-1, result.shape[-1] if result.ndim > 1 else 1).float()


def plain_call(entry: Entry, module: nn.Module, batch: Batch) -> Any:
    if entry.call:
        return entry.call(module, batch)
    if entry.pre_transform:
        return module(batch)
    names = inspect.signature(module.forward).parameters
    if "adj" in names:
        x, mask = to_dense_batch(batch.x, batch.batch)
        return module(x, to_dense_adj(batch.edge_index, batch.batch, max_num_nodes=x.shape[1]), mask)
    offered = batch.to_dict() | {"index": batch.batch}
    return module(**{name: offered[name] for name in names if name in offered and name != "ptr"})


def survey(entries: list[Entry]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    rows, failures = [], []
    for entry in entries:
        row: dict[str, Any] = {"name": entry.name, "family": entry.family}
        try:
            results, own = checks(entry)
            row |= results | ceiling(entry)
            failures += own
        except (ImportError, lgpe_cli.InputError) as error:
            if "ImportError" not in f"{type(error).__name__} {error}":
                raise
            row["note"] = "left out: it needs a compiled extension"
        print(row, file=sys.stderr)
        rows.append(row)
    return rows, failures


def write(path: Path, rows: list[dict[str, Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder: str, *names: str) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    rows, failures = survey([entry for entry in layers() + structural_transforms() if not names or entry.name in names])
    rows += [{"name": name, "note": f"left out: {why}"} for name, why in LEFT_OUT.items()]
    Path(folder).mkdir(parents=True, exist_ok=True)
    write(Path(folder, "checks.csv"), [row | {"version": torch_geometric.__version__} for row in rows])
    write(Path(folder, "failures.csv"), failures)


if __name__ == "__main__":
    main(*sys.argv[1:])
