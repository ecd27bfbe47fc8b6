"""Builds and loads a real extension. Runs as `python -m`, so that torch stays out of the caller."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile

from .. import setup

# A bare kernel compiles under nearly any wrong mix of parts. CCCL and pybind11 don't.
_KERNEL = """
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <thrust/complex.h>

__global__ void square(float *value) { *value = (thrust::complex<float>(*value) * *value).real(); }

extern "C" int square_of_seven() {
  float *on_gpu, value = 7;
  if (cudaMalloc(&on_gpu, sizeof value) != cudaSuccess) return -1;
  cudaMemcpy(on_gpu, &value, sizeof value, cudaMemcpyHostToDevice);
  square<<<1, 1>>>(on_gpu);
  cudaMemcpy(&value, on_gpu, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}
"""
_BINDING = """
#include <c10/cuda/CUDAStream.h>
#include <pybind11/pybind11.h>
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("square_of_seven", &square_of_seven); }
"""


def _build_and_run(folder: str) -> int:
    """What the kernel computed, or -1 with no usable GPU."""
    source = os.path.join(folder, "trial.cu")
    try:
        from torch.utils.cpp_extension import load
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        load = None
    with open(source, "w") as file:
        file.write(_KERNEL + _BINDING if load else _KERNEL)
    if load:
        return int(load("cudafix_trial", [source], build_directory=folder).square_of_seven())
    library = os.path.join(folder, "trial.so")
    subprocess.run(
        ["nvcc", "-shared", "-Xcompiler=-fPIC", "-cudart=shared", source, "-o", library], check=True
    )
    return int(ctypes.CDLL(library).square_of_seven())


def main() -> int:
    try:
        setup(strict=True)
        with tempfile.TemporaryDirectory(prefix="cudafix-trial-") as folder:
            value = _build_and_run(folder)
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return 1
    if value == -1:
        print("A CUDA extension was built and loaded. There is no usable GPU to run it on.")
    elif value == 49:
        print("A CUDA extension was built and loaded, and its kernel gave the right result on the GPU.")
    else:
        print(
            "Error: the kernel did not run: no kernel image for this GPU, or a fault in it", file=sys.stderr
        )
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
