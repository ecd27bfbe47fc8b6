"""Describes the running Python."""

from __future__ import annotations

import os
import sys
import sysconfig

from .._model.interpreter import Interpreter


def this_interpreter(with_include: bool = False) -> Interpreter:
    """Only a cold start needs `include`, for which sysconfig loads all of Python's build settings."""
    folders = [entry or "." for entry in sys.path if isinstance(entry, str)]
    return Interpreter(
        executable=sys.executable or "",
        version=sys.version_info[:2],
        prefix=sys.prefix,
        base_prefix=sys.base_prefix,
        include=sysconfig.get_path("include", "posix_prefix") if with_include else "",  # As torch asks.
        sites=tuple(dict.fromkeys(os.path.abspath(folder) for folder in folders if _holds_packages(folder))),
        abi_flags=sys.abiflags,
        implementation=sys.implementation.name,
        machine=os.uname().machine,
    )


def _holds_packages(folder: str) -> bool:
    """Leaving out a script's own folder lets scripts share a plan."""
    return folder.endswith("-packages") or any(os.path.exists(f"{folder}/{n}") for n in ("nvidia", "torch"))
