"""Other processes on this machine."""

from __future__ import annotations

from .reading import read


def lineage(process: int) -> list[int]:
    """The process and its ancestors."""
    fields = read(f"/proc/{process}/stat").rpartition(")")[2].split()
    return [process, *lineage(int(fields[1]))] if fields else []
