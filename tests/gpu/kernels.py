"""Runs one consumer's kernel on the GPU, checks the result, and reports. It never mentions cudafix.

Usage: kernels.py NAME
"""

import json
import re
import sys
from pathlib import Path

import numpy

VALUES = numpy.linspace(-2, 2, 1024, dtype="float32")
SQUARE = """
#include <cuda_fp16.h>
extern "C" __global__ void square(float *x) { x[threadIdx.x] *= x[threadIdx.x]; }
"""


def largest_error(got, wanted, tolerance=1e-6):
    error = float(numpy.abs(numpy.asarray(got) - numpy.asarray(wanted)).max())
    assert error <= tolerance, error
    return error


def flashinfer():
    import flashinfer
    import torch

    torch.manual_seed(0)
    query = torch.randn(8, 128, dtype=torch.half, device="cuda")
    keys, values = torch.randn(2, 512, 8, 128, dtype=torch.half, device="cuda")
    got = flashinfer.single_decode_with_kv_cache(query, keys, values)
    weights = (torch.einsum("hd,nhd->hn", query.float(), keys.float()) / 128**0.5).softmax(-1)
    wanted = torch.einsum("hn,nhd->hd", weights, values.float())
    return largest_error(got.cpu(), wanted.cpu(), tolerance=1e-3)


def tvm_ffi():
    import torch
    from tvm_ffi.cpp import load_inline

    launch = "void run(tvm::ffi::TensorView x) { square<<<1, 1024>>>((float *)x.data_ptr()); }"
    x = torch.tensor(VALUES, device="cuda")
    load_inline("square", cuda_sources=SQUARE + launch, functions=["run"]).run(x)
    return largest_error(x.cpu(), VALUES**2)


def triton():
    import torch
    import triton

    global tl  # Triton looks up a kernel's names among the globals.
    import triton.language as tl

    @triton.jit
    def square(x):
        places = x + tl.arange(0, 1024)
        tl.store(places, tl.load(places) * tl.load(places))

    x = torch.tensor(VALUES, device="cuda")
    square[(1,)](x)
    return largest_error(x.cpu(), VALUES**2)


def torch_compile():
    import torch

    square_plus_one = torch.compile(lambda x: x * x + 1, fullgraph=True)
    return largest_error(square_plus_one(torch.tensor(VALUES, device="cuda")).cpu(), VALUES**2 + 1)


def cupy(backend="nvrtc"):
    import cupy

    x = cupy.asarray(VALUES)
    cupy.RawKernel(SQUARE, "square", backend=backend)((1,), (1024,), (x,))
    largest_error((x @ x).get(), VALUES**2 @ VALUES**2, tolerance=1e-2)
    return largest_error(x.get(), VALUES**2)


def cupy_nvcc():
    return cupy("nvcc")


def numba():
    global cuda
    from numba import cuda

    @cuda.jit
    def square(x):
        x[cuda.threadIdx.x] *= x[cuda.threadIdx.x]

    x = cuda.to_device(VALUES)
    square[1, 1024](x)
    return largest_error(x.copy_to_host(), VALUES**2)


def jax():
    import jax

    matrix = VALUES.reshape(32, 32)
    got = jax.jit(lambda x: jax.numpy.matmul(jax.numpy.sin(x), x, precision="highest"))(matrix)
    assert got.device.platform == "gpu"
    return largest_error(got, numpy.sin(matrix) @ matrix, tolerance=1e-4)


if __name__ == "__main__":
    error = globals()[sys.argv[1]]()
    mapped = re.findall(r"/\S*/lib(?:cu|nv|nccl)\S*", Path("/proc/self/maps").read_text())
    print("REPORT", json.dumps({"error": error, "libraries": sorted(set(mapped))}))
