"""Finds the signs in a log, in one pass and bounded memory, and orders the causes that they show."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._causes import generic_problem
from .._records import Problem
from . import logtext
from .sift import sift
from .signs import SIGNS
from .signs.contexts import CONTEXTS
from .signs.sign import CAUSE, FIRST_ERROR, Sign

_BEFORE, _AFTER = 400, 300  # How much of a long line is read around a hint.
_EVIDENCE_WIDTH = 200

_WARNING = re.compile(r"warning\b(?!s)|\bwarn\b|\bnote:|\bw\d{4} \d\d:|: w \w+/")
_QUOTED_SOURCE = re.compile(r"(^ *|  )\d+ \| ")
# What follows these is free text, and source code can only know so much about a machine.
_AUTHORS_WORDS = re.compile(r"#error|static.assert")
_CHECKED_IN_SOURCE = (
    "source-error",
    "toolkit-parts",
    "torch-cuda",
    "host-compiler",
    "cxx-standard",
    "unsupported",
)
_PREFIX = re.compile(
    r"^(\s*(\[(rank|default)\d+\]:|#\d+ \d+\.\d+ |\d{4}-\d\d-\d\dT[\d:.]+Z |Evidence  |Cause  ))*\s*"
)
_LONG_PATH = re.compile(r"(?<![\w.:])/(?:[^\s/'\":]+/){3,}(?=[^\s/]+/[^\s/]+(:\d|\(\d))")


class _Hit(NamedTuple):
    rank: int
    position: tuple[int, int]
    causes: str
    line: str


def explain_text(log: str) -> list[Problem]:
    if not isinstance(log, str):
        raise TypeError(f"explain() takes the log's text as a str, not {type(log).__name__}")
    return explain_chunks(log[start : start + logtext.BLOCK] for start in range(0, len(log), logtext.BLOCK))


def explain_chunks(chunks: Iterable[str]) -> list[Problem]:
    scan = _Scan()
    for number, block in enumerate(sift(logtext.blocks(chunks))):
        scan.read(number, block)
    hits = sorted(
        hit for (sign, _), hit in scan.hits.items() if not sign.given or sign.given in scan.contexts
    )
    if not hits:
        return []
    # Past the first cause, compiler errors are its consequences, unless one came before it.
    first = hits[0]
    kept = [
        hit
        for hit in hits
        if hit is first
        or hit.rank <= CAUSE
        or (hit.rank == FIRST_ERROR and hit.position < first.position and hit.line != first.line)
    ]
    evidence: dict[str, str] = {}
    for hit in kept:
        if hit is first or hit.line != first.line:
            for cause in hit.causes.split():
                evidence.setdefault(cause, hit.line)
    return [generic_problem(cause, _shortened(line)) for cause, line in evidence.items()]


class _Scan:
    def __init__(self) -> None:
        self.hits: dict[tuple[Sign, str], _Hit] = {}
        self.contexts: set[str] = set()
        self._open: dict[str, list[Sign]] = {}  # By hint, the signs that can still add something.
        context_signs = [
            Sign(name, *wording, in_warning=True) for name, all_ in CONTEXTS.items() for wording in all_
        ]
        for sign in (*SIGNS, *context_signs):
            self._open.setdefault(sign.hint, []).append(sign)

    def read(self, number: int, text: str) -> None:
        lower = text.encode("ascii", "replace").lower().decode()  # One character for each of text's.
        for hint, signs in self._open.items():
            for start, end in _lines_with(lower, hint) if signs else ():
                line = lower[start:end]
                for sign in list(signs):
                    causes = _causes_shown(sign, line)
                    if not causes:
                        continue
                    if causes in CONTEXTS:
                        self.contexts.add(causes)
                    else:
                        hit = _Hit(_rank(sign, causes), (number, start), causes, text[start:end])
                        self.hits.setdefault((sign, causes), hit)
                    if isinstance(sign.causes, str):
                        signs.remove(sign)
                if not signs:
                    break


def _lines_with(text: str, hint: str) -> Iterator[tuple[int, int]]:
    at = text.find(hint)
    while at >= 0:
        floor = max(0, at - _BEFORE)
        start = text.rfind("\n", floor, at) + 1 or floor
        end = text.find("\n", at, at + _AFTER)
        yield start, end if end >= 0 else min(len(text), at + _AFTER)
        at = text.find(hint, end if end >= 0 else at + _AFTER // 2)


def _causes_shown(sign: Sign, line: str) -> str:
    found = re.search(sign.pattern or re.escape(sign.hint), line)
    if not found:
        return ""
    before = line[: max(found.start(), line.find(sign.hint)) + 1]
    is_warning = _WARNING.search(before) and not re.search(r"error\b ?[:(]", before)
    if _QUOTED_SOURCE.search(before) or (is_warning and not sign.in_warning):
        return ""
    if isinstance(sign.causes, str):
        causes = sign.causes
    else:
        name = found[1].replace("\\", "/")
        causes = next((causes for pattern, causes in sign.causes if re.fullmatch(pattern, name)), "")
    return "" if _AUTHORS_WORDS.search(before) and not causes.startswith(_CHECKED_IN_SOURCE) else causes


def _rank(sign: Sign, causes: str) -> int:
    return max(sign.rank, FIRST_ERROR) if causes.startswith("source-error") and sign.rank else sign.rank


def _shortened(line: str) -> str:
    line = "".join(c if c.isprintable() else " " for c in _PREFIX.sub("", line)).strip()
    if len(line) > _EVIDENCE_WIDTH // 2:
        line = _LONG_PATH.sub(".../", line)
    return line if len(line) <= _EVIDENCE_WIDTH else f"{line[:60]} ... {line[65 - _EVIDENCE_WIDTH :]}"
