"""Reads a command line: whether it is an install by pip or uv, and into which environment."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._probe.reading import read


@dataclass(frozen=True)
class Install:
    installer: str  # "pip" or "uv"
    prefix: str  # The environment that it installs into.
    arguments: tuple[str, ...]  # After the subcommand, with each `--flag=value` as two words.
    project: str = ""  # For `uv sync` and `uv add`: the folder of the lock.

    @property
    def follows_lock(self) -> bool:
        return bool(self.project)


def parse(words: Sequence[str], env: Mapping[str, str]) -> Install | None:
    """None for any other command. A shell's `-c` counts if it holds just one such command."""
    if _is_shell_line(words):
        with contextlib.suppress(ValueError, IndexError):  # An open quote, or no word at all.
            return None if re.search(r"[;&|\n$`(]", words[2]) else parse(shlex.split(words[2]), env)
    if len(words) > 1 and (os.path.basename(words[0]) == "env" or re.match(r"\w+=", words[0])):
        name, is_assignment, value = words[0].partition("=")
        return parse(words[1:], {**env, name: value} if is_assignment else env)
    program = shutil.which(words[0], path=env.get("PATH")) or words[0]
    name, rest = os.path.basename(program), list(words[1:])
    is_module = name.startswith("python") and rest[:1] == ["-m"] and len(rest) > 1
    if is_module:
        name, rest = rest[1], rest[2:]
    rest = [piece for word in rest for piece in (word.split("=", 1) if word.startswith("--") else [word])]
    prefix = _prefix_of(program)
    if re.fullmatch(r"pip[\d.]*", name) and {"install", "wheel"} & set(rest):
        return Install("pip", _named_prefix(rest) or prefix, tuple(rest))
    if name == "uv" and (("pip" in rest and "install" in rest) or rest[:1] == ["build"]):
        active = env.get("VIRTUAL_ENV") or env.get("CONDA_PREFIX") or ".venv"
        if "--system" in rest or env.get("UV_SYSTEM_PYTHON"):
            active = _prefix_of(shutil.which("python3", path=env.get("PATH")) or "")
        named = _named_prefix([*rest, "-p", env.get("UV_PYTHON", "")])
        return Install("uv", named or (prefix if is_module else active), tuple(rest))
    if name == "uv" and {"sync", "add"} & set(rest[:3]):
        chosen = env.get("VIRTUAL_ENV") if "--active" in rest else None
        project = _project_of(rest, env)
        own = os.path.join(project, env.get("UV_PROJECT_ENVIRONMENT") or ".venv")
        return Install("uv", chosen or own, tuple(rest), project)
    return None


def with_arguments(words: Sequence[str], more: Sequence[str]) -> list[str]:
    if more and _is_shell_line(words):
        return [*words[:2], f"{words[2]} {shlex.join(more)}"]
    return [*words, *more]


def _is_shell_line(words: Sequence[str]) -> bool:
    return len(words) == 3 and os.path.basename(words[0]) in ("sh", "bash", "zsh") and words[1] == "-c"


def _project_of(arguments: list[str], env: Mapping[str, str]) -> str:
    """uv takes the nearest pyproject.toml. A workspace's member has no lock, but shares the root's."""
    values = dict(zip(arguments, arguments[1:]))
    named = values.get("--project") or env.get("UV_PROJECT", "")
    start = Path(values.get("--directory", ""), named).resolve()
    projects = [folder for folder in (start, *start.parents) if os.path.exists(folder / "pyproject.toml")]
    roots = (
        folder
        for folder in projects
        if "[tool.uv.workspace]" in read(f"{folder}/pyproject.toml")
        or (folder == projects[0] and os.path.exists(folder / "uv.lock"))
    )
    return str(next(roots, projects[0] if projects else start))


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
