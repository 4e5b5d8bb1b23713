"""The command as a process: its standard streams and its exit status."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import NoReturn

from lgpe_cli.cli.printing import tell
from lgpe_cli.support.errors import InputError, RunError, raise_if_interrupted
from lgpe_cli.support.remarks import collecting_remarks

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130
_STDOUT = 1


@contextmanager
def one_line_failures() -> Iterator[None]:
    """End with one line and the right status on any failure that is not a fault in lgpe itself."""
    try:
        with _plain_interrupts():
            yield
    except KeyboardInterrupt:
        _end(INTERRUPTED, "interrupted")
    except InputError as error:
        _end(BAD_INPUT, str(error))
    except RunError as error:
        _end(FAILED, str(error))
    except MemoryError:
        _end(FAILED, "ran out of memory")
    except BrokenPipeError:  # A reader such as `head` has had enough.
        sys.exit(FAILED)
    except OSError as error:
        cause = "it is closed" if error.errno == errno.EBADF else error.strerror or error
        _end(FAILED, f"{error.filename or 'output'}: {cause}")


@contextmanager
def telling_remarks() -> Iterator[None]:
    """Tell the jobs' remarks at the end, unless the input was refused: a refusal is the only line."""
    with collecting_remarks() as remarks:
        try:
            yield
        except InputError:
            remarks.clear()
            raise
        finally:
            tell(remarks)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Stand in for the streams that the shell closed, and see that output arrives whole or raises an error.

    Under PYTHONUNBUFFERED, Python's own standard output drops in silence whatever a write leaves over.
    """
    if sys.stdin is None:
        sys.stdin = open(_null_device(os.O_RDONLY))  # noqa: SIM115 (it lasts as long as the process)
    if sys.stdout is None:
        _null_device(os.O_RDONLY)  # Writing to it fails, as it should.
    if sys.stderr is None:
        sys.stderr = open(_null_device(os.O_WRONLY), "w")  # noqa: SIM115
    if sys.stdout is not sys.__stdout__:  # Our caller has redirected it.
        yield
        return
    encoding = sys.stdout.encoding if sys.stdout else None
    with open(_STDOUT, "w", encoding=encoding, errors="surrogateescape", closefd=False) as out, redirect_stdout(out):
        yield


def _null_device(access: int) -> int:
    """Fill the lowest free descriptor, which is the closed one, so that no file of results takes its place."""
    descriptor = os.open(os.devnull, access)
    os.set_inheritable(descriptor, True)
    return descriptor


@contextmanager
def _plain_interrupts() -> Iterator[None]:
    """Typer turns Ctrl-C into an exit with no word, and compiled code wraps it in another exception."""
    try:
        yield
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            raise KeyboardInterrupt from None
        raise
    except Exception as error:
        raise_if_interrupted(error)
        raise


def _end(status: int, message: str) -> NoReturn:
    tell([f"lgpe: {message}"])
    sys.exit(status)
