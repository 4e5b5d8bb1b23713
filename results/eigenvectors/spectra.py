"""Count the graphs on which a solver chooses only signs, also bases, or even a part of an eigenspace.

python results/eigenvectors/spectra.py MOLECULES OUT.csv
"""

import sys

import pandas as pd

import lgpe_cli

FROM_BEST_TO_WORST = ["simple", "repeated", "cut"]


def counts(graphs, pe: str, graphs_per_item: int) -> dict[str, int]:
    """A pair counts as its worse graph."""
    ranks = lgpe_cli.inspect(graphs, pe=pe)["spectrum"].map(FROM_BEST_TO_WORST.index).to_numpy()
    worst = ranks.reshape(-1, graphs_per_item).max(axis=1)
    return {name: int((worst == rank).sum()) for rank, name in enumerate(FROM_BEST_TO_WORST)}


def main(molecules: str, out: str) -> None:
    collections = {"BREC's pairs": ("brec", 2), "molecules": (molecules, 1)}
    rows = []
    for name, (source, graphs_per_item) in collections.items():
        graphs = lgpe_cli.read_graphs(source, ignore_labels=True)
        for pe in (f"{encoding}:{k}" for encoding in ("lappe", "lappe-sym") for k in (4, 8, 16)):
            rows.append({"graphs": name, "pe": pe} | counts(graphs, pe, graphs_per_item))
    pd.DataFrame(rows).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
