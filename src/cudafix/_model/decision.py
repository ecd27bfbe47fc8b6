"""What `_choose` makes of the facts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .._records import Candidate
from .facts import Compiler, Facts, Files, Home, Nvcc, Toolkit
from .fault import Fault
from .plan import Plan
from .versions import Version


@dataclass(frozen=True)
class Switch:
    variable: str  # CC, CXX or CUDAHOSTCXX
    program: str
    fault: Fault  # Of the compiler that it replaces.
    scopes: tuple[str, ...]


@dataclass(frozen=True)
class HostChoice:
    compiler: Compiler | None  # The one that nvcc will run.
    switches: tuple[Switch, ...] = ()
    fault: Fault | None = None  # What is still wrong.
    usable: bool = True  # A fault can leave some builds possible.


@dataclass(frozen=True)
class Option:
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


@dataclass(frozen=True)
class Ranking:
    best: Option | None
    candidates: tuple[Candidate, ...]
    verdicts: tuple[tuple[Toolkit, Option | Fault], ...]
    rejected: tuple[tuple[Toolkit, Fault], ...]
    outranked: tuple[str, ...]  # The nvcc of each toolkit that is complete but lost to a better one.


@dataclass(frozen=True)
class Entry:
    """One thing in an assembled folder.

    link: a symlink to `source`. copy: a real file, by hard link where possible. text, script: `source`
    is the content. math: a copy with noexcept on `names`. stub: the driver functions that the headers
    `names` declare, built by the command `source`. nvml stub: the same for NVML. bundle: a library that only
    loads the libraries `names`, built the same way.
    """

    kind: str
    source: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Folder:
    path: str
    entries: Mapping[str, Entry]
    # Its name doesn't follow these, so adding one rebuilds nothing, and it serves even if they can't be made.
    extras: Mapping[str, Entry]


@dataclass(frozen=True)
class Decision:
    facts: Facts
    ranking: Ranking
    host: HostChoice
    faults: tuple[Fault, ...]  # What is still wrong under the plan.
    folders: tuple[Folder, ...]  # These must exist for it.
    plan: Plan  # Without its problems, which `_diagnose` words from the faults.

    @property
    def best(self) -> Option | None:
        return self.ranking.best
