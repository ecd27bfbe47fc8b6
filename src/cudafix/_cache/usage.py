"""Which assembled folders something may point to, so that the others can go.

Each folder gets a note under `uses/`, with a line for each JIT or setup.py build: a checksum of its
build.ninja, then its folder. A line `*` stands for builds that can't be followed, such as CMake's. A folder
with no note is from a release that kept none, and is never removed. Any folder is assembled again on demand.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterable

from .._probe.reading import read
from . import cleanup, files, roots

_UNUSED_KEPT = 32
_UNUSED_SECONDS = 30 * 24 * 3600
_ANY_BUILD = "*"


def note_use(folder: str, is_new: bool) -> None:
    with contextlib.suppress(OSError):
        if is_new:
            roots.make_section(os.path.dirname(os.path.dirname(folder)), "uses")
            files.write_whole(_note(folder), b"")
        os.utime(_note(folder))


def note_build(folders: Iterable[str], build_folder: str | None) -> None:
    line = _line(os.path.abspath(build_folder)) if build_folder else _ANY_BUILD
    for note in filter(os.path.exists, map(_note, folders)):
        if line not in read(note).splitlines():
            with contextlib.suppress(OSError), open(note, "ab") as file:
                file.write(os.fsencode(line + "\n"))


def remove_unused(root: str) -> None:
    """Of the folders that no build points to, removes the old ones and those beyond a number."""
    with contextlib.suppress(OSError):
        unused = [note for note in files.entries_in(f"{root}/uses") if not _has_builds(note)]
        for position, note in enumerate(sorted(unused, key=os.path.getmtime, reverse=True)):
            if position >= _UNUSED_KEPT or time.time() - os.path.getmtime(note) > _UNUSED_SECONDS:
                cleanup.discard(f"{root}/toolkits/{os.path.basename(note)}")
                os.unlink(note)


def _note(folder: str) -> str:
    return os.path.normpath(f"{folder}/../../uses/{os.path.basename(folder)}")


def _line(build_folder: str) -> str:
    return f"{files.entry_name('ninja', read(f'{build_folder}/build.ninja'))} {build_folder}"


def _has_builds(note: str) -> bool:
    return any(line in (_ANY_BUILD, _line(line.partition(" ")[2])) for line in read(note).splitlines())
