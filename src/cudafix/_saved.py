"""The saved plan: valid for the same inputs, while nothing that was looked at has changed."""

from __future__ import annotations

import marshal  # Unlike json, it needs no import time.
import os
import sys
import time

from . import _store
from ._live import read, stamp
from ._plan import INPUT_VARIABLES, Edit, Plan
from ._public import Candidate, Problem, __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._live import Stamp

_NESTED = {"problems": Problem, "candidates": Candidate, "edits": Edit}


def package_folders() -> list[str]:
    """The `sys.path` entries that matter. Leaving out a script's own folder lets scripts share a plan."""
    entries = (os.path.abspath(entry) for entry in sys.path if isinstance(entry, str))
    return [
        entry
        for entry in dict.fromkeys(entries)
        if entry.endswith("-packages") or stamp(entry + "/nvidia") or stamp(entry + "/torch")
    ]


def key_for(env: Mapping[str, str], named: str | None) -> str:
    values = [env.get(name) for name in INPUT_VARIABLES]
    # Hosts can share a home, and a reboot can bring another driver or GPU.
    host = os.uname().nodename, read("/proc/sys/kernel/random/boot_id"), read("/proc/driver/nvidia/version")
    homes = [env.get(name, "/") for name in ("CUDA_HOME", "CUDA_PATH")]
    places = _store.main_root(), _store.cache_folder(), [os.path.abspath(home or "/") for home in homes]
    python = sys.executable, sys.prefix, sys.hexversion, package_folders()
    return ascii((__version__, stamp(__file__), os.geteuid(), host, places, python, named, values))


def name_for(key: str) -> str:
    return f"plan-{_checksum(key.encode()).hex()}"


def load(key: str) -> Plan | None:
    for root in _store.roots():
        plan = _load_file(os.path.join(root, "plans", name_for(key) + ".plan"), key, root)
        if plan:
            return plan
    return None


def _load_file(path: str, key: str, root: str) -> Plan | None:
    try:
        if not os.path.isfile(path) or not _store.is_trusted(root):
            return None
        with open(path, "rb", buffering=0) as file:
            data = file.read()
        if data[:8] != _checksum(data[8:]):  # marshal is not safe on damaged data.
            return None
        saved_key, expires, folder_root, stamps, fields = marshal.loads(data[8:])
        if saved_key != key or time.time() > expires or any(stamp(p) != was for p, was in stamps):
            return None
        if folder_root != root and not _store.is_trusted(folder_root):
            return None
        for name, record in _NESTED.items():
            fields[name] = tuple(record(**item) for item in fields[name])
        return Plan(**fields)
    except (OSError, EOFError, ValueError, TypeError, KeyError):
        return None


def save(key: str, plan: Plan, folder_root: str, stamps: Mapping[str, Stamp], expires: float) -> str | None:
    """Returns the root that took it. A plan that can't be saved costs only time."""
    fields = dict(vars(plan))
    for name in _NESTED:
        fields[name] = [vars(item) for item in fields[name]]
    # A folder's own stamp changes when something appears in it.
    needed = [(p, was) for p, was in stamps.items() if was or os.path.dirname(p) not in stamps]
    data = marshal.dumps((key, expires, folder_root, needed, fields))
    for root in _store.roots():
        try:
            path = os.path.join(_store.make_section(root, "plans"), name_for(key) + ".plan")
            _store.write_whole(path, _checksum(data) + data)
            return root
        except OSError:
            continue
    return None


def _checksum(data: bytes) -> bytes:
    """The remainder by a 64-bit prime. Loading zlib or hashlib would take longer than all the checks."""
    return (int.from_bytes(data, "big") % 0xD6E8FEB86659FD99).to_bytes(8, "big")
