import json

import networkx as nx
import pytest
from reference import as_graph

from lgpe_cli.graphs.symmetry import isomorphic
from lgpe_cli.support.errors import InputError

SAVE = {
    "gexf": lambda g: "\n".join(nx.generate_gexf(g)),
    "pajek": lambda g: "\n".join(nx.generate_pajek(g)),
    "node-link": lambda g: json.dumps(nx.node_link_data(g)),
}


def gexf(nodes, edges="", attributes=""):
    body = f"{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges>"
    return f'<gexf xmlns="http://www.gexf.net/1.2draft"><graph>{body}</graph></gexf>'


@pytest.mark.parametrize("name", SAVE)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_a_file_is_the_graph_that_it_was_saved_from(load, name, kind):
    g = kind([("a", "b b", {"bond": "single"}), ("b b", "c", {"bond": "double"})])
    g.add_node("é")
    nx.set_node_attributes(g, dict(zip(g, "CCON", strict=True)), "atom")
    (h,) = load(SAVE[name](g))
    assert isomorphic(h, as_graph(g))
    assert h.names.tolist() == list(g)


@pytest.mark.parametrize("name", SAVE)
def test_parallel_edges_are_reported(load, name):
    text = SAVE[name](nx.MultiGraph([(0, 1), (0, 1)]))
    with pytest.raises(InputError, match="parallel"):
        load(text)
    assert load(text, simplify=True)[0].m == 1


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 4\n*Edges\n1 2\n2 3\n",
        '%\n*Network x\n*Vertices 4\n 1 "a" 0.1 0.2 0.5\n 2 "b" 0.2 0.2 0.5\n\n*Arcs\n*Edges\n1 2 1\n2 3 1 c Red',
        '*Vertices 4 2\n1 "a" ic Red bc Black x_fact 2\n2 "b" ic Red bc Blue x_fact 2\n*Edges :1 "knows"\n1 2\n2 3\n',
        '*Network x\n*Description "Roads, as of May"\n*Vertices 4\n*Edges\n1 2\n2 3\n',
        '*Description "Roads"\n*Vertices 4\n*Edges\n1 2\n2 3\n',
        '{"nodes": [{"key": "a"}, {"key": "b"}, {"key": "c"}, {"key": "d"}],'
        '"edges": [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]}',
        '{"nodes": [{"id": "a", "vx": 1}, {"id": "b"}, {"id": "c"}, {"id": "d"}],'
        '"links": [{"source": "a", "target": "b"}, {"source": "b", "target": "c"}]}',
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}],'
        '"links": [{"source": 0, "target": 1}, {"source": 1, "target": 2}]}',
    ],
)
def test_what_other_programs_write_is_read(load, text):
    (g,) = load(text)
    assert (g.n, g.edges.tolist(), g.directed, g.labelled) == (4, [[0, 1], [1, 2]], False, False)


def test_gexf_defaults_have_their_meaning(load):
    kind = '<attribute id="0" title="kind" type="string"><default>x</default></attribute>'
    nodes = '<node id="a"/><node id="b"><attvalues><attvalue for="0" value="y"/></attvalues></node>'
    assert load(gexf(nodes, "", f'<attributes class="node">{kind}</attributes>')).node_labels.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", "line 4: only one list"),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "line 2: .*Edgeslist"),
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2\n", "the same label"),
        ("*Vertices 2\n*Edges\n1 3\n", "'3', which is not declared"),
        ("*Vertices 2\n*Edges\n1 2\n1\n", "line 4: 1 field"),
        ("*Vertices 1000000000\n", "the limit is"),
        (gexf('<node id="a"/>', '<edge source="a" target="z"/>'), "'z', which is not declared"),
        (gexf("").replace("<graph>", '<graph mode="dynamic">'), "changes over time"),
        (gexf("")[:-3], "line 1: malformed or truncated XML"),
        ('{"nodes": [{"id": 1}], "links": [{"source": 1, "target": 2}]}', "the node 2, which is not declared"),
        ('{"nodes": [],\n"links": [}', "not valid node-link JSON: .*line 2"),
        ('{"elements": {}}', "not valid node-link JSON: 'edges' is missing"),
    ],
)
def test_what_networkx_would_misread_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_the_kind_of_a_gexf_edge_is_a_label(load):
    nodes = "".join(f'<node id="{v}"/>' for v in "abc")
    edges = '<edge source="a" target="b" kind="friend"/><edge source="b" target="c" kind="foe"/>'
    assert load(gexf(nodes, edges)).edge_labels.tolist() == ["friend", "foe"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [("listinteger", "[1, 2]", (1, 2)), ("listdouble", "[0.5]", 0.5), ("short", "3", 3), ("char", "x", "x")],
)
@pytest.mark.parametrize("title", ["tags", "label", "key"])
def test_the_types_of_gexf_1_3_are_read_under_any_title(load, kind, text, value, title):
    declared = f'<attributes class="node"><attribute id="0" title="{title}" type="{kind}"/></attributes>'
    node = f'<node id="a" label="Ann"><attvalues><attvalue for="0" value="{text}"/></attvalues></node>'
    document = gexf(node, "", declared).replace("www.gexf.net/1.2draft", "gexf.net/1.3")
    assert load(document).node_labels.tolist() == [value]


def test_gexf_may_mix_edges_and_arcs(load):
    nodes = "".join(f'<node id="{v}"/>' for v in "abc")
    (g,) = load(gexf(nodes, '<edge source="a" target="b"/><edge source="b" target="c" type="directed"/>'))
    assert g.directed and g.edges.tolist() == [[0, 1], [1, 0], [1, 2]]


def test_the_key_of_an_edge_is_a_label_unless_it_identifies_the_edge(load):
    g = nx.Graph([(0, 1, {"key": "major"}), (1, 2, {"key": "minor"})])
    assert load(SAVE["node-link"](g)).edge_labels.tolist() == ["major", "minor"]
    graphs = load(SAVE["node-link"](nx.MultiGraph([(0, 1, "x"), (1, 2, "y")])))
    assert not graphs.labelled and "not used as edge labels: 'key'" in graphs.notes[0]


@pytest.mark.parametrize(("kind", "arcs"), [("undirected", 2), ("mixed", 3)])
def test_graphology_has_its_attributes_and_direction(load, kind, arcs):
    nodes = [{"key": v, "attributes": {"x": i, "y": 0, "atom": "C"}} for i, v in enumerate("abc")]
    edges = [
        {"key": "e0", "source": "a", "target": "b", "undirected": True},
        {"key": "e1", "source": "b", "target": "c"},
    ]
    (g,) = load(json.dumps({"options": {"type": kind}, "nodes": nodes, "edges": edges}))
    assert (g.m, g.node_labels.tolist(), g.edge_labels, g.names.tolist()) == (arcs, ["C"] * 3, None, list("abc"))


@pytest.mark.parametrize("name", ["g.net", "g"])
@pytest.mark.parametrize("top", ["### a comment ###", '*Date "1/1/2000"', '% by hand\n*Network n\n*Author "A"\n#x'])
def test_pajek_may_describe_its_network_above_the_vertices(load, top, name):
    graphs = load(f'{top}\n*Vertices 3\n1 "#a"\n2 "b"\n# the edges\n*Edges\n1 2\n2 3\n', name)
    assert isomorphic(graphs[0], as_graph(nx.path_graph(3)))
