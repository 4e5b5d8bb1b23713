"""The program that a worker process runs."""

import builtins
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, BinaryIO

from lgpe_cli.runs.worker import Compiling, Message, call
from lgpe_cli.support.clock import CLOCK
from lgpe_cli.support.own_process import take_over_process
from lgpe_cli.support.remarks import on_compiling
from lgpe_cli.support.user_files import FILES_READ
from lgpe_cli.support.user_imports import telling_slow_imports
from lgpe_cli.support.usercode import become_worker

_STDIN, _STDOUT, _STDERR = range(3)


def serve() -> None:
    """Answer requests until the parent sends no more."""
    requests = os.fdopen(os.dup(_STDIN), "rb")
    reply = partial(_send, os.fdopen(os.dup(_STDOUT), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(_STDERR, _STDOUT)  # Whatever a user's code prints is a message, not a result.
    _stop_clock_for_imports()
    take_over_process()
    become_worker()
    with telling_slow_imports(), suppress(EOFError, pickle.UnpicklingError):
        while True:
            job, memory, timed = pickle.load(requests)
            result = call(partial(_run, job, memory, timed, reply))
            sys.stdout.flush()
            reply(replace(result, imported=FILES_READ.checksums))


def _run(job: bytes, memory: float, timed: bool, reply: Callable[[Message], None]) -> Any:
    worker = os.getpid()

    def report(message: Message) -> None:
        if os.getpid() == worker:  # A user's code may fork.
            reply(message)

    with CLOCK.stopped():
        function = pickle.loads(job)
        CLOCK.on_change = report if timed else None
    try:
        with on_compiling(lambda: report(Compiling())):
            return function(memory=memory)
    finally:
        CLOCK.on_change = None


def _send(replies: BinaryIO, message: Message) -> None:
    try:
        replies.write(pickle.dumps(message))
        replies.flush()
    except OSError:  # The parent is gone.
        os._exit(0)


def _stop_clock_for_imports() -> None:
    """Libraries are imported where they are first needed, which is start-up however late it comes."""
    plain_import = builtins.__import__

    def uncounted_import(name: str, *arguments: Any, **keywords: Any) -> Any:
        if name in sys.modules:
            return plain_import(name, *arguments, **keywords)
        with CLOCK.stopped():
            return plain_import(name, *arguments, **keywords)

    builtins.__import__ = uncounted_import
