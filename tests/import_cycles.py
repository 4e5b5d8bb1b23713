"""Fail if modules of the package import each other. `make lint` runs this.

import-linter's contract compares siblings, and so misses a cycle through the `__init__.py` of their own package.
"""

import sys
from graphlib import CycleError, TopologicalSorter

import grimp

graph = grimp.build_graph("lgpe_cli", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    TopologicalSorter(imports).prepare()
except CycleError as error:
    sys.exit(f"these modules import each other: {' -> '.join(reversed(error.args[1]))}")
