import platform
import subprocess
import sys

import pytest

PAGES = 200 * 256
TWO_STEPS = """
import resource
import numpy as np
from lgpe_cli.training.allocator import reuse_memory

def faults_in_a_step():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    megabytes = [np.ones(2**20, np.uint8) for _ in range(200)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

reuse_memory()
faults_in_a_step()
print(faults_in_a_step())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries are left as they are")
def test_a_second_step_uses_the_pages_of_the_first():
    faults = subprocess.run([sys.executable, "-c", TWO_STEPS], capture_output=True, check=True).stdout
    assert int(faults) < PAGES / 10
