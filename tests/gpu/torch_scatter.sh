#!/bin/bash
# Installs torch-scatter by the plain command, and runs its own tests. Start it through as_user.sh, with ccache on
# PATH and the source archive among the wheels. The argument is the `test` folder of torch-scatter's repository.
set -euo pipefail
TIMEFORMAT='%0R s, %0U s of CPU'
install=(python -m pip install --no-deps --force-reinstall torch-scatter==2.1.2)

echo "== Without cudafix, the install must fail"
if "${install[@]}" >log 2>&1; then exit 1; fi
cudafix explain log | sed -n 1,2p
echo "== Under cudafix run"
time cudafix run --arch native --cache -- "${install[@]}"
echo "== Its own tests, in a process without cudafix"
python -c 'from torch_scatter.testing import devices; assert devices[-1].type == "cuda"'
cp -r "$1" test
OMP_NUM_THREADS=1 python -m pytest -q -n 4 --tb=short --disable-warnings test
echo "== Again, from the cache"
time cudafix run --arch native --cache -- "${install[@]}"
echo "== check"
cudafix check
