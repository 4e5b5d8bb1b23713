"""Models and their training protocols: everything that imports PyTorch."""
