"""Reading and writing graph files."""

from lgpe_cli.graphs.formats.options import ReadOptions

__all__ = ["ReadOptions"]
