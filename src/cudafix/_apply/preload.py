"""Loads torch's own libraries before the loader finds foreign ones on LD_LIBRARY_PATH."""

from __future__ import annotations

import os

from .._probe.live import value_at_start


def hidden(libraries: tuple[str, ...]) -> dict[str, str]:
    """Each library that is at risk, with the foreign file that hides it."""
    search_path = libraries and value_at_start("LD_LIBRARY_PATH")
    if not search_path:
        return {}
    folders = search_path.replace(";", ":").split(":")
    found = {}
    for library in libraries:
        copies = (os.path.join(folder, os.path.basename(library)) for folder in folders)
        first = next(filter(os.path.exists, copies), None)
        if first and not os.path.samefile(first, library):
            found[library] = first
    return found


def preload(library: str) -> bool:
    """Returns whether this call loaded it."""
    import ctypes

    try:
        ctypes.CDLL(os.path.basename(library), os.RTLD_NOLOAD)
        return False  # Too late, and a second copy would be worse than the wrong one.
    except OSError:
        pass
    try:
        ctypes.CDLL(library, os.RTLD_LOCAL)
        return True
    except OSError:
        return False
