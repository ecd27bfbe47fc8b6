#!/bin/bash
# Installs torch-scatter by the plain command with only wheels, and runs its own tests. Needs root, a GPU, and a
# `python` in a spare environment that has torch, ninja, CUDA 13's compiler wheels, pytest and cudafix.
# The argument is its source archive.
set -euo pipefail
[ "${1:-}" = inside ] || exec unshare --mount "$0" inside "$(realpath "$1")"
. "$(dirname "$0")/hide_toolkit.sh"
install=(python -m pip install --no-deps --no-cache-dir "$2")

echo "== Without cudafix, the install must fail"
if CUDAFIX=0 "${install[@]}" >"$scratch/log" 2>&1; then exit 1; fi
python -m cudafix explain "$scratch/log" | sed -n 1,2p
echo "== Under cudafix run"
time python -m cudafix run --arch native -- "${install[@]}"
echo "== Its own tests, without cudafix"
tar xf "$2" -C "$scratch" --strip-components=1 --wildcards '*/test'
cd "$scratch" && python -m pytest -q test
