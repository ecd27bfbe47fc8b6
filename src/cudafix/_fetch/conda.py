"""Finds and unpacks conda-forge packages, through py-rattler."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .._model import dotted
from .settings import FetchError, Settings
from .web import Download, NotFound, without_secrets

if TYPE_CHECKING:
    from .._model import Version

_CHILD = os.path.join(os.path.dirname(__file__), "rattler_child.py")
_TIMEOUT_SECONDS = 900


def platform() -> str:
    machine = os.uname().machine
    return "linux-64" if machine == "x86_64" else f"linux-{machine}"


def nvcc_packages(release: Version) -> tuple[list[str], list[str]]:
    """Those that nvcc needs, and those that only some builds do. Their dependencies would triple the size."""
    backend = ["cuda-nvvm-tools", "cuda-crt-tools", f"cuda-crt-dev_{platform()}"]
    needed = [
        "cuda-nvcc-tools",
        f"cuda-nvcc-dev_{platform()}",
        *(backend if release >= (12, 2) else ["cuda-nvcc-impl"]),
    ]
    return needed, [f"cuda-cudart-static_{platform()}", f"cuda-driver-dev_{platform()}"]


def cccl_packages(_release: Version) -> tuple[list[str], list[str]]:
    return [f"cuda-cccl_{platform()}"], []


class Channel:
    def __init__(self, settings: Settings, rattler_folder: Callable[[], str], scratch: str) -> None:
        self._settings, self._rattler_folder, self._scratch = settings, rattler_folder, scratch

    def first_release(
        self,
        releases: Sequence[Version],
        packages: Callable[[Version], tuple[list[str], list[str]]],
        build: str = "",
    ) -> tuple[Version, list[Download]]:
        """The first of `releases` for which the channel has every needed package, without dependencies."""
        names = sorted({name for release in releases for group in packages(release) for name in group})
        newest: dict[tuple[str, Version], dict[str, Any]] = {}
        for record in sorted(self._records(names, solve=False), key=_age):
            if re.fullmatch(r"[\d.]+", record["version"]) and re.search(build, record["build"]):
                newest[record["name"], _age(record)[0][:2]] = record
        for release in releases:
            needed, optional = packages(release)
            if all((name, release) in newest for name in needed):
                found = (newest.get((name, release)) for name in (*needed, *optional))
                return release, [self._download(record) for record in found if record]
        wanted = f"{packages(releases[0])[0][0]} {dotted(releases[0])}"
        raise NotFound(
            f"{self._shown} has no {wanted}" + ", nor a release that could stand in" * (len(releases) > 1)
        )

    def solve(self, specs: list[str]) -> list[Download]:
        return [self._download(record) for record in self._records(specs, solve=True)]

    def unpack(self, archives: Sequence[str], folder: str) -> None:
        places = [(archive, archive + ".unpacked") for archive in archives]
        self._ask({"extract": places})
        for archive, place in places:
            os.unlink(archive)
            shutil.rmtree(os.path.join(place, "info"), ignore_errors=True)
            _move_into(place, folder)

    @property
    def _shown(self) -> str:
        return without_secrets(self._settings.channel)

    def _records(self, specs: list[str], solve: bool) -> list[dict[str, Any]]:
        place = {
            "channel": self._settings.channel,
            "platform": platform(),
            "cache": f"{self._scratch}/repodata",
        }
        return list(self._ask({**place, "specs": specs, "solve": solve}))

    def _download(self, record: dict[str, Any]) -> Download:
        digest = next(((name, record[name]) for name in ("sha256", "md5") if record[name]), None)
        if digest is None:
            raise FetchError(f"{self._shown} gives no checksum for {record['file']}")
        url = f"{self._settings.channel}/{record['subdir']}/{record['file']}"
        return Download(url, record["file"], digest, record["size"])

    def _ask(self, request: dict[str, Any]) -> Any:
        settings, env = self._settings, {**os.environ, "TMPDIR": self._scratch}
        if settings.proxy:
            env.update(
                dict.fromkeys(("https_proxy", "http_proxy", "HTTPS_PROXY", "HTTP_PROXY"), settings.proxy)
            )
        if settings.cert:
            env["SSL_CERT_DIR" if os.path.isdir(settings.cert) else "SSL_CERT_FILE"] = settings.cert
        command = [sys.executable, "-I", "-S", "-B", _CHILD, self._rattler_folder()]
        try:
            done = subprocess.run(
                command,
                input=json.dumps(request),
                env=env,
                capture_output=True,
                text=True,
                timeout=_TIMEOUT_SECONDS,
            )
            reply = json.loads(done.stdout)
        except subprocess.TimeoutExpired:
            raise FetchError(f"{self._shown} gave no answer in {_TIMEOUT_SECONDS} s") from None
        except ValueError:
            raise FetchError(
                f"py-rattler stopped with status {done.returncode}: {done.stderr[-200:]}"
            ) from None
        if "error" not in reply:
            return reply["answer"]
        if reply["kind"] == "SolverError":
            raise NotFound(f"{self._shown} can't supply {' with '.join(request['specs'])}")
        reason = without_secrets(" ".join(reply["error"].split()))[:300]
        raise FetchError(
            f"can't {'unpack a package' if 'extract' in request else 'read ' + self._shown}: {reason}"
        )


def _age(record: dict[str, Any]) -> tuple[Version, int, bool]:
    numbers = tuple(map(int, re.findall(r"\d+", record["version"])))
    return numbers, record["build_number"], record["file"].endswith(".conda")


def _move_into(source: str, folder: str) -> None:
    """Merges one package into a prefix. It never goes through a link that another package made."""
    os.makedirs(folder, exist_ok=True)
    for entry in os.scandir(source):
        target = os.path.join(folder, entry.name)
        if not os.path.lexists(target):
            os.rename(entry.path, target)
        elif entry.is_dir(follow_symlinks=False) and os.path.isdir(target) and not os.path.islink(target):
            _move_into(entry.path, target)
