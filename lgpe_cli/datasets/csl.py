"""CSL: 15 relabellings of each of ten circulant graphs on 41 nodes (Murphy et al.), generated from the definition."""

from pathlib import Path

import numpy as np

from lgpe_cli import formats
from lgpe_cli.datasets.download import data_folder
from lgpe_cli.graphs import families
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.support.files import atomic

SKIPS = (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
COPIES = 15


def load() -> Collection:
    """The 150 graphs. Graph i has the class i // 15, which is its target."""
    rng, targets = np.random.default_rng(41), np.repeat(np.arange(len(SKIPS)), COPIES)
    originals = [families.csl(skip) for skip in SKIPS]
    return Collection.of((originals[target].shuffled(rng) for target in targets), targets)


def download(data_dir: Path | None = None, source: str | None = None) -> Path:
    """Write the set for other programs to read. Nothing is fetched, so `source` has no part in it."""
    folder, graphs = data_folder(data_dir) / "csl", load()
    with atomic(folder / "csl.g6") as stream:
        stream.write(formats.write(graphs, "graph6"))
    with atomic(folder / "labels.txt") as stream:
        stream.write("".join(f"{i // COPIES}\n" for i in range(len(graphs))).encode())
    return folder
