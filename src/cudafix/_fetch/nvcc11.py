"""nvcc 11.8, from NVIDIA's archives or else from Debian's package."""

from __future__ import annotations

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from .._cache.cleanup import remove
from .._catalog import archives
from .._catalog.layouts import OTHER_TOOLS, REQUIRED_TOOLS
from .._choose.missing import PYPI, Need
from .._model.facts import DOWNLOADED, Facts
from .._model.versions import Version
from .._output.notices import say
from .._probe.disk import Disk
from .._probe.locations import Location
from .._probe.reading import read
from .._probe.toolkit import inspect
from .secrets import without_secrets
from .source import FetchError, Source
from .unpack import unpack
from .web import as_url, web_for

_DEBIANS_OWN = "usr/lib/nvidia-cuda-toolkit"
_DEBIANS_PLACES = {
    **{f"usr/bin/{name}": f"bin/{name}" for name in (*REQUIRED_TOOLS, *OTHER_TOOLS)},
    **{f"{_DEBIANS_OWN}/{name}": name for name in ("bin/nvcc", "bin/crt/link.stub", "bin/crt/prelink.stub")},
    f"{_DEBIANS_OWN}/bin/cicc": "nvvm/bin/cicc",
    f"{_DEBIANS_OWN}/libdevice/libdevice.10.bc": "nvvm/libdevice/libdevice.10.bc",
}
# nvcc links these two by default. Only a far larger package has them, so the shared runtime stands in.
_STAND_INS = {"lib/libcudart_static.a": "INPUT(-lcudart)\n", "lib/libcudadevrt.a": "!<arch>\n"}


class Nvcc11:
    def __init__(self, facts: Facts, scratch: str, wheels: Source) -> None:
        self._machine, self._scratch, self._wheels = facts.python.machine, scratch, wheels
        self._web = web_for(facts.python, {})

    def fetch(self, need: Need, folder: str) -> tuple[Version, list[str]]:
        try:
            return archives.RELEASE, self._from_nvidia(folder)
        except FetchError as error:
            reason = without_secrets(str(error))
        remove(folder)
        size = (archives.DEBIAN[self._machine].size + archives.HEADERS_WHEEL_SIZE) / 1e6
        say(f"NVIDIA's archives failed ({reason}); getting Debian's package instead, {size:.0f} MB")
        try:
            return archives.RELEASE, self._from_debian(need, folder)
        except FetchError as error:
            advice = "CUDAFIX_NVIDIA_MIRROR or CUDAFIX_DEBIAN_MIRROR can name a copy"
            raise FetchError(
                f"no source has nvcc 11.8.\nNVIDIA: {reason}\nDebian: {error}\n{advice}"
            ) from None

    def _from_nvidia(self, folder: str) -> list[str]:
        server = os.environ.get("CUDAFIX_NVIDIA_MIRROR") or archives.NVIDIA_URL
        names = [
            self._get(server, archive, folder, lambda path: path.partition("/")[2] or None)
            for archive in archives.NVIDIA[self._machine]
        ]
        _try_out(folder)
        return names

    def _from_debian(self, need: Need, folder: str) -> list[str]:
        server = os.environ.get("CUDAFIX_DEBIAN_MIRROR") or _apts_mirror() or archives.DEBIAN_URL
        name = self._get(server, archives.DEBIAN[self._machine], folder, _DEBIANS_PLACES.get)
        wheel = tempfile.mkdtemp(dir=self._scratch)
        _, wheel_names = self._wheels.fetch(replace(need, source=PYPI, package=archives.HEADERS_WHEEL), wheel)
        for place in ("include", "nvvm/include", "nvvm/lib64"):
            shutil.move(f"{wheel}/nvidia/cuda_nvcc/{place}", f"{folder}/{place}")
        os.mkdir(f"{folder}/lib", 0o755)
        # Only an assembled toolkit is ever used, and that has a profile of its own.
        for place, text in {**_STAND_INS, "bin/nvcc.profile": ""}.items():
            Path(folder, place).write_text(text)
        _try_out(folder)
        return [name, *wheel_names]

    def _get(
        self, server: str, archive: archives.Archive, folder: str, place_of: Callable[[str], str | None]
    ) -> str:
        url = f"{as_url(server)}/{archive.path}"
        path = self._web.download(url, self._scratch, "sha256", archive.sha256, archive.size)
        unpack(path, folder, place_of)
        os.unlink(path)
        return os.path.basename(path)


def _try_out(folder: str) -> None:
    """Runs nvcc and ptxas, and compiles a kernel with cicc. That takes no host compiler."""
    toolkit = inspect(Disk(), Location(DOWNLOADED, folder, f"{folder}/bin/nvcc"), os.environ, (), None)
    if toolkit.fault or not toolkit.files.crt:
        reason = toolkit.fault.evidence if toolkit.fault else "it has no crt/ headers"
        raise FetchError(f"the trial compile failed: {reason}")


def _apts_mirror() -> str | None:
    files = ["/etc/apt/sources.list", *sorted(glob.glob("/etc/apt/sources.list.d/*"))]
    return debian_mirror_in("\n".join(map(read, files)))


def debian_mirror_in(sources: str) -> str | None:
    """The first address in apt's sources, of either format, that is a copy of Debian's main archive."""
    addresses = re.findall(r"(?mi)^[ \t]*(?:deb|uris:)[^#\n]*?\s(https?://\S+/debian)/?(?=\s|$)", sources)
    return next((each for each in addresses if "/linux/debian" not in each), None)  # That is Docker's.
