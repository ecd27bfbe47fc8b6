"""Which toolkit wins, and what is made of it."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cudafix._catalog.conflicts import TORCH_CONFLICTS
from cudafix._model.facts import ORIGINS, Driver, Home, Shadow, Toolkit
from cudafix._model.fault import Fault
from cudafix._model.plan import ALWAYS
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
    assert (decision.plan.cuda_home, decision.notices) == ("/cuda/", [])
    assert not {"CUDA_HOME", "CUDA_PATH", "CUDNN_HOME", "CUDNN_PATH", "CC", "TORCH_CUDA_ARCH_LIST"} & set(
        decision.values
    )
    assert decision.sources["include/cudnn.h"] == "/wheels/include/cudnn.h"
    assert "include/cuda_runtime.h" not in decision.sources


@pytest.mark.parametrize(
    ("home", "changes"),
    [
        (Home("/my cuda"), {}),
        (Home("/cuda", cudart_in="lib"), {"requirement": torch((12, 8), needs_lib64=True)}),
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


def test_preloads_come_in_dependency_order():
    names = (
        "/w/libcudnn_adv.so.9",
        "/w/libcudnn_ops.so.9",
        "/w/libcudnn_graph.so.9",
        "/w/libnvJitLink.so.12",
    )
    shadows = tuple(Shadow(name, f"/old{name}", (1, 0)) for name in names)
    assert Decision(facts(shadows=shadows)).plan.preloads == names[::-1]


def test_an_assembled_toolkit_puts_only_the_runtime_on_the_load_path():
    wheels = runtime("/w", (12, 8))
    wheels = replace(wheels, libraries={**wheels.libraries, "libcudnn_graph.so.9": "/w/libcudnn_graph.so.9"})
    decision = Decision(facts(toolkit("conda", (12, 8)), wheels={12: wheels}))
    (folder,) = decision.folders
    inside = decision.values["LD_LIBRARY_PATH"][len(folder.path) + 1 :]
    assert [name for name in {**folder.entries, **folder.extras} if name.startswith(inside + "/")] == [
        f"{inside}/libcudart.so.12"
    ]


@pytest.mark.parametrize("home", [Home("/cuda"), Home("/cuda", cudart_in="lib", has_headers=False)])
def test_the_toolkit_in_use_stays_even_beside_wheels_of_the_exact_minor(home):
    in_use = toolkit("PATH", (12, 4), home=home)
    machine = facts(
        toolkit("pip wheels", (12, 8)), in_use, home_in_use="/cuda", toolkit_behind={"PATH": in_use}
    )
    decision = Decision(machine)
    assert (decision.values["CUDA_HOME"], decision.notices) == ("/cuda", [])
    assert {c.mode for c in decision.plan.changes if c.variable.endswith("PATH")} == {"append"}
    assert decision.values["LD_LIBRARY_PATH"].endswith("/empty") and "CUDA_PATH" not in decision.values
    assert ("include/cuda_runtime.h" in decision.sources) == (not home.has_headers)


@pytest.mark.parametrize(("linker_finds_cudart", "stays"), [(True, True), (False, False)])
def test_a_home_that_works_by_the_users_own_search_paths(linker_finds_cudart, stays):
    bare = toolkit("CUDA_HOME", (12, 8), home=Home("/cuda", cudart_in="", has_headers=False), headers=False)
    decision = Decision(facts(bare, linker_finds_cudart=linker_finds_cudart, compiler_finds_runtime=True))
    assert (decision.plan.cuda_home == "/cuda") == stays


@pytest.mark.parametrize(
    ("loadable", "run_path"),
    [
        ({"libcudart.so.12": "/sys/libcudart.so.12", "libcudnn.so.9": "/sys/libcudnn.so.9"}, None),
        ({"libcudart.so.12": "/sys/libcudart.so.12"}, "/w/cudnn"),
        ({}, "/CUDA_HOME-12.8/lib:/w/cudnn"),
    ],
)
def test_a_working_toolkit_gets_a_run_path_only_for_links_that_need_one(loadable, run_path):
    wheels = runtime("/w", (12, 8))
    wheels = replace(wheels, libraries={**wheels.libraries, "libcudnn.so.9": "/w/cudnn/libcudnn.so.9"})
    machine = facts(toolkit("CUDA_HOME", (12, 8), whole=True), wheels={12: wheels}, loadable=loadable)
    decision = Decision(machine)
    assert decision.during("link").get("LD_RUN_PATH") == run_path
    assert not any("LD_RUN_PATH" in decision.during(scope) for scope in ALWAYS)


@pytest.mark.parametrize("variable", ["CUDACXX", "PYTORCH_NVCC"])
@pytest.mark.parametrize(
    ("release", "value"), [((12, 4), None), ((13, 0), "ccache /CUDA_HOME-12.8/bin/nvcc")]
)
def test_an_nvcc_that_a_variable_names_is_replaced_only_if_it_does_not_fit(variable, release, value):
    chosen, other = toolkit("CUDA_HOME", (12, 8), whole=True), toolkit(variable, release, whole=True)
    env = {"CUDA_HOME": chosen.path, variable: f"ccache {other.nvcc.path}"}
    decision = Decision(facts(chosen, other, env=env, toolkit_behind={variable: other}))
    assert (decision.plan.ok, decision.values.get(variable), len(decision.notices)) == (
        True,
        value,
        bool(value),
    )


def test_a_cuda_path_of_another_major_is_left_for_its_own_users():
    other = toolkit("CUDA_PATH", (11, 8), whole=True)
    machine = facts(other, toolkit("conda", (12, 8)), env={"CUDA_PATH": other.path}, home_in_use=other.path)
    decision = Decision(replace(machine, toolkit_behind={"CUDA_PATH": other, "CUDA_HOME": other}))
    assert "CUDA_HOME" in decision.values and "CUDA_PATH" not in decision.values


def test_an_nvcc_that_fails_in_torchs_headers_loses_or_is_not_ok():
    requirement = torch((13, 0), conflicts=TORCH_CONFLICTS)
    too_new = toolkit("CUDA_HOME", (13, 3), whole=True)
    alone = Decision(facts(too_new, cuda=(13, 0), requirement=requirement))
    assert (alone.plan.ok, alone.problems) == (False, ["torch-header-conflict"])
    assert alone.plan.problems[0].fix.startswith("cudafix install")
    both = Decision(facts(too_new, toolkit("pip wheels", (13, 0)), cuda=(13, 0), requirement=requirement))
    assert (both.plan.ok, both.plan.cuda_version) == (True, "13.0")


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
