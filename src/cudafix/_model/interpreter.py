"""The Python that cudafix serves."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Interpreter:
    """All that cudafix reads from `sys` and `sysconfig`."""

    executable: str
    version: tuple[int, ...]  # Major and minor.
    prefix: str
    base_prefix: str
    include: str
    sites: tuple[str, ...] = ()  # The folders on its path that hold packages.
    abi_flags: str = ""
    implementation: str = "cpython"
    machine: str = "x86_64"
    is_running: bool = True  # False for another environment, which `--python` names or that is active.

    @property
    def free_threaded(self) -> bool:
        return "t" in self.abi_flags

    @property
    def conda_platform(self) -> str:
        return "linux-64" if self.machine == "x86_64" else f"linux-{self.machine}"

    @property
    def name(self) -> str:
        """As its header folder is called: python3.11, or python3.13t."""
        return f"python{self.version[0]}.{self.version[1]}{'t' if self.free_threaded else ''}"
