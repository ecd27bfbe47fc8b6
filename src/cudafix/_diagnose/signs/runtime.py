"""Signs of a failure to load or run what was built."""

from .sign import LAST_RESORT, ROOT, each

SIGNS = [
    # Many projects print only the CUDA error's number.
    *each("no-kernel-image", ("209", r"cuda ?error\W{1,8}(code\W{1,3})?209\b")),
    *each("driver-too-old", ("cuda error", r"cuda error\W{1,8}(code\W{1,3})?(35|222)\b")),
    *each("stub-libcuda-loaded", ("/stubs/libcuda", r"/stubs/libcuda\S*: undefined symbol"), rank=ROOT),
    *each("torch-abi-mismatch", "was built for:", in_warning=True, rank=LAST_RESORT),
    *each(
        "no-kernel-image",
        "no kernel image",
        "nokernelimagefordevice",
        "no_binary_for_gpu",
        "invalid device function",
        "invaliddevicefunction",
    ),
    *each(
        "no-kernel-image unsupported-gpu-arch",
        "is not compatible with the current pytorch",
        in_warning=True,
        rank=LAST_RESORT,
    ),
    *each(
        "driver-too-old",
        *(
            "driver version is insufficient",
            "errorinsufficientdriver",
            "error_insufficient_driver",
            "unsupported toolchain",
            "unsupported_ptx_version",
            "unsupportedptxversion",
        ),
        *(
            "driver on your system is too old",
            "not supported in the installed cuda driver",
            "requires a newer driver",
            "please update your driver",
            "forward compatibility was attempted",
        ),
        in_warning=True,
    ),
    *each(
        "stub-libcuda-loaded",
        "stub library",
        "stub_library",
        "errorstublibrary",
        "stub version of nvml",
        ("cuinit", r"cuinit\W.{0,30}\b34\b|\b34\b.{0,20}cuinit"),
        ("error 34", r"cuda.*error 34\b"),
        in_warning=True,
        rank=ROOT,
    ),
    *each(
        "stub-libcuda-loaded",
        "cuinit",
        "driver version is insufficient",
        "no cuda gpus",
        "found no nvidia driver",
        given="stubs",
        rank=ROOT,
    ),
    *each(
        "torch-abi-mismatch",
        ("operator torchvision::", "does not exist"),
        "compiled against a different version",
        "pytorch version mismatch",
        ("torch", r"(was|were) (compiled|built) (with|for|against) (a different )?(py)?torch"),
        "couldn't load custom c++ ops",
        "the specified procedure could not be found",
        ("already registered", r"generic_type"),
        ("referenced unknown base type", ""),
    ),
    *each(
        "libstdcxx-too-old",
        ("glibcxx_", r"glibcxx_\d[\d.]*'? not (found|defined)|@+glibcxx_\d|version glibcxx_\d"),
        ("cxxabi_", r"cxxabi_\d[\d.]*'? not (found|defined)|@+cxxabi_\d|version cxxabi_\d"),
        rank=ROOT,
    ),
    *each(
        "cuda-lib-shadowed",
        (
            "symbol",
            r"lib(cu(blas|dnn|sparse|solver|fft|pti)|nccl|nvjitlink|nvrtc|torch_c|c10_cuda)\w*\.so[\d.]*: (undefined )?symbol:? (?!_zn?k?(2at|3c10|5torch))",
        ),
        ("not found (required by", r"version [`']lib(cu|nv)\w+\.so"),
        *(
            "cudnn version incompatibility",
            "sublibrary_version_mismatch",
            "incompatible cudnn in the ld_library_path",
        ),
        ("loaded runtime cudnn", ""),
        rank=ROOT,
    ),
    *each(
        "cuda-lib-not-loadable",
        (
            "load",
            r"(could not|unable to|failed to) load (dynamic |shared )?(library |any of )?\W?lib(cu|nv|nccl)",
        ),
        ("is not found or cannot be loaded", "lib(cu|nv)"),
    ),
]
