"""Applies the rules to a log, in one pass and bounded memory, and orders the causes that they show."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._model.fault import Fault
from . import logtext
from .rules import RULES
from .rules.contexts import CONTEXTS
from .rules.rule import CAUSE, DIAGNOSED, FIRST_ERROR, Rule
from .sift import sift

_BEFORE, _AFTER = 400, 300  # How much of a long line is read around a hint.
_EVIDENCE_WIDTH = 200

_WARNING = re.compile(r"warning\b(?!s)|\bwarn\b|\bnote:|\bw\d{4} \d\d:|: w \w+/")
_QUOTED_SOURCE = re.compile(r"(^ *|  )\d+ \| ")
# A project's author can write anything after these, so they show only causes that source code can test for.
_AUTHORS_WORDS = re.compile(r"#error|static.assert")
_TESTABLE_IN_SOURCE = (
    *("source-error", "toolkit-parts-mismatch", "torch-cuda-version-mismatch", "unsupported-gpu-arch"),
    *("host-compiler-too-new", "host-compiler-too-old", "cxx-standard-too-old"),
)
_PREFIX = re.compile(
    r"^(\s*(\[(rank|default)\d+\]:|#\d+ \d+\.\d+ |\d{4}-\d\d-\d\dT[\d:.]+Z |Evidence  |Cause  ))*\s*"
)
_LONG_PATH = re.compile(r"(?<![\w.:])/(?:[^\s/'\":]+/){3,}(?=[^\s/]+/[^\s/]+(:\d|\(\d))")


class _Hit(NamedTuple):
    severity: int
    position: tuple[int, int]
    causes: str
    line: str
    missing: tuple[str, str]  # The kind and the name of what the line says is absent.


def faults_in_text(log: str) -> list[Fault]:
    if not isinstance(log, str):
        raise TypeError(f"explain() takes the log's text as a str, not {type(log).__name__}")
    return faults_in(log[start : start + logtext.BLOCK] for start in range(0, len(log), logtext.BLOCK))


def faults_in(chunks: Iterable[str]) -> list[Fault]:
    scan = _Scan()
    for number, block in enumerate(sift(logtext.blocks(chunks))):
        scan.read(number, block)
    hits = sorted(hit for (rule, _), hit in scan.hits.items() if rule.context in ("", *scan.contexts))
    faults: dict[str, Fault] = {}
    for hit in hits:
        if hit is hits[0] or _is_separate(hit, hits[0]):
            for cause in hit.causes.split():
                faults.setdefault(cause, Fault(cause, _shortened(hit.line), *hit.missing))
    return list(faults.values())


def _is_separate(hit: _Hit, first: _Hit) -> bool:
    """A compiler error is only a consequence of the first cause, unless it came before that."""
    came_before = hit.severity == FIRST_ERROR and hit.position < first.position
    return hit.line != first.line and (hit.severity <= CAUSE or came_before)


class _Scan:
    def __init__(self) -> None:
        self.hits: dict[tuple[Rule, str], _Hit] = {}
        self.contexts: set[str] = set()
        self._by_hint: dict[str, list[Rule]] = {}  # The rules that can still add something.
        for rule in RULES:
            self._by_hint.setdefault(rule.hint, []).append(rule)
        for name, wordings in CONTEXTS.items():
            for hint, pattern in wordings:
                self._by_hint.setdefault(hint, []).append(Rule(name, hint, pattern, in_warning=True))

    def read(self, number: int, text: str) -> None:
        lower = text.encode("ascii", "replace").lower().decode()  # One character for each of text's.
        for hint, rules in self._by_hint.items():
            for start, end in _lines_with(lower, hint) if rules else ():
                for rule in list(rules):
                    causes, missing = _causes_shown(rule, lower[start:end])
                    if causes in CONTEXTS:
                        self.contexts.add(causes)
                    elif causes:
                        hit = _Hit(_severity(rule, causes), (number, start), causes, text[start:end], missing)
                        self.hits.setdefault((rule, causes), hit)
                    if causes and isinstance(rule.causes, str):
                        rules.remove(rule)
                if not rules:
                    break


def _lines_with(text: str, hint: str) -> Iterator[tuple[int, int]]:
    at = text.find(hint)
    while at >= 0:
        floor = max(0, at - _BEFORE)
        start = text.rfind("\n", floor, at) + 1 or floor
        end = text.find("\n", at, at + _AFTER)
        yield start, end if end >= 0 else min(len(text), at + _AFTER)
        at = text.find(hint, end if end >= 0 else at + _AFTER // 2)


def _causes_shown(rule: Rule, line: str) -> tuple[str, tuple[str, str]]:
    """The causes, or none, and the kind and name of what is missing."""
    found, nothing = re.search(rule.pattern or re.escape(rule.hint), line), ("", ("", ""))
    if not found:
        return nothing
    before = line[: max(found.start(), line.find(rule.hint)) + 1]
    is_warning = _WARNING.search(before) and not re.search(r"error\b ?[:(]", before)
    if _QUOTED_SOURCE.search(before) or (is_warning and not rule.in_warning):
        return nothing
    if isinstance(rule.causes, str):
        causes, missing = rule.causes, ("", "")
    else:
        name = found[1].replace("\\", "/")
        causes = next((causes for pattern, causes in rule.causes.causes if re.fullmatch(pattern, name)), "")
        missing = rule.causes.kind, name
    if _AUTHORS_WORDS.search(before) and causes.partition(" ")[0] not in _TESTABLE_IN_SOURCE:
        return nothing
    return causes, missing


def _severity(rule: Rule, causes: str) -> int:
    if causes.split()[0] == "source-error" and rule.severity != DIAGNOSED:
        return max(rule.severity, FIRST_ERROR)
    return rule.severity


def _shortened(line: str) -> str:
    line = "".join(letter if letter.isprintable() else " " for letter in _PREFIX.sub("", line)).strip()
    if len(line) > _EVIDENCE_WIDTH // 2:
        line = _LONG_PATH.sub(".../", line)
    return line if len(line) <= _EVIDENCE_WIDTH else f"{line[:60]} ... {line[65 - _EVIDENCE_WIDTH :]}"
