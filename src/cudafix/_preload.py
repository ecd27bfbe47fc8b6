"""Loads torch's own libraries before the loader finds foreign ones on LD_LIBRARY_PATH."""

from __future__ import annotations

import os


def protect(libraries: tuple[str, ...], search_path: str) -> list[str]:
    """Preloads those that `search_path`, as it was when the process started, would hide. Says if it did."""
    folders, foreign = search_path.replace(";", ":").split(":"), []
    for library in libraries:
        name = library.rpartition("/")[2]
        first = next((folder for folder in folders if os.access(f"{folder or '.'}/{name}", os.F_OK)), None)
        if (
            first is not None
            and not os.path.samefile(os.path.join(first, name), library)
            and preload(library)
        ):
            foreign.append(first or ".")
    where = ", ".join(dict.fromkeys(foreign))
    return [f"loading torch's own CUDA libraries, not those in {where} (LD_LIBRARY_PATH)"] if foreign else []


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
