"""The value by which a label is compared, whichever format or object it came from."""

import json
import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from lgpe_cli.support.errors import InputError

Column = Sequence[Any] | np.ndarray

_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,300}")
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,300})")
_REAL = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_LARGE = 2.0**53
_WORDS: dict[str, Hashable] = {"true": True, "false": False, "nan": None}


class LabelValues(list):
    """A column whose entries have been through `label_value` already."""


def label_value(value: Any) -> Hashable:
    """1.0, [1] and the text "1" are all 1, but "1.0" and "01" stay text. Empty text and NaN are None."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFC", value).strip()
        return int(text) if _PLAIN_WHOLE.fullmatch(text) else text or None
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return int(value) if value.is_integer() else float(value)
    if isinstance(value, np.longdouble):
        return label_value(float(value))
    if hasattr(value, "tolist"):
        return label_value(value.tolist())
    if isinstance(value, Mapping):
        return tuple(sorted(((str(key), label_value(item)) for key, item in value.items()), key=repr))
    if isinstance(value, set | frozenset):
        return label_value(sorted(map(label_value, value), key=repr))
    if isinstance(value, list | tuple):
        return label_value(value[0]) if len(value) == 1 else tuple(map(label_value, value))
    if not isinstance(value, Hashable):
        raise InputError(f"a value of type {type(value).__name__} cannot be a label")
    return value


def parse_label(text: str) -> Hashable:
    """The value of text whose type the file leaves open: a number, a truth value or a JSON list, if it spells one."""
    text = text.strip()
    if _WHOLE.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text) and math.isfinite(float(text)):
        return label_value(float(text))
    if text.startswith("["):
        try:
            return label_value(json.loads(text))
        except (ValueError, RecursionError):
            return text
    return _WORDS.get(text.lower(), label_value(text))


def label_text(value: Hashable) -> str:
    """Text that `parse_label` reads back. Text that it would take for something else goes into a list of one."""
    if value is None:
        return ""
    if isinstance(value, str) and parse_label(value) != value:
        value = (value,)
    if isinstance(value, tuple):
        return json.dumps(value, default=str, ensure_ascii=False)
    return str(value)


def label_values(column: Column) -> np.ndarray:
    if isinstance(column, LabelValues):
        return objects(column)
    if isinstance(column, np.ndarray):
        numbers = _plain_numbers(column)
        if numbers is not None and column.size == len(column):
            return numbers.ravel().astype(object)
        if numbers is not None and column.ndim == 2:
            return objects(map(tuple, numbers.tolist()))
        column = column.tolist()
    if set(map(type, column)) <= {str, float, int, type(None)}:
        distinct = {value: label_value(value) for value in set(column)}
        return objects(map(distinct.get, column))
    return objects(map(label_value, column))


def _plain_numbers(column: np.ndarray) -> np.ndarray | None:
    """The `label_value` of every entry at once, if all are numbers of a usual size."""
    if column.dtype.kind in "iub":
        return column
    if column.dtype not in (np.float32, np.float64) or not np.abs(column).max(initial=0) < _LARGE:  # Or NaN.
        return None
    integers = column.astype(np.int64)
    whole = integers == column
    if whole.all():
        return integers
    values = column.astype(object)
    values[whole] = integers[whole]
    return values


def objects(values: Iterable[Any]) -> np.ndarray:
    return np.fromiter(values, object)
