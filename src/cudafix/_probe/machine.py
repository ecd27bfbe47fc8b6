"""Gathers the Facts."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._cache import downloads
from .._catalog.components import REPLACEABLE
from .._catalog.layouts import TRITON_TOOLS
from .._model.facts import Facts, Files
from .._model.host_commands import commands_in_use
from .._model.interpreter import Interpreter
from .._model.plan import INPUT_VARIABLES
from .._model.requirement import Requirement
from . import loader, wheels
from .background import Background
from .compilers import find_host
from .disk import Disk
from .driver import find_driver
from .files import read_files, read_tools
from .locations import home_in_use, locations_behind, named_locations, other_locations
from .survey import Survey
from .toolkit import files_under
from .tools import find_ninja, find_python_headers, find_tools_on_path

_FOLDER_LISTS = ("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH")


def probe(
    python: Interpreter,
    requirement: Requirement,
    users_env: Mapping[str, str],
    named: str | None,
    load_path_at_start: Sequence[str],
    disk: Disk,
) -> Facts:
    env = _without_hung_folders(disk, users_env, load_path_at_start)
    if requirement.folder:  # Its run path leads to the wheels beside it, whatever comes earlier on sys.path.
        sites = (os.path.dirname(requirement.folder), *python.sites)
        python = replace(python, sites=tuple(dict.fromkeys(sites)))
    major = requirement.cuda[0] if requirement.cuda else None
    on_path = _search_path(disk, env)
    stored, downloaded = downloads.find(disk), defaultdict(list)
    for download in stored:
        downloaded[download.kind].append(download.path)
    locations, behind = [], {}
    if not requirement.no_cuda:
        behind = locations_behind(disk, env, on_path)
        locations = named_locations(disk, env, named)
        locations += other_locations(disk, python, env, on_path, downloaded["nvcc"])
        locations += [behind[name] for name in ("PYTORCH_NVCC", "CUDACXX") if name in behind]
    in_use = home_in_use(disk, env, on_path)

    # A ninja written in Python must not start the hook, and the user's nvcc flags are for real builds.
    child_env = {name: value for name, value in env.items() if not name.startswith("NVCC_")}
    child_env.update(CUDAFIX="0", LC_ALL="C")
    survey = Survey(disk, locations, behind)
    survey.start(child_env, wheels.shared_roots(disk, python.sites), major, in_use)
    driver = Background(find_driver, disk, python, child_env)
    ninja = Background(find_ninja, disk, python, child_env, on_path, downloaded["ninja"])
    conda_prefixes = [each.path for each in locations if each.origin == "conda"]
    prefixes = [python.prefix, *downloaded["gcc"], *conda_prefixes]
    beside_nvcc = filter(disk.is_program, (f"{os.path.dirname(nvcc)}/gcc" for nvcc in survey.by_nvcc))
    commands = ["gcc", *commands_in_use(env), *beside_nvcc]
    host = Background(find_host, disk, commands, child_env, on_path, prefixes)
    conda = disk.exists(f"{python.prefix}/conda-meta")
    wheel_files, from_conda = _consumers_libraries(disk, python, requirement, conda)

    toolkits, toolkit_behind = survey.result()
    named_includes = [*env.get("CPATH", "").split(":"), *env.get("CPLUS_INCLUDE_PATH", "").split(":")]
    named_includes += [f"{env[name]}/include" for name in ("CUDNN_HOME", "CUDNN_PATH") if env.get(name)]
    system_includes = ["/usr/local/include", "/usr/include", f"/usr/include/{python.machine}-linux-gnu"]
    system_libs = ["/usr/local/lib", f"/usr/lib/{python.machine}-linux-gnu"]
    link_path = [*env.get("LIBRARY_PATH", "").split(":"), *system_libs]
    loaded_wheels = (
        wheel_files[major] if major and requirement.is_built_with_cuda and not from_conda else Files()
    )
    return Facts(
        env={name: users_env[name] for name in INPUT_VARIABLES if name in users_env},
        requirement=requirement,
        python=python,
        toolkits=toolkits,
        wheels=wheel_files,
        host=host.result(),
        ninja=ninja.result(),
        python_headers=find_python_headers(disk, python, env, downloaded["python"]),
        driver=driver.result(),
        downloaded_headers=tuple(
            (each.release, _read_headers(disk, each)) for each in stored if each.kind in ("cccl", "headers")
        ),
        added_components=tuple(
            (each.release, _read_headers(disk, each)) for each in stored if each.kind == "component"
        ),
        tools_on_path=find_tools_on_path(disk, on_path),
        tools_of_triton=read_tools(disk, (f"{site}/{TRITON_TOOLS}" for site in python.sites)),
        downloads={download.kind: download.path for download in stored},
        toolkit_pin=wheels.toolkit_pin(disk, python.sites),
        installer="uv" if re.search(r"(?m)^uv = ", disk.text(f"{python.prefix}/pyvenv.cfg")) else "pip",
        conda=conda,
        is_jetson=disk.exists("/etc/nv_tegra_release"),
        system_installer=next((name for name in ("apt", "dnf") if disk.exists(f"/usr/bin/{name}")), None),
        named_addons=_addons_in(disk, named_includes),
        system_addons=_addons_in(disk, system_includes),
        home_in_use=in_use,
        toolkit_behind=toolkit_behind,
        first_ptxas=next(map(os.path.realpath, disk.which("ptxas", on_path)), None),
        compiler_finds_runtime=any(disk.exists(f"{top}/cuda_runtime.h") for top in named_includes if top),
        linker_finds_cudart=any(disk.exists(f"{top}/libcudart.so") for top in link_path if top),
        linker_finds_nvml=any(
            disk.exists(f"{top}/libnvidia-ml.so") for top in (*link_path, "/usr/lib64", "/usr/lib") if top
        ),
        loadable=loader.loadable(disk, env.get("LD_LIBRARY_PATH", "").split(":")),
        shadows=loader.shadows(
            disk, loaded_wheels, requirement.cuda or (), disk.answering(load_path_at_start)
        ),
        libraries_from_conda=from_conda,
        loaded_by_transformer_engine=loader.loaded_by_transformer_engine(disk, python.sites, loaded_wheels),
    )


def _without_hung_folders(disk: Disk, env: Mapping[str, str], others: Sequence[str]) -> dict[str, str]:
    lists = {name: env[name].split(":") for name in _FOLDER_LISTS if name in env}
    answering = disk.answering([*others, *(folder for folders in lists.values() for folder in folders)])
    return {**env, **{name: ":".join(filter(answering.__contains__, lists[name])) for name in lists}}


def _consumers_libraries(
    disk: Disk, python: Interpreter, requirement: Requirement, in_conda: bool
) -> tuple[dict[int, Files], bool]:
    """The wheels' files by CUDA major, or else conda's, and whether they are conda's."""
    if requirement.cuda is None:
        majors = [] if requirement.no_cuda else sorted(wheels.majors(disk, python.sites))
        return {major: wheels.read_wheels(disk, python.sites, major) for major in majors}, False
    major = requirement.cuda[0]
    files = wheels.read_wheels(disk, python.sites, major)
    if in_conda and not files.libraries:
        condas = files_under(disk, python.prefix, requirement.cuda)
        if f"libcudart.so.{major}" in condas.libraries:
            return {major: replace(condas, crt=None)}, True
    return {major: files}, False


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
        files = replace(files, tools=read_tools(disk, [download.path]))
    return replace(files, cccl_release=download.release)
