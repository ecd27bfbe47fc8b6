"""Picks host compilers that nvcc and torch both accept. Those in use stay if they work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._host_commands import ccbin_in, commands_in_use, nvcc_flags
from .._model import Compiler, Crt, Facts, Fault, dotted
from .._record import Record

if TYPE_CHECKING:
    from .._model import Version

_FIRST_GCC_THAT_TRIPS_PYBIND, _LAST_NVCC_THAT_TRIPS_PYBIND = 12, (12, 1)


class Limits(Record):
    """What one nvcc accepts. The defaults are for a build with no nvcc."""

    nvcc: Version | None = None
    max_gcc: int | None = None
    max_clang: int | None = None


class HostChoice(Record):
    compiler: Compiler | None  # The one that nvcc will run.
    switch: bool = False  # Whether CC and CXX must be set to it.
    fault: Fault | None = None  # What is wrong with the ones in use. After a switch, it is only the reason.
    usable: bool = True  # A fault can leave some builds possible.


def limits_of(release: Version | None, crt: Crt | None) -> Limits:
    return Limits(release, crt.max_gcc, crt.max_clang) if release and crt else Limits()


def highest_gcc(facts: Facts, limits: Limits) -> int | None:
    if facts.torch and facts.torch.fragile_pybind and (limits.nvcc or (99,)) <= _LAST_NVCC_THAT_TRIPS_PYBIND:
        return min(limits.max_gcc or 99, _FIRST_GCC_THAT_TRIPS_PYBIND - 1)
    return limits.max_gcc


def choose_host(facts: Facts, limits: Limits, own_gcc: str | None = None) -> HostChoice:
    if "allow-unsupported-compiler" in nvcc_flags(facts.env):
        limits = limits.replace(max_gcc=None, max_clang=None)
    cc, cxx = commands_in_use(facts.env, own_gcc or "gcc")
    behind_nvcc, for_cpp = facts.host.named.get(cc), facts.host.named.get(cxx)
    if " " in cc and limits.nvcc:
        blocking: Fault | None = Fault(
            "cxx-missing", f"nvcc can't run {cc!r}: it takes one word as a compiler"
        )
    else:
        blocking = _refusal(facts, limits, cc, behind_nvcc) if limits.nvcc else None
    blocking = blocking or _refusal(facts, Limits(), cxx, for_cpp)
    # setup.py builds hold the .cpp compiler to nvcc's limit too. JIT builds don't.
    partial = None if "CXX" in facts.env else _refusal(facts, limits, cxx, for_cpp)
    fault = blocking or _pybind_fault(facts, limits, behind_nvcc) or partial
    if fault is None:
        return HostChoice(behind_nvcc)

    accepted = [each for each in facts.host.installed if not _refusal(facts, limits, each.cxx, each)]
    flawless = [each for each in accepted if not _pybind_fault(facts, limits, each)]
    options = flawless or (accepted if blocking else [])
    if not options or ccbin_in(facts.env.get("NVCC_APPEND_FLAGS", "")):  # That one would win over ours.
        return HostChoice(behind_nvcc, fault=fault, usable=not blocking)
    wanted = behind_nvcc.major if behind_nvcc else None
    best = max(options, key=lambda each: (each.major == wanted, not each.own_sysroot, each.major))
    return HostChoice(best, switch=True, fault=fault)


def remaining_fault(facts: Facts, limits: Limits, choice: HostChoice) -> Fault | None:
    return _pybind_fault(facts, limits, choice.compiler) if choice.switch else choice.fault


def _refusal(facts: Facts, limits: Limits, command: str, compiler: Compiler | None) -> Fault | None:
    if compiler is None:
        return Fault("cxx-missing", f"{command} is missing, or can't compile C++")
    is_gcc = compiler.family == "gcc"
    found = f"{command} is {compiler.family} {compiler.major}"
    highest = limits.max_gcc if is_gcc else limits.max_clang
    if highest and compiler.major > highest:
        return Fault(
            "host-compiler-too-new", f"{found}; nvcc {dotted(limits.nvcc or ())} takes up to {highest}"
        )
    lowest = facts.torch and (facts.torch.min_gcc if is_gcc else facts.torch.min_clang)
    if lowest and compiler.major < lowest:
        return Fault("host-compiler-too-old", f"{found}; torch needs {lowest} or later")
    return None


def _pybind_fault(facts: Facts, limits: Limits, compiler: Compiler | None) -> Fault | None:
    highest = highest_gcc(facts, limits.replace(max_gcc=None))
    if compiler and compiler.family == "gcc" and highest and compiler.major > highest:
        pair = f"nvcc {dotted(limits.nvcc or ())} with gcc {compiler.major}"
        return Fault("host-compiler-too-new", f"{pair} fails in this torch's pybind11/cast.h")
    return None
