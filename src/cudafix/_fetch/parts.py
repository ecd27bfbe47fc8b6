"""Downloads one missing part into a folder of its own, which a rename then puts into use."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from typing import TYPE_CHECKING

from packaging.requirements import Requirement

from .. import _store
from .._choose.missing import Need
from .._model import Facts
from .._probe.libstdcxx import newest_gcc_that_loads
from .._probe.parts import MANIFEST, RATTLER_KIND, count_files, part_name, rattler_folder
from . import conda, pypi
from .settings import Settings
from .web import Download, NotFound, Web

if TYPE_CHECKING:
    from .._model import Version

_RATTLER = "py-rattler>=0.25,<0.31"  # It has no stable interface yet.


class Fetcher:
    def __init__(self, settings: Settings, parts_folder: str, scratch: str) -> None:
        self._folder, self._scratch = parts_folder, scratch
        self._web = Web(settings)
        self._index = pypi.Index(self._web)
        self._channel = conda.Channel(settings, functools.lru_cache(None)(self._rattler), scratch)

    def fetch(self, need: Need, facts: Facts) -> None:
        if need.kind == "ninja":
            self._add_wheels("ninja", (1, 0), [self._index.best(Requirement("ninja"))])
        elif need.source == "PyPI":
            release = need.releases[0]
            wheels = self._index.toolkit_wheels(release, facts.toolkit_pin, need.extras, self._scratch)
            self._add_wheels(need.kind, release, wheels)
        elif need.kind == "gcc":
            self._add_conda("gcc", *self._gcc(need), finish=_finish_gcc)
        elif need.kind == "python":
            build = r"_cp\d+t$" if facts.python.abi else r"_(cpython|cp\d+)$"
            release, packages = self._channel.first_release(need.releases, lambda _: (["python"], []), build)
            self._add_conda("python", release, packages, finish=_keep_only_headers)
        else:
            packages_of = conda.nvcc_packages if need.kind == "nvcc" else conda.cccl_packages
            self._add_conda(need.kind, *self._channel.first_release(need.releases, packages_of))

    def _gcc(self, need: Need) -> tuple[Version, list[Download]]:
        ceiling = newest_gcc_that_loads()
        majors = [major for (major,) in need.releases if major <= ceiling] or [need.releases[-1][0]]
        glibc = tuple(map(int, re.findall(r"\d+", os.confstr("CS_GNU_LIBC_VERSION") or "")))
        sysroot = f"sysroot_{conda.platform()}={'2.28' if glibc >= (2, 28) else '2.17'}"
        for major in majors:
            try:
                # Python 3.8's Python.h includes crypt.h, which the sysroot lacks.
                specs = [f"gxx_impl_{conda.platform()}={major}", sysroot, "libxcrypt"]
                return (major, 0), self._channel.solve(specs)
            except NotFound:
                if major == majors[-1]:
                    raise
        raise AssertionError("there is always a major to try")

    def _rattler(self) -> str:
        return rattler_folder() or self._add_wheels(
            RATTLER_KIND, (0, 0), [self._index.best(Requirement(_RATTLER))]
        )

    def _add_wheels(self, kind: str, release: Version, wheels: list[Download]) -> str:
        def fill(folder: str) -> None:
            for wheel in wheels:
                path = self._web.download(wheel, self._scratch)
                pypi.unpack(path, folder)
                os.unlink(path)

        return self._add(kind, release, wheels, fill)

    def _add_conda(
        self,
        kind: str,
        release: Version,
        packages: list[Download],
        finish: Callable[[str], None] = lambda _: None,
    ) -> str:
        def fill(folder: str) -> None:
            self._channel.unpack([self._web.download(package, self._scratch) for package in packages], folder)
            finish(folder)

        return self._add(kind, release, packages, fill)

    def _add(self, kind: str, release: Version, items: list[Download], fill: Callable[[str], None]) -> str:
        final = os.path.join(self._folder, part_name(kind, release, [item.name for item in items]))
        staged = os.path.join(tempfile.mkdtemp(dir=self._scratch), "part")
        fill(staged)
        lines = [f"{count_files(staged)} files", *(item.name for item in items)]
        with open(os.path.join(staged, MANIFEST), "w") as manifest:
            manifest.writelines(f"{line}\n" for line in lines)
        # It was found missing, so a folder of this name is a damaged copy.
        with contextlib.suppress(FileNotFoundError):
            os.rename(final, _store.partial_path(staged))
        os.rename(staged, final)
        return final


def _finish_gcc(prefix: str) -> None:
    # conda's gcc adds an -rpath to its install place, which would switch LD_RUN_PATH off.
    for specs in glob.glob(f"{glob.escape(prefix)}/lib/gcc/*/*/specs"):
        with open(specs) as file:
            text = file.read()
        with open(specs, "w") as file:
            file.write(re.sub(r"-rpath [^\s}]+", "", text))
    for include in glob.glob(f"{glob.escape(prefix)}/*/sysroot/usr/include"):
        if not os.path.exists(f"{include}/crypt.h"):
            shutil.copy(f"{prefix}/include/crypt.h", include)


def _keep_only_headers(prefix: str) -> None:
    for entry in os.scandir(prefix):
        if entry.name != "include" and entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path)
