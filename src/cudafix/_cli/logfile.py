"""Reads a log file as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO

import webencodings

from .._diagnose.logtext import BLOCK

_CONTROL = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]")


class NotALog(ValueError):
    pass


def decoded(file: IO[bytes]) -> Iterator[str]:
    """UTF-8, or what a byte order mark says, as PowerShell's does."""
    chunks, _ = webencodings.iter_decode(iter(lambda: file.read(BLOCK), b""), "utf-8")
    start = next(chunks, "")
    if not start.strip() and len(start) < BLOCK // 2:
        raise NotALog("it is empty")
    sample = start[:8192].replace("\0", "")
    if len(_CONTROL.findall(sample)) * 25 >= len(sample) or sample.startswith("\x7fELF"):
        raise NotALog("it is binary data, not text (unpack it first if it is compressed)")
    yield start
    yield from chunks
