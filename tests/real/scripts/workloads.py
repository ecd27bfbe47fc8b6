"""What users do. Runs the workloads named in its arguments, and reports their results and what they mapped.

Every source file has "twin" in its name, by which the test tells its commands from others.
"""

import ctypes
import glob
import json
import os
import re
import subprocess
import sys
from pathlib import Path

if os.environ.get("CALL_SETUP"):
    import cudafix

    cudafix.setup()

import torch

KERNEL = """
#include <cuda_runtime.h>
__global__ void fill(float *x) { *x = 1; }
extern "C" int answer() { int version; cudaRuntimeGetVersion(&version); return CUDART_VERSION; }
"""
MAIN = """
#include <cstdio>
#include <cstdlib>
#include <unistd.h>
extern "C" int answer();
int main() {
  char command[99];
  printf("answer %d\\n", answer()); fflush(stdout);
  snprintf(command, sizeof command, "cat /proc/%d/maps", getpid());
  return system(command);
}
"""
NEW_NVRTC = """
#include <nvrtc.h>
extern "C" int answer() { size_t size; return nvrtcGetPCHHeapSize(&size) + 1000; }
"""
PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(twin CXX CUDA)
find_package(CUDAToolkit)
add_executable(twin twin.cu twin_main.cpp)
set_target_properties(twin PROPERTIES CUDA_RUNTIME_LIBRARY Shared CUDA_ARCHITECTURES 80)
target_compile_definitions(twin PRIVATE "ARCHS=$ENV{TORCH_CUDA_ARCH_LIST}")
"""


def cuda_libraries(maps):
    return sorted(set(re.findall(r"/\S*/lib(?:cu[^r]|curand|nv|nccl)\S*\.so\S*", maps)))


def source(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    return name


def output_of(*command, **options):
    text = subprocess.check_output(command, text=True, **options)
    return re.findall(r"answer \d+", text), cuda_libraries(text)


def load(name, sources, **options):
    from torch.utils import cpp_extension

    os.mkdir(name)
    cpp_extension.load(name, sources, build_directory=name, is_python_module=False, **options)
    return ctypes.CDLL(os.path.abspath(f"{name}/{name}.so")).answer()


def build_ext(extension):
    import setuptools
    from torch.utils.cpp_extension import BuildExtension

    arguments = ["-q", "build_ext", "--inplace"]
    setuptools.setup(
        name="twin",
        ext_modules=[extension],
        cmdclass={"build_ext": BuildExtension},
        packages=[],
        script_args=arguments,
    )
    return ctypes.CDLL(os.path.abspath(glob.glob(f"{extension.name}.*.so")[0])).answer()


def training():
    torch.manual_seed(0)
    layer = torch.nn.Linear(4, 1)
    layer(torch.ones(4)).backward()
    return layer.weight.grad.sum().item() + layer.bias.item()


def jit():
    return load("twin_jit", [source("twin.cu", KERNEL), source("twin_host.cpp", "int nothing;")])


def cpp_jit():
    return load("twin_cpp", [source("twin_plain.cpp", 'extern "C" int answer() { return __GNUC__; }')])


def optional_header():
    code = 'extern "C" int answer() {\n#if __has_include(<nccl.h>)\nreturn 1;\n#endif\nreturn 0; }'
    return load("twin_optional", [source("twin_optional.cpp", code)])


def setup_py():
    from torch.utils.cpp_extension import CUDAExtension

    return build_ext(CUDAExtension("twin_ext", [source("twin.cu", KERNEL), source("twin_host.cpp", "")]))


def setup_py_with_a_relative_include():
    from torch.utils.cpp_extension import CppExtension

    source("inc/value.h", "#define VALUE 5")
    code = source("twin_inc.cpp", '#include <value.h>\nextern "C" int answer() { return VALUE; }')
    return build_ext(CppExtension("twin_inc", [code], extra_compile_args=["-Iinc"]))


def setup_py_that_falls_back_to_the_cpu():
    from torch.utils.cpp_extension import CUDA_HOME, CppExtension, CUDAExtension

    if CUDA_HOME is not None:
        return build_ext(CUDAExtension("twin_gpu", [source("twin.cu", KERNEL)]))
    return build_ext(
        CppExtension("twin_cpu", [source("twin_cpu.cpp", 'extern "C" int answer() { return 1; }')])
    )


def cmake():
    for name, text in (("twin.cu", KERNEL), ("twin_main.cpp", MAIN), ("CMakeLists.txt", PROJECT)):
        source(name, text)
    compiler = os.environ.get("NVCC_FOR_CMAKE")
    options = [f"-DCMAKE_CUDA_COMPILER={compiler}"] if compiler else []
    subprocess.run(["cmake", "-B", "cmake", *options], check=True)
    subprocess.run(["cmake", "--build", "cmake"], check=True)
    return output_of("cmake/twin")


def new_nvrtc_in_an_extension():
    return load("twin_rtc", [source("twin_rtc.cpp", NEW_NVRTC)], with_cuda=True, extra_ldflags=["-lnvrtc"])


def new_nvrtc_in_a_program():
    sources = source("twin_rtc.cpp", NEW_NVRTC), source("twin_main.cpp", MAIN)
    subprocess.run([f"{os.environ['CUDA_HOME']}/bin/nvcc", *sources, "-lnvrtc", "-o", "twin"], check=True)
    return output_of("./twin")


def another_conda_packages_header():
    return load("twin_zstd", [source("twin_zstd.cu", "#include <zstd.h>\n" + KERNEL)])


def new_cxx_beside_an_older_cc():
    code = source("twin_format.cpp", "#include <format>\nint formats = __cpp_lib_format;")
    return load("twin_format", [source("twin.cu", KERNEL), code], extra_cflags=["-std=c++20"])


def settings_after_import_torch():
    os.environ["CUDA_HOME"] = os.environ["LATER_HOME"]
    os.environ.setdefault("TORCH_CUDA_ARCH_LIST", "8.6")
    return jit()


def cudnn():
    return ctypes.CDLL("libcudnn.so.9").cudnnGetVersion()


def child_in_another_venv():
    script = "import ctypes, torch; print('answer', ctypes.CDLL('libcudnn.so.9').cudnnGetVersion());"
    return output_of(os.environ["OTHER_PYTHON"], "-c", script + "print(open('/proc/self/maps').read())")


def transformer_engine():
    """In a child, which under setup() has only the variables."""
    script = "import torch, transformer_engine; print('answer 1', open('/proc/self/maps').read())"
    return output_of(sys.executable, "-Wignore", "-c", script)


def numba():
    from numba.cuda.cudadrv.nvvm import NVVM

    return NVVM().get_version()


results = {name: globals()[name]() for name in sys.argv[1:]}
mapped = cuda_libraries(Path("/proc/self/maps").read_text())
# A run path changes which libraries a file gets, even where this process already has them.
built = sorted(glob.glob("twin*/twin*.so") + glob.glob("twin*.so") + glob.glob("cmake/twin"))
run_paths = [
    re.findall(r"PATH\).*", subprocess.check_output(["readelf", "-d", each], text=True)) for each in built
]
print("\nREPORT " + json.dumps({"results": results, "mapped": mapped, "run paths": run_paths}))
