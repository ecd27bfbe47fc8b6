"""Reads cudafix's own variables."""

from __future__ import annotations

import os

from ._apply import journal
from ._output.notices import warn
from ._probe.interpreter import this_interpreter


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


def named_toolkit(cuda_home: str | os.PathLike[str] | None = None) -> str | None:
    """The toolkit that was asked for by name: now, or earlier in this Python environment."""
    named = os.environ.get("CUDAFIX_CUDA_HOME") if cuda_home is None else os.fsdecode(cuda_home)
    if named:
        return os.path.abspath(os.path.expanduser(named))
    earlier = journal.read(os.environ)
    return earlier.named if earlier.named and earlier.prefix == this_interpreter().prefix else None
