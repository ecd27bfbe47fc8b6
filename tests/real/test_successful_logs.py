"""The output of real runs that succeed shows no problem. Each is kept in the cache's `successful` folder."""

import shutil
from pathlib import Path

import pytest

import cudafix
from real import supplies
from world import write

pytestmark = pytest.mark.real

EXAMPLES = Path(__file__).parents[2] / "examples"
RUN = ("cudafix", "run", "--")
WITH_TORCH = """
cmake_minimum_required(VERSION 3.18)
project(ext LANGUAGES CXX CUDA)
find_package(CUDNN)
find_package(Torch REQUIRED)
"""


def shows_no_problem(name, log):
    (supplies.CACHE / "successful").mkdir(exist_ok=True)
    (supplies.CACHE / "successful" / f"{name}.log").write_text(log)
    assert len(log) > 500 and cudafix.explain(log) == []


@pytest.fixture
def m(machine):
    made = machine("2.14.1", "cu13-compiler", "ninja", "uv", "tvm-ffi", "flashinfer", "requests")
    shutil.copytree(EXAMPLES, made.home / "examples")
    made.own(made.home / "examples")
    made.env.update(VIRTUAL_ENV=made.venv, UV_DEFAULT_INDEX=made.env.get("PIP_INDEX_URL"))
    return made


def test_nvcc_and_cmake(m):
    shows_no_problem("nvcc-v", m.succeed(*RUN, "nvcc", "-v", "examples/cmake/sum.cu", "-lcublas"))
    commands = "cmake -S examples/cmake -B build && cmake --build build --verbose"
    shows_no_problem("cmake", m.succeed(*RUN, "sh", "-c", commands))
    write(m.home, {"ext/CMakeLists.txt": WITH_TORCH})
    with_torch = ("cmake", "-S", "ext", "-B", "with-torch", f"-DCMAKE_PREFIX_PATH={m.site}/torch")
    shows_no_problem("cmake-torch", m.succeed(*RUN, *with_torch))


def test_installers(m):
    m.succeed("python", "-m", "ensurepip")
    shows_no_problem("pip-v", m.succeed(*RUN, m.python, "-m", "pip", "install", "-v", "examples/setup_py"))
    shows_no_problem(
        "uv-v", m.succeed(*RUN, "uv", "pip", "install", "-v", "--reinstall", "examples/setup_py")
    )


def test_flashinfer(m):
    env = {"CUDAFIX": "1", "FLASHINFER_CUDA_ARCH_LIST": "8.0", "FLASHINFER_JIT_VERBOSE": "1"}
    built = m.report("other_jit.py", "flashinfer", TVM_FFI_DISABLE_TORCH_C_DLPACK="1", **env)
    assert "value" in built
    shows_no_problem("flashinfer", built["said"])


def test_ds_report(m):
    m.succeed(
        *RUN, m.python, "-m", "pip", "install", "--no-build-isolation", "--no-compile", "deepspeed==0.20.3"
    )
    shows_no_problem("ds-report", m.succeed("ds_report", CUDAFIX="1", DS_ACCELERATOR="cuda"))
