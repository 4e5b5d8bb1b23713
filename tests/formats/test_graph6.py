import networkx as nx
import numpy as np
import pytest

from lgpe_cli.datasets.sources import Sources
from lgpe_cli.formats import ReadOptions
from lgpe_cli.formats.graph6 import parse, to_graph6, to_sparse6
from lgpe_cli.graphs import families
from lgpe_cli.graphs.graph import Graph
from lgpe_cli.support.errors import InputError


def one(text, **options):
    (g,) = parse([text], "text", ReadOptions(**options))
    return g


@pytest.mark.parametrize(
    ("text", "n", "edges"),
    [
        (b"Bw\r\n", 3, [[0, 1], [0, 2], [1, 2]]),
        (b">>graph6<<Bw", 3, [[0, 1], [0, 2], [1, 2]]),
        (b":An", 2, [[0, 1]]),
        (b":An~~~", 2, [[0, 1]]),
        (b">>sparse6<<:Cf", 4, [[0, 1]]),
        (b":Fa@x^", 7, [[0, 1], [0, 2], [1, 2], [5, 6]]),
        (b">>digraph6<<&DI?AO?", 5, [[0, 2], [0, 4], [3, 1], [3, 4]]),
        (b"?", 0, []),
        (b":?", 0, []),
    ],
)
def test_known_lines(text, n, edges):
    assert (one(text).n, one(text).edges.tolist()) == (n, edges)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"B7", "character 2 is '7'"),
        (b"Bww", "takes 1 character"),
        (b"D?", "takes 2 characters"),
        (b"&D??", "digraph6 on 5 nodes"),
        (b"Bx", "padding"),
        *((text, "ends inside its number of nodes") for text in (b"~", b"~~???", b":", b"&")),
        *((mark + b"~~?zekg?", "1,000,000,000 nodes") for mark in (b"", b":", b"&")),
        (b":~?~?_", "ends inside an edge"),
        (b":B~~?", "beyond its number of nodes"),
        (b";An", "incremental"),
        (b":Ab", "parallel edges; --simplify"),
        (b":BCKI", "self-loop; --simplify"),
        (b"&@_", "self-loop; --simplify"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(text, cause):
    with pytest.raises(InputError, match=f"^file, line 13: .*{cause}"):
        parse([b"Bw", b"", text, b"Bw"], "file", first_line=11)


def test_line_numbers_hold_across_blocks():
    with pytest.raises(InputError, match="line 50001:"):
        parse([b"Bw"] * 50000 + [b"B7"], "file")


def test_simplify_says_what_it_dropped():
    graphs = parse([b":Ab", b":BCKI"], "file", ReadOptions(simplify=True))
    assert [to_graph6(g) for g in graphs] == ["A_", "Bw"]
    assert graphs.notes == ("file: dropped 3 self-loops, 1 parallel edge",)


def test_direction_can_be_ignored_or_imposed():
    both_ways = to_graph6(Graph.from_edges(3, [(0, 1), (1, 0), (2, 1)], directed=True)).encode()
    assert one(both_ways, directed=False).digest() == families.path(3).digest()
    assert one(b"A_", directed=True).edges.tolist() == [[0, 1], [1, 0]]


def test_we_and_networkx_read_each_other_in_any_mixture():
    lines, expected = [], []
    for n in [*range(1, 19), 31, 32, 33, 62, 63, 64, 65]:
        for seed, p in enumerate((0.03, 0.1, 0.3, 0.9)):
            h = nx.gnp_random_graph(n, p, seed)
            g = Graph.from_edges(n, list(h.edges))
            assert to_graph6(g).encode() == nx.to_graph6_bytes(h, header=False).strip()
            assert nx.utils.graphs_equal(nx.from_sparse6_bytes(to_sparse6(g).encode()), h)
            lines += [nx.to_graph6_bytes(h), nx.to_sparse6_bytes(h), b" ", to_sparse6(g).encode()]
            expected += [g.digest()] * 3
    assert [g.digest() for g in parse(lines, "file")] == expected


def test_spare_padding_leaves_a_sparse6_graph_as_it_is():
    for n in [*range(1, 19), 31, 32, 33, 63, 64, 65, 128, 200]:
        for seed, p in enumerate((0, 0.02, 0.1, 0.5)):
            g = Graph.from_edges(n, list(nx.gnp_random_graph(n, p, seed).edges))
            for spare in range(1, 5):
                text = (to_sparse6(g) + "~" * spare).encode()
                # Where n is a power of 2, ones after the last edge can spell a loop, for any reader.
                loops = nx.number_of_selfloops(nx.from_sparse6_bytes(text)) > 0
                assert one(text, simplify=loops).digest() == g.digest(), text


@pytest.mark.parametrize("n", [2, 4, 8, 16])
def test_sparse6_padding_is_never_a_loop(n):
    for m in range(n - 1):
        g = Graph.from_edges(n, [(u, n - 2) for u in range(m)])
        assert one(to_sparse6(g).encode()).digest() == g.digest()


@pytest.mark.parametrize("n", [258047, 258048, 2**24 + 1])
def test_sparse6_holds_large_numbers_of_nodes(n):
    g = Graph.from_edges(n, np.random.default_rng(0).integers(n, size=(50, 2)))
    assert one(to_sparse6(g).encode()).digest() == g.digest()


def test_we_write_what_nauty_writes(samples):
    for name, write in (("nauty_cubic12.s6", to_sparse6), ("nauty_digraphs4.d6", to_graph6)):
        lines = (samples / "formats" / name).read_bytes().removeprefix(b">>sparse6<<").split()
        assert [write(g).encode() for g in parse(lines, name)] == lines


def test_the_single_node_is_read_as_our_tables_write_it():
    assert parse([b"Bw", b"'@"], "file").sizes.tolist() == [3, 1]
    assert Sources().graph("'@").n == 1
