"""The long run: python -m tests.generated --models 200 --first-seed 0. It exits with 1 if any seed fails."""

import argparse
import sys
import time
import traceback
import warnings
from collections import Counter

import torch

from .checks import problems_with_checks
from .networks import draw_design
from .verdicts import problems_with_verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, nargs="+", help="only these seeds")
    options = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")

    counts, failing_seeds = Counter(), []
    for seed in options.seeds or range(options.first_seed, options.first_seed + options.models):
        design = draw_design(seed)
        counts["models with a fault" if design.fault else "models that are sound"] += 1
        problems = []
        for find_problems in (problems_with_checks, problems_with_verdicts):
            try:
                problems.extend(find_problems(design, counts))
            except Exception:
                problems.append(traceback.format_exc(limit=-3))
        if problems:
            failing_seeds.append(seed)
            print(design, *problems, sep="\n    ", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:8}  {name}")
    print(f"{time.process_time():.0f} s of CPU; failing seeds: {' '.join(map(str, failing_seeds)) or 'none'}")
    return 1 if failing_seeds else 0


if __name__ == "__main__":
    sys.exit(main())
