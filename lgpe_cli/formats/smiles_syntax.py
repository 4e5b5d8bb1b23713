"""Telling SMILES from other text without RDKit, so that molecules are never taken for the names of nodes."""

import re
from collections import Counter
from collections.abc import Sequence

from lgpe_cli.formats import graph6
from lgpe_cli.formats.options import DEFAULTS
from lgpe_cli.support.errors import InputError

_HEADING = re.compile(r"((canonical|isomeric)[ _]?)?smiles", re.IGNORECASE)
_ATOM = r"\[\d*(?:[A-Z][a-z]?|[a-z]{1,2}|\*)(?:@@?|@[A-Z]{2}\d+)?(?:H\d?)?[-+]*\d*(?::\d+)?\]|Cl|Br|[BCNOPSFIbcnops*]"
_SMILES = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[-=#$:/\\.()<>~%\d])*+")
_EXTENSION = re.compile(r"\s+\|.*\|$")
_LETTERS = re.compile(r"[A-Za-z.-]+")
_SAMPLE = 200


def headed_columns(header: Sequence[str]) -> list[int]:
    """The columns whose names say that they hold SMILES."""
    return [j for j, name in enumerate(header) if _HEADING.fullmatch(name)]


def looks_like_smiles(text: str) -> bool:
    """Whether text is made of atoms and bonds, and closes its branches and rings.

    >>> [looks_like_smiles(text) for text in ("CCO", "c1ccccc1", "[Na+].[Cl-]", "C1", "n11", "son", "Bob")]
    [True, True, True, False, False, False, False]
    """
    text = _EXTENSION.sub("", text.strip())
    if not _SMILES.fullmatch(text) or text.count("(") != text.count(")"):
        return False
    skeleton = re.sub(r"\[.*?\]|Cl|Br", "C", text)
    rings = Counter(re.findall(r"%\d\d|\d", skeleton))
    if rings:
        return all(count % 2 == 0 for count in rings.values()) and sum(map(str.isalpha, skeleton)) >= 3
    return not any(map(str.islower, skeleton))


def is_only_smiles(text: str) -> bool:
    """Whether text looks like SMILES, and is no graph6, as `CC` and `Cl` are."""
    if not looks_like_smiles(text):
        return False
    try:
        graph6.parse([text.encode()], text, DEFAULTS)
    except InputError:
        return True
    return False


def likely_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """The columns that hold SMILES, by their cells. The first cell of each may be a heading."""
    samples = [[cell for cell in column[:_SAMPLE] if cell] for column in columns]
    found = []
    for j, cells in enumerate(samples):
        molecules = list(filter(looks_like_smiles, cells))
        if not molecules or 2 * len(molecules) < len(cells) - 1:
            continue
        if not all(map(_LETTERS.fullmatch, molecules)):
            found.append(j)
            continue
        # Letters such as CO and ON may be nodes, which recur in another column, or the few kinds of an edge.
        recur = any(not set(cells).isdisjoint(other) for k, other in enumerate(samples) if k != j)
        kinds = j > 1 and 2 * len(set(molecules)) <= len(molecules) + 1
        if not recur and not kinds and max(map(len, molecules)) > 1:
            found.append(j)
    return found
