"""Machines with no torch, and a cudafix that serves another environment than its own."""

import re
import shutil
from pathlib import Path

import pytest

from real.test_projects import compiled_objects

pytestmark = pytest.mark.real

EXAMPLE = Path(__file__).parents[2] / "examples/cmake"
CMAKE = ("sh", "-c", "cmake -S cmake -B build && cmake --build build")
RUN = ("cudafix", "run", "--cuda", "12.8")
INSTALL = ("cudafix", "install", "--yes", "--cuda", "12.8")


def test_following_the_advice_mends_a_cmake_build_in_the_same_folder(machine):
    m = machine(None, "dependencies")
    shutil.copytree(EXAMPLE, m.home / "cmake")
    assert "CUDA" in m.fail(*CMAKE)
    shutil.rmtree(m.home / "build")
    assert "built and loaded" in m.succeed(*INSTALL)
    advice = re.search(r"Fix +(cudafix install .*?) +\(", m.fail(*RUN, "--explain", "--", *CMAKE))[1]
    assert advice == "cudafix install --cuda 12.8 cublas"
    m.succeed(*advice.split(), "--yes")
    m.succeed(*RUN, "--", *CMAKE)
    assert "libcublas.so.12 => /" in m.succeed("ldd", "build/sum")


@pytest.mark.projects
def test_llama_cpp_python_compiles_its_first_cuda_files(machine):
    m = machine(None, "dependencies")
    m.succeed("python", "-m", "ensurepip")
    m.succeed(*INSTALL, "cublas")
    m.env.update(CMAKE_ARGS="-DGGML_CUDA=on", SKBUILD_BUILD_DIR=m.folder / "tmp/pip-install-x/llama/build")
    m.env["SKBUILD_BUILD_TARGETS"] = "ggml-cuda"
    install = ("python", "-m", "pip", "install", "--no-cache-dir", "--no-deps", "llama-cpp-python==0.3.16")
    assert "CUDA Toolkit not found" in m.fail(*install, SKBUILD_BUILD_DIR=None)
    command = (*RUN, "--arch", "8.0", "--", m.python, *install[1:])
    assert len(compiled_objects(m, command, "", 3, pattern="*.cu.o")) >= 3


@pytest.mark.parametrize("cupy", ["cupy", "cupy-13"])
def test_cupy_gets_what_it_lacks(machine, cupy):
    m = machine(None, "dependencies", cupy)
    # CuPy's public functions ask for a GPU first.
    script = """
import cupy.cuda.jitify
from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda.compiler import _NVRTCProgram
headers = find_nvidia_header_directory("cudart")
_NVRTCProgram("#include <cuda_fp16.h>").compile(("-arch=compute_80", f"-I{headers}"))
"""
    assert "libnvrtc" in m.fail("python", "-c", script)
    assert "NOT OK: CuPy" in m.fail("cudafix", "doctor")
    m.succeed("cudafix", "install", "--yes")
    assert "OK: CuPy has what it needs" in m.succeed("cudafix", "doctor")
    assert m.succeed("python", "-W", "error::RuntimeWarning", "-c", script, CUDAFIX="1") == ""
    m.succeed("cudafix", "check")


USES_NVRTC = """
#include <nvrtc.h>
int main() {
  nvrtcProgram program;
  nvrtcCreateProgram(&program, "__global__ void k() {}", "k.cu", 0, nullptr, nullptr);
  return nvrtcCompileProgram(program, 0, nullptr);
}
"""


@pytest.mark.parametrize("torch", [pytest.param("2.14.1", marks=pytest.mark.ci), "1.13.1"])
def test_a_program_that_links_nvrtc_can_use_it(machine, torch):
    m = machine(torch, *["cu13-compiler"] * (torch == "2.14.1"))
    if torch == "1.13.1":
        m.succeed("cudafix", "install", "--yes")
    (m.home / "uses_nvrtc.cu").write_text(USES_NVRTC)
    m.succeed("cudafix", "run", "--", "sh", "-c", "nvcc uses_nvrtc.cu -lnvrtc && ./a.out")


def test_an_nvcc_that_was_fetched_for_torch_is_not_planned_again(machine):
    with_torch, without = machine("2.14.1", "ninja"), machine(None, "dependencies")
    with_torch.succeed("python", "-c", "import cudafix; cudafix.setup(install=True, strict=True)")
    without.env["CUDAFIX_HOME"] = with_torch.home / ".cache/cudafix"
    plan = without.succeed("cudafix", "install", "--cuda", "13.0", "--dry-run")
    assert "cuda_runtime.h" in plan and "nvcc 13.0" not in plan
    assert "built and loaded" in without.succeed("cudafix", "install", "--cuda", "13.0", "--yes")


def test_a_cudafix_from_outside_serves_the_active_environment(machine):
    tool, users = machine(None, "dependencies"), machine("2.9.1")
    for path in (*users.site.glob("cudafix*"), users.site / "zz_cudafix.pth"):
        shutil.move(str(path), users.folder)
    tool.add_system_cuda_13()
    tool.env["VIRTUAL_ENV"] = users.venv
    report = tool.fail("cudafix", "doctor")
    assert "torch was built with CUDA 12.8" in report and f"cudafix install --python {users.python}" in report
    assert "built and loaded" in tool.succeed("cudafix", "install", "--yes")
    assert "12.8" in tool.succeed("cudafix", "run", "--", "nvcc", "--version")
