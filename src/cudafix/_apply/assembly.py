"""Makes an assembled folder real. A rename publishes it, so it is never seen half made."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess

from .._cache import cleanup, files, roots, usage
from .._cache.locks import store_lock
from .._model.decision import Entry, Folder
from .compiled import build_bundle, build_driver_stub, build_nvml_stub

_COMPILED = {"stub": build_driver_stub, "nvml stub": build_nvml_stub, "bundle": build_bundle}


def is_whole(folder: Folder) -> bool:
    return all(os.path.exists(os.path.join(folder.path, name)) for name in ("", *_required(folder)))


def subfolders(folder: Folder) -> set[str]:
    """Deleting any entry changes the fingerprint of one of these."""
    return {f"{folder.path}/{name}".rpartition("/")[0] for name in (*folder.entries, *folder.extras)}


def _required(folder: Folder) -> list[str]:
    return [name for name, entry in folder.entries.items() if entry.kind not in _COMPILED]


def assemble(folder: Folder) -> None:
    if is_whole(folder):
        _add_optional(folder.path, folder)
        usage.note_use(folder.path, is_new=False)
        return
    section, name = os.path.split(folder.path)
    roots.make_section(*os.path.split(section))
    with store_lock(name):
        if is_whole(folder):
            return
        cleanup.tidy(section)
        usage.note_use(folder.path, is_new=not os.path.lexists(folder.path))
        usage.remove_unused(os.path.dirname(section))
        partial = files.partial_path(folder.path)
        try:
            for parent in {os.path.dirname(relative) for relative in folder.entries}:
                _make_folders(os.path.normpath(f"{partial}/{parent}"))
            for relative in _required(folder):
                _create(f"{partial}/{relative}", folder.entries[relative])
            _add_optional(partial, folder)
            _publish(partial, folder)
        finally:
            cleanup.remove(partial)


def _add_optional(top: str, folder: Folder) -> None:
    """Few builds need these, so a failure here must not cost the others their toolkit."""
    compiled = {name: entry for name, entry in folder.entries.items() if entry.kind in _COMPILED}
    for relative, entry in {**compiled, **folder.extras}.items():
        path = f"{top}/{relative}"
        if os.path.exists(path):
            continue
        partial = files.partial_path(folder.path)  # Outside the folder, whose dates saved plans watch.
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            try:
                _create(partial, entry)
                _make_folders(os.path.dirname(path))
                os.rename(partial, path)
            finally:
                cleanup.remove(partial)


def _make_folders(path: str) -> None:
    """Unlike os.makedirs, this keeps every level unwritable for others, whatever the umask."""
    if not os.path.isdir(path):
        _make_folders(os.path.dirname(path))
        os.mkdir(path, 0o755)


def _publish(partial: str, folder: Folder) -> None:
    if os.path.lexists(folder.path) and not is_whole(folder):
        cleanup.discard(folder.path)
    try:
        os.rename(partial, folder.path)
    except OSError:
        if not is_whole(folder):  # Otherwise another process was first, with the same content.
            raise


def _create(path: str, entry: Entry) -> None:
    if entry.kind in _COMPILED:
        _COMPILED[entry.kind](path, entry.source, entry.names)
    elif entry.kind == "link":
        os.symlink(entry.source, path)
    elif entry.kind == "copy":
        _link_or_copy(entry.source, path)
    elif entry.kind == "math":
        with open(entry.source, "rb") as file:
            _write(path, with_noexcept(file.read(), entry.names))
        shutil.copystat(entry.source, path)  # A new date would make ninja rebuild.
    else:
        _write(path, os.fsencode(entry.source))
        os.chmod(path, 0o755 if entry.kind == "script" else 0o644)


def _write(path: str, data: bytes) -> None:
    with open(path, "xb") as file:
        file.write(data)


def _link_or_copy(source: str, path: str) -> None:
    try:
        os.link(os.path.realpath(source) if os.path.islink(source) else source, path)
    except OSError:
        shutil.copy2(source, path)


def with_noexcept(header: bytes, names: tuple[str, ...]) -> bytes:
    """Gives CUDA's declarations of `names` the exception specification that glibc's have."""
    function = rb"\b(?:%b)\((?:double|float) \w+\)" % "|".join(names).encode()
    declaration = rb"(?m)^((?:extern\b|__func__\()[^;\n]*%b)(\)?[ \t]*;)" % function
    return re.sub(declaration, rb"\1 noexcept (true)\2", header)
