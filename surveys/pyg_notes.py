"""What PyTorch Geometric 2.8's own docstrings say about the survey's failures. All others go unmentioned."""

_NOT_INVARIANT = "its docstring says that it is not permutation-invariant"

DOCUMENTED = {
    **{(f"{kind}Aggregation", "node-order"): _NOT_INVARIANT for kind in ("LSTM", "GRU", "MLP", "LCM")},
    **{("SAGEConv(aggr='lstm')", check): "as for LSTMAggregation" for check in ("node-order", "arc-order")},
    ("ChebConv(normalization=None)", "batch"): "its docstring asks for a lambda_max for each graph, but runs without",
}
