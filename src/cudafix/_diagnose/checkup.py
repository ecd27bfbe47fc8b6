"""Problems that only `doctor` looks for, since finding them takes time or they don't stop a build."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from .._model.facts import Facts
from .._model.versions import dotted
from .._records import Problem
from .causes import generic_problem
from .causes.host import CLEARS_LOCK

_LOCKS_SHOWN = 3


def unsupported_gpus(facts: Facts, torch_archs: Sequence[str]) -> list[Problem]:
    """GPUs on which torch's own kernels can't run. `torch_archs` are names such as sm_80 and compute_90."""
    listed = " ".join(torch_archs)
    built = [(kind, divmod(int(number), 10)) for kind, number in re.findall(r"(sm|compute)_(\d+)", listed)]
    problems = []
    for name, capability in dict.fromkeys(facts.driver.gpus or ()):
        # Machine code runs on later minors of its major, and PTX on anything later.
        runnable = [arch for kind, arch in built if kind == "compute" or arch[0] == capability[0]]
        if built and not any(arch <= capability for arch in runnable):
            evidence = f"{name} has capability {dotted(capability)}; torch was built for {listed}"
            age = "an older" if capability < min(arch for _, arch in built) else "a newer"
            fix = f"install a torch built with {age} CUDA: https://pytorch.org/get-started/locally/"
            problems.append(generic_problem("unsupported-gpu-arch", evidence).replace(fix=fix))
    return problems


def distrusted_folder(reason: str, used_instead: Sequence[str]) -> Problem:
    evidence = f"{reason}, so nothing in it is used, downloads included"
    evidence += "".join(f"\nusing {folder} instead" for folder in used_instead[:1])
    fix = "make it yours, and writable by nobody else (chmod o-w)\nset CUDAFIX_HOME to a folder of your own"
    return Problem("cudafix-home-unusable", "cudafix does not trust its own folder", evidence, fix)


def stale_lock_problems(locks: Sequence[str]) -> list[Problem]:
    if not locks:
        return []
    shown, more = locks[:_LOCKS_SHOWN], len(locks) - _LOCKS_SHOWN
    evidence = "\n".join(shown) + (f"\nand {more} more" if more > 0 else "")
    fix = f"{shlex.join(['rm', *shown])}\n{CLEARS_LOCK.text}"
    return [generic_problem("stale-lock", evidence).replace(fix=fix)]
