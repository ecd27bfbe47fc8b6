"""Lets a built extension find the CUDA libraries that torch has not loaded.

LD_RUN_PATH does this for most links, but the linker ignores it where a link has its own -rpath.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from ..._apply import journal
from ..._apply.preload import is_loaded, preload


def import_library(call: Callable[[], Any]) -> Any:
    while True:
        try:
            return call()
        except (ImportError, OSError) as error:
            missing = re.search(r"(lib[\w.-]+): cannot open shared", f"{error} {error.__cause__}")
            paths = [os.path.join(folder, missing[1]) for folder in _run_path()] if missing else []
            if not any(os.path.exists(path) and preload(path) for path in paths):
                raise


def add_to_links(command: Any, unloadable: Sequence[str]) -> None:
    """Only where the extension could not be imported otherwise. conda's and pyenv's Python pass an -rpath."""
    with contextlib.suppress(AttributeError, TypeError):
        for extension in command.extensions:
            words = [*command.compiler.linker_so, *extension.extra_link_args]
            rpaths = [*extension.runtime_library_dirs, *(word for word in words if "-rpath" in word)]
            linked = {
                *extension.libraries,
                *(word[2:].lstrip(":") for word in words if word.startswith("-l")),
            }
            needed = [name for name in unloadable if {name, name[3:].partition(".so")[0]} & linked]
            folders = re.findall(r"/[^,:=]*", " ".join(rpaths).replace(" -", ","))
            if rpaths and not all(_is_reachable(name, folders) for name in needed):
                extension.runtime_library_dirs = [*extension.runtime_library_dirs, *_run_path()]


def _is_reachable(library: str, run_path: list[str]) -> bool:
    return is_loaded(library) or any(os.path.exists(f"{folder}/{library}") for folder in run_path)


def _run_path() -> list[str]:
    changes = [change for change in journal.read(os.environ).changes if change.variable == "LD_RUN_PATH"]
    return [folder for change in changes for folder in change.value.split(":")]
