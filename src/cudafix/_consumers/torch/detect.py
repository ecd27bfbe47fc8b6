"""What torch requires, from its files read as text."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from dataclasses import replace

from ..._cache import roots
from ..._catalog.conflicts import FIRST_COMPILERS, TORCH_CONFLICTS
from ..._model.fault import Fault
from ..._model.interpreter import Interpreter
from ..._model.requirement import Requirement
from ..._model.versions import Version
from ..._probe.disk import Disk
from ..._probe.files import is_cuda_library
from ..._probe.interpreter import this_interpreter
from ..._probe.reading import read

_ATEN_HEADERS = ("cublas_v2.h", "cusparse.h", "cusolverDn.h")  # ATen/cuda/CUDAContext.h includes these.


def require(otherwise: Requirement, python: Interpreter, disk: Disk) -> Requirement:
    folder = _torch_folder(python)
    found = parse_version_file(folder, disk.text(f"{folder}/version.py")) if folder else None
    if found is None:
        return otherwise
    # conda's torch keeps its headers in the prefix.
    includes = (f"{folder}/include", os.path.normpath(f"{folder}/../../../../include"))

    def header(name: str) -> str:
        return disk.text(next(filter(disk.exists, (f"{top}/{name}" for top in includes)), ""))

    builder, checks = disk.text(f"{folder}/utils/cpp_extension.py"), header("c10/util/C++17.h")
    archs = re.search(r"supported_arches = \[(.*?)\]", builder, re.S)
    standard = max(map(int, re.findall(r"__cplusplus < (\d+)", header("ATen/ATen.h"))), default=0)
    first_gcc, first_clang = FIRST_COMPILERS[max([201402, *(s for s in FIRST_COMPILERS if s <= standard)])]
    bundled, cache = filter(is_cuda_library, disk.names(f"{folder}/lib")), roots.cache_folder()
    return replace(
        found,
        headers=_ATEN_HEADERS if found.cuda else (),
        tools=("ninja", "Python.h"),
        cxx_standard=standard // 100 % 100 or 14,
        min_gcc=_lowest("__GNUC__", checks, first_gcc),
        min_clang=_lowest("__clang_major__", checks, first_clang),
        max_gcc_in_setup_py=parse_gcc_bounds(builder),
        conflicts=tuple(each for each in TORCH_CONFLICTS if each.code in header(each.header)),
        archs=tuple(re.findall(r"\d+\.\d\w?", archs[1])) if archs else (),
        needs_lib64="extra_lib_dir" not in builder and found.version.startswith(("1.", "2.0.", "2.1.")),
        includes_cuda_home="conda_cuda_include" not in builder,
        takes_one_word_cxx="_shell_join(_wrap_compiler(" in builder or "['which', compiler]" in builder,
        bundled_libraries={name: f"{folder}/lib/{name}" for name in bundled},
        can_write_builds=bool(cache and roots.is_writable(f"{cache}/torch_extensions")),
        damage=_damage(found.folder, builder),
    )


def installed_version(folder: str | None = None) -> str | None:
    """Of the torch in `folder`, or else of the one that would be imported."""
    folder = folder or _torch_folder(this_interpreter())
    found = parse_version_file(folder, read(f"{folder}/version.py")) if folder else None
    return found.version if found else None


def parse_gcc_bounds(builder: str) -> dict[Version, int]:
    """The highest gcc for each CUDA release in torch's table, whose rows end in the first one refused."""
    table = builder.partition("\nCUDA_GCC_VERSIONS")[2].partition("}")[0]
    bounds: dict[Version, int] = {}
    for row in re.findall(r"'(\d+)\.(\d+)': .*\((\d+), (\d+)(?:, \d+)?\)\),", table):
        cuda_major, cuda_minor, gcc_major, gcc_minor = map(int, row)
        bounds[cuda_major, cuda_minor] = gcc_major if gcc_minor else gcc_major - 1
    return bounds


def parse_version_file(folder: str, text: str) -> Requirement | None:
    values = dict(re.findall(r"""(?m)^(\w+)(?::[^=\n]*)? *= *['"]([^'"]*)['"]""", text))
    if "__version__" not in values:
        return None
    found = Requirement("torch", values["__version__"], folder)
    cuda = re.match(r"(\d+)\.(\d+)", values.get("cuda", ""))
    if cuda:
        return replace(found, cuda=(int(cuda[1]), int(cuda[2])))
    evidence = f"torch {found.version} is a {'ROCm' if values.get('hip') else 'CPU'} build"
    return replace(found, no_cuda=Fault("torch-not-cuda-build", evidence))


def compiled_archs(folder: str) -> list[str]:
    """The architectures that torch has kernels for, such as sm_80 and compute_90. Reads 30 MB."""
    try:
        with open(f"{folder}/lib/libtorch_python.so", "rb") as file:
            found = re.search(rb"(sm_\d+\w?(?: (?:sm|compute)_\d+\w?)+)\0", file.read())
    except OSError:
        return []
    return found[1].decode().split() if found else []


def _torch_folder(python: Interpreter) -> str | None:
    if not python.is_running:
        folders = (f"{site}/torch" for site in python.sites)
        return next((folder for folder in folders if os.path.exists(f"{folder}/version.py")), None)
    origin = getattr(sys.modules.get("torch"), "__file__", None)
    if not origin:
        try:
            spec = importlib.util.find_spec("torch")
        except (ImportError, ValueError):
            return None
        origin = spec and spec.origin
    return os.path.dirname(os.path.abspath(origin)) if origin else None


def _damage(folder: str, builder: str) -> Fault | None:
    """A popular wrong fix for "ninja: build stopped" is to make torch skip the build."""
    if not re.search(r"""command = \[['"]ninja['"], *['"]--v(ersion)?['"]""", builder):
        return None
    evidence = f"{folder}/utils/cpp_extension.py was edited to run `ninja --version`, which builds nothing"
    return Fault("ninja-unavailable", evidence)


def _lowest(macro: str, checks: str, default: int) -> int:
    return max([default, *map(int, re.findall(rf"{macro} < (\d+)", checks))])
