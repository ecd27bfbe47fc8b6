"""Whether anything still works in a JIT build folder, or holds its lock."""

from __future__ import annotations

import contextlib
import glob
import os
import signal
import sys
import time

from ..._cache.roots import cache_folder
from ..._model.interpreter import Interpreter
from ..._model.requirement import Requirement
from ..._output.notices import say
from ..._probe.processes import lineage
from ..._probe.reading import read

if sys.platform != "win32":
    import fcntl

LOCK_NAME = "lock"
HEARTBEAT_SECONDS = 10
_SILENCE_SECONDS = 180  # Far more than a heartbeat, a network file system's caching and clock drift.
_POLLS_BEFORE_NOTICE, _LEFTOVER_POLLS = 25, 9000  # Five seconds, and half an hour.
_BUILD_TOOLS = ("ninja", "nvcc", "cicc", "ptxas", "cudafe++", "cc1plus", "as", "ld")
_LOCAL_FILE_SYSTEMS = (
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs"),
    *("tmpfs", "ramfs", "overlay", "rootfs"),
)


def owner_mark() -> bytes:
    """What cudafix writes into a lock. torch leaves its own empty."""
    return f"cudafix {read('/proc/sys/kernel/random/boot_id').strip()}\n".encode()


def wait_for_leftover_tools(folder: str) -> None:
    """ninja and its compilers outlive a killed Python, and would write the same files as a new build."""
    for poll in range(_LEFTOVER_POLLS):
        running = _leftover_tools(os.path.realpath(folder))
        if not running:
            return
        if poll == _POLLS_BEFORE_NOTICE:
            say(f"waiting for an earlier build in {folder} to end (process {running[0]})")
        time.sleep(0.2)


def _leftover_tools(folder: str) -> list[int]:
    """A ninja that started this process, and its other jobs, are no leftovers."""
    tools = []
    for process in glob.glob("/proc/[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(f"{process}/cwd") == folder and read(f"{process}/comm").strip() in _BUILD_TOOLS:
                tools.append(int(os.path.basename(process)))
    above_us = set(lineage(os.getpid())) & set(tools)
    return [tool for tool in tools if above_us.isdisjoint(lineage(tool))]


def is_stale(lock: str) -> bool:
    """True only where the lock's owner is certainly dead. An owner keeps the file open."""
    try:
        status = os.stat(lock)
    except OSError:
        return False
    mark = os.fsencode(read(lock))
    if mark == owner_mark() or _is_local(lock):
        return not _may_be_open(lock, status)
    # Another host's owner can't be seen. Only cudafix's own locks have a heartbeat to miss.
    return bool(mark) and time.time() - status.st_mtime > _SILENCE_SECONDS


def find(interpreter: Interpreter, torch: Requirement) -> list[str]:
    """Those in the folders that this Python and torch build in."""
    folder, python, cuda = torch.folder, interpreter.version, torch.cuda
    if not folder or "FileBaton(" not in read(f"{folder}/utils/cpp_extension.py"):
        return []  # Newer torch leaves a harmless file of the same name, in other environments too.
    build = f"py{python[0]}{python[1]}*_" + (f"cu{cuda[0]}{cuda[1]}" if cuda else "*")
    default = f"{glob.escape(cache_folder() or '')}/torch_extensions/{build}"
    root = glob.escape(os.environ.get("TORCH_EXTENSIONS_DIR", "")) or default
    return sorted(filter(is_stale, glob.glob(f"{root}/*/{LOCK_NAME}")))


def _may_be_open(path: str, status: os.stat_result) -> bool:
    # The kernel grants a write lease only if nobody has the file open, in any container.
    try:
        with open(path, "rb", buffering=0) as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # The default signal for a lease would kill us.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
    except OSError as error:
        if isinstance(error, BlockingIOError) and _is_local(path):
            return True
    if os.geteuid() not in (0, status.st_uid):
        return True  # Another user's open files can't be seen.
    real = os.path.realpath(path)
    for descriptor in glob.iglob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(descriptor) == real:
                return True
    return False


def _is_local(path: str) -> bool:
    real, kinds = os.path.realpath(path), {}
    for line in read("/proc/self/mounts").splitlines():
        _, mount, kind = line.split(" ")[:3]
        kinds[mount.replace("\\040", " ").rstrip("/") + "/"] = kind
    mount = max((mount for mount in kinds if real.startswith(mount)), key=len, default="")
    return kinds.get(mount) in _LOCAL_FILE_SYSTEMS
