"""Something that is wrong, before it is put into words for the user as a Problem."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    id: str  # The cause's.
    evidence: str
    missing_kind: str = ""  # "header", "library", "program", "symbol" or "instruction"
    missing_name: str = ""  # In lower case.
