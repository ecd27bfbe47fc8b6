"""All that a warm start reads: the saved plan and what it rests on, free memory, and the loader's path."""

import marshal  # Unlike json, it needs no import time.
import os
import stat
import sys
import time

from ._records import Candidate, Plan, Problem, __version__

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
NESTED_RECORDS = {"problems": Problem, "candidates": Candidate}


def stamp(path: str) -> "Stamp":
    """Differs once the file or folder has changed. Leaves out the device, which NFS clients number apart."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns


def _exists(path: str) -> bool:
    """os.path.exists pays for an exception on each miss."""
    try:
        return os.access(path, os.F_OK)
    except ValueError:
        return False


def read(path: str) -> str:
    """Empty where it can't be read."""
    return os.fsdecode(_read_bytes(path))


def _read_bytes(path: str) -> bytes:
    chunks: list[bytes] = []
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            while chunk := os.read(descriptor, 16384):
                chunks.append(chunk)
        finally:
            os.close(descriptor)
    except (OSError, ValueError):
        return b""
    return b"".join(chunks)


def value_at_start(name: str) -> "str | None":
    """A variable as the loader saw it, whatever this process has set since."""
    _, found, rest = ("\0" + read("/proc/self/environ")).partition(f"\0{name}=")
    return rest.partition("\0")[0] if found else None


def hidden_libraries(libraries: "tuple[str, ...]") -> "dict[str, str]":
    """Each library whose name the loader would find in another folder first, with that folder."""
    search_path = value_at_start("LD_LIBRARY_PATH") if libraries else None
    if not search_path:
        return {}
    entries = (entry or "." for entry in search_path.replace(";", ":").split(":"))
    folders, hidden = list(filter(_exists, entries)), {}
    for library in libraries:
        own_folder, _, name = library.rpartition("/")
        for folder in folders:
            if folder == own_folder:
                break
            if _exists(f"{folder}/{name}"):
                hidden[library] = folder
                break
    return hidden


def available_memory(system_root: str = "") -> "int | None":
    """Bytes that a build can use, within this process's cgroup limits."""
    host = _field(read(f"{system_root}/proc/meminfo"), "MemAvailable:")
    amounts = [host * 1024] if host else []
    # Version 2's line, "0::", goes last: it has the memory controller only if version 1 doesn't.
    for line in sorted(read(f"{system_root}/proc/self/cgroup").splitlines(), reverse=True):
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
        break
    return min(amounts, default=None)


def _field(text: str, name: str) -> int:
    words = f"\n{text}".partition(f"\n{name} ")[2].split(None, 1)
    return int(words[0]) if words else 0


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
    path, shared, mode = "", False, 0
    for name in root.strip("/").split("/"):
        path += "/" + name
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
    found = {}
    for entry in sys.path:
        top = (entry or ".") if isinstance(entry, str) else ""
        if top and (top.endswith("-packages") or _exists(top + "/nvidia") or _exists(top + "/torch")):
            found[os.path.abspath(top)] = True
    return list(found)


def plan_key(env: "Mapping[str, str]", named: "str | None") -> str:
    values = list(map(env.get, INPUT_VARIABLES))
    # Hosts can share a home, and a reboot can bring another driver or GPU.
    host = os.uname().nodename, read("/proc/sys/kernel/random/boot_id"), read("/proc/driver/nvidia/version")
    homes = [os.path.abspath(home) for home in (env.get("CUDA_HOME"), env.get("CUDA_PATH")) if home]
    places = main_root(), os.environ.get("HOME"), os.environ.get("XDG_CACHE_HOME"), homes
    python = sys.executable, sys.prefix, sys.hexversion, package_folders()
    return ascii((__version__, stamp(__file__), os.geteuid(), host, places, python, named, values))


def plan_name(key: str) -> str:
    return f"plan-{checksum(key.encode()).hex()}"


def load_plan(key: str) -> "Plan | None":
    """The saved plan for these inputs, while nothing that it was made from has changed."""
    for root in roots():
        plan = _load_from(root, key)
        if plan:
            return plan
    return None


def _load_from(root: str, key: str) -> "Plan | None":
    """Reads what `_store.encode_plan` wrote."""
    try:
        data = _read_bytes(f"{root}/plans/{plan_name(key)}.plan") if is_trusted(root) else b""
        if data[:8] != checksum(data[8:]):  # marshal is not safe on damaged data.
            return None
        saved_key, expires, folder_root, present, hashes, absent, fields = marshal.loads(data[8:])
        if saved_key != key or time.time() > expires or any(map(_exists, absent)):
            return None
        # As `stamp` makes them, without a call for each.
        if hashes != [hash((s.st_mode, s.st_ino, s.st_size, s.st_mtime_ns)) for s in map(os.stat, present)]:
            return None
        if folder_root != root and not is_trusted(folder_root):
            return None
        for name, record in NESTED_RECORDS.items():
            fields[name] = tuple(record(*item) for item in fields[name])
        return Plan(*fields.values())
    except (OSError, EOFError, ValueError, TypeError, KeyError):
        return None


def checksum(data: bytes) -> bytes:
    """The remainder by a 64-bit prime. Loading zlib or hashlib would take longer than all the checks."""
    return (int.from_bytes(data, "big") % 0xD6E8FEB86659FD99).to_bytes(8, "big")
