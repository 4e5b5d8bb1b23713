"""EXP, SR25 and graph8c: the benchmarks that are published as one file of text each."""

from dataclasses import dataclass, replace
from pathlib import Path

from lgpe_cli import formats
from lgpe_cli.datasets.download import fetch
from lgpe_cli.formats import ReadOptions
from lgpe_cli.graphs.collection import Collection

URL = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class SingleFile:
    """`path` leads from `URL` to the file, at a pinned commit."""

    path: str
    sha256: str
    format: str


FILES = {
    "exp": SingleFile(
        "JiaruiFeng/KP-GNN/0f7a1839b72751f2716664775714708189cf35a4/data/EXP/GRAPHSAT.txt",
        "16f24a5ad96400b2d53eb5cd2843fb2006e50ed67821f6c4abe5ae23100bf899",
        "dgcnn",
    ),
    "sr25": SingleFile(
        "twitter-research/cwn/c4ddd24e251929f934f8a2467da98fdba376864d/datasets/SR_graphs/raw/sr251256.g6",
        "f55f86eb48cd61c3315c62341cc3a8c59289c58504edb3ab859d7ef2068b9aa4",
        "graph6",
    ),
    "graph8c": SingleFile(
        "balcilar/gnn-matlang/0d90cb17056c1599bbd627f9c6cd994b160feadd/dataset/graph8c/raw/graph8c.g6",
        "0002354f1ab3344a2706626a037ad15367bf23a2163aa68f552c3a169ca9a036",
        "graph6",
    ),
}


def download(name: str, data_dir: Path | None = None, source: str | None = None) -> Path:
    """The path of the verified file."""
    file = FILES[name]
    return fetch(f"{name}/{Path(file.path).name}", f"{URL}/{file.path}", file.sha256, data_dir, source)


def load(name: str, options: ReadOptions, data_dir: Path | None = None) -> Collection:
    return formats.read(str(download(name, data_dir)), replace(options, format=FILES[name].format))
