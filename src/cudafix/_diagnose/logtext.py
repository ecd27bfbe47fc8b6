"""Turns a log, as people save it, into blocks of plain text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .quoted import unquoted

BLOCK = 1 << 20
_OVERLAP = 2000  # Repeated where a line longer than a block is cut.
# Colours and hyperlinks, also as an editor spells the escape character.
_ESCAPES = re.compile(
    r"(?:\x1b|\\u001b|\\x1b|\^\[|\u241b)(?:\[[0-9;?]{0,40}[A-Za-z]|\]8;;[^\a\x1b\n]{0,500}(?:\a|\x1b\\))"
)
_PLAIN = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\xa0": " ", "\ufeff": ""}
# UTF-8 quotes after PowerShell has read them as a Windows code page.
_PLAIN.update({q.encode().decode(page): "'" for q in "\u2018\u2019" for page in ("cp1252", "cp437", "cp850")})
# The word "error" after a place in a file, as gcc translates it.
_TRANSLATED_ERROR = re.compile(
    r"(?<=\d: )(Fehler|erreur|errore|erro|错误|錯誤|エラー|오류|ошибка) ?[:\uff1a] ?"
)


def blocks(chunks: Iterable[str]) -> Iterator[str]:
    """Cleaned text of bounded size, cut at line ends wherever there is one."""
    rest = ""
    for chunk in chunks:
        text = rest + _with_newlines(chunk.replace("\0", ""))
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


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _cleaned(text: str) -> str:
    text = _with_newlines(unquoted(text))
    if any(mark in text for mark in ("\x1b", "\\u001b", "\\x1b", "^[", "\u241b")):
        text = _ESCAPES.sub("", text)
    if not text.isascii():
        for fancy, plain in _PLAIN.items():
            text = text.replace(fancy, plain)
        # Windows-1252 quotes are invalid UTF-8.
        text = re.sub("\ufffd([\\w+=./-]{1,80})\ufffd", r"'\1'", text)
    return _TRANSLATED_ERROR.sub("error: ", text)
