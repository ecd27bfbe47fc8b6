"""Reads the file system and remembers what was looked at, so that a saved plan can be checked."""

from __future__ import annotations

import contextlib
import glob
import os
import signal
import stat
import subprocess
import time
from collections.abc import Collection, Iterable, Mapping, Sequence

from .background import Background
from .reading import Fingerprint, fingerprint, raise_if_passing, read

_SIGKILL = 9  # Windows' signal module lacks the name.
# As a process ends, or as a wrapper script reports it.
_KILLED = [
    status for number in (_SIGKILL, signal.SIGTERM, signal.SIGINT) for status in (-number, 128 + number)
]
TIMEOUT_SECONDS = 10
_PERIODS_WHILE_BUSY = 4  # Many ranks on few cores, or a cold network disk, are slow but not hung.


class Disk:
    def __init__(self) -> None:
        # As first seen, so that a change while probing shows.
        self._fingerprints: dict[str, Fingerprint | None] = {}
        self._seen: set[str] = set()
        self._examined: set[str] = set()  # Of the others, only their existence matters.
        self._branches: dict[str, Disk] = {}
        self._pending: set[str] = set()
        self.silent_folders: list[str] = []
        self.inconclusive = False  # Something timed out, and may not next time.
        self.tool_failed = self.tool_was_killed = False

    def branch(self, name: str) -> Disk:
        """A Disk for files that may turn out not to matter. They join this one's at `merge`."""
        branch = self._branches[name] = Disk()
        branch._fingerprints, branch._pending = self._fingerprints, self._pending
        return branch

    def merge(self, leave_out: Collection[str]) -> None:
        for name, branch in self._branches.items():
            self.inconclusive |= branch.inconclusive
            self.tool_failed |= branch.tool_failed
            self.tool_was_killed |= branch.tool_was_killed
            if name not in leave_out:
                self._seen |= branch._seen
                self._examined |= branch._examined

    def watch(self, path: str) -> Fingerprint | None:
        self._examined.add(path)
        self.exists(path)
        return self._fingerprints[path]

    def exists(self, path: str) -> bool:
        self._seen.add(path)
        if path not in self._fingerprints:
            self._pending.add(path)
            self._fingerprints[path] = fingerprint(path)
            self._pending.discard(path)
        return self._fingerprints[path] is not None

    def waiting_for(self) -> str:
        return ", ".join(sorted(self._pending.copy())) or "a slow disk or compiler"

    def answering(self, folders: Sequence[str]) -> list[str]:
        """Leaves out those on a hung mount, which the user's own program might never have touched."""
        looks = {
            folder: Background(_list_once, folder) for folder in folders if folder not in self.silent_folders
        }
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for folder, look in looks.items():
            if not look.ends_within(max(0, deadline - time.monotonic())):
                self.silent_folders.append(folder)
                self.inconclusive = True
        return [folder for folder in folders if folder not in self.silent_folders]

    def fingerprints(self) -> dict[str, Fingerprint | None]:
        """Leaves out what a folder's own fingerprint already shows: that a file appears in it, or goes."""
        needed = {}
        for path in sorted(self._seen):
            content_matters = self._fingerprints[path] and path in self._examined
            if content_matters or os.path.dirname(path) not in self._examined or os.path.islink(path):
                needed[path] = self._fingerprints[path]
        return needed

    def is_program(self, path: str) -> bool:
        found = self.watch(path)
        return found is not None and stat.S_ISREG(found.mode) and os.access(path, os.X_OK)

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(folder)) if self.watch(folder) else []
        except OSError as error:
            raise_if_passing(error)
            return []

    def text(self, path: str) -> str:
        found = self.watch(path)
        return read(path) if found and stat.S_ISREG(found.mode) else ""

    def which(self, name: str, folders: Iterable[str]) -> list[str]:
        """Every program of that name, in order. A miss costs only its folder's fingerprint."""
        if "/" in name:
            return [name] if self.is_program(name) else []
        paths = [os.path.join(folder, name) for folder in folders if self.watch(folder)]
        return [path for path in paths if os.path.lexists(path) and self.is_program(path)]

    def run(self, command: Sequence[str], env: Mapping[str, str], stdin: str = "") -> tuple[int | None, str]:
        """The exit status (None after a time-out) and all the output. A killed tool gets a second try."""
        status, output = self._run_once(command, env, stdin)
        if status in _KILLED:
            status, output = self._run_once(command, env, stdin)
        self.tool_failed |= bool(status)
        self.tool_was_killed |= status in _KILLED or "Too many open files" in output
        return status, output

    def _run_once(self, command: Sequence[str], env: Mapping[str, str], stdin: str) -> tuple[int | None, str]:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=env,
                start_new_session=True,  # So that a wrapper's children can be stopped with it.
            )
        except OSError as error:
            raise_if_passing(error)
            return 127, error.strerror or str(error)
        try:
            for period in range(_PERIODS_WHILE_BUSY):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    output, _ = process.communicate(None if period else stdin.encode(), TIMEOUT_SECONDS)
                    return process.returncode, output.decode(errors="replace")
                if not _is_busy(process.pid) and process.poll() is None:
                    break
            self.inconclusive = True
            return None, ""
        finally:
            if process.returncode is None:
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, _SIGKILL)
                    process.wait(1)
                if process.stdout:
                    process.stdout.close()


def _list_once(folder: str) -> None:
    with contextlib.suppress(OSError, ValueError), os.scandir(folder) as entries:
        next(entries, None)


def _is_busy(group: int) -> bool:
    """Whether a process of the group is running or waiting for a disk."""
    fields = (read(path).rpartition(")")[2].split() for path in glob.iglob("/proc/[0-9]*/stat"))
    return any(each[0] in "RD" and int(each[2]) == group for each in fields if each)
