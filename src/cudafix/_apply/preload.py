"""Loads a library by its full path, after which the loader takes that copy whenever the name is asked for."""

from __future__ import annotations

import ctypes
import os


def is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
        return True
    except OSError:
        return False


def preload(library: str) -> bool:
    """Returns whether this call loaded it."""
    if is_loaded(os.path.basename(library)):
        return False  # Too late, and a second copy would be worse than the wrong one.
    try:
        ctypes.CDLL(library, os.RTLD_LOCAL)
        return True
    except OSError:
        return False
