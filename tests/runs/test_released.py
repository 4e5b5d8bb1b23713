"""The files in stored-by-0.1.0/ were written by that release, with the commands that they record. Never edit them."""

import csv
import json
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

from lgpe_cli.runs.journal import open_journal
from lgpe_cli.runs.store import Store

STORED = Path(__file__).with_name("stored-by-0.1.0")


@pytest.fixture(autouse=True)
def stored(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def repeat(lgpe, header):
    _, *arguments = shlex.split(json.loads(header)["command"])
    return lgpe("", *arguments)


def rows(path):
    if path.suffix == ".json":
        return json.loads(path.read_text())
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("name", ["demo.csv", "census.json"])
def test_the_same_command_gives_the_old_table_without_force_and_keeps_the_journal(lgpe, name):
    assert repeat(lgpe, (STORED / f"{name}.run.json").read_text()).status == 0
    for old, new in zip(rows(STORED / name), rows(Path(name)), strict=True):
        assert list(new.items())[: len(old)] == list(old.items())
    assert Path(f"{name}.run.jsonl").read_text().startswith((STORED / f"{name}.run.jsonl").read_text())


def test_a_run_that_was_cut_short_is_finished(lgpe):
    journal = (STORED / "cut-short.csv.run.jsonl").read_text()
    assert repeat(lgpe, journal.splitlines()[0]).status == 0
    assert [row["distinguished"] for row in rows(Path("cut-short.csv"))] == ["true"]
    assert Path("cut-short.csv.run.jsonl").read_text().startswith(journal)


@pytest.mark.parametrize("name", ["demo.csv", "census.json", "cut-short.csv"])
def test_every_entry_of_a_journal_is_read_whole(tmp_path, name):
    _, *entries = map(json.loads, (STORED / f"{name}.run.jsonl").read_text().splitlines())
    with open_journal(Store(tmp_path / name)) as journal:
        read = [(key, asdict(result)) for key, result in journal.saved.items()]
    assert read == [(entry["key"], entry["result"] | {"imported": {}, "remarks": ()}) for entry in entries]


def test_a_file_is_recognised_until_the_user_edits_it(lgpe):
    Path("demo.csv").write_text("edited")
    assert "--force" in lgpe("generate cycle 5 --format graph6 --out demo.csv").refusal()
    assert lgpe("generate cycle 5 --out petersen.g6").status == 0
