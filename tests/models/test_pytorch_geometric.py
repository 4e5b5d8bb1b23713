"""A sample of the survey of PyTorch Geometric, held against floats."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.data import Batch

from lgpe_cli import census

pytestmark = pytest.mark.filterwarnings("ignore")

sys.path.append(str(Path(__file__).parents[2] / "results" / "pyg"))
survey = importlib.import_module("survey")
ENTRIES = {entry.name: entry for entry in survey.layers() + survey.structural_transforms()}
EXACT = "AGNNConv EGConv GENConv TransformerConv DenseGATConv GraphNorm SoftmaxAggregation Set2Set AttentiveFP TwoHop"
IN_FLOATS = "MedianAggregation DeepGraphInfomax HalfHop"


@pytest.mark.parametrize("name", [*EXACT.split(), *IN_FLOATS.split()])
def test_a_class_has_the_classes_that_plain_floats_give(name):
    entry = ENTRIES[name]
    graphs = survey.plain_graphs(entry)[:10]
    model = survey.AfterConvolution(entry) if entry.family in ("aggr", "norm") else entry.build()
    call = None if entry.family in ("aggr", "norm") else entry.call
    table = census(graphs, ["m"], model={"m": model}, call=call, pre_transform=entry.pre_transform)
    (row,) = table.to_dict("records")

    outputs = []
    for graph in graphs:
        batch = Batch.from_data_list([entry.pre_transform(graph.clone()) if entry.pre_transform else graph])
        batch = batch.apply(lambda x: x.double() if x.is_floating_point() else x)
        with torch.no_grad():
            whole = isinstance(model, survey.AfterConvolution)
            rows = model.double().eval()(batch) if whole else survey.plain_call(entry, model.double().eval(), batch)
        outputs.append(tuple(np.sort(rows.reshape(-1, rows.shape[-1]).numpy().round(9), axis=0).flat))
    assert any("has no exact run" in note for note in table.attrs["notes"]) == (name in IN_FLOATS)
    assert len(set(outputs)) <= row["confirmed"]
    assert name in IN_FLOATS or row["classes"] == row["confirmed"]
