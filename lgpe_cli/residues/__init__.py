"""The exact run: PyTorch's operators on residues modulo random primes. Nothing here knows of graphs.

Each weight gets a random residue, and each activation is a random function. Two outputs then have equal residues only
if they are equal for all weights, but for a tiny chance. `docs/theory/exact-run.md` has the method and its proof.

Start with `values.py`, the arithmetic, and `dispatch.py`, which applies it to each operator that a model calls.
"""
