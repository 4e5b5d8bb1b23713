"""Small models drawn from a seed, on which lgpe is held against plain PyTorch.

`networks` composes a model of `blocks` and at most one of `faults`, and `inputs` feeds it. `checks` and `verdicts` ask
lgpe about it, and judge the answers by `witnesses` and `plain`. The tests take the first seeds, and

    python -m tests.generated --models 200 --first-seed 0

takes any others, prints what it counted, and names each seed that fails. A new entry in a table changes what the seeds
draw.
"""
