"""Gathers the Facts."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from .._cache import downloads
from .._catalog.components import REPLACEABLE
from .._model.facts import Facts, Files, Toolkit
from .._model.host_commands import commands_in_use
from .._model.interpreter import Interpreter
from .._model.plan import INPUT_VARIABLES
from .._model.requirement import Requirement
from . import wheels
from .background import Background
from .compilers import find_host
from .disk import Disk
from .driver import find_driver
from .files import read_files
from .locations import named_locations, other_locations
from .toolkit import inspect, one_for_each_nvcc
from .tools import find_ninja, find_python_headers


def probe(
    python: Interpreter, requirement: Requirement, env: Mapping[str, str], named: str | None, disk: Disk
) -> Facts:
    if requirement.folder:  # Its run path leads to the wheels beside it, whatever comes earlier on sys.path.
        sites = (os.path.dirname(requirement.folder), *python.sites)
        python = replace(python, sites=tuple(dict.fromkeys(sites)))
    major = requirement.cuda[0] if requirement.cuda else None
    on_path = _search_path(disk, env)
    stored, downloaded = downloads.find(disk), defaultdict(list)
    for download in stored:
        downloaded[download.kind].append(download.path)
    locations, majors = [], []
    if not requirement.no_cuda:
        locations = named_locations(disk, env, named)
        locations += other_locations(disk, python, env, on_path, downloaded["nvcc"])
        majors = [major] if major else sorted(wheels.majors(disk, python.sites))

    # A ninja written in Python must not start the hook, and the user's nvcc flags are for real builds.
    child_env = {name: value for name, value in env.items() if not name.startswith("NVCC_")}
    child_env.update(CUDAFIX="0", LC_ALL="C")
    by_nvcc, wheel_roots = one_for_each_nvcc(disk, locations), wheels.shared_roots(disk, python.sites)
    inspections = [
        Background(inspect, disk.branch(nvcc), location, child_env, wheel_roots, major)
        for nvcc, location in by_nvcc.items()
    ]
    driver = Background(find_driver, disk, python, child_env)
    ninja = Background(find_ninja, disk, python, child_env, on_path, downloaded["ninja"])
    prefixes = [
        python.prefix,
        *downloaded["gcc"],
        *(each.path for each in locations if each.origin == "conda"),
    ]
    beside_nvcc = filter(disk.is_program, (f"{os.path.dirname(nvcc)}/gcc" for nvcc in by_nvcc))
    commands = ["gcc", *commands_in_use(env), *beside_nvcc]
    host = Background(find_host, disk, commands, child_env, on_path, prefixes)
    wheel_files = {each: wheels.read_wheels(disk, python.sites, each) for each in majors}

    toolkits: dict[str, Toolkit] = {}
    for toolkit in (inspection.result() for inspection in inspections):
        # Some wrappers show which nvcc they lead to only when they run.
        toolkits.setdefault(toolkit.nvcc.path if toolkit.nvcc else toolkit.path, toolkit)
    named_includes = [*env.get("CPATH", "").split(":"), *env.get("CPLUS_INCLUDE_PATH", "").split(":")]
    named_includes += [f"{env[name]}/include" for name in ("CUDNN_HOME", "CUDNN_PATH") if env.get(name)]
    system_includes = ["/usr/local/include", "/usr/include", f"/usr/include/{python.machine}-linux-gnu"]
    load_path = filter(None, env.get("LD_LIBRARY_PATH", "").split(":"))
    return Facts(
        env={name: env[name] for name in INPUT_VARIABLES if name in env},
        requirement=requirement,
        python=python,
        toolkits=tuple(toolkits.values()),
        wheels=wheel_files,
        host=host.result(),
        ninja=ninja.result(),
        python_headers=find_python_headers(disk, python, env, downloaded["python"]),
        driver=driver.result(),
        downloaded_headers=tuple(
            (each.release, _read_headers(disk, each)) for each in stored if each.kind in ("cccl", "headers")
        ),
        toolkit_pin=wheels.toolkit_pin(disk, python.sites),
        installer="uv" if re.search(r"(?m)^uv = ", disk.text(f"{python.prefix}/pyvenv.cfg")) else "pip",
        conda=disk.exists(f"{python.prefix}/conda-meta"),
        system_installer=next((name for name in ("apt", "dnf") if disk.exists(f"/usr/bin/{name}")), None),
        named_addons=_addons_in(disk, named_includes),
        system_addons=_addons_in(disk, system_includes),
        users_nccl=any(disk.exists(f"{folder}/libnccl.so.2") for folder in load_path),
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
    """Libraries that the user installed apart from the toolkit. NVIDIA's wheels don't count."""
    users = [each for each in folders if each and not re.search(r"/nvidia/\w+/include|/v1/toolkits/", each)]
    return tuple(name for name in REPLACEABLE if any(disk.exists(f"{folder}/{name}.h") for folder in users))


def _read_headers(disk: Disk, download: downloads.Download) -> Files:
    if disk.exists(f"{download.path}/nvidia"):
        files = wheels.read_wheels(disk, [download.path], download.release[0])
    else:
        targets = [f"{download.path}/targets/{name}" for name in disk.names(f"{download.path}/targets")]
        files = read_files(disk, [f"{top}/include" for top in targets], [f"{top}/lib" for top in targets])
    return replace(files, cccl_release=download.release)
