"""A decision as text."""

from __future__ import annotations

from .._model.plan import (
    ARCHS,
    BUILDS,
    EXPORT,
    GUESS,
    JIT_CPP,
    JIT_CUDA,
    LINK,
    SETUP_CPP,
    SETUP_CUDA,
    START,
    WITH_CUDA,
    Change,
    Plan,
)
from .._records import Candidate, Problem, Result

_OTHER_CAUSES_SHOWN = 2
_OCCASIONS = {
    JIT_CPP: "in a C++ JIT build",
    JIT_CUDA: "in a CUDA JIT build",
    SETUP_CPP: "in a C++ setup.py",
    SETUP_CUDA: "in a CUDA setup.py",
    WITH_CUDA: "in a build that uses CUDA",
    LINK: "where a link needs it",
    ARCHS: "where torch's own list fails",
    EXPORT: "under `run` or `env`",
    GUESS: "under `run` or `env`",
}


def candidate_lines(candidates: list[Candidate]) -> list[str]:
    lines = []
    for each in candidates:
        lines.append(f"  {'*' if each.chosen else '-'} {each.version or '?':5} {each.path}  ({each.origin})")
        lines.append(f"{'':10}{'chosen' if each.chosen else 'not chosen'}: {each.reason}")
    return lines or ["  none found"]


def change_lines(plan: Plan) -> list[str]:
    """Each change, with the fault that it cures."""
    lines = []
    for change in plan.changes:
        name, value = change.variable, change.value
        shown = {"set": value, "prepend": f"{value}:${name}", "append": f"${name}:{value}"}[change.mode]
        reason = (
            f"{change.why}  [{change.cures}]"
            if change.cures
            else "always set, here in a form that alters no build"
        )
        lines += [f"  {name}={shown}", f"      {_when(change)}{reason}"]
    if plan.preloads:
        lines += [f"  preload {library}" for library in plan.preloads]
        lines.append(f"      {plan.preload_notice}  [cuda-lib-shadowed]")
    return lines or ["  none"]


def _when(change: Change) -> str:
    if START in change.scopes:
        return ""
    in_all_builds = dict.fromkeys(BUILDS, "in torch's builds") if set(BUILDS) <= set(change.scopes) else {}
    occasions = dict.fromkeys(in_all_builds.get(scope) or _OCCASIONS[scope] for scope in change.scopes)
    return f"only {', '.join(occasions)}: "


def decision_text(result: Result, plan: Plan) -> str:
    chosen = f"using CUDA {result.cuda_version} at {result.cuda_home}"
    lines = [chosen if result.cuda_version else "no toolkit", "Toolkits", *candidate_lines(result.candidates)]
    lines += ["Changes", *change_lines(plan)]
    if result.problems:
        lines += ["Problems", *map(str, result.problems)]
    return "\n".join(lines)


def built_for_another_torch(project: str, built_for: str, present: str, rebuild: str) -> str:
    found = f"{project} is built for torch {built_for}, but this environment has torch {present}"
    return f"{found}. To rebuild it: {rebuild}"


def explanation(problems: list[Problem], log_path: str | None = None) -> str:
    """A failure's likeliest cause in full, and a line for each runner-up."""
    rows = [str(problems[0])]
    rows += [f"  Also      {each.summary}  [{each.id}]" for each in problems[1 : 1 + _OTHER_CAUSES_SHOWN]]
    if log_path:
        rows.append(f"  Full log  {log_path}")
    return "\n".join(rows)
