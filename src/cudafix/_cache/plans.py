"""Saved plans, as JSON. They are only a cache: each is read by the code that wrote it, and no other."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, Dict

from .. import __version__
from .._apply.journal import load_path_at_start
from .._model.interpreter import Interpreter
from .._model.plan import INPUT_VARIABLES, Change, Plan
from .._probe.reading import Fingerprint, fingerprint, read
from .._records import Candidate, Problem
from . import cleanup, files, roots

Key = Dict[str, Any]

_PLANS_KEPT = 2000  # One for each node of a large cluster.
_NESTED = {"problems": Problem, "candidates": Candidate, "changes": Change}


def cache_key(python: Interpreter, env: Mapping[str, str], named: str | None) -> Key:
    """All that a plan depends on, apart from files."""
    return {
        "cudafix": [__version__, __file__],
        "user": [os.geteuid(), env.get("HOME"), env.get("XDG_CACHE_HOME"), roots.main_root()],
        # Hosts can share a home, and a reboot can bring another driver or GPU.
        "host": [os.uname().nodename, read("/proc/sys/kernel/random/boot_id")],
        "driver": read("/proc/driver/nvidia/version"),
        "python": vars(python),
        "named": named,
        "load path": load_path_at_start(),
        "variables": {name: env[name] for name in INPUT_VARIABLES if name in env},
        "homes": [os.path.abspath(env[name]) for name in ("CUDA_HOME", "CUDA_PATH") if env.get(name)],
    }


def name_of(key: Key) -> str:
    return files.entry_name("plan", key)


def save(
    key: Key, plan: Plan, root: str, fingerprints: Mapping[str, Fingerprint | None], expires: float | None
) -> None:
    """`root` holds the plan's toolkit folders. A plan that can't be saved costs only time."""
    content = {
        "plan": asdict(plan),
        "key": key,
        "root": root,
        "expires": expires,
        "files": {path: _as_text(found) for path, found in fingerprints.items()},
    }
    text = json.dumps({**content, "sha256": _digest(content)}, indent=1)
    path = files.write_in_any_root("plans", name_of(key) + ".json", text.encode())
    if path:
        for section in ("plans", "locks"):
            cleanup.tidy(os.path.normpath(f"{path}/../../{section}"), _PLANS_KEPT)


def load(key: Key) -> Plan | None:
    """The saved plan for this key, while no file that it was made from has changed."""
    for root in filter(roots.is_trusted, roots.all_roots()):
        content = _read_undamaged(f"{root}/plans/{name_of(key)}.json")
        if content and _still_holds(content):
            fields = _with_tuples(content["plan"])
            for name, kind in _NESTED.items():
                fields[name] = tuple(kind(**_with_tuples(item)) for item in fields[name])
            return Plan(**fields)
    return None


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def _read_undamaged(path: str) -> dict[str, Any] | None:
    try:
        content = dict(json.loads(read(path)))
    except (ValueError, TypeError):
        return None
    return content if content.pop("sha256", None) == _digest(content) else None


def _still_holds(content: dict[str, Any]) -> bool:
    if content["expires"] is not None and time.time() > content["expires"]:
        return False
    unchanged = all(_as_text(fingerprint(path)) == saved for path, saved in content["files"].items())
    return unchanged and roots.is_trusted(content["root"])


def _as_text(found: Fingerprint | None) -> str:
    return "mode {:o}, inode {}, size {}, modified {}".format(*found) if found else "absent"


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
