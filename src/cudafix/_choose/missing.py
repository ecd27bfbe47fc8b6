"""What `cudafix install` would have to download for this machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._catalog import archives, releases
from .._catalog.components import BY_MAIN_HEADER, BY_NAME, CONDA_HEADERS, Component
from .._model.decision import Decision, Option
from .._model.facts import DOWNLOADED, NAMED_ORIGINS, Facts, Files
from .._model.interpreter import Interpreter
from .._model.versions import Version, dotted
from .archs import visible_gpus
from .host import Limits, choose_host, highest_gcc, limits_of
from .release import lacking
from .sources import added_beside, cccl_too_new, has_library, sources_beside

PYPI, CONDA, ARCHIVES = "PyPI", "conda-forge", "NVIDIA"
_EULA = "NVIDIA EULA"
_RUNTIME_HEADER = BY_NAME["cudart"].main_header
_WITH_ANY_NVCC = [BY_NAME[name].main_header for name in ("cudart", "profiler", "nvml")]
_OLDEST_GCC_OFFERED = 9
_CONDA_HEADERS_MEGABYTES = 0.15  # For each component.


@dataclass(frozen=True)
class Need:
    kind: str  # nvcc, cccl, headers, component, gcc, python, ninja or ccache
    what: str
    source: str
    megabytes: float  # An estimate, since nothing is asked of the network before the user agrees.
    licence: str
    releases: tuple[Version, ...] = ((0, 0),)  # Acceptable ones, best first.
    components: tuple[str, ...] = ()
    package: str = ""  # The wheel's requirement, for what the cuda-toolkit package doesn't pin.


def needs(decision: Decision, asked: Sequence[str] = ()) -> list[Need]:
    """In an order in which no compiler comes into use before its headers.

    `asked` holds the names of components, and of headers, that the user wants too.
    """
    facts, best, found = decision.facts, decision.best, []
    can_get_nvcc = not (why_no_download(facts) or facts.demands_toolkit or facts.requirement.no_cuda)
    if best and can_get_nvcc and _needs_another_nvcc(facts, best):
        best = None
    if facts.requirement.runtime:
        asked = [*lacking(facts, facts.requirement.runtime, best), *asked]
    if best and not _is_older_jetson(facts):
        runtime = best.files.runtime or best.release
        found += _headers(facts, runtime, {*best.files.headers})
        if not best.files.cccl or cccl_too_new(runtime, best.files.cccl_release):
            found.append(_cccl(runtime))
        tools = {**(facts.tools_on_path if best.home else {}), **best.nvcc.tools}
        found += _components(facts, runtime, [best.files, Files(tools=tools)], asked, found)
        if decision.host.fault:
            found.append(_gcc(facts, limits_of(best.release, best.files.crt)))
    elif can_get_nvcc:
        found += _toolkit(facts, asked)
    elif decision.host.fault:
        found.append(_gcc(facts, Limits()))
    has_python_headers = facts.python_headers.found or facts.python_headers.downloaded
    if "Python.h" in facts.requirement.tools and not has_python_headers:
        found.append(_python_headers(facts.python))
    if "ninja" in facts.requirement.tools and facts.ninja is None:
        found.append(Need("ninja", "ninja", PYPI, 0.2, "Apache-2.0", ((1, 0),), package="ninja"))
    return found


def ccache_needs(facts: Facts) -> list[Need]:
    if "ccache" in facts.downloads:
        return []
    return [Need("ccache", "ccache", CONDA, 10, "GPL-3.0")]


def conda_reader(python: Interpreter) -> Need:
    rattler = "py-rattler>=0.25,<0.31"  # It has no stable interface yet.
    kind = f"rattler{python.implementation}{python.version[0]}{python.version[1]}{python.abi_flags}"
    return Need(kind, "py-rattler, for conda-forge", PYPI, 25, "BSD-3-Clause", package=rattler)


def total_megabytes(wanted: Sequence[Need], facts: Facts) -> float:
    """With what it takes to read conda-forge, if that is not here yet. Rounded as it is shown."""
    reader = conda_reader(facts.python)
    needs_reader = any(need.source == CONDA for need in wanted) and reader.kind not in facts.downloads
    return rounded(sum(need.megabytes for need in wanted) + (reader.megabytes if needs_reader else 0))


def rounded(megabytes: float) -> float:
    return round(megabytes) if megabytes >= 5 else max(0.1, float(f"{megabytes:.2g}"))


def why_no_download(facts: Facts) -> str:
    """Why no part of CUDA can be downloaded for this machine. Empty where one can."""
    major = _wanted_release(facts)[0]
    if _is_older_jetson(facts):
        return f"no download of CUDA {major} fits a Jetson: they are for Arm servers, so use JetPack's"
    if facts.python.machine not in archives.NVIDIA:
        return f"there are no downloads for {facts.python.machine}"
    return f"there is no download of CUDA {major}" if major < archives.RELEASE[0] else ""


def _is_older_jetson(facts: Facts) -> bool:
    return facts.is_jetson and _wanted_release(facts)[0] < releases.FIRST_UNIFIED_ARM_MAJOR


def _wanted_release(facts: Facts) -> Version:
    return _asked_minor(facts) or facts.cuda or facts.driver.cuda or releases.DEFAULT_RELEASE


def _asked_minor(facts: Facts) -> Version:
    """The release that the user named in full, if they did. Only in CUDA 11 can another stand in."""
    asked = facts.requirement.asked
    return asked if len(asked) == 2 and asked[0] != archives.RELEASE[0] else ()


def _first_for_gpus(facts: Facts, major: int) -> Version:
    """The first release of this major whose nvcc knows every GPU that any of them knows."""
    firsts = (releases.FIRST_NVCC_FOR.get(capability, ()) for _, capability in visible_gpus(facts))
    return max((first for first in firsts if first[:1] == (major,)), default=())


def _needs_another_nvcc(facts: Facts, best: Option) -> bool:
    if any(fault.id == "torch-header-conflict" for fault in best.blockers):
        return True
    if _asked_minor(facts):
        return best.release != _asked_minor(facts)
    # The user's own choice of toolkit would win over a download.
    is_users = best.toolkit.origin in NAMED_ORIGINS or (best.home and best.home.path == facts.home_in_use)
    return not is_users and best.release < _first_for_gpus(facts, best.release[0])


def _toolkit(facts: Facts, asked: Sequence[str]) -> list[Need]:
    """An nvcc, and all that has to go with it."""
    wanted, exact = _wanted_release(facts), _asked_minor(facts)
    sources = sources_beside(facts, wanted)
    present = {name for source in sources for name in source.headers}
    runtime = sources[0].runtime or wanted  # The wheels' headers are the ones that will be used.
    if exact and (exact[0] >= releases.FIRST_STRICT_MAJOR or not sources[0].runtime):
        runtime = exact
        if all(source.runtime != exact for source in sources):
            present.discard(_RUNTIME_HEADER)
    found = _headers(facts, runtime, present, _WITH_ANY_NVCC)
    cccl = _cccl(runtime)
    if not any(source.cccl and source.cccl_release in cccl.releases for source in sources):
        found.append(cccl)
    nvcc = _nvcc(facts, exact or runtime)
    limits = _expected_limits(nvcc.releases[0])
    gcc = [_gcc(facts, limits)] if choose_host(facts, limits).fault else []
    # One that was fetched for another environment may lack only the headers that torch brought there.
    is_stored = bool(found) and any(
        each.origin == DOWNLOADED
        and each.nvcc
        and not each.fault
        and each.nvcc.version[:2] == nvcc.releases[0]
        for each in facts.toolkits
    )
    # Where several releases will do, the one that a mirror has decides the g++.
    found += [*gcc, nvcc] if len(nvcc.releases) == 1 else [nvcc, *gcc]
    installed_tools = Files(tools={**facts.tools_on_path, **facts.tools_of_triton})
    sources += [*added_beside(facts, runtime), installed_tools]
    found += _components(facts, runtime, sources, asked, found)
    return [need for need in found if not (is_stored and need is nvcc)]


def _headers(facts: Facts, release: Version, present: set[str], more: Sequence[str] = ()) -> list[Need]:
    """Those that the consumer's own headers include, and `more`."""
    by_source: dict[str, list[Component]] = {}
    for name in dict.fromkeys((*facts.requirement.headers, *more)):
        component = BY_MAIN_HEADER[name]
        if name not in present:
            by_source.setdefault(_source_of(facts, release, component), []).append(component)
    found = []
    for source, components in by_source.items():
        what = ", ".join(each.main_header for each in components)
        names = tuple(each.name for each in components)
        megabytes = sum(_megabytes(each, release, source) for each in components)
        is_exact = release == _asked_minor(facts) and "cudart" in names
        acceptable = (release,) if is_exact else _with_wheels(release)
        found.append(Need("headers", what, source, megabytes, _EULA, acceptable, names))
    return found


def _components(
    facts: Facts, release: Version, sources: Sequence[Files], asked: Sequence[str], planned: Sequence[Need]
) -> list[Need]:
    """One download each, for those that are neither in `sources` nor `planned`."""
    headers = {name for source in sources for name in source.headers}
    libraries = {name for source in sources for name in source.libraries}
    places = {place for source in sources for place in source.tools}

    def is_there(component: Component) -> bool:
        if component.place:  # nvcc's own list has the folder that holds libnvvm.
            is_in_place = {component.place, component.place.rpartition("/")[0]} & places
            return bool(is_in_place or (component.libraries and has_library(component, libraries)))
        return not component.main_header or (
            component.main_header in headers and has_library(component, libraries)
        )

    wanted = []
    for name in asked:
        if name in BY_MAIN_HEADER:
            wanted += [] if name in headers else [BY_MAIN_HEADER[name]]
        else:
            required = [BY_NAME[each] for each in BY_NAME[name].requires if _exists(BY_NAME[each], release)]
            if not is_there(BY_NAME[name]):
                wanted += [*(each for each in required if not is_there(each)), BY_NAME[name]]
    coming = {name for need in planned for name in need.components}
    if "nvcc" in coming:  # Its wheels come together.
        coming.add("nvvm")
    return [_component(facts, release, each) for each in dict.fromkeys(wanted) if each.name not in coming]


def _component(facts: Facts, release: Version, component: Component) -> Need:
    name, source, package = component.name, _source_of(facts, release, component), ""
    if component.place.startswith("bin/") and source == PYPI:
        # They read the code of earlier releases too, and only later ones have wheels.
        first = max(release, releases.FIRST_TOOL_WHEELS)
        package = f"nvidia-{component.wheel}>={dotted(first)},<{release[0] + 1}"
    elif name == "nvvm" and release[0] < releases.FIRST_WHEEL_COMPILER_MAJOR:
        name = "nvcc"  # That wheel has libnvvm, and no nvcc.
    megabytes = _megabytes(component, release, source)
    return Need(
        "component", component.name, source, megabytes, _EULA, _with_wheels(release), (name,), package
    )


def _source_of(facts: Facts, release: Version, component: Component) -> str:
    if component.place.startswith("bin/"):
        return PYPI if release[0] >= releases.FIRST_TOOL_WHEELS[0] else CONDA
    # A wheel brings the library too, in hundreds of MB. conda has the headers alone.
    lacks_only_headers = has_library(component, facts.wheels.get(release[0], Files()).libraries)
    is_from_conda = facts.libraries_from_conda and component.name in CONDA_HEADERS and lacks_only_headers
    return CONDA if is_from_conda else PYPI


def _megabytes(component: Component, release: Version, source: str) -> float:
    if source == CONDA and component.main_header:
        return _CONDA_HEADERS_MEGABYTES
    sizes, release = component.megabytes, releases.DRIVER_ONLY.get(release, release)
    return sizes[max((since for since in sizes if since <= release), default=min(sizes))]


def _exists(component: Component, release: Version) -> bool:
    return min(component.megabytes) <= release


def _cccl(runtime: Version) -> Need:
    what, megabytes = f"CCCL {dotted(runtime)} (Thrust, CUB)", _megabytes(BY_NAME["cccl"], runtime, PYPI)
    if runtime[0] == releases.CONDA_COMPILER_MAJOR:
        no_newer = tuple(release for release in _nearest_first(runtime) if release <= runtime)
        return Need("cccl", what, CONDA, megabytes, "Apache-2.0", no_newer)
    return Need("cccl", what, PYPI, megabytes, "Apache-2.0", _with_wheels(runtime), ("cccl",))


def _nvcc(facts: Facts, wanted: Version) -> Need:
    if wanted[0] >= releases.FIRST_WHEEL_COMPILER_MAJOR:
        megabytes = _megabytes(BY_NAME["nvcc"], wanted, PYPI)
        return Need("nvcc", f"nvcc {dotted(wanted)}", PYPI, megabytes, _EULA, (wanted,), ("nvcc",))
    if wanted[0] < releases.CONDA_COMPILER_MAJOR:
        megabytes = sum(archive.size for archive in archives.NVIDIA[facts.python.machine]) / 1e6
        return Need(
            "nvcc", f"nvcc {dotted(archives.RELEASE)}", ARCHIVES, megabytes, _EULA, (archives.RELEASE,)
        )
    acceptable = _conda_compilers(facts, wanted)
    megabytes = _megabytes(BY_NAME["nvcc"], acceptable[0], CONDA)
    return Need("nvcc", f"nvcc {dotted(acceptable[0])}", CONDA, megabytes, _EULA, acceptable)


def _conda_compilers(facts: Facts, wanted: Version) -> tuple[Version, ...]:
    """The releases that will do, best first."""
    if _asked_minor(facts):
        return (wanted,)
    fitting = [each for each in _nearest_first(wanted) if each >= _first_for_gpus(facts, wanted[0])]
    takes_this_gcc = [each for each in fitting if not choose_host(facts, _expected_limits(each)).fault]
    return tuple(takes_this_gcc or fitting)


def _gcc(facts: Facts, limits: Limits) -> Need:
    lowest = facts.requirement.min_gcc
    best = max(lowest, min(highest_gcc(facts, limits) or releases.SAFEST_GCC, releases.SAFEST_GCC))
    older = [(major,) for major in range(best - 1, 0, -1) if major >= max(lowest, _OLDEST_GCC_OFFERED)]
    return Need("gcc", f"g++ {best}", CONDA, 125, "GPL-3.0 with the GCC exception", ((best,), *older))


def _python_headers(python: Interpreter) -> Need:
    what = f"Python.h for Python {dotted(python.version)}{python.abi_flags}"
    return Need("python", what, CONDA, 25, "Python-2.0", (python.version,))


def _with_wheels(release: Version) -> tuple[Version, ...]:
    return tuple(each for each in _nearest_first(release) if each >= releases.FIRST_PINNED_WHEELS) or (
        release,
    )


def _nearest_first(release: Version) -> tuple[Version, ...]:
    """The releases that can stand in for this one. On a tie the newer goes first, as it knows more GPUs."""
    minors = {release[1], *releases.MINORS.get(release[0], ())}
    nearest_first = sorted(minors, key=lambda minor: (abs(minor - release[1]), -minor))
    return tuple((release[0], minor) for minor in nearest_first)


def _expected_limits(release: Version) -> Limits:
    return Limits(release, max(gcc for since, gcc in releases.MAX_GCC_SINCE.items() if since <= release))
