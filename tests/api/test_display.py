import pickle
from html.parser import HTMLParser

import networkx as nx
import pandas as pd

import lgpe_cli as api

MARKUP = '<b onclick="x">$a$ & \x1b[2J</b>'


class Page(HTMLParser):
    """The tags, the texts and the table's rows, as a browser finds them."""

    def __init__(self, result):
        super().__init__()
        self.tags, self.texts, self.rows = set(), [], []
        self.in_cell = False
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_cell = tag in ("td", "th")
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, text):
        self.texts.append(text)
        if self.in_cell:
            self.rows[-1].append(text)


def test_a_result_prints_as_its_command_does(lgpe):
    assert str(api.compare("cycle:6", "EwCW")) == lgpe("compare cycle:6 EwCW").out.rstrip()
    *table, columns = str(api.demo("spd-wl")).splitlines()
    assert table == lgpe("demo --test spd-wl --jobs 1").out.splitlines()
    assert "part, pairs, distinguished" in columns


def test_a_notebook_shows_a_comparison_and_a_census_as_tables():
    assert Page(api.compare("cycle:6", "EwCW", "1-wl")).rows[1][:3] == ["1-wl", "G", "not distinguished"]
    found = api.census(["cycle:6", "EwCW", "claw"])
    shown = dict(zip(*Page(found).rows, strict=True))
    assert (shown["test"], shown["classes"], shown["failures"]) == ("1-wl", "2", "1")
    assert str(found).splitlines()[2].split() == list(shown.values())


def test_text_from_a_graph_stays_text():
    g = nx.relabel_nodes(nx.path_graph(3), {0: MARKUP})
    nx.set_node_attributes(g, "C", "<i>")
    for result in (api.colours(g), api.colours([g] * 50), api.compare(g, g, "1-wl"), api.census(g)):
        page = Page(result)
        assert "table" in page.tags and not page.tags & {"b", "i"}
        assert any("'<i>'" in text for text in page.texts)
        assert "\x1b" not in str(result)
    assert MARKUP in Page(api.colours(g)).texts


def test_an_audit_shows_its_conclusion_and_its_figure():
    table = api.audit(["cycle:6", "EwCW"], "1-wl", plot=True)
    page = Page(table)
    assert table.attrs["conclusion"] in page.texts and table.attrs["conclusion"] in " ".join(str(table).split())
    assert "img" in page.tags and table.figure.axes[0].get_xlabel() == "rounds"


def test_a_table_that_was_changed_shows_what_it_holds():
    table = api.demo("1-wl")
    assert type(table[table["pairs"] > 0]) is pd.DataFrame
    assert str(pickle.loads(pickle.dumps(table))) == str(table)
    table["mine"] = "added"
    assert "added" in str(table) and "added" in Page(table).texts


def test_a_long_table_shows_its_ends_with_every_column():
    table = api.run_pairs([("claw", "path:4")] * 200, "1-wl")
    heading, _, *rows, count = str(table).splitlines()
    assert heading.split() == list(table.columns) and count == "200 rows."
    assert [row.split()[0] for row in rows[4:7]] == ["4", "...", "195"]


def test_whole_numbers_stay_whole_beside_a_gap():
    assert api.dimension([("claw", "claw"), ("claw", "path:4")])["dimension"].tolist() == [pd.NA, 1]
    assert api.inspect(["complete:25", "claw"])["automorphisms"].tolist() == [15511210043330985984000000, 6]
