"""Which toolkit wins, and what is made of it."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudafix._model.facts import ORIGINS, Driver, Home, Toolkit
from cudafix._model.fault import Fault
from unit.facts import Decision, facts, gcc, host, runtime, toolkit, torch

ORDER = ("cuda_home", "CUDA_HOME", "CUDA_PATH", "pip wheels", "cudafix install", "conda", "PATH", "system")


@pytest.mark.parametrize("first", range(len(ORDER)))
def test_order_of_choice(first):
    toolkits = [toolkit(origin, (12, 8)) for origin in ORDER[first:]]
    assert Decision(facts(*reversed(toolkits))).winner == toolkits[0].path


def test_torchs_minor_goes_first_except_against_a_named_toolkit():
    exact = toolkit("system", (12, 8))
    assert Decision(facts(toolkit("conda", (12, 4)), exact)).winner == exact.path
    assert Decision(facts(toolkit("CUDA_HOME", (12, 4)), exact)).winner == "/CUDA_HOME-12.4"


def test_another_major_never_fits_and_changes_nothing():
    decision = Decision(
        facts(toolkit("CUDA_HOME", (13, 0), whole=True), env={"CUDA_HOME": "/CUDA_HOME-13.0"})
    )
    assert (decision.plan.ok, decision.problems, decision.values) == (
        False,
        ["torch-cuda-version-mismatch"],
        {},
    )
    assert decision.plan.problems[0].fix.startswith("cudafix install")


def test_a_named_toolkit_has_no_stand_in():
    dead = Toolkit("cuda_home", "/dead", fault=Fault("nvcc-missing", "/dead does not exist"))
    decision = Decision(facts(dead, toolkit("system", (12, 8))))
    assert (decision.plan.cuda_home, decision.problems) == (None, ["nvcc-missing"])
    assert "CUDAFIX_CUDA_HOME" in decision.plan.problems[0].fix and "pip" not in decision.plan.problems[0].fix


def test_a_whole_home_changes_nothing_that_torch_puts_in_a_command():
    env = {"CUDA_HOME": "/cuda/", "TORCH_CUDA_ARCH_LIST": "8.0 9.0+PTX"}
    decision = Decision(facts(toolkit("CUDA_HOME", (12, 4), home=Home("/cuda/")), env=env))
    assert (decision.plan.cuda_home, decision.plan.overrides) == ("/cuda/", ())
    assert not {"CUDA_HOME", "CUDNN_HOME", "CUDNN_PATH", "CC", "TORCH_CUDA_ARCH_LIST"} & set(decision.values)
    assert decision.sources["include/cudnn.h"] == "/wheels/include/cudnn.h"
    assert "include/cuda_runtime.h" not in decision.sources


@pytest.mark.parametrize(
    ("home", "changes"),
    [
        (Home("/my cuda"), {}),
        (Home("/cuda", has_lib64=False), {"requirement": torch((12, 8), needs_lib64=True)}),
        (Home("/cuda"), {"host": host(gcc(12, strict_math=("sinpi", "cospi")))}),
    ],
)
def test_a_home_that_torch_cannot_use_is_assembled(home, changes):
    decision = Decision(facts(toolkit("CUDA_HOME", (12, 8), home=home), **changes))
    assert decision.plan.cuda_home.startswith("/store/toolkits/cuda-12.8-")


def test_a_shared_bin_folder_stays_off_path():
    decision = Decision(facts(toolkit("conda", (12, 8), home=Home("/conda", only_cuda_in_bin=False))))
    assert decision.values["PATH"].startswith("/store/toolkits/nvcc-")


def test_crt_follows_nvcc_and_the_rest_follows_torchs_wheels():
    sources = Decision(facts(toolkit("conda", (12, 4)))).sources
    assert sources["include/crt/math_functions.h"] == "/conda-12.4/crt/math_functions.h"
    assert sources["include/cuda_runtime.h"] == "/wheels/include/cuda_runtime.h"
    assert sources["lib64/libcudart.so"] == "/wheels/lib/libcudart.so.12"


def test_cccl_is_never_newer_than_the_runtime_headers():
    newer = toolkit("conda", (12, 9))
    sources = Decision(facts(newer, cuda=(12, 1))).sources
    assert sources["include/cuda_runtime.h"] == "/conda-12.9/include/cuda_runtime.h"
    assert sources["lib64/libcudart.so"] == "/wheels/lib/libcudart.so.12"

    fetched = toolkit("x", (12, 1), headers=False).files
    sources = Decision(facts(newer, cuda=(12, 1), downloaded_headers=(((12, 1), fetched),))).sources
    assert sources["include/thrust"] == "/x-12.1/include/thrust"
    assert sources["include/cuda_runtime.h"] == "/wheels/include/cuda_runtime.h"


def test_cuda_13_takes_no_other_minor_than_its_headers():
    decision = Decision(
        facts(toolkit("pip wheels", (13, 5), headers=False), cuda=(13, 0), toolkit_pin="13.0.3")
    )
    assert decision.problems == ["toolkit-parts-mismatch"]
    assert "'cuda-toolkit[nvcc,cccl,profiler]==13.0.3'" in decision.plan.problems[0].fix


def test_the_linker_gets_the_cudart_that_torch_bundles():
    bundled = {"libcudart-e409450e.so.11.0": "/site/torch/lib/libcudart-e409450e.so.11.0"}
    machine = facts(
        toolkit("conda", (11, 8)), cuda=(11, 7), requirement=torch((11, 7), bundled_libraries=bundled)
    )
    decision = Decision(machine)
    assert decision.sources["lib64/libcudart.so"] == "/site/torch/lib/libcudart-e409450e.so.11.0"
    assert decision.plan.protected_libraries == ()


def test_preloads_come_in_dependency_order_and_leave_nccl_alone():
    names = (
        "libcusparse.so.12",
        "libnccl.so.2",
        "libcudnn_adv.so.9",
        "libcudnn_ops.so.9",
        "libnvJitLink.so.12",
    )
    wheels = replace(runtime("/w", (12, 8)), libraries={name: name for name in names})
    protected = Decision(facts(wheels={12: wheels})).plan.protected_libraries
    assert protected == ("libnvJitLink.so.12", "libcusparse.so.12", "libcudnn_ops.so.9", "libcudnn_adv.so.9")


@pytest.mark.parametrize(("users_nccl", "ahead"), [(False, "/w/lib:/w/nccl/lib"), (True, "/w/lib")])
def test_the_load_path_has_no_bare_names_and_leaves_a_users_nccl_ahead(users_nccl, ahead):
    wheels = runtime("/w", (12, 8))
    wheels = replace(wheels, libraries={**wheels.libraries, "libnccl.so.2": "/w/nccl/lib/libnccl.so.2"})
    decision = Decision(facts(toolkit("conda", (12, 8)), wheels={12: wheels}, users_nccl=users_nccl))
    edits = [(edit.mode, edit.value) for edit in decision.plan.edits if edit.variable == "LD_LIBRARY_PATH"]
    assert edits == [("prepend", ahead), ("append", f"{decision.plan.cuda_home}/lib64/runtime")]
    names = {name.rpartition("/")[2] for name in decision.sources if "/runtime/" in name}
    assert names == {"libcudart.so.12", "libnccl.so.2"}


@pytest.mark.parametrize(("driver", "winner"), [(None, "13.0"), ((13, 1), "13.0"), ((12, 6), "12.4")])
def test_with_no_torch_the_newest_that_the_driver_supports(driver, winner):
    toolkits = [toolkit("system", release) for release in ((12, 1), (13, 0), (12, 8), (12, 4))]
    assert Decision(facts(*toolkits, cuda=None, driver=Driver(driver))).winner == f"/system-{winner}"


def test_the_folders_name_ignores_how_the_process_was_started():
    machine = facts(toolkit("conda", (12, 8)))
    elsewhere = replace(
        machine,
        ninja=replace(machine.ninja, on_path=False),
        host=host(gcc(11)),
        driver=Driver((12, 8), (("A", (8, 0)),)),
    )
    upgraded = replace(machine, wheels={12: replace(machine.wheels[12], identity=("12.8.90",))})
    homes = [Decision(each).plan.cuda_home for each in (machine, elsewhere, upgraded)]
    assert homes[0] == homes[1] != homes[2]


releases = st.sampled_from([(11, 8), (12, 1), (12, 4), (12, 8), (13, 0), (13, 5)])
flags = {"whole": st.booleans(), "cccl": st.booleans()}


@given(st.lists(st.builds(toolkit, st.sampled_from(ORIGINS), releases, **flags), max_size=6), releases)
def test_any_machine_gets_reasons_and_at_most_one_fitting_toolkit(toolkits, cuda):
    decision = Decision(facts(*toolkits, cuda=cuda))
    plan, chosen = decision.plan, [each for each in decision.plan.candidates if each.chosen]
    assert len(plan.candidates) == len(toolkits) and all(each.reason for each in plan.candidates)
    assert [each.version.split(".")[0] for each in chosen] in ([], [str(cuda[0])])
    assert plan.ok or (plan.problems and all(problem.fix for problem in plan.problems))
    assert chosen or not decision.values
    assert "stubs" not in decision.values.get("LD_LIBRARY_PATH", "") + decision.values.get("LD_RUN_PATH", "")


@pytest.mark.parametrize(
    ("whole", "where", "supplied"),
    [(True, "system_addons", False), (False, "named_addons", False), (False, "system_addons", True)],
)
def test_the_users_own_cudnn_is_not_hidden(whole, where, supplied):
    wheels = runtime("/w", (12, 8), "cudnn.h")
    wheels = replace(wheels, libraries={**wheels.libraries, "libcudnn.so.9": "/w/lib/libcudnn.so.9"})
    decision = Decision(
        facts(toolkit("conda", (12, 8), whole=whole), wheels={12: wheels}, **{where: ("cudnn",)})
    )
    assert ["include/cudnn.h" in decision.sources, "lib64/libcudnn.so" in decision.sources] == [supplied] * 2
