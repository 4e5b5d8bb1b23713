"""PyTorch's operators on exact values. Each rule takes the operator's own arguments, and `table.py` lists them all."""
