"""The tests that colour listed links, and nothing else."""
