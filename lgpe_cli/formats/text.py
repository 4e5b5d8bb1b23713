"""Lines of text that remember their place in the file, for messages."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from lgpe_cli.formats.notes import counted
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Lines:
    source: str
    texts: list[str]
    numbers: np.ndarray

    @classmethod
    def of(cls, data: bytes, source: str, encoding: str | None = None) -> Lines:
        """The lines of a file that are not blank."""
        texts = decode(data, source, encoding).split("\n")
        return cls(source, texts, np.arange(1, len(texts) + 1)).keep(map(bool, map(str.strip, texts)))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, part: slice) -> Lines:
        return Lines(self.source, self.texts[part], self.numbers[part])

    def keep(self, wanted: Iterable[bool]) -> Lines:
        mask = wanted if isinstance(wanted, np.ndarray) else np.fromiter(wanted, bool, len(self))
        return Lines(self.source, list(compress(self.texts, mask.tolist())), self.numbers[mask])

    def error(self, i: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.numbers[i]}: {cause}")

    def table(self, width: int, dtype: type = np.float64, delimiter: str | None = None) -> np.ndarray:
        """The lines as rows of `width` finite numbers."""
        rows = _load(self.texts, width, dtype, delimiter) if self.texts else np.empty((0, width), dtype)
        if rows is not None:
            return rows
        low, high = 0, len(self)
        while high - low > 1:
            middle = (low + high) // 2
            bad_half = _load(self.texts[low:middle], width, dtype, delimiter) is None
            low, high = (low, middle) if bad_half else (middle, high)
        expected = counted(width, "whole number" if dtype is np.int64 else "number")
        raise self.error(low, f"expected {expected}, found {excerpt(self.texts[low])}")

    def nodes(self, columns: np.ndarray, n: int) -> np.ndarray:
        """Columns of node numbers from 1 to n, a row for each line, renumbered from 0."""
        if len(bad := np.argwhere((columns < 1) | (columns > n) | (columns % 1 != 0))):
            raise self.error(bad[0, 0], f"node {columns[tuple(bad[0])]:.15g} is not one of 1..{n}")
        return columns.astype(np.int64) - 1


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """Text without a byte-order mark, with one spelling of each accent and of the line end."""
    try:
        text = data.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"unknown text encoding {excerpt(encoding)}; {encoding_advice()}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{source}, line {line}: not {encoding or 'UTF-8'} text; {encoding_advice()}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        cause = f"not {encoding or 'UTF-8'} text, as it has a zero byte"
        raise InputError(f"{source}, line {line}: {cause}; {encoding_advice()}")
    return unicodedata.normalize("NFC", text.removeprefix("\ufeff")).replace("\r\n", "\n").replace("\r", "\n")


def is_writable_name(name: str) -> bool:
    """Whether a name fits on one line of a file: it is not blank, and has no control character."""
    return bool(name.strip()) and not _CONTROL.search(name)


def _load(texts: list[str], width: int, dtype: type, delimiter: str | None) -> np.ndarray | None:
    try:
        rows: np.ndarray = np.loadtxt(texts, dtype, comments=None, delimiter=delimiter, ndmin=2)
    except (ValueError, OverflowError):
        return None
    return rows if rows.shape == (len(texts), width) and np.isfinite(rows).all() else None


def encoding_advice() -> str:
    return f"name the encoding, as in {option(text_encoding='utf-16')} or {option(text_encoding='windows-1252')}"
