"""Whether the objects of a running program can go to a worker, which gets a class or a function by importing it."""

import io
import pickle
import sys
from itertools import product
from types import FunctionType
from typing import Any

from lgpe_cli.questions.pairs.verdicts import Plan
from lgpe_cli.support.errors import InputError


def obstacle(value: Any) -> str | None:
    """Why a worker could not get this value; None if it could."""
    try:
        _Trial(io.BytesIO()).dump(value)
    except Exception as error:  # An object's own methods take part, and may raise anything.
        return str(error)
    return None


def require_sendable(value: Any, cause: str, way_out: str = "") -> None:
    if found := obstacle(value):
        advice = "define it in a file, and import it or give it as 'my_file.py:name'"
        other = f"; or {way_out}" if way_out else ""
        raise InputError(f"{cause} runs your code in another process, but {found}; {advice}{other}")


def require_files_can_run(plan: Plan) -> None:
    """Code from a file always runs in a worker, and so does whatever shares its job."""
    for test, chain in product(plan.tests, plan.chains):
        if test.has_user_file or chain.has_user_file:
            require_sendable((test, chain), "a source that is given as text", "give objects only")


class _Trial(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        is_code = isinstance(value, type | FunctionType)
        if is_code and ("<" in value.__qualname__ or not _is_importable(value.__module__)):
            name = "a lambda" if value.__name__ == "<lambda>" else value.__name__
            raise pickle.PicklingError(f"{name} exists only in this one")
        return NotImplemented


def _is_importable(module: str) -> bool:
    """Whether a fresh process would find it, which `sys.modules` does not tell."""
    top = module.partition(".")[0]
    return top != "__main__" and any(finder.find_spec(top, None) for finder in sys.meta_path)
