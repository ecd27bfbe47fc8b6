"""Reads a command line: whether it installs into this environment, and whether it replaces torch."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement

from .._probe.reading import read

_UPGRADES = {"-U", "--upgrade", "--force-reinstall", "--reinstall", "-I", "--ignore-installed"}
_TAKE_A_PACKAGE = ("-P", "--upgrade-package", "--reinstall-package")
_TAKE_A_FILE = ("-r", "--requirement", "--requirements", "-c", "--constraint", "--constraints")


@dataclass(frozen=True)
class Install:
    installer: str  # "pip" or "uv"
    prefix: str  # The environment that it installs into.
    arguments: tuple[str, ...]  # After the subcommand, with each `--flag=value` as two words.
    follows_lock: bool

    def replaces(self, package: str, version: str) -> bool:
        """As far as the command itself shows. A dependency of what it installs may still do so."""
        if self.follows_lock:
            locked = re.findall(rf'name = "{package}"\nversion = "(.*)"', read("uv.lock"))
            return bool(locked) and version not in locked
        named = [word for word in self.arguments if not word.startswith("-")]
        for flag, value in zip(self.arguments, self.arguments[1:]):
            if flag in _TAKE_A_PACKAGE and value == package:
                return True
            if flag in _TAKE_A_FILE:
                named += [re.split(r" (#|--|\\)", line)[0] for line in read(value).splitlines()]
        for requirement in filter(None, map(_requirement, named)):
            is_met = not requirement.url and requirement.specifier.contains(version, prereleases=True)
            may_upgrade = _UPGRADES & set(self.arguments) and f"=={version}" not in str(requirement.specifier)
            if requirement.name.lower() == package and (may_upgrade or not is_met):
                return True
        return any(re.fullmatch(rf"(.*/)?{package}-.*\.whl", word) for word in named)


def parse(words: Sequence[str], env: Mapping[str, str]) -> Install | None:
    """None for any other command. A shell's `-c` counts if it holds just one such command."""
    if len(words) == 3 and os.path.basename(words[0]) in ("sh", "bash", "zsh") and words[1] == "-c":
        with contextlib.suppress(ValueError, IndexError):  # An open quote, or no word at all.
            return None if re.search(r"[;&|\n$`(]", words[2]) else parse(shlex.split(words[2]), env)
    program = shutil.which(words[0], path=env.get("PATH")) or words[0]
    name, rest = os.path.basename(program), list(words[1:])
    is_module = name.startswith("python") and rest[:1] == ["-m"] and len(rest) > 1
    if is_module:
        name, rest = rest[1], rest[2:]
    rest = [piece for word in rest for piece in (word.split("=", 1) if word.startswith("--") else [word])]
    prefix = _prefix_of(program)
    if re.fullmatch(r"pip[\d.]*", name) and {"install", "wheel"} & set(rest):
        return Install("pip", _named_prefix(rest) or prefix, tuple(rest), False)
    if name == "uv" and "pip" in rest and "install" in rest:
        active = env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or ".venv"
        named = _named_prefix([*rest, "-p", env.get("UV_PYTHON", "")])
        return Install("uv", named or (prefix if is_module else active), tuple(rest), False)
    if name == "uv" and {"sync", "add"} & set(rest[:3]):
        chosen = env.get("VIRTUAL_ENV") if "--active" in rest else None
        return Install("uv", chosen or env.get("UV_PROJECT_ENVIRONMENT") or ".venv", tuple(rest), True)
    return None


def _named_prefix(arguments: list[str]) -> str | None:
    for flag, value in zip(arguments, arguments[1:]):
        if flag in ("--python", "-p") and value:
            return value if os.path.isdir(value) else _prefix_of(shutil.which(value) or value)
    return None


def _prefix_of(program: str) -> str:
    """A script belongs to the Python in its first line. Any other program belongs where it lies."""
    try:
        with open(program, "rb") as file:
            interpreter = re.match(rb"#!(/\S*python[^\s/]*)\s", file.read(4096))
    except OSError:
        interpreter = None
    return os.path.dirname(os.path.dirname(os.fsdecode(interpreter[1]) if interpreter else program))


def _requirement(text: str) -> Requirement | None:
    try:
        return Requirement(text.strip("\ufeff \t\r"))
    except InvalidRequirement:
        return None
