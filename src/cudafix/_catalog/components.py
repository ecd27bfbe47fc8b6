"""CUDA's components: how each is named as a wheel, a library and a header."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .._model.versions import Version


@dataclass(frozen=True)
class Component:
    name: str  # Also its extra in the cuda-toolkit package.
    wheel: str  # The package's name between `nvidia_` and any `_cu12`, and its folder under nvidia/.
    libraries: str = ""  # A pattern for its libraries' names, after `lib`.
    headers: str = ""  # A pattern for the headers that people include, in lower case and without `.h`.
    main_header: str = ""  # The one that shows that it is there. Empty: it has none to ask for.
    # Its download's size from each release on, within a quarter. It exists from the first of them.
    megabytes: Mapping[Version, float] = field(default_factory=dict, compare=False)
    requires: tuple[str, ...] = ()  # The components that it loads or runs.
    place: str = ""  # For a tool, where in a toolkit other programs look for it.
    addon: bool = False  # Released apart from the toolkit, so its wheel always has its own folder.
    # Patterns for its libraries that NVIDIA's others load, each before its dependants. LD_LIBRARY_PATH can
    # replace these. It can't replace those that torch loads itself, since torch's run path comes first.
    shadowable: tuple[str, ...] = ()
    version_symbol: str = ""  # A pattern for the symbols that show a library's version.


_RUNTIME_HEADERS = (
    r"cuda|cuda_(runtime(_api)?|fp(4|6|8|16)|bf16|pipeline(_primitives)?|occupancy|awbarrier|stdint"
    r"|(gl|egl|vdpau)_interop|device_runtime_api|texture_types)|cuda(typedefs|gl|egl)|cucomplex|mma|crt/\w+"
    r"|cooperative_groups(/\w+)?|(driver|library|vector|builtin|texture|device)_types|vector_functions"
    r"|device_(launch_parameters|functions|atomic_functions)|math_constants|host_(config|defines)|sm_\d\d_\w+"
)
_CURAND_HEADERS = r"curand(_kernel|_philox4x32_x|_normal|_uniform|_mtgp32\w*)?"
_CUDNN_HEADERS = r"cudnn(_(version|graph|ops|adv|cnn|backend)(_infer|_train)?)?"
_CUDNN_LIBRARIES = ("cudnn_graph", r"cudnn_ops\w*", r"cudnn_\w+_infer", r"cudnn_\w+")

# fmt: off
COMPONENTS = (
    Component("cudart", "cuda_runtime", "cudart|cudadevrt|culibos", _RUNTIME_HEADERS, "cuda_runtime.h",
              {(11, 0): 0.9, (12, 9): 3.5, (13, 0): 2.3}),
    Component("nvcc", "cuda_nvcc", "nvptxcompiler", "nvptxcompiler",
              megabytes={(12, 0): 47, (12, 8): 59, (13, 0): 110}),
    Component("crt", "cuda_crt"),
    Component("nvvm", "nvvm", "nvvm", megabytes={(11, 0): 21, (12, 8): 40, (13, 0): 68},
              place="nvvm/lib64/libnvvm.so"),
    Component("cccl", "cuda_cccl", megabytes={(11, 0): 2.5, (12, 0): 1.1, (13, 0): 3.6}),
    Component("cuobjdump", "cuda_cuobjdump", megabytes={(11, 0): 0.22, (13, 0): 0.3}, requires=("nvdisasm",),
              place="bin/cuobjdump"),
    Component("nvdisasm", "cuda_nvdisasm", megabytes={(11, 0): 50, (12, 8): 5}, place="bin/nvdisasm"),
    Component("profiler", "cuda_profiler_api", "", "cuda_profiler_api|cudaprofiler", "cuda_profiler_api.h",
              {(11, 0): 0.02}),
    Component("nvml", "nvml_dev", "", "nvml", "nvml.h", {(11, 0): 0.11, (13, 0): 0.14}),
    Component("nvjitlink", "nvjitlink", "nvJitLink", "nvjitlink", "nvJitLink.h",
              {(12, 0): 20, (12, 8): 40, (13, 0): 47}, shadowable=("nvJitLink",),
              version_symbol=r"__nvJitLinkAddData_(\d+)_(\d+)"),
    Component("nvrtc", "cuda_nvrtc", "nvrtc(-builtins)?", "nvrtc", "nvrtc.h",
              {(11, 0): 24, (12, 8): 89, (13, 1): 52}),
    Component("cublas", "cublas", "cublas(Lt)?|nvblas", "cublas(_v2|_api|lt|xt)?", "cublas_v2.h",
              {(11, 0): 400, (12, 8): 590, (13, 0): 420}),
    Component("cufft", "cufft", "cufftw?", "cufft(xt|w)?", "cufft.h",
              {(11, 0): 168, (12, 0): 102, (12, 4): 190}, requires=("nvjitlink",)),
    Component("curand", "curand", "curand", _CURAND_HEADERS, "curand_kernel.h", {(11, 0): 63}),
    Component("cusparse", "cusparse", "cusparse", "cusparse(_v2)?", "cusparse.h",
              {(11, 0): 200, (12, 8): 325, (13, 0): 155, (13, 5): 118}, requires=("nvjitlink",)),
    Component("cusparselt", "cusparselt", "cusparseLt", "cusparselt", addon=True),
    Component("cusolver", "cusolver", "cusolver(Mg)?", "cusolver(dn|sp|mg|rf|_common)", "cusolverDn.h",
              {(11, 0): 135, (12, 8): 300, (13, 0): 230}, requires=("nvjitlink", "cublas", "cusparse")),
    Component("cupti", "cuda_cupti", "cupti|nvperf", r"cupti(_\w+)?", "cupti.h",
              {(11, 0): 14, (12, 6): 10, (13, 1): 12}),
    Component("cufile", "cufile", "cufile", "cufile", "cufile.h", {(12, 6): 1.3}),
    Component("nvfatbin", "nvfatbin", "nvfatbin", "nvfatbin", "nvFatbin.h", {(12, 4): 1, (13, 2): 0.6}),
    Component("nvjpeg", "nvjpeg", "nvjpeg", "nvjpeg", "nvjpeg.h", {(11, 0): 3, (12, 8): 4.4}),
    Component("npp", "npp", r"npp\w*", "npp[is]?|nppdefs", "npp.h",
              {(11, 0): 162, (12, 8): 245, (13, 0): 135, (13, 4): 261, (13, 5): 154}),
    Component("nvtx", "nvtx", "nvToolsExt|nvtx3", r"nvtoolsext\w*|nvtx3/\w+"),
    Component("cudnn", "cudnn", r"cudnn\w*", _CUDNN_HEADERS, addon=True, shadowable=_CUDNN_LIBRARIES),
    Component("nccl", "nccl", "nccl", "nccl(_device)?", addon=True),
    Component("nvshmem", "nvshmem", r"nvshmem\w*", "nvshmemx?", addon=True),
)
# fmt: on

BY_NAME = {component.name: component for component in COMPONENTS}
BY_MAIN_HEADER = {component.main_header: component for component in COMPONENTS if component.main_header}
BY_PLACE = {component.place: component for component in COMPONENTS if component.place}
# Those that `cudafix install` takes by name.
DOWNLOADABLE = tuple(component.name for component in COMPONENTS if component.megabytes)
ANY_LIBRARY = "|".join(component.libraries for component in COMPONENTS if component.libraries)

# conda-forge's packages that hold only headers. PLATFORM stands for linux-64 or the like.
CONDA_HEADERS = {
    "cudart": "cuda-cudart-dev_PLATFORM",
    "profiler": "cuda-profiler-api",
    "nvml": "cuda-nvml-dev",
    "nvrtc": "cuda-nvrtc-dev",
    **{name: f"lib{name}-dev" for name in ("cublas", "cusparse", "cusolver", "curand", "cufft")},
}
COMPILER = ("nvcc", "crt", "nvvm")  # These three always come together.
# How the headers and libraries start of which users often have their own copy, apart from any toolkit.
REPLACEABLE = ("cudnn", "nccl", "cusparseLt", "nvshmem")
CCCL_FOLDERS = ("thrust", "cub", "cuda", "nv")
GOES_WITH_NVCC = ("fatbinary_section.h", "nvvm.h", "nvPTXCompiler.h", "libcudadevrt.a")
