import re
import shlex
import subprocess
import sys

import pytest
import typer

from lgpe_cli.cli import main

COMMANDS = main.COMMANDS | {f"train {name}": command for name, command in main.TRAIN_COMMANDS.items()}


def parser(name):
    command = typer.main.get_command(main._app(name.split()))
    for word in name.split():
        command = command.commands[word]
    return command


def test_the_three_jobs_come_first_and_no_description_is_cut(lgpe):
    text = lgpe("--help").out
    headings = re.findall(r"^(\w.*):$", text, re.MULTILINE)
    assert headings[1:4] == ["Check a model", "Find the ceiling of a model or a test", "Audit a data set"]
    flowing = " ".join(f"{text} {lgpe('train --help').out}".split())
    for name, command in COMMANDS.items():
        summary = " ".join(command.function.__doc__.partition("\n\n")[0].split())
        assert f" {name.split()[-1]} {summary}" in flowing


@pytest.mark.parametrize("name", COMMANDS)
def test_a_help_has_each_option_once_and_ends_with_an_example_that_parses(lgpe, name):
    text, command = lgpe(f"{name} --help").out, parser(name)
    options = [own.opts[0] for own in command.params if own.param_type_name == "option"]
    assert sorted(re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)) == sorted(options)
    *_, heading, example = text.splitlines()
    assert heading == "Example:" and example.startswith(f"  lgpe {name} ")
    command.make_context(name, shlex.split(example.removeprefix(f"  lgpe {name} ")))


def test_options_stand_under_their_subjects(lgpe):
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", lgpe("census --help").out, re.MULTILINE))
    for heading, option in {
        "Options": "--level",
        "Tests": "--rounds",
        "Models": "--like",
        "Reading graphs": "--target",
        "Output": "--out",
        "Workers and limits": "--jobs",
    }.items():
        assert f"  {option} " in sections[heading]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "lgpe_cli", "train", "brec", "--help"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "lgpe_cli.api.options" in imported and not imported & {"numpy", "torch", "joblib", "networkx", "pandas"}
