"""Puts a failure's explanation into the exception that the user sees."""

from __future__ import annotations

import contextlib
import subprocess
import traceback
from collections.abc import Iterator
from typing import Any

from .._cache.logs import save_log
from .._errors import BuildError
from .._output.report import explanation
from .._records import Problem

_TRITON_MESSAGES = ("message", "error_message")  # Its exceptions print these, and not their arguments.


def build_error(name: str, headline: str, log: str) -> BuildError:
    try:
        from .failure import diagnose

        problems = diagnose(log)
        return BuildError(f"{headline}\n\n{explanation(problems, save_log(name, log))}", problems, log)
    except Exception:  # A fault of ours must not hide the user's error.
        return BuildError(f"{headline}: {log}", [], log)


@contextlib.contextmanager
def explained(output: bytearray | None = None) -> Iterator[None]:
    """An exception from inside gains the explanation, and keeps its type and its first words."""
    try:
        yield
    except Exception as error:
        with contextlib.suppress(Exception):
            _annotate(error, (output or b"").decode(errors="replace"))
        raise


def _annotate(error: Exception, output: str) -> None:
    from .failure import diagnose

    if hasattr(error, "problems"):
        return
    if len(error.args) > 1 and isinstance(error.args[0], str) and "%s" in error.args[0]:
        with contextlib.suppress(TypeError):  # Newer torch forgets to fill in its version message.
            error.args = (error.args[0] % error.args[1:],)
    frames = traceback.extract_tb(error.__traceback__)
    place = f"in {frames[-1].name}\n" if frames else ""
    problems = diagnose(f"{output}\n{error.__cause__ or ''}\n{place}{type(error).__name__}: {error}")
    is_argument_mistake = isinstance(error, (TypeError, ValueError, AssertionError)) and not output
    if problems[0].id == "unknown" and is_argument_mistake:
        return
    add_problems(error, problems, save_log("build", output) if output.strip() else None)


def add_problems(error: Exception, problems: list[Problem], log_path: str | None = None) -> None:
    vars(error).update(problems=problems)
    if problems[0].summary in str(error):  # It quotes an exception that was explained.
        return
    text = "\n\n" + explanation(problems, log_path)
    message = str(error) + text
    own_messages = [name for name in _TRITON_MESSAGES if isinstance(vars(error).get(name), str)]
    if isinstance(error, subprocess.CalledProcessError):  # Its message is computed, not stored.
        error.__class__ = CalledProcessError
        vars(error).update(explanation=text)
    elif isinstance(error, OSError) and error.errno is not None:
        # Python ends such a message with the file's name.
        named = f": {error.filename!r}{text}\n  Path" if error.filename else text
        error.strerror = f"{error.strerror}{named}"
    elif own_messages and type(error).__module__.startswith("triton"):
        vars(error)[own_messages[0]] += text
    else:
        error.args = (message,)
        if isinstance(error, ImportError):
            error.msg = message


class CalledProcessError(subprocess.CalledProcessError):
    __module__ = "subprocess"
    explanation = ""

    def __str__(self) -> str:
        return super().__str__() + self.explanation

    def __reduce__(self) -> tuple[Any, ...]:
        return subprocess.CalledProcessError, (self.returncode, self.cmd, self.output, self.stderr)
