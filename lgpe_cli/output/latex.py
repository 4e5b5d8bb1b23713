"""A table as LaTeX that needs no package: headings in words, long prose wrapped, and long witnesses in notes."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lgpe_cli.output.blocks import column_blocks, shared_out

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

# Widths are in characters, each as wide as a digit: 5 points in type of 10.
_LINE = 69
"""The line of the class `article`, which is narrower than that of most papers with one column."""
_POINTS_PER_CHARACTER = 5
_LONG_CELL = 24
_LONG_WORD = 30
_NARROWEST_PROSE = 18
_UNBROKEN = 20


class _TypeSize(NamedTuple):
    name: str
    scale: float
    """The width of its characters beside the usual ones."""
    points: int
    """The room on each side of a column."""

    @property
    def line(self) -> float:
        """How many of its characters a line holds."""
        return _LINE / self.scale

    @property
    def gap(self) -> float:
        return 2 * self.points / _POINTS_PER_CHARACTER / self.scale


_SIZES = (
    _TypeSize("", 1, 6),
    _TypeSize("small", 0.925, 4),
    _TypeSize("footnotesize", 0.85, 3),
    _TypeSize("scriptsize", 0.8, 2),
)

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
    "ᶠ": "^f",
    "ᵏ": "^k",
    "ⁿ": "^n",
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
    """`numbers` says which columns are aligned right. The caption is a comment, as its place is the paper's choice.

    It has the largest type in which it fits a line. If it fits in none, it goes on in further blocks.
    """
    notes: dict[str, int] = {}
    rows = [[_or_note(column, text, notes) for column, text in zip(columns, row, strict=True)] for row in rows]
    headings = list(map(in_words, columns))
    texts_by_column = [[row[i] for row in rows] for i in range(len(columns))]
    least = list(map(_least_width, headings, texts_by_column))
    most = [max(map(_width, [heading, *texts])) for heading, texts in zip(headings, texts_by_column, strict=True)]
    fitting = (size for size in _SIZES if sum(least) + size.gap * len(least) <= size.line)
    size = next(fitting, _SIZES[-1])
    lines: list[str] = []
    for block in column_blocks(rows, [width + size.gap for width in least], size.line):
        widths = shared_out([least[i] for i in block], [most[i] for i in block], size.line - size.gap * len(block))
        placed = list(zip(block, widths, strict=True))
        lines += [
            *([r"\par\smallskip\noindent"] if lines else []),
            rf"\begin{{tabular}}{{{''.join('r' if numbers[i] else 'l' for i in block)}}}",
            r"\hline",
            _line(_heading(headings[i], width, numbers[i]) for i, width in placed),
            r"\hline",
            *(_line(_cell(row[i], width, size) for i, width in placed) for row in rows),
            r"\hline",
            r"\end{tabular}",
        ]
    if size.name:
        lines = [rf"{{\{size.name}\setlength{{\tabcolsep}}{{{size.points}pt}}%", *lines[:-1], lines[-1] + "}"]
    return "\n".join([*lines, *_notes(notes), *([f"% {caption}"] if caption else [])]) + "\n"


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


def _least_width(heading: str, texts: Sequence[str]) -> int:
    """A heading may break between its words, and so may the cells of a column that has a long one."""
    widest = max(map(_width, texts), default=0)
    if widest > _LONG_CELL:
        widest = max(_NARROWEST_PROSE, *map(_longest_word, texts))
    return max(widest, _longest_word(heading))


def _width(text: str) -> int:
    """Roughly, and rather too much: capitals and the like are half as wide again as digits, and a few letters half."""
    wide = sum(character.isupper() or character in "mw@%&#+=<>" or not character.isascii() for character in text)
    narrow = sum(character in " .,:;!'()[]|-fijl" for character in text)
    return math.ceil(len(text) + 0.6 * wide - 0.3 * narrow)


def _longest_word(text: str) -> int:
    return max(map(_width, text.split()), default=0)


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _heading(text: str, width: int, number: bool) -> str:
    if _width(text) <= width:
        return _escaped(text)
    wrapped: list[str] = []
    for word in text.split():
        if wrapped and _width(f"{wrapped[-1]} {word}") <= width:
            wrapped[-1] += f" {word}"
        else:
            wrapped.append(word)
    lines = r"\\".join(map(_escaped, wrapped))
    return rf"\begin{{tabular}}[b]{{@{{}}{'r' if number else 'l'}@{{}}}}{lines}\end{{tabular}}"


def _cell(text: str, width: int, size: _TypeSize) -> str:
    if _width(text) <= width:
        return _escaped(text)
    return rf"\parbox[t]{{{width / size.line:.3f}\linewidth}}{{\raggedright {_escaped(text)}\strut}}"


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
