"""The networks. Each is built from a `Shape` and a `Recipe`, and maps a `Batch` to one vector a graph.

They keep the papers' symbols, as docs/training.md defines them: `m1`, `m2`, `m3`, `phi`, `psi`, `f1`, `f2` and `g`.
"""
