"""Turns a log, as people save it, into blocks of plain text."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

BLOCK = 1 << 20
_OVERLAP = 2000  # Repeated where a line longer than a block is cut.
# Colours and hyperlinks, also as an editor or a notebook file spells the escape character.
_ESCAPES = re.compile(
    r"(?:\x1b|\\u001b|\\x1b|\^\[|\u241b)(?:\[[0-9;?]{0,40}[A-Za-z]|\]8;;[^\a\x1b\n]{0,500}(?:\a|\x1b\\))"
)
_PLAIN = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\xa0": " ", "\ufeff": ""}
# UTF-8 quotes after PowerShell has read them as a Windows code page.
_PLAIN.update({q.encode().decode(page): "'" for q in "\u2018\u2019" for page in ("cp1252", "cp437", "cp850")})


class NotALog(ValueError):
    pass


def decoded(file: BinaryIO) -> Iterator[str]:
    data = file.read(BLOCK)
    decoder = codecs.getincrementaldecoder(_encoding(data))(errors="replace")
    text = decoder.decode(data)
    if not text.strip("\ufeff \t\r\n") and len(data) < BLOCK:
        raise NotALog("it is empty")
    sample = text[:8192].replace("\0", "")
    if (
        len(re.findall(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]", sample)) * 25 >= len(sample)
        or data[:4] == b"\x7fELF"
    ):
        raise NotALog("it is binary data, not text (unpack it first if it is compressed)")
    while data:
        yield text
        data = file.read(BLOCK)
        text = decoder.decode(data)


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = start[:4096:2].count(0), start[1:4096:2].count(0)
    if abs(even - odd) * 4 > len(start[:4096]):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def blocks(chunks: Iterable[str]) -> Iterator[str]:
    """Cleaned text of bounded size, cut at line ends wherever there is one."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
        cut = text.rfind("\n") + 1
        if len(text) < BLOCK:
            rest = text
        elif len(text) - cut > BLOCK:
            yield _cleaned(text)
            rest = text[-_OVERLAP:]
        else:
            yield _cleaned(text[:cut])
            rest = text[cut:]
    yield _cleaned(rest)


def _cleaned(text: str) -> str:
    if any(mark in text for mark in ("\x1b", "\\u001b", "\\x1b", "^[", "\u241b")):
        text = _ESCAPES.sub("", text)
    if not text.isascii():
        for fancy, plain in _PLAIN.items():
            text = text.replace(fancy, plain)
        # Windows-1252 quotes are invalid UTF-8.
        text = re.sub("\ufffd([\\w+=./-]{1,80})\ufffd", r"'\1'", text)
    return text
