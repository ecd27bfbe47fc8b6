"""The types that users' programs see."""

from __future__ import annotations

from ._record import Record

__version__ = "0.1.0"
CANNOT_BUILD = "no CUDA extension can be built"


class Problem(Record):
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


class Candidate(Record):
    """A toolkit that was considered: where it came from, and why it won or lost."""

    origin: str
    path: str
    version: str | None
    chosen: bool
    reason: str


class Result(Record):
    """The decision. In `changes`, None removes a variable that was set for another environment."""

    ok: bool
    cuda_home: str | None
    cuda_version: str | None
    changes: dict[str, str | None]
    problems: list[Problem]
    candidates: list[Candidate]


class SetupError(RuntimeError):
    """Raised under `strict=True` when no extension can be built, and for an unusable `cuda_home=`."""

    __module__ = "cudafix"

    def __init__(self, message: str, problems: list[Problem] | None = None) -> None:
        super().__init__(message)
        self.problems = problems or []


class BuildError(RuntimeError):
    """A failed build. `log` is the compiler's whole output."""

    __module__ = "cudafix"

    def __init__(self, message: str, problems: list[Problem] | None = None, log: str = "") -> None:
        super().__init__(message)
        self.problems = problems or []
        self.log = log


def with_problems(headline: str, problems: list[Problem]) -> str:
    return "\n\n".join([headline, *map(str, problems)])
