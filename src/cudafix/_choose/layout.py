"""What goes into the folders that cudafix assembles."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._cache.files import entry_name
from .._catalog.components import BY_MAIN_HEADER
from .._model.decision import Entry, Folder, Option
from .._model.facts import Facts, Files
from .._model.versions import dotted
from .sources import clashing_math, has_library

_DRIVER_HEADERS = ("cuda.h", "cudaProfiler.h", "cudaGL.h", "cudaEGL.h")
_NVVM = "nvvm/lib64"  # Numba looks only there.
_PROFILE = """\
TOP = $(_HERE_)/..
CICC_PATH = $(TOP)/nvvm/bin
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(CICC_PATH):$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64/stubs" "-L$(TOP)/lib64"
"""


NO_LIBRARIES, RUNTIME_ONLY = "empty", "lib64/cudart"  # Subfolders that are safe on LD_LIBRARY_PATH.
FOR_CMAKE = "lib64/lacking"  # In a supplement: the libraries that its toolkit has no copy of.


def folder(root: str, label: str, entries: Mapping[str, Entry], identity: object = None) -> Folder:
    """Named after its content: the same files give the same path, and other files a rebuild."""
    content = []
    for name, entry in sorted(entries.items()):
        source = False if entry.kind in ("stub", "bundle") else entry.source  # Any compiler gives the same.
        content.append((name, entry.kind, source, entry.names))
    return Folder(f"{root}/toolkits/{entry_name(label, (content, identity))}", entries, {})


def whole_toolkit(root: str, facts: Facts, option: Option) -> Folder:
    files, nvcc = option.files, option.nvcc
    entries = {
        **{name: Entry("link", path) for name, path in nvcc.tools.items()},
        # nvcc, and some build scripts, take its root from its real path.
        "bin/nvcc": Entry("copy", nvcc.path),
        "bin/nvcc.profile": Entry("text", _PROFILE),
        **_headers_and_libraries(files),
        **_stubs(option),
    }
    clashing = clashing_math(files, option.host)
    if clashing and files.crt:
        entries["include/crt/math_functions.h"] = Entry("math", files.crt.files["math_functions.h"], clashing)
    made = folder(root, f"cuda-{dotted(option.release)}", entries, (nvcc.version, files.identity))
    tools = {place: Entry("link", path) for place, path in files.tools.items() if place not in entries}
    for name, path in files.libraries.items():
        if name.startswith("libnvvm.so"):
            tools[f"{_NVVM}/{name}"] = Entry("link", path)
    if _NVVM in entries:  # That is a link into the user's own toolkit.
        tools = {place: entry for place, entry in tools.items() if not place.startswith(_NVVM)}
    return replace(made, extras={**_extras(facts, option), **tools})


def host_only_toolkit(root: str, files: Files) -> Folder:
    return folder(root, f"host-{dotted(files.runtime or ())}", _headers_and_libraries(files), files.identity)


def supplement(root: str, facts: Facts, option: Option) -> Folder:
    """What a toolkit that is used in place lacks, or keeps where the host compiler doesn't look."""
    present, files = option.toolkit.files, option.files
    libraries = dict(files.libraries)
    if facts.linker_finds_cudart:  # Then it may find the rest too, and those must stay in use.
        libraries = {name: path for name, path in libraries.items() if name not in present.libraries}
    gaps = replace(files, libraries=libraries)
    if option.home and option.home.has_headers:
        headers = {name: path for name, path in files.headers.items() if name not in present.headers}
        # CUDA 13 keeps CCCL in include/cccl, which only nvcc searches.
        cccl = {name: path for name, path in files.cccl.items() if not present.cccl or "/cccl/" in path}
        gaps = Files(headers, cccl, libraries, added=files.added)
    made = folder(root, "supplement", {**_headers_and_libraries(gaps), **_stubs(option)}, files.identity)
    extras = _extras(facts, option)
    for place, path in files.tools.items():
        if place.startswith("bin/") and place not in option.nvcc.tools:
            extras[place] = Entry("link", path)
    for name, path in _hidden_from_cmake(facts, option).items():
        extras[f"{FOR_CMAKE}/{name}"] = Entry("link", path)
    return replace(made, extras=extras)


def bundle(root: str, names: Sequence[str], compiler: str, libraries: tuple[str, ...]) -> Folder:
    """A folder in which each of the names leads to one library, which loads all of `libraries`."""
    made = folder(root, "bundle", {"bundle.so": Entry("bundle", compiler, libraries)})
    return replace(made, extras={name: Entry("link", "bundle.so") for name in names})


def launcher(root: str, name: str, words: Sequence[str], tools: Mapping[str, str]) -> Folder:
    """A folder whose bin/ has one command, with the tools that it looks for on PATH and nothing else."""
    script = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
    links = {place: Entry("link", path) for place, path in tools.items() if place.startswith("bin/")}
    return folder(root, name, {**links, f"bin/{name}": Entry("script", script)})


def alias(root: str, name: str, target: str) -> Folder:
    """A folder in which `name` leads to `target`."""
    return folder(root, "alias", {name: Entry("link", target)})


def _headers_and_libraries(files: Files) -> dict[str, Entry]:
    """Less what was added by name, which goes among the extras."""
    files = replace(
        files,
        headers={name: path for name, path in files.headers.items() if name not in files.added},
        libraries={name: path for name, path in files.libraries.items() if name not in files.added},
    )
    # gcc follows a linked header home and includes that folder's files, past the ones chosen here.
    entries = {
        f"include/{name}": Entry("copy" if name.endswith((".h", ".hpp")) else "link", path)
        for name, path in files.headers.items()
    }
    if files.crt:
        entries.update({f"include/crt/{name}": Entry("copy", path) for name, path in files.crt.files.items()})
    for name, path in files.cccl.items():
        entries[f"include/{name}"] = Entry("link", path)
        if "/cccl/" in path:
            entries[f"include/cccl/{name}"] = Entry("link", path)
    entries.update({f"lib64/{name}": Entry("link", path) for name, path in files.libraries.items()})
    # Release 0.1 put this on LD_LIBRARY_PATH, and users' job scripts may still name it.
    versioned = {name: path for name, path in files.libraries.items() if ".so." in name}
    entries.update({f"lib64/runtime/{name}": Entry("link", path) for name, path in versioned.items()})
    if files.libraries:
        entries["lib"] = Entry("link", "lib64")
    return entries


def _extras(facts: Facts, option: Option) -> dict[str, Entry]:
    """A component that is added later joins the same folder, which build folders have on record."""
    files, compiler = option.files, option.host.compiler
    extras = {f"{NO_LIBRARIES}/.keep": Entry("text", "")}
    for name, path in files.headers.items():
        if name in files.added:  # Its download holds no other headers that a link could lead gcc to.
            extras[f"include/{name}"] = Entry("link", path)
    for name, path in files.libraries.items():
        if name in files.added:
            extras[f"lib64/{name}"] = Entry("link", path)
        if name.startswith("libcudart.so."):
            extras[f"{RUNTIME_ONLY}/{name}"] = Entry("link", path)
    links_nvml = "libnvidia-ml.so" in files.stubs or facts.linker_finds_nvml
    if compiler and "nvml.h" in files.headers and not links_nvml:
        stub = Entry("nvml stub", shlex.join(compiler.words), (files.headers["nvml.h"],))
        extras["lib64/stubs/libnvidia-ml.so"] = stub
    return extras


def _hidden_from_cmake(facts: Facts, option: Option) -> dict[str, str]:
    """CMake ignores LIBRARY_PATH. A library of which the machine has a copy of its own is left to that."""
    own = [*option.toolkit.files.libraries, *facts.loadable]
    lacking = [each for each in BY_MAIN_HEADER.values() if not has_library(each, own)]
    libraries = option.files.libraries
    return {name: libraries[name] for name in libraries if any(has_library(each, [name]) for each in lacking)}


def _stubs(option: Option) -> dict[str, Entry]:
    files, compiler = option.files, option.host.compiler
    stubs = {f"lib64/stubs/{name}": Entry("link", path) for name, path in files.stubs.items()}
    headers = tuple(files.headers[name] for name in _DRIVER_HEADERS if name in files.headers)
    if compiler and headers:
        stubs.setdefault("lib64/stubs/libcuda.so", Entry("stub", shlex.join(compiler.words), headers))
    return stubs
