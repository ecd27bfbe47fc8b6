"""What torch requires, from its files read as text."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from dataclasses import replace

from ..._cache import roots
from ..._model.fault import Fault
from ..._model.requirement import Conflict, Requirement
from ..._probe.disk import Disk
from ..._probe.files import is_cuda_library

_ATEN_HEADERS = ("cublas_v2.h", "cusparse.h", "cusolverDn.h")  # ATen/cuda/CUDAContext.h includes these.
_FRAGILE_CAST = "caster.operator typename make_caster<T>::template cast_op_type<T>()"
_CAST_CONFLICT = Conflict("pybind11/cast.h", last_nvcc=(12, 1), first_gcc=12)


def requirement(disk: Disk) -> Requirement | None:
    folder = _torch_folder()
    found = parse_version_file(folder, disk.text(f"{folder}/version.py")) if folder else None
    if found is None:
        return None
    builder = disk.text(f"{folder}/utils/cpp_extension.py")
    checks = disk.text(f"{folder}/include/c10/util/C++17.h")
    archs = re.search(r"supported_arches = \[(.*?)\]", builder, re.S)
    needs_cxx20 = "-std=c++20" in builder  # gcc 9 and clang 9 don't know the flag.
    has_fragile_cast = _FRAGILE_CAST in disk.text(f"{folder}/include/pybind11/cast.h")
    bundled = filter(is_cuda_library, disk.names(f"{folder}/lib"))
    return replace(
        found,
        headers=_ATEN_HEADERS,
        tools=("ninja", "Python.h"),
        min_gcc=_lowest("__GNUC__", checks, 10 if needs_cxx20 else 5),
        min_clang=_lowest("__clang_major__", checks, 10 if needs_cxx20 else 4),
        conflicts=(_CAST_CONFLICT,) if has_fragile_cast else (),
        archs=tuple(re.findall(r"\d+\.\d\w?", archs[1])) if archs else (),
        accepts_native=bool(re.search(r"""== ['"]native['"]""", builder)),
        needs_lib64="extra_lib_dir" not in builder and found.version.startswith(("1.", "2.0.", "2.1.")),
        bundled_libraries={name: f"{folder}/lib/{name}" for name in bundled},
        can_write_builds=roots.is_writable(os.path.join(roots.cache_folder(), "torch_extensions")),
        damage=_damage(found.folder, builder),
    )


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


def _torch_folder() -> str | None:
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
