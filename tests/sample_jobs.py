"""Functions for jobs, in a module that workers can import."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from lgpe_cli.support.errors import TooLarge


def greedy(needed, memory):
    if needed > memory:
        raise TooLarge("this", needed, memory)
    return memory


def parent(memory):
    return os.getppid()


def crash_if(crashes, log, memory):
    with open(log, "a") as calls:
        calls.write("x")
    if crashes:
        os.kill(os.getpid(), signal.SIGKILL)
    return "done"


def leave(memory):
    sys.exit(0)


def busy(path, memory):
    """Start a process, leave both ids in a file, and never let go of the interpreter's lock."""
    helper = subprocess.Popen(["sleep", "600"])
    Path(path).write_text(f"{os.getpid()} {helper.pid}")
    return sum(range(10**18))


def slow_to_compile(seconds, then, memory):
    from numba.extending import overload

    from lgpe_cli.support.compiled import kernel

    def one():
        pass

    @overload(one)
    def compile_one():
        time.sleep(seconds)
        return lambda: 1

    namespace = {"one": one}
    exec("def call_one(): return one()", namespace)  # A function without a file is never cached.
    value = kernel(namespace["call_one"])()
    time.sleep(then)
    return value


def importing(name, memory):
    return __import__(name).VALUE


def wait_for(condition):
    deadline = time.time() + 180
    while not condition():
        assert time.time() < deadline
        time.sleep(0.02)


def ids_in(path):
    wait_for(lambda: path.exists() and path.read_text())
    return list(map(int, path.read_text().split()))


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
