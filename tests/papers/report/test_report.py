import re
import shutil
from pathlib import Path

RESULTS = Path(__file__).parents[3] / "results"


def pages(folder):
    return {path.name: path.read_text() for path in folder.glob("*.md")}


def test_the_committed_pages_are_what_the_committed_files_give(lgpe):
    shutil.copytree(RESULTS, "results", ignore=shutil.ignore_patterns("tables-*.md", "figures"))
    assert lgpe("report").status == 0
    assert pages(Path("results")) == pages(RESULTS)
    assert {path.name for path in Path("results/figures").iterdir()} == {
        path.name for path in (RESULTS / "figures").iterdir()
    }


def test_a_cell_that_was_not_run_says_so_and_other_files_are_shown(lgpe, brec_pairs):
    lgpe("run-brec --test 3-wl --part regular --part cfi --pairs 0-300 --jobs 1 --out mine/brec-some.csv")
    lgpe("census petersen --out mine/<b>.csv")
    assert lgpe("report mine").status == 0
    page = Path("mine/README.md").read_text()
    assert "| 3-wl | G | 50 / 50 | 0 / not run | 60 / not run |" in page
    assert "From &lt;b&gt;.csv" in Path("mine/tables-other.md").read_text()


def test_a_readme_that_is_no_report_is_left_alone(lgpe):
    assert "no CSV" in lgpe("report absent").refusal()
    lgpe("census petersen --out mine/census.csv")
    Path("mine/README.md").write_text("my notes")
    assert "--force" in lgpe("report mine").refusal() and Path("mine/README.md").read_text() == "my notes"


def test_a_page_that_is_no_report_is_left_alone_beside_a_readme_that_is(lgpe):
    lgpe("census petersen --out mine/census.csv")
    assert lgpe("report mine").status == 0
    Path("mine/tables-exact.md").write_text("my notes")
    assert "tables-exact.md" in lgpe("report mine").refusal()
    assert Path("mine/tables-exact.md").read_text() == "my notes"


def test_only_pages_that_exist_are_linked(lgpe):
    lgpe("census petersen --out mine/census.csv")
    Path("mine/pyg").mkdir()
    Path("mine/pyg/README.md").write_text("a survey")
    assert lgpe("report mine").status == 0
    links = re.findall(r"\]\((.+?\.md)\)", Path("mine/README.md").read_text())
    assert links == ["pyg/README.md", "tables-exact.md", "tables-other.md"]


def test_an_audit_has_a_row_for_each_test_and_a_column_for_each_depth(lgpe):
    Path("links.txt").write_text("0 3 1\n0 6 0\n")
    lgpe("audit cycle:12 --level link --items links.txt --test 1-wl --test seal:1 --jobs 1 --out mine/audits/power.csv")
    assert lgpe("report mine").status == 0
    page = Path("mine/tables-audits.md").read_text()
    assert (
        "| isomorphism |  | 1.000000 (1.0000) |\n| 1-wl | 0.500000 (0.5000) | 0.500000 (0.5000) |\n| seal:1 |" in page
    )
