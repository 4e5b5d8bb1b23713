"""The CPU time of a training step on molecules, at the published sizes, in this checkout and in another one.

    python benchmarks/training_step.py data/zinc OTHER_CHECKOUT

Both checkouts run `lgpe train zinc` in turn, on the first molecules of the folder. No batch comes twice.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CASES = ("--model rpe-gt", "--model rpe-gt --bonds", "--model egn-ape-gt")
STEPS = 60
BATCH = 32
# Runs the command, and prints the CPU time of each epoch's steps, without its validation.
TIMED_COMMAND = """
import runpy, time
from lgpe_cli.training import supervised

def timed(*arguments, epoch=supervised._epoch):
    start = time.process_time()
    loss = epoch(*arguments)
    print("cpu", time.process_time() - start)
    return loss

supervised._epoch = timed
runpy.run_module("lgpe_cli", run_name="__main__")
"""


def copy_first_molecules(source: Path, target: Path, count: int) -> None:
    with np.load(source) as stored:
        nodes, arcs = stored["node_ptr"][count], stored["edge_ptr"][count]
        lengths = {"atom_type": nodes, "edge_index": arcs, "bond_type": arcs, "y": count}
        lengths |= {"node_ptr": count + 1, "edge_ptr": count + 1}
        np.savez(target, **{key: stored[key][..., :length] for key, length in lengths.items()})


def milliseconds_a_step(checkout: Path, case: str, folder: str) -> float:
    options = f"train zinc {case} --pe rd --preset paper --seeds 1 --epochs 1 --jobs 1 --data . --data-dir cache"
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", TIMED_COMMAND, *options.split()]
    output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True).stdout
    (seconds,) = [float(line.split()[1]) for line in output.splitlines() if line.startswith("cpu ")]
    return 1000 * seconds / STEPS


def main(molecules: Path, other: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for split, count in (("train", STEPS * BATCH), ("val", 2), ("test", 2)):
            copy_first_molecules(molecules / f"{split}.npz", Path(folder, f"{split}.npz"), count)
        for case in CASES:
            theirs, ours = (
                milliseconds_a_step(checkout, case, folder) for checkout in (other, Path(__file__).parents[1])
            )
            print(f"{case}: {ours:.0f} ms against {theirs:.0f} ms, a ratio of {ours / theirs:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
