"""Whether a package has code for each GPU."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from .._choose.targets import Target
from .._model.versions import dotted
from .elf import Damaged, Library
from .environment import Environment
from .fatbin import gpu_targets
from .metadata import Package
from .misfit import Misfit

# As in sm90/ops.so or _C_cutlass_90a.so. The package loads such a library only on that GPU.
_NAMED_FOR_A_GPU = re.compile(r"(?<![a-z])sm_?\d\d|_\d{2,3}[af]\b")


def absent_gpu_code(
    package: Package, libraries: Sequence[Library], essential: Collection[Library], environment: Environment
) -> Misfit | None:
    """Code in any of its libraries will do, since packages keep some kernels for some GPUs only."""
    with_code = [library for library in libraries if library.gpu_code]
    always_used = [
        each
        for each in with_code
        if each in essential and not _NAMED_FOR_A_GPU.search(package.libraries[each.path])
    ]
    unserved = list(environment.gpus)
    if not (always_used and unserved):
        return None
    targets: set[Target] = set()
    for library in with_code:
        try:
            for target in gpu_targets(library):
                targets.add(target)
                unserved = [
                    (name, capability) for name, capability in unserved if not target.runs_on(capability)
                ]
                if not unserved:
                    return None
        except Damaged as error:
            environment.loader.unreadable[library.path] = str(error)
            return None
    if not targets:
        return None
    listed = ", ".join(f"{each.kind}_{each}".replace(".", "") for each in sorted(targets))
    others = " and its other libraries have" if with_code[1:] else " has"
    evidence = [f"{always_used[0].path}{others} code only for {listed}"]
    evidence += [f"{name} has capability {dotted(capability)}" for name, capability in unserved]
    return Misfit("no-kernel-image", "has no code for this GPU", "\n".join(evidence))
