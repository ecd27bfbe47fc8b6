"""Names stored things, and writes them so that nobody sees one half made."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re

from . import roots

_ENTRY_NAME = re.compile(r".+-[0-9a-f]{16}(\.(plan|json|log|lock))?")
_PARTIAL = ".partial-"


def entry_name(label: str, identity: object) -> str:
    return f"{label}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}"


def entries_in(section: str) -> list[str]:
    """What cudafix made there, known by the name's ending. A section behind a link holds none of that."""
    if os.path.islink(section) or os.path.islink(os.path.dirname(section)):
        return []
    try:
        return [f"{section}/{name}" for name in sorted(os.listdir(section)) if _ENTRY_NAME.fullmatch(name)]
    except OSError:
        return []


def partial_path(final: str) -> str:
    """A unique place beside `final` in which to prepare it. A rename then publishes it whole."""
    return os.path.join(os.path.dirname(final), _PARTIAL + os.urandom(8).hex())


def is_partial(path: str) -> bool:
    return os.path.basename(path).startswith(_PARTIAL)


def write_whole(path: str, data: bytes) -> None:
    partial = partial_path(path)
    try:
        with open(partial, "xb") as file:
            file.write(data)
        os.replace(partial, path)
    finally:
        if os.path.exists(partial):
            os.unlink(partial)


def write_in_any_root(section: str, name: str, data: bytes) -> str | None:
    """Returns the file's path, or None where no root took it."""
    for root in roots.all_roots():
        with contextlib.suppress(OSError):
            path = os.path.join(roots.make_section(root, section), name)
            write_whole(path, data)
            return path
    return None
