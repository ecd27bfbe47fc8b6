"""Before `uv sync`: has `uv pip`, which takes a build constraint, install what the lock must build.

`uv sync` takes none from outside, so a build that declares torch would download the newest. The user's own
command still runs last, finds those packages in place, and has the last word on the environment.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .._probe.reading import read
from .command import Install
from .preference import locks_another

# With any other flag or one of these settings, `uv pip` might not build what `uv sync` would.
_FOR_EXPORT = {
    *("--locked", "--frozen", "--no-editable", "--package", "--all-packages"),
    *("--extra", "--all-extras", "--no-extra", "--dev", "--no-dev", "--only-dev"),
    *("--group", "--no-group", "--only-group", "--all-groups", "--no-default-groups"),
    *("--no-install-project", "--no-install-workspace", "--no-install-package"),
}
_FOR_ALL = {"--offline", "--no-cache", "-n", "--no-progress", "--verbose", "-v"}
_QUIET = {"--quiet", "-q"}  # It would silence the export.
_FOR_SYNC = {*_QUIET, "--active", "--inexact", "--exact", "--compile-bytecode"}
_SETTING = re.compile(r"no-build|no-binary|extra-build|build-constraint|build-hashes|\bpip\]|reinstall")
_VARIABLE = re.compile(r"UV_(NO_BUILD|NO_BINARY|NO_INSTALL|REQUIRE|CONFIG_FILE|WORKING|PROJECT$)")
_PATH = re.compile(r'(?<=path = )"[^"]*"')
_LOCKED_FOLDER = re.compile(r'(?m)^source = \{ (?:directory|editable) = "(.+)" \}')


def command(
    words: Sequence[str], install: Install, version: str, folder: str, env: Mapping[str, str]
) -> list[str] | None:
    """Brings the lock up to date, as the sync would. None where the sync had better do it all."""
    if not _is_plain_sync(words, install, env):
        return None
    uv = [*words[: words.index("sync")], *(word for word in install.arguments if word in _FOR_ALL)]
    quiet = [word for word in install.arguments if word in _QUIET]
    if "--frozen" not in install.arguments:
        _cache_metadata(uv, install, version, env)
    selection = [word for word in install.arguments[1:] if word not in _FOR_ALL | _FOR_SYNC]
    pylock = ["--preview-features", "pylock"]  # A uv that is too old for this fails here, unseen.
    export = ["export", *selection, *pylock, "--format", "pylock.toml", "--no-emit-package", "torch"]
    header, *packages = _output_of([*uv, *export, "--color", "never"], env).split("[[packages]]")
    to_build = [_PATH.sub(_absolute, package) for package in packages if "\nwheels = " not in package]
    if not to_build or not _locks_this_torch(version):
        return None
    listing = Path(folder, "pylock.toml")
    listing.write_text("[[packages]]".join([header, *to_build]), encoding="utf-8")
    return [*uv, *quiet, "pip", "install", *pylock, "--python", install.prefix, "-r", str(listing)]


def _is_plain_sync(words: Sequence[str], install: Install, env: Mapping[str, str]) -> bool:
    is_direct = "sync" in words and "=" not in "".join(words[: words.index("sync")])  # No `env A=1`.
    flags = {word for word in install.arguments if word.startswith("-")}
    return (
        is_direct
        and install.arguments[0] == "sync"
        and flags <= _FOR_EXPORT | _FOR_ALL | _FOR_SYNC
        and install.project == os.getcwd()
        and not _SETTING.search(read("pyproject.toml") + read("uv.toml"))
        and not any(map(_VARIABLE.match, env))
    )


def _cache_metadata(uv: list[str], install: Install, version: str, env: Mapping[str, str]) -> None:
    """To write or check its lock, uv asks each setup.py for its dependencies, in a build environment too."""
    pin = rf"""["']torch *== *{re.escape(version.partition("+")[0])}["'+; ]"""
    if os.path.exists("uv.lock"):
        projects = ["--no-deps", "-"]
    elif re.search(pin, read("pyproject.toml")):  # With no pin, the sync may well replace this torch.
        projects = ["pyproject.toml"]
    else:
        return
    folders = "\n".join(Path(name).absolute().as_uri() for name in _LOCKED_FOLDER.findall(read("uv.lock")))
    _output_of([*uv, "pip", "compile", "--python", install.prefix, *projects], env, folders)


def _locks_this_torch(version: str) -> bool:
    lock = read("uv.lock")
    return bool(lock) and not locks_another(lock, "torch", version)


def _absolute(path: re.Match[str]) -> str:
    return json.dumps(os.path.abspath(json.loads(path[0])), ensure_ascii=False)


def _output_of(words: list[str], env: Mapping[str, str], text: str = "") -> str:
    """Empty if it fails. Its errors are not shown, since the sync will meet them again."""
    done = subprocess.run(words, env=env, input=text, capture_output=True, encoding="utf-8", errors="replace")
    return "" if done.returncode else done.stdout
