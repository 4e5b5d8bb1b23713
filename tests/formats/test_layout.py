"""A table of text is read as the graph that it holds, or refused with advice that leads to that graph."""

import csv
import io
import os
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from reference import as_graph

from lgpe_cli.graphs import families
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

TRIANGLE, SQUARE = families.cycle(3), families.cycle(4)


def graph(edges):
    return as_graph(nx.Graph([edge.split("-") for edge in edges.split()]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",u,v\n0,10,11\n1,11,12\n2,12,10", TRIANGLE),
        ('"","V1","V2"\n"1",2,3\n"2",3,4\n"3",4,2', TRIANGLE),
        ('"V1" "V2"\n"1" 2 3\n"2" 3 4\n"3" 4 2', TRIANGLE),
        ("who whom\n1 2 3\n2 3 4\n3 4 2", TRIANGLE),
        (",0,1\n0,a,b\n1,b,c\n2,c,a", TRIANGLE),
        ("Edge,Node1,Node2\n1,5,6\n2,6,7\n3,7,5", TRIANGLE),
        ("id,node1,node2\n1,5,6\n2,6,7\n3,7,5", TRIANGLE),
        ("Unnamed: 0,u,v\n7,a,b\n2,b,c\n9,c,a", TRIANGLE),
        ("#,source,target\n1,a,b\n2,b,c\n3,c,a", TRIANGLE),
        (",,source,target\n,,a,b\n,,b,c\n,,c,a", TRIANGLE),
        (" ,A,B,C\nA,0,1,1\nB,1,0,1\nC,1,1,0", TRIANGLE),
        ("name;A;B;C\nB;1;;1\nA;;1;1\nC;1;1;", TRIANGLE),
        ("A B C\nA 0 1 1\nB 1 0 1\nC 1 1 0", TRIANGLE),
        ("(0, 1)\n(1, 2)\n(2, 0)", TRIANGLE),
        ("[0, 1]\n[1, 2]\n[2, 0]", TRIANGLE),
        ("[0 1]\n[1 2]\n[2 0]", TRIANGLE),
        ("('a, b', 'c'),\n('c', 'd'),\n('d', 'a, b')", TRIANGLE),
        ("((0, 0), (0, 1), {})\n((0, 1), (1, 1), {})\n((1, 1), (0, 0), {})", TRIANGLE),
        ("source,target\nHall,Room # 1\nLobby,Room # 2\nHall,Lobby", families.path(4)),
        ("source,target\n#python,ann\n#rust,bo\nann,bo\nbo,cy", graph("p-a r-b a-b b-c")),
        ("source,target\n0,1 # first\n# the rest, by hand\n1,2\n2,0\n# end", TRIANGLE),
        ('source,target,description\na,b,"two\nlines"\nb,c,\nc,a,x', TRIANGLE),
        ("% sym unweighted\n% 3 3 3\n1 2 1\n2 3 1\n3 1 1", TRIANGLE),
        ("```csv\nsource,target\na,b\nb,c\nc,a\n```", TRIANGLE),
        (",u,v\n0,a,b\n,b,c\n2,c,a", TRIANGLE),
        ("#nodes 3\n1 2\n2 3\n#1 4\n3 1", TRIANGLE),
        ("0 1 1\n1 2 1\n2 3 1\n3 0 1", SQUARE),
    ],
)
def test_a_table_that_can_be_read_in_one_way_is_read(load, text, expected):
    assert isomorphic(load(text)[0], expected)


MATRIX, ADJLIST = "--input-format matrix", "--input-format adjlist"
OPTIONS = {
    MATRIX: {"format": "matrix"},
    ADJLIST: {"format": "adjlist"},
    "--input-format edge-index": {"format": "edge-index"},
    "--input-format dgcnn": {"format": "dgcnn", "ignore_labels": True},
    "--columns 1,2": {"columns": "1,2"},
    "--columns 2,3": {"columns": "2,3"},
    "--header": {"header": True},
    "--no-header": {"header": False},
}


@pytest.mark.parametrize(
    ("text", "advice", "expected"),
    [
        ('"","V1","V2","V3"\n"1",0,1,1\n"2",1,0,1\n"3",1,1,0', MATRIX, TRIANGLE),
        ("0,1,2,3\n0,1,0,1\n1,0,1,0\n0,1,0,1\n1,0,1,0", MATRIX, SQUARE),
        ("0 1 2\n0 1 1\n1 0 1\n1 1 0", MATRIX, TRIANGLE),
        ("u,v,w\n0,1,1\n1,0,1\n1,1,0", MATRIX, TRIANGLE),
        ("False True True\nTrue False True\nTrue True False", MATRIX, TRIANGLE),
        ("1: 2 3 4\n2: 1 3 4\n3: 1 2 4\n4: 1 2 3", ADJLIST, families.complete(4)),
        ("1: 2\n2: 1", ADJLIST, families.path(2)),
        ("a: [b, c]\nb: [a, c]\nc: [a, b]", ADJLIST, TRIANGLE),
        ("Ann,Bo,Cy,Dee\nBo,Cy,Eve,\nCy,Dee,,\nDee,Eve,,", ADJLIST, graph("a-b a-c a-d b-c b-e c-d d-e")),
        ("0 1 3\n1 0 2\n2 1 3\n3 0 2", ADJLIST, SQUARE),
        (",0,1\n0,1,3\n1,0,2\n2,1,3\n3,0,2", ADJLIST, SQUARE),
        ("a b c\nb d", ADJLIST, families.path(4)),
        ("0 1 2 3\n1 2 3 0", "--input-format edge-index", SQUARE),
        ("1 0 1\n0 2 3", "--input-format edge-index", families.path(4)),
        ("0,10,11\n1,11,12\n2,12,13\n3,13,10", "--columns 2,3", SQUARE),
        ("0,10,11\n2,11,12\n5,12,13\n9,13,14", "--columns 2,3", families.path(5)),
        ("e 1 2\ne 2 3\ne 3 4", "--columns 2,3", families.path(4)),
        ("Wer,Wen\nx,y\ny,z", "--header", families.path(3)),
        ("e1 a b\ne2 b c\ne3 c d", "--columns 2,3", families.path(4)),
        ("0 1 1\n1 2 1\n2 0 1", "--columns 1,2", TRIANGLE),
        ("4 3\n1 2\n2 3\n2 4", "--header", families.star(3)),
        ("5 3\n1 2\n2 3\n3 1", "--header", as_graph(nx.disjoint_union(nx.cycle_graph(3), nx.empty_graph(2)))),
        ("3\n1 2\n2 3\n3 1", "--header", TRIANGLE),
        ("Quelle;Ziel\nAnna;Bert\nBert;Carl", "--header", families.path(3)),
        ("0,1\n5,6\n6,7\n7,5", "--header", TRIANGLE),
        ("u,v\nu,a\nv,a", "--header", families.path(3)),
        ("Ann Bo\nCy Di", "--no-header", graph("a-b c-d")),
        ("3 2\n2 1\n1 0", "--no-header", families.path(4)),
        ("1\n3 0\n0 1 1\n0 2 0 2\n0 1 1", "--input-format dgcnn", families.path(3)),
    ],
)
def test_a_table_in_doubt_is_refused_and_the_advice_leads_to_its_graph(load, text, advice, expected):
    for simplify in (False, True):
        with pytest.raises(InputError, match=rf"file, line \d: .*{advice}") as refusal:
            load(text, simplify=simplify)
        assert "--simplify" not in str(refusal.value)
    assert isomorphic(load(text, **OPTIONS[advice])[0], expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#python,ann\n#rust,bo\nann,bo", "line 1: a comment or an edge"),
        ("1,2\n#N/A,2\n2,3", "line 2: a comment or an edge"),
        (",u,v\n", "line 1: no edges follow"),
        ("a -> b c\nb -> a", "line 1: this looks like a program's text"),
        ("a -> b, c\nb -> a, c", "line 1: this looks like a program's text"),
        ("array([[0, 1],\n       [1, 2]])", "line 1: this looks like a program's text"),
        ("(0,1),(1,2),(2,0)", "line 1: this is a Python list"),
        ("Hall,Room # 1\nHall,Lobby", "line 1: # may start a remark"),
        ("ann likes bo\nbo knows cy\nann knows cy", "line 1: nothing says how"),
        ("Ann Bo\nAnn Mary Jo\nBo Cy\nCy Di", "line 1: nothing says how"),
        ("source,target\n0,1,0.5\n1,2,0.7", "line 2: 3 fields, where the header has 2"),
        ("0 2\n1 {}\n2 {}", "line 1: .*dictionary"),
        ("(0, 1)\n1, 2", "line 2: .*in brackets"),
    ],
)
def test_what_would_lose_or_invent_edges_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, simplify=True)


def test_a_missing_weight_is_no_fault(load):
    assert isomorphic(load("a b 2\nb c\nc d", simplify=True)[0], families.path(4))
    assert load("a b\nb c 2\nc d", edge_label="weight")[0].edge_labels.tolist() == [1, 2, 1]


def test_columns_are_chosen_by_name_or_by_position(load):
    text = "Report\nArt,Wer,Wen\nx,a,b\ny,b,c\n"
    for columns in ("wer,Wen", ["Wer", 3]):
        (g,) = load(text, columns=columns, directed=True)
        assert (g.names.tolist(), g.edges.tolist(), g.edge_labels.tolist()) == (
            list("abc"),
            [[0, 1], [1, 2]],
            ["x", "y"],
        )
    assert load(",0,1,2\n0,a,b,c\n1,c,d,e", columns="0,2")[0].names.tolist() == list("ace")
    for columns, message in (("2,4", "no column '4'"), ("Wer,Was", "no column 'Was'"), ("2", "two different")):
        with pytest.raises(InputError, match=message):
            load("Art,Wer,Wen\nx,a,b\n", columns=columns)


def test_the_options_work_on_the_command_line(lgpe, tmp_path):
    (tmp_path / "g.csv").write_text("Nr;Quelle;Ziel\n1;Jörg;Bert\n2;Bert;Carl\n", encoding="utf-16")
    assert "--text-encoding" in lgpe("inspect g.csv").refusal()
    assert "--columns 2,3" in lgpe("inspect g.csv --text-encoding utf-16").refusal()
    ran = lgpe("line-graph g.csv --times 0 --text-encoding utf-16 --columns 2,3 --header --format csv")
    assert ran.rows == [{"source": "Jörg", "target": "Bert"}, {"source": "Bert", "target": "Carl"}]


def savings(frame, kinds):
    """The text of a data frame as pandas, R and NumPy save it, each with whether it has a header and an index."""
    for header in (True, False):
        for index in (True, False):
            if (header, index) not in kinds:
                continue
            for separator in ",;\t ":
                yield frame.to_csv(sep=separator, header=header, index=index), header, index
            # R counts from 1, quotes names, and in write.table gives the index no name.
            unnamed = list(frame) == list(range(frame.shape[1]))
            r = frame.rename(columns=lambda j: f"V{j + 1}") if unnamed else frame.copy()
            r.index = [str(i + 1) for i in r.index] if isinstance(r.index, pd.RangeIndex) else r.index.astype(str)
            style = {"header": header, "index": index, "quoting": csv.QUOTE_NONNUMERIC}
            yield r.to_csv(**style), header, index
            yield r.to_csv(sep=" ", index_label=False, **style), header, index
    if all(dtype.kind in "if" for dtype in frame.dtypes) and (False, False) in kinds:
        for style in ({}, {"fmt": "%d"}, {"fmt": "%g", "delimiter": ","}):
            stream = io.StringIO()
            np.savetxt(stream, frame.to_numpy(), **style)
            yield stream.getvalue(), False, False


def padded(rows):
    width = max(map(len, rows))
    return pd.DataFrame([row + [None] * (width - len(row)) for row in rows])


EVERY_KIND = [(True, True), (True, False), (False, True), (False, False)]


def saved_tables(g, rng):
    """Each text that holds g, with whether it has a header, and the advice that describes it."""
    edges = [edge[:: rng.choice([1, -1])] for edge in g.edges]
    weights = rng.choice([1, 2, 3, 0.5], len(edges)) if rng.random() < 0.5 else rng.integers(1, 9, len(edges))
    for names in (["source", "target"], ["u", "v"], ["Node1", "Node2"], ["Wer", "Wen"], None):
        plain = pd.DataFrame(edges, columns=names)
        weighted = plain.copy()
        weighted["weight" if names else 2] = weights
        for frame in (plain, weighted):
            for text, header, index in savings(frame, EVERY_KIND):
                yield text, header, "--columns 2,3" if index else "--columns 1,2"
    for frame in (nx.to_pandas_adjacency(g, dtype=int), pd.DataFrame(nx.to_numpy_array(g))):
        for text, header, _ in savings(frame, EVERY_KIND):
            yield text, header, MATRIX
    lists = padded([list(g[v]) for v in g]).set_axis(list(g))
    yield lists.to_csv(), True, ADJLIST
    yield lists.to_csv(header=False), False, ADJLIST
    for header, index in ((True, True), (True, False), (False, False)):
        yield padded([[v, *g[v]] for v in g]).to_csv(header=header, index=index), header, ADJLIST
    if set(g) == set(range(len(g))):
        for text, header, _ in savings(pd.DataFrame(np.array(edges).T), [(True, True), (True, False), (False, False)]):
            yield text, header, "--input-format edge-index"
    nx.set_edge_attributes(g, dict(zip(g.edges, weights.tolist(), strict=True)), "weight")
    for delimiter in " ,\t":
        for data in (True, False, ["weight"]):
            yield "\n".join(nx.generate_edgelist(g, delimiter, data)), False, "--columns 1,2"
        yield "\n".join(nx.generate_adjlist(g, delimiter)), False, ADJLIST
    yield "\n".join(map(str, g.edges)), False, "--columns 1,2"


def follow_advice(load, text, header, layout):
    """Read as a user would, who knows what the file holds and adds each option that a refusal offers for it."""
    options = {}
    fitting = {name: OPTIONS[name] for name in (layout, "--header" if header else "--no-header")}
    fitting["--simplify"] = {"simplify": True}
    while True:
        try:
            return load(text, **options)[0]
        except InputError as error:
            offered = [name for name in fitting if re.search(rf"{name}\b", str(error))]
            assert offered, f"{error}\n{options}\n{text}"
            options |= fitting.pop(offered[0])


NAMINGS = {
    "from 0": lambda v: v,
    "from 1": lambda v: v + 1,
    "sparse": lambda v: 10 + 3 * v,
    "letters": lambda v: "abcdefghi"[v],
    "words": lambda v: ["Ann", "Bo", "Cy", "Dee", "Eve", "Flo", "Gus", "Hal", "Ivy"][v],
}


@pytest.mark.parametrize("naming", NAMINGS)
def test_a_saved_graph_reads_back_or_is_refused_with_advice_that_reads_it_back(load, naming):
    rng = np.random.default_rng(list(NAMINGS).index(naming))
    for _ in range(int(os.environ.get("LGPE_FUZZ", 200)) // 100):
        n = int(rng.integers(3, 10))
        g = nx.gnm_random_graph(n, int(rng.integers(n, 2 * n)), int(rng.integers(10**6)))
        g = nx.convert_node_labels_to_integers(g.edge_subgraph(g.edges))
        g = nx.relabel_nodes(g, NAMINGS[naming])
        expected = as_graph(g)
        for text, header, layout in saved_tables(g, rng):
            # Nothing tells pandas' header from a first edge between the nodes 0 and 1, where there are such nodes.
            if header and re.match(r"0[,;\t ]1\n|0 1 2\n", text) and naming.startswith("from"):
                continue
            assert isomorphic(follow_advice(load, text, header, layout), expected), text


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("101 _part_of 102\n102 _part_of 103\n104 _kind_of 101", "1-2 2-3 4-1"),
        ("101 _part_of 102\n102 _kind_of 103", "1-2 2-3"),
        ("1\t0\t2\n2\t0\t3\n4\t1\t1\n3\t1\t9", "1-2 2-3 4-1 3-9"),
        ("0260881 _is_a 0260622\n0133273 _is_a 0260622\n0606626 _part_of 0133273", "1-2 3-2 4-3"),
        ("ann 0 tea\nbo 1 jam\nann 2 fig", "a-t b-j a-f"),
        ("ann likes tea\nbo likes jam\nann hates fig", "a-t b-j a-f"),
        ("subject,predicate,object\nann,likes,tea\nbo,hates,tea", "a-t b-t"),
    ],
)
def test_triples_are_refused_with_the_columns_of_their_nodes(load, text, edges):
    headed = text.startswith("subject")
    with pytest.raises(InputError, match="pass --columns 1,3 for a relation"):
        load(text, header=headed)
    assert isomorphic(load(text, columns="1,3", header=headed, ignore_labels=True)[0], graph(edges))


@pytest.mark.parametrize(
    "text",
    [
        "7 2 7\n7 3 5\n7 4 9\n7 6 1",
        "u1 i1 5\nu2 i1 3\nu3 i1 1\nu4 i1 2",
        "7 i1 0.5\n2 i1 7\n4 i1 2.5\n5 i1 4",
        "a x buy\na y see\na z see\na w buy",
    ],
)
def test_a_weight_or_a_label_after_two_kinds_of_node_is_no_triple(load, text):
    asked = {"header": False, "simplify": True, "ignore_labels": True}
    assert isomorphic(load(text, **asked)[0], graph("0-1 0-2 0-3 0-4"))
