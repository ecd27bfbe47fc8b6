"""Explains a failure that has just happened on this machine."""

from __future__ import annotations

import contextlib
import os
import re

from . import _cold, _store, _upkeep
from ._diagnose.machine import on_this_machine, unknown_cause
from ._diagnose.matcher import explain_text
from ._records import Problem

_LOGS_KEPT = 50
_LOG_BYTES_KEPT = 4 << 20
_OTHER_CAUSES_SHOWN = 2


def diagnose(log: str) -> list[Problem]:
    """Never empty: a cause that isn't known is said to be unknown."""
    return for_this_machine(explain_text(log) or [unknown_cause(log)])


def for_this_machine(problems: list[Problem]) -> list[Problem]:
    if problems[0].id not in ("source-error", "unknown"):
        with contextlib.suppress(Exception):  # The log's own answer is still worth having.
            facts, plan = _cold.predict_for_this_process()
            return on_this_machine(problems, facts, plan)
    return problems


def explanation(problems: list[Problem], log_path: str | None = None) -> str:
    rows = [str(problems[0])]
    rows += [f"  Also      {each.summary}  [{each.id}]" for each in problems[1 : 1 + _OTHER_CAUSES_SHOWN]]
    return "\n".join(rows + [f"  Full log  {log_path}"] * bool(log_path))


def save_log(name: str, log: str) -> str | None:
    data = log.encode(errors="replace")
    if len(data) > _LOG_BYTES_KEPT:
        data = data[: _LOG_BYTES_KEPT // 2] + b"\n[the middle is left out]\n" + data[-_LOG_BYTES_KEPT // 2 :]
    # Named by content, so ranks with the same failure share a file.
    file_name = _store.entry_name(re.sub(r"\W", "_", name)[:60], data) + ".log"
    path = _store.write_in_any_root("logs", file_name, data)
    if path:
        _upkeep.tidy(os.path.dirname(path), _LOGS_KEPT)
    return path
