"""Joins what a log shows with what is known of this machine."""

from __future__ import annotations

from .._model.decision import Decision
from .._model.fault import Fault
from .._model.plan import Plan
from .._records import Problem
from .fixes import problem_for

# With no toolkit in use, each of these is only a symptom of that.
_SYMPTOMS_OF_NO_TOOLKIT = (
    *("nvcc-missing", "cuda-home-wrong", "cuda-home-malformed", "torch-not-cuda-build", "arch-list-empty"),
    *("toolkit-incomplete", "toolkit-parts-mismatch", "torch-cuda-version-mismatch"),
    *("cuda-header-missing", "cccl-header-missing", "cudnn-nccl-header-missing"),
    *("cuda-lib-not-linkable", "libcuda-not-linkable"),
)


def on_this_machine(faults: list[Fault], decision: Decision, plan: Plan) -> list[Problem]:
    """The log's faults, less those that the machine rules out, with its evidence and its commands."""
    known = {problem.id: problem for problem in reversed(plan.problems)}
    if decision.best is None:
        known.update(dict.fromkeys(_SYMPTOMS_OF_NO_TOOLKIT, plan.problems[0]))
    problems: dict[str, Problem] = {}
    for fault in [fault for fault in faults if not _is_ruled_out(fault, faults, decision)] or faults:
        if fault.id in known:
            problem = known[fault.id].replace(evidence=f"{fault.evidence}\n{known[fault.id].evidence}")
        else:
            problem = problem_for(fault, decision, is_set_up=True)
        problems.setdefault(problem.id, problem)
    return list(problems.values())


def _is_ruled_out(fault: Fault, faults: list[Fault], decision: Decision) -> bool:
    if fault.id in ("nvcc-missing", "torch-not-cuda-build"):
        return decision.best is not None
    return fault.id == "driver-too-old" and not decision.facts.driver.cuda and fault is not faults[0]
