"""The command `lgpe check`."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Exit, Option

from lgpe_cli.cli.choosing import Encodings, Feeding
from lgpe_cli.cli.options import Layers, tell
from lgpe_cli.cli.process import FAILED
from lgpe_cli.cli.running import Run


@dataclass(frozen=True)
class Checked(Feeding, Encodings):
    """How the model is built."""

    pe: Annotated[str | None, Option(metavar="NAME", help="The model's encoding, such as rwse or spd+rd.")] = None
    layers: Layers = None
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
    from lgpe_cli.questions.depths import each_depth, joined

    depths, reports = each_depth(None, model.layers), []
    for depth in depths:
        options = model.model_options(pe=[model.pe] if model.pe else (), layers=depth.layers, width=model.width)
        reports.append(check_model(source, options, run.execution(), model.preset, model.encodings(), model.featuriser))
    run.show(joined(depths, [report.table() for report in reports]))
    failures = [
        (depth.label(entry["check"]), entry)
        for depth, own in zip(depths, reports, strict=True)
        for entry in own.failures
    ]
    tell(f"to see {name} fail in plain PyTorch: {entry['witness']}" for name, entry in failures)
    if failures:
        raise Exit(FAILED)
