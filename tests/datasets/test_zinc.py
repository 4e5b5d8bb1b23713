import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from lgpe_cli.datasets import zinc
from lgpe_cli.support.errors import InputError, RunError

INDICES = {"train": b"2,0\n", "test": b"1\n", "val": b"1,0\n"}
FIRST = {"train": 0, "test": 3, "val": 5}


def write_archive(path, targets=range(7)):
    """Molecule i is a path of i + 2 atoms of type i, whose bond j has the type j."""
    parts = {key: [] for key in ("A", "graph_indicator", "node_labels", "edge_labels")}
    for i in range(7):
        start = len(parts["node_labels"]) + 1
        parts["graph_indicator"] += [i + 1] * (i + 2)
        parts["node_labels"] += [i] * (i + 2)
        for j in range(i + 1):
            parts["A"] += [f"{start + j}, {start + j + 1}", f"{start + j + 1}, {start + j}"]
            parts["edge_labels"] += [j, j]
    with zipfile.ZipFile(path, "w") as archive:
        for key, lines in (parts | {"graph_attributes": targets}).items():
            archive.writestr(f"ZINC_full/ZINC_full_{key}.txt", "".join(f"{line}\n" for line in lines))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder with a miniature of the archive, and the table of splits to match."""
    folder = tmp_path / "mirror" / "zinc"
    folder.mkdir(parents=True)
    write_archive(folder / "ZINC_full.zip")
    known = {"train": {"graphs": 2}, "test": {"arcs": 10}, "val": {"nodes": 15, "mean target": 5.5}}
    for name, index in INDICES.items():
        (folder / f"{name}.index").write_bytes(index)
        monkeypatch.setitem(zinc.SPLITS, name, zinc.Split(FIRST[name], hashlib.sha256(index).hexdigest(), known[name]))
    return folder


@pytest.fixture
def server(mirror):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=mirror.parent)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_download_cuts_each_split_from_its_place_in_the_archive(server, tmp_path):
    splits = zinc.load(zinc.download(tmp_path / "data", server))
    assert {name: split.targets.tolist() for name, split in splits.items()} == {
        "train": [2, 0],
        "val": [6, 5],
        "test": [4],
    }
    molecule = splits["train"][0]
    assert molecule.edges.tolist() == [[0, 1], [1, 2], [2, 3]]
    assert (molecule.node_labels.tolist(), molecule.edge_labels.tolist()) == ([2] * 4, [0, 1, 2])


def test_a_finished_download_needs_no_source_and_a_damaged_one_is_made_again(mirror, tmp_path):
    folder = zinc.download(tmp_path / "data", str(mirror))
    (folder / "val.npz").write_bytes(b"damaged")
    assert zinc.graphs(tmp_path / "data").targets.tolist() == [2, 0, 6, 5, 4]
    (folder / "ZINC_full.zip").unlink()
    assert zinc.download(tmp_path / "data", str(tmp_path / "nowhere")) == folder


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("<html>Not found</html>"), "not a zip file"),
        (lambda path: path.write_bytes(path.read_bytes()[:600]), "not a zip file"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "no ZINC_full_A.txt"),
        (lambda path: write_archive(path, [0] * 7), "mean target of val: 0, not 5.5"),
    ],
)
def test_a_wrong_archive_is_refused_and_not_kept(server, mirror, tmp_path, spoil, cause):
    spoil(mirror / "ZINC_full.zip")
    with pytest.raises(RunError, match=f"ZINC_full.zip .*not the ZINC archive: .*{cause}.*--from"):
        zinc.download(tmp_path / "data", server)
    assert {path.suffix for path in (tmp_path / "data" / "zinc").iterdir()} == {".index"}


def test_a_wrong_archive_that_the_user_placed_stays(server, tmp_path):
    placed = tmp_path / "data" / "zinc" / "ZINC_full.zip"
    zinc.download(tmp_path / "data", server)
    (placed.parent / "val.npz").unlink()
    placed.write_text("mine")
    with pytest.raises(RunError, match="not the ZINC archive"):
        zinc.download(tmp_path / "data")
    assert placed.read_text() == "mine"


def test_a_wrong_index_is_refused(server, mirror, tmp_path):
    (mirror / "test.index").write_text("0\n")
    with pytest.raises(RunError, match=r"test\.index .*checksum"):
        zinc.download(tmp_path / "data", server)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.array([np.nan])}, "one finite number"),
        ({"y": np.array([{}])}, "plain arrays"),
        ({"atom_type": np.array([0.5, 1])}, "atom_type must hold integers"),
        ({"node_ptr": np.array([0, 3])}, "node_ptr must rise from 0 to 2"),
        ({"bond_type": np.array([1, 2])}, "molecule 0: each bond must be listed in both directions"),
        ({"edge_index": np.array([[0, 5], [5, 0]])}, "molecule 0: an edge names a node outside"),
        ({"edge_index": np.array([[0, 1], [0, 1]])}, "molecule 0: .*self-loop"),
    ],
)
def test_a_malformed_file_of_molecules_is_refused_by_name(tmp_path, change, message):
    good = dict(zip(zinc.KEYS, ([0, 1], [[0, 1], [1, 0]], [1, 1], [0.5], [0, 2], [0, 2]), strict=True))
    np.savez(tmp_path / "train.npz", **good | change)
    with pytest.raises(InputError, match=f"train.npz.*{message}"):
        zinc.load(tmp_path)
