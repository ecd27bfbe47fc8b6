#!/bin/bash
# Builds TransformerEngine's torch extension with only wheels, and runs a layer. Needs root, a GPU, and a `python`
# that has torch, ninja, CUDA 13's compiler wheels, TransformerEngine's two wheels and cudafix.
# The argument is the source archive of transformer-engine-torch. $TARGET is the folder that holds those two wheels.
set -euo pipefail
[ "${1:-}" = inside ] || exec unshare --mount "$0" inside "$(realpath "$1")"
. "$(dirname "$0")/hide_toolkit.sh"
export NVTE_PYTORCH_FORCE_BUILD=TRUE
install=(python -m pip install --no-index --no-deps --no-build-isolation --no-cache-dir --target "$scratch/built" "$2")

echo "== Without cudafix, the build must fail"
if CUDAFIX=0 "${install[@]}" >"$scratch/log" 2>&1; then exit 1; fi
python -m cudafix explain "$scratch/log" | sed -n 1,2p
echo "== Under cudafix run"
time python -m cudafix run -- "${install[@]}"
cp -a "$scratch/built/." "$TARGET"
echo "== A layer, after setup()"
python tests/gpu/te_layer.py
