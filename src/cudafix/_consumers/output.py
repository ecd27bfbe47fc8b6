"""Keeps a copy of the build tools' output while it still streams."""

from __future__ import annotations

import codecs
import contextlib
import os
import select
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .._output.build_progress import showing_objects
from .._probe.reading import read

_KNOWN_OPTIONS = {"stdout", "stderr", "cwd", "check", "env", "shell", "text", "timeout"}


class TeeingSubprocess:
    """Stands in for the `subprocess` module inside a consumer that shows its output and keeps none."""

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)

    def run(self, command: Any, *args: Any, **options: Any) -> Any:
        is_build = isinstance(command, list) and os.path.basename(command[0]) in ("ninja", "nvcc")
        is_live = options.get("stdout") in (1, None) and options.get("timeout") is None
        if args or not (is_build and is_live and options.keys() <= _KNOWN_OPTIONS):
            return subprocess.run(command, *args, **options)
        check, as_text, output = options.pop("check", False), options.pop("text", False), bytearray()
        options.pop("timeout", None)
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        objects = read(f"{options.get('cwd') or '.'}/build.ninja").count("\nbuild ")
        piped = {"stderr": subprocess.STDOUT, **options, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, **piped) as process, showing_objects(output, objects):
            assert process.stdout is not None
            try:
                while chunk := os.read(process.stdout.fileno(), 65536):
                    output += chunk
                    if "ipykernel" in sys.modules:  # A notebook shows sys.stdout, not descriptor 1.
                        print(decoder.decode(chunk), end="", flush=True)
                    else:
                        write_all(1, chunk)
            except BaseException:
                process.terminate()  # ninja then stops its compilers too.
                raise
        kept = output.decode(errors="replace") if as_text else bytes(output)
        if check and process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command, kept)
        return subprocess.CompletedProcess(command, process.returncode, kept)


@contextlib.contextmanager
def copied_stderr(copy: bytearray) -> Iterator[Callable[[], bytes]]:
    """Adds to `copy` all that is written to stderr. setuptools runs the linker itself, and keeps nothing.

    It yields a function that gives the copy with all that has been written so far, read yet or not.
    """
    try:
        original = os.dup(2)
    except OSError:
        yield bytes
        return
    reading, writing = os.pipe()
    destination, turn = os.dup(2), threading.Lock()

    def has_data(milliseconds: int | None) -> bool:
        waiter = select.poll()
        waiter.register(reading, select.POLLIN)
        return bool(waiter.poll(milliseconds))

    def catch_up() -> bool:
        """False once the pipe has ended."""
        with turn:
            while has_data(0):
                chunk = os.read(reading, 65536)
                if not chunk:
                    return False
                copy.extend(chunk)
                write_all(destination, chunk)
        return True

    def forward() -> None:
        while has_data(None) and catch_up():
            pass
        os.close(reading)
        os.close(destination)

    def so_far() -> bytes:
        catch_up()
        return bytes(copy)

    thread = threading.Thread(target=forward, daemon=True)
    thread.start()
    os.dup2(writing, 2)
    os.close(writing)
    try:
        yield so_far
    finally:
        os.dup2(original, 2)
        os.close(original)
        thread.join(2)  # A compiler cache's daemon may hold the pipe open.


def write_all(descriptor: int, data: bytes) -> None:
    with contextlib.suppress(OSError):  # A closed terminal is no reason to fail a build.
        while data:
            data = data[os.write(descriptor, data) :]
