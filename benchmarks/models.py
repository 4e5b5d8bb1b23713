"""Time exact runs of two models on all of BREC: one draw, and the whole verdict with the draws that its bound needs."""

import os

from lgpe_cli.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import time
from pathlib import Path

import numpy as np
import torch

from lgpe_cli.datasets import brec
from lgpe_cli.datasets.pairs import Pair
from lgpe_cli.models.ceiling import verdicts
from lgpe_cli.models.ceiling.admission import admit
from lgpe_cli.models.ceiling.building import blank_batch
from lgpe_cli.models.spec import ModelSpec
from lgpe_cli.output.tables import Row, Table, render
from lgpe_cli.residues.bound import draws_needed
from lgpe_cli.residues.draws import Draws
from lgpe_cli.residues.values import Run

MODELS = Path(__file__).with_name("reference_models.py")
TARGETS = {"gin": 10, "ppgn": 30}
"""The CPU seconds that one draw may take."""


def measure(name: str, pairs: list[Pair]) -> Row:
    spec = ModelSpec.parse("pairs", f"{MODELS}:{name}")
    graphs = [graph for pair in pairs for graph in (pair.a, pair.b)]
    rng = np.random.default_rng(0)
    subject = admit(spec, graphs)  # This also loads the kernels.
    draws = Draws(1, rng)
    subject.draw_weights(draws)

    start = time.process_time()
    outputs = [subject.output(given, Run(draws)) for given in subject.inputs(graphs, rng)]
    one_draw = time.process_time() - start

    start = time.process_time()
    separated = sum(verdicts.classes(spec, [pair.a, pair.b], rng).classes.max() for pair in pairs)
    verdict = time.process_time() - start

    start = time.process_time()
    with torch.no_grad():
        for graph in graphs:
            subject.module(blank_batch(subject.features, [graph]))
    floats = time.process_time() - start

    return {
        "model": name,
        "one draw s": round(one_draw, 1),
        "target s": TARGETS[name],
        "float64 s": round(floats, 1),
        "ratio": round(one_draw / floats, 1),
        "draws needed": draws_needed(output.ledger for output in outputs),
        "verdicts s": round(verdict, 1),
        "distinguished": int(separated),
    }


def main() -> None:
    pairs = brec.load()
    print(f"## models\n\n{render(Table([measure(name, pairs) for name in TARGETS]), 'markdown')}")


if __name__ == "__main__":
    main()
