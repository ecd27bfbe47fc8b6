"""A user's script: builds one extension with torch's JIT, loads it, and reports what happened."""

import argparse
import ctypes
import glob
import json
import os
import time

SOURCES = {
    "kernel.cu": """
#include <cuda_fp16.h>
#include <thrust/complex.h>
__global__ void twice(float *x) { *x = (thrust::complex<float>(*x) * 2.f).real(); }
extern "C" int answer() { int version; cudaRuntimeGetVersion(&version); return CUDART_VERSION; }
""",
    "host.cpp": """
#include <cuda_runtime.h>
extern "C" int answer() { int version; cudaRuntimeGetVersion(&version); return CUDART_VERSION; }
""",
    "aten.cpp": """
#include <ATen/cuda/CUDAContextLight.h>
extern "C" int answer() { int version; cudaRuntimeGetVersion(&version); return CUDART_VERSION; }
""",
    "version.cpp": '#include <torch/version.h>\nextern "C" int answer() { return TORCH_VERSION_MINOR; }\n',
    "thrust.cpp": """
#include <cuda.h>
#include <thrust/version.h>
extern "C" int answer() { return THRUST_VERSION; }
extern "C" int needs_driver() { CUdeviceptr memory; return cuMemAlloc(&memory, 1); }
""",
    "libraries.cu": """
#include <cudnn.h>
#include <cusolverDn.h>
#include <nccl.h>
extern "C" int answer() {
  int nccl, solver;
  ncclGetVersion(&nccl);
  cusolverGetVersion(&solver);
  return nccl == NCCL_VERSION_CODE && cudnnGetVersion() == CUDNN_VERSION ? solver : 0;
}
""",
    "aten.cu": """
#include <ATen/cuda/CUDAContext.h>
#include <torch/extension.h>
__global__ void fill(float *x) { *x = 1; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("answer", [] { return torch::ones({7}).numel(); }); }
""",
    "python.cpp": '#include <Python.h>\nextern "C" int answer() { return PY_MINOR_VERSION; }\n',
    "plain.cpp": 'extern "C" int answer() { return 42; }\n',
    "typo.cpp": 'extern "C" int answer() { return fourty_two; }\n',
    "unresolved.cpp": 'extern int absent;\nextern "C" int answer() { return absent; }\n',
}


def write(name):
    """Leaves an existing file alone, so that its date stays."""
    if not os.path.exists(name):
        with open(f"{name}.{os.getpid()}", "w") as file:
            file.write(SOURCES[name])
        os.replace(f"{name}.{os.getpid()}", name)
    return name


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("source", nargs="?", default="kernel.cu")
    parser.add_argument("--setup", choices=("first", "late", "never"), default="first")
    parser.add_argument("--link", action="append", default=[])
    parser.add_argument("--no-cuda", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    args = parser.parse_args()

    result = None
    if args.setup == "late":
        import torch.utils.cpp_extension
    if args.setup != "never":
        import cudafix

        result = cudafix.setup()
    import torch.utils.cpp_extension

    started, is_module = time.time(), args.source == "aten.cu"
    module = torch.utils.cpp_extension.load(
        "ext",
        [write(args.source)],
        extra_ldflags=args.link,
        with_cuda=not args.no_cuda,
        is_python_module=is_module,
        verbose=args.verbose,
    )
    folder = torch.utils.cpp_extension._get_build_directory("ext", False)
    with open("/proc/self/maps") as maps:
        cudarts = {line.split(None, 5)[5].strip() for line in maps if "libcudart" in line}
    report = {
        "answer": (module if is_module else ctypes.CDLL(f"{folder}/ext.so")).answer(),
        "compiled": any(os.path.getmtime(p) > started for p in glob.glob(f"{glob.escape(folder)}/*.*o")),
        "cudarts": sorted(cudarts),
        "cuda_home": torch.utils.cpp_extension.CUDA_HOME,
        "ok": result and result.ok,
        "chosen": result and next((c.origin for c in result.candidates if c.chosen), None),
    }
    print("REPORT " + json.dumps(report) + "\n", end="", flush=True)


if __name__ == "__main__":
    main()
