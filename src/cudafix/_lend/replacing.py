"""Whether an install replaces a package that is already there."""

from __future__ import annotations

import os
import re

from packaging.requirements import InvalidRequirement, Requirement

from .._probe.reading import read
from .command import Install
from .preference import locks_another

_UPGRADES = {"-U", "--upgrade", "--force-reinstall", "--reinstall", "-I", "--ignore-installed"}
_TAKE_A_PACKAGE = ("-P", "--upgrade-package", "--reinstall-package")
_TAKE_A_FILE = ("-r", "--requirement", "--requirements", "-c", "--constraint", "--constraints")


def replaces(install: Install, package: str, version: str) -> bool:
    """As far as the command itself shows. A dependency of what it installs may still do so."""
    if install.follows_lock:
        return locks_another(read(f"{install.project}/uv.lock"), package, version)
    named = [word for word in install.arguments if not word.startswith("-")]
    for flag, value in zip(install.arguments, install.arguments[1:]):
        if flag in _TAKE_A_PACKAGE and value == package:
            return True
        if flag in _TAKE_A_FILE and os.path.isfile(value):  # Reading a pipe would empty it.
            named += [re.split(r" (#|--|\\)", line)[0] for line in read(value).splitlines()]
    for requirement in filter(None, map(_requirement, named)):
        is_met = not requirement.url and requirement.specifier.contains(version, prereleases=True)
        may_upgrade = _UPGRADES & set(install.arguments) and f"=={version}" not in str(requirement.specifier)
        if requirement.name.lower() == package and (may_upgrade or not is_met):
            return True
    return any(re.fullmatch(rf"(.*/)?{package}-.*\.whl", word) for word in named)


def may_bring(install: Install, package: str) -> bool:
    return package in read(f"{install.project}/uv.lock") + read(f"{install.project}/pyproject.toml")


def _requirement(text: str) -> Requirement | None:
    try:
        return Requirement(text.strip("\ufeff \t\r"))
    except InvalidRequirement:
        return None
