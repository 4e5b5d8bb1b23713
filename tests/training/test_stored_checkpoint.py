"""A checkpoint is found by its name, which is a hash of the model's settings. Both must outlive a release."""

import shutil
import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parent / "stored-by-0.3.0"
COMMAND = (
    "train zinc --model rpe-gt --pe rd --bonds --preset paper --seeds 1 --layers 1 --width 8 --epochs 4"
    " --model-arg kernels=2 --model-arg hidden=2 --data molecules --data-dir cache --jobs 1 --out zinc.csv"
)


def test_a_published_model_that_release_0_3_0_left_after_two_epochs_goes_on_with_the_third(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    command = [sys.executable, "-m", "lgpe_cli", *COMMAND.split()]
    progress = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert [epoch for epoch in range(1, 5) if f"epoch {epoch}/4" in progress] == [3, 4]
