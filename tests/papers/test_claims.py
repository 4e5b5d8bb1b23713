from dataclasses import replace
from pathlib import Path

import pytest

from lgpe_cli import compare
from lgpe_cli.graphs import properties
from lgpe_cli.graphs.line import line_graph
from lgpe_cli.papers.claims import checker, corpus
from lgpe_cli.papers.claims.claim import Case, Claim
from lgpe_cli.papers.claims.order import check_theorems
from lgpe_cli.papers.claims.strength import at_least, equal
from lgpe_cli.wl.method import Theorem


@pytest.fixture(scope="module")
def small():
    """Enough of the corpus to give every claim cases."""
    whole = corpus.build()
    plain = [g for g in whole.plain if g.n <= 6 or (7 < g.n <= 18)]
    return replace(whole, plain=plain, featured=[g for g in whole.featured if g.n <= 4])


@pytest.mark.parametrize("claim", checker.CLAIMS.values(), ids=checker.CLAIMS)
def test_each_claim_has_cases_and_the_status_of_its_kind(small, claim):
    row = checker.check(claim, small)
    assert row["status"] == {"theorem": "holds"}.get(claim.kind, claim.kind) and row["cases"] > 0
    assert bool(row["graphs"]) == (claim.kind != "theorem")


@pytest.mark.parametrize(
    "false",
    [
        lambda c: at_least("1-wl", "3-wl", c.plain),
        lambda c: at_least("rd-wl", "spd-wl", c.plain),
        lambda c: equal("3-wl", "4-wl", c.plain),
        lambda c: (
            Case(not properties.is_regular(line_graph(g)), (g,)) for g in c.plain if not properties.is_regular(g)
        ),
    ],
)
def test_a_false_claim_fails_with_a_counterexample(small, false):
    row = checker.check(Claim("false", "", "", false), small)
    assert row["status"] == "FAILED" and row["graphs"]


def test_an_empty_check_and_an_unfounded_erratum_are_visible(small):
    assert checker.check(Claim("empty", "", "", lambda c: ()), small)["status"] == "no cases"
    true = replace(checker.CLAIMS["line-degrees"], kind="erratum")
    assert checker.check(true, small)["status"] == "FAILED"


def test_a_failure_prints_its_counterexample_and_exits_1(lgpe, monkeypatch, small):
    monkeypatch.setattr(corpus, "build", lambda *_: small)
    monkeypatch.setitem(checker.CLAIMS, "false", Claim("false", "", "", lambda c: at_least("1-wl", "3-wl", c.plain)))
    ran = lgpe("verify false whitney --jobs 1")
    assert ran.status == 1 and "holds" in ran.out
    pair = ran.err.splitlines()[0].removeprefix("false fails: ").split()
    assert compare(*pair, ["1-wl", "3-wl"]).distinguished == {"1-wl": False, "3-wl": True}


def test_the_users_graphs_add_cases(lgpe):
    Path("mine.g6").write_text(lgpe("generate wheel 9").out + lgpe("generate path 11").out)
    before, after = (
        int(lgpe(f"verify line-degrees --format csv {on}").column("cases")[0]) for on in ("", "--on mine.g6")
    )
    assert after == before + 2


def test_a_false_arrow_fails_with_a_counterexample(small):
    false = [Theorem("spd-wl", "rd-wl", "a slip")]
    (case,) = (case for case in check_theorems(false, small.plain) if not case.holds)
    assert compare(*case.graphs, ["spd-wl", "rd-wl"]).distinguished == {"spd-wl": True, "rd-wl": False}
