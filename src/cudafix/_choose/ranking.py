"""Weighs each toolkit against the requirement and the host, and ranks those that fit."""

from __future__ import annotations

from .._cache.roots import fits_in_command
from .._model.decision import Option, Ranking
from .._model.facts import ARGUMENT, DOWNLOADED, NAMED_ORIGINS, ORIGINS, PIP, Facts, Home, Toolkit
from .._model.fault import Fault
from .._model.versions import dotted
from .._records import Candidate
from .archs import gpu_too_old, visible_gpus
from .host import choose_host, limits_of
from .sources import cccl_too_new, clashing_math, merge_sources

_NOWHERE = "neither the toolkit nor the wheels have"


def rank(facts: Facts) -> Ranking:
    verdicts = [(toolkit, _weigh(facts, toolkit)) for toolkit in facts.toolkits]
    eligible = [each for each in verdicts if each[0].origin == ARGUMENT] or verdicts
    options = [verdict for _, verdict in eligible if isinstance(verdict, Option)]
    best = min(options, key=lambda option: [score for score, _ in _scores(facts, option)], default=None)
    candidates = [
        Candidate(
            origin=toolkit.origin,
            path=toolkit.path,
            version=dotted(toolkit.nvcc.version[:2]) if toolkit.nvcc else None,
            chosen=verdict is best,
            reason=verdict.evidence if isinstance(verdict, Fault) else _reason(facts, verdict, best),
        )
        for toolkit, verdict in verdicts
    ]
    rejected = tuple((toolkit, verdict) for toolkit, verdict in eligible if isinstance(verdict, Fault))
    outranked = tuple(
        each.nvcc.path
        for each in options
        if each is not best and not (each.blockers or each.flaws or _is_named(facts, each.toolkit))
    )
    return Ranking(best, tuple(candidates), tuple(verdicts), rejected, outranked)


def _weigh(facts: Facts, toolkit: Toolkit) -> Option | Fault:
    nvcc, driver = toolkit.nvcc, facts.driver.cuda
    if toolkit.fault or nvcc is None:
        return toolkit.fault or Fault("nvcc-missing", f"{toolkit.path} has no nvcc")
    release = nvcc.version[:2]
    if facts.cuda and facts.cuda[0] != release[0]:
        built = f"{facts.requirement.consumer} was built with CUDA {dotted(facts.cuda)}"
        if facts.requirement.cuda_from:
            built = f"{facts.requirement.whose_release} is wanted"
        return Fault("torch-cuda-version-mismatch", f"nvcc is {dotted(release)} but {built}")
    if not facts.cuda and driver and driver[0] < release[0] and toolkit.origin not in NAMED_ORIGINS:
        evidence = f"nvcc is {dotted(release)} but the driver supports CUDA {dotted(driver)}"
        return Fault("driver-too-old", evidence)

    home = next((home for home in toolkit.homes if _serves_as_it_is(facts, toolkit, home)), None)
    if home:
        option = _option(facts, toolkit, home)
        if isinstance(option, Option) and not clashing_math(option.files, option.host):
            return option
    return _option(facts, toolkit, None)


def _is_named(facts: Facts, toolkit: Toolkit) -> bool:
    return toolkit.origin in NAMED_ORIGINS or any(each is toolkit for each in facts.toolkit_behind.values())


def _serves_as_it_is(facts: Facts, toolkit: Toolkit, home: Home) -> bool:
    if not fits_in_command(home.path):
        return False
    links = home.cudart_in == "lib64" or (home.cudart_in == "lib" and not facts.requirement.needs_lib64)
    if home.path == facts.home_in_use:  # If any build works with it today, its commands must stay the same.
        return links or facts.linker_finds_cudart
    return links and home.has_headers and toolkit.origin not in (PIP, DOWNLOADED)


def _option(facts: Facts, toolkit: Toolkit, home: Home | None) -> Option | Fault:
    nvcc = toolkit.nvcc
    assert nvcc is not None
    release = nvcc.version[:2]
    files = merge_sources(facts, toolkit.files, release, in_place=home is not None)
    if isinstance(files, Fault):
        return files
    if "libcudart.so" not in files.libraries:
        return Fault("cuda-lib-not-linkable", "neither it nor the installed wheels have libcudart")
    host = choose_host(facts, limits_of(release, files.crt), toolkit.gcc_beside_nvcc if home else None)
    blockers, flaws = ([], [host.fault]) if host.usable else ([host.fault], [])
    for conflict in facts.requirement.conflicts:
        if conflict.holds_for(release) and not conflict.first_gcc:
            place = f"{facts.requirement.consumer} {facts.requirement.version}'s {conflict.header}"
            blockers.append(Fault("torch-header-conflict", f"nvcc {dotted(release)} fails in {place}"))
    if not files.cccl:
        blockers.append(Fault("cccl-header-missing", f"{_NOWHERE} Thrust and CUB"))
    elif cccl_too_new(files.runtime, files.cccl_release):
        versions = f"CCCL is {dotted(files.cccl_release or ())}, the runtime {dotted(files.runtime or ())}"
        flaws.append(Fault("toolkit-parts-mismatch", versions))
    absent = [name for name in facts.requirement.headers if name not in files.headers]
    if absent:
        evidence = f"{_NOWHERE} {', '.join(absent)}"
        flaws.append(Fault("cuda-header-missing", evidence, "header", absent[0].lower()))
    asked = facts.requirement.asked
    if release[: len(asked)] != asked:
        flaws.append(Fault("nvcc-missing", f"nvcc is {dotted(release)}, but {dotted(asked)} was asked for"))
    flaws.append(gpu_too_old(facts, nvcc))
    return Option(toolkit, nvcc, files, host, home, tuple(filter(None, blockers)), tuple(filter(None, flaws)))


def _scores(facts: Facts, option: Option) -> list[tuple[int, str]]:
    """The tests in order of weight, lowest score best. Each says why an option that fails it lost."""
    origin, release = option.toolkit.origin, option.release
    named, asked = origin in NAMED_ORIGINS, facts.requirement.asked
    faults = [fault.evidence for fault in (*option.blockers, *option.flaws)] or [""]
    scores: list[tuple[int, str]] = [
        (len(option.blockers), faults[0]),
        (release[: len(asked)] != asked, f"CUDA {dotted(asked)} was asked for"),
        (not (option.home and option.home.path == facts.home_in_use), "the toolkit that is in use works"),
        (not (named and option.home), "the toolkit that you named comes first"),
        (ORIGINS.index(origin) if named else len(NAMED_ORIGINS), "the toolkit that you named comes first"),
    ]
    if named:
        return scores  # The first usable entry of a list stands.
    scores.append((len(option.flaws), faults[-1]))
    scores.append((_misses_gpu(facts, option), "another nvcc knows this GPU"))
    order = (ORIGINS.index(origin), "it comes later in the order of choice")
    if facts.cuda:
        other_minor = f"another toolkit is nearer to {facts.requirement.whose_release}"
        distance = abs(release[1] - facts.cuda[1])
        return [*scores, (release != facts.cuda, other_minor), order, (distance, other_minor)]
    too_new = release > (facts.driver.cuda or release)
    newest = -(release[0] * 100 + release[1])
    return [*scores, (too_new, "it is newer than the driver"), (newest, "a newer toolkit also works"), order]


def _misses_gpu(facts: Facts, option: Option) -> bool:
    """Whether a GPU is too new for this nvcc. Code that is written for that very GPU then can't be built."""
    archs = option.nvcc.archs
    return any(archs and gpu > archs[0] and gpu not in archs for _, gpu in visible_gpus(facts))


def _reason(facts: Facts, option: Option, best: Option | None) -> str:
    if best is None:
        return "cuda_home names another toolkit"
    if option is best:
        fit = f"fits {facts.requirement.whose_release}" if facts.cuda else "there is no torch to fit"
        return f"{fit}; " + ("used as it is" if option.home else "assembled into a whole toolkit")
    for (score, why), (winning_score, _) in zip(_scores(facts, option), _scores(facts, best)):
        if score > winning_score:
            return f"it fits, but {why}"
    return "it fits, but an equal toolkit was found first"
