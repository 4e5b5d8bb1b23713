"""GraphML, GML, DIMACS, Matrix Market, NumPy files and TU folders."""

import io

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from lgpe_cli.formats import ReadOptions, read
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError

PATH = families.path(3)
NODES = '<node id="a"/><node id="b"/><node id="c"/>\n'
MTX = "%%MatrixMarket matrix coordinate "


def graphml(body, keys=""):
    return f'<graphml>{keys}\n<graph edgedefault="undirected">\n{body}</graph></graphml>'


def saved(save, *arrays, **options):
    stream = io.BytesIO()
    save(stream, *arrays, **options)
    return stream.getvalue()


@pytest.mark.parametrize("generate", [nx.generate_graphml, nx.generate_gml])
def test_what_a_drawing_adds_is_no_label_unless_asked_for(load, generate):
    g = nx.path_graph("abc")
    for i, v in enumerate(g):
        g.nodes[v].update(label=v, x=0.5 * i, y=1.0, size=i, r=i, g=0, b=0, color="red")
    text = "\n".join(generate(g))
    assert load(text)[0].digest() == PATH.digest()
    assert load(text)[0].names.tolist() == list("abc")
    assert "not used as node labels: 'b', 'color'" in load(text).notes[0]
    assert load(text, node_label="label")[0].node_labels.tolist() == list("abc")


@pytest.mark.parametrize("generate", [nx.generate_graphml, nx.generate_gml])
def test_other_attributes_are_labels_compared_by_value(load, generate):
    g = nx.DiGraph([(0, 1, {"bond": "2"}), (1, 2, {"bond": 1.0})])
    nx.set_node_attributes(g, {0: "C", 1: "é & <b>"}, "atom")
    graphs = load("\n".join(generate(g)))
    assert graphs[0].digest() == Graph.from_edges(3, PATH.edges, True, ["C", "é & <b>", None], [2, 1]).digest()
    assert "node labels from 'atom'" in graphs.notes[0]


def test_graphml_defaults_and_mixed_directions_have_their_meaning(load):
    keys = '<key id="k" for="node" attr.name="kind"><default>x</default></key>'
    edges = '<edge source="a" target="b"/><edge source="b" target="d" directed="true"/>'
    (g,) = load(graphml(NODES + '<node id="d"><data key="k">y</data></node>' + edges, keys))
    assert (g.node_labels.tolist(), g.edges.tolist()) == (list("xxxy"), [[0, 1], [1, 0], [1, 3]])


def test_the_shapes_of_yed_give_names_and_no_labels(load):
    shape = '<y:ShapeNode><y:Geometry x="{0}"/><y:NodeLabel>N{0}<y:LabelModel/></y:NodeLabel></y:ShapeNode>'
    nodes = "".join(f'<node id="n{i}"><data key="d0">{shape.format(i)}</data></node>' for i in range(2))
    (g,) = load(graphml(nodes, '<key id="d0" for="node" yfiles.type="nodegraphics"/>'))
    assert (g.labelled, g.names.tolist()) == (False, ["N0", "N1"])


@pytest.mark.parametrize(
    "content",
    [
        "graph [ node [ id 7 ] node [ id 1000000000000 ] node [ id 3 ]\n"
        "edge [ source 7 target 1000000000000 value 1 ] edge [ source 1000000000000 target 3 ] ]",
        'Creator "x"\n# y\ngraph\n[ node [ id 0 label "a" graphics [ x 1 ] ] node [ id 1 label "b" ] node [ id 2 ]\n'
        "edge [ source 0 target 1 ] edge [ source 1 target 0 ] edge [ source 1 target 2 ] ]",
        "c comment\np edge 3 2\ne 1 2\ne 2 3\n",
        "p col 3 4\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n",
        "p edge 3 2\ne 1 2\ne 2 1\ne 2 3\ne 3 2\n",
        "p tw 3 2\n1 2\n2 3\n",
        MTX + "pattern symmetric\n% comment\n3 3 2\n2 1\n3 2\n",
        MTX + "real general\n3 3 5\n2 1 1.0\n3 2 1\n1 2 1\n2 3 1\n1 3 0\n",
        *(saved(scipy.io.mmwrite, PATH.dense().astype(int), symmetry=kind) for kind in ("general", "symmetric")),
        saved(np.save, PATH.dense()),
        saved(np.save, np.array(["Bg"])),
        saved(np.savez_compressed, adjacency=PATH.dense().astype(float)),
        *(saved(sp.save_npz, PATH.sparse().asformat(kind)) for kind in ("csr", "csc", "coo")),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_the_path_is_read_from_its_content_alone(load, content):
    assert [g.digest() for g in load(content)] == [PATH.digest()]


def test_rows_are_tails_in_every_matrix_format(load):
    a = np.array([[0, 1, 1], [0, 0, 0], [0, 1, 0]])
    files = [saved(scipy.io.mmwrite, a), saved(scipy.io.mmwrite, sp.coo_array(a)), saved(np.save, np.asfortranarray(a))]
    for content in [*files, saved(sp.save_npz, sp.csc_array(a)), "p sp 3 3\na 1 2 1\na 1 3 1\na 3 2 1\n"]:
        assert load(content)[0].digest() == Graph.from_adjacency(a).digest()


def test_dimacs_keeps_isolated_nodes_and_node_labels(load):
    assert load("p edge 3 1\nn 1 5\nn 3 6\ne 1 2\n")[0].node_labels.tolist() == [5, None, 6]


def test_arrays_hold_many_graphs(load):
    assert len(load(saved(np.save, np.stack([PATH.dense()] * 4)))) == 4
    assert load(saved(np.savez, PATH.dense(), np.zeros((2, 2)))).sizes.tolist() == [3, 2]
    assert load(saved(np.save, np.array([[b"Bw", b"A_"], [b"@", b"Cs"]]))).sizes.tolist() == [3, 2, 1, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (graphml(NODES + '<edge source="a" target="z"/>'), "line 4: .*'z', which is not declared"),
        (graphml(NODES + '<node id="a"/>'), "line 4: a second node"),
        (graphml(NODES + '<edge source="a" target="a"/>'), "line 4: .*self-loop"),
        (graphml(NODES + "<hyperedge/>"), "line 4: <hyperedge>"),
        (graphml('<node id="a"><graph/></node>'), "line 3: <graph> inside <node>"),
        (graphml(NODES)[:-12], "line 4: malformed or truncated"),
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "line 1: XML entity"),
        ("<!DOCTYPE html>\n<html></html>", "line 2: not GraphML"),
        (
            "graph [ directed 1 node [ id 0 ] node [ id 1 ]\n" + "edge [ source 0 target 1 ]\n" * 2 + "]",
            "line 3: .*parallel",
        ),
        ("graph [ node [ id 0 ] node [ id 1 ]\nedge [ source 0 target 1 value 2.5 ] ]", "line 2: .*weight 2.5"),
        ("graph [\nnode [ id 0 ]", "line 2: the file ends inside 'graph'"),
        ("graph [\nnode [ label 0 ] ]", "line 2: a node has no id"),
        ("graph [" + " a [" * 5000, "nested"),
        ("p edge 1000000000 1\ne 1 2\n", "line 1: claims 1,000,000,000 nodes"),
        ("p edge 3 2\ne 1 2\n", "line 2: the header promises 2 edges"),
        ("p edge 3 2\ne 1 2\ne 0 1\n", "line 3: node 0 is not one of 1..3"),
        ("p edge 3 2\ne 1 2\ne 2\n", "line 3: expected 2 numbers"),
        (MTX + "pattern general\n1000000000 1000000000 1\n1 2\n", "line 2: claims 1,000,000,000 nodes"),
        (MTX + "pattern general\n3 3 1000000000000\n1 2\n", "line 3: the header promises"),
        (MTX + "pattern general\n3 4 1\n1 2\n", "line 2: .*square"),
        (MTX + "pattern general\n3 3 1\n1 2 5\n", "line 3: expected 2 numbers"),
        (MTX + "real general\n3 3 1\n1 2 5\n", "line 3: .*weight 5"),
        (MTX + "complex general\n3 3 0\n", "line 1: 'complex'"),
        (saved(np.save, np.array([{}], object)), "pickled objects"),
        (saved(np.savez, a=np.array([{}], object)), "pickled objects"),
        (saved(np.save, np.zeros((3, 3))).replace(b"(3, 3), }" + b" " * 18, b"(1000000000, 1000000000), }"), "claims"),
        (saved(np.save, np.zeros((5, 2))), r"shape \(5, 2\)"),
        (saved(np.save, np.array(["Bw", ""])), "empty text"),
        (saved(np.savez, format="csr", shape=[10**9] * 2, data=[1]), "claims 1,000,000,000 nodes"),
        (saved(np.savez, format="csr", shape=[2, 2], data=[1], indices=[9], indptr=[0, 1, 1]), "damaged sparse"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_refused_with_its_line_and_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.fixture
def folder(tmp_path):
    def folder(**changes):
        files = {
            "A": "1, 3\n3, 1\n2, 4\n4, 2\n",
            "graph_indicator": "1\n2\n1\n2\n2\n",
            "node_labels": "5\n6\n7\n8\n9\n",
            "node_attributes": "0.5, 1\n" * 5,
            "edge_labels": "1\n1\n2\n2\n",
            "graph_labels": "1\n-1\n",
        }
        for part, text in (files | changes).items():
            (tmp_path / f"SET_{part}.txt").write_text(text)
        return tmp_path

    return folder


def test_a_tu_folder_gives_labelled_graphs_and_their_targets(folder):
    expected = [Graph.from_edges(2, [(0, 1)], False, [5, 7], [1]), Graph.from_edges(3, [(0, 1)], False, [6, 8, 9], [2])]
    for graphs in (read(folder()), read(folder() / "SET_A.txt")):
        assert [g.digest() for g in graphs] == [g.digest() for g in expected]
        assert graphs.targets.tolist() == [1, -1]
        assert "not used as node labels: 'attributes'" in graphs.notes[1]
    assert read(folder(), ReadOptions(node_label="attributes")).node_labels[0] == (0.5, 1)
    assert read(folder(), ReadOptions(node_target="labels")).node_targets.tolist() == [5, 7, 6, 8, 9]
    assert read(folder(), ReadOptions(ignore_labels=True)).targets.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 3\n3, 1\n2, 4\n4,"}, "SET_A.txt, line 4: expected 2 numbers"),
        ({"A": "1, 3\n3, 1\n2, 4\n4, 1\n"}, "SET_A.txt, line 4: .*two different graphs"),
        ({"A": "1, 6\n"}, "SET_A.txt, line 1: node 6"),
        ({"node_labels": "1\n2\n"}, "SET_node_labels.txt, line 2: 2 lines for 5 nodes"),
        ({"graph_indicator": "1\n1000000000\n"}, "SET_graph_indicator.txt, line 2"),
        ({"graph_indicator": ""}, "needs the files"),
    ],
)
def test_a_broken_tu_folder_is_refused(folder, changes, message):
    with pytest.raises(InputError, match=message):
        read(folder(**changes))


def test_an_edge_index_is_read_from_text_and_from_arrays(load):
    index = np.array([[0, 1, 1, 2], [1, 0, 2, 1]])
    with pytest.raises(InputError, match="--input-format edge-index"):
        load(saved(np.save, index))
    for content in (saved(np.save, index), saved(np.savetxt, index)):
        assert load(content, format="edge-index")[0].digest() == PATH.digest()
    graphs = load(saved(np.savez, edge_index=index, x=[6, 6, 8, 1], y=[0.5]))
    assert (graphs[0].m, graphs.node_labels.tolist(), graphs.targets.tolist()) == (2, [6, 6, 8, 1], [0.5])
    assert "with 1 isolated node" in load("1 2\n2 3\n", format="edge-index").notes[0]


@pytest.mark.parametrize(
    "text",
    ["010\n101\n010\n", "3\n0 1 0\n1 0 1\n0 1 0\n", "0;1,0;0\n1;0;1\n0;1;0\n", "n,7,8,9\n7,0,1,0\n8,1,0,1\n9,0,1,0\n"],
)
def test_a_matrix_is_read_from_text(load, text):
    assert load(text, format="matrix")[0].digest() == PATH.digest()


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("matrix", "0 1 1\n1 0\n1 1 0\n", "line 2: an adjacency matrix is square"),
        ("matrix", "0 1 1 0\n1 0 1 0\n1 1 0 1\n", "line 1: an adjacency matrix is square"),
        ("matrix", "0 1 1\n1 0 x\n1 1 0\n", "line 2: the entry 'x'"),
        ("matrix", "0 n/a 1\n1 0 1\n1 1 0\n", "line 1: the entry 'n/a'"),
        ("matrix", "0 1\n2 0\n", "line 2: .*weight 2"),
        ("matrix", ",a,b\na,0,1\nc,1,0\n", "line 1: the rows and the columns have different names"),
        ("adjlist", "1: 2\n2: 1\n\n1: 2\n", "line 4: a second row for the node '1'"),
        ("adjlist", "node,neighbours\n1,2\n2,1\n", "line 1: .*--header"),
        ("adjlist", "Ann Lee\nBo,Cy\n", "line 1: a title or a node"),
        ("edge-index", "0 1 2\n1 2\n", "two rows of equal length"),
        ("edge-index", "0 1000000000\n1 2\n", "the limit is"),
    ],
)
def test_a_bad_table_is_refused_under_its_format(load, format, text, message):
    with pytest.raises(InputError, match=message):
        load(text, format=format)


@pytest.mark.parametrize(
    "arrays",
    [
        {"node_features": np.ones((3, 2)), "node_labels": np.zeros(3), "edges": np.array([[0, 1]])},
        {"adj_data": np.ones(2), "adj_indices": [1, 0], "adj_indptr": [0, 1, 2], "adj_shape": [2, 2]},
        {"adj": 1 - np.eye(3), "features": 1 - np.eye(3)},
    ],
)
def test_an_archive_of_other_arrays_is_refused_with_those_that_it_has_and_those_that_are_read(load, arrays):
    with pytest.raises(InputError, match=f"{'.*'.join(arrays)}.*edge_index"):
        load(saved(np.savez, **arrays))


def test_extended_xyz_is_refused_as_xyz_is(load):
    with pytest.raises(InputError, match=r"\.extxyz files are not read"):
        load("2\nProperties=species:S:1:pos:R:3\nH 0 0 0\nH 0 0 1\n", "h2.extxyz")
