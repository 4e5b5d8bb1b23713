import numpy as np
import pytest

from lgpe_cli.encodings.stack import parse_stack
from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.models.encoded import encode, encode_cached
from lgpe_cli.models.features import Features
from lgpe_cli.support.errors import InputError, TooLarge


def tensors(graphs, pe, fit=()):
    encoding = parse_stack(pe) if isinstance(pe, str) else pe
    values = encode(graphs, encoding)
    return Features.of(graphs, values, encoding, fit).batch(graphs, values, "float32", "cpu")


def test_huge_powers_are_scaled_alike_in_both_graphs():
    batch = tensors([families.complete(30), families.cycle(30)], "adj-powers:40")
    assert batch.rpe.abs().max() < 10
    assert batch.rpe[0, ..., -1].min() > batch.rpe[1, ..., -1].max()


def test_an_infinite_distance_gets_a_channel_of_its_own():
    batch = tensors([Graph.from_edges(3, [(0, 1)])], "spd")
    assert batch.rpe.isfinite().all()
    assert batch.rpe[0, ..., 1].tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_only_the_training_graphs_set_the_scale():
    first, second = (
        tensors([families.path(4), other], "degree", [0]) for other in (families.star(9), families.cycle(10))
    )
    assert first.ape[0].tolist() == second.ape[0].tolist()


def test_labels_are_numbered_by_value_across_graphs():
    batch = tensors([Graph.from_edges(2, [], node_labels=labels) for labels in ("ab", "cb")], None)
    assert batch.x.argmax(-1).tolist() == [[0, 1], [2, 1]]


def test_an_encoding_whose_width_varies_is_refused():
    encoding = parse_stack("mine", [UserEncoding("mine", np.ones_like, absolute=True)])
    with pytest.raises(InputError, match="fixed number of channels"):
        tensors([families.path(2), families.path(3)], encoding)


def test_an_encoding_that_would_not_fit_is_refused():
    with pytest.raises(TooLarge, match="rrwp:1000"):
        encode([families.cycle(1000)], parse_stack("rrwp:1000"), memory=1e9)


def test_encodings_are_computed_once_for_the_same_graphs_and_again_if_the_cache_is_damaged(tmp_path):
    calls = []
    encoding = parse_stack("mine", [UserEncoding("mine", lambda a: (a.dtype == "int64" and calls.append(len(a))) or a)])
    graphs = [families.path(3), families.empty(0), families.cycle(4)]
    first, second = (encode_cached(graphs, encoding, tmp_path) for _ in range(2))
    assert calls == [3, 4]
    assert [v.tolist() for v in first] == [v.tolist() for v in second]
    next(tmp_path.iterdir()).write_bytes(b"PK damaged")
    encode_cached(graphs, encoding, tmp_path)
    encode_cached([families.path(4)], encoding, tmp_path)
    assert calls == [3, 4, 3, 4, 4]
