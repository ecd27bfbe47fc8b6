"""Prepares what an installer needs so that its builds use this torch, and download no other."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from .._fetch.installers import find_pip, pip_settings
from .._model.interpreter import Interpreter
from .._probe.disk import Disk
from .._probe.distributions import Installed, installed
from .._probe.environments import has_cudafix
from .._probe.reading import read
from . import borrower
from .command import Install

# The user's own choice of a torch for uv's builds.
_BUILD_SETTING = re.compile(r"""(build-constraint|extra-build)-dependencies\]?[^\]]*["']torch *[<>=~!@]""")
_START_HOOK = f"""\
import sys
sys.path.insert(0, {str(Path(__file__).parents[2])!a})
try:
    import cudafix.auto
finally:
    del sys.path[0]
"""
# uv's build environments don't run this environment's .pth files, so this starts the hook there. Python
# imports only the first sitecustomize on its path, so it goes on to the one that it hides.
_SITECUSTOMIZE = f"""\
import importlib.machinery, importlib.util, os, sys
if "/builds-v" in sys.prefix:
    exec({_START_HOOK!r})
others = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden:
    sys.modules["sitecustomize"] = importlib.util.module_from_spec(hidden)
    hidden.loader.exec_module(sys.modules["sitecustomize"])
"""


def watch_builds(loan: str, install: Install, env: Mapping[str, str]) -> dict[str, str]:
    """The variables under which each build runs the hook, and notes its torch in the folder `loan`."""
    if install.installer != "uv":
        return {borrower.VARIABLE: loan}
    os.makedirs(f"{loan}/site", exist_ok=True)
    Path(loan, "site/sitecustomize.py").write_text(_SITECUSTOMIZE)
    return {borrower.VARIABLE: loan, "PYTHONPATH": _joined(":", f"{loan}/site", env.get("PYTHONPATH"))}


def lend(
    loan: str, install: Install, python: Interpreter, name: str, env: Mapping[str, str]
) -> dict[str, str]:
    """Makes the package importable in each build. Returns the variable that keeps a second copy away."""
    everything: dict[str, Installed] = {
        canonicalize_name(each.name): each
        for site in python.sites[::-1]
        for each in installed(Disk(), site, r"[\w.]+")
    }
    if name not in everything:
        return {}
    lent = _with_dependencies(everything[canonicalize_name(name)], everything)
    folders = {module: each.site for each in lent for module in _top_level_modules(each)}
    borrower.write_loan(loan, folders, python.prefix, python.sites)
    if install.follows_lock and not _BUILD_SETTING.search(read(f"{install.project}/pyproject.toml")):
        borrower.prefer(loan, lent[0].version, f"{install.project}/uv.lock")
    variable, users = "UV_BUILD_CONSTRAINT", env.get("UV_BUILD_CONSTRAINT")
    if install.installer == "pip":
        pip = find_pip(python)
        settings = pip_settings(pip) if pip else {}
        if "--no-build-isolation" in install.arguments or "no-build-isolation" in settings:
            return {}  # pip refuses a build constraint there.
        variable, users = "PIP_BUILD_CONSTRAINT", settings.get("build-constraint", "").replace("\\n", " ")
    # An installer applies a build constraint only inside build environments, so never to the user's own.
    stand_in = _write_empty_wheel(loan, name, lent[0].version, with_hook=not has_cudafix(python))
    Path(loan, "constraint.txt").write_text(f"{name} @ {stand_in.as_uri()}\n")
    return {variable: _joined(" ", f"{loan}/constraint.txt", users)}


def more_arguments(loan: str, install: Install) -> list[str]:
    """uv ignores its variable for build constraints once the command names one."""
    names_one = any(word.startswith(("-b", "--build-constraint")) for word in install.arguments)
    if install.installer == "uv" and names_one and "--" not in install.arguments:
        return ["--build-constraint", f"{loan}/constraint.txt"]
    return []


def _with_dependencies(top: Installed, everything: Mapping[str, Installed]) -> list[Installed]:
    found = [top]
    for each in found:  # The list grows as it is read.
        for requirement in map(Requirement, each.distribution.requires or ()):
            dependency = everything.get(canonicalize_name(requirement.name))
            is_needed = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if dependency and is_needed and dependency not in found:
                found.append(dependency)
    return found


def _top_level_modules(package: Installed) -> set[str]:
    lines = (package.distribution.read_text("RECORD") or "").splitlines()  # `files` would check each one.
    names = {line.partition(",")[0].partition("/")[0] for line in lines}
    modules = {name.partition(".")[0] for name in names if "." not in name or name.endswith((".py", ".so"))}
    return {name for name in modules if name.isidentifier() and name != "__pycache__"}


def _write_empty_wheel(folder: str, name: str, version: str, with_hook: bool) -> Path:
    path, info = Path(folder, f"{name}-{version}-py3-none-any.whl"), f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        if with_hook:
            wheel.writestr("zz_cudafix.pth", f"import sys; exec({_START_HOOK!r})\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", f"{info}/METADATA,,\n{info}/WHEEL,,\n{info}/RECORD,,\n")
    return path


def _joined(separator: str, *values: str | None) -> str:
    return separator.join(filter(None, values))
