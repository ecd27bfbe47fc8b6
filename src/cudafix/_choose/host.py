"""Picks host compilers that nvcc and torch both accept. Those in use stay if they work."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._host_commands import ccbin_in, commands_in_use, nvcc_flags
from .._model import Compiler, Crt, Facts, Fault, dotted
from .._records import Record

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
    switches: tuple[tuple[str, str, str], ...] = ()  # CC or CXX, its new value, and why.
    fault: Fault | None = None  # What is still wrong.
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
    cc, cxx = commands_in_use(facts.env, own_gcc if own_gcc and own_gcc in facts.host.named else "gcc")
    behind_nvcc, for_cpp = facts.host.named.get(cc), facts.host.named.get(cxx)
    cc_refusal = _refusal(facts, limits, cc, behind_nvcc) if limits.nvcc else None
    blocking = cc_refusal or _refusal(facts, Limits(), cxx, for_cpp)
    cc_fault = cc_refusal or _pybind_fault(facts, limits, behind_nvcc)
    # setup.py builds hold the .cpp compiler to nvcc's limit too. JIT builds don't.
    cxx_fault = _refusal(facts, limits, cxx, for_cpp)
    if not (blocking or cc_fault or (cxx_fault and "CXX" not in facts.env)):
        return HostChoice(behind_nvcc)

    accepted = [each for each in facts.host.installed if not _refusal(facts, limits, each.cxx, each)]
    options = [each for each in accepted if not _pybind_fault(facts, limits, each)]
    options = options or (accepted if blocking else [])
    cc_is_fixed = ccbin_in(facts.env.get("NVCC_APPEND_FLAGS", ""))  # That one wins over any other.
    if not options or (cc_fault and cc_is_fixed):
        return HostChoice(behind_nvcc, fault=blocking or cc_fault or cxx_fault, usable=not blocking)
    wanted = behind_nvcc.major if behind_nvcc else None
    best = max(options, key=lambda each: (each.major == wanted, not each.own_sysroot, each.major))
    if behind_nvcc is None:  # setuptools links with CC, even with no nvcc.
        cc_fault = cc_fault or cxx_fault
    faults = (("CC", best.cc, cc_fault), ("CXX", best.cxx, cxx_fault))
    compiler = best if cc_fault else behind_nvcc
    switches = tuple((name, path, fault.evidence) for name, path, fault in faults if fault)
    return HostChoice(compiler, switches, _pybind_fault(facts, limits, compiler))


def _refusal(facts: Facts, limits: Limits, command: str, compiler: Compiler | None) -> Fault | None:
    if compiler is None:
        return Fault("cxx-missing", f"{command or 'an empty CC or CXX'} is missing, or can't compile C++")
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
