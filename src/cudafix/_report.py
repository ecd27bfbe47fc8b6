"""A decision as text or JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._errors import CANNOT_BUILD, with_problems
from ._records import Candidate, Result
from ._variables import RECORD
from ._voice import say, speaks_for_node, warn


def as_json(result: Result) -> dict[str, Any]:
    nested = {name: [vars(item) for item in vars(result)[name]] for name in ("problems", "candidates")}
    return {**vars(result), **nested}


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
        elif name != RECORD:
            old = before.get(name)
            if old and value.endswith(":" + old):
                value = f"{value[: -len(old)]}${name}"
            elif old and value.startswith(old + ":"):
                value = f"${name}{value[len(old) :]}"
            lines.append(f"  {name}={value}")
    return lines or ["  none"]


def announce(
    result: Result, before: Mapping[str, str], verbose: bool, overrides: list[str], cannot_build: bool
) -> None:
    """All that setup() says: the decision if asked, one line for what it overrides, one warning."""
    if not speaks_for_node():
        return
    if verbose:
        say(_decision_text(result, before))
    if overrides:
        say("; ".join(overrides))
    if cannot_build:
        warn(with_problems(CANNOT_BUILD, result.problems))


def _decision_text(result: Result, before: Mapping[str, str]) -> str:
    headline = (
        f"using CUDA {result.cuda_version} at {result.cuda_home}" if result.cuda_version else "no toolkit"
    )
    sections = [headline, "Toolkits", *candidate_lines(result.candidates)]
    sections += ["Changes", *change_lines(result.changes, before)]
    return "\n".join(sections + ["Problems"] * bool(result.problems) + list(map(str, result.problems)))
