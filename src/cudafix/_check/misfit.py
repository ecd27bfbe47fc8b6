"""A way in which a package doesn't fit, before it is put into words."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Misfit:
    id: str  # The cause's.
    summary: str  # What follows the package's name.
    evidence: str
    cuda_major: int | None = None  # The one that it was built for, where that is the trouble.
    missing_libraries: tuple[str, ...] = ()
    too_old_library: str = ""  # Its path.
