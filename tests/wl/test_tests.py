"""Names of tests, and the assumptions that hold for some tests only."""

import numpy as np
import pytest

from lgpe_cli.encodings.user import UserEncoding
from lgpe_cli.graphs import families as f
from lgpe_cli.graphs.collection import Collection
from lgpe_cli.graphs.graph import disjoint_union
from lgpe_cli.support.errors import InputError
from lgpe_cli.wl import hierarchy
from lgpe_cli.wl.classes import classes
from lgpe_cli.wl.decide import decide
from lgpe_cli.wl.method import About, Code, Method, Settings, Theorem
from lgpe_cli.wl.methods import METHODS
from lgpe_cli.wl.partition import CheckIsomorphism, RunItself, TryWeaker, plan
from lgpe_cli.wl.refine import Refined
from lgpe_cli.wl.tests import parse_test, spelled, wl


@pytest.mark.parametrize(
    ("name", "method", "number", "stack"),
    [
        ("2-FWL", "3-wl", 0, None),
        ("4wl", "k-wl", 4, None),
        ("rd", "ψ", 0, "rd"),
        ("adj-powers-wl", "ψ-wl", 0, "adj-powers"),
        ("spd:2-wl", "ψ-wl", 0, "spd:2"),
        ("rwse+adj-wl", "ψ+adj-wl", 0, "rwse+adj"),
        ("rd-2wl", "ψ-2wl", 0, "rd"),
        ("rd-3wl", "3-wl", 0, "rd"),
        ("ball:2-4-wl", "k-wl", 4, "ball:2"),
        ("rwse-1-wl", "1-wl", 0, "rwse"),
        ("spd-sswl", "sswl", 0, "spd"),
        ("spd:2-3-lwl", "k-lwl", 3, "spd:2"),
        ("lap-sym-swl-vs", "swl-vs", 0, "lap-sym"),
        ("cycles:5+degree-Cell-WL:6", "cell-wl:k", 6, "cycles:5+degree"),
    ],
)
def test_a_name_is_encodings_a_method_and_a_number(name, method, number, stack):
    test = parse_test(name)
    assert (test.method.name, test.number, test.stack and test.stack.name) == (method, number, stack)
    assert parse_test(test.name).digest == test.digest


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cell-wl", "needs its number, as in cell-wl:4"),
        ("k-lwl", "needs its number"),
        ("cell-wl:2", "between 3"),
        ("1-lwl", "between 2"),
        ("sswl:3", "takes no number"),
        ("cycles", "needs its number"),
        ("ball+adj-wl", "needs its number"),
        ("graphlets:6", "between 2 and 5"),
        ("rd-1-wl", "no place for rd"),
        ("sswll", "unknown test.*sswl.*cell-wl:k"),
    ],
)
def test_a_wrong_name_is_refused_with_the_reason(name, message):
    with pytest.raises(InputError, match=message):
        parse_test(name)


@pytest.mark.parametrize(("own", "name"), [("edge", "edge-wl"), ("sswl", "sswl"), ("cycles", "cycles-wl")])
def test_a_users_encoding_wins_over_a_built_in_name(own, name):
    assert parse_test(name, [UserEncoding(own, np.asarray)]).stack.members[0].user.name == own


def test_every_method_has_a_source_its_models_and_a_place_among_the_theorems():
    placed = {name for theorem in hierarchy.THEOREMS for name in (theorem.weaker, theorem.stronger)}
    assert all(parse_test(name) for name in placed)
    for method in METHODS.values():
        assert method.about.source and method.about.bounds
        if "ψ" not in method.name:
            assert {spelled(method.name, number) for number in method.about.examples or (0,)} <= placed


def mean_degree(problem):
    return Refined(np.unique([2 * g.m / max(g.n, 1) for g in problem.graphs], return_inverse=True)[1])


MEAN = parse_test("mean", [Method("mean", About("the mean degree"), mean_degree, code=Code("mean"))])


def test_a_test_that_pools_by_the_mean_does_not_count_nodes():
    assert decide(MEAN, f.cycle(3), f.cycle(7)).distinguished is False
    assert classes(MEAN, Collection.of([f.cycle(3), f.path(3), f.cycle(7)])).classes.tolist() == [0, 1, 0]


def test_a_census_merges_what_a_test_below_1_wl_merges():
    assert classes(MEAN, Collection.of([f.claw(), f.path(4), f.cycle(4)])).classes.tolist() == [0, 0, 1]


def test_a_warm_start_keeps_an_encoding_that_is_stronger_than_the_test():
    g, h = f.furer_pair(f.complete(5))
    assert decide(wl(4), g, h).distinguished is False
    for shortcuts in (True, False):
        assert decide(parse_test("ball:3-4-wl"), g, h, Settings(shortcuts=shortcuts)).distinguished


def steps(name, n=300, directed=False, **settings):
    words = {TryWeaker: lambda step: step.test.name, CheckIsomorphism: lambda _: "≅", RunItself: lambda _: "itself"}
    return [words[type(step)](step) for step in plan(parse_test(name), n, directed, Settings(**settings))]


def test_a_plan_tries_cheap_steps_first():
    assert steps("5-wl") == ["1-wl", "3-wl", "≅", "4-wl", "itself"]
    assert steps("3-wl", n=20) == steps("rd-wl") == steps("spd") == steps("spd-wl", directed=True) == ["itself"]
    assert steps("spd-wl") == ["1-wl", "itself"]
    assert steps("3-lwl", n=20) == ["3-wl", "≅", "itself"]
    assert steps("4-wl", rounds=2) == ["≅", "itself"]


def test_a_shortcut_needs_its_theorem(monkeypatch):
    fewer = [theorem for theorem in hierarchy.THEOREMS if theorem.weaker != "3-wl"]
    monkeypatch.setattr(hierarchy, "THEOREMS", [*fewer, Theorem("3-wl", "sswl", "false", connected=True)])
    assert steps("sswl") == ["1-wl", "≅", "itself"]
    assert steps("3-lwl", n=20, directed=True) == ["≅", "itself"]
    monkeypatch.setattr(hierarchy, "theorems_about", lambda test: [])
    assert steps("sswl") == ["≅", "itself"]


def test_3_lwl_is_at_least_3_wl_on_graphs_with_several_components():
    g, h = f.furer_pair(f.complete_bipartite(2, 3))
    pair = disjoint_union([g, g, f.cycle(3)]), disjoint_union([f.cycle(3), g, h])
    assert all(decide(parse_test(name), *pair, Settings(shortcuts=False)).distinguished for name in ("3-wl", "3-lwl"))
