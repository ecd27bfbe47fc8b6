"""Failed builds, on each generation of torch."""

import json
import os
import re
import signal
import time

import pytest

from real.machine import ALL_GXX
from real.supplies import supply

pytestmark = pytest.mark.real
TORCHES = ["1.13.1", "2.2.0", "2.9.1", pytest.param("2.14.1", marks=pytest.mark.ci)]


@pytest.fixture(params=TORCHES)
def m(machine, request):
    m = machine(request.param, "ninja")
    m.torch = request.param
    m.env["CUDA_HOME"] = supply({"1.13.1": "prefix-11.8", "2.14.1": "system-13.0"}.get(m.torch, "conda-12.8"))
    return m


def attempts(m, *statements, **env):
    report = m.report("failing.py", *statements, **env)
    return report["attempts"], report["said"]


def use_slow_compiler(m, seconds):
    """Each compile notes its start and its end in ~/compiles."""
    pause = f"echo start >> ~/compiles; sleep {seconds}; echo end >> ~/compiles"
    compiler = "g++-11" if m.torch == "1.13.1" else "g++"
    m.put(
        "/usr/local/bin/slow-g++", f'#!/bin/sh\ncase "$*" in *" -c "*) {pause};; esac\nexec {compiler} "$@"\n'
    )
    m.env["CXX"] = "slow-g++"


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.05)


def test_a_failed_build_names_its_cause(m):
    inline = "['#error oops'], no_implicit_headers=True"
    if m.torch in ("1.13.1", "2.2.0"):  # They add torch/extension.h; a missing header stops gcc early.
        inline = "['#include <my_helper.h>']"
    inline = f"cpp_extension.load_inline('ext', {inline}, is_python_module=False)"
    statements = ["load('typo.cpp')", "load('typo.cpp', verbose=True)", "setup_py('typo.cpp')", inline]
    (quiet, verbose, setup_py, inline), said = attempts(m, *statements)
    for failure in (quiet, verbose, setup_py, inline):
        assert (failure["type"], failure["problems"]) == ("BuildError", ["source-error"])
        assert len(failure["message"].splitlines()) <= 15
        with open(re.search(r"Full log +(.+)", failure["message"])[1], encoding="utf-8") as log:
            assert log.read() == failure["log"] and "ninja: build stopped" in failure["log"]
    assert (
        verbose["message"].startswith("Error building extension 'ext'") and "fourty_two" in verbose["message"]
    )
    assert setup_py["message"].startswith("Error compiling objects for extension")
    assert said.count("ninja: build stopped") == 2  # Live output, from the two verbose builds.


def test_failures_outside_ninja_keep_their_type(m):
    cuda = "kind=cpp_extension.CUDAExtension"
    found, _ = attempts(
        m,
        "setup_py('plain.cpp', libraries=['uring'])",
        "setup_py('typo.cpp', use_ninja=False)",
        "load('unresolved.cpp')",
        "import os; os.environ['TORCH_CUDA_ARCH_LIST'] = 'Pascal9'; load('kernel.cu')",
        f"cpp_extension.torch.version.cuda = '9.0'; setup_py('kernel.cu', {cuda})",
        "cpp_extension.CUDA_HOME = None; cpp_extension.CUDAExtension('ext', [])",
    )
    assert [(failure["type"], failure["problems"][0]) for failure in found] == [
        ("LinkError", "system-dev-package-missing"),
        ("CompileError", "source-error"),
        ("OSError", "source-error"),
        ("ValueError", "unsupported-gpu-arch"),
        ("RuntimeError", "torch-cuda-version-mismatch"),
        ("OSError", "cuda-home-wrong"),
    ]
    assert all(f"[{failure['problems'][0]}]" in failure["message"] for failure in found)
    assert "sudo apt install liburing-dev" in found[0]["message"]


def test_missing_parts_get_this_machines_commands(m):
    m.env["CUDA_HOME"] = None
    m.hidden.append(f"{m.python_prefix}/include/python3.*/Python.h")
    (python, nvcc), _ = attempts(m, "load('python.cpp')", "load('kernel.cu')")
    assert re.search(r"Fix +cudafix install.*\n +or +sudo apt install python3\.\d+-dev", python["message"])
    assert (nvcc["type"], nvcc["problems"]) == ("OSError", ["nvcc-missing"])
    assert "cudafix install" in nvcc["message"]
    m.hidden += ALL_GXX
    (cxx,), _ = attempts(m, "load('plain.cpp')")
    assert "[cxx-missing]" in cxx["message"]
    (m.venv / "bin/ninja").unlink()
    (ninja,), _ = attempts(m, "load('plain.cpp')")
    assert ninja["type"] == "RuntimeError" and f"{m.python} -m pip install ninja" in ninja["message"]


@pytest.mark.parametrize("victim", ["first", "never"])
def test_a_killed_build_does_not_hang_the_next(m, victim):
    use_slow_compiler(m, 8)
    builder = m.start("python", "build.py", "plain.cpp", "--no-cuda", f"--setup={victim}")
    wait_for(m.home / "compiles")
    os.kill(builder.pid, signal.SIGKILL)
    builder.wait()
    problems = json.loads(m.succeed("cudafix", "doctor", "--json"))["problems"]
    assert ("stale-lock" in [problem["id"] for problem in problems]) == (m.torch != "2.14.1")
    assert m.build("plain.cpp", "--no-cuda", timeout=120)["answer"] == 42
    builder.communicate()
    assert "start\nstart" not in (m.home / "compiles").read_text()  # It waited for the orphaned compiler.


def test_a_live_builder_without_cudafix_keeps_its_lock(m):
    use_slow_compiler(m, 10)
    builder = m.start("python", "build.py", "plain.cpp", "--no-cuda", "--setup=never")
    wait_for(m.home / "compiles")
    assert m.build("plain.cpp", "--no-cuda")["answer"] == 42
    output, _ = builder.communicate()
    assert builder.returncode == 0, output  # Its release would fail if the lock had been removed.


def test_waiting_ranks_get_the_builders_error(m):
    use_slow_compiler(m, 12)
    ranks = [m.start("python", "build.py", "typo.cpp", "--no-cuda") for _ in range(3)]
    for rank in ranks:
        assert re.search(r"cudafix.BuildError: Error building(.|\n)*fourty_two", rank.communicate()[0])
    assert (m.home / "compiles").read_text() == "start\nend\n"


def test_undo_and_a_torch_whose_private_parts_changed(m):
    renamed = (
        "cudafix.undo(); own = cpp_extension._run_ninja_build;"
        "cpp_extension._run_ninja_build = lambda *a, own=own, **k: own(*a, **k); cudafix.setup(); "
    )
    found, _ = attempts(m, "cudafix.undo(); load('typo.cpp')", renamed + "load('plain.cpp')")
    assert [(each["type"], each.get("problems")) for each in found] == [("RuntimeError", []), (None, None)]


def test_live_output_in_a_jupyter_kernel(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", "jupyter")
    output = m.succeed("python", "notebook.py")
    assert re.search(r"stream.*ninja: build stopped(.|\n)*error.*BuildError.*source-error", output), output


@pytest.mark.ci
def test_doctor_spots_an_edited_ninja_command_and_builds(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    assert "built and loaded" in m.succeed("cudafix", "doctor", "--build")
    builder = m.site / "torch/utils/cpp_extension.py"
    text = builder.read_text()
    builder.unlink()
    builder.write_text(text.replace("['ninja', '-v']", "['ninja', '--version']"))
    assert "was edited to run `ninja --version`" in m.fail("cudafix", "doctor")


def test_a_path_or_flag_that_ninja_cannot_read(m):
    in_odd_folder = "import os; os.mkdir('a:b'); os.chdir('a:b'); load('plain.cpp')"
    found, _ = attempts(m, "load('plain.cpp', extra_cflags=['-DX=$(X)'])", in_odd_folder)
    assert [failure["problems"][0] for failure in found] == ["ninja-file-malformed"] * 2
