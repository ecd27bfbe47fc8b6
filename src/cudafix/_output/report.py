"""A decision as text."""

from __future__ import annotations

from collections.abc import Mapping

from .._apply import journal
from .._records import Candidate, Problem, Result

_OTHER_CAUSES_SHOWN = 2


def candidate_lines(candidates: list[Candidate]) -> list[str]:
    lines = []
    for each in candidates:
        lines.append(f"  {'*' if each.chosen else '-'} {each.version or '?':5} {each.path}  ({each.origin})")
        lines.append(f"{'':10}{'chosen' if each.chosen else 'not chosen'}: {each.reason}")
    return lines or ["  none found"]


def change_lines(changes: Mapping[str, str | None], before: Mapping[str, str]) -> list[str]:
    """The old value of a list shows as $NAME, which keeps PATH to one line."""
    lines = []
    for name, value in changes.items():
        if value is None:
            lines.append(f"  unset {name}")
        elif name != journal.VARIABLE:
            old = before.get(name)
            if old and value.endswith(":" + old):
                value = f"{value[: -len(old)]}${name}"
            elif old and value.startswith(old + ":"):
                value = f"${name}{value[len(old) :]}"
            lines.append(f"  {name}={value}")
    return lines or ["  none"]


def decision_text(result: Result, before: Mapping[str, str]) -> str:
    chosen = f"using CUDA {result.cuda_version} at {result.cuda_home}"
    lines = [chosen if result.cuda_version else "no toolkit", "Toolkits", *candidate_lines(result.candidates)]
    lines += ["Changes", *change_lines(result.changes, before)]
    if result.problems:
        lines += ["Problems", *map(str, result.problems)]
    return "\n".join(lines)


def explanation(problems: list[Problem], log_path: str | None = None) -> str:
    """A failure's likeliest cause in full, and a line for each runner-up."""
    rows = [str(problems[0])]
    rows += [f"  Also      {each.summary}  [{each.id}]" for each in problems[1 : 1 + _OTHER_CAUSES_SHOWN]]
    if log_path:
        rows.append(f"  Full log  {log_path}")
    return "\n".join(rows)
