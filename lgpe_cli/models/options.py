"""The options of a model. Each `setting` is a flag, and a keyword in Python, of the commands that take its group.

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
class ModelInputOptions:
    """How a model is built, fed and called, in every command."""

    pe: Names = setting(
        "The model's positional encoding, such as rwse, or a stack such as spd+rd.",
        "NAME",
        default=(),
        repeatable=True,
        in_key=False,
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
        "own gives your model the graphs' tensors unchanged, and one-hot their labels.", "F", in_key=False
    )
    roles: Mapping[str, str] = setting(
        "What an attribute of your Data holds: position, vector, eigenvectors, node-index, arc-index or feature.",
        "KEY=ROLE",
        default={},
        repeatable=True,
        parse=parse_dictionary,
    )


@option_group
class CeilingOptions(ModelInputOptions):
    """Which weights and batches a model's ceiling, the most that it can tell apart, is about.

    `check` and `train` do not take these.
    """

    alone: bool = setting(
        "Run each graph alone, for a model whose output depends on its batch.", default=False, in_key=False
    )
    checkpoint: FileName | None = setting(
        "Ask what these trained weights tell apart, and not what some weights could.", "FILE", in_key=False
    )
    weights: str = setting(
        "all asks what some weights could tell apart, and own what the module's do.", "W", default="all", in_key=False
    )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(CeilingOptions):
    """What applies to all the models of one command, at one depth."""

    layers: int | None = None
    """A command that sweeps over `--layers` sets one at a time. None leaves the depth to the model."""

    @property
    def key(self) -> str:
        """The text by which these options enter the key of a saved result.

        `layers` and the options with `in_key=False` are left out. `ModelSpec.digest` covers those, by the arguments
        that they give the model, or by the content of the files that they name.
        """
        return key_of(self)

    def changed_names(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        return [member.name for member in changed_options(self)] + ([] if self.layers is None else ["layers"])
