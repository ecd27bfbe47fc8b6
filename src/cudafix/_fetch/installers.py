"""Finds the user's pip or uv, and makes the command that installs into a folder of ours and nowhere else."""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass

from .._model.facts import Facts
from .._model.interpreter import Interpreter

# The last pip that runs on Python 3.8, for a machine with no installer at all.
PIP_SHA256 = "c46efd13b6aa8279f33f2864459c8ce587ea6a1a59ee20de055868d8f7688f7f"
PIP_URL = (
    "https://files.pythonhosted.org/packages/c9/bc/"
    "b7db44f5f39f9d0494071bddae6880eb645970366d0a200022a1a93d57f5/pip-25.0.1-py3-none-any.whl"
)
# A variable beats pip.conf only if it is not empty, so each of these is given a value that does nothing.
_PIP_OVERRIDES = {
    **dict.fromkeys(("PIP_CONSTRAINT", "PIP_REQUIREMENT"), os.devnull),
    **dict.fromkeys(("PIP_USER", "PIP_DRY_RUN", "PIP_REQUIRE_HASHES", "PIP_QUIET", "PIP_VERBOSE"), "0"),
    **dict.fromkeys(("PIP_REQUIRE_VIRTUALENV", "PIP_REQUIRE_VENV"), "0"),
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
_PIP_FLAGS = ("--prefix=", "--root=/", "--no-compile", "--no-input", "--ignore-installed")
_UV_FLAGS = ("--link-mode=hardlink", "--no-compile-bytecode", "--no-require-hashes", "--color=never")
_COMMON_FLAGS = ("--no-deps", "--only-binary=:all:", "--no-cache-dir")
_MISDIRECTING = ("PIP_PYTHON", "PIP_EDITABLE", "UV_CONSTRAINT", "UV_OVERRIDE", "UV_EXCLUDE")


@dataclass(frozen=True)
class Installer:
    name: str  # "pip" or "uv"
    words: tuple[str, ...]  # Up to the requirements.
    env: Mapping[str, str]

    def command(self, requirements: list[str], target: str, log: str) -> list[str]:
        # Only in its log does pip tell a refusal from an absent wheel.
        logging = [f"--log={log}"] if self.name == "pip" else []
        return [*self.words, *_COMMON_FLAGS, *logging, f"--target={target}", *requirements]


def find_installers(facts: Facts) -> list[Installer]:
    """The environment's own first. The other follows only if the user has named an index for it."""
    pip, uv = find_pip(facts.python), _find_uv(facts.python)
    if uv and (facts.installer == "uv" or not pip):
        found = [_uv_installer(uv, facts.python)]
        if pip and {"index-url", "no-index"} & pip_settings(pip).keys():
            found.append(pip_installer(pip))
        return found
    found = [pip_installer(pip)] if pip else []
    if pip and _uv_indexes():
        found.append(pip_installer(pip, *_uv_indexes()))
    return found


def find_pip(python: Interpreter) -> list[str]:
    """The command that runs a pip under this Python. Empty if there is none."""
    if any(os.path.exists(f"{site}/pip/__main__.py") for site in python.sites):
        return [python.executable, "-m", "pip"]
    # pip also runs from another environment's copy, or straight from the wheel that venv would install.
    base = glob.escape(f"{python.base_prefix}/lib")
    patterns = (
        f"{base}*/{python.name}/site-packages/pip/__pip-runner__.py",
        f"{base}/python3/dist-packages/pip/__pip-runner__.py",
        f"{base}*/{python.name}/ensurepip/_bundled/pip-*.whl",
        f"{base}/../share/python-wheels/pip-*.whl",
    )
    for path in (path for pattern in patterns for path in glob.glob(pattern)):
        return [python.executable, f"{path}/pip" if path.endswith(".whl") else path]
    return []


def pip_installer(pip: list[str], *flags: str) -> Installer:
    return Installer("pip", (*pip, "install", *_PIP_FLAGS, *flags), {**_environment(), **_PIP_OVERRIDES})


def pip_settings(pip: list[str]) -> dict[str, str]:
    """What pip makes of its files and variables."""
    env = {**_environment(), **_PIP_OVERRIDES}
    listed = subprocess.run([*pip, "config", "list"], env=env, capture_output=True, errors="replace").stdout
    settings: dict[str, str] = {}
    for section in ("global", "install", ":env:"):  # Later ones win.
        settings.update(re.findall(rf"(?m)^{section}\.([\w-]+)='(.*)'$", listed))
    return settings


def _find_uv(python: Interpreter) -> str | None:
    folders = [f"{python.prefix}/bin", os.environ.get("PATH", os.defpath)]
    folders += map(os.path.expanduser, ("~/.local/bin", "~/.cargo/bin"))
    return shutil.which(os.environ.get("UV", "")) or shutil.which("uv", path=":".join(folders))


def _uv_installer(uv: str, python: Interpreter) -> Installer:
    words = (uv, "pip", "install", f"--python={python.executable}", *_UV_FLAGS)
    return Installer("uv", words, _environment())


def _uv_indexes() -> list[str]:
    """uv's index variables, as flags for pip."""
    flags = []
    for variable in ("UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_EXTRA_INDEX_URL"):
        flag = "--index-url" if variable in ("UV_INDEX_URL", "UV_DEFAULT_INDEX") else "--extra-index-url"
        urls = [re.sub(r"^[\w-]+=", "", entry) for entry in os.environ.get(variable, "").split()]  # NAME=URL
        flags += [f"{flag}={url}" for url in urls]
    return flags


def _environment() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _MISDIRECTING}
    return {**env, "CUDAFIX": "0"}
