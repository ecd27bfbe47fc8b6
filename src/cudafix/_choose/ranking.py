"""Weighs each toolkit against torch and the host, and ranks those that fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _store
from .._model import (
    ARGUMENT,
    FETCHED,
    NAMED_ORIGINS,
    ORIGINS,
    PIP,
    Facts,
    Fault,
    Files,
    Home,
    Nvcc,
    Toolkit,
    dotted,
)
from .._records import Candidate, Record
from .archs import gpu_too_old
from .host import HostChoice, choose_host, limits_of
from .mix import cccl_too_new, mix

if TYPE_CHECKING:
    from .._model import Version

ATEN_HEADERS = ("cublas_v2.h", "cusparse.h", "cusolverDn.h")  # ATen/cuda/CUDAContext.h includes these.


class Option(Record):
    """A toolkit that fits, and how it would be used."""

    toolkit: Toolkit
    nvcc: Nvcc
    files: Files
    host: HostChoice
    home: Home | None  # None: it must be assembled.
    blockers: tuple[Fault, ...]  # These stop almost any build.
    flaws: tuple[Fault, ...]  # These stop only some.

    @property
    def release(self) -> Version:
        return self.nvcc.version[:2]


class Ranking(Record):
    best: Option | None
    candidates: tuple[Candidate, ...]
    rejected: tuple[tuple[Toolkit, Fault], ...]
    outranked: tuple[str, ...]  # The nvcc of each loser with nothing to mend, which only another nvcc helps.


def rank(facts: Facts) -> Ranking:
    verdicts = [(toolkit, _weigh(facts, toolkit)) for toolkit in facts.toolkits]
    eligible = [(t, verdict) for t, verdict in verdicts if t.origin == ARGUMENT or not facts.demands_toolkit]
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
        if each is not best and each.toolkit.origin not in NAMED_ORIGINS and not (each.blockers or each.flaws)
    )
    return Ranking(best, tuple(candidates), rejected, outranked)


def clashing_math(files: Files, host: HostChoice) -> tuple[str, ...]:
    declared = host.compiler.strict_math if host.compiler else ()
    return tuple(name for name in declared if files.crt and name in files.crt.bare_math)


def _weigh(facts: Facts, toolkit: Toolkit) -> Option | Fault:
    nvcc, driver = toolkit.nvcc, facts.driver.cuda
    if toolkit.fault or nvcc is None:
        return toolkit.fault or Fault("nvcc-missing", f"{toolkit.path} has no nvcc")
    release = nvcc.version[:2]
    if facts.cuda and facts.cuda[0] != release[0]:
        evidence = f"nvcc is {dotted(release)} but torch was built with CUDA {dotted(facts.cuda)}"
        return Fault("torch-cuda-version-mismatch", evidence)
    if not facts.cuda and driver and driver[0] < release[0] and toolkit.origin not in NAMED_ORIGINS:
        return Fault(
            "driver-too-old", f"nvcc is {dotted(release)} but the driver supports CUDA {dotted(driver)}"
        )

    home = toolkit.home if _serves_as_it_is(facts, toolkit) else None
    if home:
        option = _option(facts, toolkit, nvcc, home)
        if isinstance(option, Option) and not clashing_math(option.files, option.host):
            return option
    return _option(facts, toolkit, nvcc, None)


def _serves_as_it_is(facts: Facts, toolkit: Toolkit) -> bool:
    if toolkit.home is None or toolkit.origin in (PIP, FETCHED):
        return False
    needs_lib64 = facts.torch is not None and facts.torch.needs_lib64
    return _store.fits_in_command(toolkit.home.path) and (toolkit.home.has_lib64 or not needs_lib64)


def _option(facts: Facts, toolkit: Toolkit, nvcc: Nvcc, home: Home | None) -> Option | Fault:
    release = nvcc.version[:2]
    files = mix(facts, toolkit.files, release, in_place=home is not None)
    if isinstance(files, Fault):
        return files
    if "libcudart.so" not in files.libraries:
        return Fault("cuda-lib-not-linkable", "neither it nor the installed wheels have libcudart")
    host = choose_host(facts, limits_of(release, files.crt), toolkit.own_gcc if home else None)
    blockers, flaws = ([], [host.fault]) if host.usable else ([host.fault], [])
    if not files.cccl:
        blockers.append(
            Fault("cccl-header-missing", "neither the toolkit nor the wheels have Thrust and CUB")
        )
    elif cccl_too_new(files.runtime, files.cccl_release):
        versions = f"CCCL is {dotted(files.cccl_release or ())}, the runtime {dotted(files.runtime or ())}"
        flaws.append(Fault("toolkit-parts-mismatch", versions))
    absent = [name for name in ATEN_HEADERS if name not in files.headers]
    if absent and facts.torch:
        flaws.append(
            Fault("cuda-header-missing", f"neither the toolkit nor the wheels have {', '.join(absent)}")
        )
    flaws.append(gpu_too_old(facts, nvcc))
    return Option(toolkit, nvcc, files, host, home, tuple(filter(None, blockers)), tuple(filter(None, flaws)))


def _scores(facts: Facts, option: Option) -> list[tuple[int, str]]:
    """The tests in order of weight, lowest score best. Each says why an option that fails it lost."""
    origin, release = option.toolkit.origin, option.release
    named = origin in NAMED_ORIGINS
    faults = [fault.evidence for fault in (*option.blockers, *option.flaws)] or [""]
    scores: list[tuple[int, str]] = [
        (not (named and option.home), "the toolkit that you named comes first"),
        (len(option.blockers), faults[0]),
        (ORIGINS.index(origin) if named else len(NAMED_ORIGINS), "the toolkit that you named comes first"),
    ]
    if named:
        return scores  # The first usable entry of a list stands.
    scores.append((len(option.flaws), faults[-1]))
    order = (ORIGINS.index(origin), "it comes later in the order of choice")
    if facts.cuda:
        other_minor = f"another toolkit is nearer to torch's CUDA {dotted(facts.cuda)}"
        return [
            *scores,
            (release != facts.cuda, other_minor),
            order,
            (abs(release[1] - facts.cuda[1]), other_minor),
        ]
    too_new = release > (facts.driver.cuda or release)
    newest = -(release[0] * 100 + release[1])
    return [*scores, (too_new, "it is newer than the driver"), (newest, "a newer toolkit also works"), order]


def _reason(facts: Facts, option: Option, best: Option | None) -> str:
    if best is None:
        return "cuda_home names another toolkit"
    if option is best:
        fit = f"fits torch's CUDA {dotted(facts.cuda)}" if facts.cuda else "there is no torch to fit"
        return f"{fit}; " + ("used as it is" if option.home else "assembled into a whole toolkit")
    lost = (
        why
        for (score, why), (winner, _) in zip(_scores(facts, option), _scores(facts, best))
        if score > winner
    )
    return "it fits, but " + next(lost, "an equal toolkit was found first")
