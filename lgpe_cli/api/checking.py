"""The function that checks a model's code."""

from typing import TYPE_CHECKING, Any

from lgpe_cli.api.arguments import model_notes, own_encodings, python_messages, refuse_unknown, take_model_options
from lgpe_cli.questions.check.report import Report, check_model
from lgpe_cli.runs.jobs import Execution

if TYPE_CHECKING:
    import pandas


@python_messages()
def check(model: Any, **options: Any) -> "pandas.DataFrame":
    """Whether a model's code is right, with the columns of `lgpe check`. Its `attrs` hold the `notes`.

    `model` is a module, a bare layer, a class, a function or a source, and is never changed. `like` is an example of
    its input, or a data set. `call`, `pre_transform`, `model_arg`, `layers`, `width`, `pe`, `features`, `featuriser`
    and `preset` are as on the command line.
    """
    import pandas

    frame = pandas.DataFrame(report_on(model, options).table().rows)
    frame.attrs["notes"] = model_notes()
    return frame


def report_on(model: Any, options: dict[str, Any], with_strength: bool = True) -> Report:
    refuse_unknown({keyword: None for keyword in ("alone", "checkpoint", "weights") if keyword in options})
    encodings = own_encodings(options.pop("rpe", None), options.pop("ape", None))
    preset, featuriser = options.pop("preset", "default"), options.pop("featuriser", None)
    for_model = take_model_options(options)
    refuse_unknown(options)
    return check_model(model, for_model, Execution(), preset, encodings, featuriser, with_strength)
