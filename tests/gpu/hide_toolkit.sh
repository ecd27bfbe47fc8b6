# Sourced inside a mount namespace: hides the machine's own toolkit, and sets $scratch.
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
for toolkit in /usr/local/cuda*; do
  [ -L "$toolkit" ] || [ ! -d "$toolkit" ] || mount -t tmpfs none "$toolkit"
done
unset CUDA_HOME CUDA_PATH TORCH_CUDA_ARCH_LIST
scratch=$(mktemp -d)
export CUDAFIX_HOME=$scratch/cudafix TORCH_EXTENSIONS_DIR=$scratch/extensions
