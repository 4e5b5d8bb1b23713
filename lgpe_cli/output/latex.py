"""A table as LaTeX that needs no package: headings in words, long prose wrapped, and long witnesses in notes."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

_HEADINGS = {
    "on": "Run on",
    "pe": "Encoding",
    "line_graph": "Line graphs",
    "only_test": "Only the test separates",
    "only_against": "Only the other separates",
    "separated by": "Separated by",
}
_ACRONYMS = ("auc", "mae", "rmse", "srg")
_WITNESSES = ("witness", "only_test", "only_against")

# Widths are in characters.
_LINE = 76
"""About a line of a paper with one column."""
_GAP = 2.5
_LONG_CELL = 24
_LONG_WORD = 40
_NARROWEST_PROSE = 14
_UNBROKEN = 20
_SMALLER_TYPE = {"small": (0.92, 4), "footnotesize": (0.85, 3), "scriptsize": (0.78, 2)}
"""The width of each size's characters beside the usual ones, and the points to leave on each side of a column."""
_USUAL_POINTS = 6

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_IN_MATHS = {
    **dict(zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", ["\\" + name for name in _GREEK.split()], strict=True)),
    **{character: f"^{plain}" for character, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{character: f"_{plain}" for character, plain in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
    "−": "-",
    "±": r"\pm",
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "ᵀ": r"^\top",
    "ᵏ": "^k",
    "ᵗ": "^t",
    "′": "'",
    "ℓ": r"\ell",
    "√": r"\surd",
    "∪": r"\cup",
    "≡": r"\equiv",
    "⊙": r"\odot",
    "□": r"\mathbin{\framebox(5,5){}}",  # \square needs a package.
}
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: f"${command}$" for character, command in _IN_MATHS.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",  # The default font encoding has no \textquotedbl.
        "…": r"\dots{}",
    }
)


def tabular(columns: Sequence[str], rows: Sequence[Sequence[str]], numbers: Sequence[bool], caption: str) -> str:
    """`numbers` says which columns are aligned right. The caption is a comment, as its place is the paper's choice."""
    notes: dict[str, int] = {}
    rows = [[_or_note(column, text, notes) for column, text in zip(columns, row, strict=True)] for row in rows]
    headings = list(map(in_words, columns))
    widths = _widths(headings, rows)
    lines = [
        rf"\begin{{tabular}}{{{''.join('r' if number else 'l' for number in numbers)}}}",
        r"\hline",
        _line(map(_heading, headings, widths, numbers)),
        r"\hline",
        *(_line(map(_cell, row, widths)) for row in rows),
        r"\hline",
        r"\end{tabular}",
    ]
    lines = [*_fitted(lines, widths), *_notes(notes), *([f"% {caption}"] if caption else [])]
    return "\n".join(lines) + "\n"


def in_words(column: str) -> str:
    """A heading that is no plain name, such as that of a part or a test, stays as the user knows it.

    >>> in_words("best_auc"), in_words("isomorphic_pairs"), in_words("cfi (100)")
    ('Best AUC', 'Isomorphic pairs', 'cfi (100)')
    """
    if column in _HEADINGS or not re.fullmatch(r"[a-z_]+", column):
        return _HEADINGS.get(column, column)
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in column.split("_"))
    return words[0].upper() + words[1:]


def _or_note(column: str, text: str, notes: dict[str, int]) -> str:
    """The text, or the number of a note that holds it."""
    is_long_witness = column in _WITNESSES and len(text) > _LONG_CELL and not text.startswith("none ")
    if is_long_witness or _longest_word(text) > _LONG_WORD:
        return f"note {notes.setdefault(text, len(notes) + 1)}"
    return text


def _widths(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """If the table is wider than a line, its headings are broken, and the columns of prose share what is left."""
    columns = [[row[i] for row in rows] for i in range(len(headings))]
    cells = [max(map(len, column), default=0) for column in columns]
    room = _LINE - _GAP * len(headings)
    unbroken = list(map(max, cells, map(len, headings)))
    if sum(unbroken) <= room:
        return unbroken
    widths = list(map(max, cells, map(_longest_word, headings)))
    prose = [i for i, width in enumerate(cells) if width > _LONG_CELL]
    left = room - sum(width for i, width in enumerate(widths) if i not in prose)
    for i in prose:
        share = int(left * cells[i] / sum(cells[j] for j in prose))
        widths[i] = min(widths[i], max(share, _NARROWEST_PROSE, *map(_longest_word, [headings[i], *columns[i]])))
    return widths


def _fitted(lines: list[str], widths: Sequence[int]) -> list[str]:
    """In the largest type in which the table fits a line, or else in the smallest."""
    gaps = _GAP * len(widths)
    if sum(widths) + gaps <= _LINE:
        return lines
    fitting = (
        size
        for size, (scale, points) in _SMALLER_TYPE.items()
        if scale * sum(widths) + gaps * points / _USUAL_POINTS <= _LINE
    )
    size = next(fitting, "scriptsize")
    return [rf"{{\{size}\setlength{{\tabcolsep}}{{{_SMALLER_TYPE[size][1]}pt}}%", *lines[:-1], lines[-1] + "}"]


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(text: str, width: int, number: bool) -> str:
    if len(text) <= width:
        return _escaped(text)
    lines = r"\\".join(map(_escaped, textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)))
    return rf"\begin{{tabular}}[b]{{@{{}}{'r' if number else 'l'}@{{}}}}{lines}\end{{tabular}}"


def _cell(text: str, width: int) -> str:
    if len(text) <= width:
        return _escaped(text)
    return rf"\parbox[t]{{{width / _LINE:.2f}\linewidth}}{{\raggedright {_escaped(text)}\strut}}"


def _notes(notes: dict[str, int]) -> list[str]:
    if not notes:
        return []
    texts = [rf"Note {number}: {' '.join(map(_breakable, text.split(' ')))}\par" for text, number in notes.items()]
    return [r"\par\smallskip{\footnotesize\raggedright", *texts, "}"]


def _breakable(word: str) -> str:
    """With no hyphen at a break, which would pass for a part of the graph6 text."""
    return r"\allowbreak{}".join(_escaped(word[i : i + _UNBROKEN]) for i in range(0, len(word), _UNBROKEN))


def _escaped(text: str) -> str:
    text = unicodedata.normalize("NFC", text).translate(_LATEX)
    # Two hyphens or commas would join as a dash or a quotation mark. In LuaTeX an empty group does not part them.
    text = re.sub(r"(?<=[-–])(?=-)|(?<=,)(?=,)", r"\\/", text)
    return re.sub(r"^ | $|(?<= ) ", "~", text)
