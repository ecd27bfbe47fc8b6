"""Gathers the Facts."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence

from .. import _live, _store
from .._host_commands import commands_in_use
from .._model import Facts, Toolkit
from . import wheels
from .background import Background
from .compilers import find_host
from .disk import Disk
from .driver import find_driver
from .leads import find_leads
from .parts import HEADER_KINDS, find_parts, read_header_part
from .toolkit import inspect, one_lead_for_each_nvcc
from .tools import find_ninja, find_python
from .torch import find_torch


def probe(env: Mapping[str, str], named: str | None, sites: Sequence[str], disk: Disk) -> Facts:
    torch = find_torch(disk)
    major = torch.cuda[0] if torch and torch.cuda else None
    # torch's run path leads to the wheels beside it, whatever comes earlier on sys.path.
    sites = list(dict.fromkeys([os.path.dirname(torch.path), *sites] if torch else sites))
    search_path = _search_path(disk, env)
    parts = find_parts(disk)

    def fetched(kind: str) -> list[str]:
        return [part.path for part in parts if part.kind == kind]

    # A ninja written in Python must not start the hook, and the user's nvcc flags are for real builds.
    child_env = {n: v for n, v in env.items() if not n.startswith("NVCC_")}
    child_env.update(CUDAFIX="0", LC_ALL="C")
    wants_toolkit = torch is None or major is not None
    leads = find_leads(disk, env, named, search_path, sites, fetched("nvcc")) if wants_toolkit else []
    wheel_roots = wheels.shared_roots(disk, sites)

    by_nvcc = one_lead_for_each_nvcc(disk, leads)
    inspected = [
        Background(inspect, disk.branch(nvcc), lead, child_env, wheel_roots, major)
        for nvcc, lead in by_nvcc.items()
    ]
    driver = Background(find_driver, disk, child_env)
    ninja = Background(find_ninja, disk, child_env, search_path, sites, fetched("ninja"))
    prefixes = [sys.prefix, *fetched("gcc"), *(lead.path for lead in leads if lead.origin == "conda")]
    beside_nvcc = [f"{os.path.dirname(path)}/gcc" for path in by_nvcc]
    commands = ["gcc", *commands_in_use(env), *filter(disk.is_program, beside_nvcc)]
    host = Background(find_host, disk, commands, child_env, search_path, [f"{p}/bin" for p in prefixes])
    majors = [major] if major else sorted(wheels.majors(disk, sites)) if wants_toolkit else []
    wheel_files = {each: wheels.read_wheels(disk, sites, each) for each in majors}
    python = find_python(disk, env, fetched("python"))

    unique: dict[str, Toolkit] = {}
    for toolkit in (each.result() for each in inspected):  # Some wrappers show only when they run.
        unique.setdefault(toolkit.nvcc.path if toolkit.nvcc else toolkit.path, toolkit)
    named_includes = [
        folder for name in ("CPATH", "CPLUS_INCLUDE_PATH") for folder in env.get(name, "").split(":")
    ]
    named_includes += [f"{env[name]}/include" for name in ("CUDNN_HOME", "CUDNN_PATH") if env.get(name)]
    venv_settings = disk.text(f"{sys.prefix}/pyvenv.cfg")
    return Facts(
        env={name: env[name] for name in _live.INPUT_VARIABLES if name in env},
        torch=torch,
        toolkits=tuple(unique.values()),
        wheels=wheel_files,
        host=host.result(),
        python=python,
        ninja=ninja.result(),
        driver=driver.result(),
        fetched=tuple((p.release, read_header_part(disk, p)) for p in parts if p.kind in HEADER_KINDS),
        toolkit_pin=wheels.toolkit_pin(disk, sites),
        installer="uv" if re.search(r"(?m)^uv = ", venv_settings) else "pip",
        conda=disk.exists(f"{sys.prefix}/conda-meta"),
        system_installer=next((n for n in ("apt", "dnf") if disk.exists(f"/usr/bin/{n}")), None),
        named_addons=_addons_in(disk, named_includes),
        system_addons=_addons_in(
            disk, ["/usr/local/include", "/usr/include", f"/usr/include/{os.uname().machine}-linux-gnu"]
        ),
        own_nccl=any(
            disk.exists(f"{d}/libnccl.so.2") for d in env.get("LD_LIBRARY_PATH", "").split(":") if d
        ),
        can_write_builds=_store.is_writable(os.path.join(_live.cache_folder(), "torch_extensions")),
    )


def _search_path(disk: Disk, env: Mapping[str, str]) -> list[str]:
    """PATH's folders, each once. WSL adds Windows' own, which hold no Linux tools and are slow to list."""
    is_wsl = "microsoft" in os.uname().release.lower()
    unique: dict[str, str] = {}
    for entry in env.get("PATH", os.defpath).split(":"):
        if os.path.isabs(entry) and not (is_wsl and re.match(r"/mnt/[a-z]/", entry)) and disk.watch(entry):
            unique.setdefault(os.path.realpath(entry), entry)
    return list(unique.values())


def _addons_in(disk: Disk, folders: list[str]) -> tuple[str, ...]:
    """Libraries that are installed apart from the toolkit. NVIDIA's wheels don't count."""
    own = [
        folder for folder in folders if folder and not re.search(r"/nvidia/\w+/include|/v1/toolkits/", folder)
    ]
    return tuple(name for name in ("cudnn", "nccl") if any(disk.exists(f"{f}/{name}.h") for f in own))
