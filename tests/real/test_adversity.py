"""Changes, damage and races, with a real toolkit."""

import json
import os
import shutil

import pytest

from real import supplies
from real.enter import NOBODY
from real.supplies import supply

pytestmark = [pytest.mark.real, pytest.mark.ci]
COMPILE = (
    "import build, cudafix, subprocess; cudafix.setup(strict=True);"
    "subprocess.run(['nvcc', '-c', build.write('kernel.cu'), '-o', '/dev/null'], check=True)"
)


@pytest.fixture
def m(machine):
    return machine("2.14.1", "cu13-compiler", "ninja")


def store(m):
    return m.home / ".cache/cudafix/v1"


def test_a_wheel_upgrade_is_noticed(m):
    first = m.report("decide.py")
    for info in m.site.glob("nvidia_*"):
        if info.name.startswith(("nvidia_cuda_nvcc", "nvidia_cuda_crt", "nvidia_nvvm", "nvidia_cuda_cccl")):
            shutil.rmtree(info)
    m.add(supply("cu13-skewed"))
    assert (first["ok"], m.report("decide.py")["problems"]) == (True, ["toolkit-parts-mismatch"])


def test_a_newer_cicc_alone_is_noticed(m):
    cicc = "nvidia/cu13/nvvm/bin/cicc"
    assert m.report("decide.py")["ok"]
    (m.site / cicc).unlink()
    os.link(supply("cu13-skewed") / cicc, m.site / cicc)
    assert m.report("decide.py")["reasons"] == {"pip wheels": "nvcc is 13.0 but cicc is 13.5"}


def test_a_changed_variable_and_a_deleted_toolkit_are_noticed(m):
    own = m.folder / "cuda"
    supplies.run("cp", "-al", supply("system-13.0"), own)
    assembled = m.report("decide.py")["cuda_home"]
    assert m.report("decide.py", CUDA_HOME=own)["cuda_home"] == str(own)
    shutil.rmtree(own)
    assert m.report("decide.py", CUDA_HOME=own)["cuda_home"] == assembled


@pytest.mark.parametrize(
    "victim",
    ["", "bin/nvcc", "include/cuda_runtime.h", "include/crt/host_config.h", "lib64/stubs/libcuda.so"],
)
def test_a_damaged_toolkit_folder_is_made_again(m, victim):
    first = m.report("decide.py")
    path = os.path.join(first["cuda_home"], victim)
    os.unlink(path) if victim else shutil.rmtree(path)
    again = m.report("decide.py")
    assert (again["cuda_home"], again["files"]) == (first["cuda_home"], first["files"])


def test_a_read_only_home(m):
    m.succeed("python", "-c", "import build; build.write('kernel.cu')")
    m.home.chmod(0o555)
    built = m.builds_once()
    assert built["cuda_home"].startswith("/var/tmp/") and "cudafix:" not in built["said"]


def test_a_full_cache_folder(m):
    (m.home / "small").mkdir()
    m.tmpfs[str(m.home / "small")] = f"size=1m,mode=700,uid={NOBODY}"
    assert m.succeed("python", "-c", COMPILE, CUDAFIX_HOME=m.home / "small") == ""


def test_nowhere_to_write_gives_one_warning(m):
    m.home.chmod(0o555)
    m.tmpfs.update({"/tmp": "ro", "/var/tmp": "ro"})
    report = m.report("decide.py", TMPDIR=None)
    assert (report["problems"], report["said"].count("Warning")) == (["cudafix-home-unusable"], 1)
    assert "CUDA_HOME" not in report["changed"]


def test_another_users_temporary_folder_is_never_used(m):
    m.home.chmod(0o555)
    m.tmpfs["/tmp"] = "mode=1777"
    (m.folder / "var-tmp").chmod(0o1777)
    prepared = m.report("decide.py")["cuda_home"]
    supplies.run("chown", "-h", "12345", m.folder / f"var-tmp/cudafix-{NOBODY}")
    (m.folder / f"var-tmp/cudafix-{NOBODY}").chmod(0o777)
    report = m.report("decide.py")
    assert prepared.startswith("/var/tmp/") and report["ok"] and "/var/tmp" not in json.dumps(report)


@pytest.mark.parametrize("body", ["sleep 600", "head -c 3000 /dev/urandom"])
def test_an_nvcc_that_hangs_or_prints_rubbish(m, body):
    m.put("/usr/local/bin/nvcc", f"#!/bin/sh\n{body}\n")
    report = m.report("decide.py", CUDA_HOME="/usr/local")
    assert report["ok"] and len(report["said"].splitlines()) == 1


@pytest.mark.parametrize(
    ("call", "source_test", "left"),
    [("symlink", "bool", 1), ("rename", "os.path.isfile", 2), ("rename", "os.path.isdir", 1)],
    ids=["linking", "adding the driver stub", "publishing"],
)
def test_kill_9_during_assembly(m, call, source_test, left):
    script = f"""
import cudafix, os
real = os.{call}
os.{call} = lambda source, target: os.kill(os.getpid(), 9) if {source_test}(source) else real(source, target)
cudafix.setup()
"""
    assert m.run("python", "-c", script)[0] == -9
    assert [path.name[:8] for path in (store(m) / "toolkits").iterdir()] == [".partial"] * left
    assert m.succeed("python", "-c", COMPILE) == ""


@pytest.mark.parametrize("locks", ["", "import sys; sys.modules['filelock'] = None;"])
def test_64_processes_on_a_cold_cache(m, locks):
    script = f'for i in $(seq 64); do python -c "{locks}import decide" & done; wait'
    lines = m.succeed("sh", "-c", script).splitlines()
    lines = [line for line in lines if not line.endswith("going on without it")]  # Said on a busy machine.
    assert all(line.startswith("REPORT") for line in lines), "\n".join(x[:300] for x in lines)
    reports = [json.loads(line.partition("REPORT ")[2]) for line in lines]
    alone = m.report("decide.py", CUDAFIX_HOME=m.home / "alone")
    assert len(reports) == 64 and all(report == reports[0] for report in reports)
    assert reports[0]["ok"] and reports[0]["files"] == alone["files"]
    kinds = [path.name.partition("-")[0] for path in (store(m) / "toolkits").iterdir()]
    assert sorted(kinds) == ["alias", "cuda"]  # The alias holds NVRTC's builtins.


def test_with_no_torch(machine):
    m = machine(None)
    m.add_system_cuda_13()
    assert m.report("decide.py")["cuda_home"] == "/usr/local/cuda-13.0"
    assert "built and loaded" in m.succeed("cudafix", "doctor", "--build")


def test_install_refuses_a_noexec_folder_before_it_downloads(machine):
    m = machine("2.14.1")
    (m.home / "noexec").mkdir()
    m.tmpfs[str(m.home / "noexec")] = f"noexec,mode=700,uid={NOBODY}"
    output = m.fail("cudafix", "install", "--yes", CUDAFIX_HOME=m.home / "noexec")
    assert "is mounted noexec" in output and "getting" not in output
