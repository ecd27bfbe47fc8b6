"""Attaches to each consumer's build module when that is imported."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType
from typing import Callable, Mapping, Optional

from .._apply.imports import ImportWatcher
from .._model.plan import Plan
from .._output.notices import warn
from . import BUILD_MODULES, numba

# Gives the plan for the user's present variables, with some replaced. None: there is none to be had now.
Planner = Callable[[Mapping[str, str]], Optional[Plan]]

_watchers: list[ImportWatcher] = []
_latest: list[Plan] = []


def start(plan: Plan, planner: Planner, refresh: Callable[[], object]) -> None:
    """`refresh` sets up again. It runs just before a build module is imported, since those read variables."""
    _latest[:] = [plan]
    if not _watchers:
        for name, ours in BUILD_MODULES.items():
            _watchers.append(ImportWatcher(name, functools.partial(_attach, ours, planner), before=False))
            _watchers.append(ImportWatcher(name, lambda _module: refresh(), before=True))
    for watcher in _watchers:
        watcher.start(act_if_imported=not watcher.before)
    numba.watcher.start()


def stop(undone: Mapping[str, str | None], applied: Mapping[str, str]) -> None:
    """`applied` has the variables as they were under cudafix, and `undone` what undo() has changed."""
    while _watchers:
        _watchers.pop().stop()
    for name, ours in BUILD_MODULES.items():
        if name in sys.modules:
            _attach_module(ours).restore(sys.modules[name], undone, applied)


def _attach(ours: str, planner: Planner, module: ModuleType) -> None:
    try:
        _attach_module(ours).attach(module, _latest[0], planner)
    except ModuleNotFoundError:
        pass  # cudafix was uninstalled while this program ran.
    except Exception as error:
        warn(f"build errors won't be explained: {type(error).__name__}: {error}")


def _attach_module(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")
