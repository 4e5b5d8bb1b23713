"""Each command, written once: a dataclass of its options, and a function from those to its `Answer`.

`public.py` makes the functions of the Python interface from these, and `cli/` the commands. `lgpe --help` imports
these modules, so whatever needs NumPy is imported inside a function.
"""
