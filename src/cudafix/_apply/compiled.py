"""The small libraries that cudafix compiles."""

from __future__ import annotations

import os
import re
import shlex
import subprocess

_STUB_ERROR = 34  # CUDA_ERROR_STUB_LIBRARY
_NVML_STUB_ERROR = 9  # NVML_ERROR_DRIVER_NOT_LOADED


def build_driver_stub(path: str, compiler: str, headers: tuple[str, ...]) -> None:
    """A libcuda.so to link against. A link to the driver would tie a toolkit folder to one host."""
    names: set[str] = set()
    for header in headers:
        with open(header, encoding="latin-1") as file:
            text = file.read()
        names.update(re.findall(r"CUDAAPI (cu\w+)", text), re.findall(r"cu[A-Z]\w+_v\d", text))
        for stream, name in re.findall(r"API_(PTDS|PTSZ)\((cu\w+)", text):
            names.add(f"{name}_{stream.lower()}")
    _build_stub(path, compiler, "libcuda.so.1", names, _STUB_ERROR)


def build_nvml_stub(path: str, compiler: str, headers: tuple[str, ...]) -> None:
    """A libnvidia-ml.so to link against."""
    with open(headers[0], encoding="latin-1") as file:
        names = set(re.findall(r"\bDECLDIR\b[\w\s*]*?\b(nvml\w+)\s*\(", file.read()))
    _build_stub(path, compiler, "libnvidia-ml.so.1", names, _NVML_STUB_ERROR)


def build_bundle(path: str, compiler: str, libraries: tuple[str, ...]) -> None:
    """A library with no code, whose loading loads these."""
    run_path = ":".join(dict.fromkeys(map(os.path.dirname, libraries)))
    _compile(path, compiler, "", ["-Wl,--no-as-needed", *libraries, "-Xlinker", f"-rpath={run_path}"])


def _build_stub(path: str, compiler: str, soname: str, functions: set[str], error: int) -> None:
    aliases = "".join(f".globl {name}\\n.set {name}, cudafix_stub\\n" for name in sorted(functions))
    source = f'int cudafix_stub(void) {{ return {error}; }}\n__asm__("{aliases}");\n'
    _compile(path, compiler, source, [f"-Wl,-soname,{soname}"])


def _compile(path: str, compiler: str, source: str, link_flags: list[str]) -> None:
    flags = ["-pipe", "-shared", "-fPIC", "-nostdlib", "-x", "c", "-", "-x", "none", *link_flags]
    command = [*shlex.split(compiler), *flags, "-o", path]
    subprocess.run(command, input=source.encode(), capture_output=True, timeout=30, check=True)
