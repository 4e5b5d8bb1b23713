"""Errors, memory, files, kernels and users' code: what every other part needs."""
