"""Picks host compilers that nvcc and the consumer both accept. Those in use stay if they work."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._model.decision import HostChoice, Switch
from .._model.facts import Compiler, Crt, Facts
from .._model.fault import Fault
from .._model.host_commands import ccbin_in, commands_in_use, nvcc_flags
from .._model.versions import Version, dotted


@dataclass(frozen=True)
class Limits:
    """What one nvcc accepts. The defaults are for a build with no nvcc."""

    nvcc: Version = ()
    max_gcc: int | None = None
    max_clang: int | None = None


def limits_of(release: Version, crt: Crt | None) -> Limits:
    return Limits(release, crt.max_gcc, crt.max_clang) if crt else Limits()


def highest_gcc(facts: Facts, limits: Limits) -> int | None:
    conflicts = [each for each in facts.requirement.conflicts if () < limits.nvcc <= each.last_nvcc]
    return min(filter(None, (limits.max_gcc, *(each.first_gcc - 1 for each in conflicts))), default=None)


def choose_host(facts: Facts, limits: Limits, gcc_beside_nvcc: str | None = None) -> HostChoice:
    if "allow-unsupported-compiler" in nvcc_flags(facts.env):
        limits = replace(limits, max_gcc=None, max_clang=None)
    default_gcc = gcc_beside_nvcc if gcc_beside_nvcc and gcc_beside_nvcc in facts.host.named else "gcc"
    cc, cxx = commands_in_use(facts.env, default_gcc)
    behind_nvcc, for_cpp = facts.host.named.get(cc), facts.host.named.get(cxx)
    cc_refusal = _refusal(facts, limits, cc, behind_nvcc) if limits.nvcc else None
    blocking = cc_refusal or _refusal(facts, Limits(), cxx, for_cpp)
    cc_fault = cc_refusal or _conflict(facts, limits, behind_nvcc)
    # setup.py builds hold the .cpp compiler to nvcc's limit too. JIT builds don't.
    cxx_fault = _refusal(facts, limits, cxx, for_cpp)
    if not (blocking or cc_fault or (cxx_fault and "CXX" not in facts.env)):
        return HostChoice(behind_nvcc)

    accepted = [each for each in facts.host.installed if not _refusal(facts, limits, each.cxx, each)]
    options = [each for each in accepted if not _conflict(facts, limits, each)]
    if blocking and not options:
        options = accepted
    cc_is_fixed = ccbin_in(facts.env.get("NVCC_APPEND_FLAGS", ""))  # That one wins over any other.
    if not options or (cc_fault and cc_is_fixed):
        return HostChoice(behind_nvcc, fault=blocking or cc_fault or cxx_fault, usable=not blocking)
    wanted = behind_nvcc.major if behind_nvcc else None
    best = max(options, key=lambda each: (each.major == wanted, not each.has_sysroot, each.major))
    if behind_nvcc is None:  # setuptools links with CC, even with no nvcc.
        cc_fault = cc_fault or cxx_fault
    faults = (("CC", best.cc, cc_fault), ("CXX", best.cxx, cxx_fault))
    compiler = best if cc_fault else behind_nvcc
    switches = tuple(Switch(variable, program, fault) for variable, program, fault in faults if fault)
    return HostChoice(compiler, switches, _conflict(facts, limits, compiler))


def _refusal(facts: Facts, limits: Limits, command: str, compiler: Compiler | None) -> Fault | None:
    if compiler is None:
        return Fault("cxx-missing", f"{command or 'an empty CC or CXX'} is missing, or can't compile C++")
    requirement, is_gcc = facts.requirement, compiler.family == "gcc"
    found = f"{command} is {compiler.family} {compiler.major}"
    highest = limits.max_gcc if is_gcc else limits.max_clang
    if highest and compiler.major > highest:
        return Fault("host-compiler-too-new", f"{found}; nvcc {dotted(limits.nvcc)} takes up to {highest}")
    lowest = requirement.min_gcc if is_gcc else requirement.min_clang
    if compiler.major < lowest:
        return Fault("host-compiler-too-old", f"{found}; {requirement.consumer} needs {lowest} or later")
    return None


def _conflict(facts: Facts, limits: Limits, compiler: Compiler | None) -> Fault | None:
    if compiler is None or compiler.family != "gcc":
        return None
    for conflict in facts.requirement.conflicts:
        if () < limits.nvcc <= conflict.last_nvcc and compiler.major >= conflict.first_gcc:
            pair = f"nvcc {dotted(limits.nvcc)} with gcc {compiler.major}"
            place = f"this {facts.requirement.consumer}'s {conflict.header}"
            return Fault("host-compiler-too-new", f"{pair} fails in {place}")
    return None
