"""The function that checks a model's code."""

from typing import TYPE_CHECKING, Any, Unpack

from lgpe_cli.api.keywords import Feeding, Limits, public
from lgpe_cli.api.request import Request
from lgpe_cli.api.results import as_frame
from lgpe_cli.api.sending import require_sendable
from lgpe_cli.questions.check.report import Report, check_model
from lgpe_cli.questions.depths import joined

if TYPE_CHECKING:
    from lgpe_cli.api.frames import Frame


class Checking(Feeding, Limits):
    """The keywords of `check`."""


@public
def check(model: Any, *, preset: str = "default", **options: Unpack[Checking]) -> "Frame":
    """Whether a model's code is right, with the columns of `lgpe check`.

    `model` is a module, a bare layer, a class, a function or a source, and is never changed. `like` is an example of
    its input, or a data set. The other keywords are as on the command line.
    """
    request = Request(options)
    depths = request.depths()
    tables = [report_on(model, preset, request, depth.layers).table() for depth in depths]
    return as_frame(joined(depths, tables), request.notes())


def report_on(model: Any, preset: str, request: Request, layers: int | None, with_strength: bool = True) -> Report:
    for_model, encodings, execution = request.model_options(layers), request.encodings(), request.limits()
    if execution.timeout:
        code = (model, for_model.pre_transform, for_model.call, for_model.model_arg, encodings)
        require_sendable(code, "timeout=", "drop timeout=")
    elif isinstance(model, str):
        require_sendable(for_model.model_arg, "a source that is given as text", "give objects only")
    return check_model(model, for_model, execution, preset, encodings, request["featuriser"], with_strength)
