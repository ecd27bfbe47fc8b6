"""Machines as values, for the pure logic."""

from dataclasses import replace

from cudafix._catalog.conflicts import TORCH_CONFLICTS
from cudafix._choose.decision import choose
from cudafix._model.facts import Compiler, Crt, Facts, Files, Home, Host, Ninja, Nvcc, Toolkit
from cudafix._model.interpreter import Interpreter
from cudafix._model.requirement import Requirement
from cudafix._pipeline import plan_of

FRAGILE_PYBIND = (TORCH_CONFLICTS[0],)
ATEN_HEADERS = ("cublas_v2.h", "cusparse.h", "cusolverDn.h")
ARCHS = ((7, 5), (8, 0), (8, 6), (9, 0))
TORCH_ARCHS = ("7.0", "7.5", "8.0", "8.6", "9.0", "9.0a", "10.0", "12.0")
MAX_GCC = {(11, 8): 11, (12, 1): 12, (12, 4): 13}


def runtime(root, release, *more):
    names = ("cuda_runtime.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h", *more)
    soname = f"libcudart.so.{release[0]}"
    headers = {name: f"{root}/include/{name}" for name in names}
    return Files(headers=headers, libraries={soname: f"{root}/lib/{soname}"}, runtime=release)


def toolkit(origin, release, *, whole=False, home=None, headers=True, cccl=True, path=None, **changes):
    root = path or f"/{origin.replace(' ', '-')}-{release[0]}.{release[1]}"
    files = replace(
        runtime(root, release) if headers else Files(),
        crt=Crt(
            {"math_functions.h": f"{root}/crt/math_functions.h"},
            max_gcc=MAX_GCC.get(release, 14),
            bare_math=("sinpi", "rsqrt"),
        ),
        cccl={"thrust": f"{root}/include/thrust"} if cccl else {},
        cccl_release=release,
    )
    nvcc = Nvcc(f"{root}/bin/nvcc", (*release, 1), {"nvvm/bin/cicc": f"{root}/cicc"}, ARCHS)
    return replace(
        Toolkit(origin, root, nvcc, None, files, (home or Home(root),) if whole or home else ()), **changes
    )


def gcc(major, **changes):
    return replace(Compiler(f"/usr/bin/gcc-{major}", f"/usr/bin/g++-{major}", "gcc", major), **changes)


def host(default, *others, **named):
    return Host({"gcc": default, "c++": default, **named}, tuple(filter(None, (default, *others))))


def torch(cuda, **changes):
    needs = {"headers": ATEN_HEADERS, "tools": ("ninja", "Python.h"), "archs": TORCH_ARCHS, "min_gcc": 9}
    return Requirement("torch", "2.9.1", "/site/torch", cuda, **{**needs, **changes})


def facts(*toolkits, cuda=(12, 8), **changes):
    in_use = next((each for each in toolkits if each.origin == "CUDA_HOME"), None)
    if in_use:
        home = in_use.homes[0].path if in_use.homes else in_use.path
        changes = {"home_in_use": home, "toolkit_behind": {"CUDA_HOME": in_use}, **changes}
    return replace(
        Facts(
            env={},
            requirement=torch(cuda) if cuda else Requirement(),
            toolkits=toolkits,
            wheels={cuda[0]: runtime("/wheels", cuda, "cudnn.h")} if cuda else {},
            host=host(gcc(12)),
            python=Interpreter("/venv/bin/python", (3, 10), "/venv", "/usr", "/usr/include/python3.10"),
            ninja=Ninja("/usr/bin/ninja", on_path=True),
            system_installer="apt",
        ),
        **changes,
    )


class Decision:
    def __init__(self, machine):
        self.decision = choose(machine, "/store")
        self.plan, self.folders = plan_of(self.decision), self.decision.folders
        self.values = {change.variable: change.value for change in self.plan.changes}
        self.notices = [change.notice for change in self.plan.changes if change.notice]
        assert all(bool(change.cures) == bool(change.why) for change in self.plan.changes)
        harmless = {change.variable for change in self.plan.changes if not change.cures}
        assert harmless <= {"CUDA_HOME", "PATH", "LD_LIBRARY_PATH"}
        self.problems = [problem.id for problem in self.plan.problems]
        self.winner = next((each.path for each in self.plan.candidates if each.chosen), None)
        self.sources = {
            name: entry.source for folder in self.folders for name, entry in folder.entries.items()
        }

    def during(self, scope):
        return {change.variable: change.value for change in self.plan.changes_in(scope)}
