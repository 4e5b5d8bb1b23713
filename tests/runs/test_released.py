"""The files in stored-by-*/ were written by those releases, with the commands that they record. Never edit them."""

import csv
import json
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from lgpe_cli.runs.store import Store, open_journal

FINISHED = ["demo.csv", "census.json", "model.csv", "patterns.csv", "trained.csv"]


@pytest.fixture(autouse=True)
def stored(tmp_path):
    for folder in Path(__file__).parent.glob("stored-by-*"):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)


def repeat(lgpe, header):
    _, *arguments = shlex.split(json.loads(header)["command"])
    return lgpe("", *arguments)


def rows(name):
    """Without the times, which no run repeats."""
    text = Path(name).read_text()
    table = json.loads(text) if name.endswith(".json") else csv.DictReader(text.splitlines())
    return [[(column, cell) for column, cell in row.items() if column != "seconds"] for row in table]


@pytest.mark.parametrize("name", FINISHED)
def test_the_same_command_gives_the_old_table_without_force_and_keeps_the_journal(lgpe, name):
    old_rows, journal = rows(name), Path(f"{name}.run.jsonl").read_text()
    assert repeat(lgpe, Path(f"{name}.run.json").read_text()).status == 0
    for old, new in zip(old_rows, rows(name), strict=True):
        assert new[: len(old)] == old
    assert Path(f"{name}.run.jsonl").read_text().startswith(journal)


def test_a_run_that_was_cut_short_is_finished(lgpe):
    journal = Path("cut-short.csv.run.jsonl").read_text()
    assert repeat(lgpe, journal.splitlines()[0]).status == 0
    assert [dict(row)["distinguished"] for row in rows("cut-short.csv")] == ["true"]
    assert Path("cut-short.csv.run.jsonl").read_text().startswith(journal)


@pytest.mark.parametrize("name", [*FINISHED, "cut-short.csv"])
def test_every_entry_of_a_journal_is_read_whole(tmp_path, name):
    _, *entries = map(json.loads, (tmp_path / f"{name}.run.jsonl").read_text().splitlines())
    with open_journal(Store(tmp_path / name)) as journal:
        read = [(key, asdict(result)) for key, result in journal.saved.items()]
    assert read == [(entry["key"], entry["result"] | {"imported": {}, "remarks": ()}) for entry in entries]


def test_a_file_is_recognised_until_the_user_edits_it(lgpe):
    Path("demo.csv").write_text("edited")
    assert "--force" in lgpe("generate cycle 5 --format graph6 --out demo.csv").refusal()
    assert lgpe("generate cycle 5 --out petersen.g6").status == 0
