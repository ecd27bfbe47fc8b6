"""All that a warm start reads: file stamps, free memory, cudafix's own folder, and the saved plan in it."""

import marshal  # Unlike json, it needs no import time.
import os
import stat
import sys
import time

from ._records import Candidate, Edit, Plan, Problem, __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    Stamp = tuple[int, int, int, int] | None

# Built extensions point into this folder. Another layout gets another name, and this one stays readable.
FORMAT = "v1"
# The only variables that a plan may depend on. A saved plan is kept for their exact values.
INPUT_VARIABLES = (
    *("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "PATH", "LD_LIBRARY_PATH", "CUDNN_HOME", "CUDNN_PATH"),
    *("CC", "CXX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CUDAHOSTCXX"),
    *("CPATH", "CPLUS_INCLUDE_PATH", "TORCH_CUDA_ARCH_LIST", "CUDA_VISIBLE_DEVICES", "TORCH_EXTENSIONS_DIR"),
)
_NESTED = {"problems": Problem, "candidates": Candidate, "edits": Edit}


def stamp(path: str) -> "Stamp":
    """Differs once the file or folder has changed. Leaves out the device, which NFS clients number apart."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def read(path: str) -> str:
    """Empty where it can't be read."""
    return os.fsdecode(_read_bytes(path))


def _read_bytes(path: str) -> bytes:
    chunks: list[bytes] = []
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            while chunk := os.read(descriptor, 65536):
                chunks.append(chunk)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return b""
    return b"".join(chunks)


def value_at_start(name: str) -> "str | None":
    """A variable as the loader saw it, whatever this process has set since."""
    for item in read("/proc/self/environ").split("\0"):
        if item.startswith(name + "="):
            return item[len(name) + 1 :]
    return None


def available_memory(system_root: str = "") -> "int | None":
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


def cache_folder() -> str:
    xdg = os.environ.get("XDG_CACHE_HOME", "")
    return xdg if os.path.isabs(xdg) else os.path.abspath(os.path.expanduser("~/.cache"))


def main_root() -> str:
    home = os.environ.get("CUDAFIX_HOME") or os.path.join(cache_folder(), "cudafix")
    return os.path.join(os.path.abspath(os.path.expanduser(home)), FORMAT)


def spare_roots() -> "list[str]":
    """For when the main root can't serve. Lasting places go first, since a new path means a rebuild."""
    places = dict.fromkeys(("/var/tmp", "/tmp", os.environ.get("TMPDIR", "")))
    return [os.path.join(p, f"cudafix-{os.geteuid()}", FORMAT) for p in places if os.path.isabs(p)]


def roots() -> "list[str]":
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


def package_folders() -> "list[str]":
    """The `sys.path` entries that matter. Leaving out a script's own folder lets scripts share a plan."""
    entries = (entry or "." for entry in sys.path if isinstance(entry, str))
    found = (e for e in entries if e.endswith("-packages") or stamp(e + "/nvidia") or stamp(e + "/torch"))
    return list(dict.fromkeys(map(os.path.abspath, found)))


def plan_key(env: "Mapping[str, str]", named: "str | None") -> str:
    values = [env.get(name) for name in INPUT_VARIABLES]
    # Hosts can share a home, and a reboot can bring another driver or GPU.
    host = os.uname().nodename, read("/proc/sys/kernel/random/boot_id"), read("/proc/driver/nvidia/version")
    homes = [env.get(name, "/") for name in ("CUDA_HOME", "CUDA_PATH")]
    places = main_root(), cache_folder(), [os.path.abspath(home or "/") for home in homes]
    python = sys.executable, sys.prefix, sys.hexversion, package_folders()
    return ascii((__version__, stamp(__file__), os.geteuid(), host, places, python, named, values))


def plan_name(key: str) -> str:
    return f"plan-{_checksum(key.encode()).hex()}"


def load_plan(key: str) -> "Plan | None":
    """The saved plan for these inputs, while nothing that it was made from has changed."""
    for root in roots():
        plan = _load_file(os.path.join(root, "plans", plan_name(key) + ".plan"), key, root)
        if plan:
            return plan
    return None


def _load_file(path: str, key: str, root: str) -> "Plan | None":
    try:
        data = _read_bytes(path) if is_trusted(root) else b""
        if data[:8] != _checksum(data[8:]):  # marshal is not safe on damaged data.
            return None
        saved_key, expires, folder_root, stamps, fields = marshal.loads(data[8:])
        if saved_key != key or time.time() > expires or any(stamp(p) != was for p, was in stamps):
            return None
        if folder_root != root and not is_trusted(folder_root):
            return None
        for name, record in _NESTED.items():
            fields[name] = tuple(record(**item) for item in fields[name])
        return Plan(**fields)
    except (OSError, EOFError, ValueError, TypeError, KeyError):
        return None


def encode_plan(
    key: str, plan: Plan, folder_root: str, stamps: "Mapping[str, Stamp]", expires: float
) -> bytes:
    fields = dict(vars(plan))
    for name in _NESTED:
        fields[name] = [vars(item) for item in fields[name]]
    data = marshal.dumps((key, expires, folder_root, list(stamps.items()), fields))
    return _checksum(data) + data


def _checksum(data: bytes) -> bytes:
    """The remainder by a 64-bit prime. Loading zlib or hashlib would take longer than all the checks."""
    return (int.from_bytes(data, "big") % 0xD6E8FEB86659FD99).to_bytes(8, "big")
