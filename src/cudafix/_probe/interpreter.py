"""The Python that cudafix serves: the running one, unless a command has chosen another."""

from __future__ import annotations

from .._model.interpreter import Interpreter
from .interpreter_child import describe

_other: Interpreter | None = None


def this_interpreter(with_include: bool = False) -> Interpreter:
    """Only a cold start needs `include`, for which sysconfig loads all of Python's build settings."""
    return _other or Interpreter(**describe(with_include))  # type: ignore[arg-type]


def serve(other: Interpreter) -> None:
    global _other
    _other = other
