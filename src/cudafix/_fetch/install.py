"""Gets all that is missing. Of many processes, one downloads and the others wait."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from collections.abc import Callable

from .._cache import cleanup, downloads, files, roots
from .._cache.locks import store_lock
from .._choose.missing import ARCHIVES, CONDA, PYPI, Need, ccache_needs, needs, rounded, total_megabytes
from .._diagnose.causes import generic_problem
from .._model.decision import Decision
from .._model.facts import Facts
from .._output.notices import say, speaks_for_node
from .._output.progress import showing_growth
from .._probe.disk import Disk
from .._probe.reading import fingerprint, read
from .._records import Problem
from .channel import Channel, helpers
from .conda import CondaForge
from .nvcc11 import Nvcc11
from .secrets import without_secrets
from .source import FetchError, Source

_WAIT_SECONDS = 3600
_UNPACKED = 4  # Times the download's size.
_MOVE = "CUDAFIX_HOME can name another folder"


def describe(wanted: list[Need], facts: Facts, mirror: str | None) -> str:
    megabytes, home = total_megabytes(wanted, facts), os.path.dirname(roots.main_root())
    if any(need.source == CONDA for need in wanted):
        wanted = wanted + [need for need in helpers(facts.python, mirror) if need.kind not in facts.downloads]
    width = max(len(need.what) for need in wanted)
    rows = [
        f"  {n.what:{width}}  {n.source:11}  about {rounded(n.megabytes):4} MB  {n.licence}" for n in wanted
    ]
    rows.append(f"About {megabytes} MB to download, and up to four times that unpacked in {home}.")
    if any(need.source == ARCHIVES for need in wanted):
        rows.append("If NVIDIA's archives can't be had, nvcc comes from Debian, which takes 60 MB more.")
    return "\n".join(rows)


def install(
    decide: Callable[[], Decision],
    missing: Callable[[Decision], list[Need]],
    mirror: str | None,
    since: float,
) -> None:
    """Fetches until nothing is `missing`. Raises FetchError, and leaves only whole downloads.

    `decide` probes the machine anew. If another process has failed at this after the time `since`, that is
    this one's failure too.
    """
    root = roots.main_root()
    if reason := roots.why_nothing_can_run(root):
        raise FetchError(f"{reason}; {_MOVE}")
    name = files.entry_name("install", root)
    failure_file = f"{root}/logs/{name}.log"
    try:
        section = roots.make_section(root, "parts")
        with store_lock(name, _WAIT_SECONDS, on_wait=_say_waiting) as held:
            failed = fingerprint(failure_file)
            if failed and since < failed.modified / 1e9 <= time.time():
                raise FetchError(read(failure_file))
            if held:  # Anything half made is then a dead process's.
                for path in filter(files.is_partial, files.entries_in(section)):
                    cleanup.discard(path)
            try:
                _fetch_missing(decide, missing, mirror, files.partial_path(section + "/"))
            except FetchError as error:
                message = without_secrets(str(error), mirror or "")
                files.write_in_any_root("logs", f"{name}.log", os.fsencode(message))
                raise FetchError(message) from None
    except OSError as error:
        home = os.path.dirname(root)
        raise FetchError(f"can't write to {home}: {error.strerror or error}; {_MOVE}") from None


def install_for_setup(decide: Callable[[], Decision]) -> tuple[Problem, ...]:
    started = time.time()
    try:
        if needs(decide()):
            install(decide, needs, os.environ.get("CUDAFIX_CONDA_MIRROR"), started)
    except FetchError as error:
        return (generic_problem("install-failed", str(error)),)
    return ()


def install_ccache(decide: Callable[[], Decision]) -> None:
    """Fetches ccache and nothing else, unless it is stored already. Raises FetchError."""
    mirror = os.environ.get("CUDAFIX_CONDA_MIRROR")
    install(decide, lambda decision: ccache_needs(decision.facts), mirror, time.time())


def _say_waiting() -> None:
    if speaks_for_node():
        say("waiting for another process's download")


def _fetch_missing(
    decide: Callable[[], Decision],
    missing: Callable[[Decision], list[Need]],
    mirror: str | None,
    scratch: str,
) -> None:
    decision, done = decide(), set()
    fetcher = _Fetcher(decision.facts, scratch, mirror)
    os.mkdir(scratch)
    try:
        # Each download can change what the next must be: the nvcc that a mirror has decides the g++.
        while wanted := missing(decision):
            need = wanted[0]
            if (need.kind, need.source, need.components) in done:
                raise FetchError(f"{need.what} was downloaded but does not work; see `cudafix doctor`")
            fetcher.fetch(need)
            done.add((need.kind, need.source, need.components))
            decision = decide()
    finally:
        with contextlib.suppress(OSError):
            cleanup.remove(scratch)


def _stored(need: Need) -> str | None:
    return next((download.path for download in downloads.find(Disk()) if download.kind == need.kind), None)


class _Fetcher:
    def __init__(self, facts: Facts, scratch: str, mirror: str | None) -> None:
        self._facts, self._scratch, self._mirror = facts, scratch, mirror
        self._sources: dict[str, Source] = {}

    def fetch(self, need: Need) -> str:
        if need.source not in self._sources:
            self._sources[need.source] = self._open(need.source)
        say(f"getting {need.what} from {need.source} ({need.licence})")
        staged = os.path.join(tempfile.mkdtemp(dir=self._scratch), "download")
        with showing_growth(self._scratch, need.megabytes * _UNPACKED * 1e6):
            release, packages = self._sources[need.source].fetch(need, staged)
        return downloads.publish(staged, need.kind, release, packages)

    def _open(self, source: str) -> Source:
        from .wheels import Wheels  # It needs `packaging`, which pip's build isolation hides.

        if source == PYPI:
            return Wheels(self._facts, self._scratch)
        if source == ARCHIVES:
            return Nvcc11(self._facts, self._scratch, Wheels(self._facts, self._scratch))
        python = self._facts.python
        channel = Channel(python, self._scratch, self._mirror, lambda need: _stored(need) or self.fetch(need))
        return CondaForge(python, channel)
