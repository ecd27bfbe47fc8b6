"""What `cudafix install` would have to download for this machine."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .._catalog import releases
from .._catalog.components import BY_MAIN_HEADER, BY_NAME, CONDA_HEADERS, Component
from .._model.decision import Decision
from .._model.facts import Facts, Files
from .._model.interpreter import Interpreter
from .._model.versions import Version, dotted
from .host import Limits, choose_host, highest_gcc, limits_of
from .sources import cccl_too_new, sources_beside

PYPI, CONDA = "PyPI", "conda-forge"
_EULA = "NVIDIA EULA"
_WITH_ANY_NVCC = [BY_NAME[name].main_header for name in ("cudart", "profiler", "nvml")]
_OLDEST_GCC_OFFERED = 9


@dataclass(frozen=True)
class Need:
    kind: str  # nvcc, cccl, headers, gcc, python, ninja or ccache
    what: str
    source: str
    megabytes: int  # An estimate, since nothing is asked of the network before the user agrees.
    licence: str
    releases: tuple[Version, ...] = ((0, 0),)  # Acceptable ones, best first.
    components: tuple[str, ...] = ()
    package: str = ""  # The wheel's requirement, for what is no component of CUDA.


def needs(decision: Decision, headers: Sequence[str] = ()) -> list[Need]:
    """In an order in which no compiler comes into use before its headers. `headers` are asked for by name."""
    facts, best, found = decision.facts, decision.best, []
    if best and any(fault.id == "torch-header-conflict" for fault in best.blockers):
        best = None  # Only another nvcc mends that.
    release = _wanted_release(facts)
    limits, has_host_fault = Limits(), decision.host.fault is not None
    if best:
        limits = limits_of(best.release, best.files.crt)
        runtime = best.files.runtime or best.release
        found += _headers(facts, runtime, {*best.files.headers}, headers)
        if not best.files.cccl or cccl_too_new(runtime, best.files.cccl_release):
            found.append(_cccl(runtime))
    elif can_download_nvcc(facts) and not (facts.demands_toolkit or facts.requirement.no_cuda):
        sources = sources_beside(facts, release)
        release = sources[0].runtime or release  # nvcc has to agree with the headers that are there.
        present = {name for source in sources for name in source.headers}
        found += _headers(facts, release, present, [*_WITH_ANY_NVCC, *headers])
        cccl, nvcc = _cccl(release), _nvcc(facts, release)
        if not any(source.cccl and source.cccl_release in cccl.releases for source in sources):
            found.append(cccl)
        found.append(nvcc)
        limits = _expected_limits(nvcc.releases[0])
        has_host_fault = choose_host(facts, limits).fault is not None
    if has_host_fault:
        found.append(_gcc(facts, limits))
    tools, python = facts.requirement.tools, facts.python
    if "Python.h" in tools and not (facts.python_headers.found or facts.python_headers.downloaded):
        what = f"Python.h for Python {dotted(python.version)}{python.abi_flags}"
        found.append(Need("python", what, CONDA, 30, "Python-2.0", (python.version,)))
    if "ninja" in tools and facts.ninja is None:
        found.append(Need("ninja", "ninja", PYPI, 1, "Apache-2.0", ((1, 0),), package="ninja"))
    return found


def ccache_needs(facts: Facts) -> list[Need]:
    if "ccache" in facts.downloads:
        return []
    return [Need("ccache", "ccache", CONDA, 10, "GPL-3.0")]


def conda_reader(python: Interpreter) -> Need:
    rattler = "py-rattler>=0.25,<0.31"  # It has no stable interface yet.
    kind = f"rattler{python.implementation}{python.version[0]}{python.version[1]}{python.abi_flags}"
    return Need(kind, "py-rattler, for conda-forge", PYPI, 25, "BSD-3-Clause", package=rattler)


def total_megabytes(wanted: Sequence[Need], facts: Facts) -> int:
    """With what it takes to read conda-forge, if that is not here yet."""
    reader = conda_reader(facts.python)
    needs_reader = any(need.source == CONDA for need in wanted) and reader.kind not in facts.downloads
    return sum(need.megabytes for need in wanted) + (reader.megabytes if needs_reader else 0)


def can_download_nvcc(facts: Facts) -> bool:
    return _wanted_release(facts)[0] >= releases.FIRST_DOWNLOADABLE_MAJOR


def _wanted_release(facts: Facts) -> Version:
    return facts.cuda or facts.driver.cuda or releases.DEFAULT_RELEASE


def _headers(facts: Facts, release: Version, present: set[str], asked: Sequence[str]) -> list[Need]:
    by_source: dict[str, list[Component]] = {}
    libraries = facts.wheels.get(release[0], Files()).libraries
    for name in dict.fromkeys((*facts.requirement.headers, *asked)):
        component = BY_MAIN_HEADER[name]
        # A wheel brings the library too, in hundreds of MB. conda has the headers alone.
        has_library = not component.libraries or any(
            re.match(f"lib({component.libraries})", n) for n in libraries
        )
        from_conda = facts.libraries_from_conda and component.name in CONDA_HEADERS and has_library
        if name not in present:
            by_source.setdefault(CONDA if from_conda else PYPI, []).append(component)
    found = []
    for source, components in by_source.items():
        what, names = (
            ", ".join(each.main_header for each in components),
            tuple(each.name for each in components),
        )
        megabytes = 1 if source == CONDA else sum(each.megabytes for each in components)
        found.append(Need("headers", what, source, megabytes, _EULA, _nearest_first(release), names))
    return found


def _cccl(runtime: Version) -> Need:
    what = f"CCCL {dotted(runtime)} (Thrust, CUB)"
    if runtime[0] == releases.FIRST_DOWNLOADABLE_MAJOR:
        no_newer = tuple(release for release in _nearest_first(runtime) if release <= runtime)
        return Need("cccl", what, CONDA, 2, "Apache-2.0", no_newer)
    return Need("cccl", what, PYPI, 4, "Apache-2.0", _nearest_first(runtime), ("cccl",))


def _nvcc(facts: Facts, wanted: Version) -> Need:
    if wanted[0] >= releases.FIRST_WHEEL_COMPILER_MAJOR:
        return Need("nvcc", f"nvcc {dotted(wanted)}", PYPI, 100, _EULA, (wanted,), ("nvcc",))
    fitting = _nearest_first(wanted)
    takes_this_gcc = tuple(each for each in fitting if not choose_host(facts, _expected_limits(each)).fault)
    acceptable = takes_this_gcc or fitting
    megabytes = 45 if acceptable[0] < (12, 8) else 65
    return Need("nvcc", f"nvcc {dotted(acceptable[0])}", CONDA, megabytes, _EULA, acceptable)


def _gcc(facts: Facts, limits: Limits) -> Need:
    lowest = facts.requirement.min_gcc
    best = max(lowest, min(highest_gcc(facts, limits) or releases.SAFEST_GCC, releases.SAFEST_GCC))
    older = [(major,) for major in range(best - 1, 0, -1) if major >= max(lowest, _OLDEST_GCC_OFFERED)]
    return Need("gcc", f"g++ {best}", CONDA, 120, "GPL-3.0 with the GCC exception", ((best,), *older))


def _nearest_first(release: Version) -> tuple[Version, ...]:
    """The releases that can stand in for this one. On a tie the newer goes first, as it knows more GPUs."""
    minors = {release[1], *releases.MINORS.get(release[0], ())}
    nearest_first = sorted(minors, key=lambda minor: (abs(minor - release[1]), -minor))
    return tuple((release[0], minor) for minor in nearest_first)


def _expected_limits(release: Version) -> Limits:
    return Limits(release, max(gcc for since, gcc in releases.MAX_GCC_SINCE.items() if since <= release))
