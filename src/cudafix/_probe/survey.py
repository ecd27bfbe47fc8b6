"""Finds every toolkit, inspects them side by side, and notes which variable leads to which."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._model.facts import Toolkit
from .background import Background
from .disk import Disk
from .locations import Location
from .toolkit import identity_of, inspect


class Survey:
    def __init__(self, disk: Disk, locations: Sequence[Location], behind: Mapping[str, Location]) -> None:
        self._disk = disk
        self._keys = {variable: identity_of(disk, location) for variable, location in behind.items()}
        self._inspections: dict[str, Background[Toolkit]] = {}
        # A link or a plain wrapper and the nvcc behind it are one toolkit. Its first location counts.
        self.by_nvcc: dict[str, Location] = {}
        for location in locations:
            self.by_nvcc.setdefault(identity_of(disk, location), location)

    def start(
        self, env: Mapping[str, str], wheel_roots: Sequence[str], major: int | None, home_in_use: str | None
    ) -> None:
        for key, location in self.by_nvcc.items():
            home = home_in_use if key == self._keys.get("CUDA_HOME") else None
            disk = self._disk.branch(key)
            self._inspections[key] = Background(inspect, disk, location, env, wheel_roots, major, home)

    def result(self) -> tuple[tuple[Toolkit, ...], dict[str, Toolkit]]:
        """The toolkits, and the one behind each variable."""
        unique: dict[str, Toolkit] = {}
        by_key = {}
        for key, inspection in self._inspections.items():
            toolkit = inspection.result()  # Some wrappers show which nvcc they lead to only when they run.
            by_key[key] = unique.setdefault(toolkit.nvcc.path if toolkit.nvcc else toolkit.path, toolkit)
        behind = {variable: by_key[key] for variable, key in self._keys.items() if key in by_key}
        return tuple(unique.values()), behind
