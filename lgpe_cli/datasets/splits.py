"""Which of a task's items are for training and which for testing, from a column, from masks or from positions."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lgpe_cli.formats.geometric import as_array
from lgpe_cli.formats.notes import counted
from lgpe_cli.formats.split_column import TEST, TRAIN
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_NAMED_SPLITS = 5


class Split(NamedTuple):
    """The positions of the items that are kept, and which of those are test items. One in both splits stands twice."""

    kept: np.ndarray
    is_test: np.ndarray
    notes: tuple[str, ...]


def split_by_names(names: np.ndarray, noun: str) -> Split:
    """`names` has the split of each item, as its row of a table names it."""
    counts = Counter(names.tolist())
    for needed in (TRAIN, TEST):
        if not counts[needed]:
            raise InputError(f"no row's split is {needed!r}; the column has {_tally(counts)}")
    kept = np.flatnonzero((names == TRAIN) | (names == TEST))
    others = Counter({name: count for name, count in counts.items() if name not in (TRAIN, TEST)})
    note = _about_split(counts[TRAIN], counts[TEST], others.total(), noun)
    return Split(kept, names[kept] == TEST, (f"{note}: {_tally(others)}" if others else note,))


def split_by_parts(train: Any, test: Any, items: int, noun: str) -> Split:
    """Each part is a mask with a value for each of the items, or lists their positions from 0."""
    in_train, in_test = _positions(train, TRAIN, items, noun), _positions(test, TEST, items, noun)
    kept = np.concatenate([in_train, in_test])
    note = _about_split(len(in_train), len(in_test), items - len(np.unique(kept)), noun)
    return Split(kept, np.arange(len(kept)) >= len(in_train), (note,))


def require_same_rows(part: Any, table: Any) -> None:
    """pandas finds rows by the index, and a split by position. Refuse a part for which the two differ."""
    if not hasattr(table, "iloc"):
        return
    index = table.index.tolist()
    if not is_mask(part) and index != list(range(len(index))):
        raise InputError("the split may hold positions or the table's index; pass masks, or reset the index")
    if is_mask(part) and hasattr(part, "iloc") and part.index.tolist() != index:
        raise InputError("a mask of the split has another index than the table")


def two_parts(split: Any) -> tuple[Any, Any]:
    if not isinstance(split, tuple | list) or len(split) != 2:
        raise InputError(f"{option('split')} takes a column's name, or (train, test): masks, their names or positions")
    return split[0], split[1]


def is_mask(part: Any) -> bool:
    return _values(part).dtype == bool


def _values(part: Any) -> np.ndarray:
    """A list, a set or a range may hold tensors of one value each."""
    if not isinstance(part, Iterable):  # Such as a fraction, or PyTorch's `Subset`.
        return np.array(None)
    if hasattr(part, "shape"):
        values = as_array(part)
        if values.dtype != object:
            return values[:, 0] if values.shape[1:] == (1,) else values
        part = values.ravel()
    cells = [cell.tolist() if hasattr(cell, "tolist") else cell for cell in part]
    return np.array([cell if isinstance(cell, int | float) else None for cell in cells])


def _positions(part: Any, name: str, items: int, noun: str) -> np.ndarray:
    values, subject = _values(part), f"the split {name!r}"
    if values.ndim > 1:
        raise InputError(f"{subject} has the shape {values.shape}; pass one split of those, such as mask[:, 0]")
    if values.ndim == 0 or (values.size and values.dtype.kind not in "biu"):
        raise InputError(f"{subject} must be a mask of True and False, a mask's name, or positions as whole numbers")
    if values.dtype == bool:
        if len(values) != items:
            raise InputError(f"{subject} is a mask of {counted(len(values), 'value')}, for {counted(items, noun)}")
        values = np.flatnonzero(values)
    if not len(values):
        raise InputError(f"{subject} holds no {noun}")
    if len(outside := values[(values < 0) | (values >= items)]):
        raise InputError(f"{subject} has the position {outside[0]}, but the {noun}s count from 0 to {items - 1}")
    positions = values.astype(np.int64)
    if len(repeated := np.flatnonzero(np.bincount(positions) > 1)):
        raise InputError(f"{subject} has the position {repeated[0]} several times; a mask must hold True and False")
    return positions


def _about_split(train: int, test: int, others: int, noun: str) -> str:
    note = f"the split has {counted(train, f'training {noun}')} and {counted(test, f'test {noun}')}"
    return f"{note}, and leaves out {others:,}" if others else note


def _tally(counts: Counter[str]) -> str:
    common = [(name, count) for name, count in counts.most_common(_NAMED_SPLITS) if count]
    words = [f"{count:,} {excerpt(name) if name else 'empty'}" for name, count in common]
    return ", ".join(words) + ", …" * (len(counts) > _NAMED_SPLITS)
