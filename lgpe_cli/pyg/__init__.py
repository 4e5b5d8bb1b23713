"""Transforms for a PyTorch Geometric pipeline. Importing this module imports PyTorch."""

try:
    from lgpe_cli.pyg.transforms import AddEncoding, LineGraph
except ModuleNotFoundError as error:
    _PACKAGES = {"torch": "PyTorch", "torch_geometric": "PyTorch Geometric"}
    if (_missing := _PACKAGES.get(str(error.name).partition(".")[0])) is None:
        raise
    _cause = f"lgpe_cli.pyg needs {_missing}: pip install 'lgpe[train]' torch-geometric"
    raise ModuleNotFoundError(_cause, name=error.name) from None

__all__ = ["AddEncoding", "LineGraph"]
