"""What it means when a header, library, program or symbol of a given name is missing.

Each row has a pattern for the whole name in lower case, and the causes.
CUDA's names are spelled out, because projects have their own cuda_utils.h and cudnn_helper.h.
"""

from __future__ import annotations

from ..._catalog.components import ANY_LIBRARY, BY_NAME, COMPONENTS
from .rule import Names

NO_NVCC = "nvcc-missing cuda-home-wrong"

_CUDA_HEADERS = "|".join(component.headers for component in COMPONENTS if component.headers)
_CUDNN_NCCL_HEADERS = "|".join(BY_NAME[name].headers for name in ("cudnn", "nccl"))
_CUDA_LIBRARIES = f"({ANY_LIBRARY.lower()})(_static)?"

# Pattern for a header or library, then the Debian and the Fedora package.
SYSTEM_PACKAGES = (
    (r"libaio\.h|aio", "libaio-dev", "libaio-devel"),
    (r"(egl|khr)/\w+\.h|egl", "libegl-dev", "libglvnd-devel"),
    (r"gl/glew\.h|glew", "libglew-dev", "glew-devel"),
    (r"glfw/\w+\.h|glfw3?", "libglfw3-dev", "glfw-devel"),
    (r"gl(es\d)?/\w+\.h|gl|glu|opengl|glesv2", "libgl-dev", "libglvnd-devel"),
    (r"x11/.+|x11", "libx11-dev", "libX11-devel"),
    (r"crypt\.h|crypt", "libcrypt-dev", "libxcrypt-devel"),
    (r"numa(if)?\.h|numa", "libnuma-dev", "numactl-devel"),
    (r"mpi\.h|mpi(_cxx)?", "libopenmpi-dev", "openmpi-devel"),
    (r"infiniband/.+|ibverbs|mlx5", "libibverbs-dev", "rdma-core-devel"),
    (r"rdma/.+|rdmacm", "librdmacm-dev", "rdma-core-devel"),
    (r"zlib\.h|z", "zlib1g-dev", "zlib-devel"),
    (r"openssl/.+|ssl|crypto", "libssl-dev", "openssl-devel"),
    (r"curl/.+|curl", "libcurl4-openssl-dev", "libcurl-devel"),
    (r"jpeglib\.h|jpeg", "libjpeg-dev", "libjpeg-turbo-devel"),
    (r"png\.h|png", "libpng-dev", "libpng-devel"),
    (r"c?blas\.h|(open|c)?blas|lapacke?(\.h)?", "libopenblas-dev", "openblas-devel"),
    (r"(google|sparsehash)/(dense|sparse)_hash_\w+", "libsparsehash-dev", "sparsehash-devel"),
    (r"boost/.+|boost_\w+", "libboost-all-dev", "boost-devel"),
    (r"(eigen3/)?eigen/.+", "libeigen3-dev", "eigen3-devel"),
    (r"opencv2/.+|opencv_\w+", "libopencv-dev", "opencv-devel"),
    (r"lib(av|sw)\w+/.+|av(codec|format|util)", "libavformat-dev", "ffmpeg-free-devel"),
    (r"omp\.h|omp", "libomp-dev", "libomp-devel"),
    (r"liburing\.h|uring", "liburing-dev", "liburing-devel"),
    (r"ffi\.h|ffi", "libffi-dev", "libffi-devel"),
    (r"uuid/uuid\.h|uuid", "uuid-dev", "libuuid-devel"),
    (r"tbb/.+|tbb", "libtbb-dev", "tbb-devel"),
    (r"glog/.+|glog", "libgoogle-glog-dev", "glog-devel"),
    (r"hdf5(\.h)?", "libhdf5-dev", "hdf5-devel"),
    (r"sndfile(\.h)?", "libsndfile1-dev", "libsndfile-devel"),
    (r"vulkan/.+|vulkan", "libvulkan-dev", "vulkan-loader-devel"),
    (r"(linux|asm)/\w+\.h", "linux-libc-dev", "kernel-headers"),
    (r"(stdio|stdlib|features|limits|math|assert|sys/cdefs|bits/libc-header-start)\.h", "libc6-dev", "glibc-devel"),
)
_SYSTEM = ("|".join(pattern for pattern, _, _ in SYSTEM_PACKAGES), "system-dev-package-missing")

_HEADERS = (
    (r"(python[\d.]*/)?(python|pyconfig|frameobject)\.h|[\w-]+/python[\d.]+t?/pyconfig\.h", "python-headers-missing"),
    (rf"({_CUDNN_NCCL_HEADERS})\.h", "cudnn-nccl-header-missing"),
    (r"(thrust|cub|nv|cuda/(std|__\w+))/.+|cuda/\w+", "cccl-header-missing"),
    (r"fatbinary(_section)?\.h|crt/(pre)?link\.stub", "toolkit-incomplete cuda-header-missing"),
    (rf"({_CUDA_HEADERS})\.h(pp)?|nvfunctional", "cuda-header-missing"),
    (r"c10/cuda/impl/cuda_cmake_macros\.h", "torch-not-cuda-build"),
    (r"(experimental/)?filesystem|optional|variant|string_view|concepts|compare|span|bit|ranges", "host-compiler-too-old"),
    (r"c(stddef|stdint|stdlib|stdio|math|string|assert)|iostream|vector|string|new|memory|utility|type_traits", "cxx-missing"),
    (r"(corecrt|crtdefs|basetsd|io|windows)\.h", "msvc-not-found"),
    _SYSTEM,
    (r".*", "source-error"),
)

_LINKED_LIBRARIES = (
    (r"cuda|nvidia-ml|cuda_driver", "libcuda-not-linkable"),
    (_CUDA_LIBRARIES, "cuda-lib-not-linkable"),
    (r"(c10|torch)_cuda\w*", "torch-not-cuda-build"),
    (r"stdc\+\+|gcc(_s)?", "cxx-missing"),
    (r"python[\d.]+\w?", "python-headers-missing"),
    _SYSTEM,
    (r".*", "source-error system-dev-package-missing"),
)

_LOADED_LIBRARIES = (
    (r"cuda|nvidia-ml", "cuda-lib-not-loadable"),
    (_CUDA_LIBRARIES, "cuda-lib-not-loadable"),
    (r"torch_cuda_(cu|cpp)", "torch-abi-mismatch"),
    (r"(c10|torch)_cuda", "torch-not-cuda-build torch-abi-mismatch"),
    (_SYSTEM[0], "system-dev-package-missing"),
)

_PROGRAMS = (
    (r"(.*:/.*|/[^ ]* [^/]*/.*|.*[\"'](/bin)?/nvcc|[\"'].*|.*:/?bin/|[~$].*/)(nvcc)?(?<=nvcc)", "cuda-home-malformed"),
    (r"(.*[/\\])?nvcc(\.exe)?", NO_NVCC),
    (r"(.*/)?(cicc|cudafe\+\+|ptxas|fatbinary|nvlink|bin2c)", "toolkit-incomplete"),
    (r"(.*/)?ninja(-build)?", "ninja-unavailable"),
    (r"(.*[/\\])?(cl|link)\.exe|cl", "msvc-not-found"),
    (r"(.*/)?([\w-]+-)?(g\+\+|c\+\+|gcc|cc|clang(\+\+)?|cc1(plus)?)(-[\d.]+)?|ccache g(cc|\+\+)", "cxx-missing"),
)

_SYMBOLS = (
    (r"__nvjitlink\w+|nccl[a-z]\w+|cublaslt\w+|cudnn\w+|.*cudnn.*|cupti\w+", "cuda-lib-shadowed cuda-lib-not-linkable"),
    (r"__cxa_call_terminate|_z(n|nk|t[vit]n?)?st.*|std::.*", "libstdcxx-too-old"),
    (r"_z(n|nk|t[vis]n)(2at|3c10|5torch|6caffe2|4c10d|8pybind11).*|(at|c10|torch|caffe2)::.*", "torch-abi-mismatch source-error"),
    (r"thp\w+|aoti_torch\w+|_?py[a-z]+_\w+", "torch-abi-mismatch"),
    (r"__cuda\w+|cuda(get|graph|library|launch)\w+", "torch-cuda-version-mismatch cuda-lib-shadowed"),
    (r"(curand|cublas|cusparse|cusolver|cufft|nvrtc)[a-z]\w+", "cuda-lib-not-linkable source-error"),
    (r"cu(init|tensormap|get|ctx|device|mem|module|launch|stream|pointer|func)\w*", "libcuda-not-linkable driver-too-old source-error"),
    (r".*", "source-error"),
)

HEADERS, PROGRAMS, SYMBOLS = Names("header", _HEADERS), Names("program", _PROGRAMS), Names("symbol", _SYMBOLS)
LINKED_LIBRARIES, LOADED_LIBRARIES = Names("library", _LINKED_LIBRARIES), Names("library", _LOADED_LIBRARIES)
