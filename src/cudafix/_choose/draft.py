"""A plan while it is being made. Every change has to name the fault that it cures."""

from __future__ import annotations

from collections.abc import Sequence

from .._cache.roots import fits_in_command
from .._model.decision import Folder
from .._model.facts import Facts
from .._model.fault import Fault
from .._model.plan import ALWAYS, Change
from . import layout

NO_FAULT = Fault("", "")


class Draft:
    def __init__(self, facts: Facts, root: str) -> None:
        self.facts, self.root = facts, root
        self.changes: list[Change] = []
        self.folders: list[Folder] = []
        self.attributes: dict[str, str] = {}
        self.unloadable: list[str] = []

    def add(self, folder: Folder) -> str:
        self.folders.append(folder)
        return folder.path

    def set(
        self, name: str, value: str, fault: Fault, scopes: tuple[str, ...] = ALWAYS, tell: bool | None = None
    ) -> None:
        """Unless `tell` says otherwise, the user is told just if this replaces a value of theirs."""
        old, notice = self.facts.env.get(name), ""
        if tell or (tell is None and old):
            notice = f"using {name}={value}" + (f", not {old!r}" if old else "") + f" ({fault.evidence})"
        if old != value:
            self.changes.append(Change(name, "set", value, fault.id, fault.evidence, scopes, notice))

    def extend(
        self, name: str, mode: str, entries: Sequence[str], fault: Fault, scopes: tuple[str, ...] = ALWAYS
    ) -> None:
        if entries:
            value = ":".join(dict.fromkeys(entries))
            self.changes.append(Change(name, mode, value, fault.id, fault.evidence, scopes))

    def add_headers(self, folder: str, fault: Fault, scopes: tuple[str, ...] = ALWAYS) -> None:
        # Unlike CPATH, these are searched after a project's own -isystem folders.
        for name in ("C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"):
            self.extend(name, "append", [folder], fault, scopes)

    def plain_path(self, folder: str) -> str:
        """The same folder, by a path that survives torch's unquoted commands."""
        if fits_in_command(folder):
            return folder
        return self.add(layout.alias(self.root, "target", folder)) + "/target"
