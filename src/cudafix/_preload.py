"""Loads torch's own libraries before the loader finds foreign ones on LD_LIBRARY_PATH."""

from __future__ import annotations

import os


def protect(hidden: dict[str, str]) -> list[str]:
    """Preloads each library, unless the folder that hides it only links to it. Says if it did."""
    foreign = [
        folder
        for library, folder in hidden.items()
        if not os.path.samefile(f"{folder}/{os.path.basename(library)}", library) and preload(library)
    ]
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
