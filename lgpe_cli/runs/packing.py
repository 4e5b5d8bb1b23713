"""Turning a job into bytes for a worker, with any code that the worker could not import."""

import io
import sys
import threading
from contextlib import ExitStack
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from lgpe_cli.support.errors import InputError
from lgpe_cli.support.spelling import option
from lgpe_cli.support.usercode import explain

_REGISTRY_LOCK = threading.Lock()
"""cloudpickle keeps one list, for all threads, of the modules whose code it copies."""


def pack(job: Any) -> bytes:
    """Pickle a job. A lambda, or a class of a notebook or of the main script, goes along as code."""
    stream = io.BytesIO()
    with _REGISTRY_LOCK, ExitStack() as cleanup:
        try:
            _Pickler(stream, cleanup).dump(job)
        except Exception as error:  # An object's own methods take part, and may raise anything.
            raise InputError(
                f"your code cannot be sent to a worker process ({explain(error)}); give it as 'my_file.py:name', "
                f"or give objects only and leave out {option('jobs')} and {option('timeout')}"
            ) from error
    return stream.getvalue()


class _Pickler(cloudpickle.Pickler):
    """cloudpickle takes any module but the main one to be importable. Those that PyTorch Geometric writes are not."""

    def __init__(self, stream: io.BytesIO, cleanup: ExitStack) -> None:
        super().__init__(stream)
        self._cleanup = cleanup
        self._search_path = tuple(sys.path)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._copy_unless_importable(value.__name__)
        elif isinstance(value, type | FunctionType):
            self._copy_unless_importable(value.__module__)
        else:
            return NotImplemented
        return super().reducer_override(value)

    def _copy_unless_importable(self, name: str) -> None:
        module = sys.modules.get(name)
        if module is None or name == "__main__" or _is_importable(name, self._search_path):
            return
        if name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._cleanup.callback(cloudpickle.unregister_pickle_by_value, module)


@lru_cache(maxsize=1024)
def _is_importable(module: str, search_path: tuple[str, ...]) -> bool:
    """Whether a fresh process would find the module, which `sys.modules` does not tell. The path keys the cache."""
    package = module.partition(".")[0]
    return any(finder.find_spec(package, None) for finder in sys.meta_path)
