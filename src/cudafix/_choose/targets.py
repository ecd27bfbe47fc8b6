"""The GPU architectures that a project's nvcc flags name, and how to change them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._catalog.releases import FIRST_FAMILY_SUFFIX
from .._model.versions import Version, dotted

_FLAG = re.compile(r"(-gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code)(?:=(.*))?")
_FIRST_WITH_SUFFIX: dict[str, Version] = {"a": (9, 0), "f": (10, 0)}
_NAME = re.compile(r"(sm|lto|compute)_(\d+)(\d)([af]?)")


@dataclass(frozen=True, order=True)
class Target:
    version: Version
    suffix: str = ""  # "a": for this GPU alone. "f": for its family, which is its major.
    kind: str = "sm"  # Machine code, "compute" for PTX, or "lto".

    def __str__(self) -> str:
        return dotted(self.version) + self.suffix

    def runs_on(self, gpu: Version) -> bool:
        if self.suffix == "a":
            return gpu == self.version
        return gpu >= self.version and (
            gpu[0] == self.version[0] or (self.kind, self.suffix) == ("compute", "")
        )

    def flag(self) -> str:
        number = f"{self.version[0]}{self.version[1]}{self.suffix}"
        return f"-gencode=arch=compute_{number},code={self.kind}_{number}"


def parse_list(text: str) -> list[Target]:
    """Reads a list such as `8.0;9.0a+PTX`, also as `80,sm_90a`. Raises ValueError."""
    targets = []
    for item in re.findall(r"[^;,\s'\"]+", text):
        found = re.fullmatch(r"(?:sm_?|compute_)?(\d{1,2})\.?(\d)([af]?)(\+ptx)?", item.lower())
        if not found or item in ("10", "11", "12"):
            raise ValueError(f"{item!r} is no architecture; write one as 8.0 or 9.0a")
        targets.append(Target((int(found[1]), int(found[2])), found[3]))
        if targets[-1].version < _FIRST_WITH_SUFFIX.get(found[3], ()):
            raise ValueError(f"{item!r} is no architecture; it has no variant {found[3]!r}")
        if found[4]:
            targets.append(replace(targets[-1], kind="compute"))
    if not targets:
        raise ValueError("the list of architectures is empty")
    return targets


def split_flags(flags: Sequence[str]) -> tuple[list[Target], list[str]]:
    """The targets that the flags name, and the flags that have nothing to do with them."""
    words = [word for flag in flags for word in (flag.split() if _names_a_target(flag) else [flag])]
    values: dict[str, list[str]] = {"gencode": [], "arch": [], "code": []}
    others = []
    while words:
        word = words.pop(0)
        found = _FLAG.fullmatch(word)
        if found and (found[2] is not None or words):
            option = "arch" if "arch" in found[1] else "gencode" if "gen" in found[1] else "code"
            values[option].append(words.pop(0) if found[2] is None else found[2])
        else:
            others.append(word)
    codes = [value.partition("code=")[2] for value in values["gencode"]] + values["code"]
    if not values["code"]:  # On its own, -arch=sm_80 gives PTX too.
        codes += [f"{value},{value.replace('sm_', 'compute_')}" for value in values["arch"]]
    names = _NAME.findall(",".join(codes))
    targets = [Target((int(major), int(minor)), suffix, kind) for kind, major, minor, suffix in names]
    return list(dict.fromkeys(targets)), others


def names_every_target(flags: Sequence[str]) -> bool:
    return bool(re.search(r"(-arch|--gpu-architecture)[= ](all|native)", " ".join(flags)))


def is_known(target: Target, known: Sequence[Version], nvcc: Version) -> bool:
    return target.version in known and (target.suffix != "f" or nvcc >= FIRST_FAMILY_SUFFIX)


def within_reach(targets: Sequence[Target], known: Sequence[Version], nvcc: Version) -> list[Target]:
    """Without those that nvcc doesn't know, yet with code for each GPU they served that nvcc can reach."""
    kept = [target for target in targets if is_known(target, known, nvcc)]
    for target in sorted(set(targets) - set(kept)):
        if target.version in known:
            stand_in = replace(target, suffix="a")
        elif target.version < known[0]:
            stand_in = replace(target, version=known[0], suffix="")
        else:  # The driver compiles PTX for a GPU that is newer than nvcc.
            stand_in = Target(max(each for each in known if each < target.version), "", "compute")
        gpus = filter(target.runs_on, (*known, max(target.version, known[0])))
        if any(not any(each.runs_on(gpu) for each in kept) for gpu in gpus):
            kept.append(stand_in)
    return sorted(kept) or [Target(known[0]), Target(known[0], kind="compute")]


def only(wanted: Sequence[Target], hard_coded: Sequence[Target]) -> list[Target]:
    """A project that gives an architecture a suffix uses instructions that need it."""
    targets = []
    for target in wanted:
        suffixes = [each.suffix for each in hard_coded if each.suffix and each.runs_on(target.version)]
        needs_suffix = suffixes and not target.suffix and target.kind == "sm"
        targets.append(replace(target, suffix=min(suffixes)) if needs_suffix else target)
    return list(dict.fromkeys(targets))


def listed(targets: Sequence[Target]) -> str:
    return ";".join(dict.fromkeys(map(str, sorted(targets))))


def _names_a_target(flag: str) -> bool:
    """A JIT build joins its flags with spaces, so one of them can hold several words."""
    return any(map(_FLAG.fullmatch, flag.split()))
