"""Writing in cudafix's own folder."""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ._live import NESTED_RECORDS, checksum, is_trusted, roots, spare_roots
from ._records import Plan

if TYPE_CHECKING:
    from ._live import Stamp

SECTIONS = ("parts", "toolkits", "plans", "logs", "locks")

_BREAKS_BUILDS = frozenset(" \t\r\n$:,;&|<>()'\"`\\")


def fits_in_command(path: str) -> bool:
    """Whether the path survives torch, which writes it unquoted into shell commands."""
    return _BREAKS_BUILDS.isdisjoint(path)


def is_writable(path: str) -> bool:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.path.isdir(path) and os.access(path, os.W_OK | os.X_OK)


def why_nothing_can_run(root: str) -> str:
    """Why no program may be run from under `root`. Empty if one may."""
    if not is_trusted(root):
        return f"{root} could have been prepared by another user"
    path = root
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return f"{root} is mounted noexec" if os.statvfs(path).f_flag & os.ST_NOEXEC else ""


def why_unusable(root: str) -> str:
    """Why a toolkit folder under `root` would be of no use to torch. Empty if it would."""
    if not fits_in_command(root):
        return f"{root} has a space or a symbol that breaks torch's commands"
    return why_nothing_can_run(root)


def make_section(root: str, section: str) -> str:
    """Creates a section's folder. Raises OSError where the root is unwritable or can't be trusted."""
    home, path = os.path.dirname(root), os.path.join(root, section)
    for folder, mode in ((home, 0o700 if root in spare_roots() else 0o755), (root, 0o755), (path, 0o755)):
        # Checked at each step, since another user can get in first.
        if not is_trusted(root):
            raise PermissionError(f"{root} is in a shared folder, and another user can change it")
        os.makedirs(folder, mode, exist_ok=True)
    return path


def entry_name(label: str, identity: object) -> str:
    """The name of a stored thing. `cache clean` knows cudafix's own files by this ending."""
    return f"{label}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]}"


def partial_path(final: str) -> str:
    """A unique place beside `final` in which to prepare it. A rename then publishes it whole."""
    return os.path.join(os.path.dirname(final), f".partial-{os.urandom(8).hex()}")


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
    for root in roots():
        with contextlib.suppress(OSError):
            path = os.path.join(make_section(root, section), name)
            write_whole(path, data)
            return path
    return None


def encode_plan(key: str, plan: Plan, folder_root: str, stamps: Mapping[str, Stamp], expires: float) -> bytes:
    """In the shape that is quickest to read and check. Only this release, on this Python, reads it."""
    fields = dict(vars(plan))
    for name in NESTED_RECORDS:
        fields[name] = [tuple(vars(item).values()) for item in fields[name]]
    present = {path: hash(stamp) for path, stamp in stamps.items() if stamp}
    absent = [path for path in stamps if path not in present]
    data = marshal.dumps((key, expires, folder_root, [*present], [*present.values()], absent, fields))
    return checksum(data) + data
