"""The wrapper around torch's builds, on a stand-in for torch and for ninja."""

import subprocess
import time

import pytest

from world import write

BUILD = """
cudafix.setup()
from torch.utils import cpp_extension
def attempt(**options):
    try:
        return cpp_extension.load("ext", **options).text
    except Exception as error:
        return [type(error).__name__, str(error), [p.id for p in error.problems], getattr(error, "log", None)]
"""
TYPO = "echo 'k.cu(3): error: identifier \"x\" is undefined'; exit 1"
HELD = "while [ ! -e ../go ]; do sleep 0.05; done"


@pytest.fixture
def world(world):
    world.env["TORCH_CUDA_ARCH_LIST"] = "8.0"
    return world.with_compiler()


def start(world, code, **env):
    script = f"import cudafix, json, os, sys\n{BUILD}\n{code}\nprint(json.dumps(out))"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        [world.executable, "-c", script], env=world.environment(**env), cwd=world.folder, **streams
    )


def wait_for(*paths):
    deadline = time.monotonic() + 60
    while not all(path.exists() for path in paths):
        assert time.monotonic() < deadline, paths
        time.sleep(0.02)


def ranks_behind_a_builder(world, builder, *waiters):
    """Each is the arguments of a build. The builder's ninja is held until the others wait for its lock."""
    processes = [start(world, f"out = attempt({builder})")]
    wait_for(world.folder / "runs")
    for number, options in enumerate(waiters):
        mark = f"time.sleep = lambda seconds, sleep=time.sleep: (open('waits{number}', 'w'), sleep(seconds))"
        processes.append(start(world, f"import time; {mark}\nout = attempt({options})"))
        wait_for(world.folder / f"waits{number}")
    (world.folder / "go").touch()
    return [process.communicate(timeout=60)[0] for process in processes]


def runs(world):
    return len((world.folder / "runs").read_text().splitlines())


def test_a_failure_becomes_a_build_error_with_its_cause_and_its_log(world):
    world.set_ninja("printf 'caf\\351\\n'; " + TYPO)
    (kind, message, causes, log), _ = world.python(BUILD + "out = attempt()")
    assert (kind, causes) == ("BuildError", ["source-error"])
    assert message.startswith("Error building extension 'ext'\n\n  Cause")
    (saved,) = world.store.glob("v1/logs/ext-*.log")
    assert saved.read_text(encoding="utf-8") == log and str(saved) in message and "undefined" in log


def test_a_verbose_build_streams_and_still_keeps_its_output(world):
    world.set_ninja(TYPO)
    streamed, reported = start(world, "out = attempt(verbose=True)[3]").communicate()[0].splitlines()
    assert streamed.startswith("k.cu(3): error") and reported.startswith('"k.cu(3): error')


def test_a_second_load_after_a_failure_builds_again(world):
    world.set_ninja(f"[ -e failed ] || {{ touch failed; {TYPO}; }}")
    (first, second), _ = world.python(BUILD + "out = attempt(), attempt()")
    assert first[0] == "BuildError" and "nvcc" in second


def test_another_failure_keeps_its_type_and_gains_the_cause(world):
    (kind, message, causes, _), _ = world.python(BUILD + "cpp_extension.CUDA_HOME = None; out = attempt()")
    assert (kind, causes) == ("OSError", ["cuda-home-wrong"])
    assert message.startswith("CUDA_HOME environment variable is not set.\n\n  Cause")


def test_a_fault_in_the_diagnosis_does_not_hide_the_error(world):
    world.set_ninja(TYPO)
    script = "from cudafix._consumers import failure; failure.diagnose = None; out = attempt()"
    (kind, message, causes, _), _ = world.python(BUILD + script)
    assert (kind, causes) == ("BuildError", []) and "undefined" in message


def test_waiting_ranks_get_the_builders_error_and_do_not_compile(world):
    world.set_ninja(f"{HELD}; {TYPO}")
    outputs = ranks_behind_a_builder(world, "", "", "")
    assert all("BuildError" in output and "undefined" in output for output in outputs) and runs(world) == 1


def test_a_later_start_does_not_inherit_an_old_failure(world):
    world.set_ninja(TYPO)
    assert world.python(BUILD + "out = attempt()[0]")[0] == "BuildError"
    world.set_ninja("")
    assert "nvcc" in world.python(BUILD + "out = attempt()")[0]


def test_a_dead_builds_lock_is_cleared(world):
    write(world.folder, {"build/lock": ""})
    assert "nvcc" in world.python(BUILD + "out = attempt()")[0]
    assert not (world.folder / "build/lock").exists()


def test_undo_removes_the_wrappers(world):
    world.set_ninja(TYPO)
    script = """
cudafix.undo()
try: cpp_extension.load("ext", ["k.cpp"])
except Exception as error: out = type(error).__name__
"""
    assert world.python(BUILD + script)[0] == "RuntimeError"


def test_a_torch_with_other_private_functions_still_builds(world):
    builder = world.site / "torch/utils/cpp_extension.py"
    builder.write_text(
        builder.read_text().replace("error_prefix", "headline").replace("_jit_compile", "_jit")
    )
    assert "nvcc" in world.python(BUILD + "out = attempt()")[0]
