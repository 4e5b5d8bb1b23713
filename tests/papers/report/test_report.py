import shutil
from pathlib import Path

RESULTS = Path(__file__).parents[3] / "results"


def test_the_committed_page_is_what_the_committed_files_give(lgpe):
    shutil.copytree(RESULTS, "results", ignore=shutil.ignore_patterns("README.md", "figures"))
    assert lgpe("report").status == 0
    assert Path("results/README.md").read_text() == (RESULTS / "README.md").read_text()
    assert {path.name for path in Path("results/figures").iterdir()} == {
        path.name for path in (RESULTS / "figures").iterdir()
    }


def test_a_cell_that_was_not_run_says_so_and_other_files_are_shown(lgpe, brec_pairs):
    lgpe("run-brec --test 3-wl --part regular --part cfi --pairs 0-300 --jobs 1 --out mine/brec-some.csv")
    lgpe("census petersen --out mine/<b>.csv")
    assert lgpe("report mine").status == 0
    page = Path("mine/README.md").read_text()
    assert "| 3-wl | G | 50 / 50 | 0 / not run | 60 / not run |" in page
    assert "From &lt;b&gt;.csv" in page


def test_a_readme_that_is_no_report_is_left_alone(lgpe):
    assert "no CSV" in lgpe("report absent").refusal()
    lgpe("census petersen --out mine/census.csv")
    Path("mine/README.md").write_text("my notes")
    assert "--force" in lgpe("report mine").refusal() and Path("mine/README.md").read_text() == "my notes"


def test_an_audit_has_a_row_for_each_test_and_a_column_for_each_depth(lgpe):
    Path("links.txt").write_text("0 3 1\n0 6 0\n")
    lgpe("audit cycle:12 --level link --items links.txt --test 1-wl --test seal:1 --jobs 1 --out mine/audits/power.csv")
    assert lgpe("report mine").status == 0
    page = Path("mine/README.md").read_text()
    assert "| isomorphism |  | 1.000000 |\n| 1-wl | 0.500000 | 0.500000 |\n| seal:1 | 1.000000 | 1.000000 |" in page
