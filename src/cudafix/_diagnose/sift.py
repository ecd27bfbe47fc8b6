"""Drops the lines of a log that can't show a cause, so that the rules meet little of a huge one."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator

_WHOLE_AT_THE_END = 2
_DIGITS = dict.fromkeys(range(ord("0"), ord("9") + 1))
# nvcc and clang quote source with no line number, above a caret.
_CARET = re.compile(r"(?:[^|]{0,60}? )?[ \t]*~*\^[~ ]*")
_TROUBLE = re.compile(
    r"error[:( ]|error$|fatal|fail|no[ t]|n't|un[adkrs][benu]|kill|missing|denied|exce|exhaust|memory|stub"
    r"|baton|/lock|interrupt|too |requir|match|inval|insuff|incompat|conflict|unexpect|enospc|oom|arch_list"
    r"|multiple|duplicate|different|returned|'--version'|extensions root|\+cpu|\+rocm"
    r"|build-env|setup\.py|build (wh|dep|back)"
)
_ROUTINE = re.compile(r"[\d)]: (warning|note)[ :](?!.*only available)|\d \| ")


def sift(blocks: Iterable[str]) -> Iterator[str]:
    """The first and the last blocks, where the setting and the failure usually are, stay whole."""
    held: deque[str] = deque()
    for number, block in enumerate(blocks):
        held.append(block)
        if number == 0:
            yield "\n".join(_own_lines(held.pop()))
        elif len(held) > _WHOLE_AT_THE_END:
            yield "\n".join(troubled(_own_lines(held.popleft())))
    yield from ("\n".join(_own_lines(block)) for block in held)


def troubled(lines: list[str]) -> list[str]:
    """Those that speak of trouble, and of those that differ only in their numbers the first."""
    shapes = "\n".join(lines).encode("ascii", "replace").lower().decode().translate(_DIGITS).split("\n")
    first = dict(zip(reversed(shapes), reversed(range(len(lines)))))
    places = sorted(place for shape, place in first.items() if _TROUBLE.search(shape))
    return [lines[place] for place in places if not _ROUTINE.search(lines[place], 0, 500)]


def _own_lines(block: str) -> list[str]:
    """The lines, less the source code that compilers quote."""
    lines = block.split("\n")
    for place in [place for place, line in enumerate(lines) if "^" in line and place] if "^" in block else ():
        if len(lines[place]) < 400 and _CARET.fullmatch(lines[place]):
            lines[place - 1] = ""
    return list(dict.fromkeys(lines))
