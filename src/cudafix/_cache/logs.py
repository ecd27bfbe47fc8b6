"""The logs of failed builds."""

from __future__ import annotations

import os
import re

from . import cleanup, files

_LOGS_KEPT = 50
_BYTES_KEPT = 4 << 20


def save_log(name: str, log: str) -> str | None:
    data = log.encode(errors="replace")
    if len(data) > _BYTES_KEPT:
        data = data[: _BYTES_KEPT // 2] + b"\n[the middle is left out]\n" + data[-_BYTES_KEPT // 2 :]
    # Named by content, so ranks with the same failure share a file.
    file_name = files.entry_name(re.sub(r"\W", "_", name)[:60], data) + ".log"
    path = files.write_in_any_root("logs", file_name, data)
    if path:
        cleanup.tidy(os.path.dirname(path), _LOGS_KEPT)
    return path
