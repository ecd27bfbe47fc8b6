"""The wrapper around torch's builds, on a stand-in for torch and for ninja."""

import subprocess
import time

import pytest

from world import toolkit_files, write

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


def test_an_interrupted_build_is_given_no_cause(world):
    world.set_ninja("echo 'ninja: build stopped: interrupted by user.'; exit 2")
    (kind, message, causes, _), _ = world.python(BUILD + "out = attempt()")
    assert (kind, causes) == ("BuildError", []) and message.endswith("ninja was interrupted")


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


def test_another_jobs_failure_with_other_flags_is_not_this_ones(world):
    world.set_ninja(f"{HELD}; grep -q BAD build.ninja && {{ {TYPO}; }}")
    bad, good = ranks_behind_a_builder(world, "flags=['-DBAD']", "flags=['-DGOOD']")
    assert "BuildError" in bad and "-DGOOD" in good and "BuildError" not in good


def test_waiting_ranks_load_what_was_built_without_taking_turns(world):
    world.set_ninja(HELD)
    outputs = ranks_behind_a_builder(world, "", "", "verbose=True", "")
    assert all("bin/nvcc" in output for output in outputs) and runs(world) == 1


def test_a_build_started_by_a_ninja_in_the_same_folder_does_not_wait_for_it(world):
    (world.folder / "ninja").symlink_to("/bin/sh")
    write(world.folder, {"jit.py": f"import cudafix\n{BUILD}\nprint(attempt(build_directory='.'))"})
    assert "bin/nvcc" in world.run("./ninja", "-c", f"{world.executable} jit.py; true").stdout


@pytest.mark.parametrize("first_build", ["with cudafix", "without"])
def test_objects_are_rebuilt_after_an_upgrade_of_torch_and_only_then(world, first_build):
    world.set_ninja("[ -e k.o ] || echo compiled >> ../compiles; touch -a k.o")
    world.set_torch("cuda = '42.1'")
    write(world.site, {"torch/__init__.py": "from .version import __version__"})
    script = BUILD + "out = attempt(sources=['k.cpp'])"
    world.python(script, CUDAFIX="0" if first_build == "without" else None)
    if first_build == "with cudafix":
        assert world.python(script)[1] == ""
    write(world.site, {"torch/version.py": "__version__ = '2.100.0'\ncuda = '42.1'\n"})
    assert "rebuilding ext" in world.python(script)[1] and world.python(script)[1] == ""
    assert (world.folder / "compiles").read_text() == "compiled\n" * 2


def test_adding_cudafix_rebuilds_nothing(world):
    world.set_ninja("[ -e k.o ] || echo compiled >> ../compiles; touch -a k.o")
    for switch in ("0", None):
        assert world.python(BUILD + "out = attempt(sources=['k.cpp'])", CUDAFIX=switch) == ("", "")
    assert (world.folder / "compiles").read_text() == "compiled\n"


@pytest.mark.parametrize(
    ("gibibytes", "cpus", "own", "flags", "command"),
    [
        (9, (8, 8), None, [], "-v -j 2"),
        (1, (8, 8), None, [], "-v -j 1"),
        (999, (8, 8), None, [], "-v"),
        (1, (8, 8), "7", [], "-v -j 7"),
        (32, (8, 8), None, ["--threads", "4"], "-v -j 2"),
        (200, (96, 4), None, [], "-v -j 6"),
    ],
)
def test_jobs_are_only_ever_lowered_and_only_at_the_build(world, gibibytes, cpus, own, flags, command):
    script = f"""
from cudafix._consumers.torch import builds
builds.available_memory, builds.available_cpus = lambda: {gibibytes} * 2**30, lambda: {cpus}
attempt(flags={flags}); out = os.environ.get("MAX_JOBS")
"""
    assert world.python(BUILD + script, MAX_JOBS=own)[0] == own
    assert (world.folder / "runs").read_text() == command + "\n"


@pytest.mark.parametrize(
    ("given", "built", "told"),
    [(None, "80 -gencode=arch=compute_90", 0), ("7.5", "75", 0), ("6.0;8.0", "80", 1)],
)
def test_architectures_are_settled_at_the_build(world, given, built, told):
    script = """
if os.environ.get("LATE"): os.environ.setdefault("TORCH_CUDA_ARCH_LIST", os.environ["LATE"])
before = dict(os.environ); out = attempt(), attempt(flags=["-O1"]), before == os.environ
"""
    (first, _, is_unchanged), said = world.python(BUILD + script, TORCH_CUDA_ARCH_LIST=None, LATE=given)
    assert first.endswith(f"nvcc -gencode=arch=compute_{built}") and is_unchanged
    assert said.count("using TORCH_CUDA_ARCH_LIST=8.0, not '6.0;8.0'") == told


def test_the_list_that_run_exports_gives_way_once_torch_is_imported(world):
    python = "import cudafix.auto, os, torch; print(os.environ.setdefault('TORCH_CUDA_ARCH_LIST', '7.5'))"
    script = f'echo $TORCH_CUDA_ARCH_LIST; {world.executable} -c "{python}"'
    assert world.cudafix("run", "sh", "-c", script, TORCH_CUDA_ARCH_LIST=None).stdout == "8.0;9.0+PTX\n7.5\n"


@pytest.mark.parametrize(
    "script",
    [
        "cudafix.setup(); import torch; os.environ['CUDA_HOME'] = own; from torch.utils import cpp_extension",
        "cudafix.setup(); from torch.utils import cpp_extension; os.environ['CUDA_HOME'] = own",
        "cudafix.setup(); from torch.utils import cpp_extension; cpp_extension.CUDA_HOME = own",
    ],
)
def test_a_cuda_home_that_the_script_sets_later_wins(world, script):
    write(world.folder / "own", toolkit_files("42.1"))
    write(world.wheels, {"include/cudnn.h": ""})
    build = "out = [cpp_extension.load('ext', flags=[flag]).text.split()[0] for flag in 'ab']"
    build += "; assert cpp_extension.CUDNN_HOME is None"
    assert world.python(f"own = os.path.abspath('own'); {script}; {build}") == (
        [f"{world.folder}/own/bin/nvcc"] * 2,
        "",
    )


def test_a_broken_cuda_home_that_the_script_sets_later_is_replaced(world):
    script = "cudafix.setup(); os.environ['CUDA_HOME'] = '/nowhere'; from torch.utils import cpp_extension"
    built, said = world.python(f"{script}; out = cpp_extension.load('ext').text")
    assert built.startswith(str(world.store)) and said.count("not '/nowhere'") == 1


def test_ninja_is_on_path_only_during_a_jit_build(world):
    (world.site / "bin").mkdir()
    (world.folder / "bin/ninja").rename(world.site / "bin/ninja")
    write(world.folder, {"bin/ninja": "#!/bin/sh\nexit 1\n"})
    built, later = world.python(BUILD + "import shutil; out = attempt(), shutil.which('ninja')")[0]
    assert "bin/nvcc" in built and later == f"{world.folder}/bin/ninja"
    assert world.cudafix("run", "ninja", "--version").stdout == "1.11.1\n"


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
