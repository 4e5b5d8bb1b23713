"""The command `lgpe check`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Exit, Option

from lgpe_cli.cli.choosing import Encodings, Feeding
from lgpe_cli.cli.options import tell
from lgpe_cli.cli.process import FAILED
from lgpe_cli.cli.running import Run


@dataclass(frozen=True)
class Checked(Feeding, Encodings):
    """How the model is built."""

    pe: Annotated[str | None, Option(metavar="NAME", help="The model's encoding, such as rwse or spd+rd.")] = None
    layers: Annotated[int | None, Option(min=1, metavar="N", help="The model's depth.")] = None
    width: Annotated[int | None, Option(min=1, metavar="N", help="The model's width.")] = None
    preset: Annotated[str, Option(metavar="NAME", help="For a built-in model: default, or paper.")] = "default"


def check(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A model or a bare layer: my_file.py:Net, or package.module:Class.")
    ],
    model: Checked,
    run: Run,
) -> None:
    """Whether a model's code is right: does its output change with the order, the batch or a rotation?"""
    from lgpe_cli.questions.check.report import check_model

    options = model.model_options(pe=[model.pe] if model.pe else (), layers=model.layers, width=model.width)
    report = check_model(source, options, run.execution(), model.preset, model.encodings(), model.featuriser)
    run.show(report.table())
    tell(f"to see {entry['check']} fail in plain PyTorch: {entry['witness']}" for entry in report.failures)
    if report.failures:
        raise Exit(FAILED)
