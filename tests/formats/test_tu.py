import numpy as np
import pytest

from lgpe_cli.formats import read
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

FILES = {
    "A": b"1, 2\n2, 1\n2, 3\n3, 2\n4, 5\n5, 4\n",
    "graph_indicator": b"1\n1\n1\n2\n2\n",
    "graph_labels": b"1\n-1\n",
    "node_labels": b"0\n1\n0\n2\n2\n",
    "edge_labels": b"0\n0\n1\n1\n0\n0\n",
}


def folder(path, **changed):
    for name, content in (FILES | changed).items():
        (path / f"SET_{name}.txt").write_bytes(content)
    return path


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"  \n\n"),
        lambda text: text.replace(b", ", b";").rstrip(),
        lambda text: text.replace(b", ", b"\t"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_graphs(tmp_path, name, save):
    clean = read(folder(tmp_path)).digest()
    assert read(folder(tmp_path, **{name: save(FILES[name])})).digest() == clean


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_folder_gives_valid_graphs_or_one_line(tmp_path, name):
    rng, alphabet = np.random.default_rng(0), [*(bytes([c]) for c in b'0123459, \n-.e"\x00\xff'), b"", b"9" * 25]
    for _ in range(100):
        damaged = bytearray(FILES[name])
        at = rng.integers(len(damaged))
        damaged[at : at + rng.integers(3)] = alphabet[rng.integers(len(alphabet))]
        try:
            graphs = read(folder(tmp_path, **{name: bytes(damaged)}))
        except InputError as error:
            assert str(tmp_path) in str(error) and "\n" not in str(error)
        else:
            assert all(np.array_equal(Graph.from_edges(g.n, g.edges, g.directed).edges, g.edges) for g in graphs)
