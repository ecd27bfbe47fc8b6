#!/bin/bash
# Installs torch-scatter by the plain command with only wheels, and runs its kernels. Needs root, a GPU, and a
# `python` in a spare environment that has torch, ninja, CUDA 13's compiler wheels and cudafix.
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
echo "== Its kernels against torch's, with no cudafix"
CUDAFIX=0 python - <<'PYTHON'
import torch, torch_scatter
values, index = torch.randn(100_000, device="cuda"), torch.randint(100, (100_000,), device="cuda").sort().values
expected = torch.zeros(100, device="cuda").scatter_reduce(0, index, values, "amax", include_self=False)
torch.testing.assert_close(torch_scatter.scatter_max(values, index)[0], expected)
torch.testing.assert_close(torch_scatter.segment_coo(values, index, reduce="max"), expected)
print("scatter_max and segment_coo agree")
PYTHON
