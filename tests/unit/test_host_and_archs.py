from dataclasses import replace

import pytest

from cudafix._diagnose.checkup import unsupported_gpus
from cudafix._model.facts import Driver
from cudafix._model.plan import ARCHS, EXPORT, GUESS, JIT_CUDA, SETUP_CPP, SETUP_CUDA, START
from unit.facts import FRAGILE_PYBIND, Decision, facts, gcc, host, toolkit, torch

NVCC = toolkit("conda", (12, 4))  # Takes gcc up to 13.


@pytest.mark.parametrize(
    ("compilers", "env", "cc"),
    [
        (host(gcc(13), gcc(11)), {}, None),
        (host(gcc(14), gcc(11), gcc(13), gcc(8)), {}, "/usr/bin/gcc-13"),
        (host(gcc(8), gcc(11)), {}, "/usr/bin/gcc-11"),
        (host(None, gcc(11)), {}, "/usr/bin/gcc-11"),
        (host(gcc(14), gcc(13), mine=gcc(11)), {"CC": "mine", "CXX": "mine"}, None),
        (host(gcc(14), gcc(13)), {"NVCC_APPEND_FLAGS": "-allow-unsupported-compiler"}, None),
        (host(gcc(12), gcc(13)), {"CC": ""}, "/usr/bin/gcc-13"),
        (host(gcc(12), new=gcc(15)), {"NVCC_PREPEND_FLAGS": " -ccbin=new"}, "/usr/bin/gcc-12"),
    ],
)
def test_host_compiler(compilers, env, cc):
    decision = Decision(facts(NVCC, host=compilers, env=env))
    assert (decision.plan.ok, decision.during(JIT_CUDA).get("CC")) == (True, cc)
    assert bool(decision.notices) == bool(cc)
    assert not {"CC", "CXX"} & decision.during(START).keys()


@pytest.mark.parametrize(
    ("default", "env", "scopes"),
    [(14, {}, [START, EXPORT]), (14, {"CC": "mine"}, [EXPORT]), (8, {}, [EXPORT]), (13, {}, [])],
)
def test_plain_nvcc_gets_a_gxx_so_that_it_links_libstdcxx(default, env, scopes):
    decision = Decision(facts(NVCC, host=host(gcc(default), gcc(12), mine=gcc(12)), env=env))
    flags = {scope: decision.during(scope).get("NVCC_PREPEND_FLAGS") for scope in (START, EXPORT, JIT_CUDA)}
    assert {scope: value for scope, value in flags.items() if value} == dict.fromkeys(
        scopes, "-ccbin /usr/bin/g++-12"
    )


@pytest.mark.parametrize(
    ("default", "cause"),
    [(gcc(14), "host-compiler-too-new"), (gcc(8), "host-compiler-too-old"), (None, "cxx-missing")],
)
def test_no_acceptable_compiler(default, cause):
    decision = Decision(facts(NVCC, host=host(default)))
    assert (decision.plan.ok, decision.problems) == (False, [cause])
    assert decision.plan.problems[0].fix.startswith("cudafix install")


def test_only_the_setting_that_fails_is_replaced():
    env = {"CC": "new", "CXX": "ccache g++"}
    decision = Decision(facts(NVCC, host=host(gcc(12), new=gcc(15), **{"ccache g++": gcc(12)}), env=env))
    assert ("CC" in decision.values, "CXX" in decision.values) == (True, False)


@pytest.mark.parametrize(("bounds", "in_setup_py"), [({}, None), ({(12, 4): 13}, "/usr/bin/g++-13")])
def test_a_new_cxx_is_replaced_only_where_torch_refuses_it(bounds, in_setup_py):
    compilers, requirement = host(gcc(15), gcc(13), mine=gcc(13)), torch((12, 8), max_gcc_in_setup_py=bounds)
    decision = Decision(facts(NVCC, host=compilers, env={"CC": "mine"}, requirement=requirement))
    scopes = (START, EXPORT, JIT_CUDA, SETUP_CPP, SETUP_CUDA)
    assert [decision.during(scope).get("CXX") for scope in scopes] == [None] * 4 + [in_setup_py]


@pytest.mark.parametrize("one_word", [True, False])
def test_a_cxx_of_several_words_moves_into_a_script_only_for_a_torch_that_needs_it(one_word):
    compilers = host(gcc(12), **{"ccache g++": gcc(12, words=("/bin/ccache", "g++"))})
    requirement = torch((12, 8), takes_one_word_cxx=one_word)
    decision = Decision(facts(NVCC, host=compilers, env={"CXX": "ccache g++"}, requirement=requirement))
    assert ("exec /bin/ccache g++" in decision.sources.get("bin/g++", "")) == one_word
    assert ("CXX" in decision.during(JIT_CUDA), "CXX" in decision.during(EXPORT)) == (one_word, False)


def test_a_toolkit_that_takes_this_gcc_beats_an_earlier_one_that_does_not():
    assert Decision(facts(NVCC, toolkit("system", (12, 9)), host=host(gcc(14)))).winner == "/system-12.9"


def test_the_pair_that_fails_in_pybind11():
    machine = facts(
        toolkit("conda", (12, 1)), cuda=(12, 1), requirement=torch((12, 1), conflicts=FRAGILE_PYBIND)
    )
    assert (Decision(machine).plan.ok, Decision(machine).problems) == (True, ["host-compiler-too-new"])
    assert Decision(replace(machine, host=host(gcc(12), gcc(11)))).values["CC"] == "/usr/bin/gcc-11"


def gpus(*capabilities, cuda=(12, 8)):
    return Driver(cuda, tuple(("GPU", capability) for capability in capabilities))


@pytest.mark.parametrize(
    ("driver", "given", "visible", "expected"),
    [
        (Driver(), None, None, "8.0;9.0+PTX"),
        (gpus((8, 6)), None, None, None),
        (gpus((8, 6)), None, "", "8.6+PTX"),
        (gpus((8, 6)), None, "-1", "8.6+PTX"),
        (gpus((8, 6), cuda=(11, 4)), None, None, "8.6+PTX"),
        (gpus((12, 0), (8, 0)), None, None, "8.0;9.0+PTX"),
        (Driver((12, 8), None), None, None, None),
        (gpus((8, 6)), "native", None, None),
        (Driver(), "8.0 8.6+PTX", None, None),
        (Driver(), "Ampere;9.0a", None, None),
        (Driver(), "8.0,8.6", None, "8.0;8.6"),
        (Driver(), "sm_86", None, "8.6"),
        (Driver(), "5.0;7.0;7.5;9.0;10.1;12.0+PTX", None, "7.5;9.0+PTX"),
        (Driver(), "6.0;7.0;7.2;8.6", None, "7.5;8.6"),
        (Driver(), "6.1+PTX", None, "7.5+PTX"),
        (gpus((8, 6)), "6.1", None, "8.6+PTX"),
        (gpus((6, 1), (8, 6)), None, "1", None),
        (gpus((7, 5), (12, 0)), None, "1", "9.0+PTX"),
        (gpus((6, 1), (8, 6)), None, "", "8.6+PTX"),
        (replace(gpus((12, 0), (8, 6)), uuids=("GPU-aa", "GPU-bb")), None, "GPU-b", None),
    ],
)
def test_arch_list(driver, given, visible, expected):
    env = {"TORCH_CUDA_ARCH_LIST": given, "CUDA_VISIBLE_DEVICES": visible}
    decision = Decision(facts(NVCC, driver=driver, env={k: v for k, v in env.items() if v is not None}))
    in_builds = decision.during(ARCHS if given not in (None, "native") else GUESS)
    assert in_builds.get("TORCH_CUDA_ARCH_LIST") == expected
    assert "TORCH_CUDA_ARCH_LIST" not in decision.during(START)


@pytest.mark.parametrize(("given", "exported"), [("9.0f;8.6f", None), ("5.0;8.6f;9.0a", "8.6f;9.0a")])
def test_other_builds_keep_the_suffixes_that_torch_does_not_know(given, exported):
    decision = Decision(facts(NVCC, env={"TORCH_CUDA_ARCH_LIST": given}))
    assert decision.during(EXPORT).get("TORCH_CUDA_ARCH_LIST") == exported
    assert "f" not in decision.during(ARCHS)["TORCH_CUDA_ARCH_LIST"]


def test_an_old_gpu_and_an_old_driver_are_named_but_do_not_stop_a_build():
    decision = Decision(facts(NVCC, driver=gpus((6, 1), cuda=(11, 4))))
    assert (decision.plan.ok, decision.problems) == (True, ["unsupported-gpu-arch", "driver-too-old"])


@pytest.mark.parametrize(
    ("capability", "built", "supported"),
    [
        ((8, 9), "sm_86", True),
        ((9, 0), "sm_86", False),
        ((9, 0), "compute_86", True),
        ((7, 0), "sm_75", False),
    ],
)
def test_whether_torch_has_kernels_for_a_gpu(capability, built, supported):
    assert (unsupported_gpus(facts(driver=gpus(capability)), [built]) == []) == supported
