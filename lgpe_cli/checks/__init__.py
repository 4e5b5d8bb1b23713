"""The checks of a model's code. `table.py` lists them, and `comparison.py` compares the runs that must agree."""
