import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from lgpe_cli import read_graphs
from lgpe_cli.datasets import brec, csl
from lgpe_cli.datasets.download import fetch
from lgpe_cli.errors import RunError
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.symmetry import isomorphism_classes

CONTENT = bytes(range(256)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("LGPE_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests, both = [], threading.Barrier(2, timeout=20)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            kind = self.path.split("/")[1]
            body = {"html": b"<html>Sign in</html>", "half": CONTENT[:5000]}.get(kind, CONTENT)
            self.send_response(404 if kind == "missing" else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:1000])
            if kind == "together":
                both.wait()
            if kind != "cut":
                self.wfile.write(body[1000:])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        http.url, http.requests = f"http://127.0.0.1:{http.server_port}", requests
        yield http
        http.shutdown()


def test_a_file_is_fetched_once_and_again_if_it_is_damaged(server, tmp_path):
    paths = [fetch("set/a.npy", f"{server.url}/good/a.npy", SHA256, tmp_path) for _ in range(2)]
    assert len(server.requests) == 1
    paths[0].write_bytes(b"damaged")
    assert fetch("set/a.npy", f"{server.url}/good/a.npy", SHA256, tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("kind", "cause"), [("cut", "connection"), ("half", "checksum"), ("html", "checksum"), ("missing", "404")]
)
def test_a_bad_download_names_the_file_and_leaves_nothing(server, tmp_path, kind, cause):
    with pytest.raises(RunError, match=rf"a\.npy \(.*{cause}.*--from"):
        fetch("set/a.npy", f"{server.url}/{kind}/a.npy", SHA256, tmp_path)
    assert not list((tmp_path / "set").iterdir())


def test_two_downloads_at_once_leave_one_whole_file(server, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        paths = list(pool.map(lambda _: fetch("set/a.npy", f"{server.url}/together/a.npy", SHA256, tmp_path), "12"))
    assert [path.read_bytes() for path in paths] == [CONTENT] * 2 and len(list((tmp_path / "set").iterdir())) == 1


def test_a_mirror_is_a_url_or_a_folder_and_is_verified(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LGPE_DATA_MIRROR", f"{server.url}/good/")
    fetch("set/a.npy", f"{server.url}/missing", SHA256, tmp_path / "first")
    assert server.requests == ["/good/set/a.npy"]
    for source in (tmp_path / "first", tmp_path / "first" / "set"):
        assert fetch("set/a.npy", "", SHA256, tmp_path / f"from {source.name}", str(source)).read_bytes() == CONTENT
    with pytest.raises(RunError, match="checksum"):
        fetch("set/a.npy", "", "0" * 64, tmp_path / "last", str(tmp_path / "first"))


def test_offline_one_line_says_what_to_fetch_and_where_to_put_it(server, lgpe, monkeypatch):
    server.shutdown()
    server.server_close()
    monkeypatch.setattr(brec, "URL", server.url)
    ran = lgpe("run-brec --data-dir here")
    assert ran.status == 1 and ran.err.count("\n") == 1
    assert f"{server.url}/basic.npy" in ran.err and "here/brec" in ran.err


def test_brec_keeps_its_published_ids_and_parts(brec_pairs):
    firsts = {pair.part: pair.id for pair in reversed(brec_pairs)}
    assert firsts == {"basic": 0, "regular": 60, "str": 110, "extension": 160, "cfi": 260, "4vtx": 360, "dr": 380}
    assert [pair.id for pair in brec_pairs] == list(range(400))


def test_generated_csl_is_the_published_set_graph_by_graph(samples, tmp_path):
    folder = csl.download(tmp_path)
    ours, theirs = read_graphs(folder / "csl.g6"), read_graphs(samples / "csl" / "csl.g6")
    kinds = isomorphism_classes(Collection.of([*ours, *theirs]))
    assert np.array_equal(kinds[:150], kinds[150:])
    assert (folder / "labels.txt").read_text().split() == (samples / "csl" / "labels.txt").read_text().split()
