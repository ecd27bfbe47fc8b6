"""`cudafix install` against a server of our own. The trial build uses the made-up torch."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from server import Server, basic
from world import write

INSTALL = [sys.executable, "-m", "cudafix", "install"]
CLOSED_PORT = "http://127.0.0.1:9"


@pytest.fixture
def server(world):
    server = Server(world.folder / "server")
    for release in ("42.1", "42.2"):
        server.add_cuda(release)
    world.use_index(server)
    yield server
    server.close()


def parts(world):
    return sorted("-".join(path.name.split("-")[:2]) for path in world.store.glob("v1/parts/*"))


def is_ok(world):
    return world.python("out = cudafix.setup().ok")[0]


def succeeds(world, **env):
    done = world.cudafix("install", "--yes", **env)
    assert done.returncode == 0, done.stderr
    assert parts(world) == ["cccl-42.1", "headers-42.1", "nvcc-42.1"] and is_ok(world)


def test_it_gets_torchs_release_and_then_touches_no_network(world, server):
    assert not is_ok(world)
    succeeds(world)
    server.requests.clear()
    assert (world.cudafix("install").stdout, server.requests) == ("Nothing is missing.\n", [])


@pytest.mark.parametrize(
    ("flags", "status", "words"), [(["--dry-run", "--yes"], 0, ""), ([], 1, "no terminal")]
)
def test_without_consent_it_only_shows_the_plan(world, server, flags, status, words):
    done = world.cudafix("install", *flags)
    assert (done.returncode, server.requests, world.store.exists()) == (status, [], False)
    assert words in done.stderr and all(
        word in done.stdout for word in ("nvcc 42.1", "PyPI", "MB", "NVIDIA EULA")
    )


@pytest.mark.parametrize(("answer", "installed"), [(b"y\n", True), (b"\n", False)])
def test_on_a_terminal_it_asks_once_and_shows_a_bar(world, server, answer, installed):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    subprocess.run(
        INSTALL, env=world.environment(), stdin=terminal, stdout=terminal, stderr=terminal, timeout=60
    )
    screen = os.read(keyboard, 65536).decode()
    assert (screen.count("[y/N]"), "#####" in screen, is_ok(world)) == (1, installed, installed)


@pytest.mark.parametrize(
    ("fault", "words"), [("corrupt", "sha256"), ("cut", "could not get nvidia-cuda-nvcc")]
)
def test_a_bad_download_is_not_used_and_the_next_run_succeeds(world, server, fault, words):
    server.fault = fault
    done = world.cudafix("install", "--yes")
    assert done.returncode == 1 and words in done.stderr and "Traceback" not in done.stderr
    assert parts(world) == ["cccl-42.1", "headers-42.1"]
    server.fault = None
    succeeds(world)


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_an_interrupted_download(world, server, number, status):
    server.fault = "stall"
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": restore}
    process = subprocess.Popen([*INSTALL, "--yes"], env=world.environment(), **options)
    assert server.stalling.wait(60)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1] and process.returncode == status
    assert not is_ok(world)
    server.fault = None
    succeeds(world)


def test_no_network(world, server):
    world.env["PIP_RETRIES"] = "0"
    done = world.cudafix("install", "--yes", PIP_INDEX_URL=CLOSED_PORT)
    assert done.returncode == 1 and CLOSED_PORT in done.stderr and "no wheel" not in done.stderr
    script = "out = [problem.id for problem in cudafix.setup(install=True).problems][0]"
    out, said = world.python(script, PIP_INDEX_URL=CLOSED_PORT)
    assert (out, said.count("RuntimeWarning")) == ("install-failed", 1)
    succeeds(world)


def test_an_absent_version(world, server):
    write(world.site, {"cuda_toolkit-42.1.7.dist-info/METADATA": "Name: cuda-toolkit\nVersion: 42.1.7\n"})
    assert "no wheel of cuda-toolkit==42.1.7" in world.cudafix("install", "--yes").stderr


def test_a_release_that_the_index_lacks_is_not_replaced_by_one_that_cannot_work(world, server):
    (server.folder / "simple/cuda-toolkit/index.html").unlink()
    server.add_cuda("42.3")
    done = world.cudafix("install", "--yes")
    assert done.returncode == 1 and "no wheel of cuda-toolkit==42.1.*" in done.stderr and parts(world) == []


def test_a_full_disk(world, server):
    # Python would save its bytecode cut off at the limit, and every later test shares that cache.
    limited = ("sh", "-c", 'ulimit -f 100; exec "$@"', "sh")
    done = world.run(*limited, *INSTALL, "--yes", PYTHONDONTWRITEBYTECODE="1")
    assert done.returncode == 1 and f"can't write to {world.store}" in done.stderr and parts(world) == []
    succeeds(world)


def test_pips_own_file_with_a_login(world, server):
    server.login = basic("me:p@ss")
    index = server.url.replace("//", "//me:p%40ss@")
    write(world.folder, {"pip.conf": f"[install]\nindex_url = {index}/simple\n"})
    succeeds(
        world, PIP_INDEX_URL=None, PIP_CONFIG_FILE=world.folder / "pip.conf", XDG_CONFIG_DIRS=world.folder
    )


@pytest.mark.parametrize("variable", ["PIP_PROXY", "http_proxy"])
def test_a_proxy(world, server, variable):
    succeeds(world, PIP_INDEX_URL=f"{CLOSED_PORT}/simple", **{variable: server.url})


def test_a_folder_of_wheels(world, server):
    succeeds(world, PIP_NO_INDEX="1", PIP_FIND_LINKS=server.folder)
    assert server.requests == []


def test_of_many_ranks_one_downloads(world, server):
    command = [sys.executable, "-c", "import cudafix; cudafix.setup(strict=True)"]
    ranks = [subprocess.Popen(command, env=world.environment(CUDAFIX_INSTALL="1")) for _ in range(6)]
    assert [rank.wait(120) for rank in ranks] == [0] * 6
    assert sum("nvidia_cuda_nvcc" in path for path in server.requests) == 1


def test_ranks_share_one_time_out(world, server):
    server.silent = True
    env = world.environment(CUDAFIX_INSTALL="1", PIP_TIMEOUT="8", PIP_RETRIES="0")
    command = [sys.executable, "-Wignore", "-c", "import cudafix; print(cudafix.setup().problems[0])"]
    ranks = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert all(re.search("timed out|didn.t respond", rank.communicate(timeout=120)[0]) for rank in ranks)
    assert len(server.requests) == 1
    server.silent = False
    assert world.python("out = cudafix.setup(install=True).ok")[0]


def test_a_download_that_lost_a_file_is_fetched_again(world, server):
    succeeds(world)
    (target,) = world.store.glob("v1/parts/cccl-*/nvidia/cu42/include/nv/target")
    target.unlink()
    assert "[cccl-header-missing]" in world.cudafix("doctor").stdout and not is_ok(world)
    assert world.python("out = cudafix.setup(install=True).ok")[0] and target.exists()
    target.unlink()
    assert world.python("out = cudafix.setup(install=True).ok")[0] and target.exists()
