"""Small models drawn from a seed, on which lgpe is held against plain PyTorch.

`networks` composes a model of `blocks` and at most one of `faults`, and `inputs` feeds it. `checks` and `verdicts` ask
lgpe about it, and judge the answers by `witnesses` and `plain`. The tests take the first seeds, and

    python -m tests.generated --models 320 --first-seed 100

takes any others, prints what it counted, and names each seed that fails. A new entry in a table changes what the seeds
draw. Those 320 models, half of them sound, take about 11 minutes of CPU. Plain PyTorch overturned none of their
verdicts: 543 pairs of graphs confirmed, 373 not distinguished, and 3,655 nodes and links like an earlier one. Each of
the 160 faults was found. Two seeds fail, both through a gate that begins at 0: the witness of 199 does not say that it
needs random weights, and 354 is refused as if it never read its eigenvectors.
"""
