"""conda-forge as a source: which of its packages meet each need."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
from pathlib import Path

from .._catalog.components import BY_NAME, CONDA_HEADERS
from .._catalog.releases import FIRST_SPLIT_CONDA_COMPILER
from .._choose.missing import Need
from .._model.interpreter import Interpreter
from .._model.versions import Version, dotted, numbers
from .._probe.libstdcxx import newest_gcc_that_loads
from .channel import Channel, Package
from .source import NotFound


class CondaForge:
    def __init__(self, python: Interpreter, channel: Channel) -> None:
        self._python, self._channel = python, channel

    def fetch(self, need: Need, folder: str) -> tuple[Version, list[str]]:
        choosers = {"gcc": self._gcc, "headers": self._headers, "ccache": self._ccache}
        choosers["component"] = self._headers if set(need.components) <= {*CONDA_HEADERS} else self._tool
        release, packages = choosers.get(need.kind, self._first_release)(need)
        for package in packages:
            self._channel.unpack(package, folder)
        if need.kind == "gcc":
            _finish_gcc(folder)
        elif need.kind == "python":
            _keep_only_headers(folder)
        return release, [package["file"] for package in packages]

    def _names(self, need: Need, release: Version) -> tuple[list[str], list[str]]:
        """The packages that are needed, and those that only some builds use."""
        platform = self._channel.platform
        if need.kind == "python":
            return ["python"], []
        if need.kind == "cccl":
            return [f"cuda-cccl_{platform}"], []
        backend = ["cuda-nvvm-tools", "cuda-crt-tools", f"cuda-crt-dev_{platform}"]
        if release < FIRST_SPLIT_CONDA_COMPILER:
            backend = ["cuda-nvcc-impl"]
        optional = [f"cuda-cudart-static_{platform}", f"cuda-driver-dev_{platform}"]
        return ["cuda-nvcc-tools", f"cuda-nvcc-dev_{platform}", *backend], optional

    def _first_release(self, need: Need) -> tuple[Version, list[Package]]:
        """The best release that has every needed package. Their dependencies would triple the size."""
        names = {name for release in need.releases for group in self._names(need, release) for name in group}
        build = ""
        if need.kind == "python":
            build = r"_cp\d+t$" if self._python.free_threaded else r"_(cpython|cp\d+)$"
        newest = {}
        for package in sorted(self._channel.find(sorted(names), with_dependencies=False), key=_age):
            if re.fullmatch(r"[\d.]+", package["version"]) and re.search(build, package["build"]):
                newest[package["name"], numbers(package["version"])[:2]] = package
        for release in need.releases:
            needed, optional = self._names(need, release)
            if all((name, release) in newest for name in needed):
                return release, list(
                    filter(None, (newest.get((name, release)) for name in needed + optional))
                )
        wanted = f"{self._names(need, need.releases[0])[0][0]} {dotted(need.releases[0])}"
        raise NotFound(f"{self._channel.url} has no {wanted}, nor a release that could stand in")

    def _headers(self, need: Need) -> tuple[Version, list[Package]]:
        """Libraries have version numbers of their own, so only the solver knows which belong to a release."""
        names = [CONDA_HEADERS[name].replace("PLATFORM", self._channel.platform) for name in need.components]
        for release in need.releases:
            with contextlib.suppress(NotFound):
                found = self._channel.find(
                    [*names, f"cuda-version={dotted(release)}"], with_dependencies=True
                )
                return release, [package for package in found if package["name"] in names]
        raise NotFound(f"{self._channel.url} has no {', '.join(names)} for CUDA {need.releases[0][0]}")

    def _tool(self, need: Need) -> tuple[Version, list[Package]]:
        """A tool reads the code of earlier releases too, so the first one from this release on serves."""
        name, release = BY_NAME[need.components[0]].wheel.replace("_", "-"), need.releases[0]
        found = sorted(self._channel.find([name], with_dependencies=False), key=_age, reverse=True)
        fitting = [package for package in found if numbers(package["version"]) >= release]
        if not fitting:
            raise NotFound(f"{self._channel.url} has no {name} {dotted(release)} or later")
        return release, [min(fitting, key=lambda package: numbers(package["version"])[:2])]

    def _ccache(self, need: Need) -> tuple[Version, list[Package]]:
        """With its libraries, which it finds beside itself."""
        packages = self._channel.find(["ccache>=4"], with_dependencies=True)
        version = next(package["version"] for package in packages if package["name"] == "ccache")
        return (*numbers(version), 0)[:2], packages

    def _gcc(self, need: Need) -> tuple[Version, list[Package]]:
        platform, ceiling = self._channel.platform, newest_gcc_that_loads(self._python.executable)
        majors = [major for (major,) in need.releases if major <= ceiling] or [need.releases[-1][0]]
        glibc = numbers(os.confstr("CS_GNU_LIBC_VERSION") or "")
        # Python 3.8's Python.h includes crypt.h, which the sysroot lacks.
        others = [f"sysroot_{platform}={'2.28' if glibc >= (2, 28) else '2.17'}", "libxcrypt"]
        for major in majors:
            with contextlib.suppress(NotFound):
                specs = [f"gxx_impl_{platform}={major}", *others]
                return (major, 0), self._channel.find(specs, with_dependencies=True)
        raise NotFound(f"{self._channel.url} can't supply g++ {majors[0]} with {' and '.join(others)}")


def _age(package: Package) -> tuple[Version, int, bool]:
    return numbers(package["version"]), package["build_number"], package["file"].endswith(".conda")


def _finish_gcc(prefix: str) -> None:
    # conda's gcc adds an -rpath to its install place, which would switch LD_RUN_PATH off.
    for specs in Path(prefix).glob("lib/gcc/*/*/specs"):
        specs.write_text(re.sub(r"-rpath [^\s}]+", "", specs.read_text()))
    for include in glob.glob(f"{glob.escape(prefix)}/*/sysroot/usr/include"):
        if not os.path.exists(f"{include}/crypt.h"):
            shutil.copy(f"{prefix}/include/crypt.h", include)


def _keep_only_headers(prefix: str) -> None:
    for entry in os.scandir(prefix):
        if entry.name != "include" and entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path)
