"""Puts the changes for a build into force while it runs, and takes them out again."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

from .._model.plan import Change
from .._output.installer import tell_once
from . import journal

_mutex = threading.Lock()
_running: dict[int, list[Change]] = {}  # By thread. Variables are the process's, so their builds share them.
_made: dict[str, tuple[str | None, str | None]] = {}  # Each variable's value before, and ours.
_told: set[str] = set()


@contextlib.contextmanager
def in_force(changes: list[Change]) -> Iterator[None]:
    """While inside, these are the only changes of cudafix's in the environment."""
    thread = threading.get_ident()
    outer = _running.get(thread)
    new = [change for change in changes if change not in journal.in_force(os.environ)]
    notices = [change.notice for change in new if change.notice and change.notice not in _told]
    _told.update(notices)
    if notices:
        tell_once("; ".join(notices))
    _update(thread, changes)
    try:
        yield
    finally:
        _update(thread, outer)


def _update(thread: int, changes: list[Change] | None) -> None:
    with _mutex:
        if changes is None:
            _running.pop(thread, None)
        else:
            _running[thread] = changes
        env = dict(os.environ)
        for name, (before, ours) in _made.items():
            if env.get(name) == ours:  # Otherwise the program has set it since, and that stays.
                env.pop(name, None)
                env.update({} if before is None else {name: before})
        target = env
        if _running:
            wanted = dict.fromkeys(change for changes in _running.values() for change in changes)
            target = journal.with_changes(journal.without_changes(env), wanted, journal.read(env).named)
        _made.clear()
        _made.update(
            (name, (env.get(name), value)) for name, value in journal.difference(env, target).items()
        )
        journal.export(journal.difference(os.environ, target))


def _after_fork() -> None:
    """The child has only the thread that forked."""
    global _mutex
    _mutex = threading.Lock()
    for thread in set(_running) - {threading.get_ident()}:
        _update(thread, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
