"""All that a package has to fit."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .._cache import downloads
from .._choose.archs import visible_gpus
from .._consumers.torch.detect import parse_version_file
from .._model.facts import Facts, Host
from .._model.interpreter import Interpreter
from .._model.requirement import Requirement
from .._model.versions import Version
from .._probe.disk import Disk
from .._probe.driver import find_driver
from .._probe.reading import read
from .elf import Library
from .loader import Loader
from .metadata import Package
from .names import is_torch_library


@dataclass(frozen=True)
class Environment:
    python: Interpreter
    installer: str  # "pip" or "uv"
    loader: Loader
    gpus: tuple[tuple[str, Version], ...]  # Name and capability.
    torch: Requirement | None  # None also where its libraries can't be read.
    torch_package: Package | None
    loaded_with_torch: Mapping[str, Library]  # By name.


def probe(python: Interpreter, env: Mapping[str, str], packages: Sequence[Package]) -> Environment:
    loader = Loader(python, env, (path for package in packages for path in package.libraries), _downloaded())
    torch_package, torch = _find_torch(packages)
    loaded = _loaded_with_torch(torch, loader) if torch else {}
    facts = Facts(env, Requirement(), python, (), {}, Host({}), None, driver=find_driver(Disk(), python, env))
    return Environment(
        python=python,
        installer="uv" if re.search(r"(?m)^uv = ", read(f"{python.prefix}/pyvenv.cfg")) else "pip",
        loader=loader,
        gpus=tuple(dict.fromkeys(visible_gpus(facts))),
        torch=torch if loaded else None,
        torch_package=torch_package,
        loaded_with_torch=loaded,
    )


def _downloaded() -> list[str]:
    """The library folders of what `cudafix install` has fetched, as for CuPy."""
    patterns = (f"{glob.escape(download.path)}/nvidia/*/lib" for download in downloads.find(Disk()))
    return [folder for pattern in patterns for folder in glob.glob(pattern)]


def _find_torch(packages: Sequence[Package]) -> tuple[Package | None, Requirement | None]:
    for package in packages:
        for path, inner_path in package.libraries.items():
            if inner_path.startswith("torch/lib/") and is_torch_library(os.path.basename(path)):
                folder = path[: -len(inner_path)] + "torch"
                return package, parse_version_file(folder, read(f"{folder}/version.py"))
    return None, None


def _loaded_with_torch(torch: Requirement, loader: Loader) -> dict[str, Library]:
    """Empty if any of torch's own libraries is damaged or absent: its symbols would seem to be missing."""
    paths = sorted(glob.glob(f"{glob.escape(torch.folder)}/lib/lib*.so"))
    own = [loader.library(path) for path in paths if is_torch_library(os.path.basename(path))]
    loaded = loader.with_dependencies(list(filter(None, own)))
    needed = {name for library in loaded.values() for name in library.needed if is_torch_library(name)}
    return loaded if all(own) and needed <= set(loaded) else {}
