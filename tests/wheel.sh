#!/usr/bin/env bash
# Install the wheel, then the Git URL, in a clean environment outside the checkout, and run from each.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -r "$scratch"' EXIT
[ ! -d "${LGPE_DATA_MIRROR:-}" ] || LGPE_DATA_MIRROR=$(cd "$LGPE_DATA_MIRROR" && pwd)
cd "$scratch"
export LGPE_DATA="$scratch/data"

"$PYTHON" -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log; exit 1; }
"$PYTHON" -m venv venv
venv/bin/pip install --quiet dist/*.whl
export XDG_CACHE_HOME="$scratch/cache"

# Root ignores permissions, so a file in place of each cache folder keeps everyone from writing there.
package=$(venv/bin/python -c 'import lgpe_cli; print(lgpe_cli.__path__[0])')
test -f "$package/py.typed"
find "$package" -name __pycache__ -prune -exec rm -r {} +
find "$package" -type d -exec sh -c 'touch "$1/__pycache__"' sh {} \;
chmod -R a-w "$package"
OMP_NUM_THREADS=64 venv/bin/lgpe demo --jobs 1 --format csv | grep -x '3-wl,1,total,16,13,0,exact'
venv/bin/lgpe run-brec --test 3-wl --format csv | grep -x '3-wl,0,total,400,270,0,exact'
find cache -name '*.nbi' | grep -c .
{ venv/bin/lgpe train brec --model gin 2>&1 || true; } | grep 'pip install'

chmod -R u+w "$package"
find "$package" -name __pycache__ -delete
venv/bin/pip install --quiet --no-deps --force-reinstall "git+file://$root"
venv/bin/lgpe compare cycle:6 prism:3 --test 1-wl | grep 'not isomorphic'
