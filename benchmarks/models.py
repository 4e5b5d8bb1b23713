"""Time the ceilings of real models, with the checks at their start, beside a plain pass; and time `check`.

python benchmarks/models.py gin census
"""

import os

from lgpe_cli.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import gc
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from real_size_models import Gin, Gine, Gps, Subgraph
from reference_models import gin, ppgn
from timing import timed
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GIN, GATConv

import lgpe_cli
from lgpe_cli.models.batch import dense_batch
from lgpe_cli.output.tables import Row, Table, render
from lgpe_cli.residues.precision import default_dtype

_ALONE = "--in-this-process"


def seconds_of(work: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()  # The imports leave a full collection due, which would fall on one side or the other by chance.
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def load_kernels() -> None:
    lgpe_cli.compare("cycle:99", "cycle:99", "m", model={"m": partial(gin, width=64)})


def beside(module: nn.Module, batches: Sequence[Any], ceiling: Callable[[], str], target: float) -> Row:
    """The plain pass runs before and after, on batches that are ready, and the quicker of the two counts."""

    def plain() -> None:
        with torch.no_grad(), default_dtype(next(module.parameters()).dtype):
            for batch in batches:
                module(batch)

    module.eval()
    load_kernels()
    before, _ = seconds_of(plain)
    seconds, result = seconds_of(ceiling)
    floats = min(before, seconds_of(plain)[0])
    times = {"plain s": floats, "lgpe s": seconds, "ratio": seconds / floats}
    return {name: round(value, 1) for name, value in times.items()} | {"target": target, "result": result}


def brec_as_data() -> list[Data]:
    return [
        Data(torch.ones(graph.n, 1), torch.tensor(np.concatenate([graph.edges, graph.edges[:, ::-1]]).T).long())
        for graph in lgpe_cli.read_graphs("brec")
    ]


def on_brec(factory: Callable[[int, int], nn.Module]) -> str:
    table = lgpe_cli.run_pairs("brec", ["m"], model={"m": lambda in_dim, out_dim: factory(in_dim, out_dim)})
    return f"{table.distinguished.sum()} pairs, {table.confirmed.sum()} confirmed"


def sparse_model(factory: Callable[[int, int], nn.Module], target: float = 4) -> Row:
    """Beside float32, with a pair to a batch."""
    graphs = brec_as_data()
    batches = [Batch.from_data_list(graphs[i : i + 2]) for i in range(0, len(graphs), 2)]
    return beside(factory(1, 16), batches, partial(on_brec, factory), target)


def dense_model() -> Row:
    """Beside float64, graph by graph. Version 0.2.0 took 25.3 times as long as that, and the target is half."""
    batches = [
        dense_batch([{"num_nodes": len(g.x), "edge_index": g.edge_index, "ape": g.x[:, :0].double()}], {})
        for g in brec_as_data()
    ]
    return beside(ppgn(1, 16).double(), batches, partial(on_brec, ppgn), target=12.7)


def census(outputs: int) -> Row:
    """Beside float32, in batches of 128. With one output the molecules lie too close together for float32."""
    path = Path(os.environ.get("LGPE_DATA_MIRROR", ""), "zinc-standin", "train.npz")
    if not path.exists():
        return {"result": "LGPE_DATA_MIRROR has no zinc-standin/train.npz"}
    with np.load(path) as file:
        arrays = {name: torch.tensor(file[name]).long() for name in file}
    nodes, arcs = (arrays[name].diff().tolist() for name in ("node_ptr", "edge_ptr"))
    columns = (
        arrays["atom_type"][:, None].split(nodes),
        arrays["edge_index"].split(arcs, 1),
        arrays["bond_type"].split(arcs),
    )
    molecules = list(map(Data, *columns))
    batches = [Batch.from_data_list(molecules[i : i + 128]) for i in range(0, len(molecules), 128)]
    module = Gine(outputs)
    return beside(module, batches, lambda: f"{lgpe_cli.census(molecules, 'm', model={'m': module}).classes} classes", 4)


def by_itself(work: Callable[[], str], target_seconds: float | None = None) -> Row:
    load_kernels()
    seconds, result = seconds_of(work)
    return {"lgpe s": round(seconds, 1), "target s": target_seconds, "result": result}


def checked(source: Any) -> str:
    return f"{(lgpe_cli.check(source)['result'] == 'fails').sum()} checks fail"


def five_benchmarks() -> str:
    return f"failures: {lgpe_cli.run_benchmarks('m', model={'m': Gin}).failures.tolist()}"


def large_graph() -> Row:
    """100,000 nodes of degree 10. Floats tell none of them apart, so the exact run has them all."""
    nodes, steps = torch.arange(100_000), torch.tensor([1, 7, 50, 333, 4_001])
    arcs = torch.stack([nodes.repeat_interleave(len(steps)), (nodes[:, None] + steps).flatten() % len(nodes)])
    graph = Data(torch.ones(len(nodes), 1), torch.cat([arcs, arcs.flip(0)], dim=1))
    model = {"m": GIN(1, 16, 3)}
    return by_itself(lambda: f"{lgpe_cli.census([graph], 'm', model=model, level='node').classes} classes")


JOBS: dict[str, Callable[[], Row]] = {
    "gin": partial(sparse_model, Gin),
    "gps": partial(sparse_model, Gps),
    "subgraph": partial(sparse_model, Subgraph, target=3),
    "ppgn": dense_model,
    "census": partial(census, 16),
    "census-one-output": partial(census, 1),
    "large-graph": large_graph,
    "run-benchmarks": partial(by_itself, five_benchmarks, 15),
    "check-layer": partial(by_itself, partial(checked, GATConv), 3),
    "check-gin": partial(by_itself, partial(checked, Gin), 15),
    "check-gps": partial(by_itself, partial(checked, Gps), 15),
    "check-subgraph": partial(by_itself, partial(checked, Subgraph), 15),
}


def measure(job: str) -> Row:
    """In a process of its own, for its peak memory."""
    done = timed([sys.executable, __file__, _ALONE, job])
    return {"job": job, **json.loads(done.output), "peak MB": done.megabytes}


def main(arguments: list[str]) -> None:
    if arguments[:1] == [_ALONE]:
        print(json.dumps(JOBS[arguments[1]]()))
    else:
        print(f"## models\n\n{render(Table([measure(job) for job in arguments or JOBS]), 'markdown')}")


if __name__ == "__main__":
    main(sys.argv[1:])
