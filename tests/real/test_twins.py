"""Machines that work without cudafix must work the same with it, under each way in.

"The same" is the compilers' commands, the CUDA libraries that were mapped, the run paths and the results.
"""

import difflib
import json
import os
import re
import shutil

import pytest

from real.machine import HERE
from real.supplies import run, supply

pytestmark = [pytest.mark.real, pytest.mark.twins]
ci = pytest.mark.ci
BUILDS = ("training", "jit", "setup_py", "cmake")
DRIVERS = re.compile(r"(nvcc|[\w-]*(gcc|g\+\+|c\+\+|clang)[\d.-]*)")
BACK_ENDS = ("cicc", "ptxas", "cc1plus")


def observe(m, way_in, workloads):
    work = m.home / "work"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    m.own(work)
    command = f"{m.python} ../workloads.py {' '.join(workloads)}"
    script = {
        "none": command,
        "setup": f"CALL_SETUP=1 {command}",
        "hook": f"CUDAFIX=1 {command}",
        "run": f"{m.python} -m cudafix run -- {command}",
        "env": f'eval "$({m.python} -m cudafix env)"; {command}',
    }[way_in]
    env = {"LD_PRELOAD": m.folder / "log_commands.so", "COMMAND_LOG": work / "commands"}
    said, _, report = m.succeed("bash", "-c", f"cd work; {script}", **env).rpartition("REPORT ")
    return {**json.loads(report), "commands": commands_in(work / "commands")}, said


def commands_in(log):
    """Each run of a compiler on a workload's file, less the names of temporary files."""
    commands = set()
    for line in log.read_text(errors="replace").splitlines():
        program, _, words = re.sub(r"tmpxft_[0-9a-f_]+(-\d+)?", "TEMP", line).partition("\t")
        if "twin" in words and DRIVERS.fullmatch(os.path.basename(program)):
            commands.add(f"{program}: {words}")
        elif "twin" in words and os.path.basename(program) in BACK_ENDS:
            commands.add(program)
    return sorted(commands)


def twins(m, *workloads, quiet=True):
    """Returns what was seen. With `quiet`, cudafix may not say a word either."""
    run("gcc", "-shared", "-fPIC", HERE / "scripts/log_commands.c", "-o", m.folder / "log_commands.so")
    alone, _ = observe(m, "none", workloads)
    for way_in in ("setup", "hook", "run", "env"):
        seen, said = observe(m, way_in, workloads)
        for aspect in alone:
            before, after = (json.dumps(each[aspect], indent=0).splitlines() for each in (alone, seen))
            assert before == after, "\n".join(difflib.unified_diff(before, after, "alone", way_in, n=0))
        assert not (quiet and "cudafix:" in said), said
    return alone


def in_usr_local(m, release):
    m.binds[f"/usr/local/cuda-{release}"] = str(supply(f"system-{release}"))
    m.put("/usr/local/cuda", link=f"cuda-{release}")


@ci
def test_nvidias_layout_with_nothing_set_beside_compiler_wheels(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    in_usr_local(m, "13.0")
    seen = twins(m, "training", "jit", "setup_py", "optional_header")
    assert any("\t" in command and "/usr/local/cuda/bin/nvcc" in command for command in seen["commands"])
    assert any(command.endswith("/cicc") for command in seen["commands"]) and seen["mapped"]


@ci
def test_nvidias_layout_on_the_paths_and_a_venv_that_is_not_activated(machine):
    m = machine("2.14.1", "ninja")
    in_usr_local(m, "13.0")
    m.env.update(PATH="/usr/local/cuda/bin:/usr/bin:/bin", LD_LIBRARY_PATH="/usr/local/cuda/lib64")
    m.env["TORCH_CUDA_ARCH_LIST"] = "10.0f"
    seen = twins(m, "cmake", "setup_py_with_a_relative_include")
    assert any("ARCHS=10.0f" in command for command in seen["commands"])


def test_a_whole_newer_toolkit_beside_an_old_torch(machine):
    m, home = machine("2.2.0", "ninja"), supply("system-12.8")
    m.env.update(CUDA_HOME=home, LD_LIBRARY_PATH=home / "lib64", PATH=f"{home}/bin:{m.env['PATH']}")
    twins(m, *BUILDS, "new_nvrtc_in_an_extension", "new_nvrtc_in_a_program")


def test_a_toolkit_that_only_the_loaders_cache_knows(machine):
    m, home = machine("2.2.0", "ninja"), supply("system-12.8")
    run("ldconfig", "-X", "-C", m.folder / "ld.so.cache", home / "lib64")
    m.files["/etc/ld.so.cache"] = str(m.folder / "ld.so.cache")
    m.env["CUDA_HOME"] = home
    twins(m, "jit", "new_nvrtc_in_a_program")


def test_cuda_home_and_path_name_two_toolkits_that_both_work(machine):
    m = machine("2.9.1", "ninja")
    m.env.update(CUDA_HOME=supply("system-12.8"), PATH=f"{m.env['PATH']}:{supply('nvcc-12.9')}/bin")
    m.env["LD_LIBRARY_PATH"] = supply("nvcc-12.9") / "targets/x86_64-linux/lib"
    m.env["PYTORCH_NVCC"] = f"env {supply('system-12.8')}/bin/nvcc"
    assert twins(m, "jit", "cmake")["results"]["cmake"][0] == ["answer 12090"]


def test_a_newer_cudnn_on_the_library_path(machine):
    m = machine("2.7.1")
    m.env["LD_LIBRARY_PATH"] = next(supply("torch-2.9.1").glob("lib/*/site-packages/nvidia/cudnn/lib"))
    assert twins(m, "training", "cudnn", quiet=False)["results"]["cudnn"] > 91000


@pytest.mark.parametrize(("parent", "child"), [("2.14.1", "2.9.1"), ("2.9.1", "2.7.1")])
def test_a_child_in_another_venv_that_has_no_cudafix(machine, parent, child):
    m = machine(parent, "cu13-compiler", "ninja")
    m.env.update(OTHER_PYTHON=supply(f"torch-{child}") / "bin/python", CONDA_PREFIX=supply("conda-12.8"))
    _, mapped = twins(m, "child_in_another_venv")["results"]["child_in_another_venv"]
    assert any("libcudnn_graph" in path for path in mapped)


def test_transformer_engine_from_wheels(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", "transformer-engine")
    stub = m.report("decide.py")["cuda_home"] + "/lib64/stubs/libcuda.so"  # It links the driver.
    m.files["/usr/lib/x86_64-linux-gnu/libcuda.so.1"] = stub
    twins(m, "transformer_engine")


def test_numba_with_a_toolkit_of_its_own(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja", "numba")
    in_usr_local(m, "12.8")
    assert any("cuda-12.8/nvvm" in path for path in twins(m, "numba")["mapped"])


def test_a_conda_environment_as_cuda_home(machine):
    m, prefix = machine("2.9.1", "ninja"), supply("conda-12.8")
    m.env.update(CUDA_HOME=prefix, NVCC_FOR_CMAKE=prefix / "bin/nvcc")
    m.env["LD_LIBRARY_PATH"] = prefix / "targets/x86_64-linux/lib"
    twins(m, *BUILDS, "another_conda_packages_header")


def test_an_activated_conda_environment(machine):
    m = machine("2.9.1", "ninja")
    m.activate_conda(supply("conda-12.8"))
    m.env["TORCH_CUDA_ARCH_LIST"] = "8.0"
    twins(m, *BUILDS)


def test_cpp_builds_where_cudafix_has_to_assemble_a_toolkit(machine):
    twins(machine("2.14.1", "cu13-compiler", "ninja"), "cpp_jit", "optional_header")


def test_a_new_cxx_and_an_older_cc(machine):
    m = machine("2.9.1", "ninja")
    for name in ("gcc", "g++", "c++"):
        m.put(f"/usr/local/bin/{name}", m.script_for_gcc(15, name))
    m.env.update(CUDA_HOME=supply("system-12.8"), CC="gcc-12")
    assert twins(m, "new_cxx_beside_an_older_cc", "cpp_jit")["results"]["cpp_jit"] == 15


def test_cpp_builds_keep_a_gcc_that_is_too_new_for_nvcc(machine):
    m = machine("2.9.1", "ninja")
    for name in ("gcc", "g++", "c++"):
        m.put(f"/usr/local/bin/{name}", m.script_for_gcc(15, name))
    m.env.update(CUDA_HOME=supply("system-12.8"), CXX="env c++")
    twins(m, "cpp_jit")


@ci
def test_settings_that_a_script_makes_after_import_torch(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    m.env.update(LATER_HOME=supply("system-13.0"), TORCH_CUDA_ARCH_LIST=None)
    assert any("sm_86" in command for command in twins(m, "settings_after_import_torch")["commands"])


def test_cuda_12s_nvcc_wheel_which_has_no_nvcc(machine):
    m = machine("2.9.1", "cu12-extra", "ninja")
    twins(m, "setup_py_that_falls_back_to_the_cpu", "cpp_jit", quiet=False)


def test_the_wheels_folder_as_cuda_home_with_the_users_own_link(machine):
    m = machine("2.14.1", "cu13-compiler", "ninja")
    (m.home / "links").mkdir()
    (m.home / "links/libcudart.so").symlink_to(m.site / "nvidia/cu13/lib/libcudart.so.13")
    m.env.update(CUDA_HOME=m.site / "nvidia/cu13", LIBRARY_PATH=m.home / "links")
    twins(m, "jit", "setup_py")
