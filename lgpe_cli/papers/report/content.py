"""What a section of the report is made of."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from matplotlib.figure import Figure

from lgpe_cli.output.tables import Table, markdown_text


@dataclass(frozen=True)
class Picture:
    name: str
    description: str
    figure: Figure


Content = Iterator[str | Table | Picture]
"""A section's paragraphs, tables and figures. Its heading is the docstring of the function that yields them."""


def names(tests: Iterable[str]) -> str:
    """Names in a sentence."""
    return ", ".join(map(markdown_text, tests))


def link(path: Path) -> str:
    """A link from the page to a file, given by its path from there."""
    return f"[{markdown_text(path.as_posix())}]({quote(path.as_posix())})"


def as_table(frame: pd.DataFrame) -> Table:
    return Table([{key: _plain(value) for key, value in row.items()} for row in frame.to_dict("records")])


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value
