"""Picks host compilers that nvcc and the consumer both accept. Those in use stay wherever they work."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .._model.decision import HostChoice, Switch
from .._model.facts import Compiler, Crt, Facts
from .._model.fault import Fault
from .._model.host_commands import ccbin_in, commands_in_use, nvcc_flags
from .._model.plan import BUILDS, CUDA_BUILDS, EXPORT, SETUP_CPP, SETUP_CUDA, START
from .._model.requirement import Conflict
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
    below_conflicts = [conflict.first_gcc - 1 for conflict in _gcc_conflicts(facts, limits)]
    return min(filter(None, (limits.max_gcc, *below_conflicts)), default=None)


def choose_host(facts: Facts, limits: Limits, gcc_beside_nvcc: str | None = None) -> HostChoice:
    if "allow-unsupported-compiler" in nvcc_flags(facts.env):
        limits = replace(limits, max_gcc=None, max_clang=None)
    named = facts.host.named
    commands = commands_in_use(facts.env, gcc_beside_nvcc if gcc_beside_nvcc in named else None)
    behind_nvcc = named.get(commands.cc)

    def refusal(command: str, by: Limits) -> Fault | None:
        return _refusal(facts, by, command, named.get(command))

    cxx_refusal = refusal(commands.cxx, Limits())
    cc_refusal = refusal(commands.cc, limits) if limits.nvcc else None
    blocking = cc_refusal or cxx_refusal
    cc_fault = cc_refusal or _conflict(facts, limits, behind_nvcc)
    setup_py_fault = _refusal_in_setup_py(facts, limits, commands.cxx, named.get(commands.cxx))
    plain_nvcc_fault = refusal(commands.for_plain_nvcc, limits) if limits.nvcc else None

    accepted = [each for each in facts.host.installed if not _refusal(facts, limits, each.cxx, each)]
    options = [each for each in accepted if not _conflict(facts, limits, each)]
    if blocking and not options:
        options = accepted
    cc_is_fixed = ccbin_in(facts.env.get("NVCC_APPEND_FLAGS", ""))  # That one wins over any other.
    if not options or (cc_fault and cc_is_fixed):
        return HostChoice(behind_nvcc, fault=blocking or cc_fault or setup_py_fault, usable=not blocking)
    wanted = behind_nvcc.major if behind_nvcc else None
    best = max(options, key=lambda each: (each.major == wanted, not each.has_sysroot, each.major))

    switches = []
    if cc_useless := refusal(commands.cc, Limits()):  # setuptools runs CC even with no nvcc.
        switches.append(Switch("CC", best.cc, cc_useless, (*CUDA_BUILDS, SETUP_CPP, EXPORT)))
    elif cc_fault:
        switches.append(Switch("CC", best.cc, cc_fault, CUDA_BUILDS))
    if cxx_refusal:
        switches.append(Switch("CXX", best.cxx, cxx_refusal, (*BUILDS, EXPORT)))
    elif setup_py_fault:
        switches.append(Switch("CXX", best.cxx, setup_py_fault, (SETUP_CUDA,)))
    if plain_nvcc_fault:
        # From the start only where every run of nvcc would fail. It is g++, as gcc links without libstdc++.
        always_fails = plain_nvcc_fault.id != "host-compiler-too-old" and "CC" not in facts.env
        scopes = (START, EXPORT) if always_fails else (EXPORT,)
        switches.append(Switch("CUDAHOSTCXX", best.cxx, plain_nvcc_fault, scopes))
    compiler = best if cc_fault or cc_useless else behind_nvcc
    return HostChoice(compiler, tuple(switches), _conflict(facts, limits, compiler))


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


def _refusal_in_setup_py(
    facts: Facts, limits: Limits, command: str, compiler: Compiler | None
) -> Fault | None:
    """There the consumer has a limit of its own for the .cpp compiler, for each nvcc that it knows."""
    highest = facts.requirement.max_gcc_in_setup_py.get(limits.nvcc)
    is_checked = facts.env.get("TORCH_DONT_CHECK_COMPILER_ABI") not in ("ON", "1", "YES", "TRUE", "Y")
    if highest and is_checked and compiler and compiler.family == "gcc" and compiler.major > highest:
        limit = f"{facts.requirement.consumer} takes up to {highest} beside nvcc {dotted(limits.nvcc)}"
        return Fault("host-compiler-too-new", f"{command} is gcc {compiler.major}; in a setup.py, {limit}")
    return None


def _gcc_conflicts(facts: Facts, limits: Limits) -> list[Conflict]:
    return [each for each in facts.requirement.conflicts if each.first_gcc and each.holds_for(limits.nvcc)]


def _conflict(facts: Facts, limits: Limits, compiler: Compiler | None) -> Fault | None:
    for conflict in _gcc_conflicts(facts, limits):
        if compiler and compiler.family == "gcc" and compiler.major >= conflict.first_gcc:
            pair = f"nvcc {dotted(limits.nvcc)} with gcc {compiler.major}"
            place = f"this {facts.requirement.consumer}'s {conflict.header}"
            return Fault("host-compiler-too-new", f"{pair} fails in {place}")
    return None
