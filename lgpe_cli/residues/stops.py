"""Why an exact run ends before its time."""

import sys
from types import FrameType

from lgpe_cli.support.errors import InputError

_LIBRARIES = {"lgpe_cli", "numpy", "torch", "torch_geometric", *sys.stdlib_module_names} - {"__main__"}


class UnsupportedOperation(Exception):
    """A step that residues cannot follow. Its text is a sentence whose subject, the operator, is left out."""


class ExactRunStopped(InputError):
    """The end of a run at an `UnsupportedOperation`, with the name of the operator."""

    def __init__(self, operator: str, reason: object) -> None:
        super().__init__(operator, str(reason))
        self.operator = operator
        self.reason = str(reason)


def learned_index_error() -> UnsupportedOperation:
    return UnsupportedOperation(
        "takes an index or a selection that depends on the weights, on an encoding or on rounding"
    )


def uncovered_operator_error() -> UnsupportedOperation:
    return UnsupportedOperation("is an operator that the exact run does not cover")


def is_library_frame(frame: FrameType) -> bool:
    """Whether a frame of a traceback is surely not the model's. Any other package may be, even if it is installed."""
    return frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES
