"""A sweep gives the rows that a command for each depth would."""

import pytest

MODEL = "--model gin --width 4"


def rows_at(lgpe, line, option, depths):
    return [lgpe(f"{line} --{option} {depth} --jobs 1 --format csv").rows for depth in depths]


def filled(row):
    return {column: value for column, value in row.items() if value and column != "seconds"}


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("demo --part regular --test spd-wl --test 3-wl", "rounds"),
        ("demo --part cfi-tw2 --test 3-wl --per-pair", "rounds"),
        ("compare path:4 star:3 --test 1-wl --test 3-wl", "rounds"),
        ("census path:9 --level node", "rounds"),
        ("census path:9 --level node --members", "rounds"),
        ("colours path:9 --test 1-wl", "rounds"),
        ("run-csl --test 3-wl", "rounds"),
        ("patterns --test 1-wl --nodes 4", "rounds"),
        ("place spd-wl --against 1-wl --max-nodes 8", "rounds"),
        ("hunt --test spd-wl --against 1-wl --family small --max-nodes 5", "rounds"),
        (f"compare path:4 star:3 {MODEL} --test gin", "layers"),
        (f"audit path:9 --test 1-wl {MODEL} --test gin", "layers"),
        (f"train brec {MODEL} --pairs 0 --epochs 1 --per-pair", "layers"),
    ],
)
def test_each_depth_has_the_rows_of_its_own_run(lgpe, brec_pairs, line, option):
    swept = lgpe(f"{line} --{option} 1 --{option} 3 --jobs 1 --format csv").rows
    assert list(swept[0])[-1] == option
    for depth, alone in zip("13", rows_at(lgpe, line, option, "13"), strict=True):
        assert option not in alone[0]
        own = [filled(row | {option: ""}) for row in swept if row[option] in (depth, "")]
        assert own == list(map(filled, alone))


def test_rounds_apply_to_tests_and_layers_to_models_and_a_test_keeps_its_rows_together(lgpe):
    line = f"census path:9 {MODEL} --test gin --test 1-wl --test 3-wl --rounds 1 --rounds 2 --layers 1 --layers 2"
    rows = lgpe(f"{line} --jobs 1 --format csv").rows
    tests = [(name, depth, "") for name in ("1-wl", "3-wl") for depth in "12"]
    assert [(row["test"], row["rounds"], row["layers"]) for row in rows] == [("gin", "", "1"), ("gin", "", "2"), *tests]


def test_a_matrix_sets_depths_against_each_other(lgpe, brec_pairs):
    rows = lgpe("run-brec --test spd-wl --rounds 1 --rounds 3 --matrix --jobs 1 --format csv").rows
    found = [(row["rounds"], row["against_rounds"], row["distinguished"]) for row in rows]
    assert found == [("1", "3", "0"), ("3", "1", "3")]


def test_people_find_the_depth_beside_the_test(lgpe):
    for line in ("demo --part regular --test 1-wl", "run-benchmarks --benchmark csl --test 1-wl"):
        assert lgpe(f"{line} --rounds 1 --rounds 2 --jobs 1 --format markdown").out.startswith("| test | on | rounds |")


def test_a_depth_that_is_given_twice_is_one_depth(lgpe):
    assert "rounds" not in lgpe("census path:4 --rounds 1 --rounds 1 --jobs 1 --format csv").rows[0]


def test_a_depth_that_applies_to_nothing_is_refused(lgpe):
    assert "--layers applies only with --model" in lgpe("census path:4 --layers 1 --layers 2").refusal()
    assert "--rounds does not apply" in lgpe("census path:4 --model gin --test gin --rounds 1 --rounds 2").refusal()
    assert "one depth" in lgpe("place 1-wl --rounds 1 --rounds 2 --plot p.png").refusal()


def test_place_uses_no_theorem_about_stable_colours_for_a_few_rounds(lgpe):
    line = "place 3-wl --against 1-wl --max-nodes 8 --jobs 1 --format csv"
    assert lgpe(line).column("only_against_status") == ["impossible"]
    assert lgpe(f"{line} --rounds 1").column("only_against_status") != ["impossible"]


def test_place_finds_the_pair_that_needs_one_round_more_than_a_model_has_layers(lgpe):
    line = f"place gin {MODEL} --layers 4 --against 1-wl --max-nodes 6 --jobs 1 --format csv"
    rows = lgpe(f"{line} --rounds 4 --rounds 5").rows
    assert [bool(row["only_against"]) for row in rows] == [False, True]
