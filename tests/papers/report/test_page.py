import html
import re
from pathlib import Path

from lgpe_cli import read_graphs

PAGE = (Path(__file__).parents[3] / "results" / "tables-theory.md").read_text()


def cells(heading):
    """The text of the page's table cells below this column heading."""
    for table in re.findall(r"(?m)(?:^\|.*\n)+", PAGE):
        rows = [[cell.strip() for cell in re.split(r" \| ", line[1:-1])] for line in table.splitlines()]
        if heading in rows[0]:
            yield from (html.unescape(re.sub(r"\\(.)", r"\1", row[rows[0].index(heading)])) for row in rows[2:])


def test_every_witness_on_the_page_parses():
    witnesses = [
        text for cell in (*cells("counterexample"), *cells("witness")) if cell != "none" for text in cell.split()
    ]
    assert "@" in witnesses and len(witnesses) > 12 and not any("'" in text for text in witnesses)
    assert all(len(read_graphs(text)) == 1 for text in witnesses)


def test_a_long_file_is_linked_and_its_name_stays_text(lgpe):
    lgpe("colours path:30 --test 1-wl --out", "mine/a [b](c).csv")
    assert lgpe("report mine").status == 0
    assert "- [a \\[b\\](c).csv](a%20%5Bb%5D%28c%29.csv)" in Path("mine/tables-other.md").read_text()
