"""Which graphs can this test, positional encoding or model tell apart?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lgpe_cli.support.version import VERSION

if TYPE_CHECKING:
    from lgpe_cli.api.public import (
        audit,
        catalogue,
        census,
        check,
        colours,
        compare,
        demo,
        dimension,
        download,
        encode,
        generate,
        hierarchy,
        hunt,
        inspect,
        line_graph,
        patterns,
        place,
        read_graphs,
        report,
        run_benchmarks,
        run_brec,
        run_csl,
        run_pairs,
        train_brec,
        train_csl,
        train_pairs,
        train_zinc,
        verify,
        write_graphs,
    )
    from lgpe_cli.api.results import Census, Comparison
    from lgpe_cli.encodings.constructions import (
        ape_to_rpe,
        combinatorial_augmentation,
        diagonal_augmentation,
        pseudo_symmetric_augmentation,
        spectral_distance,
        spectral_kernel,
    )
    from lgpe_cli.graphs.collection import Collection
    from lgpe_cli.graphs.graph import Graph
    from lgpe_cli.support.errors import InputError, RunError

__version__ = VERSION
__all__ = [
    "Census",
    "Collection",
    "Comparison",
    "Graph",
    "InputError",
    "RunError",
    "ape_to_rpe",
    "audit",
    "catalogue",
    "census",
    "check",
    "colours",
    "combinatorial_augmentation",
    "compare",
    "demo",
    "diagonal_augmentation",
    "dimension",
    "download",
    "encode",
    "generate",
    "hierarchy",
    "hunt",
    "inspect",
    "line_graph",
    "patterns",
    "place",
    "pseudo_symmetric_augmentation",
    "read_graphs",
    "report",
    "run_benchmarks",
    "run_brec",
    "run_csl",
    "run_pairs",
    "spectral_distance",
    "spectral_kernel",
    "train_brec",
    "train_csl",
    "train_pairs",
    "train_zinc",
    "verify",
    "write_graphs",
]
_MODULES = (
    "support.errors",
    "graphs.graph",
    "graphs.collection",
    "api.public",
    "api.results",
    "encodings.constructions",
)
"""Where those names are, the lightest module first."""


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lgpe --help` does not wait for NumPy."""
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            globals()[name] = found  # Python then finds it without asking again.
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
