"""A table of text: its rows, apart from the comments and titles around them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from lgpe_cli.formats.fields import DELIMITERS, SPACES, Rows, find_delimiter, is_number, join, split, split_rows
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.text import Lines
from lgpe_cli.support.errors import InputError

COMMENT_MARKS = ("#", "%", "//")
_SAMPLE = 200
_TITLE_LINES = 10
_PLAIN_HEADER = re.compile(r"source|src|from|smiles", re.IGNORECASE)
_REMARK = re.compile(r"\s#(\s.*)?$")


@dataclass(frozen=True)
class TextTable:
    """`rows` starts with the header, if there is one. `quoted` says whether its first line starts with a quote."""

    rows: Rows
    titles: Lines
    comments: Lines
    quoted: bool

    @property
    def notes(self) -> list[str]:
        notes = [f"skipped {counted(len(self.titles), 'title line')}"] if self.titles else []
        if below := int((self.comments.numbers > self.rows.numbers[0]).sum()):
            notes.append(f"skipped {counted(below, 'comment line')} below the first row")
        return notes

    @property
    def preamble(self) -> Lines:
        return self.comments.keep(self.comments.numbers < self.rows.numbers[0])


def read_table(lines: Lines, headed: bool | None, is_header: Callable[[list[str]], bool] | None = None) -> TextTable:
    """`headed` is the user's word on a header, and `is_header` knows one by its words, even below titles."""
    lines, marked = _marked_as_comments(lines)
    sample = lines.keep(~marked)[:_SAMPLE] if marked.any() else lines[:_SAMPLE]
    if not sample:
        raise InputError(f"{lines.source}: holds no graph")
    named = _named_header(sample.texts, is_header) if is_header and headed is not False else None
    if named:
        start, header, delimiter = named
    else:
        delimiter = find_delimiter(sample.texts)
        start = _count_titles(sample.texts, delimiter, bool(headed))
        header = split(sample.texts[start], delimiter)
    first = int(np.searchsorted(lines.numbers, sample.numbers[start]))

    # Below the header of a CSV file, # is text.
    hash_is_text = delimiter != SPACES and bool(named or headed or header[:1] == [""])
    if hash_is_text:
        for i in np.flatnonzero(marked).tolist():
            marked[i] = i < first or _is_prose(lines.texts[i], delimiter)
    body = _without_remarks(lines[first:].keep(~marked[first:]), delimiter, hash_is_text)
    if named:
        body.texts[0] = join(header, delimiter)
    rows = split_rows(body, delimiter)
    if not rows:
        raise InputError(f"{lines.source}: holds no graph")
    return TextTable(rows, sample[:start], lines.keep(marked), sample.texts[start].lstrip().startswith('"'))


def _marked_as_comments(lines: Lines) -> tuple[Lines, np.ndarray]:
    """The lines with something in their fields, and which of them start as comments do."""
    marked = np.zeros(len(lines), bool)
    blank = np.zeros(len(lines), bool)
    for i in [i for i, text in enumerate(lines.texts) if not text[0].isalnum()]:
        marked[i] = lines.texts[i].lstrip(" \t,;").startswith(COMMENT_MARKS)
        blank[i] = not lines.texts[i].strip(' \t,;"') or lines.texts[i].startswith("```")
    if lines and re.fullmatch(r'"?sep=.?"?\W*', lines.texts[0]):  # A hint that spreadsheets read.
        blank[0] = True
    return lines.keep(~blank), marked[~blank]


def _is_prose(text: str, delimiter: str) -> bool:
    """A line such as `# end` or `# roads, as of May` is no row."""
    return len(split(text, delimiter)) < 2 or (text.lstrip("#%/").startswith(" ") and ", " in text)


def _without_remarks(lines: Lines, delimiter: str, hash_is_text: bool) -> Lines:
    """A # between spaces starts a remark, unless it can be part of a name."""
    texts = list(lines.texts)
    for i in [i for i, text in enumerate(texts) if "#" in text and '"' not in text]:
        before = _REMARK.sub("", texts[i])
        if delimiter == SPACES or all(map(is_number, split(before, delimiter))):
            texts[i] = before
        elif before != texts[i] and not hash_is_text:
            raise lines.error(i, "# may start a remark or be part of a name; remove the remark, or quote the name")
    return replace(lines, texts=texts)


def _named_header(texts: list[str], is_header: Callable[[list[str]], bool]) -> tuple[int, list[str], str] | None:
    """The place and the fields of a header that is known by its words, and the delimiter of the rows below it."""
    for start, text in enumerate(texts[:_TITLE_LINES]):
        below = texts[start + 1 :] or [text]
        for mark in (*DELIMITERS, SPACES):
            header = split(text, mark)
            if not is_header(header):
                continue
            # Below a line that could be an edge, `x,y` or `v1,v2` is another.
            if not _PLAIN_HEADER.search(text) and any(len(split(x, mark)) == len(header) for x in texts[:start]):
                return None
            delimiter = mark if mark != SPACES and any(mark in row for row in below) else find_delimiter(below)
            # A title such as "from Rome to Oslo" has the words too, but not the fields of the line below it.
            if mark != SPACES or len(header) == 2 or len(split(below[0], delimiter)) - len(header) in (0, 1):
                return start, header, delimiter
        if re.match(r"\W*[0-9]+[\s,;]+[0-9]", text):
            break
    return None


def _count_titles(texts: list[str], delimiter: str, headed: bool) -> int:
    """How many lines at the top are titles: a single field of several words, or words that do not fit the numbers."""
    rows = [split(text, delimiter) for text in texts]
    numeric = bool(rows[-1]) and all(map(is_number, rows[-1][:2]))
    for start, row in enumerate(rows[: min(len(rows) - 1, _TITLE_LINES)]):
        if not row or not row[0] or is_number(row[0]):
            return 0 if headed and numeric and row and row[0] else start
        # A header may be one field short, for want of a name for the index.
        fits = len(row) > 1 and len(rows[-1]) - len(row) in (0, 1)
        if not (len(row) == 1 and " " in row[0]) and (fits or not numeric):
            return start
    return min(len(rows) - 1, _TITLE_LINES)
