"""Sends a setup.py's compiles through ccache, under `cudafix run --cache`.

An installer unpacks the project, and makes its build environment, in new folders each time. ccache is given
paths into both that don't change.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..._cache.objects import PROGRAM_VARIABLE
from ..patches import Patches

_LINK = "cudafix-build-env"
_LAUNCHER = r"(?:\S*/)?s?ccache"  # torch 2.13 and later put one from PATH before the compiler.
_RULE = re.compile(
    r"(?m)^(rule (?:cuda_)?compile\n(?:  .*\n)*?  command = )(\$cxx|\$nvcc) +"
    r"(?:-M?MD -MF \$out\.d|--generate-dependencies-with-compile --dependency-output \$out\.d)?"
)


@contextlib.contextmanager
def through_ccache(module: Any, command: Any) -> Iterator[None]:
    """`command` is the build_ext command, just before torch takes over its compiler."""
    ccache, patches = os.environ.get(PROGRAM_VARIABLE), Patches()
    if ccache:
        # Through `env`, since the project's own CCACHE_BASEDIR may be above the installer's folder.
        launcher = ["env", f"CCACHE_BASEDIR={os.getcwd()}", ccache]
        patches.wrap(
            module, "_write_ninja_file", lambda call, path: _edit_rules(call, path, launcher), "path"
        )
        compiler = command.compiler
        patches.wrap(
            compiler, "_compile", lambda call: _compile_one(call, compiler, command.build_temp, launcher)
        )
    try:
        yield
    finally:
        patches.undo()


def _edit_rules(write: Callable[[], Any], path: str, launcher: list[str]) -> None:
    write()
    text, environment = os.fsdecode(Path(path).read_bytes()), _build_environment()
    if environment:
        _link(environment, os.path.dirname(path))
        text = text.replace(f"{environment}/", f"{_LINK}/")
        # ninja, which goes by the command's text, must still see that it is another environment.
        launcher = [launcher[0], f"BUILD_ENV={environment}", *launcher[1:]]
    prefix = shlex.join(launcher).replace("$", "$$")
    text = re.sub(rf"(?m)^((?:cxx|nvcc) = ){_LAUNCHER} ", r"\1", text)
    # With -MD, and not torch's -MMD, ccache also learns of the system's headers and the toolkit's.
    text = _RULE.sub(lambda rule: f"{rule[1]}{prefix} {rule[2]} -MD -MF $out.d ", text)
    Path(path).write_bytes(os.fsencode(text))


def _compile_one(call: Any, compiler: Any, build_folder: str, launcher: list[str]) -> Any:
    """For setuptools' own back end, which torch uses where there is no ninja."""
    if len(call.args) != 6 or call.keywords:
        return call()
    output, source, extension, flags, later_flags, preprocessor_flags = call.args
    environment, patches = _build_environment(), Patches()
    if environment:
        link = _link(environment, build_folder)
        flags = [flag.replace(f"{environment}/", f"{link}/") for flag in flags]
    for name in ("compiler_so", "compiler_so_cxx"):
        words = getattr(compiler, name, None)
        if words:
            patches.set(compiler, name, [*launcher, *words[bool(re.fullmatch(_LAUNCHER, words[0])) :]])
    try:
        flags = [*flags, "-MD", "-MF", f"{output}.d"]
        return call.func(output, source, extension, flags, later_flags, preprocessor_flags)
    finally:
        patches.undo()


def _build_environment() -> str | None:
    """The temporary folder into which pip or uv has installed this build's requirements."""
    if "/builds-v" in sys.prefix or "pip-build-env-" in sys.prefix:
        return sys.prefix
    found = re.search(r"[^:]*/pip-build-env-[^/:]+", os.environ.get("PYTHONPATH", ""))
    return found[0] if found else None


def _link(environment: str, build_folder: str) -> str:
    link = os.path.join(build_folder, _LINK)
    os.makedirs(build_folder, exist_ok=True)
    if os.path.islink(link):
        os.unlink(link)
    os.symlink(environment, link)
    return link
