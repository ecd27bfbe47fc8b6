"""Facts to a Decision: what to change and why, and what is still wrong."""

from __future__ import annotations

from .._model.decision import Decision, Ranking
from .._model.facts import DOWNLOADED, Facts
from .._model.fault import Fault
from .._model.plan import Plan
from .._model.versions import dotted
from .archs import driver_too_old, force_kernels, use_archs, visible_gpus
from .assemblers import use_ptxas
from .draft import Draft
from .host import Limits, choose_host
from .libraries import downloaded_nvrtc, preloads, protect_children
from .ranking import rank
from .release import runtime_faults, with_release
from .toolkit import use_host_only_toolkit, use_toolkit
from .tools import supply_tools, use_compilers


def choose(facts: Facts, root: str) -> Decision:
    """Any folders that the plan needs go under `root`."""
    facts = with_release(facts)
    draft, ranking, requirement = Draft(facts, root), rank(facts), facts.requirement
    best = ranking.best
    if best:
        home: str | None = use_toolkit(draft, ranking, best)
        use_archs(draft, best.nvcc)
        use_ptxas(draft, best.nvcc)
        host, blockers, flaws = best.host, list(best.blockers), list(best.flaws)
    else:
        home = use_host_only_toolkit(draft)
        host, flaws = choose_host(facts, Limits()), []
        blockers = [requirement.no_cuda or _why_no_toolkit(facts, ranking), *filter(None, [host.fault])]
    if requirement.consumer or best:
        use_compilers(draft, host, has_nvcc=best is not None)
    if requirement.consumer:
        blockers += supply_tools(draft, host)
    if not blockers:
        force_kernels(draft)
    if requirement.runtime and not requirement.needs_nvcc:  # What stops a build with nvcc doesn't stop it.
        blockers, flaws = runtime_faults(facts, requirement.runtime, best), blockers + flaws
    if facts.driver.stub:
        flaws.append(Fault("stub-libcuda-loaded", f"libcuda.so.1 is {facts.driver.stub}"))
    protect_children(draft)
    libraries, notice = preloads(facts)
    plan = Plan(
        ok=not blockers,
        cuda_home=home,
        cuda_version=dotted(best.release) if best else None,
        candidates=ranking.candidates,
        changes=tuple(draft.changes),
        preloads=(*libraries, *downloaded_nvrtc(facts, best)),
        preload_notice=notice,
        attributes=draft.attributes,
        folders=tuple(folder.path for folder in draft.folders),
        nvcc_archs=tuple(map(dotted, best.nvcc.archs)) if best else (),
        gpus=tuple(dict.fromkeys(dotted(capability) for _, capability in visible_gpus(facts))),
        cxx_standard=requirement.cxx_standard,
        unloadable=tuple(draft.unloadable),
        applies=not requirement.no_cuda,
        consumer_has_cuda=requirement.is_built_with_cuda,
    )
    faults = tuple(filter(None, (*blockers, *flaws, driver_too_old(facts))))
    return Decision(facts, ranking, host, faults, tuple(draft.folders), plan)


def _why_no_toolkit(facts: Facts, ranking: Ranking) -> Fault:
    causes, lines = [], []
    for toolkit, fault in ranking.rejected:
        # A download for another environment is no fault of this one.
        if (toolkit.origin, fault.id) != (DOWNLOADED, "torch-cuda-version-mismatch"):
            causes.append(fault.id)
            lines.append(fault.evidence if toolkit.nvcc is None else f"{toolkit.path}: {fault.evidence}")
    if not lines:
        wanted = f" for {facts.requirement.whose_release}" if facts.cuda else ""
        return Fault("nvcc-missing", f"no nvcc{wanted} in pip's wheels, conda, PATH or the system's folders")
    # The nearest miss names the problem: a broken toolkit of the right major, then a wrong one, then none.
    distance = {"torch-cuda-version-mismatch": 1, "nvcc-missing": 2}
    return Fault(min(causes, key=lambda cause: distance.get(cause, 0)), "\n".join(lines[:4]))
