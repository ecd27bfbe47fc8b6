"""The packages that use CUDA: what each requires, and how to attach to its builds."""

# The modules here that have a `require` function. Each adds to what those before it have found.
DETECTORS = ("torch.detect", "tvm_ffi.detect", "triton.detect", "runtimes")

# Each module that runs a consumer's builds, and the module here whose `attach` function wraps them.
TORCH_BUILDS = "torch.utils.cpp_extension"
BUILD_MODULES = {
    TORCH_BUILDS: "torch.attach",
    "flashinfer.jit.core": "flashinfer",
    "tvm_ffi.cpp.extension": "tvm_ffi.attach",
    **dict.fromkeys(("tilelang.contrib.nvcc", "tilelang.contrib.nvrtc"), "tilelang"),
    **dict.fromkeys(("tilelang.jit.adapter.libgen", "tilelang.jit.kernel"), "tilelang"),
    **dict.fromkeys(("triton.runtime.build", "triton.compiler.compiler"), "triton.attach"),
    "triton.backends.nvidia.compiler": "triton.attach",
    **dict.fromkeys(("torch._dynamo.exc", "torch._inductor.exc"), "torch.compile"),
}

# The start-up hook fires just before the first of these is imported. For JAX and Numba, which many run on a
# CPU alone, that is their CUDA part.
PACKAGES = (
    *("torch", "flashinfer", "tvm_ffi", "tilelang", "triton"),
    *("cupy", "numba.cuda", "jax_plugins.xla_cuda12", "jax_plugins.xla_cuda13"),
)
