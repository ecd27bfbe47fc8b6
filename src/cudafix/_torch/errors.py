"""Puts a failure's explanation into the exception that the user sees."""

from __future__ import annotations

import contextlib
import re
import subprocess
import traceback
from typing import Any

from .._errors import BuildError
from .._failure import diagnose, explanation, save_log


def build_error(error_prefix: str, log: str) -> BuildError:
    problems = diagnose(log)
    name = re.search(r"'(.+)'", error_prefix)
    log_path = save_log(name[1] if name else "build", log)
    return BuildError(f"{error_prefix}\n\n{explanation(problems, log_path)}", problems, log)


def annotate(error: Exception, output: str = "") -> None:
    """Adds the explanation to an exception, which keeps its type and its first words."""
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
    text = "\n\n" + explanation(problems, save_log("build", output) if output.strip() else None)
    vars(error).update(problems=problems)
    message = str(error) + text
    if isinstance(error, subprocess.CalledProcessError):  # Its message is computed, not stored.
        error.__class__ = CalledProcessError
        vars(error).update(explanation=text)
    elif isinstance(error, OSError) and error.errno is not None:
        # Python ends such a message with the file's name.
        named = f": {error.filename!r}{text}\n  Path" if error.filename else text
        error.strerror = f"{error.strerror}{named}"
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
