"""Builds and loads a real extension, in a process of its own so that torch stays out of the caller."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
from pathlib import Path

from .._api import setup

# A bare kernel compiles under nearly any wrong mix of components. CCCL and pybind11 don't.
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
# With torch, one file for each compiler includes ATen, whose headers are where unfit compilers fail.
_ATEN = "#include <ATen/ATen.h>\n"
_BINDING = """
#include <c10/cuda/CUDAStream.h>
#include <pybind11/pybind11.h>
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) { module.def("square_of_seven", &square_of_seven); }
"""
_HOST = """
#include <cuda_runtime.h>
int64_t elements(const at::Tensor &tensor) { return tensor.numel(); }
"""


def _build_and_run(folder: str) -> int:
    """What the kernel computed, or -1 with no usable GPU."""
    source = os.path.join(folder, "trial.cu")
    try:
        from torch import version
        from torch.utils.cpp_extension import load
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        load = None
    if load and version.cuda:
        host_source = os.path.join(folder, "host.cpp")
        Path(source).write_text(_ATEN + _KERNEL + _BINDING)
        Path(host_source).write_text(_ATEN + _HOST)
        return int(load("cudafix_trial", [source, host_source], build_directory=folder).square_of_seven())
    Path(source).write_text(_KERNEL)
    library = os.path.join(folder, "trial.so")
    command = ["nvcc", "-shared", "-Xcompiler=-fPIC", "-cudart=shared", source, "-o", library]
    subprocess.check_output(command, stderr=subprocess.STDOUT, errors="replace")
    return int(ctypes.CDLL(library).square_of_seven())


def main(folder: str) -> None:
    report: dict[str, object]
    try:
        setup(strict=True)
        report = {"value": _build_and_run(folder)}
    except Exception as error:
        report = {"problems": [vars(problem) for problem in getattr(error, "problems", ())]}
        output = getattr(error, "log", "") or getattr(error, "output", "")
        report["log"] = output or f"{type(error).__name__}: {error}"
    with open(f"{folder}/report.json", "w") as file:
        json.dump(report, file)
