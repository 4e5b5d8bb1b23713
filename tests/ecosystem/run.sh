#!/usr/bin/env bash
# Run the recipes of examples/packages, and hold each row of `lgpe check` against plain floats.
# The packages' requirements conflict, so each gets an environment in .venv-ecosystem, which is kept for the next run.
# It lies on top of the environment of $PYTHON, and so holds no second PyTorch. Arguments name some of the packages.
set -euo pipefail
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- e3nn hetero egnn mace schnetpack chemprop

packages_folder() { "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
install() { "$python" -m pip install --quiet --no-compile --no-warn-conflicts "$@"; }

for package in "$@"; do
  python=.venv-ecosystem/$package/bin/python
  "$PYTHON" -m venv --without-pip ".venv-ecosystem/$package"
  packages_folder "$PYTHON" >"$(packages_folder "$python")/development.pth"
  case $package in
    e3nn | hetero) ;; # The development environment has these.
    egnn) install egnn-pytorch==0.2.8 ;;
    mace) install mace-torch==0.3.17 ;;
    chemprop) install chemprop==2.3.1 ;;
    schnetpack) # It asks for Python 3.12 and for its developers' tools, and runs without either.
      install ase dirsync fasteners h5py hydra-core matscipy petname progressbar pytorch-lightning tensorboardX torch-ema vesin
      install --no-deps --ignore-requires-python schnetpack==2.2.0
      ;;
  esac
  RECIPES=$package PYTHONPATH=$PWD "$python" -m pytest -q --disable-warnings tests/ecosystem || failed=1
done
exit "${failed:-0}"
