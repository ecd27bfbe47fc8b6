"""Where cudafix keeps things, and whether such a place can be trusted."""

from __future__ import annotations

import os
import stat

# Built extensions point into this folder. Another layout gets another name, and this one stays readable.
FORMAT = "v1"
SECTIONS = ("parts", "toolkits", "plans", "logs", "locks")

_BREAKS_BUILDS = frozenset(" \t\r\n$:,;&|<>()'\"`\\")


def fits_in_command(path: str) -> bool:
    """Whether the path survives torch, which writes it unquoted into shell commands."""
    return _BREAKS_BUILDS.isdisjoint(path)


def cache_folder() -> str:
    xdg = os.environ.get("XDG_CACHE_HOME", "")
    return xdg if os.path.isabs(xdg) else os.path.abspath(os.path.expanduser("~/.cache"))


def main_root() -> str:
    home = os.environ.get("CUDAFIX_HOME") or os.path.join(cache_folder(), "cudafix")
    return os.path.join(os.path.abspath(os.path.expanduser(home)), FORMAT)


def spare_roots() -> list[str]:
    """For when the main root can't serve. Lasting places go first, since a new path means a rebuild."""
    places = dict.fromkeys(("/var/tmp", "/tmp", os.environ.get("TMPDIR", "")))
    return [os.path.join(p, f"cudafix-{os.geteuid()}", FORMAT) for p in places if os.path.isabs(p)]


def roots() -> list[str]:
    return [main_root(), *spare_roots()]


def is_trusted(root: str) -> bool:
    """False where another user could have prepared `root`, or a part of its path, in a shared folder."""
    path, shared, mode = "/", False, 0
    for name in root.strip("/").split("/"):
        path = os.path.join(path, name)
        try:
            status = os.lstat(path)
            if shared and status.st_uid not in (0, os.geteuid()):
                return False
            if stat.S_ISLNK(status.st_mode):
                os.stat(path)  # Raises on a loop, which would otherwise recurse.
                return is_trusted(os.path.realpath(path) + root[len(path) :])
        except OSError:
            return not os.path.islink(path)
        mode = status.st_mode
        shared = shared or bool(mode & stat.S_IWOTH)
    return not mode & stat.S_IWOTH


def is_writable(path: str) -> bool:
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    return os.path.isdir(path) and os.access(path, os.W_OK | os.X_OK)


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
    import hashlib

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
