"""One record a cause: its summary, its fixes, and the rules that find it in a log."""

from __future__ import annotations

from ..._model.fault import Fault
from ..._records import Problem
from ..advice import general_fixes
from . import gpu, host, libraries, loading, own, project, toolkit

GROUPS = {
    "The toolkit": toolkit.CAUSES,
    "CUDA's headers and libraries": libraries.CAUSES,
    "The GPU and its driver": gpu.CAUSES,
    "The host": host.CAUSES,
    "Installing and loading": loading.CAUSES,
    "The project": project.CAUSES,
    "cudafix itself": own.CAUSES,
}
CAUSES = {cause.id: cause for group in GROUPS.values() for cause in group}


def problem_of(fault: Fault) -> Problem:
    """The fault in words, where nothing is known of the machine."""
    cause = CAUSES[fault.id]
    fixes = "\n".join(fix.text for fix in general_fixes(cause, fault))
    evidence, known = fault.evidence, fault.circumstances
    if known.isolated:
        torch = ", with a torch of its own" if known.own_torch else ""
        evidence += f"\nthis was in {known.installer}'s isolated build environment{torch}"
    return Problem(cause.id, cause.summary, evidence, fixes)


def generic_problem(cause: str, evidence: str) -> Problem:
    return problem_of(Fault(cause, evidence))
