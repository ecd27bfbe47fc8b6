#!/bin/bash
# Checks on a real GPU, with the machine's own toolkit hidden. Needs root, and a `python` that has torch,
# ninja, CUDA 13's compiler wheels, DeepSpeed and cudafix.
set -euo pipefail
[ "${1:-}" = inside ] || exec unshare --mount "$0" inside
. "$(dirname "$0")/hide_toolkit.sh"

echo "== Without cudafix, the example must fail"
if CUDAFIX=0 python examples/train.py >"$scratch/log" 2>&1; then exit 1; fi
python -m cudafix explain "$scratch/log" | sed -n 1,2p
echo "== doctor"
python -m cudafix doctor --build
echo "== The example, twice"
time python examples/train.py
time python examples/train.py
echo "== CMake"
python -m cudafix run -- sh -c 'cmake -S examples/cmake -B "$0" >/dev/null && cmake --build "$0" && "$0/sum"' "$scratch/sum"
echo "== DeepSpeed"
python tests/gpu/fused_adam.py
