"""Joins the lines of a log that a terminal or a formatter has wrapped."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .lines import starts_a_message

_RULERS = ("====", "----", "____", "****")
_USUAL_WIDTH = 80
_WIDTHS = range(60, 201)
_LONGEST_WORD = 12  # Of ordinary prose, by which word wrapping falls short of the width.


def readings(text: str) -> list[str]:
    """The ways to read it, likeliest first. A line of the full width may or may not have lost a space."""
    lines = text.split("\n")
    width = _width(lines)
    if width is None:
        return [text]
    full = sum(len(line) == width for line in lines)
    nearly_full = sum(width - _LONGEST_WORD <= len(line) < width for line in lines)
    found = [_joined(lines, width, at_words=False), _joined(lines, width, at_words=True)]
    return list(dict.fromkeys([*(found if full > nearly_full else found[::-1]), text]))


def _width(lines: Sequence[str]) -> int | None:
    lengths = [len(line) for line in lines]
    longest = max(lengths)
    if longest in _WIDTHS and (lengths.count(longest) >= 3 or longest in (100, 120)):
        is_a_margin = len({line[-8:] for line in lines if len(line) == longest}) > 1 or len(lines) < 10
        if is_a_margin and longest > _USUAL_WIDTH - 2:
            return longest
    return _USUAL_WIDTH if longest <= _USUAL_WIDTH else None


def _joined(lines: Sequence[str], width: int, at_words: bool) -> str:
    pieces = [lines[0]]
    for line, following in zip(lines, lines[1:]):
        if at_words:
            pieces.append(_between_words(line, following, width))
        else:
            pieces.append("" if len(line) == width and not _is_surely_new(line, following) else "\n")
        pieces.append(following)
    return "".join(pieces)


def _between_words(line: str, following: str, width: int) -> str:
    next_word, last_word = following.partition(" ")[0], line.rpartition(" ")[2]
    if not next_word or len(line) + 1 + len(next_word) <= width or _is_surely_new(line, following):
        return "\n"
    is_cut_word = len(line) == width and len(last_word + next_word) > width // 2 and "/" in last_word
    return "" if line.endswith(" ") or is_cut_word or re.search(r"\w-$", line) else " "


def _is_surely_new(line: str, following: str) -> bool:
    follows_its_place = line.endswith((":", ": ")) and following.startswith("error")
    is_a_ruler = line.endswith(_RULERS) or following.startswith(_RULERS)
    return is_a_ruler or (starts_a_message(following) and not follows_its_place)
