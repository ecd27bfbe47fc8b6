"""Flags that are certain to fail, `run --arch`, and plain `pip install`, with real torch."""

import json
import os
import pty
import re
import subprocess
import zipfile

import pytest

from real import supplies
from world import write

pytestmark = pytest.mark.real
ci = pytest.mark.ci
SETUP_PY = """
import json, os, setuptools, torch
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension
sources, flags, use_ninja = json.loads(os.environ["PROJECT"])
kind = CUDAExtension if any(name.endswith(".cu") for name in sources) else CppExtension
extension = kind("ext", sources, extra_compile_args=flags)
setuptools.setup(name="ext", version="1", packages=[], ext_modules=[extension],
                 cmdclass={"build_ext": BuildExtension.with_options(use_ninja=use_ninja)})
"""
# The test that ATen.h makes, without the minute that the rest of it takes.
NEEDS_20 = (
    "#if __cplusplus < 202002L\n#error C++20 or later compatible compiler is required to use ATen.\n#endif\n"
)
ANSWER = 'extern "C" int answer() { return __cplusplus / 100 % 100; }\n'
TEMPLATE = "template <int N> __global__ void fill(int *x)"
FILES = {
    "setup.py": SETUP_PY,
    "aten.cpp": "#include <ATen/ATen.h>\n" + ANSWER,
    "needs20.cu": NEEDS_20 + ANSWER,
    "plain.cu": "__global__ void fill(float *x) { *x = 1; }\n" + ANSWER,
    "defines.cu": TEMPLATE + " { *x = N; }\ntemplate __global__ void fill<1>(int *);",
    "launches.cu": TEMPLATE + ";\nvoid run(int *x) { fill<1><<<1, 1>>>(x); }\n" + ANSWER,
    "slow.cpp": "int nothing;\n",
}
BUILD = ("sh", "-c", "cd ext && python setup.py -q build_ext --inplace --force")
OLD = {"cxx": ["-std=c++17"], "nvcc": ["-std=c++17"]}


@pytest.fixture
def m(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    write(m.home / "ext", FILES)
    m.own(m.home / "ext")
    m.env["CUDAFIX"] = "1"
    return m


def project(sources, flags, use_ninja=True):
    return {"PROJECT": json.dumps([sources, flags, use_ninja])}


def answer(m, folder="ext"):
    script = f"import ctypes, glob, torch; print(ctypes.CDLL(glob.glob('{folder}/ext.*.so')[0]).answer())"
    return int(m.succeed("python", "-c", script).split()[-1])


def notices(output):
    return re.findall(r"cudafix: (.*)", output)


def archs_in(m, folder="ext"):
    (library,) = (m.home / folder).glob("ext.*.so")
    return set(re.findall(r"-arch (sm_\w+)", library.read_bytes().decode("latin-1")))


@pytest.mark.parametrize(
    ("source", "use_ninja"), [("aten.cpp", True), pytest.param("needs20.cu", False, marks=ci)]
)
def test_a_standard_that_is_too_old(m, source, use_ninja):
    env = {**project([source], OLD, use_ninja), "FORCE_CUDA": "0"}
    assert "[cxx-standard-too-old]" in m.fail(*BUILD, **env, CUDAFIX_REPAIR="0")
    (notice,) = notices(m.succeed(*BUILD, **env))
    assert "-std=c++20" in notice and answer(m) == 20
    assert (m.home / "ext/setup.py").read_text() == SETUP_PY


@ci
def test_a_build_that_works_with_its_old_standard_keeps_it(m):
    assert notices(m.succeed(*BUILD, **project(["plain.cu"], OLD))) == [] and answer(m) == 17


@ci
def test_a_jit_build_is_mended_once_and_not_compiled_again(m):
    script = """
import os; from torch.utils.cpp_extension import load
flags = ["-std=c++17", "-gencode arch=compute_70,code=sm_70"]
library = load("jit", ["ext/needs20.cu"], extra_cuda_cflags=flags, is_python_module=False)
print("changed", os.path.getmtime(library))
"""
    assert "compute_70" in m.fail("python", "-c", script, CUDAFIX_REPAIR="0")
    first, second = (m.succeed("python", "-c", script) for _ in range(2))
    assert len(notices(first)) == 2 and first.split()[-1] == second.split()[-1]


@pytest.mark.parametrize("use_ninja", [True, False])
def test_a_template_kernel_of_another_file(m, use_ninja):
    env = project(["defines.cu", "launches.cu"], {"cxx": [], "nvcc": []}, use_ninja)
    assert "[hidden-template-kernel]" in m.fail(*BUILD, **env, CUDAFIX_REPAIR="0")
    (notice,) = notices(m.succeed(*BUILD, **env))
    assert "-static-global-template-stub=false" in notice and answer(m) == 20


@ci
def test_architectures_that_nvcc_lacks_and_run_with_arch(m):
    flags = [
        word for arch in ("70", "80", "90a") for word in ("-gencode", f"arch=compute_{arch},code=sm_{arch}")
    ]
    env = project(["plain.cu"], {"cxx": [], "nvcc": flags})
    (notice,) = notices(m.succeed(*BUILD, **env))
    assert "doesn't know 7.0" in notice and archs_in(m) == {"sm_75", "sm_80", "sm_90a"}
    m.succeed("cudafix", "run", "--arch", "8.6;9.0", "--", *BUILD, **env)
    assert archs_in(m) == {"sm_86", "sm_90a"}


@pytest.mark.parametrize(
    ("installer", "compiler"),
    [
        ("pip", "beside torch"),
        ("uv", "beside torch"),
        pytest.param("pip", "in another site", marks=ci),
        ("uv", "in another site"),
        ("uv", "in the prefix"),
    ],
)
def test_a_plain_install_of_a_project_that_does_not_declare_torch(machine, installer, compiler):
    m = machine("2.14.1", "ninja", "uv")
    if compiler == "beside torch":
        m.add(supplies.supply("cu13-compiler"))
        m.own(m.venv)
    elif compiler == "in another site":  # As with `pip install --user`, or a venv over a container's torch.
        (m.site / "other.pth").write_text(f"{supplies.supply('cu13-compiler')}\n")
    else:  # As in a conda environment that is not activated.
        supplies.run(
            "cp", "-al", *map(supplies.supply("system-13.0").joinpath, ("bin", "nvvm", "include")), m.venv
        )
        write(m.venv, {"conda-meta/history": ""})
        m.env["PATH"] = "/usr/bin:/bin"
    write(m.home / "ext", {**FILES, "pyproject.toml": '[build-system]\nrequires = ["setuptools"]\n'})
    m.own(m.home / "ext")
    m.env.update(project(["needs20.cu"], OLD), VIRTUAL_ENV=m.venv)
    install = [*([m.venv / "bin/uv"] if installer == "uv" else [m.python, "-m"]), "pip", "install", "./ext"]
    assert "No module named 'torch'" in m.fail(*install)
    (notice,) = notices(m.succeed("python", "-m", "cudafix", "run", "--", *install))
    assert "-std=c++20" in notice and answer(m, m.site) == 20


def test_another_arch_rebuilds_a_project_that_turns_ninja_off(m):
    for arch in ("8.0", "9.0"):
        build = ("sh", "-c", "cd ext && python setup.py -q build_ext --inplace")
        m.succeed(
            "cudafix", "run", "--arch", arch, "--", *build, **project(["plain.cu"], [], use_ninja=False)
        )
        assert archs_in(m) == {"sm_" + arch.replace(".", "")}


def test_a_list_that_setup_py_puts_in_the_environment_is_mended_aloud(m):
    write(
        m.home / "ext", {"setup.py": 'import os; os.environ["TORCH_CUDA_ARCH_LIST"] = "7.0;8.6"' + SETUP_PY}
    )
    install = (m.python, "-m", "pip", "install", "--use-pep517", "./ext")
    (notice,) = notices(m.succeed("cudafix", "run", "--", *install, **project(["plain.cu"], [])))
    assert "7.5;8.6" in notice and archs_in(m, m.site) == {"sm_75", "sm_86"}


def test_uv_sync_of_a_project_that_declares_torch(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", "uv")
    (m.home / "wheels").mkdir()
    with zipfile.ZipFile(m.home / "wheels/torch-99-py3-none-any.whl", "w") as newest:
        newest.writestr("torch/__init__.py", "raise SystemExit('another torch')")
        newest.writestr("torch-99.dist-info/METADATA", "Metadata-Version: 2.1\nName: torch\nVersion: 99\n")
        newest.writestr("torch-99.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        newest.writestr("torch-99.dist-info/RECORD", "")
    app = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["ext"]\n'
    ext = '[build-system]\nrequires = ["setuptools", "torch>=2"]\n[project]\nname = "ext"\nversion = "1"\n'
    write(m.home, {"pyproject.toml": app + '[tool.uv.sources]\next = { path = "ext" }\n'})
    write(m.home / "ext", {**FILES, "pyproject.toml": ext})
    m.own(m.home / "ext")
    m.env.update(project(["plain.cu"], []), VIRTUAL_ENV=m.venv, UV_FIND_LINKS="wheels")
    sync = ("uv", "sync", "--active", "--inexact")
    assert "another torch" in m.fail(*sync)
    assert notices(m.succeed("cudafix", "run", "--", *sync)) == [] and answer(m, m.site) == 20


def test_a_build_that_leaves_out_its_kernels_is_named(m):
    (notice,) = notices(m.succeed(*BUILD, **project(["slow.cpp"], [])))
    assert notice.startswith("ext is being built for the CPU only, as no GPU is in sight")


def test_progress_shows_on_a_terminal_and_not_in_a_log(m):
    m.put("/usr/local/bin/slow-g++", '#!/bin/sh\ncase "$*" in *" -c "*) sleep 6;; esac\nexec g++ "$@"\n')
    env = {**project(["slow.cpp", "plain.cu"], {"cxx": [], "nvcc": []}), "CXX": "slow-g++"}
    words = ("cudafix", "run", "--", m.python, "-m", "pip", "wheel", "--no-build-isolation", "./ext")
    screen, terminal = pty.openpty()
    with subprocess.Popen(m.command(*words, **env), cwd=m.home, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = subprocess.run(["cat"], stdin=screen, capture_output=True).stdout
    assert re.search(rb" [01] of 2 objects, 0:\d\d", shown), shown
    m.succeed("rm", "-r", "ext/build")
    assert "objects" not in m.succeed(*words, **env)
