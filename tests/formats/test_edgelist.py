import networkx as nx
import pytest

from lgpe_cli.graphs import families
from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

PATH = families.path(4)


@pytest.mark.parametrize("delimiter", [" ", "  ", "\t", ",", ", ", ";", "|"])
@pytest.mark.parametrize(
    "names", ["0123", "abcd", ["7", "1000000000000", "-3", "10" * 20], ["NA", "null", "=1+1", "<b>"]]
)
@pytest.mark.parametrize("header", ["", "source target", "From To", "node1 node2", "# FromNodeId ToNodeId"])
def test_any_delimiter_names_and_header_give_the_same_graph(load, delimiter, names, header):
    rows = [header.replace("# ", "#").split(), names[0:2], names[1:3], names[2:4]]
    (g,) = load("".join(delimiter.join(row) + "\n" for row in rows), "edges.csv")
    assert isomorphic(g, PATH)
    assert set(map(str, range(4) if g.names is None else g.names)) == set(names)


@pytest.mark.parametrize(
    "text",
    [
        "# comment\n% comment\n// comment\n0 1 # first\n1 2\n\n2 3",
        "0\t1\n1 2\n2 \t 3\n",
        "0 1\n1 0\n1 2\n2 3\n3 2\n",
        "a b 1\nb c 1.0\nc d 1e0\n",
        "0 1\t1\n1 2\t1\n2 3\t1\n3 2\t1\n",
        "a;b;1,0\nb;c;1,0\nc;d;1,00\n",
        "0.0,1.0\n1,2\n2.000e+00,3\n",
        "0,1,\n1,2\n,,\n2,3,,\n",
        "0 1 {}\n1 2 {'weight': 1}\n2 3 {}\n",
        "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n(1, 1) (1, 0) {}\n",
        "0,0 0,1\n0,1 1,1\n1,1 1,0\n",
        "Yearly report,,\n,,\n0,1,\n1,2,\n2,3,\n",
        "Edges of the club\n0 1\n1 2\n2 3\n",
        "Our friends\nAnn,Bo\nBo,Cy\nCy,Di\n",
        "Ann,Zoe\u0308\nZo\u00eb,Cy\nCy,Di\n",
        "a -- b\nb -- c\nc -- d\n",
        "Jon Snow\tArya Stark\nArya Stark\tSansa\nSansa\tNed\n",
        '"Snow, Jon",Arya\nArya,"Sansa ""S"" Stark"\n"Sansa ""S"" Stark" , Ned\n',
        '"Jon Snow" Arya\nArya "a,b"\n"a,b" "#c"\n',
        "sep=;\nsource;target\na;b\nb;c\nc;d\n",
        "My network, 2024\nExported on Monday\n\nSource,Target\na,b\nb,c\nc,d\n",
        "Roads from Rome to Oslo\nfrom to\na b\nb c\nc d\n",
        "Source,Target\na,b\nSource,Target\nb,c\nc,d\n",
        ",source,target\n0,a,b\n1,b,c\n2,c,d\n",
        "Weight,Target,Source\n1,a,b\n1,b,c\n,c,d\n",
        "Source,Target,Type,Id,Label,Weight\na,b,Undirected,0,,1\nb,c,Undirected,1,,1\nc,d,Undirected,2,,1\n",
        "who,whom\n0,1\n1,2\n2,3\n",
        "who,whom,weight\nAnn,Bo,1\nBo,Cy,1\nCy,Di,1\n",
        "# Undirected graph, made from a directed graph\n0 1\n1 2\n2 3\n",
        "# Directed: false\n# not a directed graph\n0 1\n1 2\n2 3\n",
        "# films directed by friends\n0 1\n1 2\n2 3\n",
    ],
)
def test_files_as_people_save_them_give_the_same_graph(load, text):
    (g,) = load(text)
    assert not g.directed
    assert isomorphic(g, PATH)


@pytest.mark.parametrize("text", ["a b\nc d\n", "node1 node2\nnode3 node4\n", "u v\nv w\n", "a 1\n1 2\n"])
def test_a_first_edge_is_not_taken_for_a_header(load, text):
    assert load(text)[0].m == 2


@pytest.mark.parametrize(
    "text",
    [
        "# Directed graph (each unordered pair of nodes is saved once)\n0 1\n1 0\n1 2\n",
        "# This network is directed, and unweighted\n0 1\n1 0\n1 2\n",
        "% asym unweighted\n0 1\n1 0\n1 2\n",
        "0 -> 1\n1 -> 0\n1 -> 2\n",
        "Source,Target,Type\n0,1,Undirected\n1,2,Directed\n",
        "# directed\ntarget,source\n1,0\n0,1\n2,1\n",
    ],
)
def test_a_list_that_says_it_is_directed_is_directed(load, text):
    graphs = load(text)
    assert graphs[0].edges.tolist() == [[0, 1], [1, 0], [1, 2]]
    assert any("directed (--undirected" in note for note in graphs.notes)
    assert load(text, directed=False)[0].digest() == families.path(3).digest()


def test_a_list_that_does_not_say_is_undirected_and_the_note_says_so(load):
    assert "undirected, with 1 edge listed in both directions" in load("0 1\n1 0\n1 2\n").notes[0]
    assert load("0 1\n1 0\n1 2\n", directed=True)[0].edges.tolist() == [[0, 1], [1, 0], [1, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1\n\n1\n", "line 3: 1 field"),
        ("0,1\n1,\n", "line 2: .*an edge needs two nodes"),
        ("0 1 1\n1 2\n", "line 1: nothing says how to read 2 rows"),
        ("source,target\n0,1,5\n", "line 2: 3 fields, where the header has 2"),
        ('a,b\nb,"c\nc,d\n', "line 2: a quoted field"),
        ("0 1 {}\n1 2 {'a':\n", "line 2: .*dictionary"),
        ("0 1\n1 1\n", "line 2: .*self-loop; --simplify"),
        ("0 1\n1 2\n0 1\n", "line 3: .*--simplify merges parallel edges"),
        ("0 1 a\n1 0 b\n", "line 2: .*another label"),
        ("0 1 1\n1 2 0.3\n", "line 2: .*weight 0.3; --simplify.*--edge-label weight"),
        ("# Nodes: 3 Edges: 3\n0 1\n1 2\n", "line 1: the comment promises 3 edges"),
        ("# Nodes: 1000000000 Edges: 1\n0 1\n", "line 1: claims 1,000,000,000 nodes"),
        ("0 1 1\n1 0 1\n1 1 0\n", "line 1: .*--input-format matrix"),
        ("4 6\n0 1\n0 2\n0 3\n1 2\n1 3\n2 3\n", "line 1: these numbers fit the counts"),
        (
            "Person,Friend\n" + "".join(f"p{i},p{i + 1}\n" for i in range(20)),
            "line 1: .*occur nowhere else; pass --header",
        ),
        ("a from\nfrom to\nb a\n", "line [12]: .*--no-header"),
        ("start end\nstart a\na end\n", "line [12]: .*--no-header"),
        ("a b x\nb c 1\nc d 2\n", "line 1: 'x' is above numbers"),
        ("a\nb c\nc d\n", "line 1: 1 field"),
        ("source,target\n", "line 1: no edges follow"),
        ("a,#b\n#b,c\n", "line 2: a comment or an edge"),
        ("% bip unweighted\n1 1\n", "line 1: KONECT"),
        ("# only a comment\n", "holds no graph"),
    ],
)
def test_a_bad_or_ambiguous_list_is_refused_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text, "edges.csv")


def test_further_columns_are_labels(load):
    text = "source,target,kind,year\n0,1,road,1999\n1,2,rail,\n"
    assert load(text)[0].edge_labels.tolist() == [("road", 1999), ("rail", None)]
    assert load(text, edge_label="KIND")[0].edge_labels.tolist() == ["road", "rail"]
    assert not load(text, ignore_labels=True)[0].labelled
    with pytest.raises(InputError, match="found: 'kind', 'year'"):
        load(text, edge_label="sort")


def test_weights_are_labels_on_request_and_weights_of_one_are_none(load):
    assert load("0;1;0,5\n1;2;2\n", edge_label="weight")[0].edge_labels.tolist() == [0.5, 2]
    assert not load("0 1 1\n1 2 1\n", edge_label="weight")[0].labelled
    assert not load("0 1\n1 2\n", edge_label="weight")[0].labelled


@pytest.mark.parametrize("weights", [("2", "n/a"), ("0.5", "1,200"), ("2", "1,200"), ("1.200", "0,5")])
def test_a_weight_that_is_no_plain_number_is_no_label(load, weights):
    with pytest.raises(InputError, match=r"line 2: .*not a plain number"):
        load("0;1;{}\n1;2;{}\n".format(*weights), edge_label="weight", columns="1,2", header=False)


@pytest.mark.parametrize(("one", "other"), [("Ann", "ann"), ("7", "007"), ("Co", "Co."), ("Ann", "Ａnn")])
def test_names_that_nearly_agree_are_different_nodes_with_a_note(load, one, other):
    graphs = load(f"{one} 1\n1 {other}\n")
    assert graphs[0].n == 3
    assert f"'{one}' and '{other}' are read as different nodes" in graphs.notes[0]


def test_simplify_says_what_it_dropped_and_ignores_the_order_of_rows(load):
    rows = ["0 1 2 a", "0 1 3 b", "1 1 1 a", "1 2 1 a"]
    graphs, backwards = (load("\n".join(order), simplify=True, columns="1,2") for order in (rows, rows[::-1]))
    assert graphs.notes[-1].endswith("dropped the weights, 1 self-loop, 1 parallel edge")
    assert graphs[0].edge_labels.tolist() == backwards[0].edge_labels.tolist() == [("a", "b"), "a"]


def test_what_networkx_writes_is_read(load):
    g = nx.les_miserables_graph()
    with_dictionaries = load("\n".join(nx.generate_edgelist(g)), edge_label="weight")[0]
    with_weights = load("\n".join(nx.generate_edgelist(g, data=["weight"])), edge_label="weight")[0]
    assert with_dictionaries.digest() == with_weights.digest()
    assert sorted(with_weights.edge_labels) == sorted(weight for *_, weight in g.edges(data="weight"))
