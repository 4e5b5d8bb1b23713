"""A folder of result files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from lgpe_cli.output.tables import unguarded
from lgpe_cli.support.errors import InputError

NOT_RUN = "not run"
NO_RESULT = "no result"
"""Said of training, which may have begun: a run writes its file only when it ends."""
ABSENT = "–"
BREC_SIZES = {"basic": 60, "regular": 50, "str": 50, "extension": 100, "cfi": 100, "4vtx": 20, "dr": 20, "total": 400}
# The columns by which two kinds of file of `lgpe train` are known.
TRAINED = (
    "model pe line_graph seed part pairs preset "
    "distinguished before_training ceiling above_ceiling unreliable undecided"
)
_PER_PAIR = "pair part model pe line_graph preset status nodes distinguished raw_count ceiling above_ceiling unreliable"


@dataclass
class Results:
    """`used` remembers the files that some section has read, so that the page can show the rest as they are."""

    folder: Path
    used: set[Path] = field(default_factory=set)

    def read(self, pattern: str, columns: str) -> pd.DataFrame:
        """The rows of the matching files that have these columns, with each file's stem as `file`."""
        frames = []
        for path in sorted(self.folder.glob(pattern)):
            if set(columns.split()) <= set((frame := read_csv(path)).columns):
                self.used.add(path)
                frames.append(frame.assign(file=path.stem))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=[*columns.split(), "file"])

    def exact(self) -> pd.DataFrame:
        """The counts of exact tests on whole parts of BREC."""
        counts = self.read("brec-*.csv", "test line_graph part pairs distinguished undecided")
        if "transform" in counts:
            counts = counts[counts["transform"].fillna("none") == "none"]
        whole = counts[counts["pairs"] == counts["part"].map(BREC_SIZES)]
        return whole.drop_duplicates(["test", "line_graph", "part"])

    def published_protocol(self, pattern: str) -> pd.DataFrame:
        """The rows for each pair of the matching runs under `--preset paper`, for each file's first seed."""
        rows = where(self.read(f"learned/paper/{pattern}.csv", _PER_PAIR), preset="paper")
        return rows.drop_duplicates(["file", "model", "pe", "line_graph", "pair"])


def read_csv(path: Path, **options: Any) -> pd.DataFrame:
    try:
        frame = pd.read_csv(path, encoding="utf-8-sig", keep_default_na=False, na_values=[""], **options)
    except ValueError as error:
        raise InputError(f"{path}: not a table of results: {' '.join(str(error).split())}") from error
    return frame.map(lambda value: unguarded(value) if isinstance(value, str) else value)


def where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    for column, value in values.items():
        frame = frame[frame[column] == value]
    return frame


def size(parts: Sequence[str]) -> int:
    return sum(BREC_SIZES[part] for part in parts)


def heading(column: str, parts: Sequence[str]) -> str:
    return f"{column} ({size(parts)})"


def total(counts: pd.DataFrame, parts: Sequence[str]) -> str:
    """The pairs that one exact test distinguishes in some parts, with any undecided ones after a ?."""
    own = counts[counts["part"].isin(parts)]
    if set(own["part"]) != set(parts):
        return NOT_RUN
    distinguished = own["distinguished"].sum()
    undecided = own["undecided"].sum()
    return f"{distinguished:g} ?{undecided:g}" if undecided else f"{distinguished:g}"
