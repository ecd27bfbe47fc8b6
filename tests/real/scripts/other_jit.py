"""Builds one kernel with another JIT than torch's, and reports. It never mentions cudafix.

Usage: other_jit.py JIT [broken]
"""

import json
import os
import sys
from pathlib import Path

BROKEN = "broken" in sys.argv
KERNEL = f"""
#include <cuda_runtime.h>
#include <tvm/ffi/function.h>
__global__ void twice(float *x) {{ *x *= {"undeclared_name" if BROKEN else 2}; }}
int runtime_version() {{ int version; cudaRuntimeGetVersion(&version); return CUDART_VERSION; }}
"""


def tvm_ffi():
    from tvm_ffi.cpp import load_inline

    return load_inline("demo", cuda_sources=KERNEL, functions=["runtime_version"]).runtime_version()


def flashinfer():
    from flashinfer.jit import gen_jit_spec

    source = Path(f"demo{BROKEN}.cu").absolute()
    if not source.exists():
        source.write_text(KERNEL + "TVM_FFI_DLL_EXPORT_TYPED_FUNC(runtime_version, runtime_version);\n")
    return gen_jit_spec(source.stem, [source]).build_and_load().runtime_version()


def tilelang():
    import tilelang
    import tilelang.language as T

    @T.prim_func
    def twice(x: T.Tensor((128,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                x[i] = T.call_extern("float32", "undeclared_name", x[i]) if BROKEN else x[i] * 2

    target = {"kind": "cuda", "arch": "sm_80"}
    backend = os.environ.get("BACKEND", "tvm_ffi")
    return (
        "__global__" in tilelang.compile(twice, target=target, execution_backend=backend).get_kernel_source()
    )


def triton():
    import triton
    import triton.language as tl
    from triton.backends.compiler import GPUTarget

    @triton.jit
    def twice(x):
        tl.store(x, tl.load(x) * 2)

    @triton.jit
    def misspelt(x):
        tl.store(x, tl.lode(x))

    source = triton.compiler.ASTSource(misspelt if BROKEN else twice, {"x": "*fp32"})
    target = GPUTarget("cuda", int(os.environ.get("CAPABILITY", "80")), 32)
    return triton.compile(source, target=target).asm["cubin"][:4] == b"\x7fELF"


def triton_launcher():
    from triton.runtime.build import compile_module_from_src

    definition = 'static PyModuleDef demo = {PyModuleDef_HEAD_INIT, "demo"};'
    start = "PyMODINIT_FUNC PyInit_demo(void) { return PyModule_Create(&demo); }"
    return compile_module_from_src(f"#include <Python.h>\n{definition}\n{start}", "demo").__name__


def torch_compile():
    import torch

    def backend(graph, _inputs):
        triton()
        return graph.forward

    return torch.compile(lambda x: x + 1, backend=backend)(torch.ones(1)).item()


try:
    report = {"value": globals()[sys.argv[1]]()}
except Exception as error:
    causes = [problem.id for problem in getattr(error, "problems", ())]
    report = {"type": type(error).__name__, "message": str(error), "causes": causes}
print("REPORT", json.dumps(report))
