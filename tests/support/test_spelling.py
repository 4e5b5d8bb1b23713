import ast
import re
from pathlib import Path

import networkx as nx
import pytest

import lgpe_cli as api
from lgpe_cli import InputError
from lgpe_cli.cli import main

PACKAGE = Path(api.__file__).parent
TREES = {str(path.relative_to(PACKAGE)): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}
COMMANDS = [*main.COMMANDS.values(), *main.TRAIN_COMMANDS.values()]
KEYWORDS = {member.name for command in COMMANDS for member in command.members()}
SPELLED_BY_HAND = ("support/spelling.py", "cli/main.py", "pyg/transforms.py")
"""The spelling itself, the examples of commands, and classes that only Python has."""


def texts(tree):
    """The string literals but for docstrings, without the commands and the code that they quote in backticks."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield node.lineno, re.sub("`.*?`", "", node.value)


def calls_of_option(node):
    return [call for call in ast.walk(node) if isinstance(call, ast.Call) and getattr(call.func, "id", "") == "option"]


def test_no_message_spells_an_option_by_hand():
    by_hand = rf"(^|[\s(])--[a-z]|\s({'|'.join(KEYWORDS)})=(True|False)?(\s|[,;)]|$)"
    found = [
        f"{name}:{line}"
        for name, tree in TREES.items()
        if name not in SPELLED_BY_HAND
        for line, text in texts(tree)
        if re.search(by_hand, text)
    ]
    assert not found


def test_a_message_names_only_options_that_exist_and_is_spelled_when_it_is_made():
    for name, tree in TREES.items():
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
        in_functions = {call for function in functions for call in calls_of_option(function)}
        for call in calls_of_option(tree):
            named = [keyword.arg for keyword in call.keywords if keyword.arg]
            named += [argument.value for argument in call.args if isinstance(argument, ast.Constant)]
            assert call in in_functions and set(named) <= KEYWORDS, f"{name}:{call.lineno}"


def test_a_file_that_is_named_like_options_keeps_its_name():
    with pytest.raises(InputError, match=re.escape("my --plot --test.g6: no such file")):
        api.read_graphs("my --plot --test.g6")


def test_each_interface_has_its_own_spelling(lgpe):
    with pytest.raises(InputError, match="matrix=True compares two tests"):
        api.demo("1-wl", matrix=True)
    assert "--matrix compares two tests" in lgpe("demo --test 1-wl --matrix").refusal()


def test_a_worker_spells_as_its_caller_does(lgpe):
    labelled = nx.path_graph(3)
    nx.set_edge_attributes(labelled, {(0, 1): "a", (1, 2): "b"}, "label")
    api.write_graphs(labelled, "labelled.graphml")
    with pytest.raises(InputError, match="pass ignore_labels=True"):
        api.compare(labelled, labelled, "1-wl", transform="complement", timeout=60)
    ran = lgpe("compare labelled.graphml labelled.graphml --test 1-wl --transform complement --timeout 60")
    assert "pass --ignore-labels" in ran.err
