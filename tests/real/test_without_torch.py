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


def test_cupy_gets_what_it_lacks(machine):
    m = machine(None, "dependencies", "cupy")
    # CuPy's public functions ask for a GPU first.
    script = """
from cupy._core.core import add_runtime_include_dirs
from cupy.cuda.compiler import _NVRTCProgram
_NVRTCProgram("#include <cuda_fp16.h>").compile(add_runtime_include_dirs(("-arch=compute_80",)))
"""
    assert "libnvrtc" in m.fail("python", "-c", script)
    assert "NOT OK: CuPy" in m.fail("cudafix", "doctor")
    m.succeed("cudafix", "install", "--yes")
    assert "OK: CuPy has what it needs" in m.succeed("cudafix", "doctor")
    m.succeed("python", "-c", script, CUDAFIX="1")


def test_a_cudafix_from_outside_serves_the_active_environment(machine):
    tool, users = machine(None, "dependencies"), machine("2.9.1")
    for path in (*users.site.glob("cudafix*"), users.site / "zz_cudafix.pth"):
        shutil.move(str(path), users.folder)
    tool.add_system_cuda_13()
    tool.env["VIRTUAL_ENV"] = users.venv
    assert "torch was built with CUDA 12.8" in tool.fail("cudafix", "doctor")
    assert "built and loaded" in tool.succeed("cudafix", "install", "--yes")
    assert "12.8" in tool.succeed("cudafix", "run", "--", "nvcc", "--version")
