"""What `cudafix install` plans to get."""

from dataclasses import replace

import pytest

from cudafix._choose.missing import needs
from cudafix._model.facts import Files, PythonHeaders
from cudafix._probe.libstdcxx import gcc_of
from unit.facts import FRAGILE_PYBIND, Decision, facts, gcc, host, toolkit, torch


def plan(machine, *headers):
    return {
        need.kind: (need.source, *need.releases[:1]) for need in needs(Decision(machine).decision, headers)
    }


def test_nothing_is_missing():
    assert plan(facts(toolkit("conda", (12, 4)))) == {}


@pytest.mark.parametrize(
    ("cuda", "fragile", "default", "nvcc", "new_gcc"),
    [
        ((13, 2), False, 12, ("PyPI", (13, 2)), None),
        ((12, 6), False, 12, ("conda-forge", (12, 6)), None),
        ((12, 1), True, 11, ("conda-forge", (12, 1)), None),
        ((12, 1), True, 12, ("conda-forge", (12, 2)), None),
        ((12, 4), False, 14, ("conda-forge", (12, 8)), None),
        ((12, 8), False, 15, ("conda-forge", (12, 8)), 12),
        ((12, 1), True, None, ("conda-forge", (12, 1)), 11),
    ],
)
def test_the_compilers_follow_from_torch_and_the_host(cuda, fragile, default, nvcc, new_gcc):
    wanted = plan(
        facts(
            cuda=cuda,
            requirement=torch(cuda, conflicts=FRAGILE_PYBIND if fragile else ()),
            host=host(default and gcc(default)),
        )
    )
    assert (wanted["nvcc"], wanted["cccl"][1]) == (nvcc, cuda)
    assert wanted.get("gcc") == (new_gcc and ("conda-forge", (new_gcc,)))


def test_a_torch_from_conda_gets_condas_headers_for_the_libraries_that_it_has():
    names = ("libcudart.so.12", "libcublas.so.12", "libcusparse.so.12", "libcusolver.so.11")
    conda = Files(libraries={name: f"/conda/lib/{name}" for name in names})
    wanted = needs(Decision(facts(wheels={12: conda}, libraries_from_conda=True)).decision, ["cufft.h"])
    sources = {name: need.source for need in wanted for name in need.components}
    assert [sources[name] for name in ("cudart", "cublas", "cufft")] == ["conda-forge", "conda-forge", "PyPI"]


def test_cuda_10_has_no_download():
    assert plan(facts(cuda=(10, 2))) == {}
    assert "cudafix install" not in Decision(facts(cuda=(10, 2))).plan.problems[0].fix


def test_python_headers_ninja_and_a_header_by_name():
    machine = facts(toolkit("conda", (12, 8)), ninja=None)
    machine = replace(machine, python_headers=PythonHeaders(found=False))
    assert list(plan(machine, "nvml.h")) == ["component", "python", "ninja"]
    assert [problem.fix[:15] for problem in Decision(machine).plan.problems] == ["cudafix install"] * 2


@pytest.mark.parametrize(("newest", "major"), [(25, 8), (29, 11), (30, 12), (31, 12), (36, 15)])
def test_the_newest_gcc_for_a_libstdcxx(newest, major):
    assert gcc_of(b"GLIBCXX_3.4.9\0GLIBCXX_3.4.%d\0" % newest) == major
