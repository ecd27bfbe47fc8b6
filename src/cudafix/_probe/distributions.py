"""The installed Python packages that matter to cudafix."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass

from .disk import Disk

if sys.version_info >= (3, 10):
    from importlib.metadata import Distribution
else:
    try:
        from importlib_metadata import Distribution
    except ImportError:  # pip's build isolation hides cudafix's dependencies.
        from importlib.metadata import Distribution


@dataclass(frozen=True)
class Installed:
    name: str  # With underscores, as in nvidia_cublas_cu12.
    version: str
    site: str
    distribution: Distribution

    def files(self) -> set[str]:
        return {f"{self.site}/{path}" for path in self.distribution.files or ()}


def installed(disk: Disk, site: str, pattern: str) -> list[Installed]:
    """Those whose name fits the pattern. Only their metadata is read, as a site can hold thousands."""
    folder_name = re.compile(rf"(?P<name>{pattern})-(?P<version>[^-]+)\.dist-info")
    found = []
    for folder in filter(None, map(folder_name.fullmatch, disk.names(site))):
        distribution = Distribution.at(f"{site}/{folder[0]}")
        version = distribution.version if distribution.read_text("METADATA") else folder["version"]
        found.append(Installed(folder["name"], version, site, distribution))
    return found
