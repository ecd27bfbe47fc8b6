"""Which CUDA release is wanted: --cuda, CuPy, JAX, Numba, NVIDIA's wheels and the driver."""

import json
import shutil

import pytest

from cudafix._model.facts import Driver, Files
from cudafix._model.requirement import Requirement, Runtime
from cudafix._settings import parse_release
from unit.facts import Decision, facts, runtime, toolkit, torch
from world import toolkit_files, write

CUPY = Requirement(runtime=Runtime("CuPy", 12, ("cudart", "nvrtc")))
WHEELS = runtime("/wheels", (12, 6))
WITH_NVRTC = Files(
    WHEELS.headers, {}, {**WHEELS.libraries, "libnvrtc.so.12": "/wheels/nvrtc"}, runtime=(12, 6)
)


def asking(*release):
    return Requirement(cuda=release, cuda_from="the requested", asked=release)


def system(*release):
    return toolkit("system", release, whole=True)


def add_package(world, name, version="1.0"):
    write(world.site, {f"{name}-{version}.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n"})


@pytest.mark.parametrize(
    "text", ["12.8", " 12.8\r", "12.8.1", "cu128", "CUDA 12.8", "cuda-12-8", "12,8", "'12.8'"]
)
def test_a_release_as_people_write_it(text):
    assert parse_release(text, "--cuda") == (12, 8)


def test_a_major_alone_and_what_is_no_release():
    assert {parse_release(text, "") for text in ("12", "12.x", "cu12", "12.*", "cuda12x")} == {(12,)}
    for text in ("", "latest", "8.0", "1.2.8", "12.8;13.0", "/usr/local/cuda", "1280"):
        with pytest.raises(ValueError, match="is no CUDA release"):
            parse_release(text, "--cuda")


def test_the_release_asked_for_beats_a_working_toolkit_in_use():
    machine = (toolkit("CUDA_HOME", (12, 4), whole=True), system(12, 8), system(13, 0))
    assert Decision(facts(*machine, cuda=None, requirement=asking(12, 8))).winner == "/system-12.8"
    assert Decision(facts(*machine, cuda=None, requirement=asking(12))).winner == "/CUDA_HOME-12.4"
    assert Decision(facts(*machine, cuda=None, requirement=asking(13))).winner == "/system-13.0"
    assert Decision(facts(*machine, requirement=torch((12, 4), asked=(12, 8)))).winner == "/system-12.8"


def test_another_minor_than_the_one_asked_for_serves_but_is_a_problem():
    decision = Decision(facts(system(12, 4), cuda=None, requirement=asking(12, 8)))
    assert (decision.plan.ok, decision.problems) == (True, ["nvcc-missing"])
    assert "12.8 was asked for" in decision.plan.problems[0].evidence


@pytest.mark.parametrize(
    ("more", "release"),
    [
        ({"wheels": {12: WHEELS}}, (12, 6)),
        ({"driver": Driver((12, 4))}, (12, 4)),
        ({"driver": Driver((13, 0))}, (12, 8)),
    ],
    ids=["wheels", "driver", "usual"],
)
def test_the_minor_comes_from_the_wheels_or_the_driver(more, release):
    assert Decision(facts(cuda=None, requirement=asking(12), **more)).decision.facts.cuda == release


@pytest.mark.parametrize("requirement", [CUPY, Requirement()], ids=["cupy", "only wheels"])
def test_without_torch_the_installed_packages_choose_the_major(requirement):
    machine = facts(system(13, 0), system(12, 8), cuda=None, requirement=requirement, wheels={12: WITH_NVRTC})
    assert Decision(machine).winner == "/system-12.8"


@pytest.mark.parametrize("origin", ["CUDA_HOME", "system"])
def test_a_working_toolkit_of_another_major_stays_beside_packages_that_dont_need_it(origin):
    others = [system(12, 8)] if origin == "CUDA_HOME" else []
    toolkits = (toolkit(origin, (13, 0), whole=True), *others)
    decision = Decision(facts(*toolkits, cuda=None, requirement=CUPY, wheels={12: WITH_NVRTC}))
    assert (decision.winner, decision.plan.ok, decision.problems) == (f"/{origin}-13.0", True, [])


def test_ok_is_about_what_cupy_needs():
    with_nvrtc = Decision(facts(cuda=None, requirement=CUPY, wheels={12: WITH_NVRTC}))
    assert (with_nvrtc.plan.ok, with_nvrtc.problems, with_nvrtc.values) == (True, ["nvcc-missing"], {})
    without = Decision(facts(system(12, 8), cuda=None, requirement=CUPY, wheels={12: WHEELS}))
    assert (without.plan.ok, without.problems) == (False, ["cuda-lib-not-loadable"])
    assert "libnvrtc" in without.plan.problems[0].evidence
    assert [fix.partition("   ")[0] for fix in without.plan.problems[0].fix.splitlines()] == [
        "cudafix install"
    ]


def test_cuda_argument_holds_for_children_and_is_undone(world):
    shutil.rmtree(world.site / "torch")
    write(world.folder / "cuda", toolkit_files("43.0"))
    world.with_compiler()
    code = """
import subprocess
child = [sys.executable, "-c", "import cudafix; print(cudafix.resolve().cuda_version)"]
out = [cudafix.resolve().cuda_version, cudafix.setup(cuda=42.1).cuda_version, cudafix.setup().cuda_version]
out += [subprocess.check_output(child, text=True).strip(), cudafix.setup().changes]
cudafix.undo()
out += [cudafix.resolve().cuda_version, "CUDAFIX_CUDA" in os.environ]"""
    out, _ = world.python(code, CUDA_HOME=world.folder / "cuda")
    assert out == ["43.0", "42.1", "42.1", "42.1", {}, "43.0", False]


def test_a_release_that_contradicts_torch_is_an_error_but_only_a_warning_under_the_hook(world):
    code = "try: cudafix.setup(cuda='41')\nexcept cudafix.SetupError as error: out = error.problems[0].id"
    assert world.with_compiler().python(code)[0] == "torch-cuda-version-mismatch"
    for command in (["doctor"], ["env"], ["install", "--dry-run"], ["run"]):
        done = world.cudafix(*command, "--cuda", "41.2", *["--", "true"] * (command == ["run"]))
        assert (done.returncode, done.stdout) == (1, "") and "built with CUDA 42.1" in done.stderr
    assert "does not fit torch" in world.python("import cudafix.auto, torch; out = 1", CUDAFIX_CUDA="41")[1]
    assert world.cudafix("doctor", "--cuda", "42").returncode == 0
    done = world.cudafix("doctor", "--cuda", "newest")
    assert done.returncode == 2 and "--cuda: 'newest' is no CUDA release" in done.stderr


def test_env_exports_the_release(world):
    done = world.with_compiler().cudafix("env", "--json", "--cuda", "cu421")
    assert json.loads(done.stdout)["CUDAFIX_CUDA"] == "42.1"


def test_a_cpu_torch_beside_a_cuda_jax_gets_a_toolkit_but_its_own_builds_stay_as_they_were(world):
    world.with_compiler().set_torch("cuda = None")
    assert world.cudafix("doctor").returncode == 1
    add_package(world, "jax_cuda42_plugin")
    world.env["CUDA_HOME"] = "/nowhere"
    screen = world.cudafix("doctor").stdout
    assert "JAX's CUDA 42.1" in screen and screen.endswith("OK: JAX has what it needs.\n")
    exported = json.loads(world.cudafix("env", "--json", TORCH_CUDA_ARCH_LIST="8.0").stdout)
    assert "CUDA_HOME" in exported and "FORCE_CUDA" not in exported
    code = "from torch.utils import cpp_extension as c\nout = [cudafix.setup().ok, c.CUDA_HOME]"
    assert world.python(code)[0] == [True, "/nowhere"]


def test_numba_has_the_major_of_its_bindings(world):
    shutil.rmtree(world.site / "torch")
    add_package(world, "numba_cuda")
    add_package(world, "cuda_bindings", "41.9.0")
    done = world.cudafix("doctor")
    assert "Numba's CUDA 41.0" in done.stdout and "NOT OK: Numba can't compile" in done.stdout
