"""cudafix's own on/off variables."""

from __future__ import annotations

import os


def switch(name: str) -> bool | None:
    """The variable's truth, or None where it is unset or meaningless."""
    value = os.environ.get(name, "").strip().lower()
    if value in ("1", "true", "yes", "on"):
        return True
    if value in ("0", "false", "no", "off"):
        return False
    if value:
        from ._voice import warn

        warn(f"ignoring {name}={value!r}: use 1 or 0 (or true/false, yes/no, on/off)")
    return None
