"""The public exceptions, and the shape of their messages."""

from __future__ import annotations

from collections.abc import Sequence

from ._records import Problem

CANNOT_BUILD = "no CUDA extension can be built"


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


def with_problems(headline: str, problems: Sequence[Problem]) -> str:
    return "\n\n".join([headline, *map(str, problems)])


def setup_error(problems: Sequence[Problem], headline: str = CANNOT_BUILD) -> SetupError:
    return SetupError(with_problems(headline, problems), list(problems))
