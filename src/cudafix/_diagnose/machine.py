"""Joins what a log shows with what is known of this machine."""

from __future__ import annotations

import re

from .._causes import USE_SETUP, generic_problem
from .._choose.fixes import problem_for, system_command
from .._choose.ranking import rank
from .._model import Facts, Fault
from .._records import Plan, Problem
from .signs.names import SYSTEM_PACKAGES

# With no toolkit in use, each of these is only a symptom of that.
_SYMPTOMS_OF_NO_TOOLKIT = (
    *("nvcc-missing", "cuda-home-wrong", "cuda-home-malformed", "torch-not-cuda-build", "arch-list-empty"),
    *("toolkit-incomplete", "toolkit-parts-mismatch", "torch-cuda-version-mismatch"),
    *("cuda-header-missing", "cccl-header-missing", "cudnn-nccl-header-missing"),
    *("cuda-lib-not-linkable", "libcuda-not-linkable"),
)
_ALREADY_SET_UP = "run `cudafix doctor`, and check whether the project or PYTORCH_NVCC names another toolkit"


def on_this_machine(problems: list[Problem], facts: Facts, plan: Plan) -> list[Problem]:
    """The same problems, less those that the machine rules out, with its evidence and its commands."""
    best = rank(facts).best
    known = {problem.id: problem for problem in reversed(plan.problems)}
    refined: dict[str, Problem] = {}
    for problem in problems:
        if best is None and problem.id in _SYMPTOMS_OF_NO_TOOLKIT:
            found = plan.problems[0]
        elif (best and problem.id in ("nvcc-missing", "torch-not-cuda-build") and len(problems) > 1) or (
            problem.id == "driver-too-old" and not facts.driver.cuda and problem is not problems[0]
        ):
            continue
        elif problem.id in known:
            found = known[problem.id]
        else:
            for_machine = problem_for(Fault(problem.id, problem.evidence), facts, best)
            refined.setdefault(problem.id, _with_commands(problem, facts, for_machine))
            continue
        refined.setdefault(found.id, found.replace(evidence=f"{problem.evidence}\n{found.evidence}"))
    return list(refined.values()) or problems


def unknown_cause(text: str) -> Problem:
    lines = text.strip().splitlines() or ["the build printed nothing"]
    return generic_problem("unknown", lines[-1][:200])


def _with_commands(problem: Problem, facts: Facts, for_machine: Problem) -> Problem:
    fixes = [fix for fix in for_machine.fix.splitlines() if not fix.startswith(USE_SETUP)]
    if problem.id == "system-dev-package-missing":
        words = re.findall(r"[\w./+-]+", problem.evidence.lower().rpartition("error")[2])
        names = [re.sub(r"^-l|^lib(?=.*\.so)|\.so[\d.]*$", "", word) for word in words]
        packages = (row[1:] for row in SYSTEM_PACKAGES if any(re.fullmatch(row[0], name) for name in names))
        fixes = next((system_command(facts, *package) for package in packages), []) or fixes
    return problem.replace(fix="\n".join(fixes) or _ALREADY_SET_UP)
