"""The list of GPU architectures, for the cases in which a build would fail on its own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from .._model.facts import Facts, Nvcc
from .._model.fault import Fault
from .._model.plan import ARCHS, EXPORT, GUESS
from .._model.versions import Version, dotted
from .draft import Draft

VARIABLE = "TORCH_CUDA_ARCH_LIST"
# With no GPU to go by: native code for Ampere to Hopper, PTX for later ones. Adding 7.5 would make
# projects that look at the lowest entry, such as DeepSpeed, leave out bfloat16.
_DEFAULT = ((8, 0), (9, 0))
_NUMERIC = re.compile(r"(\d+)\.(\d)([a-z]?)(\+PTX)?")


def use_archs(draft: Draft, nvcc: Nvcc) -> None:
    facts, known = draft.facts, draft.facts.requirement.archs
    usable = [arch for arch in nvcc.archs if not known or dotted(arch) in known]
    if not (facts.requirement.is_built_with_cuda and usable):
        return
    users_list, release = facts.env.get(VARIABLE, ""), dotted(nvcc.version[:2])
    items = re.findall(r"[^;,\s'\"]+", users_list)
    from_gpus = _list_for_gpus(facts, usable)
    if not items or items == ["native"]:
        fault = Fault("arch-list-empty", f"no GPU in sight that both nvcc {release} and torch know")
        is_needed_outside = not users_list and _torch_cannot_detect(facts, usable)
        draft.set(VARIABLE, from_gpus, fault, (ARCHS, GUESS) if is_needed_outside else (ARCHS,))
        return
    corrected = ";".join(_corrected(items, usable, known)) or from_gpus
    if corrected != users_list.replace(" ", ";"):
        fault = Fault("unsupported-gpu-arch", f"what nvcc {release} and torch can target")
        draft.set(VARIABLE, corrected, fault, (ARCHS,))
    # Other builds, such as CMake's, know architectures and suffixes that torch's own do not.
    if any(_NUMERIC.fullmatch(item) and _number(item) not in nvcc.archs for item in items):
        fault = Fault("unsupported-gpu-arch", f"what nvcc {release} can target")
        draft.set(VARIABLE, ";".join(_corrected(items, nvcc.archs, ())) or from_gpus, fault, (EXPORT,))


def force_kernels(draft: Draft) -> None:
    """With no GPU in sight, many projects leave out their kernels. Naming architectures asks for them."""
    facts = draft.facts
    has_named_archs = facts.env.get(VARIABLE) and facts.requirement.is_built_with_cuda
    if has_named_archs and not (has_chosen_device(facts.env) or visible_gpus(facts)):
        fault = Fault("extension-not-built", "with no GPU in sight, projects would leave out their kernels")
        draft.set("FORCE_CUDA", "1", fault, (EXPORT,))
        draft.set("BUILD_WITH_CUDA", facts.env.get("BUILD_WITH_CUDA", "True"), fault, (EXPORT,))


def has_chosen_device(env: Mapping[str, str]) -> bool:
    """Whether the user has told projects to build with, or without, their kernels."""
    return any(name in env for name in ("FORCE_CUDA", "FORCE_ONLY_CPU", "FORCE_CPU"))


def gpu_too_old(facts: Facts, nvcc: Nvcc) -> Fault | None:
    gpus = visible_gpus(facts) or facts.driver.gpus or ()
    if gpus and nvcc.archs and all(capability < nvcc.archs[0] for _, capability in gpus):
        name, capability = gpus[0]
        start = f"nvcc {dotted(nvcc.version[:2])} starts at {dotted(nvcc.archs[0])}"
        return Fault("unsupported-gpu-arch", f"{name} has capability {dotted(capability)}; {start}")
    return None


def driver_too_old(facts: Facts) -> Fault | None:
    driver, needed = facts.driver.cuda, facts.cuda
    if driver and needed and driver[0] < needed[0]:
        needs = f"{facts.requirement.whose_release} needs {needed[0]}"
        return Fault("driver-too-old", f"the driver supports CUDA {dotted(driver)}; {needs}")
    return None


def visible_gpus(facts: Facts) -> list[tuple[str, Version]]:
    """CUDA reads CUDA_VISIBLE_DEVICES up to the first entry that names no GPU."""
    gpus, visible = list(facts.driver.gpus or ()), []
    if "CUDA_VISIBLE_DEVICES" not in facts.env:
        return gpus
    for entry in map(str.strip, facts.env["CUDA_VISIBLE_DEVICES"].split(",")):
        by_uuid = [gpu for gpu, uuid in zip(gpus, facts.driver.uuids) if uuid.startswith(entry)]
        if entry.isdigit() and int(entry) < len(gpus):
            visible.append(gpus[int(entry)])
        elif entry.startswith(("GPU-", "MIG-")):
            visible += by_uuid or [max(gpus, key=lambda gpu: gpu[1])] if gpus else []
        else:
            break
    return visible


def _list_for_gpus(facts: Facts, usable: Sequence[Version]) -> str:
    """For the visible GPUs or, where all are hidden, for the machine's. No code can serve too old a one."""
    gpus = visible_gpus(facts) or facts.driver.gpus or ()
    capabilities = [capability for _, capability in gpus if capability >= usable[0]] or list(_DEFAULT)
    return ";".join(map(dotted, sorted({_clamped(arch, usable) for arch in capabilities}))) + "+PTX"


def _torch_cannot_detect(facts: Facts, usable: Sequence[Version]) -> bool:
    if facts.driver.gpus is None:
        return False
    gpus = visible_gpus(facts)
    return not gpus or bool(driver_too_old(facts)) or any(capability not in usable for _, capability in gpus)


def _corrected(items: list[str], usable: Sequence[Version], known: tuple[str, ...]) -> list[str]:
    """Drops what is too old, and turns what is too new into PTX that the driver can compile.

    Where old code also ran on the oldest usable GPU, as 7.0's does on 7.5, that one takes its place.
    """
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
        elif item.endswith("+PTX"):
            as_ptx.append(dotted(usable[0]))
        elif _number(item)[0] == usable[0][0] and dotted(usable[0]) not in " ".join((*items, *kept)):
            kept.append(dotted(usable[0]))
    merged = [item + "+PTX" if item in as_ptx else item for item in kept + as_ptx]
    return list(dict.fromkeys(merged)) if as_ptx else merged


def _number(item: str) -> Version:
    major, _, rest = item.partition(".")
    return int(major), int(rest[0])


def _clamped(arch: Version, usable: Sequence[Version]) -> Version:
    return max((each for each in usable if each <= arch), default=usable[0])
