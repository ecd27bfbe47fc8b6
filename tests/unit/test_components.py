"""Components that are asked for by name, and the tools that other programs look for in a toolkit."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from cudafix._choose.missing import needs
from cudafix._model.facts import Driver, Files
from cudafix._model.plan import EXPORT, LINK
from cudafix._model.requirement import Requirement, Runtime
from server import Server
from unit.facts import ARCHS, Decision, facts, runtime, toolkit, torch
from world import toolkit_files, write

CURAND = Files(
    {"curand_kernel.h": "/got/curand_kernel.h"}, libraries={"libcurand.so.10": "/got/libcurand.so.10"}
)
TRITONS = {"bin/cuobjdump": "/triton/bin/cuobjdump", "bin/nvdisasm": "/triton/bin/nvdisasm"}
HOME = "out = cudafix.setup().cuda_home"


def wanted(machine, *asked):
    return [need.what for need in needs(Decision(machine).decision, asked)]


def extras(machine):
    return {name: entry.source for name, entry in Decision(machine).folders[0].extras.items()}


def test_a_library_joins_the_same_toolkit_folder(world):
    server = Server(world.folder / "server")
    server.add_cuda("42.1")
    world.with_compiler().use_index(server)
    home = world.python(HOME)[0]
    done = world.cudafix("install", "--yes", " cuRAND,", "nvcc")
    server.close()
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Added to the toolkit: curand.")
    assert world.python(HOME)[0] == home
    assert all(Path(home, name).exists() for name in ("include/curand_kernel.h", "lib64/libcurand.so"))
    assert world.cudafix("install", "curand").stdout == "Nothing is missing.\n"


def test_an_unknown_component_is_answered_with_the_names(world):
    done = world.cudafix("install", "cublas", "cublass")
    assert done.returncode == 2 and re.search("cublass is not one of.* ccache, .* nvrtc", done.stderr)


def test_doctor_and_install_show_the_same_size(world):
    world.set_torch("cuda = '12.8'")
    outputs = [world.cudafix(*words).stdout for words in (["doctor"], ["install", "--dry-run"])]
    in_doctor, in_install = (re.findall(r"(?:needed, a|^A)bout (\S+) MB", text, re.M) for text in outputs)
    assert in_doctor[:1] == in_install != []


def test_a_library_comes_with_those_that_it_loads():
    bare = facts(toolkit("conda", (12, 8)), cuda=None)
    assert wanted(bare, "cusolver", "cusparse") == ["nvjitlink", "cublas", "cusparse", "cusolver"]
    assert wanted(bare, "cusolverDn.h") == []
    assert wanted(facts(toolkit("conda", (11, 8)), cuda=None), "cusparse") == ["cusparse", "g++ 11"]


def test_what_cupy_lacks_is_missing():
    cupy = Requirement(runtime=Runtime("CuPy", 12, ("cudart", "nvrtc")))
    assert wanted(facts(toolkit("conda", (12, 8)), cuda=None, requirement=cupy)) == ["nvrtc"]


@pytest.mark.parametrize("whole", [False, True])
def test_nothing_that_is_added_renames_a_folder(whole):
    before = facts(toolkit("CUDA_HOME", (12, 8), whole=whole))
    after = replace(before, added_components=(((12, 8), CURAND),), tools_of_triton=TRITONS)
    assert [each.path for each in Decision(after).folders] == [each.path for each in Decision(before).folders]
    assert extras(after)["lib64/libcurand.so"] == "/got/libcurand.so.10"
    assert (
        Decision(after).during(LINK)["LD_RUN_PATH"].endswith(f"{Decision(after).folders[0].path}/lib64:/got")
    )


def test_a_whole_toolkit_in_use_is_left_alone():
    system = toolkit("CUDA_HOME", (12, 8), whole=True)
    own = {**system.files.libraries, "libcurand.so.10": "/own/libcurand.so.10"}
    before = facts(replace(system, files=replace(system.files, libraries=own)))
    curand = replace(CURAND, headers={})
    after = replace(before, added_components=(((12, 8), curand),), tools_of_triton=TRITONS)
    assert Decision(after).plan.changes == Decision(before).plan.changes
    assert extras(after) == extras(before)


def test_cmake_is_shown_only_the_libraries_that_the_machine_has_no_copy_of():
    machine = facts(toolkit("CUDA_HOME", (12, 8), whole=True), added_components=(((12, 8), CURAND),))
    assert Decision(machine).during(EXPORT)["CMAKE_LIBRARY_PATH"].endswith("/lib64/lacking")
    assert [name for name in extras(machine) if "lacking" in name and "curand" not in name] == []
    with_own = replace(machine, loadable={"libcurand.so.10": "/usr/lib/libcurand.so.10"})
    assert "CMAKE_LIBRARY_PATH" not in Decision(with_own).values


def test_an_installed_cuobjdump_serves_before_a_download():
    machine = facts(toolkit("conda", (12, 8)), toolkit("system", (11, 8)))
    assert wanted(machine, "cuobjdump") == ["nvdisasm", "cuobjdump"]
    machine = replace(machine, tools_of_triton=TRITONS)
    assert wanted(machine, "cuobjdump") == [] and TRITONS.items() <= extras(machine).items()
    for on_path, used in (("/mine/bin", "/mine/bin"), ("/system-11.8/bin", "/triton/bin")):
        machine = replace(machine, tools_on_path={"bin/cuobjdump": f"{on_path}/cuobjdump"})
        assert extras(machine)["bin/cuobjdump"] == f"{used}/cuobjdump"


def test_libnvvm_is_never_linked_into_the_users_own_folder():
    wheels = {12: replace(runtime("/wheels", (12, 8)), tools={"nvvm/lib64/libnvvm.so": "/wheels/libnvvm.so"})}
    conda = toolkit("conda", (12, 8))
    assert wanted(facts(conda), "nvvm") == ["nvvm"]
    assert extras(facts(conda, wheels=wheels))["nvvm/lib64/libnvvm.so"] == "/wheels/libnvvm.so"
    conda = replace(conda, nvcc=replace(conda.nvcc, tools={"nvvm/lib64": "/conda/nvvm/lib64"}))
    assert "nvvm/lib64/libnvvm.so" not in extras(facts(conda, wheels=wheels))
    assert wanted(facts(conda), "nvvm") == []


def test_tritons_tools_and_a_stub_for_nvml(world):
    header = "nvmlReturn_t DECLDIR nvmlInit_v2(void);\nconst DECLDIR char* nvmlErrorString(int result);\n"
    write(world.with_compiler().wheels, {"include/nvml.h": header})
    write(world.site, {"triton/backends/nvidia/bin/cuobjdump": "#!/bin/sh\necho from triton\n"})
    calls = "int nvmlInit_v2(), nvmlErrorString(); int main() { return nvmlInit_v2() + nvmlErrorString(); }"
    link = ("gcc", "-xc", "-", "-lnvidia-ml", "-o", "program")
    if world.run(*link, given=calls).returncode == 0:
        pytest.skip("this machine's linker has a libnvidia-ml.so")
    assert world.cudafix("run", "--", *link, given=calls).returncode == 0
    assert b"libnvidia-ml.so.1" in (world.folder / "program").read_bytes()
    assert subprocess.check_output([f"{world.python(HOME)[0]}/bin/cuobjdump"]) == b"from triton\n"


def test_a_libnvidia_ml_that_the_linker_finds_stays_in_use(world):
    write(world.folder, {"driver/libnvidia-ml.so": "", "cuda/include/nvml.h": ""})
    write(world.folder / "cuda", toolkit_files("42.1"))
    env = {"CUDA_HOME": world.folder / "cuda", "LIBRARY_PATH": world.folder / "driver"}
    folders = world.python("cudafix.setup(); out = os.environ['LIBRARY_PATH']", **env)[0].split(":")
    assert [each for each in folders if os.path.exists(f"{each}/libnvidia-ml.so")] == folders[:1]


def knowing(origin, release, *archs, **options):
    made = toolkit(origin, release, **options)
    return replace(made, nvcc=replace(made.nvcc, archs=(*ARCHS, *archs)))


def test_a_gpu_that_torchs_minor_does_not_know_gets_a_newer_nvcc():
    spark, hopper = (Driver((13, 0), (("GPU", capability),)) for capability in ((12, 1), (9, 0)))
    old, new = knowing("conda", (12, 8), (12, 0)), knowing("system", (12, 9), (12, 0), (12, 1))
    assert Decision(facts(old, new, driver=hopper)).winner == old.path
    assert Decision(facts(old, new, driver=spark)).winner == new.path
    assert wanted(facts(old, driver=hopper)) == wanted(facts(old, new, driver=spark)) == []
    assert wanted(facts(old, driver=spark))[-1] == wanted(facts(driver=spark))[-1] == "nvcc 12.9"

    in_use = facts(knowing("CUDA_HOME", (12, 8), (12, 0), whole=True), new, driver=spark)
    assert (Decision(in_use).winner, Decision(in_use).problems, wanted(in_use)) == ("/CUDA_HOME-12.8", [], [])


def test_a_release_that_is_named_in_full_has_no_stand_in():
    machine = facts(toolkit("conda", (12, 4)), requirement=torch((12, 4), asked=(12, 8)))
    assert needs(Decision(machine).decision)[-1].releases == ((12, 8),)
    machine = facts(toolkit("conda", (13, 0)), cuda=(13, 0), requirement=torch((13, 0), asked=(13, 2)))
    assert wanted(machine) == [
        "cuda_runtime.h, cuda_profiler_api.h, nvml.h",
        "CCCL 13.2 (Thrust, CUB)",
        "nvcc 13.2",
    ]
