import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_the_demo_shows_that_the_line_graph_lifts_3_wl_over_strongly_regular_graphs_only(lgpe):
    counts = {(r["test"], r["line_graph"], r["part"]): int(r["distinguished"]) for r in lgpe("demo --format csv").rows}
    parts = ("regular", "shrikhande", "chang", "cfi-tw2", "cfi-tw3", "cfi-tw4", "total")
    assert [counts["3-wl", "0", part] for part in parts] == [4, 0, 0, 2, 0, 0, 6]
    assert [counts["3-wl", "1", part] for part in parts] == [4, 1, 6, 2, 0, 0, 13]
    assert [counts["4-wl", "0", part] for part in parts] == [4, 1, 6, 2, 2, 0, 15]


def test_brec_is_counted_by_the_columns_of_each_paper(lgpe, brec_pairs):
    ran = lgpe("run-brec --test 3-wl --group black --format csv --jobs 1")
    assert ran.out.splitlines()[0] == "test,line_graph,part,pairs,distinguished,undecided,evidence"
    assert [(r["part"], r["pairs"], r["distinguished"]) for r in ran.rows] == [
        ("basic", "60", "60"),
        ("regular", "140", "50"),
        ("extension", "100", "100"),
        ("cfi", "100", "60"),
        ("total", "400", "270"),
    ]
    assert lgpe("run-brec --test 3-wl --group yang-huang --format csv --jobs 1").column("pairs") == [
        "50",
        "70",
        "100",
        "220",
    ]


def test_verdicts_are_the_same_at_any_seed_and_any_number_of_jobs(lgpe, brec_pairs):
    line = "run-brec --test 3-wl --test rd-wl --pairs 105-114,315-324,380 --line-graph 1 --per-pair --format csv"
    first, second = lgpe(f"{line} --jobs 1"), lgpe(f"{line} --jobs 2 --seed 5")
    assert first.out.startswith("pair,part,test,line_graph,distinguished,evidence,round,seconds,note")
    assert all(first.column(name) == second.column(name) for name in ("pair", "distinguished", "round"))


def test_a_pair_too_large_is_undecided_and_the_others_still_run(lgpe):
    Path("pairs.s6").write_text(
        "".join(
            lgpe(f"generate {name} --format sparse6").out
            for name in ("cycle:5000", "cycle:5000", "rook:4", "shrikhande")
        )
    )
    rows = lgpe("run-pairs pairs.s6 --test 4-wl --per-pair --format csv --jobs 1").rows
    assert [row["distinguished"] for row in rows] == ["", "true"] and "TB of memory" in rows[0]["note"]
    assert lgpe("run-pairs pairs.s6 --test 4-wl --format csv --jobs 1").out.endswith("4-wl,0,total,2,1,1,exact\n")


def test_the_matrix_counts_each_direction(lgpe):
    pairs = lgpe("generate li 3").out + lgpe("generate prism 3").out + lgpe("generate complete-bipartite 3 3").out
    rows = lgpe(
        "run-pairs - --test spd-wl --test rd-wl --test 1-wl --matrix --format csv --jobs 1", stdin=pairs.encode()
    ).rows
    found = {(row["test"], row["against"]): int(row["distinguished"]) for row in rows}
    assert found == {
        (a, b): int(a != "1-wl") for a in ("spd-wl", "rd-wl", "1-wl") for b in ("spd-wl", "rd-wl", "1-wl") if a != b
    }


def test_the_dimension_of_a_twist_is_one_more_than_the_treewidth(lgpe):
    Path("others.g6").write_text("Bw\nBg\nBw\nBw\n")
    rows = lgpe(
        "dimension cfi:cycle:4 furer:complete:4 cfi:complete:5 furer:complete:6 others.g6 --format csv --jobs 1"
    ).rows
    assert [row["dimension"] for row in rows] == ["3", "4", "5", "6", "1", ""] and rows[-1]["note"] == "isomorphic"


def test_a_dimension_out_of_reach_gives_its_bound(lgpe):
    (row,) = lgpe("dimension cfi:complete:5 --memory 300kB --format csv").rows
    assert (
        not row["dimension"]
        and row["note"].startswith(f"undecided, at least {row['at_least']}")
        and row["at_least"] in "345"
    )


@pytest.mark.parametrize("pair", [b"Cs\nCw\n", b"?\n?\n", b"@\nB?\n", b"A_\nB_\n"])
def test_line_graphs_that_coincide_or_vanish_have_no_dimension(lgpe, pair):
    assert lgpe("dimension - --line-graph 1 --format csv --jobs 1", stdin=pair).column("note") == ["isomorphic"]


def test_the_format_follows_the_name_of_the_output(lgpe):
    for name in ("t.json", "t.tex", "t.md"):
        assert lgpe(f"demo --part chang --test 4-wl --jobs 1 --out {name}").out == ""
    assert json.loads(Path("t.json").read_text())[-1]["distinguished"] == 6
    assert r"4-wl & G & 6 & 6 \\" in Path("t.tex").read_text() and "| 4-wl | G | 6 | 6 |" in Path("t.md").read_text()


def test_the_example_encoding_works_by_file_and_by_module(lgpe):
    example = Path(__file__).parents[2] / "examples" / "my_encoding.py"
    Path("package").mkdir()
    Path("package/module.py").write_text(example.read_text())
    for source in (example, "package.module"):
        ran = lgpe(
            "demo --test mine+adj-wl --part regular --format csv --jobs 1 --rpe", f"mine={source}:common_neighbours"
        )
        assert ran.rows[-1]["distinguished"] == "4" and ran.rows[-1]["evidence"] == "exact"


@pytest.mark.parametrize(
    ("line", "stdin", "message"),
    [
        ("run-brec --test 3wl-x", b"", "1-wl, 2-wl, 3-wl"),
        ("run-brec --part cif", b"", "basic, regular, str"),
        ("demo --pairs 3-99", b"", "0 to 15"),
        ("demo --pairs x", b"", "0-59,380"),
        ("demo --format xls", b"", "csv"),
        ("demo --memory lots", b"", "500MB"),
        ("demo --timeout 0", b"", "positive"),
        ("demo --matrix --test 1-wl", b"", "two tests"),
        ("demo --rpe mine=absent.py:f", b"", "absent.py"),
        ("demo --rpe mine=numpy:absent", b"", "no function"),
        ("demo --ape mine=numpy.linalg:eigvalsh --test mine --jobs 1", b"", "relabelled"),
        ("run-pairs absent.g6", b"", "absent.g6"),
        ("run-pairs -", b"Bw\n\nBw\nBw\n\n", "line 4"),
        ("run-pairs -", b"Bw\nB7\n", "line 2"),
        ("dimension", b"", "--brec"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(lgpe, line, stdin, message):
    assert message in lgpe(line, stdin=stdin).refusal()


def test_help_imports_nothing_heavy_and_explains_the_numbering():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "lgpe_cli", "--help"], capture_output=True, text=True
    )
    assert "k-fwl" in ran.stdout
    assert not {line.split("|")[-1].strip() for line in ran.stderr.splitlines()} & {"numpy", "torch", "rich.table"}


def test_numerical_libraries_get_one_thread_whatever_the_environment_says(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    (tmp_path / "mine.py").write_text(
        "import psutil\ndef f(a):\n    return [psutil.Process().num_threads()] * len(a @ a)\n"
    )
    line = [
        sys.executable,
        "-m",
        "lgpe_cli",
        "encode",
        "@",
        "--ape",
        f"mine={tmp_path}/mine.py:f",
        "--pe",
        "mine",
        "--exact",
    ]
    assert subprocess.run(line, capture_output=True, text=True).stdout.endswith(",1\n")


def test_the_exp_pairs_are_beyond_1_wl_and_within_the_distances(lgpe, samples):
    line = "run-pairs --test 1-wl --test spd-wl --test rd-wl --test 3-wl --format csv --jobs 1"
    assert lgpe(line, samples / "collections" / "exp.g6").column("distinguished") == ["0", "600", "600", "600"]
