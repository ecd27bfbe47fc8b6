"""What torch's files say, read as text."""

from __future__ import annotations

import importlib.util
import os
import re
import sys

from .._model import Torch
from .disk import Disk
from .files import is_cuda_library

_FRAGILE_CAST = "caster.operator typename make_caster<T>::template cast_op_type<T>()"


def find_torch(disk: Disk) -> Torch | None:
    folder = _torch_folder()
    if folder is None:
        return None
    torch = parse_version_file(folder, disk.text(f"{folder}/version.py"))
    if torch is None:
        return None
    builder = disk.text(f"{folder}/utils/cpp_extension.py")
    checks = disk.text(f"{folder}/include/c10/util/C++17.h")
    archs = re.search(r"supported_arches = \[(.*?)\]", builder, re.S)
    needs_cxx20 = "-std=c++20" in builder  # gcc 9 and clang 9 don't know the flag.
    return torch.replace(
        bundled={n: f"{folder}/lib/{n}" for n in disk.names(f"{folder}/lib") if is_cuda_library(n)},
        known_archs=tuple(re.findall(r"\d+\.\d\w?", archs[1])) if archs else (),
        knows_native=bool(re.search(r"""== ['"]native['"]""", builder)),
        needs_lib64="extra_lib_dir" not in builder and torch.version.startswith(("1.", "2.0.", "2.1.")),
        min_gcc=_lowest("__GNUC__", checks, 10 if needs_cxx20 else 5),
        min_clang=_lowest("__clang_major__", checks, 10 if needs_cxx20 else 4),
        fragile_pybind=_FRAGILE_CAST in disk.text(f"{folder}/include/pybind11/cast.h"),
        uses_baton="FileBaton(" in builder,
        ninja_edited=bool(re.search(r"""command = \[['"]ninja['"], *['"]--v(ersion)?['"]""", builder)),
    )


def parse_version_file(folder: str, text: str) -> Torch | None:
    values = dict(re.findall(r"""(?m)^(\w+)(?::[^=\n]*)? *= *['"]([^'"]*)['"]""", text))
    if "__version__" not in values:
        return None
    cuda = re.match(r"(\d+)\.(\d+)", values.get("cuda", ""))
    release = (int(cuda[1]), int(cuda[2])) if cuda else None
    return Torch(folder, values["__version__"], release, rocm=bool(values.get("hip")))


def compiled_archs(torch: Torch) -> list[str]:
    """The architectures that torch has kernels for, such as sm_80 and compute_90. Reads 30 MB."""
    try:
        with open(f"{torch.path}/lib/libtorch_python.so", "rb") as file:
            found = re.search(rb"sm_\d+\w?(?: (?:sm|compute)_\d+\w?)+\0", file.read())
    except OSError:
        return []
    return found[0][:-1].decode().split() if found else []


def _torch_folder() -> str | None:
    origin = getattr(sys.modules.get("torch"), "__file__", None)
    if not origin:
        try:
            spec = importlib.util.find_spec("torch")
        except (ImportError, ValueError):
            return None
        origin = spec and spec.origin
    return os.path.dirname(os.path.abspath(origin)) if origin else None


def _lowest(macro: str, checks: str, default: int) -> int:
    return max([default, *map(int, re.findall(rf"{macro} < (\d+)", checks))])
