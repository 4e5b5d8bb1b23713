"""Transforms for a PyTorch Geometric pipeline. Importing this module imports PyTorch."""

from lgpe_cli.pyg.transforms import AddEncoding, LineGraph

__all__ = ["AddEncoding", "LineGraph"]
