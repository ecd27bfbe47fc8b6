"""Describes the Python that runs it. Other environments run its text, so it imports no part of cudafix."""

from __future__ import annotations

import os
import sys
import sysconfig


def describe(with_include: bool) -> dict[str, object]:
    """The fields of an Interpreter."""
    folders = [entry or "." for entry in sys.path if isinstance(entry, str)]
    return {
        "executable": sys.executable or "",
        "version": sys.version_info[:2],
        "prefix": sys.prefix,
        "base_prefix": sys.base_prefix,
        "include": sysconfig.get_path("include", "posix_prefix") if with_include else "",  # As torch asks.
        "sites": tuple(dict.fromkeys(os.path.abspath(each) for each in folders if _holds_packages(each))),
        "abi_flags": sys.abiflags,
        "implementation": sys.implementation.name,
        "machine": os.uname().machine,
    }


def _holds_packages(folder: str) -> bool:
    """Leaving out a script's own folder lets scripts share a plan."""
    return folder.endswith("-packages") or any(os.path.exists(f"{folder}/{n}") for n in ("nvidia", "torch"))


if __name__ == "__main__":
    del sys.path[0]  # The current folder may hold a json.py, or a checkout of torch.
    import json

    print("\n" + json.dumps(describe(with_include=True)))
