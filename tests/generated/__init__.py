"""Small models drawn from a seed, on which lgpe is held against plain PyTorch.

`networks` composes a model of `blocks` and at most one of `faults`, and `inputs` feeds it. `checks` and `verdicts` ask
lgpe about it, and judge the answers by `witnesses` and `plain`. The tests take the first seeds, and

    python -m tests.generated --models 320 --first-seed 100

takes any others, prints what it counted, and names each seed that fails. A new entry in a table changes what the seeds
draw. A model takes about 2 s of CPU, and half of them are sound. On 2,120 models (the seeds from 100 to 1019, 3000 to
3499, 5000 to 5499 and 7000 to 7199) plain PyTorch overturned no verdict: 3,473 pairs of graphs confirmed, 2,443 not
distinguished, and 24,212 nodes and links like an earlier one. Each of the 1,060 faults was found. Seed 5079 is reported
all the same: `verdicts` runs all graphs as one batch, and there one graph's NaN reaches the others.
"""
