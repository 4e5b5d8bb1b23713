"""What a test or a model answers: a verdict on a pair, or a partition of many items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Evidence = Literal["exact", "numeric", "generic", "trained"]


@dataclass(frozen=True)
class Verdict:
    """`distinguished` is None for an undecided pair."""

    distinguished: bool | None
    evidence: Evidence = "exact"
    round: int | None = None
    note: str = ""
    isomorphic: bool = False
    """Whether an isomorphism settled it."""
    nodes: int | None = None
    """Of the first graph, after the transforms."""
    witness: Sequence[Sequence[int]] = ((), ())
    """In each graph, the nodes that `note` speaks of."""
    confirmed: bool | None = None
    """For a pair that a model's ceiling distinguishes, whether random weights separate it in floats too."""


@dataclass(frozen=True)
class Partition:
    classes: np.ndarray
    round: int | None = None
    """The first round that split any class, unless a shortcut was at work."""
    note: str = ""
    """What settled the last graphs, in words."""
    isomorphic: bool = False
    """Whether that was an isomorphism."""
    numeric: bool = False
    doubtful: bool = False
    """Whether the classes change with the tolerance for floating-point noise."""
    confirmed: np.ndarray | None = None
    """For a model's ceiling, the coarser classes that random weights separate in floats too."""
    failed_graphs: tuple[int, ...] = ()
    """For a model, the graphs on which it raises or is not finite. The numbers of their items mean nothing."""
    without_rows: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a model on typed graphs, the nodes of each type that it returns no rows for. Their numbers mean nothing."""
