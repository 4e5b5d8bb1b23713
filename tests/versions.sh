#!/usr/bin/env bash
# Run the tests of the exact run on the least and on the newest PyTorch and PyTorch Geometric that lgpe supports.
# Each pair gets its own environment, .venv-least or .venv-newest, of about 6 GB. It is kept for the next run.
# Arguments go to pytest, in place of the usual tests.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- tests/residues tests/ceiling tests/checks/test_reported_faults.py tests/models/test_pytorch_geometric.py

for end in least newest; do
  environment=.venv-$end
  "$PYTHON" -m venv "$environment"
  "$PYTHON" - "$end" >"$environment/requirements.txt" <<'END'
import sys
import tomllib

from lgpe_cli.residues.self_test import SUPPORTED_VERSIONS

with open("pyproject.toml", "rb") as stream:
    project = tomllib.load(stream)["project"]
extras = project["optional-dependencies"]
print(*project["dependencies"], *extras["train"], *extras["chem"], "e3nn", "pytest", sep="\n")
end = ["least", "newest"].index(sys.argv[1])
print(f"torch=={SUPPORTED_VERSIONS['PyTorch'][end]}")
print(f"torch-geometric=={SUPPORTED_VERSIONS['PyTorch Geometric'][end]}")
END
  "$environment/bin/pip" install --quiet --no-compile --requirement "$environment/requirements.txt"
  grep "^torch.*==" "$environment/requirements.txt"
  PYTHONPATH=$PWD NUMBA_CACHE_DIR=$PWD/$environment/kernels "$environment/bin/python" -m pytest -q "$@" || failed=1
done
exit "${failed:-0}"
