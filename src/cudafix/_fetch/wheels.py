"""Wheels, through the user's own pip or uv, which know their indexes, logins and certificates."""

from __future__ import annotations

import glob
import os
import re
import subprocess
import tempfile
import time

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .._cache.cleanup import remove
from .._catalog.components import BY_NAME, COMPILER
from .._choose.missing import Need
from .._model.facts import Facts
from .._model.versions import Version, dotted
from .._probe.disk import Disk
from .._probe.distributions import installed
from .._probe.reading import read
from . import installers
from .source import ATTEMPTS, FetchError, NotFound
from .web import Web

_TOOLKIT = "cuda-toolkit"  # Its extras pin each component of one CUDA release.

# What pip and uv print when they fail.
_NO_ROOM = re.compile(r"No space left on device|File too large|Disk quota exceeded")
_UNREAD_PAGE = re.compile(r"Could not fetch URL (?!\S+ 404 )(.*) - skipping")
_ABSENT = re.compile(r"No matching distribution|No solution found")
_REFUSED = re.compile(r"\b40[13] (Client Error|Forbidden|Unauthorized)|(?i:user for |authentication)")
_NOT_ASKED = re.compile(rf"{_REFUSED.pattern}|network was disabled")
_WILL_NOT_PASS = re.compile(
    r"(?i)timed out|didn't respond|connection refused|certificate|name resolution|not known|disabled"
)
_WHERE_IT_LOOKED = re.compile(r"Looking in (?:indexes|links): .*")


class Wheels:
    def __init__(self, facts: Facts, scratch: str) -> None:
        self._facts, self._scratch = facts, scratch
        self._installers = installers.find_installers(facts)

    def fetch(self, need: Need, folder: str) -> tuple[Version, list[str]]:
        release, requirements = (need.releases[0], [need.package]) if need.package else self._pins(need)
        self._install(requirements, folder)
        for program in glob.glob(f"{glob.escape(folder)}/**/bin/*", recursive=True):
            os.chmod(program, 0o755)
        wheels = installed(Disk(), folder, r"[\w.]+")
        return release, [f"{wheel.name}-{wheel.version}" for wheel in wheels]

    def _pins(self, need: Need) -> tuple[Version, list[str]]:
        """The nearest release that the index has, and its exact wheels of the needed components."""
        pin, folder, errors = self._facts.toolkit_pin or "", tempfile.mkdtemp(dir=self._scratch), []
        for release in need.releases:
            version = pin if pin.startswith(dotted(release) + ".") else dotted(release) + ".*"
            try:
                self._install([f"{_TOOLKIT}=={version}"], folder)
                break
            except NotFound as error:
                errors.append(error)
        else:
            raise errors[0]
        (toolkit,) = installed(Disk(), folder, "cuda_toolkit")
        listed = [Requirement(line) for line in toolkit.distribution.requires or ()]
        pins = []
        for component in need.components:
            # An extra also lists what its component depends on, which is there or is asked for apart.
            found = [each for each in listed if each.marker and each.marker.evaluate({"extra": component})]
            names = "|".join(COMPILER) if component == "nvcc" else f"{component}|{BY_NAME[component].wheel}"
            pattern = f"nvidia-(cuda-)?({names})(-cu..)?".replace("_", "-")
            own = [each for each in found if re.fullmatch(pattern, canonicalize_name(each.name))]
            if not own:
                raise NotFound(f"{_TOOLKIT} {toolkit.version} has no {component} wheel for this machine")
            pins += [f"{each.name}{each.specifier}" for each in own]
        return release, pins

    def _install(self, requirements: list[str], folder: str) -> None:
        if not self._installers:
            wheel = Web().download(installers.PIP_URL, self._scratch, "sha256", installers.PIP_SHA256)
            self._installers = [installers.pip_installer([self._facts.python.executable, f"{wheel}/pip"])]
        errors = []
        for installer in self._installers:
            try:
                return self._run(installer, requirements, folder)
            except FetchError as error:
                errors.append(error)
        raise errors[0]

    def _run(self, installer: installers.Installer, requirements: list[str], folder: str) -> None:
        log, wanted = f"{self._scratch}/installer.log", " ".join(requirements)
        for attempt in range(ATTEMPTS):  # pip itself gives up on a 429, or a file that breaks off.
            time.sleep(attempt)
            remove(folder)
            remove(log)
            done = subprocess.run(
                installer.command(requirements, folder, log),
                env={**installer.env, "TMPDIR": self._scratch},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
            )
            if done.returncode == 0:
                return
            context = [*_WHERE_IT_LOOKED.findall(done.stdout), *_UNREAD_PAGE.findall(read(log))[-2:]]
            said = "\n".join([*context, *_last_words(done.stderr or done.stdout)])
            if no_room := _NO_ROOM.search(done.stderr):
                raise OSError(no_room[0])
            if _ABSENT.search(said) and not (_UNREAD_PAGE.search(read(log)) or _NOT_ASKED.search(said)):
                raise NotFound(f"{installer.name} found no wheel of {wanted} for this machine:\n{said}")
            if _REFUSED.search(said):
                raise FetchError(f"a server refused {installer.name}; check the login for it:\n{said}")
            if _WILL_NOT_PASS.search(said):
                break
        raise FetchError(f"{installer.name} could not get {wanted}:\n{said}")


def _last_words(output: str) -> list[str]:
    """Without warnings, a traceback's frames, or the claim that a wheel does not exist in any version."""
    noise = re.compile(r"WARNING|Traceback|During handling|The above|  File |    \S|.*from versions: none")
    worth_keeping = re.compile(r"Expected|WARNING: (The index url|Location '(?!file:))")
    lines = [line for line in output.splitlines() if worth_keeping.search(line) or not noise.match(line)]
    return [line.strip()[:300] for line in lines if line.strip()][-6:]
