"""What is read anew at every start, because it changes or is cheap."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    Stamp = tuple[int, int, int, int] | None


def stamp(path: str) -> Stamp:
    """Differs once the file or folder has changed. Leaves out the device, which NFS clients number apart."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return os.fsdecode(file.read())
    except (OSError, ValueError):
        return ""


def value_at_start(name: str) -> str | None:
    """A variable as the loader saw it, whatever this process has set since."""
    for item in read("/proc/self/environ").split("\0"):
        if item.startswith(name + "="):
            return item[len(name) + 1 :]
    return None


def available_memory(system_root: str = "") -> int | None:
    """Bytes that a build can use, within this process's cgroup limits."""
    host = _field(read(f"{system_root}/proc/meminfo"), "MemAvailable:")
    amounts = [host * 1024] if host else []
    for line in read(f"{system_root}/proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            mount, limit, used = "", "memory.max", "anon"
        elif "memory" in controllers.split(","):
            mount, limit, used = "/memory", "memory.limit_in_bytes", "total_rss"
        else:
            continue
        # A limit can sit on any ancestor, and a container sees its own group as the top.
        names = group.rstrip("/").split("/")
        for depth in range(len(names), 0, -1):
            folder = f"{system_root}/sys/fs/cgroup{mount}{'/'.join(names[:depth])}"
            text = read(f"{folder}/{limit}").strip()
            if text.isdigit() and int(text) < 2**60:
                amounts.append(max(0, int(text) - _field(read(f"{folder}/memory.stat"), used)))
    return min(amounts, default=None)


def _field(text: str, name: str) -> int:
    words = text.split()
    return int(words[words.index(name) + 1]) if name in words else 0
