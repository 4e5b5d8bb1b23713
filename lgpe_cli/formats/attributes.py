"""Which attributes of nodes and edges are labels. Files and Python objects share these rules."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from lgpe_cli.formats.labels import Column, label_values, objects
from lgpe_cli.formats.notes import Caveat, listed
from lgpe_cli.formats.options import ReadOptions
from lgpe_cli.graphs.real_rows import real_rows
from lgpe_cli.support.errors import InputError, excerpt
from lgpe_cli.support.spelling import option

_DISPLAY = re.compile(
    r"(edge |shared |display ?)(label|name|id)|name|id|_?networkx.*|suid|selected|description|url|timeset|"
    r"pos|position|layout|size|width|height|shape|style|fill|outline|(fill|font|border|line)[ _]?colou?r|"
    r"font[ _]?(size|name)|(label|node|edge)?graphics|(label|edge)anchor|viz"
)
# A letter is a coordinate or a colour channel only beside its fellows.
_LETTER_GROUPS = (({"x", "y"}, {"x", "y", "z"}), ({"r", "g", "b"}, {"r", "g", "b", "a"}))
_SYMBOL = re.compile(r"[A-Za-z][a-z]?")


@dataclass(frozen=True)
class Attributes:
    """Named columns of values. Those in `aside` are labels only on request. `target` is what is to be predicted.

    Labels that were `chosen` before, as those of a `Graph` were, answer to whichever names are asked for.
    In `ragged` columns most entries are None, so each label names the attributes that it has.
    """

    columns: Mapping[str, Column] = field(default_factory=dict)
    aside: frozenset[str] = frozenset()
    target: str | None = None
    chosen: bool = False
    ragged: bool = False

    @property
    def counting(self) -> set[str]:
        return self.columns.keys() - self.aside


def columns(records: Sequence[Mapping[Any, Any]]) -> dict[str, Column]:
    """A column for each attribute that some node or edge has."""
    keys = dict.fromkeys(chain.from_iterable(records))
    return {str(key): [record.get(key) for record in records] for key in keys}


def find_key(wanted: str, keys: Iterable[str]) -> str | None:
    """The attribute with this name, or failing that with this name in another case."""
    matches = [key for key in keys if key.casefold() == wanted.casefold()]
    return wanted if wanted in matches else next(iter(matches), None)


def display_keys(keys: Iterable[str]) -> frozenset[str]:
    """The attributes that only say how to show a node or an edge: names, identifiers, positions and styles."""
    return _display_keys(tuple(keys))


@lru_cache(maxsize=64)  # The graphs of a collection have the same few attributes.
def _display_keys(keys: tuple[str, ...]) -> frozenset[str]:
    plain = {key: key.casefold() for key in keys}
    letters = {letter for needed, group in _LETTER_GROUPS if needed <= set(plain.values()) for letter in group}
    return frozenset(key for key, word in plain.items() if word in letters or _DISPLAY.fullmatch(word))


def sort_out(
    nodes: Mapping[str, Column], edges: Mapping[str, Column], names: Sequence[Hashable]
) -> tuple[Attributes, Attributes]:
    """Set aside what only displays the graph. `label` and `color` do so in a drawing, and are labels in a program."""
    if not nodes and not edges:
        return Attributes(nodes), Attributes(edges)
    node_aside, edge_aside = set(display_keys(nodes)), set(display_keys(edges))
    drawn = any(key.casefold() in ("x", "graphics", "viz") for key in node_aside)
    if drawn:
        node_aside |= {key for key in nodes if key.casefold() in ("color", "colour")}
        edge_aside |= {key for key in edges if key.casefold() in ("color", "colour")}
    if (key := find_key("label", nodes)) and _are_names(nodes[key], names, drawn):
        node_aside.add(key)
    if (key := find_key("label", edges)) and drawn and _is_distinct_text(edges[key]):
        edge_aside.add(key)
    return Attributes(nodes, frozenset(node_aside)), Attributes(edges, frozenset(edge_aside))


def _are_names(labels: Column, names: Sequence[Hashable], drawn: bool) -> bool:
    """Text that never repeats is a name. Symbols such as C, N and Cl are not, though a small graph may repeat none."""
    if not _is_distinct_text(labels):
        return False
    texts = {text for text in labels if text}
    if drawn or texts <= set(map(str, names)):
        return True
    return len(texts) == len(labels) and not all(map(_SYMBOL.fullmatch, texts))


def _is_distinct_text(column: Column) -> bool:
    if not all(value is None or isinstance(value, str) for value in column):
        return False
    given = [text for text in column if text]
    return len(set(given)) == len(given)


def _labels_of(column: Column, kind: str) -> np.ndarray:
    rows = real_rows(column) if kind == "node" else None
    return label_values(column) if rows is None else rows


def choose_labels(
    given: Attributes, kind: str, options: ReadOptions, source: str, notes: list[str]
) -> np.ndarray | None:
    """One attribute's values, or a tuple of several attributes' values in the order of their names."""
    wanted = options.label_keys(kind)
    if not wanted and not given.columns:
        return None
    keys = sorted(given.columns, key=lambda key: (key.casefold(), key))
    if not wanted:
        chosen = [] if options.ignore_labels else [key for key in keys if key not in given.aside]
    elif given.chosen and keys:
        chosen = keys
    elif absent := [name for name in wanted if find_key(name, keys) is None]:
        found = listed(keys) or "none"
        raise InputError(f"{source}: no {kind} has the attribute {excerpt(absent[0])}; found: {found}")
    else:
        chosen = [key for key in keys if key in {find_key(name, keys) for name in wanted}]
    values = {key: _labels_of(given.columns[key], kind) for key in chosen}
    used = [key for key in chosen if any(value is not None for value in values[key])]
    if wanted and used:
        used = chosen  # Each keeps its place in the tuple, also in a graph that has no value for it.
    if used:
        notes.append(
            f"{kind} labels from {listed(used)}" + ("" if wanted else f" ({option(ignore_labels=True)} ignores them)")
        )
    if unused := [key for key in keys if key not in chosen]:
        note = f"not used as {kind} labels: {listed(unused)} ({option(**{f'{kind}_label': 'KEY'})} uses one)"
        notes.append(note if wanted or options.ignore_labels else Caveat(note))
    if given.ragged and used and not wanted:
        named = zip(*([None if x is None else (key, x) for x in values[key].tolist()] for key in used), strict=True)
        return objects(tuple(filter(None, row)) for row in named)
    if len(used) < 2:
        return values[used[0]] if used else None
    rows = zip(*(values[key].tolist() for key in used), strict=True)
    shared: dict[tuple, tuple | None] = {(None,) * len(used): None}  # Equal labels share one tuple, to spare memory.
    return objects(shared.setdefault(row, row) for row in rows)
