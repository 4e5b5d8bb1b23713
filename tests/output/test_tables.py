import csv
import io
import json
from fractions import Fraction

import pytest

from lgpe_cli.output.tables import Table, render


def cell(text, format):
    return render(Table([{"name": text}]), format)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_stays_text_in_csv_and_unchanged_in_json(text):
    assert list(csv.reader(io.StringIO(cell(text, "csv"))))[1] == [f"'{text}"]
    assert json.loads(cell(text, "json")) == [{"name": text}]


def test_numbers_and_truth_values_are_written_plainly():
    row = {"a": -1.5, "b": Fraction(-1, 4), "c": "-7", "d": True, "e": None}
    assert render(Table([row]), "csv") == "a,b,c,d,e\n-1.5,-1/4,-7,true,\n"


@pytest.mark.parametrize(
    ("text", "format", "expected"),
    [
        ("<b>", "markdown", "&lt;b&gt;"),
        ("a|b\n[x](y)", "markdown", r"a\|b\\n\[x\](y)"),
        ("_a_b", "markdown", r"\_a_b"),
        ("<b>", "latex", r"\textless{}b\textgreater{}"),
        ("G?`", "latex", r"G?\textasciigrave{}"),
        (r"\input{x} 5% & #_", "latex", r"\textbackslash{}input\{x\} 5\% \& \#\_"),
        ("--seed a---b", "latex", r"-\/-seed a-\/-\/-b"),
        ("1-wl, 2,,3", "latex", r"1-wl, 2,\/,3"),
        ("!`?`<<", "latex", r"!\textasciigrave{}?\textasciigrave{}\textless{}\textless{}"),
        ("5'' \"a", "latex", r"5\textquotesingle{}\textquotesingle{} \texttt{\char34}a"),
        (" a   b ", "latex", "~a ~~b~"),
        ("ψω ≤ n² ± C₆", "latex", r"$\psi$$\omega$ $\leq$ n$^2$ $\pm$ C$_6$"),
        ("e\u0301", "latex", "é"),
        ("[bold]x[/bold] :smile:", "table", "[bold]x[/bold] :smile:"),
        ("\x1b[2J", "table", r"\x1b[2J"),
    ],
)
def test_markup_stays_text(text, format, expected):
    assert expected in cell(text, format)


def test_a_tsv_file_has_tabs_and_the_columns_and_guards_of_csv(lgpe, tmp_path):
    assert render(Table([{"a": "=1", "b": "x\ty", "c": "x,y"}]), "tsv") == 'a\tb\tc\n\'=1\t"x\ty"\tx,y\n'
    assert lgpe("inspect petersen --out t.TSV").status == 0
    assert (tmp_path / "t.TSV").read_text().startswith("graph\tnodes\tedges\t")


@pytest.mark.parametrize("name", ["t.xlsx", "t.npy", "t.html", "t.csv.gz"])
def test_an_extension_that_promises_another_format_is_refused_unless_one_is_named(lgpe, tmp_path, name):
    assert ".csv" in lgpe(f"inspect petersen --out {name}").refusal()
    assert not list(tmp_path.iterdir())
    assert lgpe(f"inspect petersen --out {name} --format csv").status == 0


@pytest.mark.parametrize("line", ["list", "list tests", "compare cycle:6 EwCW --jobs 1", "inspect csl"])
def test_a_plain_table_fits_100_columns(lgpe, line):
    assert 60 < max(map(len, lgpe(line).out.splitlines())) <= 100


def test_long_text_and_the_caption_wrap_and_lose_nothing():
    words, witness = [f"word{i}" for i in range(60)], "O?hTA" * 50
    rows = [{"test": "1-wl", "why": " ".join(words)}, {"test": "3-wl", "why": witness}]
    text = render(Table(rows, caption=" ".join(words)), "table")
    assert max(map(len, text.splitlines())) == 100
    assert "".join(text.split()).replace("─", "") == "".join(["testwhy1-wl", *words, "3-wl", witness, *words])


def test_too_many_columns_go_on_in_blocks_that_repeat_what_names_a_row():
    rows = [{"test": "1-wl", "rounds": r, **{f"c{i}": 10**8 + 100 * r + i for i in range(20)}} for r in range(2)]
    blocks = [block.splitlines() for block in render(Table(rows), "table").split("\n\n")]
    found = [{}, {}]
    for heading, _, *lines in blocks:
        assert heading.split()[:2] == ["test", "rounds"] and len(heading) <= 100
        for row, line in zip(found, lines, strict=True):
            row |= zip(heading.split(), line.split(), strict=True)
    assert len(blocks) == 3 and found == [{key: str(value) for key, value in row.items()} for row in rows]
    assert render(Table(rows), "latex").count("Test & Rounds") == 3
