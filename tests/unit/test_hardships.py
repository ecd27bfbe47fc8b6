"""Starts that meet a fork, a hang, a shortage or an odd home."""

import fcntl
import os
import time

import pytest

from cudafix._apply.assembly import assemble
from cudafix._cache import usage
from cudafix._model.decision import Entry, Folder
from world import compiler_files, toolkit_files, write

OK = "out = cudafix.setup().ok"
# os.stat and os.scandir never return for paths in /hung, as on a dead network mount.
HANG = """
import time
from cudafix import _api, _pipeline
from cudafix._probe import disk
disk.TIMEOUT_SECONDS = _api._WARM_SECONDS = 2
def hanging(call):
    return lambda path=".", **options: time.sleep(999) if "/hung" in str(path) else call(path, **options)
os.stat, os.scandir, os.listdir = map(hanging, (os.stat, os.scandir, os.listdir))
"""


def test_a_fork_during_another_threads_cold_start(world):
    slow = compiler_files("42.1")["bin/ptxas"] + f"touch {world.folder}/probing; [ $SLOW ] && sleep 5; true\n"
    write(world.with_compiler().wheels, {"bin/ptxas": slow})
    script = """
import signal, threading, time
thread = threading.Thread(target=cudafix.setup); thread.start()
while not os.path.exists("probing"): time.sleep(0.01)
if os.fork() == 0:
    signal.alarm(60); del os.environ["SLOW"]; os._exit(0 if cudafix.setup().ok else 1)
out = os.wait()[1]
"""
    assert world.python(script, SLOW="1")[0] == 0


@pytest.mark.parametrize("variable", ["PATH", "LD_LIBRARY_PATH"])
def test_a_hung_mount_is_named_and_left_out(world, variable):
    write(world.folder, {"hung/file": ""})
    world.with_compiler().env[variable] = f"{world.folder}/hung:{world.env.get(variable, '/usr/lib')}"
    assert world.python(OK) == (True, "")
    ok, said = world.python(HANG + OK)
    assert ok and f"{world.folder}/hung does not answer" in said
    assert world.python(HANG + OK) == (True, "")  # The next start doesn't wait for it again.


def test_any_other_hang_is_named_and_given_up_on(world):
    script = HANG + "_pipeline._NOTICE_SECONDS = _pipeline._GIVE_UP_SECONDS = 1\n" + OK
    ok, said = world.with_compiler().python(script, CUDA_HOME="/hung/cuda")
    assert not ok and "still waiting for /hung/cuda" in said and "carrying on without cudafix" in said


def test_a_suspended_holder_of_the_lock_is_named_and_passed(world):
    world.with_compiler().python(OK)
    (plan,) = world.store.glob("v1/plans/*")
    plan.unlink()
    with open(world.store / f"v1/locks/{plan.stem}.lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ok, said = world.python(OK)
    assert ok and "going on without it" in said


@pytest.mark.parametrize(
    ("failure", "times", "ok"), [("kill -9 $$", 1, True), ("kill -9 $$", 2, False), ("exit 127", 1, False)]
)
def test_a_tool_that_fails_for_a_moment_is_not_remembered(world, failure, times, ok):
    count = f"echo >> {world.folder}/runs; [ $(wc -l < {world.folder}/runs) -le {times} ] && {failure}\n"
    first_line, _, rest = compiler_files("42.1")["nvvm/bin/cicc"].partition("\n")
    write(world.with_compiler().wheels, {"nvvm/bin/cicc": f"{first_line}\n{count}{rest}"})
    assert [world.python(OK)[0] for _ in range(2)] == [ok, True]


@pytest.mark.parametrize("handles", [4, 6, 9, 12, 16])
def test_a_shortage_of_file_handles_is_not_remembered(world, handles):
    script = f"import resource, cudafix._api; resource.setrlimit(resource.RLIMIT_NOFILE, ({handles}, 999))\n"
    causes, _ = world.with_compiler().python(script + "out = [each.id for each in cudafix.setup().problems]")
    assert causes in ([], ["cudafix-fault"]) and world.python(OK) == (True, "")


def test_a_probe_that_fails_leaves_no_other_running(world):
    script = """
import threading, time
from cudafix._probe import machine
machine.find_ninja = lambda *args: time.sleep(1)
machine.find_host = lambda *args: 1 / 0
out = cudafix.setup().problems[0].id, threading.active_count()
"""
    assert world.with_compiler().python(script)[0] == ["cudafix-fault", 1]


def test_with_no_home_no_folder_named_tilde_appears(world):
    script = f"""
import pwd; pwd.getpwuid = {{}}.__getitem__
from cudafix._cache import roots; roots.spare_roots = lambda: ["{world.folder}/spare/v1"]
out = cudafix.setup().cuda_home, os.environ["TORCH_EXTENSIONS_DIR"]
"""
    folders, said = world.with_compiler().python(script, HOME=None)
    assert all(folder.startswith(f"{world.folder}/spare/") for folder in folders) and said == ""
    assert not (world.folder / "~").exists()


def test_a_cudafix_home_that_is_not_utf_8_gets_the_fallback(world):
    script = f"from cudafix._cache import roots; roots.spare_roots = lambda: ['{world.folder}/spare/v1']\n"
    home, said = world.with_compiler().python(
        script + "out = cudafix.setup().cuda_home", CUDAFIX_HOME="caf\udce9"
    )
    assert home.startswith(f"{world.folder}/spare/") and said == ""


def test_numba_keeps_its_own_toolkit(world):
    get_cuda_home = "def get_cuda_home(*parts): return os.path.join(os.environ['CUDA_HOME'], *parts)"
    write(world.site, {"numba/cuda/cuda_paths.py": f"import os\n{get_cuda_home}\n"})
    write(world.folder / "own", {**toolkit_files("41.0"), "nvvm/lib64/libnvvm.so.4": ""})
    write(world.with_compiler().wheels, {"lib/libnvvm.so.4": ""})
    script = (
        "cudafix.setup(); from numba.cuda import cuda_paths; out = cuda_paths.get_cuda_home('nvvm', 'lib64')"
    )
    assert world.python(script, CUDA_HOME=world.folder / "own")[0] == f"{world.folder}/own/nvvm/lib64"
    assert "libnvvm.so.4" in os.listdir(world.python(script, CUDA_HOME="/nowhere")[0])


def test_toolkit_folders_are_bounded_and_those_that_builds_point_to_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAFIX_HOME", str(tmp_path))

    def make(number):
        folder = Folder(f"{tmp_path}/v1/toolkits/cuda-{number:016x}", {"file": Entry("text", "")}, {})
        assemble(folder)
        return folder.path

    write(
        tmp_path, {"jit/build.ninja": "a", "rebuilt/build.ninja": "a", f"v1/toolkits/old-{0:016x}/file": ""}
    )
    built, exported, superseded, idle = map(make, range(4))
    usage.note_build([built], f"{tmp_path}/jit")
    usage.note_build([exported], None)
    usage.note_build([superseded], f"{tmp_path}/rebuilt")
    write(tmp_path, {"rebuilt/build.ninja": "b"})
    for note in (tmp_path / "v1/uses").iterdir():
        os.utime(note, (time.time() - 40 * 86400,) * 2)
    make(4)
    assert list(map(os.path.exists, (built, exported, superseded, idle))) == [True, True, False, False]
    newest = [make(number) for number in range(5, 60)][-1]
    assert len(os.listdir(tmp_path / "v1/toolkits")) == 32 + 3
    assert all(map(os.path.exists, (built, exported, newest, tmp_path / f"v1/toolkits/old-{0:016x}")))
