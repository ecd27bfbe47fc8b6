"""Reads cudafix's own variables."""

from __future__ import annotations

import os
import re

from ._apply import journal
from ._errors import SetupError
from ._model.versions import Version
from ._output.notices import warn
from ._probe.interpreter import this_interpreter

RELEASE_VARIABLE = "CUDAFIX_CUDA"
_OLDEST_MAJOR = 10
# 12.8, and as it is written elsewhere: 12.8.1, cu128, cuda-12-8, 12.x, 12,8.
_RELEASE = r"(?:cu|cuda|v)?[-_= ]*(\d\d)(?:[-.,_]?(\d)(?:\.\d+)*|[.,](\d\d)|\.?[x*])?"


def switch(name: str) -> bool | None:
    """The variable's truth, or None where it is unset or meaningless."""
    value = os.environ.get(name, "").strip().lower()
    if value in ("1", "true", "yes", "on"):
        return True
    if value in ("0", "false", "no", "off"):
        return False
    if value:
        warn(f"ignoring {name}={value!r}: use 1 or 0 (or true/false, yes/no, on/off)")
    return None


def parse_release(text: str, setting: str) -> Version:
    """A major, or a major and minor. Raises ValueError."""
    found = re.fullmatch(_RELEASE, text.strip().strip("'\"").lower())
    if not found or int(found[1]) < _OLDEST_MAJOR:
        raise ValueError(f"{setting}: {text!r} is no CUDA release; give one such as 12.8, or 12")
    return tuple(int(part) for part in found.groups() if part)


def users_variables(cuda: str | float | None = None) -> dict[str, str]:
    """The environment without cudafix's changes, but with the release that this Python has asked for."""
    env, earlier = journal.without_changes(os.environ), journal.read(os.environ)
    if cuda is not None:
        env[RELEASE_VARIABLE] = str(cuda)
    elif RELEASE_VARIABLE in os.environ and earlier.prefix == this_interpreter().prefix:
        env[RELEASE_VARIABLE] = os.environ[RELEASE_VARIABLE]
    return env


def asked_release(text: str) -> Version:
    """Of `cuda=` or its variable. Empty where none is asked for."""
    try:
        return parse_release(text, f"cuda= or {RELEASE_VARIABLE}") if text.strip() else ()
    except ValueError as error:
        raise SetupError(str(error)) from None


def named_toolkit(cuda_home: str | os.PathLike[str] | None = None) -> str | None:
    """The toolkit that was asked for by name: now, or earlier in this Python environment."""
    named = os.environ.get("CUDAFIX_CUDA_HOME") if cuda_home is None else os.fsdecode(cuda_home)
    if named:
        return os.path.abspath(os.path.expanduser(named))
    earlier = journal.read(os.environ)
    return earlier.named if earlier.named and earlier.prefix == this_interpreter().prefix else None
