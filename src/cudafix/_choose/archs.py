"""The list of GPU architectures, for the cases in which the consumer would fail on its own."""

from __future__ import annotations

import re

from .._model.facts import Facts, Nvcc
from .._model.fault import Fault
from .._model.versions import Version, dotted

# With no GPU to go by: native code for Ampere to Hopper, PTX for later ones. Adding 7.5 would make
# projects that look at the lowest entry, such as DeepSpeed, leave out bfloat16.
_DEFAULT = ((8, 0), (9, 0))
_NUMERIC = re.compile(r"(\d+)\.(\d)([a-z]?)(\+PTX)?")


def arch_list(facts: Facts, nvcc: Nvcc) -> str | None:
    """The value to set, or None where the present state works."""
    known = facts.requirement.archs
    usable = [arch for arch in nvcc.archs if not known or dotted(arch) in known]
    if not (facts.requirement.consumer and usable):
        return None
    users_list = facts.env.get("TORCH_CUDA_ARCH_LIST", "")
    if users_list and not (users_list == "native" and facts.requirement.accepts_native):
        corrected = ";".join(_corrected(re.findall(r"[^;,\s'\"]+", users_list), usable, known))
        if corrected:
            return None if corrected == users_list.replace(" ", ";") else corrected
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
    driver, needed = facts.driver.cuda, facts.cuda
    if driver and needed and driver[0] < needed[0]:
        needs = f"{facts.requirement.consumer} needs {needed[0]}"
        return Fault("driver-too-old", f"the driver supports CUDA {dotted(driver)}; {needs}")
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
        item = re.sub(r"^(?:sm_|compute_)?(\d+)(\d[a-z]?(?:\+PTX)?)$", r"\1.\2", item)  # sm_86 is 8.6.
        if not _NUMERIC.fullmatch(item):
            if item[0].isupper():  # torch expands names such as Ampere itself.
                kept.append(item)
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
