"""The hook, `run`, `env`, clusters, and the examples."""

import re
import shutil
import socket
from pathlib import Path

import pytest

from real.supplies import supply

pytestmark = pytest.mark.real
ci = pytest.mark.ci
PIP_INSTALL = (
    "python",
    "-m",
    "pip",
    "install",
    "-q",
    "--no-build-isolation",
    "--no-deps",
    "./examples/setup_py",
)
USE = ("python", "-c", "import torch, cuda_versions; print('version', cuda_versions.cusolver())")


def with_examples(m):
    shutil.copytree(Path(__file__).parents[2] / "examples", m.home / "examples")
    m.own(m.home / "examples")
    return m


@pytest.fixture
def m(machine):
    return with_examples(machine("2.14.1", "cu13-compiler", "ninja"))


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@ci
def test_train_example(m):
    assert "Built and loaded example.softsign" in m.succeed("python", "examples/train.py")


@ci
def test_hook(m):
    script = ("python", "examples/hook/unchanged.py")
    assert "CUDA_HOME environment variable is not set" in m.fail(*script)
    assert "Built with nvcc 13" in m.succeed(*script, CUDAFIX="1")
    m.succeed("cudafix", "hook", "enable")
    assert "cudafix.BuildError" in m.fail("python", "build.py", "typo.cpp", "--setup=never")
    assert "CUDA_HOME environment variable is not set" in m.fail(*script, CUDAFIX="off")


@ci
def test_run_pip_install(m):
    assert "CUDA_HOME environment variable is not set" in m.fail(*PIP_INSTALL)
    m.succeed("cudafix", "run", "--", m.python, *PIP_INSTALL[1:])
    m.succeed("cudafix", "cache", "clean")
    assert "version 12" in m.succeed(*USE)


def test_run_uv_with_a_library_that_torch_does_not_load(machine):
    m = with_examples(machine("2.9.1", "ninja", "uv"))
    m.env["CUDA_HOME"] = supply("conda-12.8")
    install = (
        "uv",
        "pip",
        "install",
        "--offline",
        "--no-build-isolation",
        "-p",
        m.python,
        "./examples/setup_py",
    )
    assert "cusolverDn.h: No such file" in m.fail(*install)
    m.succeed("cudafix", "run", "--", *install)
    assert "version 11" in m.succeed(*USE)


@ci
def test_cmake_through_run_and_env(m):
    build = "cd examples/cmake && rm -rf build && cmake -B build && cmake --build build && build/sum"
    explained = m.fail("cudafix", "run", "--explain", "--", "sh", "-c", build, CUDAFIX="0")
    assert "CMake Error" in explained and "[cuda-home-wrong]" in explained
    assert "Built and started" in m.succeed("cudafix", "run", "--", "sh", "-c", build)
    assert "Built and started" in m.succeed("bash", "-c", f'eval "$(cudafix env)" && {build}')


def test_a_child_in_another_environment_decides_again(m, machine):
    other = machine("2.9.1", "ninja")
    child = ("cudafix", "run", "--", other.python, "build.py", "--setup=never")
    assert "[nvcc-missing]" in m.fail(*child)
    output = m.succeed(*child, CONDA_PREFIX=supply("conda-12.8"))
    assert '"answer": 12080' in output and "libcudart.so.13" not in output


@pytest.mark.parametrize("torch", ["2.9.1", pytest.param("2.14.1", marks=ci)])
def test_torchrun_on_two_nodes_that_share_a_home(machine, torch):
    m = with_examples(machine(torch, "ninja", *["cu13-compiler"] * (torch == "2.14.1")))
    m.env.update(CUDA_HOME="/usr/share", GLOO_SOCKET_IFNAME="lo")
    if torch == "2.9.1":
        m.env["CONDA_PREFIX"] = supply("conda-12.8")
    launch = ["-m", "torch.distributed.run", "--nnodes=2", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    launch.append(f"--master-port={free_port()}")
    nodes = []
    for node in range(2):
        m.hostname = f"127.0.0.{node + 1}"  # A name that needs no look-up.
        nodes.append(m.start("python", *launch, f"--node-rank={node}", "examples/torchrun/ranks.py"))
    outputs = [node.communicate(timeout=300)[0] for node in nodes]
    assert "4 ranks loaded the kernel" in outputs[0], outputs
    assert [output.count("cudafix: using CUDA_HOME") for output in outputs] == [1, 1]
    assert len(re.findall(r"\[1/2\] .*nvcc", "".join(outputs))) == 1
    assert len(list(m.home.glob(".cache/cudafix/v1/toolkits/cuda-*"))) == 1
    assert len(list(m.home.glob(".cache/cudafix/v1/plans/*"))) == 2


def test_the_slurm_script_with_stand_ins_for_slurm(m):
    m.put("/usr/local/bin/scontrol", "#!/bin/sh\necho 127.0.0.1\n")
    m.put("/usr/local/bin/srun", '#!/bin/sh\nshift\nexec python -m torch.distributed.run "$@"\n')
    m.hostname = "127.0.0.1"
    job = {"SLURM_NNODES": 1, "SLURM_GPUS_PER_NODE": 2, "SLURM_JOB_ID": 1, "MASTER_PORT": free_port()}
    output = m.succeed("sh", "-c", "cd examples/torchrun && bash job.sbatch", GLOO_SOCKET_IFNAME="lo", **job)
    assert "2 ranks loaded the kernel" in output


@ci
def test_hosts_that_differ_in_compiler_keep_their_own_plans(m):
    m.hostname = "login"
    assert m.report("decide.py")["ok"]
    m.hidden += ["/usr/bin/*g++*", "/usr/bin/c++"]
    for m.hostname in ("compute", "login"):
        assert m.report("decide.py")["problems"] == ["cxx-missing"]


@pytest.mark.parametrize("parent", ["2.14.1", "2.9.1"])
def test_a_child_maps_no_library_of_its_parents(machine, parent):
    m, other = machine(parent, "cu13-compiler"), machine("2.2.0")
    script = "import torch; print(open('/proc/self/maps').read())"
    maps = m.succeed("cudafix", "run", "--", other.python, "-c", script, CONDA_PREFIX=supply("conda-12.8"))
    assert f"{other.site}/nvidia" in maps
    assert [line for line in maps.splitlines() if " r-xp " in line and str(m.site) in line] == []
