"""Lets a built extension find the CUDA libraries that torch has not loaded.

Only an extension that needs one gets a run path. In a JIT build it comes by LD_RUN_PATH, which the linker
ignores where a link has its own -rpath, so there the library is loaded for the extension instead.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from .._apply.preload import is_loaded, preload
from .._model.plan import LINK, Plan


def is_needed(link_words: Iterable[object], plan: Plan) -> bool:
    """Whether the link names a library that neither torch, the loader nor the link's own -rpath provides."""
    text = " ".join(map(str, link_words))
    own_folders = ":".join(re.findall(r"-rpath[=, ](\S+)", text)).replace(",", ":").split(":")
    for name in plan.unloadable:
        is_linked = re.search(
            rf"(-l|-l:lib|/lib){re.escape(name[3:].partition('.so')[0])}(\.so\S*)?(\s|$)", text
        )
        if is_linked and not (is_loaded(name) or any(os.path.exists(f"{top}/{name}") for top in own_folders)):
            return True
    return False


def add_to_links(command: Any, plan: Plan) -> None:
    with contextlib.suppress(AttributeError, TypeError):
        for extension in command.extensions:
            words = [*command.compiler.linker_so, *extension.extra_link_args, *extension.extra_objects]
            words += [f"-l{library}" for library in extension.libraries]
            words += [f"-rpath={folder}" for folder in extension.runtime_library_dirs]
            if is_needed(words, plan):
                extension.runtime_library_dirs = [*extension.runtime_library_dirs, *_run_path(plan)]


def import_library(call: Callable[[], Any], plan: Plan) -> Any:
    while True:
        try:
            return call()
        except (ImportError, OSError) as error:
            missing = re.search(r"(lib[\w.-]+): cannot open shared", f"{error} {error.__cause__}")
            paths = [os.path.join(folder, missing[1]) for folder in _run_path(plan)] if missing else []
            if not any(os.path.exists(path) and preload(path) for path in paths):
                raise


def _run_path(plan: Plan) -> list[str]:
    return [folder for change in plan.changes_in(LINK) for folder in change.value.split(":")]
