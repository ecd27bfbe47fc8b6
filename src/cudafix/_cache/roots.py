"""Where cudafix's own folder is, and whether it can be used."""

from __future__ import annotations

import os
import stat

# Built extensions point into this folder. Another layout gets another name, and this one stays readable.
FORMAT = "v1"
SECTIONS = ("parts", "toolkits", "objects", "plans", "logs", "locks", "uses", "builds")

_BREAKS_COMMANDS = frozenset(" \t\r\n$:,;&|<>()'\"`\\")


def cache_folder() -> str | None:
    """None for a user with no home, as in many containers."""
    places = os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")
    return next((os.path.normpath(place) for place in places if os.path.isabs(place)), None)


def main_root() -> str:
    named, cache = os.path.expanduser(os.environ.get("CUDAFIX_HOME", "")), cache_folder()
    if named and not named.startswith("~"):
        return os.path.join(os.path.abspath(named), FORMAT)
    return os.path.join(cache, "cudafix", FORMAT) if cache else spare_roots()[0]


def spare_roots() -> list[str]:
    """For when the main root can't serve. Lasting places go first, since a new path means a rebuild."""
    places = filter(os.path.isabs, dict.fromkeys(("/var/tmp", "/tmp", os.environ.get("TMPDIR", ""))))
    return [os.path.join(place, f"cudafix-{os.geteuid()}", FORMAT) for place in places]


def all_roots() -> list[str]:
    return list(dict.fromkeys([main_root(), *spare_roots()]))


def is_trusted(root: str) -> bool:
    """False where another user could have prepared `root`, or a folder above it, in a shared folder."""
    path, inside_shared_folder, mode = "", False, 0
    for name in root.strip("/").split("/"):
        path += "/" + name
        try:
            status = os.lstat(path)
            if inside_shared_folder and status.st_uid not in (0, os.geteuid()):
                return False
            if stat.S_ISLNK(status.st_mode):
                os.stat(path)  # Raises on a loop, which would otherwise recurse.
                return is_trusted(os.path.realpath(path) + root[len(path) :])
        except OSError:
            return not os.path.islink(path)
        mode = status.st_mode
        inside_shared_folder = inside_shared_folder or bool(mode & stat.S_IWOTH)
    return not mode & stat.S_IWOTH


def fits_in_command(path: str) -> bool:
    """Whether the path survives torch, which writes it unquoted, and as UTF-8, into shell commands."""
    return _BREAKS_COMMANDS.isdisjoint(path) and path.isprintable()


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
    """Why a toolkit folder under `root` would be of no use. Empty if it would serve."""
    if not fits_in_command(root):
        return f"{ascii(root)[1:-1]} has a space or a symbol that breaks torch's commands"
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
