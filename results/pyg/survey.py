"""Check each of PyTorch Geometric's layers, aggregations and models, and confirm each failure in plain PyTorch.

python results/pyg/survey.py results/pyg [NAME ...]

With names, only the rows of those classes are made again.
"""

import csv
import sys
import warnings
from pathlib import Path
from typing import Any

import networkx as nx
import torch
import torch_geometric
from catalogue import DOCUMENTED, LEFT_OUT, WIDTH, Entry, layers, structural_transforms, with_features, with_types
from torch import nn
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.nn import GraphConv
from torch_geometric.utils import from_networkx
from witnesses import CLEAR_CHANGE, plain_call, plain_change

import lgpe_cli

CHECKS = ["runs", "finite", "gradients", "repeatable", "node-order", "arc-order", "batch", "rotation", "translation"]
CHECK_COLUMNS = ["name", "family", *CHECKS, "evidence", "strength", "ceiling", "unconfirmed", "version", "note"]
FAILURE_COLUMNS = ["name", "check", "documented", "change", "change_in_plain_pytorch", "where", "witness"]


class AfterConvolution(nn.Module):
    """A layer that may have no weights of its own, on features that have some."""

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self.entry, self.convolution, self.layer = entry, GraphConv(WIDTH, WIDTH), entry.build()

    def forward(self, batch: Batch) -> Any:
        batch.x = self.convolution(batch.x, batch.edge_index).tanh()
        return plain_call(self.entry, self.layer, batch)


def example(entry: Entry) -> Data | HeteroData:
    graph = from_networkx(nx.wheel_graph(16))
    graph = with_features(graph, entry.needs, torch.arange(graph.num_nodes))
    return with_types(graph) if entry.is_typed else graph


def plain_graphs(entry: Entry) -> list[Data] | list[HeteroData]:
    """Small graphs with constant features and with two kinds of node, among them regular ones and two copies of one."""
    triangle = nx.cycle_graph(3)
    regular = [triangle, nx.disjoint_union(triangle, triangle), nx.cycle_graph(6), nx.complete_bipartite_graph(3, 3)]
    others = [nx.complete_graph(4), nx.circular_ladder_graph(3), nx.star_graph(3), *map(nx.path_graph, (4, 7, 8))]
    graphs = [from_networkx(nx.Graph(g.edges)) for g in (*regular, *others)]
    kind_counts = [max(g.num_nodes for g in graphs)] if "pos" in entry.needs else [1, 2]  # No two share a place.
    graphs = [with_features(g, entry.needs, torch.arange(g.num_nodes) % n) for n in kind_counts for g in graphs]
    # Only whole numbers carry no rounding, and so allow a ceiling with generic evidence.
    graphs = [graph.apply(lambda x: (4 * x).ceil() if x.is_floating_point() else x) for graph in graphs]
    return list(map(with_types, graphs)) if entry.is_typed else graphs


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
        change = plain_change(entry, name, found["witness"], found["where"])
        said = {"change": found["change"], "change_in_plain_pytorch": float(f"{change:.2g}"), "where": found["where"]}
        documented = DOCUMENTED.get((entry.name, name), "")
        failures.append(
            {"name": entry.name, "check": name, "documented": documented, **said, "witness": found["witness"]}
        )
    return row, failures


def survey(entry: Entry) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The entry's row of checks.csv, and its rows of failures.csv."""
    row = {"name": entry.name, "family": entry.family}
    try:
        results, failures = checks(entry)
    except (ImportError, lgpe_cli.InputError) as error:
        if "ImportError" not in f"{type(error).__name__} {error}":
            raise
        return row | {"note": "left out: it needs a compiled extension"}, []
    return row | results | ceiling(entry), failures


def replace_rows(path: Path, name: str, rows: list[dict[str, Any]], columns: list[str], order: list[str]) -> None:
    """Put these rows in place of those that the file has for the name. `order` lists all names."""
    kept = []
    if path.exists():
        with path.open(newline="", encoding="utf-8") as file:
            kept = [row for row in csv.DictReader(file) if row["name"] != name and row["name"] in order]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(kept + rows, key=lambda row: order.index(row["name"])))


def main(folder: str, *names: str) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    Path(folder).mkdir(parents=True, exist_ok=True)
    entries = {entry.name: entry for entry in layers() + structural_transforms()}
    order, unconfirmed = [*entries, *LEFT_OUT], []
    for name in names or order:
        row, failures = survey(entries[name]) if name in entries else ({"note": f"left out: {LEFT_OUT[name]}"}, [])
        row |= {"name": name, "version": torch_geometric.__version__}
        print(row, file=sys.stderr)
        replace_rows(Path(folder, "checks.csv"), name, [row], CHECK_COLUMNS, order)
        replace_rows(Path(folder, "failures.csv"), name, failures, FAILURE_COLUMNS, order)
        unconfirmed += [f"{name} ({f['check']})" for f in failures if f["change_in_plain_pytorch"] <= CLEAR_CHANGE]
    if unconfirmed:
        sys.exit(f"plain PyTorch does not show these failures: {', '.join(unconfirmed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
