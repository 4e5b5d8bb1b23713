"""The wording of notes and messages."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lgpe_cli.support.errors import excerpt

# Each option as a message names it, and as a Python caller writes it.
_KEYWORDS = {
    r"--(simplify|directed|header|exact|alone)\b": r"\1=True",
    r"--ignore-labels": "ignore_labels=True",
    r"--keep-edges": "keep_edges=True",
    r"--skip-invalid": "skip_invalid=True",
    r"--smiles-column (\w+)": r"smiles_column='\1'",
    r"--target (\w+)": r"target='\1'",
    r"--undirected": "directed=False",
    r"--no-header": "header=False",
    r"--(node|edge)-(label|target) (\w+)": r"\1_\2='\3'",
    r"--input-format ([\w-]+)": r"format='\1'",
    r"--text-encoding ([\w-]+)": r"text_encoding='\1'",
    r"--columns (\w+,\w+)": r"columns='\1'",
    r"--(features|level) ([\w-]+)": r"\1='\2'",
    r"--model-arg (\w+)=VALUE": r"model_arg={'\1': VALUE}",
    r"--model-arg": "model_arg",
    r"--pre-transform": "pre_transform",
    r"--(like|call|featuriser|checkpoint|model|features|weights)\b": r"\1=",
    r"--(columns|items|seed|target)\b": r"\1",
}


class Caveat(str):
    """A note on what the reader left out or inferred without being asked to."""


def prefixed(source: str, notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(type(note)(f"{source}: {note}") for note in notes)


def in_python_terms(message: str) -> str:
    """A message or a note, with keywords in place of the command line's options."""
    return type(message)(_with_keywords(str(message)))


@lru_cache(maxsize=256)  # A loop over small graphs gets the same notes each time.
def _with_keywords(text: str) -> str:
    for option, keyword in _KEYWORDS.items():
        text = re.sub(rf"(?<![^\s(]){option}", keyword, text)
    return text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(keys: Iterable[str]) -> str:
    return ", ".join(map(excerpt, keys))
