"""Machines as values, for the pure logic."""

from cudafix._choose.plan import choose
from cudafix._model import Compiler, Crt, Facts, Files, Home, Host, Ninja, Nvcc, Python, Toolkit, Torch
from cudafix._variables import KNOWN

ARCHS = ((7, 5), (8, 0), (8, 6), (9, 0))
TORCH_ARCHS = ("7.0", "7.5", "8.0", "8.6", "9.0", "9.0a", "10.0", "12.0")
MAX_GCC = {(11, 8): 11, (12, 1): 12, (12, 4): 13}


def runtime(root, release, *more):
    names = ("cuda_runtime.h", "cublas_v2.h", "cusparse.h", "cusolverDn.h", *more)
    soname = f"libcudart.so.{release[0]}"
    headers = {name: f"{root}/include/{name}" for name in names}
    return Files(headers=headers, libraries={soname: f"{root}/lib/{soname}"}, runtime=release)


def toolkit(origin, release, *, whole=False, headers=True, cccl=True, path=None, **changes):
    root = path or f"/{origin.replace(' ', '-')}-{release[0]}.{release[1]}"
    files = (runtime(root, release) if headers else Files()).replace(
        crt=Crt(
            {"math_functions.h": f"{root}/crt/math_functions.h"},
            max_gcc=MAX_GCC.get(release, 14),
            bare_math=("sinpi", "rsqrt"),
        ),
        cccl={"thrust": f"{root}/include/thrust"} if cccl else {},
        cccl_release=release,
    )
    nvcc = Nvcc(f"{root}/bin/nvcc", (*release, 1), {"nvvm/bin/cicc": f"{root}/cicc"}, ARCHS)
    return Toolkit(origin, root, nvcc, None, files, Home(root) if whole else None).replace(**changes)


def gcc(major, **changes):
    return Compiler(f"/usr/bin/gcc-{major}", f"/usr/bin/g++-{major}", "gcc", major).replace(**changes)


def host(default, *others, **named):
    return Host({"gcc": default, "c++": default, **named}, tuple(filter(None, (default, *others))))


def torch(cuda, **changes):
    return Torch("/site/torch", "2.9.1", cuda, known_archs=TORCH_ARCHS, min_gcc=9).replace(**changes)


def facts(*toolkits, cuda=(12, 8), **changes):
    return Facts(
        env={},
        torch=torch(cuda),
        toolkits=toolkits,
        wheels={cuda[0]: runtime("/wheels", cuda, "cudnn.h")} if cuda else {},
        host=host(gcc(12)),
        python=Python("/venv/bin/python", (3, 10), "/usr/include/python3.10"),
        ninja=Ninja("/usr/bin/ninja", on_path=True),
        system_installer="apt",
    ).replace(**changes)


class Decision:
    def __init__(self, machine):
        self.plan, self.folders = choose(machine, "/store")
        self.values = {name: value for name, _, value in self.plan.edits}
        assert self.values.keys() <= KNOWN  # setup() would overwrite the user's value of any other.
        self.problems = [problem.id for problem in self.plan.problems]
        self.winner = next((each.path for each in self.plan.candidates if each.chosen), None)
        self.sources = {
            name: entry.source for folder in self.folders for name, entry in folder.entries.items()
        }
