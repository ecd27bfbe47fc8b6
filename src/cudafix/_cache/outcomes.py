"""How the last JIT build in each folder ended: for the ranks that waited, and for a later start."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field

from .._probe.reading import read
from . import cleanup, files, roots

_KEPT = 2000


@dataclass(frozen=True)
class Outcome:
    request: str  # A checksum of what was asked for.
    built_for: str  # The consumer's version.
    log: str | None = None  # Set if it failed.
    repaired: list[str] = field(default_factory=list)  # The causes for which its flags were mended.
    token: str = field(default_factory=lambda: os.urandom(8).hex())  # Tells one build from the next.


def save(build_folder: str, outcome: Outcome) -> None:
    path = files.write_in_any_root("builds", _name(build_folder), json.dumps(asdict(outcome)).encode())
    if path:
        cleanup.tidy(os.path.dirname(path), _KEPT)


def load(build_folder: str) -> Outcome | None:
    for root in filter(roots.is_trusted, roots.all_roots()):
        try:
            return Outcome(**json.loads(read(f"{root}/builds/{_name(build_folder)}")))
        except (ValueError, TypeError):
            continue
    return None


def _name(build_folder: str) -> str:
    return files.entry_name("build", os.path.realpath(build_folder)) + ".json"
