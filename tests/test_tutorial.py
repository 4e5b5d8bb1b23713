"""The commands that the manual shows with their output give that output."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TUTORIALS = [(ROOT / "docs" / name).read_text() for name in ("tutorial.md", "tutorial-data.md")]
CHECK = (ROOT / "docs" / "check.md").read_text()
OTHER_PAGES = ("README.md", "docs/commands.md", "docs/eigenvectors.md")
PAGES = [*TUTORIALS, CHECK, *((ROOT / name).read_text() for name in OTHER_PAGES)]
SHOWN = sorted({shown for page in PAGES for shown in re.findall(r"```console\n\$ lgpe (.*)\n([^$]*?)```\n", page)})


def first_program(page):
    return re.search(r"(?s)```python\n(.*?)```", page)[1]


def words(text):
    """The words of each line, but for the rules, whose length depends on the terminal."""
    return [line.split() for line in text.splitlines() if line.strip("─")]


@pytest.mark.parametrize(("command", "expected"), SHOWN, ids=[command[:40] for command, _ in SHOWN])
def test_a_command_gives_the_output_that_is_shown(lgpe, brec_pairs, request, command, expected):
    Path("my_model.py").write_text(first_program(TUTORIALS[0]))
    if "clintox.csv" in command:
        Path("clintox.csv").symlink_to(request.getfixturevalue("samples") / "tasks" / "clintox.csv")
    Path("examples").symlink_to(ROOT / "examples")
    arguments = shlex.split(command)
    ran = lgpe("", *arguments, "--jobs", 1)
    assert ran.status == (1 if " fails " in expected else 0), ran.err
    assert words(ran.out)[: len(words(expected))] == words(expected)
    if "--plot" in arguments:
        assert Path(arguments[arguments.index("--plot") + 1]).read_bytes().startswith(b"\x89PNG")


def test_every_step_of_the_tutorials_is_run():
    for page in TUTORIALS:
        assert sum(f"$ lgpe {command}\n" in page for command, _ in SHOWN) == page.count("$ lgpe") > 0


def test_the_bug_of_the_page_on_checks_shows_in_plain_pytorch():
    import torch

    torch.manual_seed(0)
    names = {}
    exec(first_program(CHECK), names)
    assert (names["first"] - names["second"][:1]).abs().max() > 1e-4
