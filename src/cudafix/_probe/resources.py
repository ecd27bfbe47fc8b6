"""How much memory, and how many CPUs, a build can use."""

from __future__ import annotations

import math
import os
import re

from .reading import read

_UNLIMITED = 2**60


def available_memory(system_root: str = "") -> int | None:
    """In bytes, within this process's cgroup limits."""
    host = _field(read(f"{system_root}/proc/meminfo"), "MemAvailable:")
    amounts = [host * 1024] if host else []
    for folder in _cgroup_folders(system_root, "memory"):
        # cgroups 2 and 1 have their own names for the limit, and for the memory that can't be reclaimed.
        for limit_file, used in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):
            limit = read(f"{folder}/{limit_file}").strip()
            if limit.isdigit() and int(limit) < _UNLIMITED:
                amounts.append(max(0, int(limit) - _field(read(f"{folder}/memory.stat"), used)))
    return min(amounts, default=None)


def available_cpus(system_root: str = "") -> tuple[int, int]:
    """The cores that this process may run on, and as many of those as its cgroup's quota pays for."""
    amounts = [len(os.sched_getaffinity(0))]
    for folder in _cgroup_folders(system_root, "cpu"):
        first_version = read(f"{folder}/cpu.cfs_quota_us") + read(f"{folder}/cpu.cfs_period_us")
        quota = re.fullmatch(r"(\d+)\s+(\d+)\s*", read(f"{folder}/cpu.max") or first_version)
        if quota:
            amounts.append(math.ceil(int(quota[1]) / int(quota[2])))
    return amounts[0], min(amounts)


def _cgroup_folders(system_root: str, controller: str) -> list[str]:
    """This process's group and its ancestors, since a limit can sit on any of them."""
    folders = []
    for controllers, group in re.findall(r"(?m)^\d+:(.*?):(.*)$", read(f"{system_root}/proc/self/cgroup")):
        if controller in controllers.split(",") or not controllers:
            mount = f"{system_root}/sys/fs/cgroup/{controller if controllers else ''}"
            names = group.rstrip("/").split("/")
            folders += [mount + "/".join(names[: depth + 1]) for depth in range(len(names))]
    return folders


def _field(text: str, name: str) -> int:
    found = re.search(rf"(?m)^{name} +(\d+)", text)
    return int(found[1]) if found else 0
