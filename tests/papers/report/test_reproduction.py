from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lgpe_cli.papers.report import molecules, page, reproduction, timing
from lgpe_cli.papers.report.published import BREC_PERCENT
from lgpe_cli.papers.report.results import Results


def test_a_row_that_was_run_in_part_says_how_far_it_got(lgpe, brec_pairs):
    lgpe("run-brec --test rwse --jobs 1 --out mine/brec-rwse.csv")
    row = "--model ape-gt --pe rwse --preset paper --model-arg readout=sum --epochs 0 --pairs 0-2 --per-pair --jobs 1"
    lgpe(f"train brec {row} --out mine/learned/paper/brec-ape-gt.rwse.csv")
    _, table = reproduction.brec_models(Results(Path("mine")))
    begun, not_begun = table.rows[-2:]
    assert (begun["basic (60)"], begun["total (400)"]) == ("50.6 / 3+ / 60", "157.8 / 3+ / 215")
    assert begun["how far it got"].startswith("3 pairs of up to 10 nodes; no verdict on 57 of basic, 50 of regular")
    assert (not_begun["cfi (100)"], not_begun["how far it got"]) == ("0.4 / – / 5", "no result")


def test_a_changed_row_is_compared_on_the_pairs_that_both_reached_and_shows_its_controls(lgpe, brec_pairs):
    row = "train brec --model ape-gt --pe rwse --preset paper --epochs 0 --per-pair --jobs 1"
    changes = "--model-arg readout=sum --dtype float64"
    lgpe(f"{row} --pairs 0-1 --out mine/learned/paper/brec-ape-gt.rwse.csv")
    lgpe(f"{row} {changes} --pairs 0-2,110 --out mine/learned/paper/change-ape-gt.rwse.readout-sum+float64.csv")
    _, table = reproduction.gaps(Results(Path("mine")))
    (shown,) = table.rows
    assert shown["change"] == "readout-sum, float64"
    assert (shown["pairs"], shown["changed"], shown["exact ceiling"], shown["false positives"]) == (2, 2, 2, "0 of 1")


@pytest.mark.parametrize(
    ("found", "run", "agrees"), [(22, 60, True), (11, 60, False), (33, 40, False), (20, 30, None), (0, 55, False)]
)
def test_a_count_agrees_or_not_only_if_the_pairs_left_cannot_change_that(found, run, agrees):
    done = pd.DataFrame({"raw_count": np.arange(run) < found, "ceiling": True})
    assert reproduction.Cell(["cfi"], 22, done, "60").agrees is agrees


def test_a_shortened_molecule_run_never_stands_beside_a_published_error(tmp_path):
    (tmp_path / "learned").mkdir()
    lines = ["model,pe,bonds,data,preset,epochs,parameters,test_mae,baseline"]
    lines += ["rpe-gt,rd,false,ZINC-12k,paper,20,9,0.4,1.5", "egn-ape-gt,rd,false,ZINC-12k,paper,20,9,0.5,1.5"]
    lines += ["rpe-gt,spd,false,ZINC-12k,paper,20,9,0.49,1.5", "egn-ape-gt,spd,false,ZINC-12k,paper,20,9,0.5,1.5"]
    (tmp_path / "learned" / "zinc.csv").write_text("\n".join(lines))
    _, beside_published, _, shortened = molecules.zinc(Results(tmp_path))
    assert {row["ours"] for row in beside_published.rows} == {"no result"}
    assert [row["rd"] for row in shortened.rows] == ["0.400", "0.500", "rpe-gt", "20"]
    assert [row["spd"] for row in shortened.rows] == ["0.490", "0.500", "a tie", "20"]


@pytest.mark.parametrize(
    ("run", "shown"),
    [
        ("ZINC-12k,392482,1000", "0.100"),
        ("ZINC-12k,392482,900", "0.100 (cut short by its budget after 900 epochs)"),
        ("zinc-standin,391922,1000", "0.100 (training targets and bond types computed again)"),
        ("ZINC-12k,47570,1000", "no result"),
        ("mine,392482,1000", "no result"),
    ],
)
def test_only_a_run_of_the_published_size_stands_beside_the_published_error_and_says_how_it_differs(
    tmp_path, run, shown
):
    (tmp_path / "learned").mkdir()
    header = "model,pe,bonds,preset,epochs,test_mae,baseline,data,parameters,epochs_run"
    (tmp_path / "learned" / "zinc.csv").write_text(f"{header}\nrpe-gt,rd,false,paper,1000,0.1,1.5,{run}")
    _, table, *_ = molecules.zinc(Results(tmp_path))
    assert (table.rows[0]["published"], table.rows[0]["ours"]) == ("0.096 ± 0.002", shown)


def test_ppgn_on_4vtx_joins_table_1_and_figure_9_with_its_cpu_time_and_says_that_it_was_cut_short(tmp_path):
    (tmp_path / "learned" / "paper").mkdir(parents=True)
    same = {"part": "4vtx", "model": "ppgn", "pe": "none", "line_graph": 1, "preset": "paper", "ceiling": True}
    done = {"status": "done", "nodes": 945, "distinguished": True, "raw_count": True, "seconds": 5000}
    done |= {"above_ceiling": False, "unreliable": False, "before_training": None}
    rows = [done | {"pair": 360, "cpu_seconds": 800}, done | {"pair": 361, "cpu_seconds": 1000}]
    rows.append({"pair": 362, "status": "not begun"})
    pd.DataFrame([same | row for row in rows]).to_csv(tmp_path / "learned" / "paper" / "ppgn-line-4vtx.csv")
    _, times, _ = timing.timing(Results(tmp_path))
    assert times.rows[0]["4vtx (20)"] == "900 (2 pairs; no test before training)"
    printed = " ".join(page.for_terminal(tmp_path, ["wl"], only_results=True).split())
    assert "70 / 2+" in printed and "68 of strongly regular (cut short by the budget)" in printed
    assert "no result" not in printed


def test_each_csl_cell_says_whether_it_was_run_and_how_far(tmp_path):
    paper = tmp_path / "learned" / "paper"
    paper.mkdir(parents=True)
    old = "model,pe,accuracy,ceiling,preset,epochs"
    new = f"{old},shortened,epochs_run"
    (paper / "csl-a.csv").write_text(f"{new}\nrpe-gt,spd,90.0,90.0,paper,1000,true,100")
    (paper / "csl-b.csv").write_text(f"{new}\nrpe-gt,adj-powers:5,52.67,100.0,paper,1000,false,1000")
    (paper / "csl-c.csv").write_text(f"{new}\nrpe-gt,spe,,100.0,paper,1000,false,")
    (paper / "csl-d.csv").write_text(f"{old}\ngin,none,10.0,10.0,paper,1000\nrpe-gt,adj,10.0,10.0,default,25")
    (paper / "csl-e.csv").write_text(f"{old},fold_accuracies\nape-gt,rwse,82.0,100.0,paper,1000,100 10 100 100 100")
    (tmp_path / "csl.csv").write_text("test,classes\nrd-wl,10")
    _, table = reproduction.csl(Results(tmp_path))
    shown = {(row["model"], row["pe"]): list(row.values())[2:] for row in table.rows}
    assert shown["rpe-gt", "spd"] == [90, "90 (cut short at its ceiling)", "90", "100 of 1000"]
    assert shown["rpe-gt", "adj-powers"] == [100, "52.67", "100", "1000 of 1000"]
    assert shown["rpe-gt", "spe"][1] == "cut short, with folds unfinished"
    assert shown["ape-gt", "rwse"] == [100, "82", "100", "100, 10, 100, 100, 100"]
    assert shown["gin", "none"] == [10, "10", "10"]
    assert shown["rpe-gt", "rd"] == [100, "no result", "100"]
    assert shown["rpe-gt", "adj"][1] == "no result"


def test_the_published_columns_add_up_to_the_published_totals_but_for_one_misprint():
    shares = np.array([60, 140, 100, 100]) / 400
    wrong = [row for row, (*parts, total) in BREC_PERCENT.items() if abs(shares @ parts - total) > 0.01]
    assert wrong == [("rpe-gt", "adj-powers")]
