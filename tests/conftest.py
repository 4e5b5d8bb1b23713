import os
from pathlib import Path

import pytest

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def missing(reason):
    """Skip a test that lacks its data, except in CI."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def samples():
    """The folder of public collections and sample files, which the project does not redistribute."""
    folder = Path(os.environ.get("LGPE_DATA_MIRROR", "no mirror"))
    if not (folder / "collections").is_dir():
        pytest.skip("LGPE_DATA_MIRROR names no folder with collections/ and formats/")
    return folder.resolve()
