"""A table that is too wide even with its text wrapped, as several blocks of columns, one under the other."""

from collections.abc import Sequence

_KEY_SHARE = 0.4
"""The columns that every block repeats take at most this share of a line."""


def column_blocks(rows: Sequence[Sequence[str]], widths: Sequence[float], line: float) -> list[list[int]]:
    """The columns of each block. `widths` has the room that each column needs, with the gap beside it.

    Each block begins with the first columns, as many as it takes to tell the rows apart.

    >>> column_blocks([["a", "1", "2", "3"], ["b", "1", "2", "3"]], [2, 4, 4, 4], 10)
    [[0, 1, 2], [0, 3]]
    """
    if sum(widths) <= line:
        return [list(range(len(widths)))]
    keys = _key_columns(rows, widths, _KEY_SHARE * line)
    blocks = [list(keys)]
    for column in range(len(keys), len(widths)):
        is_full = sum(widths[i] for i in blocks[-1]) + widths[column] > line
        if is_full and blocks[-1] != keys:
            blocks.append(list(keys))
        blocks[-1].append(column)
    return blocks


def _key_columns(rows: Sequence[Sequence[str]], widths: Sequence[float], room: float) -> list[int]:
    fitting = [count for count in range(1, len(widths)) if sum(widths[:count]) <= room]
    distinct_rows = [len({tuple(row[:count]) for row in rows}) for count in fitting]
    return list(range(fitting[distinct_rows.index(max(distinct_rows))])) if fitting else []


def shared_out(least: Sequence[int], most: Sequence[int], room: float) -> list[int]:
    """Widths between the least and the most that fill the room. The narrowest column grows first.

    >>> shared_out([5, 10, 10], [5, 12, 90], 40)
    [5, 12, 23]
    """
    widths = list(least)
    while sum(widths) + 1 <= room and (short := [i for i, width in enumerate(widths) if width < most[i]]):
        widths[min(short, key=widths.__getitem__)] += 1
    return widths
