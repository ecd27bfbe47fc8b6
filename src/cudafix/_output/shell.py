"""A variable's new value, as a line for a shell."""

from __future__ import annotations

import re

SHELLS = ("bash", "zsh", "fish", "csh", "tcsh")


def statement(shell: str, name: str, value: str | None) -> str:
    if value is None:
        return {"fish": "set -e", "csh": "unsetenv", "tcsh": "unsetenv"}.get(shell, "unset") + f" {name}"
    if shell == "fish":
        return f"set -gx {name} '" + re.sub(r"(['\\])", r"\\\1", value) + "'"
    quoted = "'" + value.replace("'", "'\\''") + "'"
    if shell in ("csh", "tcsh"):
        # Even inside single quotes, csh acts on ! and on a newline.
        return f"setenv {name} " + re.sub(r"([!\n])", r"\\\1", quoted)
    return f"export {name}={quoted}"
