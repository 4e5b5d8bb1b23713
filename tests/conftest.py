import os

from lgpe_cli.support.threads import ONE_THREAD

os.environ.update(ONE_THREAD)

import csv
import io
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from lgpe_cli.support.errors import RunError

if os.path.isdir(os.environ.get("LGPE_DATA_MIRROR", "")):
    os.environ["LGPE_DATA_MIRROR"] = os.path.abspath(os.environ["LGPE_DATA_MIRROR"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where there is a mirror, as in CI, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") and os.environ.get("LGPE_DATA_MIRROR"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def samples():
    """The folder of public collections and sample files, which the project does not redistribute."""
    folder = Path(os.environ.get("LGPE_DATA_MIRROR", "no mirror"))
    if not (folder / "collections").is_dir():
        pytest.skip("LGPE_DATA_MIRROR names no folder with collections/ and formats/")
    return folder


@pytest.fixture(scope="session")
def brec_pairs(tmp_path_factory):
    """BREC, in a data folder that the commands under test use too."""
    from lgpe_cli.datasets import brec

    os.environ["LGPE_DATA"] = os.path.abspath(os.environ.get("LGPE_DATA") or tmp_path_factory.mktemp("data"))
    try:
        return brec.load()
    except RunError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"BREC needs a network or LGPE_DATA_MIRROR: {error}")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [row[name] for row in self.rows]

    def refusal(self):
        """The one line of a run that met bad input."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self.err
        return self.err


@pytest.fixture
def lgpe(capfd, monkeypatch, tmp_path):
    """Run a command line in this process, in an empty folder."""
    from lgpe_cli.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(line, *more, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["lgpe", *line.split(), *map(str, more)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code or 0, *capfd.readouterr())

    return run
