"""The driver and the GPUs. A child asks, so a hung driver or a stub never enters the user's process."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from .._model.facts import Driver
from .._model.interpreter import Interpreter
from .._model.versions import release_of
from .disk import Disk

_CHILD = os.path.join(os.path.dirname(__file__), "driver_child.py")
_DEVICES = ("/dev/nvidiactl", "/dev/dxg", "/dev/nvmap")  # Linux, WSL and Jetson.


def find_driver(disk: Disk, python: Interpreter, env: Mapping[str, str]) -> Driver:
    disk.watch("/etc/ld.so.cache")
    for folder in filter(None, env.get("LD_LIBRARY_PATH", "").split(":")):
        disk.watch(f"{folder}/libcuda.so.1")
    # In a frozen or embedded Python, the executable is the application.
    is_python = os.path.basename(python.executable).startswith(("python", "pypy"))
    output = disk.run([python.executable, "-I", "-S", _CHILD], env)[1] if is_python else ""
    for library in re.findall(r"(?m)^library (.+)$", output):
        disk.watch(library)
    return parse_driver(output, has_device=any(map(os.path.exists, _DEVICES)))


def parse_driver(output: str, has_device: bool) -> Driver:
    lines = dict(line.partition(" ")[::2] for line in output.splitlines())
    if "stub" in lines:
        return Driver(stub=lines.get("library", "libcuda.so.1"))
    cuda = release_of(int(lines["cuda"])) if lines.get("cuda", "0") != "0" else None
    if "listed" not in lines:
        may_have_gpus = has_device and (cuda or "started" not in lines)
        return Driver(cuda, gpus=None if may_have_gpus else ())
    gpus = re.findall(r"(?m)^gpu (\d+) (\d+) (.*)$", output)
    uuids = tuple(re.findall(r"(?m)^uuid (.*)$", output))
    return Driver(cuda, tuple((name, (int(major), int(minor))) for major, minor, name in gpus), uuids=uuids)
