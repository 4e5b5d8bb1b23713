"""What holds for every format."""

import csv
import gzip
import io
import json
import os
import sys
import zipfile
from codecs import BOM_UTF8

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from lgpe_cli.formats import FORMATS, WRITABLE, ReadOptions, format_of, read, write
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

PETERSEN = families.petersen()
ROWS = "".join(f"{v + 1} {u + 1}\n" for u, v in PETERSEN.edges)
TEXTS = {
    **{name: write([PETERSEN], name) for name in ("graph6", "sparse6", "edgelist", "graphml")},
    "gml": "\n".join(nx.generate_gml(PETERSEN.to_networkx())).encode(),
    "gexf": "\n".join(nx.generate_gexf(PETERSEN.to_networkx())).encode(),
    "pajek": "\n".join(nx.generate_pajek(PETERSEN.to_networkx())).encode(),
    "node-link": json.dumps(nx.node_link_data(PETERSEN.to_networkx()), indent=1).encode(),
    "adjlist": ("#\n# GMT today\n#\n" + "\n".join(nx.generate_adjlist(PETERSEN.to_networkx()))).encode(),
    "dimacs": ("c Petersen\np edge 10 15\n" + "".join(f"e {row}\n" for row in ROWS.splitlines())).encode(),
    "mtx": ("%%MatrixMarket matrix coordinate pattern symmetric\n10 10 15\n" + ROWS).encode(),
}
EDGE_LISTS = ("edgelist", "csv", "tsv")
AWKWARD = [
    "=1+1",
    "<b>",
    "a b",
    "a,b",
    "a;b",
    'say "x"',
    "#1",
    "é",
    "NA",
    "{}",
    "(1, 2)",
    "->",
    "007",
    "source",
    "1.0",
    1,
]


def saved(save, array):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "0 1\n")
    return stream.getvalue()


FILES = {**TEXTS, "npy": saved(np.save, PETERSEN.dense()), "npz": saved(sp.save_npz, PETERSEN.sparse())}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: BOM_UTF8 + text,
        lambda text: BOM_UTF8 + b"\n \n" + text.replace(b"\n", b"\n\n"),
        lambda text: text.replace(b"\n", b" \t\n"),
        lambda text: text.strip(),
    ],
    ids=["crlf", "cr", "bom", "blank lines", "trailing spaces", "no last newline"],
)
def test_an_untidy_file_gives_the_clean_answer(load, name, change):
    assert load(change(TEXTS[name]))[0].digest() == PETERSEN.digest()


@pytest.mark.parametrize("name", FILES)
def test_every_format_comes_gzipped_and_through_pipes(load, monkeypatch, name):
    packed = gzip.compress(FILES[name])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(packed)))
    out, into = os.pipe()
    os.write(into, FILES[name])
    os.close(into)
    results = [load(packed, f"g{FORMATS[name].extensions[0]}.gz"), read("-"), read(f"/dev/fd/{out}")]
    os.close(out)
    assert [graphs[0].digest() for graphs in results] == [PETERSEN.digest()] * 3
    with pytest.raises(InputError, match="gzip data is truncated"):
        load(packed[:-9])


@pytest.mark.parametrize("name", ["graph6", "graphml", "gexf", "node-link", "gml", "dimacs", "mtx", "npy", "npz"])
def test_a_truncated_file_is_refused(load, name):
    content = FILES[name].rstrip(b"\n")
    for size in range(0, len(content), 1 + len(content) // 60):
        with pytest.raises(InputError, match="file"):
            load(content[:size], format=name)


FUZZED = [
    *FILES.items(),
    ("digraph6", b">>digraph6<<&DI?AO?\n&C???\n"),
    ("edgelist", b'Title\nSource,Target,Weight,Type\n"a,b",c,1,Directed\nc,d,2,Undirected\n# end\n'),
    ("edgelist", b"# Nodes: 3 Edges: 2\n(0, 1) (1, 1) {'a': [1, 2]}\n(1, 1) (2, 2) {}\n"),
    ("graphml", write([Graph.from_edges(2, [(0, 1)], True, ["a", (1, 2)], [3])], "graphml")),
    ("gml", b'graph [ directed 1 node [ id 0 a [ b "c" ] ] node [ id 1 ] edge [ source 0 target 1 value 2 ] ]'),
    ("edgelist", b',u,v,kind\n0,a,b,x\n1,b,c,"y\nz"\n'),
    ("edgelist", b"4 3\n(1, 2)\na -> b\n"),
    ("matrix", b",A,B,C\nA,0,1,1\nB,1,0,1\nC,1,1,0\n"),
    ("adjlist", b"1: 2 3\n2: 1\n3:\n"),
    ("adjlist", b",0,1\n0,a,b\n1,b,\n"),
    ("edge-index", b",0,1,2\n0,0,1,2\n1,1,2,0\n"),
    ("dgcnn", b"2\n3 0\n0 1 1\n0 2 0 2 0.5\n0 1 1\n0 1\n"),
    ("smiles", b"smiles,logP\nCCO,-0.1\nc1ccccc1,1.7\n"),
    ("sdf", b"a\n\n\n  1  0\n" + b"    0.0000" * 3 + b" O   0  0\nM  END\n> <y>\n1\n\n$$$$\n"),
    ("dimacs", b"p sp 3 2\nn 1 2\na 1 2 3\na 2 3 1\n"),
    ("mtx", b"%%MatrixMarket matrix array real general\n2 2\n0\n1\n2\n0\n"),
    ("npy", saved(np.save, np.array(["Bw", ":An"]))),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "content"), FUZZED, ids=[name for name, _ in FUZZED])
def test_a_damaged_file_gives_a_valid_graph_or_one_line(load, name, content):
    rng = np.random.default_rng(0)
    alphabet = b'0123456789~?:&[]<>"#, \t\n-.e\x00\xff' + content
    for _ in range(int(os.environ.get("LGPE_FUZZ", 200))):
        damaged = bytearray(content)
        for at in rng.integers(len(content), size=rng.integers(1, 4)):
            damaged[at : at + rng.integers(3)] = [
                alphabet[i] for i in rng.integers(len(alphabet), size=rng.integers(3))
            ]
        options = {"format": rng.choice([name, None]), "directed": rng.choice([None, True, False])}
        options |= {"header": rng.choice([None, None, True, False]), "columns": rng.choice([None, None, "2,3", "u,v"])}
        try:
            graphs = load(bytes(damaged), simplify=bool(rng.integers(2)), **options)
        except InputError as error:
            assert "file" in str(error) and "\n" not in str(error)
        else:
            assert all(np.array_equal(Graph.from_edges(g.n, g.edges, g.directed).edges, g.edges) for g in graphs)


def random_graph(rng, name):
    """A graph with as much in it as the format holds."""
    n, directed = int(rng.integers(0, 14)), name != "sparse6" and rng.random() < 0.5
    edges = np.argwhere(
        (rng.random((n, n)) < rng.random()) & (~np.eye(n, dtype=bool) if directed else ~np.tri(n, dtype=bool))
    )
    if name in EDGE_LISTS:
        used, edges = np.unique(edges if len(edges) else [0, 1], return_inverse=True)
        n, edges = len(used), edges.reshape(-1, 2)
    values = [None, 0, 2.5, "x", (1, "a, b"), *AWKWARD[:-2]]

    def labels(size, held):
        return [values[i] for i in rng.integers(len(values), size=size)] if held and rng.random() < 0.6 else None

    names = [AWKWARD[i] for i in rng.permutation(len(AWKWARD))[:n]] if rng.random() < 0.7 else None
    node_labels, edge_labels = labels(n, name == "graphml"), labels(len(edges), name in ("graphml", *EDGE_LISTS))
    return Graph.from_edges(n, edges, directed, node_labels, edge_labels, names)


@pytest.mark.parametrize("name", WRITABLE)
def test_what_is_written_reads_back(load, name):
    rng = np.random.default_rng(1)
    for _ in range(int(os.environ.get("LGPE_FUZZ", 200)) // 2):
        graphs = [random_graph(rng, name) for _ in range(1 if name in EDGE_LISTS else rng.integers(1, 3))]
        for g, h in zip(graphs, load(write(graphs, name)), strict=True):
            assert g.directed == h.directed and isomorphic(g, h), write(graphs, name)


@pytest.mark.parametrize("name", [*EDGE_LISTS, "graphml"])
def test_awkward_names_stay_text(load, name):
    g = Graph.from_edges(6, families.cycle(6).edges, names=AWKWARD[:6])
    assert set(load(write([g], name))[0].names) == set(AWKWARD[:6])


def test_networkx_reads_what_we_write():
    assert nx.is_isomorphic(nx.read_edgelist(io.BytesIO(TEXTS["edgelist"])), nx.petersen_graph())
    assert nx.is_isomorphic(nx.read_graphml(io.BytesIO(TEXTS["graphml"])), nx.petersen_graph())


@pytest.mark.parametrize(
    ("graphs", "name", "message"),
    [
        ([Graph.from_edges(2, [(0, 1)], edge_labels="a")], "graph6", "labels; write graphml"),
        ([Graph.from_edges(2, [(0, 1)], node_labels="ab")], "sparse6", "labels; write graphml"),
        ([Graph.from_edges(2, [(0, 1)], node_labels="ab")], "edgelist", "node labels; write graphml"),
        ([Graph.from_edges(2, [(0, 1)], directed=True)], "sparse6", "directed"),
        ([Graph.from_edges(3, [(0, 1)])], "edgelist", "1 isolated node"),
        ([Graph.from_edges(1, [], node_labels=["\x01"])], "graphml", "cannot hold the label"),
        ([families.empty(0)], "edgelist", "no nodes"),
        ([PETERSEN] * 2, "edgelist", "one graph"),
        ([PETERSEN], "gml", "choose from: graph6"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(graphs, name, message):
    with pytest.raises(InputError, match=message):
        write(graphs, name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(lambda stream, a: scipy.io.savemat(stream, {"A": a}), np.eye(3)), "a MATLAB file"),
        (zipped("book/xl/workbook.xml"), "an Excel workbook"),
        (zipped("archive/data.pkl"), "a PyTorch pickle"),
        (zipped("edges.csv"), "unpack it"),
        ("[(0, 1), (1, 2)]", "Python list"),
        ("digraph G {\na -> b\n}", "DOT"),
        ("[[0, 1], [1, 2]]", "JSON"),
        (b"\x80\x04N.", "pickle"),
        ("a b\nb é\n".encode("latin-1"), "line 2: not UTF-8"),
        ("a b\n".encode("utf-16"), "line 1: not UTF-8"),
        ("\n \n", "holds no graph"),
        ("Bw\nB7\n", "line 2: character 2"),
    ],
    ids=lambda value: repr(value[:10]),  # The next bytes of a zip file are its time, on which workers can differ.
)
def test_what_is_no_graph_file_is_refused_by_name(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_bad_paths_and_formats_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "absent.g6")
    with pytest.raises(InputError, match="TU folder"):
        read(tmp_path)
    with pytest.raises(InputError, match="choose from"):
        read("-", ReadOptions(format="dot"))


def test_extensions_name_formats():
    assert [format_of(name) for name in ("a.G6", "a.b/c.csv.gz", "a.txt", "-")] == ["graph6", "csv", None, None]


@pytest.mark.parametrize(
    ("name", "sizes"),
    {
        "formats/MUTAG": (188, 3371, 3721),
        "formats/karate.gml": (1, 34, 78),
        "formats/chesapeake.mtx": (1, 39, 170),
        "formats/wiki-Vote.txt": (1, 7115, 103689),
        "formats/myciel3.col": (1, 11, 20),
        "formats/nauty_cubic12.s6": (85, 85 * 12, 85 * 18),
        "formats/nauty_digraphs4.d6": (218, 218 * 4, 218 * 6),
        "formats/digraphs.d6": (1, 5, 4),
        "brec/4vtx.npy": (40, 40 * 63, 40 * 945),
    }.items(),
)
def test_real_files_have_their_published_sizes(samples, name, sizes):
    graphs = read(samples / name)
    assert (len(graphs), graphs.node_ptr[-1], graphs.edge_ptr[-1]) == sizes


def test_a_real_matrix_with_loops_needs_simplify(samples):
    with pytest.raises(InputError, match=r"GD01_b.mtx, line 3: .*self-loop"):
        read(samples / "formats/GD01_b.mtx")
    (g,) = read(samples / "formats/GD01_b.mtx", ReadOptions(simplify=True))
    assert (g.n, g.m, g.directed) == (18, 35, True)


@pytest.mark.parametrize("options", [ReadOptions(simplify=True), ReadOptions(edge_label="weight")])
def test_one_network_in_two_formats_is_one_graph(samples, options):
    (g,), (h,) = (read(samples / "formats" / name, options) for name in ("got-edges.csv", "got-network.graphml"))
    assert (g.n, g.m, g.labelled) == (107, 352, not options.simplify)
    assert isomorphic(g, h)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "windows-1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "source,target\r\nZoë,Jörg\r\n"),
        ("g.txt", "Zoë Jörg\n"),
        ("g.gml", 'graph [ node [ id 0 label "Zoë" ] node [ id 1 label "Jörg" ] edge [ source 0 target 1 ] ]'),
    ],
)
def test_another_encoding_is_refused_by_name_and_read_on_request(load, name, text, encoding):
    with pytest.raises(InputError, match="--text-encoding"):
        load(text.encode(encoding), name)
    assert load(text.encode(encoding), name, text_encoding=encoding)[0].names.tolist() == ["Zoë", "Jörg"]


def test_graph6_that_powershell_saved_is_refused_by_name_and_read_on_request(load):
    content = "Bw\r\n".encode("utf-16")
    with pytest.raises(InputError, match="--text-encoding utf-16"):
        load(content)
    assert load(content, text_encoding="utf-16")[0].m == 3
    with pytest.raises(InputError, match="unknown text encoding 'klingon'"):
        load(content, text_encoding="klingon")


@pytest.mark.parametrize("name", [*EDGE_LISTS, "graphml"])
def test_converting_keeps_a_name_with_a_no_break_space(load, name):
    graphs = load("source,target\nAnn\u00a0Lee,Bo\nBo,Cy\n")
    assert load(write(graphs, name))[0].names.tolist() == ["Ann\u00a0Lee", "Bo", "Cy"]


@pytest.mark.parametrize(("extension", "separator"), [("csv", ","), ("tsv", "\t")])
def test_a_table_of_edges_is_what_its_extension_says_and_runs_no_formula(lgpe, tmp_path, extension, separator):
    (tmp_path / "in.txt").write_text("# directed\nsource,target,bond\n=1+1,b,-\nb,@c,=\n")
    assert lgpe(f"line-graph in.txt --times 0 --out out.{extension}").status == 0
    rows = list(csv.reader((tmp_path / f"out.{extension}").read_text().splitlines(), delimiter=separator))
    assert rows == [
        ["source", "target", "label", "type"],
        ["'=1+1", "b", "'-", "Directed"],
        ["b", "'@c", "'=", "Directed"],
    ]
    assert read(f"out.{extension}").digest() == read("in.txt").digest()


@pytest.mark.parametrize("name", ["g.gml", "g.json", "g.npy", "g.dot", "g.xlsx", "g.png"])
def test_an_extension_that_cannot_be_written_is_refused(lgpe, tmp_path, name):
    assert "cannot be written as" in lgpe(f"generate petersen --out {name}").refusal()
    assert not (tmp_path / name).exists()
