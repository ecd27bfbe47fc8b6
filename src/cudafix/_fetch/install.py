"""Gets all that is missing. Of many processes, one downloads and the others wait."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from .. import _live, _store, _upkeep
from .._causes import generic_problem
from .._choose.missing import Need, needs
from .._choose.ranking import rank
from .._model import Facts
from .._probe.parts import rattler_folder
from .._records import Problem
from .._voice import say, speaks_for_node
from .settings import FetchError, read_settings

_WAIT_SECONDS = 3600
_MOVE = "CUDAFIX_HOME can name another folder"
_RATTLER = Need("rattler", "py-rattler, to read conda-forge", "PyPI", 25, "BSD-3-Clause", ())


def missing(facts: Facts, headers: Sequence[str] = ()) -> list[Need]:
    return needs(facts, rank(facts).best, headers)


def describe(wanted: list[Need]) -> str:
    if any(need.source == "conda-forge" for need in wanted) and not rattler_folder():
        wanted = [*wanted, _RATTLER]
    width = max(len(need.what) for need in wanted)
    rows = [f"  {n.what:{width}}  {n.source:11}  about {n.megabytes:3} MB  {n.licence}" for n in wanted]
    megabytes, home = sum(need.megabytes for need in wanted), os.path.dirname(_live.main_root())
    return "\n".join([*rows, f"About {megabytes} MB to download, and four times that unpacked in {home}."])


def install(look: Callable[[], Facts], headers: Sequence[str] = (), conda_mirror: str | None = None) -> None:
    """`look` probes the machine anew. Raises FetchError, and leaves only whole parts."""
    root = _live.main_root()
    if reason := _store.why_nothing_can_run(root):
        raise FetchError(f"{reason}; {_MOVE}")
    try:
        folder = _store.make_section(root, "parts")
        name = _store.entry_name("install", root)
        with _upkeep.store_lock(name, _WAIT_SECONDS, _say_waiting) as held:
            # Under the lock, anything half made is a dead process's.
            for path in filter(_upkeep.is_partial, _upkeep.own_entries(folder) if held else ()):
                _upkeep.remove(path)
            _fetch_missing(look, headers, conda_mirror, folder)
    except OSError as error:
        raise FetchError(
            f"can't write to {os.path.dirname(root)}: {error.strerror or error}; {_MOVE}"
        ) from None


def _say_waiting() -> None:
    if speaks_for_node():
        say("waiting for another process's download")


def _fetch_missing(
    look: Callable[[], Facts], headers: Sequence[str], mirror: str | None, folder: str
) -> None:
    scratch, fetcher, done = _store.partial_path(folder + "/"), None, set()
    try:
        # Each part can change what the next must be: the nvcc that a mirror has decides the g++.
        while wanted := missing(facts := look(), headers):
            if wanted[0].kind in done:
                raise FetchError(
                    f"{wanted[0].what} was downloaded but does not work here; see `cudafix doctor`"
                )
            if fetcher is None:
                from .parts import Fetcher

                os.mkdir(scratch)
                fetcher = Fetcher(read_settings(os.environ, mirror), folder, scratch)
            say(f"getting {wanted[0].what} from {wanted[0].source} ({wanted[0].licence})")
            fetcher.fetch(wanted[0], facts)
            done.add(wanted[0].kind)
    finally:
        _upkeep.remove(scratch)


def install_for_setup(look: Callable[[], Facts]) -> tuple[Problem, ...]:
    try:
        if missing(look()):
            install(look)
    except FetchError as error:
        return (generic_problem("install-failed", str(error)),)
    return ()
