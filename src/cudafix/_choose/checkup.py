"""Problems that only `doctor` looks for, since finding them takes time or they don't stop a build."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from .._causes import CAUSES, generic_problem
from .._model import Facts, dotted
from .._records import Problem

_LOCKS_SHOWN = 3


def unsupported_gpus(facts: Facts, torch_archs: Sequence[str]) -> list[Problem]:
    """GPUs on which torch's own kernels can't run. `torch_archs` are names such as sm_80 and compute_90."""
    built = [
        (kind, divmod(int(n), 10)) for kind, n in re.findall(r"(sm|compute)_(\d+)", " ".join(torch_archs))
    ]
    problems = []
    for name, capability in dict.fromkeys(facts.driver.gpus or ()) if built else ():
        # Machine code runs on later minors of its major, and PTX on anything later.
        if not any(
            arch <= capability and (kind == "compute" or arch[0] == capability[0]) for kind, arch in built
        ):
            evidence = (
                f"{name} has capability {dotted(capability)}; torch was built for {' '.join(torch_archs)}"
            )
            age = "an older" if capability < min(arch for _, arch in built) else "a newer"
            fix = f"install a torch built with {age} CUDA: https://pytorch.org/get-started/locally/"
            problems.append(generic_problem("unsupported-gpu-arch", evidence).replace(fix=fix))
    return problems


def stale_lock_problems(locks: Sequence[str]) -> list[Problem]:
    if not locks:
        return []
    shown, more = locks[:_LOCKS_SHOWN], len(locks) - _LOCKS_SHOWN
    evidence = "\n".join([*shown, *[f"and {more} more"] * (more > 0)])
    fix = f"{shlex.join(['rm', *shown])}\n{CAUSES['stale-lock'][-1]}"
    return [generic_problem("stale-lock", evidence).replace(fix=fix)]
