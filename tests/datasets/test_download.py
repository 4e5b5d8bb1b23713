import hashlib
import os
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from lgpe_cli import read_graphs
from lgpe_cli.datasets import brec, csl, download
from lgpe_cli.datasets.download import Rejected, fetch, fetch_and_read
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.symmetry import isomorphism_classes
from lgpe_cli.support.errors import RunError

CONTENT = bytes(range(256)) * 400
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("LGPE_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))
    requests, both = [], threading.Barrier(2, timeout=20)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            kind = self.path.split("/")[1]
            if kind == "flaky":
                kind = ["busy", "cut", "good"][len(requests) - 1]
            wrong = {"html": b"<html>Sign in</html>", "half": CONTENT[:5000], "missing": b"", "busy": b""}
            body = wrong.get(kind, CONTENT)
            self.send_response({"missing": 404, "busy": 503}.get(kind, 200))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:1000])
            if kind == "together":
                both.wait()
            if kind != "cut" and body:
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
    assert (tmp_path / "set/a.npy.rejected-1").read_bytes() == b"damaged"


@pytest.mark.parametrize(
    ("kind", "cause", "tries"),
    [
        ("cut", "connection", 3),
        ("busy", "503", 3),
        ("half", "checksum", 1),
        ("html", "checksum", 1),
        ("missing", "404", 1),
    ],
)
def test_a_bad_download_names_the_file_and_leaves_nothing(server, tmp_path, kind, cause, tries):
    with pytest.raises(RunError, match=rf"a\.npy \(.*{cause}.*--from"):
        fetch("set/a.npy", f"{server.url}/{kind}/a.npy", SHA256, tmp_path)
    assert not list((tmp_path / "set").iterdir())
    assert len(server.requests) == tries


def test_a_download_outlasts_a_busy_server_and_a_cut_connection(server, tmp_path):
    assert fetch("set/a.npy", f"{server.url}/flaky/a.npy", SHA256, tmp_path).read_bytes() == CONTENT


def test_a_fetched_file_follows_the_umask(server, tmp_path):
    before = os.umask(0o027)
    try:
        downloaded = fetch("set/a.npy", f"{server.url}/good/a.npy", SHA256, tmp_path / "first")
        copied = fetch("set/a.npy", "", SHA256, tmp_path / "second", str(tmp_path / "first"))
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (downloaded, copied)] == [0o640, 0o640]


def test_the_name_goes_before_the_query_of_an_address(server, tmp_path):
    fetch("set/a.npy", "", SHA256, tmp_path, f"{server.url}/good?dl=1")
    assert server.requests == ["/good/set/a.npy?dl=1"]


def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.delenv("LGPE_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as https:
        https.socket = context.wrap_socket(https.socket, server_side=True)
        threading.Thread(target=https.handle_request, daemon=True).start()
        with pytest.raises(RunError, match="certificate verify failed"):
            fetch("set/a.npy", f"https://127.0.0.1:{https.server_port}/a.npy", SHA256, tmp_path)


def whole_length(path):
    if path.read_bytes() != CONTENT:
        raise Rejected("it is not whole")
    return len(CONTENT)


def test_an_archive_that_the_user_placed_is_never_deleted(server, tmp_path):
    theirs = tmp_path / "a.zip"
    theirs.write_bytes(b"theirs")
    for source in (None, f"{server.url}/half"):
        with pytest.raises(RunError, match=r"a\.zip \(it is not whole\).*--from"):
            fetch_and_read("a.zip", f"{server.url}/good", whole_length, tmp_path, source)
        assert list(tmp_path.iterdir()) == [theirs] and theirs.read_bytes() == b"theirs"
    assert fetch_and_read("a.zip", "", whole_length, tmp_path, f"{server.url}/good") == len(CONTENT)
    assert (tmp_path / "a.zip.rejected-1").read_bytes() == b"theirs"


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


@pytest.mark.parametrize(("name", "count"), [("exp", 1200), ("sr25", 15), ("graph8c", 11_117)])
def test_a_benchmark_is_fetched_by_name_and_its_folder_does_not_hide_it(lgpe, samples, tmp_path, name, count):
    assert lgpe(f"download {name} --data-dir .").out.strip() == name
    assert (tmp_path / name).is_dir()
    assert lgpe(f"census {name} --data-dir . --rounds 0 --jobs 1 --format csv").column("graphs") == [str(count)]
    assert f"no graph {count}" in lgpe(f"inspect {name}:{count} --data-dir .").refusal()


def test_a_changed_benchmark_is_not_taken(lgpe, tmp_path):
    (tmp_path / "sr251256.g6").write_text("Bw\n")
    ran = lgpe("download sr25 --from . --data-dir data")
    assert ran.status == 1 and "wrong checksum" in ran.err
    assert not list((tmp_path / "data").rglob("*.g6"))
