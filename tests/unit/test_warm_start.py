"""What a start from a saved plan loads, and which changes make it decide again."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from cudafix._cache import cleanup
from world import SOURCE, toolkit_files, write

HOME = "out = cudafix.setup().cuda_home"
START = "out = [c.path for c in cudafix.setup().candidates if c.chosen], 'cudafix._pipeline' in sys.modules"


def decides_again(world, **env):
    return world.python(START, **env)[0][1]


@pytest.mark.parametrize("library_path", [None, "/usr/lib:/nowhere"])
def test_it_runs_nothing_and_imports_no_other_package(world, library_path):
    world.with_compiler().env["LD_LIBRARY_PATH"] = library_path
    script = """
import os, sys
before, events = set(sys.modules), []
starts = ("subprocess", "os.fork", "os.posix_spawn")
sys.addaudithook(lambda event, _: event.startswith(starts) and events.append(event))
import cudafix
ok, new = cudafix.setup().ok, [sys.modules[name] for name in sys.modules.keys() - before]
print(ok, events, [each for each in new if "site-packages" in str(each) or each.__name__ == "torch"])
"""
    cold, warm = (world.run(sys.executable, "-c", script).stdout for _ in range(2))
    assert "subprocess" in cold and "'torch'" not in cold
    assert warm == "True [] []\n"


def test_a_saved_plan_can_be_read_by_a_person(world):
    home, _ = world.with_compiler().python(HOME)
    (plan,) = world.store.glob("v1/plans/*.json")
    assert json.loads(plan.read_text())["plan"]["cuda_home"] == home


def test_editing_the_source_makes_it_decide_again(world):
    shutil.copytree(SOURCE, world.folder / "src")
    world.with_compiler().env["PYTHONPATH"] = f"{world.site}:{world.folder}/src"
    assert [decides_again(world), decides_again(world)] == [True, False]
    with open(world.folder / "src/cudafix/_choose/ranking.py", "a") as source:
        source.write("# edited\n")
    assert decides_again(world)


def test_it_gives_what_the_cold_start_gave(world):
    script = "out = repr(cudafix.setup()), dict(os.environ)"
    env = {"CUDA_HOME": "/nowhere", "LIBRARY_PATH": "/mine", "MAX_JOBS": "1"}
    (world.with_compiler().wheels / "include/cusparse.h").unlink()
    cold, warm = (world.python(script, **env) for _ in range(2))
    assert cold == warm and not decides_again(world, **env)
    assert "cuda-header-missing" in warm[0][0] and warm[0][1]["LIBRARY_PATH"].startswith("/mine:")


@pytest.mark.parametrize(
    "change",
    [
        lambda wheels: (wheels / "bin/ptxas").chmod(0o700),
        lambda wheels: os.utime(wheels / "bin/nvcc", (1, 1)),
        lambda wheels: (wheels / "include/crt/host_config.h").write_text("#define EDITED\n"),
        lambda wheels: (wheels / "include/cudnn.h").touch(),
        lambda wheels: (wheels / "nvvm/bin/cicc").unlink(),
        lambda wheels: (wheels / "nvvm/include").mkdir(),
    ],
    ids=["mode", "date", "edited", "added", "removed", "appeared"],
)
def test_a_change_to_the_toolkit_is_noticed(world, change):
    assert [decides_again(world.with_compiler()), decides_again(world)] == [True, False]
    change(world.wheels)
    assert decides_again(world)


def test_a_newly_installed_compiler_is_noticed(world):
    assert world.python(HOME)[0] is None
    assert world.with_compiler().python(HOME)[0].startswith(str(world.store))


def other_toolkit(world, release, name="other"):
    other = world.folder / name
    write(other, toolkit_files(release))
    world.env["PATH"] += f":{other}/bin"
    world.env["CUDA_HOME"] = "/nowhere"  # Or the first one on PATH would be the one in use.
    return other


def test_of_a_sound_toolkit_that_lost_only_nvcc_is_checked(world):
    other_toolkit(world.with_compiler(), "41.0", "before")
    other = other_toolkit(world, "42.1")
    assert decides_again(world)
    (other / "include/cudnn.h").touch()
    assert not decides_again(world)
    os.utime(other / "bin/nvcc", (1, 1))
    assert decides_again(world)
    (world.wheels / "bin/ptxas").unlink()
    assert world.python(START)[0] == [[str(other)], True]


@pytest.mark.parametrize("part", ["nvvm/bin/cicc", "include/thrust"])
def test_a_toolkit_that_lost_for_a_fault_wins_once_it_is_mended(world, part):
    other = other_toolkit(world, "42.1")
    write(world.folder / "first", toolkit_files("42.1"))
    world.env["PATH"] = f"{world.folder}/first/bin:{world.env['PATH']}"
    shutil.move(world.folder / "first" / part, world.folder / "aside")
    assert world.python(START)[0][0] == [str(other)]
    shutil.move(world.folder / "aside", world.folder / "first" / part)
    assert world.python(START)[0][0] == [str(world.folder / "first")]


@pytest.mark.parametrize(
    "damage", [b"", b"[1]", b"{}", b"\0" * 500, b"\xff" * 500, None], ids=lambda data: ascii(data)[:6]
)
def test_a_corrupt_plan_is_made_again(world, damage):
    expected = world.with_compiler().python(HOME)
    (plan,) = world.store.glob("v1/plans/*")
    good = plan.read_bytes()
    plan.write_bytes(good.replace(b"cuda-42.1", b"cuda-66.6", 1) if damage is None else damage)
    assert world.python(HOME) == expected


def test_torch_still_imports_after_cudafix_was_uninstalled(world):
    script = """
home = cudafix.setup().cuda_home; cudafix.__path__.clear()
from torch.utils import cpp_extension
out = cpp_extension.CUDA_HOME == home
"""
    assert world.with_compiler().python(script) == (True, "")


@pytest.mark.parametrize("victim", ["lib64/stubs/libcuda.so", "lib64/stubs"])
def test_a_deleted_driver_stub_is_made_again(world, victim):
    write(world.with_compiler().wheels, {"include/cuda.h": "CUresult CUDAAPI cuInit(unsigned int Flags);\n"})
    home = Path(world.python(HOME)[0])
    stub, folder_before = (home / "lib64/stubs/libcuda.so").read_bytes(), home.stat().st_ino
    cleanup.remove(str(home / victim))
    assert [decides_again(world), decides_again(world)] == [True, False]
    assert (home / "lib64/stubs/libcuda.so").read_bytes() == stub and b"cuInit" in stub
    assert home.stat().st_ino == folder_before  # A build that is running keeps its toolkit.


def test_a_driver_stub_that_cannot_be_built_leaves_nothing_and_starts_stay_warm(world):
    write(world.with_compiler().wheels, {"include/cuda.h": "CUresult CUDAAPI cuInit(unsigned int Flags);\n"})
    half_done = 'case "$*" in *libcuda.so.1*) for last; do :; done; echo half > "$last"; exit 1;; esac'
    write(
        world.folder,
        {
            f"bin/{name}": f'#!/bin/sh\n{half_done}\nexec /usr/bin/{name} "$@"\n'
            for name in ("gcc", "g++", "c++")
        },
    )
    home = Path(world.python(HOME)[0])
    assert [decides_again(world, CUDA_VISIBLE_DEVICES="0"), decides_again(world)] == [True, False]
    assert os.listdir(home / "lib64/stubs") == [] and os.listdir(home.parent) == [home.name]
