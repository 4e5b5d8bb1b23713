"""PyTorch's operators on residues. Nothing here knows of graphs."""
