"""Mends a project's compiler flags where the build is certain to fail. Its files are never touched.

An unknown architecture always fails, so it is mended beforehand. The other faults depend on the sources, so
they are mended only once a build has failed of them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..._choose import targets
from ..._model.plan import Plan
from ..._model.versions import dotted, numbers
from ..._output.installer import tell_once
from ..._settings import switch

_STANDARD = re.compile(r"(--?std[= ](?:c|gnu)\+\+|^c\+\+)(\w\w)\b")
_DRAFT_NAMES = {"98": 0, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}
_SHOW_TEMPLATE_KERNELS = "-static-global-template-stub=false"
_MANY_ARCHS = 4


@dataclass(frozen=True)
class Flags:
    cxx: tuple[str, ...]
    nvcc: tuple[str, ...]


def settle_archs(nvcc_flags: Sequence[str], plan: Plan, *, hard_coded: bool = True) -> list[str]:
    """Obeys `cudafix run --arch`, or else drops what this nvcc doesn't know."""
    named, others = targets.split_flags(nvcc_flags)
    asked = os.environ.get("CUDAFIX_ARCH")
    if asked and (named or targets.names_every_target(nvcc_flags)):
        return [*others, *(each.flag() for each in targets.only(targets.parse_list(asked), named))]
    known, nvcc = list(map(numbers, plan.nvcc_archs)), numbers(plan.cuda_version or "")
    if not (named and known):
        return list(nvcc_flags)
    unknown = [each for each in named if not targets.is_known(each, known, nvcc)]
    if unknown and hard_coded and _may_repair():
        named = targets.within_reach(named, known, nvcc)
        nvcc_flags = [*others, *(each.flag() for each in named)]
        why = f"nvcc {dotted(nvcc)} doesn't know {targets.listed(unknown)}"
        tell_once(f"building for {targets.listed(named)}, since {why}")
    for gpu in plan.gpus if hard_coded else ():
        if not any(each.runs_on(numbers(gpu)) for each in named):
            advice = "build it under `cudafix run --arch native`"
            tell_once(f"this project's flags give no code for your GPU ({gpu}); {advice}")
    if len({each.version for each in named}) >= _MANY_ARCHS:
        advice = "`cudafix run --arch native`, or a list, compiles only yours"
        tell_once(f"compiling for {targets.listed(named)}; {advice}", only_to_installer=True)
    return list(nvcc_flags)


def repaired(flags: Flags, cause: str, plan: Plan) -> Flags | None:
    """The flags that cure the cause, with a line to the user. None where no change of flags would."""
    repair = _REPAIRS.get(cause) if _may_repair() else None
    mended, notice = repair(flags, plan) if repair else (flags, "")
    if mended == flags:
        return None
    tell_once(notice)
    return mended


def _raise_standard(flags: Flags, plan: Plan) -> tuple[Flags, str]:
    def raised(found: re.Match[str]) -> str:
        year = _DRAFT_NAMES.get(found[2], int(found[2]) if found[2].isdigit() else 99)
        return found[1] + str(plan.cxx_standard) if year < plan.cxx_standard else found[0]

    cxx, nvcc = (tuple(_STANDARD.sub(raised, flag) for flag in each) for each in (flags.cxx, flags.nvcc))
    notice = f"building with -std=c++{plan.cxx_standard}, which torch's headers need, not the project's -std"
    return Flags(cxx, nvcc), notice


def _show_template_kernels(flags: Flags, plan: Plan) -> tuple[Flags, str]:
    if numbers(plan.cuda_version or "") >= (13,) and _SHOW_TEMPLATE_KERNELS not in flags.nvcc:
        flags = replace(flags, nvcc=(*flags.nvcc, _SHOW_TEMPLATE_KERNELS))
    return flags, f"building with {_SHOW_TEMPLATE_KERNELS}, since one file launches another's template kernel"


_REPAIRS: dict[str, Callable[[Flags, Plan], tuple[Flags, str]]] = {
    "cxx-standard-too-old": _raise_standard,
    "hidden-template-kernel": _show_template_kernels,
}


def with_repairs(
    build: Callable[[Flags], object], flags: Flags, plan: Plan, output: Callable[[], str], causes: list[str]
) -> None:
    """Builds, and again after each repair. `causes` has those that it took before, and gains the new ones."""
    for cause in causes:
        flags = repaired(flags, cause, plan) or flags
    while True:
        try:
            build(flags)
            return
        except Exception as error:
            from ..._diagnose.matcher import faults_in_text

            for fault in faults_in_text(getattr(error, "log", "") or output()):
                mended = repaired(flags, fault.id, plan)
                if mended:
                    flags = mended
                    causes.append(fault.id)
                    break
            else:
                raise


def _may_repair() -> bool:
    return switch("CUDAFIX_REPAIR") is not False
