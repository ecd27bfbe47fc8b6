"""Lets a built extension find the CUDA libraries that torch has not loaded.

LD_RUN_PATH does this for most links, but the linker ignores it where a link has its own -rpath.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable
from typing import Any

from ..._apply import journal
from ..._apply.preload import preload


def import_library(call: Callable[[], Any]) -> Any:
    while True:
        try:
            return call()
        except (ImportError, OSError) as error:
            missing = re.search(r"(lib[\w.-]+): cannot open shared", f"{error} {error.__cause__}")
            paths = [os.path.join(folder, missing[1]) for folder in _run_path()] if missing else []
            if not any(os.path.exists(path) and preload(path) for path in paths):
                raise


def add_to_links(command: Any) -> None:
    """The link line of conda's and pyenv's Python always has an -rpath."""
    with contextlib.suppress(AttributeError, TypeError):
        for extension in command.extensions:
            words = [*command.compiler.linker_so, *extension.extra_link_args]
            if extension.runtime_library_dirs or any("-rpath" in word for word in words):
                extension.runtime_library_dirs = [*extension.runtime_library_dirs, *_run_path()]


def _run_path() -> list[str]:
    edits = journal.read(os.environ).edits_of("LD_RUN_PATH")
    return [folder for edit in edits for folder in edit.value.split(":")]
