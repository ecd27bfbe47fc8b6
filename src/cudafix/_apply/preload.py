"""Loads torch's own libraries before the loader finds foreign ones on LD_LIBRARY_PATH."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .._probe.reading import value_at_start


def protect(libraries: Sequence[str]) -> list[str]:
    """Preloads each library that a foreign copy hides. Returns a notice if there was one."""
    foreign = [
        folder
        for library, folder in hidden_libraries(libraries).items()
        if not os.path.samefile(f"{folder}/{os.path.basename(library)}", library) and preload(library)
    ]
    where = ", ".join(dict.fromkeys(foreign))
    return [f"loading torch's own CUDA libraries, not those in {where} (LD_LIBRARY_PATH)"] if foreign else []


def hidden_libraries(libraries: Sequence[str]) -> dict[str, str]:
    """Each library whose name the loader would find in another folder first, with that folder."""
    search_path = value_at_start("LD_LIBRARY_PATH")
    folders = [entry or "." for entry in search_path.replace(";", ":").split(":")] if search_path else []
    hidden = {}
    for library in libraries:
        home, name = os.path.split(library)
        first = next((folder for folder in folders if os.path.exists(f"{folder}/{name}")), home)
        if first != home:
            hidden[library] = first
    return hidden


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
