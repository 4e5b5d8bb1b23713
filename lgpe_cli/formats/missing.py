"""Which targets are missing. A value that may as well be a class is never decided by a guess."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from lgpe_cli.formats.labels import objects, parse_label
from lgpe_cli.formats.notes import counted, listed
from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option

NO_SPELLING = "none"
"""What the user names to say that every value which is written out is a target."""

ALWAYS_MISSING = frozenset({"", "n/a", "<na>", "nan", "null", "#n/a", "#div/0!", "#num!", "#ref!", "#value!"})
MISSING_AMONG_NUMBERS = ALWAYS_MISSING | {"na", "none", "nd", "n.d.", "-", "–", "—", "?", "."}
# NA is also North America and sodium.
DOUBTFUL_WORDS = frozenset({"na", "n.a.", "?", "unknown", "missing", "unlabeled", "unlabelled"})
_FILLER_NUMBERS = frozenset({-99, -100, -999, -9999})


def usual_spellings(among_numbers: bool, named: Sequence[str]) -> frozenset[str]:
    """The texts, in lower case, that are missing values without being `named` by the user."""
    if NO_SPELLING in named:
        return frozenset({""})
    return MISSING_AMONG_NUMBERS if among_numbers else ALWAYS_MISSING


def named_values(named: Sequence[str]) -> set[Hashable]:
    """What the user calls missing, both as text and as the value that it spells."""
    texts = {text.strip() for text in named if text != NO_SPELLING}
    return {*texts, *(parse_label(text.replace("−", "-")) for text in texts)}


def mark_missing(targets: np.ndarray | None, named: Sequence[str]) -> np.ndarray | None:
    """The targets with None for each missing value. A tuple holds several targets, each judged by its own column."""
    if targets is None:
        return None
    missing = [_missing_values(set(column), named) for column in _columns(targets)]
    if not any(missing):
        return targets

    def marked(row: Hashable) -> Hashable:
        if isinstance(row, tuple) and len(row) == len(missing) > 1:
            return tuple(None if value in absent else value for value, absent in zip(row, missing, strict=True))
        return None if row in missing[0] else row

    return objects(map(marked, targets.tolist()))


def settle_missing(
    targets: np.ndarray, named: Sequence[str], of_nodes: bool
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """The targets as they are to be scored, and a note that counts the missing ones."""
    marked = mark_missing(targets, named)
    assert marked is not None
    columns = _columns(marked)
    count = sum(column.count(None) for column in columns)
    # Names that match no target, as misspelt ones do, settle nothing.
    if NO_SPELLING not in named and not (named and count):
        doubtful = {value for column in columns for value in _doubtful_values(set(column) - {None}, of_nodes)}
        if doubtful:
            raise _refusal(sorted(map(str, doubtful)))
    note = f"{count:,} of {counted(len(marked) * len(columns), 'target')} missing, and left out of the scores"
    return marked, (note,) if count else ()


def _columns(targets: np.ndarray) -> list[Sequence[Hashable]]:
    """The values of each target. Tuples of unequal lengths are the classes of one target."""
    rows = targets.tolist()
    widths = {len(row) if isinstance(row, tuple) else 1 for row in rows if row is not None}
    width = widths.pop() if len(widths) == 1 else 1
    if width < 2:
        return [rows]
    return list(zip(*((None,) * width if row is None else row for row in rows), strict=True))


def _missing_values(values: set[Hashable], named: Sequence[str]) -> set[Hashable]:
    by_name = (values & named_values(named)) - {None}
    words = {value for value in values - by_name if isinstance(value, str)}
    among_numbers = all(word.casefold() in MISSING_AMONG_NUMBERS or _spells_number(word) for word in words)
    usual = usual_spellings(among_numbers, named)
    return by_name | {word for word in words if word.casefold() in usual}


def _spells_number(word: str) -> bool:
    return isinstance(parse_label(word), int | float)


def _doubtful_values(values: set[Hashable], of_nodes: bool) -> set[Hashable]:
    """The values of one target that often stand for a missing one, and sometimes for themselves."""
    doubtful: set[Hashable] = {word for word in values if isinstance(word, str) and word.casefold() in DOUBTFUL_WORDS}
    numbers = [value for value in values if isinstance(value, int | float)]
    lowest, *others = sorted(numbers) or [0]
    if lowest in _FILLER_NUMBERS and others and others[0] > lowest / 2:
        doubtful.add(lowest)
    if of_nodes and -1 in values and _may_be_padded(numbers):
        doubtful.add(-1)
    return doubtful


def _may_be_padded(numbers: Collection[float]) -> bool:
    """Whether -1 stands beside the numbers of classes, as `to_homogeneous()` pads them. -1 and 1 alone are classes."""
    are_whole = all(float(number).is_integer() for number in numbers)
    return are_whole and (0 in numbers or (min(numbers) == -1 and max(numbers) > 1))


def _refusal(doubtful: list[str]) -> InputError:
    spellings = option(missing=doubtful if len(doubtful) > 1 else doubtful[0])
    return InputError(
        f"among the targets, {listed(doubtful)} may stand for a missing value; "
        f"pass {spellings} if so, or {option(missing=NO_SPELLING)} if not"
    )
