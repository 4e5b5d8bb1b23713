import math
from pathlib import Path

import numpy as np
import pytest

PNG = b"\x89PNG"
HOSTILE = "=1+1,<b>\n<b>,[red]\n[red],$x\n<b>,$x\n"


def test_compare_gives_the_round_a_witness_and_whether_the_graphs_are_isomorphic(lgpe):
    rows = {row["test"]: row for row in lgpe("compare cycle:6 EwCW --format csv --plot pair.png").rows}
    assert [rows[name]["round"] for name in ("1-wl", "rd-wl", "3-wl", "4-wl")] == ["", "1", "1", "0"]
    assert "at resistance 3/2 against none" in rows["rd-wl"]["note"] and Path("pair.png").read_bytes().startswith(PNG)
    assert "are not isomorphic" in lgpe("compare shrikhande rook:4 --test 3-wl").out
    assert "are isomorphic" in lgpe("compare cycle:4 Cl").out


def test_compare_takes_every_kind_of_source(lgpe, brec_pairs):
    Path("four.g6").write_text("Bw\nBg\nA_\nBw\n")
    assert lgpe("compare four.g6:3 - --test 1-wl --format csv", stdin=b"Bw\n").column("isomorphic") == ["true"]
    assert (
        lgpe("compare brec:110 --test 4-wl --format csv").out.splitlines()[1].startswith("110,str,4-wl,0,true,exact,1,")
    )
    assert "FILE:0" in lgpe("compare four.g6 Bw").refusal() and "holds 4" in lgpe("compare four.g6:4 Bw").refusal()
    assert "no such file" in lgpe("compare petersn Bw").refusal()


def test_compare_blames_whitneys_exception(lgpe):
    (row,) = lgpe("compare Cs Cw --test 3-wl --line-graph 1 --format csv").rows
    assert (row["distinguished"], row["isomorphic"]) == ("false", "false") and "Whitney" in row["note"]


def test_the_ladder_on_directed_graphs_leaves_out_what_has_no_meaning(lgpe):
    ran = lgpe("compare &BHO &BKO --format csv --plot arcs.svg")
    assert ran.column("test") == ["1-wl", "spd-wl", "rwse", "3-wl", "4-wl"] and "directed" in ran.err


@pytest.mark.parametrize("pair", ["? ?", "? @", "@ @", "A? A_"])
def test_the_smallest_graphs_pass_through_every_step(lgpe, pair):
    verdicts = lgpe(f"compare {pair} --line-graph 0 --line-graph 1 --format csv --plot p.png").column("distinguished")
    assert set(verdicts[::2]) == {str(len(set(pair.split())) == 2).lower()}


def test_one_network_in_two_formats_is_one_graph(lgpe, samples):
    files = samples / "formats" / "got-edges.csv", samples / "formats" / "got-network.graphml"
    assert "--simplify" in lgpe("compare --test 1-wl", *files).refusal()
    assert lgpe("compare --test rd-wl --simplify --format csv", *files).column("isomorphic") == ["true"]


def test_a_census_of_molecules_uses_their_labels_and_bounds_the_accuracy(lgpe, samples):
    labelled = lgpe("census --format csv", samples / "formats" / "MUTAG")
    bare = lgpe("census --format csv --ignore-labels --rounds 0", samples / "formats" / "MUTAG")
    assert "node labels" in labelled.err and labelled.column("best_accuracy") == ["1.0"]
    folder = samples / "formats" / "MUTAG"
    sizes = np.bincount(np.loadtxt(folder / "MUTAG_graph_indicator.txt", int))[1:]
    targets = np.loadtxt(folder / "MUTAG_graph_labels.txt", int)
    best = sum(max((targets[sizes == n] == t).sum() for t in (-1, 1)) for n in set(sizes)) / 188
    assert float(bare.rows[0]["best_accuracy"]) == pytest.approx(best, abs=1e-6)


def test_a_census_lists_its_members(lgpe):
    (row,) = lgpe("census - --members --format csv", stdin=b"EwCW\nBw\nEhEG\nEwCW\n").rows
    assert (row["members"], row["size"], row["distinct"]) == ("0 2 3", "3", "2")


def test_csl_has_its_known_classes(lgpe):
    rows = lgpe("run-csl --test adj-wl --test spd-wl --test rd-wl --test rwse --format csv --jobs 1").rows
    assert [row["classes"] for row in rows] == ["1", "9", "10", "10"] and rows[1]["merged"] == "6 16"


def test_line_graphs_and_roots_pipe_into_each_other(lgpe):
    assert lgpe("line-graph -", stdin=b"Cs\nCw\nA_\nB?\n").out == "Bw\nBw\n@\n?\n"
    twice = lgpe("line-graph petersen --times 2").out.encode()
    assert (
        "are isomorphic"
        in lgpe(
            "compare petersen - --test 1-wl", stdin=lgpe("line-graph - --inverse --times 2", stdin=twice).out.encode()
        ).out
    )
    assert len(lgpe("line-graph Bw --inverse").out.split()) == 2
    assert "claw" in lgpe("line-graph Cs --inverse").refusal()
    assert "needs about" in lgpe("line-graph complete:100 --times 5").refusal()


def test_inspect_gives_exact_orders_however_large(lgpe):
    assert lgpe("inspect complete:25 --format csv").column("automorphisms") == [str(math.factorial(25))]
    assert lgpe("inspect empty:1700 --format csv").column("automorphisms") == [str(math.factorial(1700))]
    header = (
        "graph,nodes,edges,directed,components,regular,strongly_regular,distance_regular,is_line_graph,automorphisms"
    )
    assert lgpe("inspect cycle:300 --format csv").out.startswith(header)


def test_generate_is_seeded_and_writes_the_format_of_its_output(lgpe):
    first, again, other = (lgpe(f"generate random-regular 12 3 --count 4 --seed {seed}").out for seed in (1, 1, 2))
    assert first == again != other and len(set(first.split())) == 4
    lgpe("generate paley 13 --out paley.graphml.gz")
    assert lgpe("inspect paley.graphml.gz --format csv").column("srg_parameters") == ["(13, 6, 2, 3)"]
    assert "shrikhande" in lgpe("generate shrikande").refusal()


def test_encode_writes_tidy_rows_and_arrays_under_the_users_names(lgpe):
    Path("g.txt").write_text("ann bob\nbob cy\ncy ann\ndee eve\n")
    values = {(row["source"], row["target"]): row["value"] for row in lgpe("encode g.txt --pe rd --exact").rows}
    assert (values["ann", "cy"], values["dee", "eve"], values["ann", "eve"]) == ("2/3", "1", "inf")
    assert lgpe("encode g.txt --pe rwse:2 --out g.npz --plot g.png").status == 0
    with np.load("g.npz", allow_pickle=False) as arrays:
        assert dict(zip(arrays["nodes_0"], arrays["values_0"][:, 1], strict=True)) == {
            "ann": 0.5,
            "bob": 0.5,
            "cy": 0.5,
            "dee": 1,
            "eve": 1,
        }
    assert Path("g.png").read_bytes().startswith(PNG) and "repeated" in lgpe("encode Cl --pe lappe").err


def test_a_nodes_name_stays_text(lgpe):
    Path("g.csv").write_text(f"source,target\n{HOSTILE}")
    assert "'=1+1" in lgpe("encode g.csv --pe degree --plot names.png").column("node")
    assert "&lt;b&gt;" in lgpe("encode g.csv --pe degree --format markdown").out
    assert r"\textless{}b" in lgpe("encode g.csv --pe degree --format latex").out
    assert "[red]" in lgpe("encode g.csv --pe degree --format table").out


def test_list_has_every_kind(lgpe):
    assert {"rd", "3-wl", "ppgn", "shrikhande", "graphml"} <= set(lgpe("list --format csv").column("name"))
