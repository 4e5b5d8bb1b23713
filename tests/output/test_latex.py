import re

from lgpe_cli.output.tables import Table, render
from lgpe_cli.questions.catalogue import listing


def latex(*rows, caption=""):
    return render(Table(rows, caption=caption), "latex")


def test_headings_and_truth_values_are_words_and_an_empty_column_goes():
    row = {"test": "1-wl", "best_auc": 0.5, "cfi (100)": "3–5 ?1", "proved": False, "note": ""}
    assert latex(row, caption="A caption.").splitlines() == [
        r"\begin{tabular}{lrrl}",
        r"\hline",
        r"Test & Best AUC & cfi (100) & Proved \\",
        r"\hline",
        r"1-wl & 0.5 & 3–5 ?1 & no \\",
        r"\hline",
        r"\end{tabular}",
        "% A caption.",
    ]


def test_a_long_witness_stands_whole_in_one_note_and_a_short_one_stays():
    witness = f"{'O?hTA' * 10} {'O?Uad' * 10}"
    table, notes = latex(*({"witness": text} for text in (witness, "furer:Cr", witness))).split(r"\end{tabular}")
    assert table.count("note 1") == 2 and "furer:Cr" in table and "O?" not in table
    assert r"\allowbreak" in notes
    assert re.findall(r"Note (\d): (.*)\\par", notes.replace(r"\allowbreak{}", "")) == [("1", witness)]


def test_prose_wraps_only_where_the_table_would_be_too_wide():
    assert "parbox" not in latex({"test": "1-wl", "why": "word " * 8 + "end"})
    (share,) = re.findall(r"\\parbox\[t\]\{([\d.]+)\\linewidth", latex({"test": "1-wl", "why": "word " * 40}))
    assert 0.5 < float(share) < 0.95


def test_many_columns_get_smaller_type_that_ends_with_the_table():
    text = latex({f"{i}": 0.123456 for i in range(7)})
    assert text.startswith(r"{\small") and text.endswith("\\end{tabular}}\n")


def test_the_formulas_have_no_character_that_pdflatex_lacks():
    typeset = render(listing(None), "latex").rpartition("\n%")[0]
    assert {character for character in typeset if ord(character) > 0x17F} <= set("–←")


def test_a_table_without_rows_keeps_its_heading():
    assert r"Test & Line graphs \\" in render(Table([], columns=("test", "line_graph")), "latex")
