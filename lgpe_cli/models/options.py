"""The options of a model. Each field is a flag and a keyword of every command that takes a model.

`lgpe --help` imports this file, so it imports nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lgpe_cli.support.options import (
    FileName,
    Names,
    Source,
    changed_options,
    key_of,
    option_group,
    parse_arguments,
    parse_dictionary,
    setting,
)


@option_group
class Feeding:
    """How a model is built, fed and called, in every command."""

    pe: Names = setting(
        "The model's encoding, such as rwse or spd+rd.", "NAME", default=(), repeatable=True, in_key=False
    )
    width: int | None = setting("The model's width.", "N", least=1, in_key=False)
    model_arg: Mapping[str, Any] = setting(
        "An argument of your class or function, or a built-in model's setting.",
        "KEY=VALUE",
        default={},
        repeatable=True,
        parse=parse_arguments,
        in_key=False,
    )
    pre_transform: Source | None = setting(
        "From Data to Data, before your model: a function, class or instance.", "SOURCE", in_key=False
    )
    call: Source | None = setting(
        "A function from (module, batch) to a tensor, such as my_file.py:function.", "SOURCE", in_key=False
    )
    like: Any = setting(
        "An example of your model's input: a file, or my_file.py:name of a Data.",
        "DATA",
        in_python="Or the Data itself, or a data set.",
        in_key=False,
    )
    features: str | None = setting(
        "own or one-hot: what your model gets of graphs that come as tensors.", "F", in_key=False
    )
    roles: Mapping[str, str] = setting(
        "What an attribute holds: position, vector, eigenvectors, node-index, arc-index or feature.",
        "KEY=ROLE",
        default={},
        repeatable=True,
        parse=parse_dictionary,
    )


@option_group
class Asking(Feeding):
    """Which weights and batches a ceiling is about. `check` and `train` do not take these."""

    alone: bool = setting("Ask about batches of one graph, for a model that mixes them.", default=False, in_key=False)
    checkpoint: FileName | None = setting(
        "Ask what these weights separate, in place of any weights.", "FILE", in_key=False
    )
    weights: str = setting(
        "all for any weights, or own for those that the module has.", "W", default="all", in_key=False
    )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Asking):
    """What applies to all the models of one command, at one depth."""

    layers: int | None = None

    @property
    def key(self) -> str:
        """Their part of the key of a saved result.

        Options with `in_key=False` are left out. They name code or files, whose content counts, or are resolved for
        each model. The model's own digest has those.
        """
        return key_of(self)

    def given(self) -> list[str]:
        """The names of those that are not at their defaults."""
        return [member.name for member in changed_options(self)] + ([] if self.layers is None else ["layers"])
