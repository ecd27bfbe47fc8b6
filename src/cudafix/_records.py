"""The public result types. Users' pickles hold this module's name."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


class _Replaceable:
    def replace(self: T, **changes: Any) -> T:
        """A copy in which the named fields have other values."""
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]


@dataclass(frozen=True)
class Problem(_Replaceable):
    """A cause. `evidence` has one observation a line, and `fix` one alternative a line, best first."""

    id: str
    summary: str
    evidence: str
    fix: str

    def __str__(self) -> str:
        rows = [f"  Cause     {self.summary}  [{self.id}]"]
        for index, line in enumerate(self.evidence.splitlines()):
            rows.append(f"  {'' if index else 'Evidence':8}  {line}")
        for index, line in enumerate(self.fix.splitlines()):
            rows.append(f"  {'      or' if index else 'Fix':8}  {line}")
        return "\n".join(rows)


@dataclass(frozen=True)
class Candidate(_Replaceable):
    """A toolkit that was considered: where it came from, and why it won or lost."""

    origin: str
    path: str
    version: str | None
    chosen: bool
    reason: str


@dataclass(frozen=True)
class Result(_Replaceable):
    """The decision. In `changes`, None removes a variable that was set for another environment."""

    ok: bool
    cuda_home: str | None
    cuda_version: str | None
    changes: dict[str, str | None]
    problems: list[Problem]
    candidates: list[Candidate]
