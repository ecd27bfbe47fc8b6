"""TORCH_CUDA_ARCH_LIST, for the cases in which torch would fail on its own."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .._model import Facts, Fault, Nvcc, dotted

if TYPE_CHECKING:
    from .._model import Version

# With no GPU to go by: native code for Ampere to Hopper, PTX for later ones. Adding 7.5 would make
# projects that look at the lowest entry, such as DeepSpeed, leave out bfloat16.
_DEFAULT = ((8, 0), (9, 0))
_NUMERIC = re.compile(r"(\d+)\.(\d)([a-z]?)(\+PTX)?")


def arch_list(facts: Facts, nvcc: Nvcc) -> str | None:
    """The value to set, or None where the present state works."""
    if facts.torch is None or not nvcc.archs:
        return None
    known = facts.torch.known_archs
    usable = [arch for arch in nvcc.archs if not known or dotted(arch) in known]
    if not usable:
        return None
    given = facts.env.get("TORCH_CUDA_ARCH_LIST", "")
    if given not in ("", "native" if facts.torch.knows_native else ""):
        corrected = _corrected([item for item in re.split(r"[;,\s'\"]+", given) if item], usable, known)
        if corrected:
            return None if ";".join(corrected) == given.replace(" ", ";") else ";".join(corrected)
    elif facts.driver.gpus is None or _torch_can_detect(facts, usable):
        return None
    capabilities = [capability for _, capability in facts.driver.gpus or ()] or list(_DEFAULT)
    return ";".join(map(dotted, sorted({_clamped(arch, usable) for arch in capabilities}))) + "+PTX"


def gpu_too_old(facts: Facts, nvcc: Nvcc) -> Fault | None:
    gpus = facts.driver.gpus or ()
    if gpus and nvcc.archs and all(capability < nvcc.archs[0] for _, capability in gpus):
        name, capability = gpus[0]
        start = f"nvcc {dotted(nvcc.version[:2])} starts at {dotted(nvcc.archs[0])}"
        return Fault("unsupported-gpu-arch", f"{name} has capability {dotted(capability)}; {start}")
    return None


def driver_too_old(facts: Facts) -> Fault | None:
    driver, torch = facts.driver.cuda, facts.cuda
    if driver and torch and driver[0] < torch[0]:
        return Fault("driver-too-old", f"the driver supports CUDA {dotted(driver)}; torch needs {torch[0]}")
    return None


def _torch_can_detect(facts: Facts, usable: list[Version]) -> bool:
    first_visible = facts.env.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    gpus = facts.driver.gpus or ()
    is_index = first_visible.isdigit() and int(first_visible) < len(gpus)
    if not gpus or driver_too_old(facts) or not (is_index or first_visible.startswith(("GPU-", "MIG-"))):
        return False
    return all(capability in usable for _, capability in gpus)


def _corrected(items: list[str], usable: list[Version], known: tuple[str, ...]) -> list[str]:
    """Drops what is too old, and turns what is too new into PTX that the driver can compile."""
    kept, as_ptx = [], []
    for item in items:
        numeric = _NUMERIC.fullmatch(item)
        if not numeric:
            # torch expands names such as Ampere itself. It knows no "86" or "sm_86".
            bare = re.fullmatch(r"(?:sm_|compute_)?(\d+)(\d[a-z]?(?:\+PTX)?)", item)
            kept += (
                _corrected([f"{bare[1]}.{bare[2]}"], usable, known) if bare else [item] * item[0].isupper()
            )
        elif _number(item) in usable and (not known or item.partition("+")[0] in known):
            kept.append(item)
        elif _number(item) >= usable[0]:
            as_ptx.append(dotted(_clamped(_number(item), usable)))
    merged = [item + "+PTX" if item in as_ptx else item for item in kept + as_ptx]
    return list(dict.fromkeys(merged)) if as_ptx else merged


def _number(item: str) -> Version:
    major, _, rest = item.partition(".")
    return int(major), int(rest[0])


def _clamped(arch: Version, usable: list[Version]) -> Version:
    return max((each for each in usable if each <= arch), default=usable[0])
