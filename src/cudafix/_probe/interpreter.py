"""The Python that cudafix serves: the running one, unless a command has chosen another."""

from __future__ import annotations

from dataclasses import replace

from .._lend.borrower import lender
from .._model.interpreter import Interpreter
from .interpreter_child import describe

_other: Interpreter | None = None


def this_interpreter(with_include: bool = False) -> Interpreter:
    """Only a cold start needs `include`, for which sysconfig loads all of Python's build settings."""
    python = _other or Interpreter(**describe(with_include))  # type: ignore[arg-type]
    if lender:  # An isolated build under `cudafix run` serves the environment that it builds for.
        prefix, *sites = lender
        return replace(python, prefix=prefix, sites=tuple(dict.fromkeys((*python.sites, *sites))))
    return python


def serve(other: Interpreter) -> None:
    global _other
    _other = other
